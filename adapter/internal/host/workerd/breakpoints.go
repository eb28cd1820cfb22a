package workerd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"stepgate/adapter/internal/backend"
)

// renumbering stands in front of workerd's V8, which forgets how far it has counted its breakpoints each time that
// workerd unlocks it. Those from different tasks then share a number: a halt names the wrong one, and a removal takes any of them.
//
// So halts are matched by their place, and a removal takes all and sets the others again. Within one halt V8 counts on,
// and the first change there sets them all anew, after which they can be told apart until one is set while the Worker runs.
type renumbering struct {
	backend.Backend

	mu  sync.Mutex
	all map[backend.BreakpointID]breakpoint
	// onCalls holds those on functions, which have no place and cannot be set again.
	onCalls []backend.BreakpointID
	// hashes has that of each script, by its id.
	hashes map[string]string
	// distinct says that no two share a number, and counting that their numbers are from the present halt.
	halted, distinct, counting bool
}

// breakpoint is a marker if it has a hash.
type breakpoint struct {
	at              backend.Location
	hash, condition string
}

func newRenumbering(inner backend.Backend) *renumbering {
	return &renumbering{Backend: inner, all: map[backend.BreakpointID]breakpoint{}, hashes: map[string]string{}}
}

// id is the inspector's, which is made of the request. Waiting for the reply instead would block callers that must not wait.
func (b breakpoint) id() backend.BreakpointID {
	kind, selector := 4, b.at.ScriptID
	if b.hash != "" {
		kind, selector = 3, b.hash
	}
	return backend.BreakpointID(fmt.Sprintf("%d:%d:%d:%s", kind, b.at.At.Line, b.at.At.Column, selector))
}

func (r *renumbering) send(b breakpoint) backend.Reply[backend.BreakpointID] {
	if b.hash != "" {
		return r.Backend.SetMarker(b.hash, b.at.At, b.condition)
	}
	return r.Backend.SetBreakpoint(b.at, b.condition)
}

// renumber needs mu. Its result is the last of its calls, or nil.
func (r *renumbering) renumber() (last backend.Pending) {
	for id := range r.all {
		r.Backend.RemoveBreakpoint(id)
	}
	for _, b := range r.all {
		last = r.send(b)
	}
	r.counting = r.halted && len(r.onCalls) == 0
	r.distinct = r.counting
	return last
}

// beforeSetting needs mu.
func (r *renumbering) beforeSetting() {
	if r.halted && !r.counting && len(r.onCalls) == 0 {
		r.renumber()
	}
	r.distinct = r.counting
}

func (r *renumbering) set(b breakpoint) backend.Reply[backend.BreakpointID] {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.beforeSetting()
	r.all[b.id()] = b
	return r.send(b)
}

func (r *renumbering) SetBreakpoint(at backend.Location, condition string) backend.Reply[backend.BreakpointID] {
	return r.set(breakpoint{at: at, condition: condition})
}

func (r *renumbering) SetMarker(hash string, at backend.Position, condition string) backend.Reply[backend.BreakpointID] {
	return r.set(breakpoint{at: backend.Location{At: at}, hash: hash, condition: condition})
}

func (r *renumbering) BreakOnCall(functionID, condition string) backend.Reply[backend.BreakpointID] {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.beforeSetting()
	reply := r.Backend.BreakOnCall(functionID, condition)
	go func() {
		// The reply also ends with the connection.
		if id, err := reply.Result(context.Background()); err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.onCalls = append(r.onCalls, id)
		}
	}()
	return reply
}

func (r *renumbering) RemoveBreakpoint(id backend.BreakpointID) backend.Pending {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, placed := r.all[id]
	numbered := placed || slices.Contains(r.onCalls, id)
	delete(r.all, id)
	r.onCalls = slices.DeleteFunc(r.onCalls, func(other backend.BreakpointID) bool { return other == id })
	removed := r.Backend.RemoveBreakpoint(id)
	if numbered && !r.distinct {
		if last := r.renumber(); last != nil {
			return last
		}
	}
	return removed
}

// running must come before the call that ends a halt, since V8 may take the next call in another task.
func (r *renumbering) running() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.halted, r.counting = false, false
}

func (r *renumbering) Resume() backend.Pending {
	r.running()
	return r.Backend.Resume()
}

func (r *renumbering) Step(kind backend.StepKind, over []backend.Range) backend.Pending {
	r.running()
	return r.Backend.Step(kind, over)
}

func (r *renumbering) RestartFrame(frameID string) backend.Pending {
	r.running()
	return r.Backend.RestartFrame(frameID)
}

func (r *renumbering) Listen(handle func(backend.Event)) (stop func()) {
	return r.Backend.Listen(func(event backend.Event) {
		r.mu.Lock()
		switch event := event.(type) {
		case *backend.Script:
			if event.URL != backend.OwnScriptURL {
				r.hashes[event.ID] = event.Hash
			}
		case *backend.Halt:
			if r.halted = true; len(event.Breakpoints) > 0 && len(event.Frames) > 0 && !r.distinct {
				event.Breakpoints = r.hitAt(event.Frames[0].Location, len(event.Breakpoints))
			}
		}
		r.mu.Unlock()
		handle(event)
	})
}

// hitAt returns the breakpoints of a halt. V8 is right about their count. It needs mu.
func (r *renumbering) hitAt(place backend.Location, count int) []backend.BreakpointID {
	here := maps.Clone(r.all)
	maps.DeleteFunc(here, func(_ backend.BreakpointID, b breakpoint) bool {
		return b.at.At != place.At || b.at.ScriptID != place.ScriptID && (b.hash == "" || b.hash != r.hashes[place.ScriptID])
	})
	if len(here) == 0 {
		return slices.Clone(r.onCalls)
	}
	if len(here) > count {
		maps.DeleteFunc(here, func(_ backend.BreakpointID, b breakpoint) bool { return b.condition != "" })
	}
	return slices.Sorted(maps.Keys(here))
}
