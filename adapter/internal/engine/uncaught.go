package engine

import (
	"path/filepath"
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
	if t.reachesReporter(h) || t.leavesModule(h) {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.Traits.CatchesEveryThrow {
		return false
	}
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
		if mayCatchPromise(awaiter.Spot) {
			return false
		}
		if awaiter.Anonymous && awaiter.Script.Module {
			return !t.catches(path...)
		}
	}
	return false
}

func mayCatchPromise(spot scripts.Spot) bool {
	lines, line := spot.Script.Self().Lines(), spot.At.Line
	return lines == nil || line >= lines.LineCount() || strings.Contains(lines.Line(line), ".catch(")
}

// reachesReporter reports whether a throw gets to one of Traits.Reporters, with no try on the way.
func (t *Target) reachesReporter(h *halt) bool {
	if len(t.Traits.Reporters) == 0 {
		return false
	}
	path := slices.Clone(h.spots)
	for _, awaiter := range t.Scripts.Awaiters(h.Throw.Value.Description) {
		path = append(path, awaiter.Spot)
	}
	for i, spot := range path {
		name := filepath.ToSlash(spot.Locate(t.ctx).Source.Name)
		switch internal := spot.Script.Internal(); {
		case i > 0 && slices.ContainsFunc(t.Traits.Reporters, func(part string) bool { return strings.Contains(name, part) }):
			// The runtime's own do not await what they call, so its prediction holds for a rejection.
			return !internal || !h.Throw.Rejection
		case internal && i > 0, !internal && (t.catches(spot) || h.Throw.Rejection && mayCatchPromise(spot)):
			return false
		}
	}
	// It leaves a callback, such as a timer's.
	return t.Traits.CatchesEveryThrow && !h.Throw.Rejection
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
