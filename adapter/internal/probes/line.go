package probes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/protocol"
)

// placeColumn tells the rows of a line's several places apart. It is a reserved word, which no variable can be called.
const placeColumn = "in"

// lineProbe records expressions, or the variables of a line, each time it is about to run.
type lineProbe struct {
	*probe

	// The rest is guarded by Run.mu.
	// places holds what was seen at each place that it is bound to, by its label.
	places map[string]*linePlace
	// found says that some script has the line's code.
	found bool
	// unwatched holds the columns of the line's code in which its names cannot be read.
	unwatched []int
	// left holds the locals that were not read, since V8 has left their block.
	left []string
}

// linePlace is the line's own code, a function that it holds, or a line that the probe moved to.
type linePlace struct {
	label string
	// skimmed counts its other hits, which got no row.
	hits, skimmed int
	latest        *table.Row
}

func (p *lineProbe) arm(_ *engine.Session, armed *engine.Point) {
	p.places = map[string]*linePlace{}
	armed.Spec.At, armed.ShowsThrows = scripts.Position{Line: p.Line - 1, Column: p.Column}, true
	armed.Plan = func(ctx context.Context, source *scripts.Source) ([]engine.Capture, string, error) {
		captures, err := p.plan(ctx, armed, source, false)
		return captures, "", err
	}
}

// plan is told whether its captures will be compiled in. Those come before a return, and see what V8 hides there.
func (p *lineProbe) plan(ctx context.Context, armed *engine.Point, source *scripts.Source, compiled bool) (captures []engine.Capture, err error) {
	stops, unwatched, err := source.PlacesOnLine(ctx, scripts.LineQuery{
		At: armed.Spec.At, Slide: true, Expressions: append([]string{p.When}, p.Values...), EachFunction: true,
	})
	s := engine.TargetOf(source.Script).Session
	for _, stop := range stops {
		returning, columns, asked := names.Return{}, p.Values, len(p.Values)
		if !compiled {
			returning = stop.Return(ctx)
		}
		var left []string
		if len(columns) == 0 && !p.streams() {
			columns, asked = debuggee.VariablesAt(ctx, stop.Spot, stop.Text())
			columns, left = withoutLeft(columns, returning)
			asked -= len(left)
		}
		place := p.bind(stop, unwatched, left)
		captures = append(captures, s.AtReturn(armed, returning, engine.Capture{
			At: stop.At, When: debuggee.Generated(ctx, stop.Spot, p.When)[0], Values: debuggee.Generated(ctx, stop.Spot, columns...), Stop: s.HaltsOnThrows(),
			Sink: func(_ context.Context, record engine.Record) { p.passed(stop.Passed, place, columns, asked, record) },
		}))
	}
	return captures, err
}

// withoutLeft takes the variables that V8 hides at a return out of a line's.
func withoutLeft(variables []string, at names.Return) (kept, left []string) {
	hidden := slices.Collect(maps.Values(at.Left))
	for _, name := range variables {
		if slices.Contains(hidden, name) && name != at.Left[at.Variable] {
			left = append(left, name)
		} else {
			kept = append(kept, name)
		}
	}
	return kept, left
}

// bind notes a stop, and returns its place, which the copies of a file share.
func (p *lineProbe) bind(stop scripts.LineStop, unwatched []int, left []string) *linePlace {
	label := fmt.Sprint("line ", stop.Position.Line+1)
	if stop.Inner && stop.Position.Line == p.Line-1 {
		label = fmt.Sprint("the function at column ", stop.Position.Column+p.run.options.FirstColumn)
	}
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	if p.places[label] == nil {
		p.places[label] = &linePlace{label: label}
	}
	p.found, p.unwatched = p.found || !stop.Passed, unwatched
	p.left = slices.Compact(slices.Sorted(slices.Values(append(p.left, left...))))
	return p.places[label]
}

// passed takes a record. substitute says that it is from a later line, in a script that lacks the wanted one.
func (p *lineProbe) passed(substitute bool, place *linePlace, columns []string, asked int, record engine.Record) {
	streamed := false
	p.note(func() {
		switch {
		case substitute && p.found:
			// A server and a page can each have their own part of one file.
		case !record.Passed:
			p.missed(record)
		case p.streams():
			place.hits, streamed = place.hits+1, true
		default:
			place.skimmed += p.skim(record)
			p.addRow(place, columns, asked, record)
		}
	})
	if streamed {
		p.stream(record)
	}
}

// addRow shows the first asked columns whatever they hold, and the others once they have held data. It needs Run.mu.
func (p *lineProbe) addRow(place *linePlace, columns []string, asked int, record engine.Record) {
	added := p.newRow(record)
	if added == nil {
		return
	}
	place.hits++
	added.Cells[placeColumn] = table.Text(place.label)
	for i, read := range table.ValuesOf(record.Report)[:min(len(columns), len(record.Values))] {
		if i < asked || read.IsData() || slices.Contains(p.table.Columns, columns[i]) {
			p.table.Set(added, columns[i], read)
			p.table.Weigh(place.label, columns[i], table.Sighting{Row: added, Before: place.latest, Turn: place.hits}, read)
		}
	}
	place.latest = added
}

func (p *lineProbe) forget() {
	for _, place := range p.places {
		place.latest = nil
	}
}

func (p *lineProbe) conclude(*protocol.ProbeReport) (sentences []string) {
	var tallies []string
	hitPlaces, holdsFunction := 0, false
	for _, label := range slices.Sorted(maps.Keys(p.places)) {
		hits := p.places[label].hits + p.places[label].skimmed
		hitPlaces += min(hits, 1)
		holdsFunction = holdsFunction || !strings.HasPrefix(label, "line ")
		tallies = append(tallies, fmt.Sprintf("%d in %s", hits, label))
	}
	if hitPlaces > 1 {
		p.table.Trailing = append(p.table.Trailing, placeColumn)
	}
	if hitPlaces > 1 || hitPlaces == 1 && holdsFunction && len(p.places) > 1 {
		sentences = append(sentences, "hits: "+strings.Join(tallies, ", "))
	}
	if hitPlaces > 1 && len(p.Values) == 0 && !p.streams() {
		sentences = append(sentences, "a row has null for the variables of the other places")
	}
	if len(p.left) > 0 && hitPlaces > 0 {
		sentences = append(sentences, fmt.Sprintf("%s cannot be read: %s", strings.Join(p.left, ", "), names.LeftBlockReason))
	}
	return sentences
}

// partly says which of the line's code was not watched, or is empty.
func (p *lineProbe) partly() string {
	if len(p.unwatched) == 0 {
		return ""
	}
	columns := make([]string, len(p.unwatched))
	for i, column := range p.unwatched {
		columns[i] = strconv.Itoa(column + p.run.options.FirstColumn)
	}
	return "no hit where its names can be read; the line's code at column " + strings.Join(columns, " and ") + " has other names, and was not watched"
}
