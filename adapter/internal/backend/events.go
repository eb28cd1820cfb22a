package backend

import "time"

// Event is a pointer to a Halt, or to one of the types in this file.
type Event any

// Script announces code that has been compiled. A script of ours is not
// announced, nor one that has neither a name nor a map.
type Script struct {
	ID, URL string
	// MapURL is as the script declares it, and may be a data: URL of any length.
	MapURL string
	// Context is the execution context that it runs in, or 0 for none.
	Context int
	// Document is the frame of a page that it runs in, if any.
	Document string
	// Hash is the SHA-256 of its text in hexadecimal, and Length counts that text's UTF-16 code units.
	Hash   string
	Length int
	Module bool
	// EvaluatedBy is the id of the script that called eval or the like, where the runtime says.
	EvaluatedBy string
	// Start and End are the positions of the text, which does not begin at 0:0 inside HTML.
	Start, End Position
}

// Resumed ends a halt, whichever debugger asked for that.
type Resumed struct{}

// BindingCalled is a call of a function that AddBinding made.
type BindingCalled struct {
	Name, Payload string
	// Context is the execution context that made the call.
	Context int
}

// ConsoleCall is a call of one of console's methods.
type ConsoleCall struct {
	// Method is such as "log", "warning" or "endGroup".
	Method    string
	Arguments []*Value
	// Stack has the synchronous frames only.
	Stack []StackFrame
	Time  time.Time
}

// ConsoleGroup is the group that holds the objects of console calls and of uncaught errors.
const ConsoleGroup = "console"

// HaltGroup is the group that the runtime releases when a halt ends.
const HaltGroup = "backtrace"

// Uncaught is an exception or a rejection that nothing handled.
type Uncaught struct {
	Exception
	Time time.Time
}

// ContextDestroyed ends one execution context, with its scripts and objects.
type ContextDestroyed struct{ Context int }

// ContextsCleared ends every execution context, as when a page is left. It also
// ends a halt, for which no Resumed follows.
type ContextsCleared struct{}
