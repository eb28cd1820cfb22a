package runcontrol

import "stepgate/adapter/internal/backend"

// apply asks, in this order, whose halt it is: our own code's, a point's, a throw's, a
// loader's on the way to its hook, a start's, a client's that waits for one, or nobody's.
func (s Stop) apply(d *decision) {
	if d.Phase != Judging || d.Halt != s.Halt {
		return
	}
	d.stop = &s
	switch {
	case len(s.Stack) == 0:
		d.resume()
		return
	case s.URL == backend.WakeURL:
		d.carryOn()
		return
	}
	if d.inAddedCode() {
		return
	}
	way := d.approach
	// V8 keeps a step across a hold, so the way goes on after one.
	if !s.Reasons.Has(backend.Held) {
		d.approach = approach{}
	}
	if d.atPoint() || d.atThrow() {
		return
	}
	if inLoader, approaching := d.approachHook(way); !approaching && !d.atStart(inLoader) && !d.awaited() {
		d.unasked()
	}
}

// approach is the way from an early hook to its place. The zero value is none.
type approach struct {
	Hook
	// depth is that of the function that the early hook is in.
	depth int
}

// approachHook takes the next step from an early hook to its place, or reports
// whether the halt is in a loader that has compiled a module and not run it.
func (d *decision) approachHook(way approach) (inLoader, approaching bool) {
	s := d.stop
	if s.Hook != nil && s.Hook.Early {
		way = approach{*s.Hook, len(s.Stack)}
	} else if !s.endsStep() || way == (approach{}) {
		return s.Hook != nil, false
	}
	if len(s.Stack) < way.depth || s.URL == way.URL && s.Line >= way.Line {
		return true, false
	}
	d.approach = way
	if s.URL == way.URL && len(s.Stack) == way.depth {
		d.bareStep(backend.StepOver)
	} else {
		d.bareStep(backend.StepOut)
	}
	return false, true
}

// atPoint takes a halt that a breakpoint or a watch wants to show, and any other in a watched object's setter.
func (d *decision) atPoint() bool {
	switch s := d.stop; {
	case s.Write:
		d.show(Show{Cause: CauseWrite})
	case s.Signal && d.step.goal != noGoal:
		d.climb()
	case s.Signal:
		d.carryOn()
	case s.Hit:
		d.show(Show{Cause: CauseBreakpoint})
	default:
		return false
	}
	return true
}

func (d *decision) atThrow() bool {
	switch s := d.stop; {
	case !s.Reasons.Has(backend.Threw):
		return false
	case !s.OwnThrows:
		d.leaveToOther()
	case d.is(ThrowWanted):
		d.show(Show{Cause: CauseException})
	default:
		d.carryOn()
	}
	return true
}

// atStart takes a halt before a script, or before the whole program.
func (d *decision) atStart(inLoader bool) bool {
	s, holdsEntry := d.stop, HoldsEntry
	if inLoader {
		holdsEntry = LoaderHoldsEntry
	}
	held := inLoader || s.Reasons.Has(backend.Held)
	switch {
	case held && d.step.goal == noGoal && d.is(holdsEntry):
		d.step = step{goal: toEntry}
		d.do(MarkEntry{InLoader: inLoader})
		d.resume()
	case s.EntryAhead:
		d.step = step{goal: toEntry}
		d.do(MarkEntry{Parsed: true})
		d.resume()
	case !held && !s.Reasons.Has(backend.Started):
		return false
	case !held && s.ShowsStart:
		d.show(Show{Cause: CauseEntry})
	default:
		d.carryOn()
	}
	return true
}

// maxDetours bounds the steps from a requested pause in the runtime's own scripts to the user's code.
const maxDetours = 1000

// awaited takes a halt that a client's step or pause request has been waiting for.
func (d *decision) awaited() bool {
	switch s := d.stop; {
	case d.step.goal == toEntry:
		d.show(Show{Cause: CauseEntry})
	case d.step.goal == toRestart:
		d.show(Show{Cause: CauseRestart})
	case d.request.open && s.Internal && d.request.detours < maxDetours:
		// Node 20 has scripts from a snapshot, which V8 cannot skip.
		d.request.detours++
		d.bareStep(backend.StepInto)
	case d.request.open:
		d.show(Show{Cause: CauseRequest})
	case d.step.goal == toLine && (s.endsStep() || s.AtMarker):
		d.advance()
	default:
		return false
	}
	return true
}

// unasked takes a halt that nobody of ours was waiting for.
func (d *decision) unasked() {
	switch s := d.stop; {
	case s.AtBreakpoint, s.Reasons.Has(backend.Asserted):
		d.carryOn()
	case s.Reasons.Has(backend.Stepped), s.Reasons.Has(backend.Other) && d.answer(AtDebuggerStatement) == No:
		d.leaveToOther()
	default:
		d.show(Show{Cause: CauseStatement, Unasked: true, AtDebugger: d.is(AtDebuggerStatement)})
	}
}

// leaveToOther neither resumes another debugger's halt, nor shows it unless it lasts. V8
// reports each halt to every debugger, and another one halts for its own purposes as
// often as we do. Only time tells those from a stop that its user is looking at.
func (d *decision) leaveToOther() {
	d.Phase = Watching
	d.do(Watch{Halt: d.Halt})
}

// carryOn leaves a halt that no client should see, and keeps up the step or
// the pause request that it interrupted.
func (d *decision) carryOn() {
	switch {
	case d.stop.Reasons.Has(backend.Held):
		// V8 keeps a step across this kind of halt, and takes none from it.
		if d.request.open {
			d.do(Interrupt{})
		}
		d.do(ReleaseBound{})
		d.resume()
	case d.request.open:
		d.bareStep(backend.StepInto)
	case d.step.goal == toLine, d.step.goal == toRestart:
		d.rejoin()
	default:
		d.resume()
	}
}
