package scripts

import (
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
)

// LineStarts returns the first place where V8 can stop on each of the source's
// lines that has code, in generated order. It makes V8 compile that code.
func (o *Source) LineStarts(ctx context.Context) ([]Location, error) {
	var starts []Location
	seen, lines := map[int]bool{}, o.Lines()
	from, to := o.generatedExtent(ctx)
	// V8 gives at most a thousand places at a time.
	for from.Compare(to) < 0 {
		stops, err := o.Script.set.thread.Stops(ctx, backend.StopQuery{From: o.Script.Location(from), To: &to})
		if err != nil {
			return nil, err
		}
		last := from
		for _, stop := range stops {
			spot := Spot{o.Script, stop.At}
			location := Location{Source: o, Position: o.toEditor(spot.At)}
			if inside := spot; o.Mapped() {
				if stop.Return {
					// This is just past its statement, where minified code has the next one.
					inside.At.Column = max(inside.At.Column-1, 0)
				}
				location = inside.Locate(ctx)
			}
			location.Spot, last = spot, spot.At
			line := location.Position.Line
			// A function's implicit return is not a line that anyone wrote.
			if location.Source == o && !seen[line] && (lines == nil || hasCode(lines.Line(line))) {
				seen[line], starts = true, append(starts, location)
			}
		}
		// V8 moves a start that is past a line's end back to it, and so gives the last place again.
		if len(stops) == 0 || last.Compare(from) < 0 {
			break
		}
		from = last
		from.Column++
	}
	return starts, nil
}

func hasCode(line string) bool {
	line = strings.TrimLeft(line, " \t\r})];,")
	return line != "" && !strings.HasPrefix(line, "//")
}

// generatedExtent returns V8's positions between which all of the source's code lies.
func (o *Source) generatedExtent(ctx context.Context) (from, to Position) {
	m := o.Script.Map(ctx)
	if !o.Mapped() || m == nil {
		return o.Script.Start, o.Script.End
	}
	var bounds []Position
	for _, line := range m.Lines(o.index) {
		for _, span := range m.Spans(o.index, line) {
			bounds = append(bounds, span.Start, span.End)
		}
	}
	if len(bounds) == 0 {
		return from, to
	}
	return o.Script.global(slices.MinFunc(bounds, Position.Compare)), o.Script.global(slices.MaxFunc(bounds, Position.Compare))
}

// MapProblem returns a problem of the script's map that may have displaced or lost some of the source's mappings, or "".
func (o *Source) MapProblem(ctx context.Context) string {
	m := o.Script.Map(ctx)
	if m == nil || !o.Mapped() || len(m.Problems()) == 0 {
		return ""
	}
	from, to := o.generatedExtent(ctx)
	if from == to {
		from, to = o.Script.Start, o.Script.PastEnd()
	}
	return m.ProblemIn(o.Script.local(from), o.Script.local(to))
}

// MapProblem returns a problem of the script's map that may have displaced the location, or "".
func (l Location) MapProblem(ctx context.Context) string {
	if m := l.Script.Map(ctx); m != nil && l.Source.Mapped() {
		return m.ProblemIn(l.Script.local(l.At), l.Script.local(l.At))
	}
	return ""
}
