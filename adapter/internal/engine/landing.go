package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/debugger"

	"stepgate/adapter/internal/breakpoints"
	"stepgate/adapter/internal/cdp"
	"stepgate/logpoints"
	"stepgate/sourcemaps"
)

const (
	// maxSlideLines is how far down a breakpoint may move to find code.
	maxSlideLines = 10
	// nearbyLines is how far around a line without code the lines that have some are named.
	nearbyLines = 25
)

// landing is what became of one breakpoint in one source.
type landing struct {
	claims []breakpoints.Claim
	// places holds each claim's original location.
	places []Location
	// reason and problem are set when there is no claim.
	reason  Reason
	problem string
	// stale says how the file on disk differs from what is running.
	stale string
	// barred is set where the page's address is the reason, which can change.
	barred bool
}

func refusedLanding(err error) landing {
	return landing{reason: ReasonRefused, problem: fmt.Sprintf("the runtime refused the breakpoint (%v); set it again once the code has loaded", err)}
}

// land finds where a breakpoint stops in one source.
func land(ctx context.Context, b *Breakpoint, source *Source) landing {
	if b.probe != nil {
		return b.probe.land(ctx, b, source)
	}
	var stops []Position
	var err error
	if b.Function != "" {
		stops, err = source.functionStops(ctx, b.Function)
	} else {
		stops, err = source.lineStops(ctx, b.At, b.Slide)
	}
	if err != nil {
		return refusedLanding(err)
	}
	var result landing
	for _, stop := range stops {
		place := source.Place(ctx, stop)
		result.claims = append(result.claims, breakpoints.Claim{At: stop, Part: b.part(ctx, place)})
		result.places = append(result.places, place)
	}
	if len(stops) == 0 {
		result.reason, result.problem = source.explainNoCode(ctx, b)
	}
	if len(stops) > 0 || b.key != anySource {
		result.stale = source.Staleness(ctx)
	}
	return result
}

// part returns what the breakpoint evaluates at a place, in the names that the code has there.
func (b *Breakpoint) part(ctx context.Context, place Location) logpoints.Part {
	rewrite := func(expression string) string {
		if expression == "" || !place.Source.Mapped() {
			return place.boundLoops(place.GuardUnset(ctx, expression))
		}
		rewritten, err := place.Generated(ctx, expression)
		if err != nil {
			message, _ := json.Marshal(err.Error())
			return fmt.Sprintf("(()=>{throw new ReferenceError(%s)})()", message)
		}
		return rewritten
	}
	part := logpoints.Part{ID: b.ID, When: rewrite(b.Condition), Pause: b.rule.Log == nil}
	if b.rule.Log != nil {
		for _, expression := range b.rule.Log.Expressions() {
			part.Values = append(part.Values, rewrite(expression))
		}
	}
	return part
}

// lineStops returns the generated places for an editor position, or with slide
// those of the next line that has any.
func (o *Source) lineStops(ctx context.Context, at Position, slide bool) ([]Position, error) {
	last := at.Line
	if slide {
		last += maxSlideLines
	}
	for ; at.Line <= last; at = (Position{Line: at.Line + 1}) {
		if o.isBlankOrComment(at.Line) {
			continue
		}
		stops, err := o.stopsAt(ctx, o.toEngine(at))
		if err != nil || len(stops) > 0 {
			return stops, err
		}
	}
	return nil, nil
}

// isBlankOrComment exists because compilers map the comments that they keep.
func (o *Source) isBlankOrComment(line int) bool {
	lines := o.Lines()
	return lines != nil && isBlankOrComment(lines, line)
}

// LacksCodeOnDisk reports whether a line of a file that may not be loaded yet is blank or a comment.
func (s *Session) LacksCodeOnDisk(file string, line int) bool {
	text, err := s.ReadSource(file)
	return err == nil && isBlankOrComment(sourcemaps.NewText(text), line)
}

func isBlankOrComment(lines *sourcemaps.Text, line int) bool {
	if line >= lines.LineCount() {
		return true
	}
	text := strings.TrimSpace(lines.Line(line))
	if strings.ContainsAny(text, "\r\u2028\u2029") {
		return false
	}
	_, afterComment, _ := strings.Cut(text, "*/")
	inBlock := strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "*/")
	return text == "" || strings.HasPrefix(text, "//") || inBlock && afterComment == ""
}

