package scripts

import (
	"context"
	"slices"

	"stepgate/adapter/internal/backend"
)

// FragileReturn reports whether removing a breakpoint at the spot could crash the runtime:
// see [Traits.FragileReturns]. anchors then has another stop of each function that returns
// there, or the spot itself for one that has no other. A script's top level has none.
func (p Spot) FragileReturn(ctx context.Context) (anchors []Position, fragile bool) {
	c := p.Script
	if !c.traits().FragileReturns || c.Dropped() {
		return nil, false
	}
	if here, _ := c.StopsBetween(ctx, p.At, Position{Line: p.At.Line, Column: p.At.Column + 1}, false); !returnsAt(here, p.At) {
		return nil, false
	}
	index := p.names(ctx)
	if index == nil {
		return nil, true
	}
	offset := index.Offset(c.local(p.At))
	for _, f := range index.Outline().Functions {
		if offset < f.Start || offset > f.End {
			continue
		}
		stops, _ := Spot{Script: c, At: c.global(index.PositionOf(f.Start))}.RestOfFunction(ctx)
		if !returnsAt(stops, p.At) {
			continue
		}
		// A breakpoint whose condition is false would silence a debugger statement.
		other := slices.IndexFunc(stops, func(stop backend.Stop) bool { return !stop.Debugger && !returnsAt(stops, stop.At) })
		if other < 0 {
			anchors = append(anchors, p.At)
		} else {
			anchors = append(anchors, stops[other].At)
		}
	}
	return anchors, true
}

func returnsAt(stops []backend.Stop, at Position) bool {
	return slices.ContainsFunc(stops, func(stop backend.Stop) bool { return stop.Return && stop.At == at })
}
