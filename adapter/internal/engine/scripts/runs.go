package scripts

import (
	"slices"

	"stepgate/sourcemaps"
)

// run is an unbroken stretch of generated code that comes from one original line.
// A line has several where a compiler moved its parts apart or copied them.
type run []sourcemaps.Span

// Start returns where the run begins.
func (r run) Start() Position { return r[0].Start }

// End returns the position just past the run.
func (r run) End() Position { return r[len(r)-1].End }

// runsOf groups a line's spans, which are in generated order.
func runsOf(spans []sourcemaps.Span) []run {
	var runs []run
	for i, span := range spans {
		if i > 0 && adjoins(spans[i-1].End, span.Start) {
			runs[len(runs)-1] = append(runs[len(runs)-1], span)
		} else {
			runs = append(runs, run{span})
		}
	}
	return runs
}

// adjoins allows for the indentation of a generated line, which has no mapping.
func adjoins(end, start Position) bool {
	return end == start || end.Column == 0 && end.Line == start.Line
}

// anchorsOf returns, for each run, where it has the line's first mapping at or
// after column. A run that lacks that mapping has no entry.
func anchorsOf(runs []run, column int) map[int]Position {
	first := -1
	for _, span := range slices.Concat(runs...) {
		if span.Column >= column && (first < 0 || span.Column < first) {
			first = span.Column
		}
	}
	anchors := map[int]Position{}
	for i, run := range runs {
		if at := slices.IndexFunc(run, func(s sourcemaps.Span) bool { return s.Column == first }); at >= 0 {
			anchors[i] = run[at].Start
		}
	}
	return anchors
}

// choose picks where a breakpoint at column stops. stops[i] holds the places in
// runs[i] at which V8 can stop, in order. Each copy of the line gets one stop,
// so that a pass through it pauses once.
//
// slideFrom is set when the last copy has no stop of its own, as on the first
// line of a function: the breakpoint then also wants the next stop after that position.
func choose(runs []run, stops [][]Position, column int) (chosen []Position, slideFrom *Position) {
	anchors := anchorsOf(runs, column)
	for i, run := range runs {
		anchor, anchored := anchors[i]
		if !anchored {
			continue
		}
		slideFrom = &anchor
		if stop, ok := run.firstStop(stops[i], column, anchor); ok {
			chosen, slideFrom = append(chosen, stop), nil
		}
	}
	if len(chosen) > 0 {
		return chosen, slideFrom
	}
	for i, run := range runs {
		if stop, ok := run.firstStop(stops[i], column, run.Start()); ok {
			return []Position{stop}, nil
		}
	}
	return nil, slideFrom
}

// firstStop prefers a stop at or after anchor, but a minifier may have put the only one before it.
func (r run) firstStop(stops []Position, column int, anchor Position) (Position, bool) {
	eligible := slices.DeleteFunc(slices.Clone(stops), func(stop Position) bool {
		return !slices.ContainsFunc(r, func(span sourcemaps.Span) bool {
			return span.Column >= column && span.Start.Compare(stop) <= 0 && stop.Compare(span.End) < 0
		})
	})
	if len(eligible) == 0 {
		return Position{}, false
	}
	after := slices.IndexFunc(eligible, func(stop Position) bool { return stop.Compare(anchor) >= 0 })
	return eligible[max(after, 0)], true
}
