package engine

import (
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/frames"
	"stepgate/adapter/internal/engine/scripts"
)

// Where the loader catches whatever leaves an ES module's top level, the runtime
// predicts such a throw as caught. To pause at it all the same, a target with ES
// modules halts at every throw, and we judge.
//
// maxCaughtThrows bounds what that costs: after so many throws that really were
// caught, with no module loaded since, the runtime's own prediction is used again.
const maxCaughtThrows = 100

// goesUncaught corrects the runtime's prediction for a halt's throw.
func (t *Target) goesUncaught(h *halt) bool {
	s := t.Session
	if h.Throw.Uncaught || !t.Traits.LoaderCatchesThrows {
		return h.Throw.Uncaught
	}
	if t.leavesModule(h) {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.throws.left--; t.throws.left == 0 {
		t.reconcileSoon()
	}
	return false
}

// leavesModule reports whether a throw reaches the top level of a module that
// nothing but the runtime's start-up is waiting for, with no try on the way.
func (t *Target) leavesModule(h *halt) bool {
	for i, spot := range h.spots {
		if spot.Script.Module && frames.IsTopLevel(&h.Frames[i], spot.Script) {
			return t.isImportedAtStart(h, i) && !t.catches(h.spots[:i+1]...)
		}
	}
	// After an await, only the error's own stack shows who is waiting.
	path := slices.Clone(h.spots)
	for _, awaiter := range t.Scripts.Awaiters(h.Throw.Value.Description) {
		path = append(path, awaiter.Spot)
		// That stack also follows a promise through its catch method.
		if lines, line := awaiter.Script.Self().Lines(), awaiter.At.Line; lines == nil || line >= lines.LineCount() || strings.Contains(lines.Line(line), ".catch(") {
			return false
		}
		if awaiter.Anonymous && awaiter.Script.Module {
			return !t.catches(path...)
		}
	}
	return false
}

// isImportedAtStart is false where the program's own require or import() runs
// the module whose top level is that frame, and may catch what it throws.
func (t *Target) isImportedAtStart(h *halt, frame int) bool {
	if slices.ContainsFunc(h.spots[frame+1:], func(below scripts.Spot) bool { return !below.Script.Internal() }) {
		return false
	}
	return !slices.ContainsFunc(h.Async, func(call backend.StackFrame) bool {
		spot := t.Scripts.Spot(call.Location)
		return !spot.Script.Internal() && t.catches(spot)
	})
}

func (t *Target) catches(path ...scripts.Spot) bool {
	return slices.ContainsFunc(path, func(spot scripts.Spot) bool { return spot.Catches(t.ctx) })
}
