package playback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/format"
	"stepgate/logpoints"
)

// maxLogged bounds the logpoint messages of one move.
const maxLogged = 1000

// Mark is a breakpoint or a logpoint in one player's recording.
type Mark struct {
	// Site is where it is. Ran is false if the program never got there.
	Site *recording.Site
	Ran  bool

	sites     []*recording.Site
	reason    string
	condition *expression.Expression
	selects   binding.HitCondition
	log       *logpoints.Template
	values    []*expression.Expression
	// hits is nil until a move needs it. Hit counts run from the recording's start, so they hold in both directions.
	hits []recording.Time
}

// newMark also returns the variables that the condition and the message read.
func newMark(spec binding.BreakpointSpec, reason string) (_ *Mark, names []string, _ error) {
	rule, err := spec.Rule()
	if err != nil {
		return nil, nil, err
	}
	m := &Mark{reason: reason, selects: rule.Hits, log: rule.Log}
	if spec.Condition != "" {
		if m.condition, err = parse(spec.Condition); err != nil {
			return nil, nil, err
		}
		names = slices.Clone(m.condition.Names)
	}
	if m.log != nil {
		for _, text := range m.log.Expressions() {
			value, err := parse(text)
			if err != nil {
				return nil, nil, err
			}
			m.values, names = append(m.values, value), append(names, value.Names...)
		}
	}
	return m, names, nil
}

func (m *Mark) at(sites []*recording.Site) *Mark {
	m.Site, m.sites, m.Ran = sites[0], sites, slices.ContainsFunc(sites, func(site *recording.Site) bool { return site.Count > 0 })
	return m
}

// AtLine places a breakpoint on its line's first statement, or on the next line that has one. Of several
// functions on the line it takes the outermost in which its names can be read, or with a column the innermost.
func AtLine(file *recording.File, spec binding.BreakpointSpec) (*Mark, error) {
	m, names, err := newMark(spec, "breakpoint")
	if err != nil {
		return nil, err
	}
	line := int32(spec.At.Line + 1)
	sites := file.Statements(line)
	if len(sites) == 0 {
		later := slices.DeleteFunc(slices.Clone(file.Sites), func(site *recording.Site) bool { return site.Kind != format.Step || site.Line < line })
		if len(later) == 0 {
			return nil, errors.New("the recording has no statement on this line or after it")
		}
		sites = file.Statements(slices.MinFunc(later, func(a, b *recording.Site) int { return cmp.Compare(a.Line, b.Line) }).Line)
	} else if spec.At.Column > 0 {
		slices.Reverse(sites)
	}
	i := slices.IndexFunc(sites, func(site *recording.Site) bool { return checkNames(site, names) == nil })
	if i < 0 {
		return nil, checkNames(sites[0], names)
	}
	author := sites[i].Function.Author
	return m.at(slices.DeleteFunc(sites, func(site *recording.Site) bool { return site.Function.Author != author })), nil
}

// AtFunction places a breakpoint on the first statement of each function with its name.
func (p *Player) AtFunction(spec binding.BreakpointSpec) (*Mark, error) {
	m, names, err := newMark(spec, "function breakpoint")
	if err != nil {
		return nil, err
	}
	var sites []*recording.Site
	for _, f := range p.Recording.Functions {
		if p.functions[f] == nil || f.Name != spec.Function && !strings.HasSuffix(f.Name, "."+spec.Function) && f.ShortName() != spec.Function {
			continue
		}
		for _, site := range p.functions[f].statements {
			// A file that was loaded several times has the statement once for each.
			if site.Line == p.functions[f].statements[0].Line && !slices.ContainsFunc(sites, func(other *recording.Site) bool { return other.Function == site.Function }) {
				sites = append(sites, site)
			}
		}
	}
	if len(sites) == 0 {
		return nil, fmt.Errorf("the recording has no function %.100s with a statement", spec.Function)
	}
	if err := checkNames(sites[0], names); err != nil {
		return nil, err
	}
	return m.at(sites), nil
}

// hitsBetween returns a mark's hits past one place and up to another, oldest first.
func (p *Player) hitsBetween(ctx context.Context, m *Mark, from, to order, stop *Stop) ([]recording.Time, error) {
	if m.hits == nil {
		if err := p.findHits(ctx, m, stop); err != nil {
			return nil, err
		}
	}
	return passed(m.hits, from, to, orderOf), nil
}

// findHits reads the mark's passes once. It remarks on those at which the condition gave no answer.
func (p *Player) findHits(ctx context.Context, m *Mark, stop *Stop) error {
	const passesPerCheck = 1024
	var names []string
	if m.condition != nil {
		names = m.condition.Names
	}
	hits, seen, counted, unjudged := []recording.Time{}, 0, 0, 0
	var failure error
	for e, read := range p.Recording.Passes(m.sites, names) {
		if seen++; seen%passesPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if m.condition != nil {
			value, err := m.condition.Evaluate(p.Recording, read)
			if err != nil {
				unjudged, failure = unjudged+1, err
			}
			if err != nil || !expression.IsTruthy(value) {
				continue
			}
		}
		if counted++; m.selects.Selects(counted) && e.Call != 0 {
			hits = append(hits, e.At)
		}
	}
	if m.hits = hits; unjudged > 0 {
		stop.Lines = append(stop.Lines, Line{Text: fmt.Sprintf("the condition at %s has no answer at %d of %d passes, which are passed over: %v", m.Site.Place(), unjudged, seen, failure)})
	}
	return nil
}

// log puts the messages of the logpoints that a move passes before its remarks, in the order in which it passes them.
func (p *Player) log(ctx context.Context, from, to order, marks []*Mark, stop *Stop) error {
	type hit struct {
		*Mark
		at recording.Time
	}
	var hits []hit
	total := 0
	for _, m := range marks {
		if m.log == nil {
			continue
		}
		times, err := p.hitsBetween(ctx, m, from, to, stop)
		if err != nil {
			return err
		}
		// Those nearest to the stop are kept.
		if total += len(times); to < from {
			times = times[:min(len(times), maxLogged)]
		} else {
			times = times[max(len(times)-maxLogged, 0):]
		}
		for _, at := range times {
			hits = append(hits, hit{m, at})
		}
	}
	if slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(a.at, b.at) }); to < from {
		slices.Reverse(hits)
	}
	var lines []Line
	if total > maxLogged {
		hits, lines = hits[len(hits)-maxLogged:], []Line{{Text: fmt.Sprintf("%d logpoint messages were passed, and the last %d follow", total, maxLogged)}}
	}
	for _, h := range hits {
		if e := p.Recording.Event(h.at); e != nil {
			lines = append(lines, Line{p.message(h.Mark, e.Moment()), e.Site})
		}
	}
	stop.Lines = append(lines, stop.Lines...)
	return nil
}

func (p *Player) message(m *Mark, at recording.Moment) string {
	texts := make([]logpoints.Value, len(m.values))
	for i, x := range m.values {
		switch value, err := p.evaluate(x, at); {
		case err != nil:
			texts[i].Text = "<" + err.Error() + ">"
		case value.Kind == format.String && !value.Cut:
			texts[i].Text = value.Text
		default:
			texts[i].Text = p.preview(value)
		}
	}
	return m.log.Render(texts)
}
