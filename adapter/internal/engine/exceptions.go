package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/frames"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/values"
)

// ExceptionFilter says which throws a client wants to pause at. A condition
// sees the thrown value as error. A session pauses for the union of its filters.
type ExceptionFilter struct {
	Caught, Uncaught                   bool
	CaughtCondition, UncaughtCondition string
}

// SetExceptionFilter replaces an owner's filter. Sync makes it take effect.
func (s *Session) SetExceptionFilter(owner Owner, filter ExceptionFilter) {
	filter.CaughtCondition = names.BoundCondition(s.Global(), filter.CaughtCondition)
	filter.UncaughtCondition = names.BoundCondition(s.Global(), filter.UncaughtCondition)
	s.mu.Lock()
	defer s.mu.Unlock()
	if filter.Caught || filter.Uncaught {
		s.exceptions[owner] = filter
	} else {
		delete(s.exceptions, owner)
	}
}

// ConfirmExceptions returns nil once the runtime has accepted the filters of the last Sync.
func (t *Target) ConfirmExceptions(ctx context.Context) error {
	if call := t.throws.lastCall.Load(); call != nil {
		return (*call).Wait(ctx)
	}
	return nil
}

// throws is how one target's exceptions are watched. It is guarded by Session.mu.
type throws struct {
	// lastCall is the last that told the runtime which throws to halt at.
	lastCall atomic.Pointer[backend.Pending]
	// everWatched stays set once it was asked to halt at any.
	everWatched bool
	// left counts down from maxCaughtThrows.
	left int
	// lastUncaught is the text of the last error that was judged uncaught.
	lastUncaught string
}

// throwsWanted needs Session.mu.
func (s *Session) throwsWanted() (wanted backend.Throws) {
	if len(s.points.throwers()) > 0 {
		return backend.AllThrows
	}
	for _, filter := range s.exceptions {
		if filter.Caught {
			return backend.AllThrows
		}
		wanted = backend.UncaughtThrows
	}
	return wanted
}

// HaltsOnThrows reports whether the runtime stops at exceptions. V8 does not on a
// statement whose breakpoint has a false condition, so a capture there should stop.
func (s *Session) HaltsOnThrows() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A resting point counts, since captures are planned only once.
	return len(s.exceptions) > 0 || slices.ContainsFunc(s.points.listeners, func(p *Point) bool { return p.Thrown != nil })
}

// maxExceptionTextChars bounds the text of an exception in Pause.Data.
const maxExceptionTextChars = 300

// wantedThrow is a throw that clients are to see.
type wantedThrow struct {
	uncaught bool
	data     json.RawMessage
}

func (w *wantedThrow) describe(pause *Pause) {
	pause.Reason, pause.Data, pause.Exception, pause.Uncaught = "exception", w.data, pause.halt.Throw.Value, w.uncaught
	if pause.Rejection() {
		pause.Reason = "promiseRejection"
	}
}

// judgeThrow returns nil if no filter wants the throw.
func (t *Target) judgeThrow(h *halt) *wantedThrow {
	exception, uncaught, top := h.Throw.Value, t.goesUncaught(h), h.spots[0]
	// The runtime and ignored libraries throw and catch as a matter of course.
	if h.Throw.Ours || !uncaught && (h.Throw.Again || top.Locate(t.ctx).Skipped()) {
		return nil
	}
	t.Session.mu.Lock()
	filters := maps.Clone(t.Session.exceptions)
	// The loader throws what left a module once more.
	echo := uncaught && t.throws.lastUncaught == exception.Description && t.throws.lastUncaught != ""
	if uncaught {
		t.throws.lastUncaught = exception.Description
	}
	t.Session.mu.Unlock()
	if echo && top.Script.Internal() {
		return nil
	}
	maps.DeleteFunc(filters, func(owner Owner, _ ExceptionFilter) bool { return Permit(t.ctx, top.Script, owner) != nil })
	wanted := slices.ContainsFunc(slices.Collect(maps.Values(filters)), func(filter ExceptionFilter) bool {
		on, condition := filter.Caught, filter.CaughtCondition
		if uncaught {
			on, condition = filter.Uncaught, filter.UncaughtCondition
		}
		if !on || condition == "" {
			return on
		}
		condition, err := top.Generated(t.ctx, condition)
		if err != nil {
			return false
		}
		holds, _ := t.Realm.Test(t.ctx, frames.WhereOf(&h.Frames[0]), condition, "error", exception)
		return holds
	})
	if !wanted {
		return nil
	}
	fields := map[string]any{"type": exception.Type, "uncaught": uncaught}
	for name, text := range map[string]string{"subtype": exception.Subtype, "className": exception.ClassName, "description": exception.Description} {
		if text != "" {
			fields[name] = values.Truncate(t.Scripts.MapStack(t.ctx, text), maxExceptionTextChars)
		}
	}
	if len(exception.Value) > 0 && len(exception.Value) <= maxExceptionTextChars {
		fields["value"] = exception.Value
	}
	data, _ := json.Marshal(fields)
	return &wantedThrow{uncaught, data}
}
