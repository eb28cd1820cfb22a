package runcontrol

import "stepgate/adapter/internal/backend"

// goal is where a thread has been sent.
type goal int

const (
	noGoal goal = iota
	// toLine is a client's step. It takes as many of the runtime's as it needs to
	// reach a new original line in code that is not skipped.
	toLine
	// toEntry is the way to a marker at the program's first statement.
	toEntry
	// toRestart is the way to the start of a frame that was restarted.
	toRestart
)

// step is the way to a goal. Most fields are only for toLine.
type step struct {
	goal goal
	kind backend.StepKind
	// function and depth are those of the frame that the step began in.
	function backend.Location
	depth    int
	// over is what the next of the runtime's steps passes over.
	over Span
	// climbing is set while the step makes its way back up from a halt that interrupted it.
	climbing bool
	// passing is set, whatever the goal, while the runtime steps out of code that we have added.
	passing bool
	// internalHalts counts the halts in those of the runtime's scripts that it cannot skip by itself.
	internalHalts int
}

func (e StepRequested) apply(d *decision) {
	if !e.leave(d) {
		return
	}
	d.step = step{goal: toLine, kind: e.Kind, function: e.Stack[0], depth: len(e.Stack)}
	if e.ByLine {
		d.step.over = LineButStart
	}
	if d.cause == CauseEntry {
		d.do(ReplayEntry{})
	}
	d.do(ReleaseValues{})
	d.setSkipping(true)
	switch {
	case e.Kind == backend.StepOut && e.Returning:
		d.do(KeepReturn{})
	case e.Kind == backend.StepOut:
		d.do(MarkReturns{})
	}
	if e.HasFinally {
		d.do(MarkCaller{From: 1})
	}
	if e.Signal {
		// The runtime is still in the setter, above the frame that the user sees.
		d.climb()
	} else {
		d.take(Step{Kind: e.Kind})
	}
}

// take takes one of the runtime's steps on the way to the goal.
func (d *decision) take(next Step) {
	if next.Kind != backend.StepOut && d.step.kind != backend.StepOut && d.step.over != Nothing {
		next.Over, d.step.over = d.step.over, Line
	}
	d.Phase = Leaving
	d.do(next)
}

func (d *decision) climb() {
	d.step.climbing = true
	d.take(Step{Kind: backend.StepOut})
}

// above returns how many frames lie above the one that the step began in, or -1 if that one is not on the stack.
func (d *decision) above() int {
	stack, st := d.stop.Stack, d.step
	above := len(stack) - st.depth
	if above < 0 || st.function == (backend.Location{}) || stack[above] != st.function {
		return -1
	}
	return above
}

// rejoin takes up a step again after a halt that the runtime made for another reason, and that cancelled its step.
func (d *decision) rejoin() {
	s, kind := d.stop, d.step.kind
	switch above := d.above(); {
	case above > 0 && kind != backend.StepInto:
		d.do(MarkCaller{From: above})
		d.climb()
	case above == 0 && kind == backend.StepOut:
		d.take(Step{Kind: backend.StepOut})
	case above == 0 && !s.Reasons.Has(backend.Threw), s.AtBreakpoint && !s.Internal:
		d.advance()
	case above < 0 && kind == backend.StepOver && s.AtBreakpoint:
		// The frame is suspended at an await. V8 still stops when it goes on, unless we step elsewhere.
		d.resume()
	case above < 0 || kind == backend.StepInto:
		d.take(Step{Kind: backend.StepInto})
	default:
		d.take(Step{Kind: backend.StepOver})
	}
}

// advance ends the step at this halt, or takes another of the runtime's steps.
func (d *decision) advance() {
	s, st, above := d.stop, &d.step, d.above()
	if st.kind == backend.StepOut && above == 0 && (s.Returning || !d.is(AtDebuggerStatement)) {
		if s.Returning {
			d.do(KeepReturn{}, ClearMarkers{})
		}
		st.climbing = false
		d.take(Step{Kind: backend.StepOut})
		return
	}
	// A step into may meet a marker on its way in, when a compiler's helper returns to the function that it wraps.
	if above > 0 && (s.AtMarker && (st.kind != backend.StepInto || st.climbing) || st.climbing && !d.is(AtDebuggerStatement)) {
		d.climb()
		return
	}
	st.climbing = false

	switch here := d.place(); {
	// A step that began in a skipped source goes on in it, since the user is looking at it.
	case here.Skipped && (here.Helper || !here.SameSource || s.Internal):
		if above != 0 {
			d.do(MarkCaller{From: 1})
		}
		d.take(Step{Kind: d.wayOutOfSkipped(above), ThroughSkipped: true})
	case above == 0 && st.over != Nothing && here.SameSource && here.SameLine:
		d.take(Step{Kind: st.kind})
	case st.internalHalts > 0 && d.is(AtDebuggerStatement):
		d.show(Show{Cause: CauseStatement})
	default:
		d.show(Show{Cause: CauseStep, Returned: len(s.Stack) < st.depth})
	}
}

// maxInternalHalts is enough to follow an event emitter or a stream to its
// listener. Beyond it a step gives up on finding a callback, and makes for the caller.
const maxInternalHalts = 150

func (d *decision) wayOutOfSkipped(above int) backend.StepKind {
	st := &d.step
	if d.stop.Internal {
		st.internalHalts++
	}
	switch {
	case st.kind == backend.StepOver && above == 0:
		return backend.StepOver
	case st.internalHalts > maxInternalHalts, st.kind == backend.StepOut && d.is(HasOwnCaller):
		return backend.StepOut
	}
	// Skipped code may call the user's, as a framework calls a handler.
	return backend.StepInto
}
