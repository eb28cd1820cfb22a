// Package runcontrol decides when a thread stops for its clients, and how it goes on.
//
// A runtime halts for many reasons of ours: a script that is held, a probe, a
// throw that nobody wants, a step that is not over. Only some halts become
// pauses, which clients see. [Next] is the whole decision, as a pure function of
// a thread's state and one event. Its caller carries out the actions, and reports
// what happens next.
package runcontrol

import "stepgate/adapter/internal/backend"

// Phase says where a thread is between running and paused.
type Phase int

// The phases.
const (
	Running Phase = iota
	// Judging is a halt about which nothing is decided yet.
	Judging
	// Watching is a halt that seems to be another debugger's.
	Watching
	Paused
	// Leaving is a halt that the runtime has been told to end.
	Leaving
	Gone
)

// State is all that run control knows of one thread. The zero value is a thread that runs.
type State struct {
	Phase Phase
	// Halt and Pause number the latest of each, from 1. One halt can give several pauses.
	Halt, Pause int

	// cause is that of the latest pause.
	cause    Cause
	step     step
	approach approach
	request  request
	// skipping says that the runtime passes over its own scripts. That lasts only
	// from a step to the next resume, because it also hides their exceptions.
	skipping bool
}

// request is a client's wish for a pause, wherever the thread is.
type request struct {
	// open is set until the next pause.
	open   bool
	number int
	// detours counts the steps that were taken to get out of the runtime's own scripts.
	detours int
}

// AboutToPause reports whether a pause request or a step waits for the thread's next statement.
func (s State) AboutToPause() bool { return s.request.open || s.step.goal != noGoal }

// Cause says why a thread paused.
type Cause int

// The causes.
const (
	CauseBreakpoint Cause = iota
	CauseStep
	CauseException
	CauseEntry
	// CauseRequest is a client's pause request.
	CauseRequest
	// CauseRestart is the start of a frame that was restarted.
	CauseRestart
	// CauseWrite is a write to a watched property.
	CauseWrite
	// CauseStatement is a debugger statement, or anything else that we did not ask for.
	CauseStatement
)

// Next returns a thread's state after an event, and what to do about it, in
// order. If the answer depends on something that a [Stop] does not say yet, the
// state is unchanged and the only action is an [Ask].
func Next(state State, event Event) (State, []Action) {
	if state.Phase == Gone {
		if _, ok := event.(fromClient); ok {
			return state, []Action{Refuse{}}
		}
		return state, nil
	}
	d := &decision{State: state}
	event.apply(d)
	if d.question != nil {
		return state, []Action{*d.question}
	}
	return d.State, d.actions
}

// decision is one call of Next.
type decision struct {
	State
	actions []Action
	// stop is set while a halt is judged.
	stop *Stop
	// question is the first fact that was needed and is missing. What was decided after that is void.
	question *Ask
}

func (d *decision) do(actions ...Action) { d.actions = append(d.actions, actions...) }

// show makes a pause of the current halt, which meets any step and any pause request.
func (d *decision) show(pause Show) {
	if d.step.goal != noGoal {
		d.do(ClearMarkers{})
	}
	d.Phase, d.cause, d.step, d.request.open = Paused, pause.Cause, step{}, false
	d.Pause++
	d.do(pause)
}

// enter changes the phase, and ends a pause that was showing.
func (d *decision) enter(phase Phase) {
	if d.Phase == Paused {
		d.do(Hide{})
	}
	d.Phase = phase
}

func (d *decision) resume() {
	d.Phase = Leaving
	d.do(Resume{})
}

// bareStep takes one of the runtime's steps that is no part of a client's.
func (d *decision) bareStep(kind backend.StepKind) {
	d.Phase = Leaving
	d.do(Step{Kind: kind})
}

func (d *decision) setSkipping(on bool) {
	if d.skipping != on {
		d.skipping = on
		d.do(Skip{On: on})
	}
}
