package backend

import (
	"context"
	"encoding/json"
)

// Debugger stops a thread and lets it go on.
type Debugger interface {
	// EnableDebugger announces every script so far before it is answered.
	EnableDebugger() Pending
	// Interrupt asks for a halt at the next statement. The runtime may accept that, and still drop it.
	Interrupt() Pending
	// Wake follows an Interrupt, and halts the thread also while a step passes over the code that runs:
	// in that code, or else in a script named WakeURL.
	Wake()
	Resume() Pending
	// Step takes one of the runtime's own steps. It does not end inside a range of over.
	Step(kind StepKind, over []Range) Pending
	// RestartFrame unwinds the stack to a frame, and halts at its function's first statement.
	RestartFrame(frameID string) Pending

	// SetBreakpoint sets the one breakpoint that a place can have. An empty condition always holds.
	SetBreakpoint(at Location, condition string) Reply[BreakpointID]
	// SetMarker is SetBreakpoint for every script whose text has that hash. A place can have one of each.
	SetMarker(scriptHash string, at Position, condition string) Reply[BreakpointID]
	// BreakOnCall sets the one breakpoint that the start of a function can have, also of a built-in.
	BreakOnCall(functionID, condition string) Reply[BreakpointID]
	// HoldScripts halts the thread before each new script runs. It fails if that is on already.
	HoldScripts() Reply[BreakpointID]
	RemoveBreakpoint(BreakpointID) Pending

	HaltOnThrows(Throws) Pending
	// SetAsyncDepth says across how many awaits, timers and callbacks a stack goes on.
	SetAsyncDepth(depth int) Pending
	// SkipScripts keeps steps and throws from halting in the scripts whose URL has one of the prefixes.
	SkipScripts(prefixes []string)
	// SkipRanges does the same for parts of one script. Skipping turns on and off in turn at edges.
	SkipRanges(scriptID string, edges []Position)

	// Stops returns the places at which the thread can halt.
	Stops(ctx context.Context, query StopQuery) ([]Stop, error)
	ScriptText(ctx context.Context, scriptID string) (string, error)
	// SetVariable assigns to a variable in one scope of a frame, counted from the innermost.
	SetVariable(frameID string, scope int, name string, value *Value) Pending

	// DisableDebugger removes every breakpoint, and resumes the thread. Later calls of a Debugger are refused.
	DisableDebugger() Pending
}

// BreakpointID is the runtime's name for a breakpoint that it has set.
type BreakpointID string

// StepKind is one of the three steps.
type StepKind int

// The steps.
const (
	StepOver StepKind = iota + 1
	StepInto
	StepOut
)

// Range is the part [Start, End) of a script.
type Range struct {
	ScriptID   string
	Start, End Position
}

// Throws says at which throws a thread halts.
type Throws int

// The choices. UncaughtThrows goes by the runtime's prediction.
const (
	NoThrows Throws = iota
	UncaughtThrows
	AllThrows
)

// StopQuery names a part of a script.
type StopQuery struct {
	From Location
	// To is just past the part, and nil for the end of the script.
	To *Position
	// OneFunction leaves out every function but the one at From. Without it,
	// the answer may be cut short, and is in no order.
	OneFunction bool
}

// Stop is a place at which a thread can halt.
type Stop struct {
	At Position
	// Call is set before a call, Return as a function is left, and Debugger at a debugger statement.
	Call, Return, Debugger bool
}

// Halt is a stop as the runtime reports it.
type Halt struct {
	Reasons Reasons
	// Frames has the synchronous frames, innermost first, and Async the ones that led to them.
	Frames []Frame
	Async  []StackFrame
	// Breakpoints names those that were hit.
	Breakpoints []BreakpointID
	// Throw is set for the reason Threw.
	Throw *Throw
	// Reason and Data are the runtime's own account, which some clients are shown.
	Reason string
	Data   json.RawMessage
}

// Reasons is the set of reasons for one halt.
type Reasons int

// The reasons.
const (
	// Other is a breakpoint, a debugger statement or an interrupt. Older runtimes also end a step with it.
	Other Reasons = 1 << iota
	Stepped
	// Held is the halt before a new script, for HoldScripts.
	Held
	Threw
	// Asserted is a console.assert that fails while throws are watched.
	Asserted
	// Started is the halt of a program that was told to stop at its first statement.
	Started
)

// Has reports whether any of those reasons is in the set.
func (r Reasons) Has(those Reasons) bool { return r&those != 0 }

// Throw is an exception or a rejection, at the moment that it happens.
type Throw struct {
	Value *Value
	// Uncaught is the runtime's prediction, which errs both ways.
	Uncaught  bool
	Rejection bool
	// Again is set where code that we have added passes on what the program threw, and Ours for any other throw under such code.
	Again, Ours bool
}

// Frame is a call on the stack of a halted thread.
type Frame struct {
	ID string
	// Context is the execution context that the call runs in.
	Context  int
	Function string
	Location
	// Definition is where the function begins. It is the zero value where the runtime does not say.
	Definition Location
	// Scopes is the scope chain, innermost first.
	Scopes []Scope
	This   *Value
	// Returned is set when the function is about to return.
	Returned   *Value
	CanRestart bool
	// Added is set in code that we have put into the script. Location is then the place of that edit.
	Added bool
}

// Scope is one link of a scope chain.
type Scope struct {
	// Type is "local", "block", "catch", "with", "eval", "closure", "module", "script" or "global".
	Type string
	// Name is that of the function which the scope belongs to.
	Name   string
	Object *Value
	// Start and End are the zero value where the runtime does not say.
	Start, End Position
}

// StackFrame is a call in a recorded stack. Its variables are gone.
type StackFrame struct {
	Function, URL string
	Location
	// Boundary is set on the first frame of each async part: "await", "Timeout" and the like.
	Boundary string
}
