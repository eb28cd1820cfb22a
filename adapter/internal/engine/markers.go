package engine

import (
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
)

// markers holds the breakpoints that last for one step. It is guarded by Session.mu.
type markers struct {
	// unanswered holds the calls that set them, until the next halt moves their results to ids.
	unanswered []backend.Reply[backend.BreakpointID]
	ids        []backend.BreakpointID
	// callers holds the depths of the frames that markCaller has covered.
	callers []int
}

func (m *markers) clear(in backend.Debugger) {
	for _, id := range m.ids {
		in.RemoveBreakpoint(id)
	}
	m.ids, m.callers = nil, nil
}

func (t *Target) addMarker(set backend.Reply[backend.BreakpointID]) {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	t.control.markers.unanswered = append(t.control.markers.unanswered, set)
}

func (t *Target) mark(script *scripts.Script, at scripts.Position) {
	t.addMarker(t.Backend.SetMarker(script.Hash, at, ""))
}

// atMarker reports whether a halt is at one of the markers.
func (t *Target) atMarker(h *halt) bool {
	s, m := t.Session, &t.control.markers
	s.mu.Lock()
	calls := m.unanswered
	m.unanswered = nil
	s.mu.Unlock()
	var ids []backend.BreakpointID
	for _, call := range calls {
		if id, err := call.Result(t.ctx); err == nil {
			ids = append(ids, id)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m.ids = append(m.ids, ids...)
	return slices.ContainsFunc(h.Breakpoints, func(id backend.BreakpointID) bool { return slices.Contains(m.ids, id) })
}

func (t *Target) markReturns(h *halt) {
	for _, stop := range t.stopsOfFrame(h, 0) {
		if stop.Return {
			t.mark(h.spots[0].Script, stop.At)
		}
	}
}

// stopsOfFrame returns the places at which the runtime can stop in a frame's function.
func (t *Target) stopsOfFrame(h *halt, frame int) []backend.Stop {
	spot := h.spots[frame]
	if spot.Script.Hash == "" {
		return nil
	}
	// A loop may go back to above the current place. But V8 takes a script's
	// very start to mean a function that is declared there.
	if start := h.Frames[frame].Definition.At; start != spot.Script.Start {
		spot.At = start
	}
	stops, _ := spot.RestOfFunction(t.ctx)
	return stops
}

// stopsAroundCall is how many places on either side of a call markCaller covers.
const stopsAroundCall = 16

func (t *Target) markCaller(h *halt, index int) {
	s, m := t.Session, &t.control.markers
	for ; index < len(h.spots); index++ {
		spot, depth := h.spots[index], len(h.spots)-index
		skipped := spot.Locate(t.ctx).Source.Skipped()
		s.mu.Lock()
		covered := slices.Contains(m.callers, depth)
		if !covered && !skipped {
			m.callers = append(m.callers, depth)
		}
		s.mu.Unlock()
		if covered {
			return
		}
		if skipped {
			continue
		}
		stops := t.stopsOfFrame(h, index)
		call, _ := slices.BinarySearchFunc(stops, spot.At, func(stop backend.Stop, at scripts.Position) int { return stop.At.Compare(at) })
		for _, stop := range stops[max(call-stopsAroundCall, 0):min(call+stopsAroundCall, len(stops))] {
			t.mark(spot.Script, stop.At)
		}
		return
	}
}
