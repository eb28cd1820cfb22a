package runcontrol

import "stepgate/adapter/internal/backend"

// Action is one of the types in this file.
type Action any

// What clients are told.
type (
	// Show starts a pause at the current halt.
	Show struct {
		Cause Cause
		// Returned says that a step has left a function, whose value KeepReturn may have saved.
		Returned bool
		// Unasked marks a halt of the program's own making, which is shown in the runtime's words.
		Unasked bool
		// AtDebugger says that it is known to be at a debugger statement.
		AtDebugger bool
		// Again repeats the last pause as it was.
		Again bool
	}
	// Hide ends the pause.
	Hide struct{}
	// Refuse answers a client whose pause has already ended.
	Refuse struct{}
)

// What the runtime is told.
type (
	// Resume lets the thread run.
	Resume struct{}
	// Step takes one of the runtime's steps.
	Step struct {
		Kind backend.StepKind
		Over Span
		// ThroughSkipped says that the halt is in skipped code. The runtime is
		// told of that script's skipped parts, and passes over this one in place of Over.
		ThroughSkipped bool
	}
	// RestartFrame restarts the frame that the client named. If that fails, report RestartFailed.
	RestartFrame struct{}
	// Interrupt asks for a halt. If Request is not 0, report PauseOverdue for it after a while.
	Interrupt struct {
		Request int
		// Wake asks for a halt also in the code that a step passes over.
		Wake bool
	}
	// Skip turns the skipping of the runtime's own scripts on, or all skipping off.
	Skip struct{ On bool }
	// ReleaseValues frees what clients have read during the pause.
	ReleaseValues struct{}
	// ReleaseBound spares the scripts that were bound during this hold a hold of their own.
	ReleaseBound struct{}
)

// Span is the code that the runtime passes over by itself during one of its steps.
type Span int

// The spans.
const (
	Nothing Span = iota
	// Line is the code of the original line on which the client's step began.
	Line
	// LineButStart leaves out the very place where it began. V8 keeps its last
	// list, and a frame that is restarted would run past its first statement.
	LineButStart
)

// Markers are breakpoints that last for one step.
type (
	// MarkEntry marks the first statement of the script that is held, or with Parsed that of each which may be the entry.
	MarkEntry struct{ InLoader, Parsed bool }
	// MarkReturns marks the top function's returns, since V8 shows a return value only there.
	MarkReturns struct{}
	// MarkCaller marks where the first frame from that index on that is not skipped may go on.
	// V8 loses a step that returns through a finally block, and the program would run on.
	MarkCaller struct{ From int }
	// ClearMarkers removes them all.
	ClearMarkers struct{}
	// KeepReturn saves the value that the top function is about to return.
	KeepReturn struct{}
)

// What the caller must find out.
type (
	// Ask wants the same Stop again, with that fact filled in.
	Ask struct{ About Question }
	// Watch wants Lasted, if the halt is still there after a while.
	Watch struct{ Halt int }
	// ReplayEntry evaluates the breakpoints that were set during an entry pause on its
	// own statement, which the runtime has already passed. Report Replayed.
	ReplayEntry struct{}
)
