package stepping

import (
	"context"
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
)

// markers holds the breakpoints that last for one step.
type markers struct {
	// unanswered holds the calls that set them, until the next halt moves their results to ids.
	unanswered []backend.Reply[backend.BreakpointID]
	ids        []backend.BreakpointID
	// callers holds the depths of the frames that MarkCaller has covered.
	callers []int
}

// ClearMarkers ends those of a step.
func (g *Guide) ClearMarkers() {
	g.mu.Lock()
	defer g.mu.Unlock()
	m := &g.markers
	for _, id := range m.ids {
		g.debugger.RemoveBreakpoint(id)
	}
	m.ids, m.callers = nil, nil
}

// AddMarker makes a marker of the breakpoint that a call sets.
func (g *Guide) AddMarker(set backend.Reply[backend.BreakpointID]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.markers.unanswered = append(g.markers.unanswered, set)
}

// Mark sets a marker.
func (g *Guide) Mark(script *scripts.Script, at scripts.Position) {
	g.AddMarker(g.debugger.SetMarker(script.Hash, at, ""))
}

// AtMarker reports whether one of the breakpoints that a halt has hit is a marker.
func (g *Guide) AtMarker(ctx context.Context, hit []backend.BreakpointID) bool {
	m := &g.markers
	g.mu.Lock()
	calls := m.unanswered
	m.unanswered = nil
	g.mu.Unlock()
	var ids []backend.BreakpointID
	for _, call := range calls {
		if id, err := call.Result(ctx); err == nil {
			ids = append(ids, id)
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	m.ids = append(m.ids, ids...)
	return slices.ContainsFunc(hit, func(id backend.BreakpointID) bool { return slices.Contains(m.ids, id) })
}

// MarkReturns marks each return of the innermost function.
func (g *Guide) MarkReturns(ctx context.Context, stack Stack) {
	for _, stop := range stopsOfFrame(ctx, stack, 0) {
		if stop.Return {
			g.Mark(stack.Spots[0].Script, stop.At)
		}
	}
}

// stopsOfFrame returns the places at which the runtime can stop in a frame's function.
func stopsOfFrame(ctx context.Context, stack Stack, frame int) []backend.Stop {
	spot := stack.Spots[frame]
	if spot.Script.Hash == "" {
		return nil
	}
	// A loop may go back to above the current place. But V8 takes a script's
	// very start to mean a function that is declared there.
	if start := stack.Calls[frame].Definition.At; start != spot.Script.Start {
		spot.At = start
	}
	stops, _ := spot.RestOfFunction(ctx)
	return stops
}

// stopsAroundCall is how many places on either side of a call MarkCaller covers.
const stopsAroundCall = 16

// MarkCaller marks the places around the first call, from that index outwards, that is not in skipped code.
func (g *Guide) MarkCaller(ctx context.Context, stack Stack, index int) {
	m := &g.markers
	for ; index < len(stack.Spots); index++ {
		spot, depth := stack.Spots[index], len(stack.Spots)-index
		skipped := spot.Locate(ctx).Source.Skipped()
		g.mu.Lock()
		covered := slices.Contains(m.callers, depth)
		if !covered && !skipped {
			m.callers = append(m.callers, depth)
		}
		g.mu.Unlock()
		if covered {
			return
		}
		if skipped {
			continue
		}
		stops := stopsOfFrame(ctx, stack, index)
		call, _ := slices.BinarySearchFunc(stops, spot.At, func(stop backend.Stop, at scripts.Position) int { return stop.At.Compare(at) })
		for _, stop := range stops[max(call-stopsAroundCall, 0):min(call+stopsAroundCall, len(stops))] {
			g.Mark(spot.Script, stop.At)
		}
		return
	}
}
