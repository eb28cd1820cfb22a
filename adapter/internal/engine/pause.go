package engine

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/frames"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/protocol"
)

// Pause is a stop that clients see. It does not change once they have.
type Pause struct {
	// ID counts a session's pauses from 1.
	ID     int
	Target *Target
	Cause  runcontrol.Cause
	// Reason and Data describe it in CDP's words, which some clients are written against.
	Reason string
	Data   json.RawMessage
	// Hits is set for CauseBreakpoint, and Watched for CauseWrite.
	Hits    []*Breakpoint
	Watched []Watched
	// Frames has the synchronous frames, innermost first, then the async ones.
	Frames []*Frame
	// Exception and Uncaught are set for CauseException.
	Exception *backend.Value
	Uncaught  bool
	// AtDebugger tells a debugger statement from the other kinds of CauseStatement, such as another debugger's breakpoint.
	AtDebugger bool
	// Returned is the value of the function that a step has just left, or is about to.
	Returned *backend.Value

	halt *halt
	// number is run control's.
	number int
}

// Frame is one entry of a pause's stack.
type Frame struct {
	Pause *Pause
	frames.Frame
}

// maxAsyncFrames bounds the frames that follow the synchronous ones.
const maxAsyncFrames = 100

func (t *Target) framesOf(p *Pause) (all []*Frame) {
	h, in := p.halt, &frames.Thread{Context: t.ctx, Realm: t.Realm, Runtime: t.Backend}
	for i := range h.Frames {
		all = append(all, &Frame{p, in.Live(i, h.spots[i], &h.Frames[i])})
	}
	for _, call := range h.Async[:min(len(h.Async), maxAsyncFrames)] {
		all = append(all, &Frame{p, in.Recorded(len(all), t.Scripts.Spot(call.Location), call)})
	}
	return all
}

// Watched is a write that a point wants clients to see as a pause.
type Watched struct {
	Point *Point
	Text  string
}

// Rejection reports whether a pause at an exception is for one that ends in a promise.
func (p *Pause) Rejection() bool { return p.halt.Throw != nil && p.halt.Throw.Rejection }

// ThrownAgain reports whether a pause at an exception is where compiled code passes one on, which has had its own.
func (p *Pause) ThrownAgain() bool { return p.halt.Throw != nil && p.halt.Throw.Again }

func (t *Target) newPause(h *halt) *Pause {
	pause := &Pause{Target: t, Reason: "other", Returned: h.Frames[0].Returned, halt: h}
	pause.Frames = t.framesOf(pause)
	return pause
}

// show needs Session.mu.
func (t *Target) show(how runcontrol.Show) {
	s, c := t.Session, &t.control
	h := c.halt
	pause := t.newPause(h)
	pause.Cause, pause.AtDebugger = how.Cause, how.AtDebugger
	switch {
	case how.Again:
		stack := pause.Frames
		*pause = *h.shown
		pause.Frames = stack
	case how.Unasked:
		pause.Reason, pause.Data = h.Reason, h.Data
	case how.Cause == runcontrol.CauseBreakpoint:
		pause.Hits = h.hits
	case how.Cause == runcontrol.CauseWrite:
		pause.Watched = h.watched
	case how.Cause == runcontrol.CauseException:
		h.exception.describe(pause)
	case how.Cause == runcontrol.CauseEntry:
		pause.Reason, h.atEntry = "Break on start", t.binder.In(h.spots[0].Script)[h.spots[0].At]
	case how.Cause == runcontrol.CauseStep:
		if pause.Reason = "step"; how.Returned && c.move.returned != nil {
			pause.Returned = c.move.returned
		}
	}
	pause.Frames[0].AtEntry = pause.Cause == runcontrol.CauseEntry
	s.lastPause++
	pause.ID, pause.number = s.lastPause, c.state.Pause
	c.pause, c.move, h.shown = pause, nil, pause
	if pause.number == 1 {
		// Async stacks are on from a target's first pause.
		t.reconcileSoon()
	}
	if s.entry != nil && s.entry.target == t {
		s.entry = nil
	}
	s.events.Add(Stopped{pause})
}

