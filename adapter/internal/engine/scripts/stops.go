package scripts

import (
	"context"
	"maps"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/sourcemaps"
)

// maxSlideLines is how far down a breakpoint may move to find code.
const maxSlideLines = 10

// LineStops returns the generated places for an editor position, or with slide
// those of the next line that has any.
func (o *Source) LineStops(ctx context.Context, at Position, slide bool) ([]Position, error) {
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
func (s *Project) LacksCodeOnDisk(file string, line int) bool {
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
	runs := o.withoutHoisted(ctx, runsOf(o.spans(ctx, at.Line, at.Column)), at.Line)
	stops := make([][]Position, len(runs))
	for i, run := range runs {
		var err error
		if stops[i], err = o.Script.possibleStops(ctx, run.Start(), run.End()); err != nil {
			return nil, err
		}
	}
	if first, ok := o.beforeSuspension(ctx, at, slices.Concat(stops...)); ok {
		return []Position{first}, nil
	}
	chosen, slideFrom := choose(runs, stops, at.Column)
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
func (o *Source) withoutHoisted(ctx context.Context, runs []run, line int) []run {
	var kept []run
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

// FunctionStops returns the first stop in each function of that name.
func (o *Source) FunctionStops(ctx context.Context, name string) ([]Position, error) {
	index := o.names(ctx)
	if index == nil {
		return nil, nil
	}
	var stops []Position
	for _, function := range o.Script.functions(ctx, index) {
		if function.Source != o.index || !function.IsCalled(name) {
			continue
		}
		inside, err := Spot{o.Script, o.Script.global(function.Body)}.RestOfFunction(ctx)
		if err != nil {
			return nil, err
		}
		if len(inside) > 0 {
			stops = append(stops, inside[0].At)
		}
	}
	return stops, nil
}

// Generated returns where the first mapping at or after an editor position is in the script.
func (o *Source) Generated(ctx context.Context, at Position) []Position {
	at = o.toEngine(at)
	anchors := anchorsOf(runsOf(o.spans(ctx, at.Line, at.Column)), at.Column)
	return slices.SortedFunc(maps.Values(anchors), Position.Compare)
}

// Stops returns the editor positions on one line at which a breakpoint can be set.
func (o *Source) Stops(ctx context.Context, line int) ([]Position, error) {
	var found []Position
	for _, run := range runsOf(o.spans(ctx, o.toEngine(Position{Line: line}).Line, 0)) {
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

// possibleStops returns the places in [from, to) at which V8 can stop, in order.
func (c *Script) possibleStops(ctx context.Context, from, to Position) ([]Position, error) {
	stops, err := c.set.thread.Stops(ctx, backend.StopQuery{From: c.Location(from), To: &to})
	var places []Position
	for _, stop := range stops {
		places = append(places, stop.At)
	}
	slices.SortFunc(places, Position.Compare)
	return slices.Compact(places), err
}

// StopsBetween returns the stops in [from, to) in order: with oneFunction, only
// those of the function at from. Without it, V8 gives at most a thousand.
func (c *Script) StopsBetween(ctx context.Context, from, to Position, oneFunction bool) ([]backend.Stop, error) {
	query := backend.StopQuery{From: c.Location(from), OneFunction: oneFunction}
	// A module returns at its very end, which no range includes.
	if to != c.PastEnd() {
		query.To = &to
	}
	stops, err := c.set.thread.Stops(ctx, query)
	slices.SortStableFunc(stops, func(a, b backend.Stop) int { return a.At.Compare(b.At) })
	return stops, err
}

// RestOfFunction returns the stops of the spot's function, from the spot on.
func (p Spot) RestOfFunction(ctx context.Context) ([]backend.Stop, error) {
	return p.Script.set.thread.Stops(ctx, backend.StopQuery{From: p.Script.Location(p.At), OneFunction: true})
}

// nearbyLines is how far around a line without code the lines that have some are looked for.
const nearbyLines = 25

// NearestCode returns up to count other editor lines around one that have code, in order.
func (o *Source) NearestCode(ctx context.Context, around, count int) (lines []int) {
	if m := o.Script.Map(ctx); m != nil && o.Mapped() {
		for _, line := range m.Lines(o.index) {
			lines = append(lines, o.toEditor(Position{Line: line}).Line)
		}
	} else {
		for line := max(around-nearbyLines, o.Script.Start.Line); line <= min(around+nearbyLines, o.Script.End.Line); line++ {
			lines = append(lines, line)
		}
	}
	distance := func(line int) int { return max(line-around, around-line) }
	lines = slices.DeleteFunc(lines, func(line int) bool {
		return line == around || distance(line) > nearbyLines || o.isBlankOrComment(line)
	})
	slices.SortStableFunc(lines, func(x, y int) int { return distance(x) - distance(y) })
	return slices.Sorted(slices.Values(lines[:min(len(lines), count)]))
}
