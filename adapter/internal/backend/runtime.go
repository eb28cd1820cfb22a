package backend

import (
	"context"
	"encoding/json"
	"time"
)

// Runtime runs code in a thread and looks at its objects. An object stays alive
// until the group that it was put in is released.
type Runtime interface {
	Evaluate(Evaluation) Reply[Outcome]
	// CallOn calls a function, given as its source, with an object as this. The
	// result joins group, or without one the object's own group.
	CallOn(objectID, function, group string, arguments ...*Value) Reply[Outcome]
	// Await has no reply during a halt.
	Await(promiseID string) Reply[Outcome]
	// Members lists an object's own members, and runs no getter. Its time grows with their number and size.
	Members(ctx context.Context, objectID string, namedOnly bool) (Members, error)
	// Instances searches the heap, and returns an array of the objects that inherit from a prototype.
	Instances(ctx context.Context, prototypeID, group string) (*Value, error)
	// LexicalNames lists the global variables that were declared with let, const or class.
	LexicalNames(ctx context.Context, contextID int) ([]string, error)
	ReleaseGroup(group string)

	// AddBinding adds a global function whose calls arrive as BindingCalled. Context 0 is every context, later ones too.
	AddBinding(name string, contextID int) Pending
	// RemoveBinding ends those events, and leaves the function where it is.
	RemoveBinding(name string) Pending

	// ContextOf returns the execution context of an object, or 0.
	ContextOf(objectID string) int
}

// Evaluation is code and how to run it.
type Evaluation struct {
	Code string
	// FrameID names the halted frame to run in. Without it the code runs in the
	// global scope of Context, where 0 is the thread's main one.
	FrameID string
	Context int
	Group   string
	// Timeout, if above zero, stops the code. During a halt it works only in a frame.
	Timeout time.Duration
	// NoSideEffects makes the code throw an EvalError rather than change anything.
	NoSideEffects bool
	// ConsoleAPI adds the console's own functions, such as Node's require.
	ConsoleAPI bool
	// ByValue gives an object as JSON.
	ByValue bool

	// The rest does nothing in a frame.
	// MayHalt leaves breakpoints in force while the code runs. Where that is safe only between
	// the program's tasks, the code waits for that moment, and so may run after later calls. The
	// caller must take its result. If the program stays busy, it runs without them.
	MayHalt bool
	// AsProgram also lets it halt at throws, as the program's own code does, and waits for as long as it takes.
	AsProgram bool
	// REPL allows await at the top level, and a declaration to be repeated.
	REPL bool
	// Await gives what a promise settles to, in place of the promise.
	Await bool
}

// Outcome is what code gave, or with Exception what it threw.
type Outcome struct {
	Value     Value
	Exception *Exception
}

// Exception is a throw that nothing caught.
type Exception struct {
	// Text is the runtime's lead-in, such as "Uncaught (in promise)".
	Text string
	// Value is nil where the runtime has only Text.
	Value *Value
	Location
	Stack []StackFrame
}

// Value is a primitive, or the handle of an object in the debuggee.
type Value struct {
	// Type is what typeof gives, and Subtype tells objects apart: "array", "error", "null", "promise".
	Type      string `json:"type"`
	Subtype   string `json:"subtype,omitempty"`
	ClassName string `json:"className,omitempty"`
	// Value is the JSON of a primitive. One that JSON cannot say, such as NaN, is in UnserializableValue.
	Value               json.RawMessage `json:"value,omitempty"`
	UnserializableValue string          `json:"unserializableValue,omitempty"`
	// Description is the runtime's own text. An error's goes on with its stack.
	Description string `json:"description,omitempty"`
	ObjectID    string `json:"objectId,omitempty"`
	// Preview comes unasked with the arguments of a console call.
	Preview *Preview `json:"preview,omitempty"`
}

// ValueOf returns a Go value as an argument for CallOn.
func ValueOf(plain any) *Value {
	encoded, _ := json.Marshal(plain)
	return &Value{Value: encoded}
}

// Preview is the first few members of an object.
type Preview struct {
	Type, Subtype, Description string
	// Overflow says that there are more.
	Overflow   bool
	Properties []PreviewProperty
	// Entries are those of a Map or a Set.
	Entries []struct{ Key, Value *Preview }
}

// PreviewProperty is one member of a Preview, with its value as text.
type PreviewProperty struct{ Name, Type, Subtype, Value string }

// Members is everything that an object has of its own.
type Members struct {
	Properties, Private []Member
	// Slots are the engine's, such as [[PromiseState]].
	Slots []Member
}

// Member has either Value, or Get and Set.
type Member struct {
	Name                 string
	Value, Get, Set      *Value
	Writable, Enumerable bool
}

// Slot returns the value of one of Slots, or undefined.
func (m Members) Slot(name string) *Value {
	for _, slot := range m.Slots {
		if slot.Name == name && slot.Value != nil {
			return slot.Value
		}
	}
	return &Value{Type: "undefined"}
}
