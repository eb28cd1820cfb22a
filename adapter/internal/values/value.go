package values

import (
	"encoding/json"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/logpoints"
)

// Where is the place of an operation.
type Where struct {
	// FrameID is a call frame of the current pause, and empty while running.
	// Give one whenever there is a pause: only in a frame does V8 then honour a timeout.
	FrameID string
	// ContextID is the execution context, which during a pause is the frame's; 0 is the main one.
	ContextID int
}

func (w Where) paused() bool { return w.FrameID != "" }

// Ref stands for an object, or for a getter that has not run. Refs are comparable.
type Ref struct {
	// objectID is set for an object that the runtime handed out, and then nothing else is.
	objectID string

	helper *helper
	handle int64
	// pause is the one with which the handle ends; 0 if it was made while running.
	pause    int
	accessor bool
	// private names a private getter of the handle's object.
	private string
}

// RefOf returns the Ref of an object that the runtime handed out: a scope, an exception, a console argument.
func RefOf(objectID string) Ref { return Ref{objectID: objectID} }

// Accessor says whether Get would run a getter.
func (r Ref) Accessor() bool { return r.accessor }

// Value describes one JavaScript value.
type Value struct {
	// Type is the runtime's subtype, else its type; "missing" for a getter that has not run.
	Type string
	// BaseType is the runtime's type.
	BaseType string
	// Preview has at most 200 characters, and quotes a string.
	Preview string
	// Description is as V8 writes it: a string bare, `Object`, `Array(3)`.
	Description string
	// JSON is set for every primitive but undefined, and for an object asked for
	// by value. Its form is that of logpoints.Value.
	JSON json.RawMessage
	// Cut says that JSON is not the whole value.
	Cut bool
	// Ref is nil for a primitive.
	Ref *Ref
	// Indexed counts the elements of an array, or the entries of a Map or Set.
	Indexed int
}

// Property is one member of an object, or one variable of a scope.
type Property struct {
	Name string
	Value
	Writable, Enumerable bool
	// Accessor marks a getter, which Get runs when given the Ref.
	Accessor bool
	// Private marks a #field, and Internal an engine's slot such as [[PromiseState]].
	Private, Internal bool
	// Indexed marks an element or entry. It hides the count, which is Value.Indexed.
	Indexed bool
	// Entry marks content that is no property, such as one header of a Headers.
	Entry bool
	// Uninitialized marks a variable that is read before its declaration, or was
	// optimised away. Node 20 cannot tell, and shows undefined.
	Uninitialized bool
}

// Thrown is what the program's code threw.
type Thrown struct {
	Value
	// Message is one line for an error, "TypeError: x"; else the value as text.
	Message string
	// Details has an error's cause and fields in braces, if it has any.
	Details string
	// Stack is the error's own stack text, in generated coordinates, without our frames.
	Stack string
}

// item is a value or a property as the helper writes it.
type item struct {
	Name, Type, Preview, Description                                             string
	JSON                                                                         json.RawMessage
	Handle                                                                       int64
	Elements                                                                     int
	Cut, Writable, Enumerable, Accessor, Internal, Indexed, Entry, Uninitialized bool
}

// answer is the helper's reply to a question.
type answer struct {
	Stale bool
	// Ticket is not 0 if the answer lacks what only the engine can see.
	Ticket                  int
	Value                   item
	Threw                   bool
	Message, Details, Stack string
	Items                   []item
	Total                   int
	// Hidden says that the runtime may know more members; LongList, that those include an array's named ones.
	Hidden, LongList bool
	Names            []string
}

func (c call) value(it item) Value {
	value := Value{Type: it.Type, BaseType: baseType(it.Type), Preview: it.Preview, Description: it.Description, JSON: it.JSON, Cut: it.Cut, Indexed: it.Elements}
	switch {
	case it.Type == "string":
		_ = json.Unmarshal(it.JSON, &value.Description) // The decoder has checked it already.
	case it.Description == "":
		value.Description = it.Preview
	}
	if it.Handle != 0 {
		value.Ref = c.ref(it.Handle)
		value.Ref.accessor = it.Accessor
	}
	return value
}

// result reads an answer that is one value, or a throw.
func (c call) result(a answer) (Value, *Thrown) {
	if a.Threw {
		return Value{}, &Thrown{Value: c.value(a.Value), Message: a.Message, Details: a.Details, Stack: withoutOwnFrames(a.Stack)}
	}
	return c.value(a.Value), nil
}

func baseType(subtype string) string {
	switch subtype {
	case "undefined", "string", "number", "boolean", "bigint", "symbol", "function", "missing":
		return subtype
	default:
		return "object"
	}
}

func withoutOwnFrames(stack string) string {
	var kept strings.Builder
	if above, _, found := strings.Cut(stack, "."+backend.TurnFunction+" "); found {
		lines := slices.Collect(strings.Lines(above))
		stack = strings.Join(lines[:max(len(lines)-2, 0)], "")
	}
	for line := range strings.Lines(stack) {
		if !strings.HasPrefix(line, "    at ") || !strings.Contains(line, backend.OwnScriptURL) {
			kept.WriteString(line)
		}
	}
	return strings.TrimSuffix(kept.String(), "\n")
}

// Unavailable returns the value of a variable whose declaration has not run yet.
func Unavailable() Value {
	return Value{Type: "undefined", BaseType: "undefined", Preview: logpoints.Unavailable, Description: logpoints.Unavailable}
}