func (o *Source) stopsAt(ctx context.Context, at Position) ([]Position, error) {
	runs := o.withoutHoisted(ctx, breakpoints.Runs(o.spans(ctx, at.Line, at.Column)), at.Line)
	stops := make([][]Position, len(runs))
	for i, run := range runs {
		var err error
		if stops[i], err = o.Script.possibleStops(ctx, run.Start(), run.End()); err != nil {
			return nil, err
		}
	}
	chosen, slideFrom := breakpoints.Choose(runs, stops, at.Column)
	if slideFrom == nil {
		return chosen, nil
	}
	following, err := o.Script.possibleStops(ctx, *slideFrom, Position{Line: slideFrom.Line + maxSlideLines + 1})
	if err != nil || len(following) == 0 {
		return chosen, err
	}
	next, line := following[0], following[0].Line
	if o.Mapped() {
		landed := Spot{o.Script, next}.Locate(ctx)
		if landed.Source != o {
			return chosen, nil
		}
		line = landed.engine.Line
	}
	if line >= at.Line && line <= at.Line+maxSlideLines && !slices.Contains(chosen, next) && !o.isBlankOrComment(o.toEditor(Position{Line: line}).Line) {
		chosen = append(chosen, next)
	}
	return chosen, nil
}

// withoutHoisted drops a keyword that a minifier moved up over earlier lines, as
// in "return a(),b()". A stop there would come before those lines had run.
func (o *Source) withoutHoisted(ctx context.Context, runs []breakpoints.Run, line int) []breakpoints.Run {
	var kept []breakpoints.Run
	for i, run := range runs {
		if len(run) == 1 && i+1 < len(runs) && runs[i+1].Start().Line == run.Start().Line {
			if after := (Spot{o.Script, run.End()}).Locate(ctx); after.Source == o && after.engine.Line < line {
				continue
			}
		}
		kept = append(kept, run)
	}
	return kept
}

// possibleStops returns the places in [from, to) at which V8 can stop, in order.
func (c *Script) possibleStops(ctx context.Context, from, to Position) ([]Position, error) {
	locations, err := c.breakLocations(ctx, cdp.Params{"start": c.location(from), "end": c.location(to)})
	var stops []Position
	for _, location := range locations {
		stops = append(stops, breakPosition(location))
	}
	slices.SortFunc(stops, Position.Compare)
	return slices.Compact(stops), err
}

func breakPosition(location *debugger.BreakLocation) Position {
	return Position{Line: int(location.LineNumber), Column: int(location.ColumnNumber)}
}

const (
	// locationsPerReply is where V8 cuts the list of places, without saying so.
	locationsPerReply = 1000
	// maxLocationPages bounds the work for a bundle's top level, which is one function.
	maxLocationPages = 20
)

// breakLocations goes on past V8's cut only within one function, since only there the places come in order.
func (c *Script) breakLocations(ctx context.Context, params cdp.Params) (all []*debugger.BreakLocation, err error) {
	for page := 1; ; page++ {
		var reply struct{ Locations []*debugger.BreakLocation }
		err := c.Target.CDP.Call(ctx, "Debugger.getPossibleBreakpoints", params, &reply)
		if len(reply.Locations) < locationsPerReply || params["restrictToFunction"] != true || page == maxLocationPages {
			return append(all, reply.Locations...), err
		}
		all = append(all, reply.Locations[:locationsPerReply-1]...)
		params["start"] = c.location(breakPosition(reply.Locations[locationsPerReply-1]))
	}
}

// functionStops returns the first stop in each function of that name.
func (o *Source) functionStops(ctx context.Context, name string) ([]Position, error) {
	index := o.Script.Names(ctx)
	if index == nil {
		return nil, nil
	}
	var stops []Position
	for _, function := range index.Functions() {
		if function.Source != o.index || function.Name != name && function.Qualified != name {
			continue
		}
		locations, err := o.Script.breakLocations(ctx, cdp.Params{"start": o.Script.location(o.Script.global(function.Body)), "restrictToFunction": true})
		if err != nil {
			return nil, err
		}
		if len(locations) > 0 {
			stops = append(stops, breakPosition(locations[0]))
		}
	}
	return stops, nil
}

