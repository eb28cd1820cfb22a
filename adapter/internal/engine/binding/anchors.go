package binding

import (
	"context"
	"maps"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
)

// Chrome serves a removal wherever it can interrupt the page, and crashes if that takes a function's
// last breakpoint while the thread is passing one at its return. So the function gets an anchor, a
// breakpoint elsewhere in it that never halts, until the thread has moved on.

// movedOnAfter is when a thread that is too busy to answer is taken to have moved on.
const movedOnAfter = 250 * time.Millisecond

// anchor makes it safe to remove breakpoints of a script. Call release once the runtime has removed them.
func (b *Binder) anchor(ctx context.Context, script *scripts.Script, leaving []scripts.Position) (release func()) {
	anchors, unanchored := map[scripts.Position]backend.Reply[backend.BreakpointID]{}, false
	for _, at := range leaving {
		places, fragile := scripts.Spot{Script: script, At: at}.FragileReturn(ctx)
		unanchored = unanchored || fragile && len(places) == 0
		for _, place := range places {
			if place == at {
				// An empty function has only its return, so there is no safe moment to remove this anchor.
				b.thread.SetMarker(script.Hash, place, "false")
			} else if anchors[place] == nil {
				anchors[place] = b.thread.SetMarker(script.Hash, place, "false")
			}
		}
	}
	if unanchored {
		b.awaitMovingOn(ctx)
	}
	return func() {
		if len(anchors) == 0 {
			return
		}
		b.awaitMovingOn(ctx)
		for _, set := range anchors {
			if id, err := set.Result(ctx); err == nil {
				_ = b.thread.RemoveBreakpoint(id).Wait(ctx)
			}
		}
	}
}

// RemoveFragile clears the scripts that have a breakpoint at such a return, before the debugger is
// turned off: Chrome interrupts a worker for that too. It must not run during a Reconcile.
func (b *Binder) RemoveFragile(ctx context.Context) {
	b.points.mu.Lock()
	placed := maps.Clone(b.byPlace)
	b.points.mu.Unlock()
	for script, places := range placed {
		for at := range places {
			if _, fragile := (scripts.Spot{Script: script, At: at}).FragileReturn(ctx); fragile {
				b.apply(ctx, script, nil)
				break
			}
		}
	}
}

// awaitMovingOn waits for an evaluation, which is served only between tasks or in a halt.
func (b *Binder) awaitMovingOn(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, movedOnAfter)
	defer cancel()
	_ = b.thread.Evaluate(backend.Evaluation{Code: "0" + backend.OwnScript}).Wait(ctx)
}
