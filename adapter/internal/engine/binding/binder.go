package binding

import (
	"context"
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
)

// Thread is where a Binder sets its breakpoints.
type Thread interface {
	SetBreakpoint(at backend.Location, condition string) backend.Reply[backend.BreakpointID]
	SetMarker(scriptHash string, at backend.Position, condition string) backend.Reply[backend.BreakpointID]
	Evaluate(backend.Evaluation) backend.Reply[backend.Outcome]
	RemoveBreakpoint(backend.BreakpointID) backend.Pending
	// InstallHelper makes sure that a condition in the script will find the helper.
	InstallHelper(context.Context, *scripts.Script) error
	// Retire is told of the claims on a script that is gone, once they can report no more.
	Retire(ids []int)
}

// PhysicalBreakpoint is one breakpoint that the runtime has. It does not change.
type PhysicalBreakpoint struct {
	Merged
	ID backend.BreakpointID
}

// Binder places a session's points in one thread. Reconcile must not run twice
// at once; every other method is safe for concurrent use, and does not block.
type Binder struct {
	points *Points
	thread Thread
	// order ranks the places of a point that is bound in several threads.
	order int

	// byStem indexes the sources of the scripts that were looked at. Only Reconcile uses it.
	byStem map[string][]*scripts.Source

	// The rest is guarded by Points.mu.
	// unseen holds the scripts that Reconcile has yet to look at, and dropped those that have gone since it did.
	unseen, dropped []*scripts.Script
	// changedKeys holds the keys of the points that were added or removed since the last Reconcile.
	changedKeys map[string]bool
	// throwsWatched is set by WatchThrows.
	throwsWatched bool
	// byPlace has maps that are replaced rather than changed.
	byPlace map[*scripts.Script]map[scripts.Position]*PhysicalBreakpoint
	byID    map[backend.BreakpointID]*PhysicalBreakpoint
}

// NewBinder returns the binder of a new thread. Close it when the thread ends.
func (s *Points) NewBinder(thread Thread, order int) *Binder {
	b := &Binder{
		points: s, thread: thread, order: order, byStem: map[string][]*scripts.Source{}, changedKeys: map[string]bool{},
		byPlace: map[*scripts.Script]map[scripts.Position]*PhysicalBreakpoint{}, byID: map[backend.BreakpointID]*PhysicalBreakpoint{},
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.binders[b] = true
	return b
}

// Close forgets the thread's part in every point, and returns the ids of the claims that it had placed.
func (b *Binder) Close() (ids []int) {
	s := b.points
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.binders, b)
	s.unresolve(func(_ *scripts.Script, r resolution) bool { return r.binder == b })
	for _, physical := range b.byID {
		ids = append(ids, physical.IDs...)
	}
	return ids
}

// ScriptAdded notes a script of the program's.
func (b *Binder) ScriptAdded(script *scripts.Script) {
	if script.StandIn() {
		return
	}
	b.points.mu.Lock()
	defer b.points.mu.Unlock()
	b.unseen = append(b.unseen, script)
}

// ScriptsDropped notes scripts that are gone.
func (b *Binder) ScriptsDropped(dropped []*scripts.Script) {
	if len(dropped) == 0 {
		return
	}
	b.points.mu.Lock()
	defer b.points.mu.Unlock()
	neverSeen := map[*scripts.Script]bool{}
	b.unseen = slices.DeleteFunc(b.unseen, func(script *scripts.Script) bool {
		if script.Dropped() {
			neverSeen[script] = true
		}
		return neverSeen[script]
	})
	for _, script := range dropped {
		if !neverSeen[script] {
			b.dropped = append(b.dropped, script)
		}
	}
	b.points.unresolve(func(script *scripts.Script, _ resolution) bool { return script.Dropped() })
}

// PermitsChanged has the next Reconcile ask every point's Permit again.
func (b *Binder) PermitsChanged() {
	b.points.mu.Lock()
	defer b.points.mu.Unlock()
	for key := range b.points.byKey {
		b.changedKeys[key] = true
	}
}

// HasUnboundScripts reports whether a script that may need a breakpoint has come since the last Reconcile began.
func (b *Binder) HasUnboundScripts() bool {
	b.points.mu.Lock()
	defer b.points.mu.Unlock()
	return len(b.unseen) > 0 && len(b.points.all) > 0
}

// WithID returns one of the binder's breakpoints, or nil for any other.
func (b *Binder) WithID(id backend.BreakpointID) *PhysicalBreakpoint {
	b.points.mu.Lock()
	defer b.points.mu.Unlock()
	return b.byID[id]
}

// In returns a script's breakpoints by their places. The caller must not change the map.
func (b *Binder) In(script *scripts.Script) map[scripts.Position]*PhysicalBreakpoint {
	b.points.mu.Lock()
	defer b.points.mu.Unlock()
	return b.byPlace[script]
}