// Generated returns where the first mapping at or after an editor position is in the script.
func (o *Source) Generated(ctx context.Context, at Position) []Position {
	at = o.toEngine(at)
	anchors := breakpoints.Anchors(breakpoints.Runs(o.spans(ctx, at.Line, at.Column)), at.Column)
	return slices.SortedFunc(maps.Values(anchors), Position.Compare)
}

// Stops returns the editor positions on one line at which a breakpoint can be set.
func (o *Source) Stops(ctx context.Context, line int) ([]Position, error) {
	var found []Position
	for _, run := range breakpoints.Runs(o.spans(ctx, o.toEngine(Position{Line: line}).Line, 0)) {
		stops, err := o.Script.possibleStops(ctx, run.Start(), run.End())
		if err != nil {
			return nil, err
		}
		for _, stop := range stops {
			if !o.Mapped() {
				found = append(found, o.toEditor(stop))
			} else if place := (Spot{o.Script, stop}).Locate(ctx); place.Source == o {
				found = append(found, place.Position)
			}
		}
	}
	return found, nil
}

func (o *Source) explainNoCode(ctx context.Context, b *Breakpoint) (Reason, string) {
	file := o.session().Display(o.File())
	if b.Function != "" {
		if b.key == anySource {
			return ReasonNotLoaded, ""
		}
		return ReasonNoCode, fmt.Sprintf("%s has no function called %s; check its name, or use a line", file, b.Function)
	}
	var withCode []int
	if m := o.Script.Map(ctx); m != nil && o.Mapped() {
		if problems := m.Problems(); len(problems) > 0 {
			return ReasonBadMap, fmt.Sprintf("the source map of %s is invalid (%s), and has nothing for %s:%d; rebuild it",
				o.session().Display(o.Script.self.File()), problems[0], file, b.At.Line+1)
		}
		if len(m.Sources()) == 1 && len(m.Lines(o.index)) == 0 {
			return ReasonNoCode, fmt.Sprintf("%s:%d has no executable code: the source map of %s has no mappings at all. Unless the file holds only types, rebuild it",
				file, b.At.Line+1, o.session().Display(o.Script.self.File()))
		}
		for _, line := range m.Lines(o.index) {
			withCode = append(withCode, o.toEditor(Position{Line: line}).Line)
		}
	} else {
		for line := max(b.At.Line-nearbyLines, o.Script.start.Line); line <= min(b.At.Line+nearbyLines, o.Script.end.Line); line++ {
			withCode = append(withCode, line)
		}
	}
	if b.At.Column > 0 {
		if stops, _ := o.lineStops(ctx, Position{Line: b.At.Line}, false); len(stops) > 0 {
			return ReasonNoCode, fmt.Sprintf("%s:%d has nothing at or after column %d; leave the column out", file, b.At.Line+1, b.At.Column)
		}
	}
	distance := func(line int) int { return max(line-b.At.Line, b.At.Line-line) }
	withCode = slices.DeleteFunc(withCode, func(line int) bool {
		return line == b.At.Line || distance(line) > nearbyLines || o.isBlankOrComment(line)
	})
	slices.SortStableFunc(withCode, func(x, y int) int { return distance(x) - distance(y) })
	withCode = withCode[:min(len(withCode), 5)]
	slices.Sort(withCode)

	message := fmt.Sprintf("%s:%d has no executable code", file, b.At.Line+1)
	if lines := o.Lines(); lines != nil && b.At.Line >= lines.LineCount() {
		message += fmt.Sprintf(": the file has %d lines", lines.LineCount())
	}
	if len(withCode) == 0 {
		return ReasonNoCode, message + ". Pick a line with a statement"
	}
	var numbers []string
	for _, line := range withCode {
		numbers = append(numbers, strconv.Itoa(line+1))
	}
	return ReasonNoCode, message + ". Nearest lines with code: " + strings.Join(numbers, ", ")
}
