package runcontrol

import "stepgate/adapter/internal/backend"

// Event is one of the types in this file, or a [Stop].
type Event interface{ apply(*decision) }

// What the runtime reports.
type (
	// Halted starts a halt. Follow it with a Stop that has the new State.Halt.
	Halted struct{}
	// Resumed ends a halt, whoever asked for that.
	Resumed struct{}
	// Ended is the end of the thread.
	Ended struct{}
)

func (Halted) apply(d *decision) {
	d.enter(Judging)
	d.Halt++
}

func (Resumed) apply(d *decision) { d.enter(Running) }

func (Ended) apply(d *decision) { d.enter(Gone) }

// From names the pause that a client wants to leave. Of several clients that
// name the same one, only the first is obeyed.
type From struct{ Pause int }

type fromClient interface{ leave(*decision) bool }

func (f From) leave(d *decision) bool {
	if d.Phase != Paused || d.Pause != f.Pause {
		d.do(Refuse{})
		return false
	}
	d.enter(Leaving)
	return true
}

// ResumeRequested is a client's continue.
type ResumeRequested struct{ From }

func (e ResumeRequested) apply(d *decision) {
	switch {
	case !e.leave(d):
	case d.cause == CauseEntry:
		d.do(ReplayEntry{})
	default:
		d.runOn()
	}
}

func (d *decision) runOn() {
	d.do(ReleaseValues{})
	d.setSkipping(false)
	d.resume()
}

// Replayed answers ReplayEntry. Hit says that a breakpoint there wants a pause.
type Replayed struct {
	Halt int
	Hit  bool
}

func (e Replayed) apply(d *decision) {
	switch {
	case d.Phase != Leaving || d.Halt != e.Halt || d.step.goal != noGoal:
	case e.Hit:
		d.show(Show{Cause: CauseBreakpoint})
	default:
		d.runOn()
	}
}

// StepRequested is a client's step, with what is known of the place where it begins.
type StepRequested struct {
	From
	Kind backend.StepKind
	// Stack is as in Stop.
	Stack []backend.Location
	// ByLine is false where the step goes by statement, as in minified code without a map.
	ByLine bool
	// Returning and Signal are as in Stop, and HasFinally says that the function has such a block.
	Returning, Signal, HasFinally bool
}

// RestartRequested is a client's wish to run a frame again.
type RestartRequested struct{ From }

func (e RestartRequested) apply(d *decision) {
	if e.leave(d) {
		d.step = step{goal: toRestart}
		d.do(ReleaseValues{}, RestartFrame{})
	}
}

// RestartFailed says that the runtime refused RestartFrame, and so is still at that halt.
type RestartFailed struct{ Halt int }

func (e RestartFailed) apply(d *decision) {
	if d.Phase == Leaving && d.Halt == e.Halt {
		d.show(Show{Cause: d.cause, Again: true})
	}
}

// PauseRequested is a client's wish for a pause at the next statement.
type PauseRequested struct{}

func (PauseRequested) apply(d *decision) {
	d.request = request{open: d.Phase != Paused, number: d.request.number + 1}
	if d.request.open {
		d.setSkipping(true)
		d.interrupt()
	}
}

// PauseOverdue says that an Interrupt has had time to work. V8 accepts and then drops
// one that comes as it leaves a halt, or while skipped code runs at the end of a task.
type PauseOverdue struct{ Request int }

func (e PauseOverdue) apply(d *decision) {
	if d.request.open && d.request.number == e.Request {
		d.interrupt()
	}
}

// V8 ignores an interrupt in the code that a step passes over, which for a loop on
// one line may be for ever. Only a new step replaces that list, and a step needs a halt.
func (d *decision) interrupt() {
	d.do(Interrupt{Request: d.request.number, Wake: d.step.goal != noGoal})
}

// Lasted answers Watch.
type Lasted struct{ Halt int }

func (e Lasted) apply(d *decision) {
	if d.Phase == Watching && d.Halt == e.Halt {
		d.show(Show{Cause: CauseStatement})
	}
}