// Pause returns the target's current pause, or nil.
func (t *Target) Pause() *Pause {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	return t.control.pause
}

// Pause returns the pause of the target that was last stepped, else the oldest, or nil.
func (s *Session) Pause() *Pause {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.focus != nil && s.focus.control.pause != nil {
		return s.focus.control.pause
	}
	var oldest *Pause
	for _, t := range s.targets {
		if pause := t.control.pause; pause != nil && (oldest == nil || pause.ID < oldest.ID) {
			oldest = pause
		}
	}
	return oldest
}

// Current reports whether the target is still at this pause.
func (p *Pause) Current() bool { return p.Target.Pause() == p }

func (p *Pause) from() runcontrol.From { return runcontrol.From{Pause: p.number} }

// leave ends the pause at a client's request, and waits for the runtime to accept that. m is nil for a resume.
func (p *Pause) leave(ctx context.Context, request runcontrol.Event, m *move) error {
	t := p.Target
	result := t.drive(request, func() {
		if t.control.pause != p {
			return
		}
		if t.control.move, t.Session.focus = m, nil; m != nil {
			t.Session.focus = t
		}
	})
	if result.refused {
		return protocol.Errorf(protocol.CodeNotPaused, "the program has already left that pause; wait for the next one")
	}
	return confirm(ctx, result.sent)
}

// confirmTimeout bounds the wait for the runtime to accept a resume, a step or a pause request.
const confirmTimeout = 2 * time.Second

// confirm waits for the runtime to accept a call, if there is one. A program that ends right after it has accepted it.
func confirm(ctx context.Context, call backend.Pending) error {
	if call == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	if refusal, ok := errors.AsType[*backend.Refusal](call.Wait(ctx)); ok {
		return refusal
	}
	return nil
}

// Resume lets the target run.
func (p *Pause) Resume(ctx context.Context) error {
	return p.leave(ctx, runcontrol.ResumeRequested{From: p.from()}, nil)
}

// Rejected tells a promise's rejection from the other kinds of CauseException.
func (p *Pause) Rejected() bool { return p.halt.Throw != nil && p.halt.Throw.Rejection }

// RequestPause asks the target to stop at its next statement, which an idle one may not reach for long.
// It waits for the runtime to accept that, so that an event which the client causes next comes after it,
// and reports false if there was no answer in time. The request stands even then.
func (t *Target) RequestPause(ctx context.Context) (answered bool) {
	t.startDebugger()
	asked := t.drive(runcontrol.PauseRequested{}, nil)
	if asked.sent == nil {
		return true
	}
	t.Session.Spawn(func() { t.insist(asked) })
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	return !errors.Is(asked.sent.Wait(ctx), context.DeadlineExceeded)
}

// A pause request is repeated after firstPauseRetry, then twice as long, up to lastPauseRetry.
// Two that reach V8 together give two halts, so each must have had time to work.
const (
	firstPauseRetry = 250 * time.Millisecond
	lastPauseRetry  = 8 * time.Second
)

func (t *Target) insist(asked outcome) {
	for wait := firstPauseRetry; wait <= lastPauseRetry && asked.sent != nil && asked.sent.Wait(t.ctx) == nil; wait *= 2 {
		select {
		case <-time.After(wait):
			asked = t.drive(runcontrol.PauseOverdue{Request: asked.request}, nil)
		case <-t.ctx.Done():
			return
		}
	}
}

// MayPause reports whether code that is run in the target now could reach a breakpoint or an exception filter.
func (t *Target) MayPause() bool {
	s := t.Session
	s.mu.Lock()
	defer s.mu.Unlock()
	return t.control.pause == nil && (s.points.stopping > 0 || len(s.exceptions) > 0)
}

// AboutToPause reports whether a pause request or a step is waiting for the target's next statement.
func (t *Target) AboutToPause() bool {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	return t.control.state.AboutToPause()
}
