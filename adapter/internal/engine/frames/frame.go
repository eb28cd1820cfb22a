// Package frames reads and changes the variables of a halted call, under the names that its author wrote.
package frames

import (
	"cmp"
	"context"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/values"
	"stepgate/logpoints"
)

// Thread is what the frames of one thread are read through.
type Thread struct {
	// Context ends when the thread does.
	Context context.Context
	Realm   *values.Realm
	Runtime backend.Runtime
}

// Frame is one entry of a stack.
type Frame struct {
	Index int
	scripts.Spot
	// Boundary is set on the first frame of each async part: "await", "Timeout" and the like.
	Boundary string
	// AtEntry is set for the top frame of the pause at a program's start.
	AtEntry bool

	in       *Thread
	function string
	// call is nil for an async frame, which is only a record.
	call *backend.Frame
}

// Live returns the frame of a call that is on the stack.
func (t *Thread) Live(index int, spot scripts.Spot, call *backend.Frame) Frame {
	return Frame{Index: index, Spot: spot, in: t, function: call.Function, call: call}
}

// Recorded returns the frame of a call from before an await, a timer or a callback.
func (t *Thread) Recorded(index int, spot scripts.Spot, call backend.StackFrame) Frame {
	return Frame{Index: index, Spot: spot, Boundary: call.Boundary, in: t, function: call.Function}
}

// Async reports whether the frame is from before an await, a timer or a callback.
func (f *Frame) Async() bool { return f.call == nil }

// Where returns the frame as values names it.
func (f *Frame) Where() values.Where {
	if f.Async() {
		return values.Where{}
	}
	return WhereOf(f.call)
}

// WhereOf returns a call as values names it.
func WhereOf(call *backend.Frame) values.Where {
	return values.Where{FrameID: call.ID, ContextID: call.Context}
}

// This returns what the author's this is in the frame, or nil.
func (f *Frame) This(ctx context.Context) *backend.Value {
	if f.Async() {
		return nil
	}
	this := f.call.This
	if f.translated(ctx) {
		switch code := f.Spot.This(ctx); code {
		case "this":
		case "":
			return nil
		default:
			copied, err := f.in.Runtime.Evaluate(backend.Evaluation{Code: code + backend.OwnScript, FrameID: f.call.ID, Group: backend.HaltGroup}).Result(ctx)
			if this = &copied.Value; err != nil || copied.Exception != nil {
				return nil
			}
		}
	}
	if this == nil || this.Type == "undefined" {
		return nil
	}
	return this
}

// translated reports whether the frame is described in the author's terms.
// Reading a library's whole text for one entry of a stack is not worth it.
func (f *Frame) translated(ctx context.Context) bool {
	return f.Index == 0 || f.Location(ctx).Own()
}

// Location returns the frame's original place.
func (f *Frame) Location(ctx context.Context) scripts.Location {
	location := f.Locate(ctx)
	// The entry pause comes before a compiler's prologue, which may already load other modules.
	if location.Helper && f.AtEntry {
		location = f.NextMapped(ctx).Locate(ctx)
		location.Spot = f.Spot
	}
	return location
}

// Name returns the function's name as the author wrote it.
func (f *Frame) Name(ctx context.Context) string {
	name := f.function
	if f.translated(ctx) && !f.AtTopLevel() {
		name = f.FunctionName(ctx, name)
	}
	return cmp.Or(name, "(anonymous)")
}

// Rewrite turns the author's expression into one for this frame, or says why it cannot be evaluated there.
func (f *Frame) Rewrite(ctx context.Context, expression string) (string, *values.Thrown) {
	return f.rewrite(ctx, expression, false)
}

func (f *Frame) rewrite(ctx context.Context, expression string, peek bool) (string, *values.Thrown) {
	rewritten, err := f.GeneratedFor(ctx, expression, peek)
	if err != nil {
		return "", &values.Thrown{Message: "ReferenceError: " + err.Error()}
	}
	return f.pastBlocks(ctx, rewritten), nil
}

// Evaluate evaluates an expression in the frame, in the author's names.
func (f *Frame) Evaluate(ctx context.Context, evaluation values.Evaluation) (values.Value, *values.Thrown, error) {
	if f.Async() {
		return values.Value{}, nil, f.NoScopes()
	}
	expression, thrown := f.rewrite(ctx, evaluation.Expression, evaluation.NoSideEffects)
	if thrown != nil {
		return values.Value{}, thrown, nil
	}
	evaluation.Where, evaluation.Expression = f.Where(), expression
	value, thrown, err := f.in.Realm.Evaluate(ctx, evaluation)
	if thrown != nil && strings.HasSuffix(thrown.Message, logpoints.UnsetSuffix) {
		return values.Unavailable(), nil, nil
	}
	if thrown != nil {
		f.explainDiscarded(ctx, thrown)
	}
	return value, thrown, err
}

// explainDiscarded rewords an error about a variable that an outer scope
// declares, and that V8 did not keep for inner functions.
func (f *Frame) explainDiscarded(ctx context.Context, thrown *values.Thrown) {
	name, isReference := strings.CutPrefix(thrown.Message, "ReferenceError: ")
	name, isUndefined := strings.CutSuffix(name, " is not defined")
	if !isReference || !isUndefined || f.Script.Internal() {
		return
	}
	if name, outside := f.DeclaredOutside(ctx, name); outside {
		thrown.Message = "ReferenceError: " + name + " is not defined here: the expression needs it, but V8 optimized it away, since no inner function uses it. " +
			"Evaluate in the frame that declares it, or at a breakpoint there"
	}
}

// AtTopLevel reports whether the frame runs a script's or a module's own statements.
func (f *Frame) AtTopLevel() bool {
	return !f.Async() && IsTopLevel(f.call, f.Script)
}

// IsTopLevel is AtTopLevel for a call in a script.
func IsTopLevel(call *backend.Frame, script *scripts.Script) bool {
	return call.Function == "" && call.Definition.At == script.Start
}

// CanRestart reports whether the runtime can run the frame's function again from its start.
func (f *Frame) CanRestart() bool { return !f.Async() && f.call.CanRestart }
