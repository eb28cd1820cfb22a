package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/debugger"
	"github.com/chromedp/cdproto/runtime"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
	"stepgate/logpoints"
)

// maxAsyncFrames bounds the frames that follow the synchronous ones.
const maxAsyncFrames = 100

// Frame is one entry of a pause's stack.
type Frame struct {
	Pause *Pause
	Index int
	Spot
	// Boundary is set on the first frame of each async part: "await", "Timeout" and the like.
	Boundary string

	function string
	// call is nil for an async frame, which is only a record.
	call *debugger.CallFrame
}

func (t *Target) framesOf(p *Pause) []*Frame {
	var frames []*Frame
	for i, call := range p.halt.CallFrames {
		frames = append(frames, &Frame{Pause: p, Index: i, Spot: t.spot(p.halt, i), function: call.FunctionName, call: call})
	}
	limit := len(frames) + maxAsyncFrames
	for stack := p.halt.AsyncStackTrace; stack != nil; stack = stack.Parent {
		boundary := cmp.Or(stack.Description, "async")
		for _, call := range stack.CallFrames[:min(len(stack.CallFrames), limit-len(frames))] {
			spot := Spot{t.Script(string(call.ScriptID)), Position{Line: int(call.LineNumber), Column: int(call.ColumnNumber)}}
			frames = append(frames, &Frame{Pause: p, Index: len(frames), Spot: spot, function: call.FunctionName, Boundary: boundary})
			boundary = ""
		}
	}
	return frames
}

// Async reports whether the frame is from before an await, a timer or a callback.
func (f *Frame) Async() bool { return f.call == nil }

// Where returns the frame as values names it.
func (f *Frame) Where() values.Where {
	if f.Async() {
		return values.Where{}
	}
	return values.Where{FrameID: string(f.call.CallFrameID)}
}

// This returns the frame's receiver, or nil.
func (f *Frame) This() *runtime.RemoteObject {
	if f.Async() || f.call.This == nil || f.call.This.Type == "undefined" {
		return nil
	}
	return f.call.This
}

// Location returns the frame's original place.
func (f *Frame) Location(ctx context.Context) Location {
	location := f.Locate(ctx)
	// The entry pause comes before a compiler's prologue, which may already load other modules.
	if location.helper && f.Index == 0 && f.Pause.Cause == CauseEntry {
		location = f.nextMapped(ctx).Locate(ctx)
		location.Spot = f.Spot
	}
	return location
}

// Name returns the function's name as the author wrote it.
func (f *Frame) Name(ctx context.Context) string {
	name := f.function
	// Reading a library's whole text for one name in a stack is not worth it.
	if name != "" && (f.Index == 0 || f.Location(ctx).Own()) {
		if index := f.Script.renames(ctx); index != nil {
			name = index.FunctionName(f.Script.local(f.At), name)
		}
	}
	return cmp.Or(name, "(anonymous)")
}

// Scope is one link of a frame's scope chain.
type Scope struct {
	Frame  *Frame
	Number int
	*debugger.Scope
}

// Scopes returns the frame's scope chain, innermost first.
func (f *Frame) Scopes() []Scope {
	if f.Async() {
		return nil
	}
	var scopes []Scope
	for i, scope := range f.call.ScopeChain {
		scopes = append(scopes, Scope{f, i, scope})
	}
	return scopes
}

// LocalScopes returns the frame's blocks and the scope of its function. At the
// top level of a module or script, that scope takes the function's place.
func (f *Frame) LocalScopes() []Scope {
	scopes := f.Scopes()
	for i, scope := range scopes {
		switch scope.Type {
		case "block", "catch", "with", "eval":
		case "local", "module", "script":
			return scopes[:i+1]
		default:
			return scopes[:i]
		}
	}
	return scopes
}

func (s Scope) rename(ctx context.Context, with func(*names.Index, Position, Position, Position, string) string) func(string) string {
	script := s.Frame.Script
	index := script.renames(ctx)
	if index == nil || s.Type == "global" || s.Type == "with" {
		return func(name string) string { return name }
	}
	var start, end Position
	if s.StartLocation != nil && s.EndLocation != nil {
		start, end = script.local(positionOf(s.StartLocation)), script.local(positionOf(s.EndLocation))
	}
	return func(name string) string { return with(index, start, end, script.local(s.Frame.At), name) }
}

// Variables lists the scope's variables under the author's names.
func (s Scope) Variables(ctx context.Context, start, count int) (values.Listing, error) {
	listing, err := s.Frame.Script.Target.Realm.Properties(ctx, s.Frame.Where(), values.RefOf(string(s.Object.ObjectID)),
		values.Query{Start: start, Count: count, Scope: s.Type != "global" && s.Type != "with"})
	if err != nil {
		return listing, err
	}
	if s.Type == "module" {
		s.markUnset(ctx, listing.Items)
	}
	original := s.rename(ctx, (*names.Index).Variable)
	before := len(listing.Items)
	listing.Items = slices.DeleteFunc(listing.Items, func(item values.Property) bool { return strings.HasPrefix(item.Name, GlobalPrefix) })
	listing.Total -= before - len(listing.Items)
	for i := range listing.Items {
		listing.Items[i].Name = original(listing.Items[i].Name)
	}
	return listing, nil
}

// markUnset finds the imports and exports that are not set yet among a module's
// undefined variables. Node 20 lists them as undefined, and later ones as unavailable.
func (s Scope) markUnset(ctx context.Context, items []values.Property) {
	var doubtful []*values.Property
	var tests []string
	for i, item := range items {
		if item.Type != "undefined" || item.Uninitialized {
			continue
		}
		if read := s.Frame.GuardUnset(ctx, item.Name); read != item.Name {
			doubtful, tests = append(doubtful, &items[i]), append(tests, "(()=>{try{"+read+"}catch{return 1}return 0})()")
		}
	}
	if len(tests) == 0 {
		return
	}
	var unset []int
	found, _, _ := s.Frame.Script.Target.Realm.Evaluate(ctx, values.Evaluation{Where: s.Frame.Where(), Expression: "[" + strings.Join(tests, ",") + "]", ByValue: true})
	_ = json.Unmarshal(found.JSON, &unset) // After a failure they stay undefined.
	for i := range min(len(unset), len(doubtful)) {
		if unset[i] == 1 {
			doubtful[i].Value, doubtful[i].Uninitialized = values.Unavailable(), true
		}
	}
}

// maxMergedVariables bounds each scope's share in Locals.
const maxMergedVariables = 1000

// Locals merges LocalScopes, where an inner name hides an outer one.
func (f *Frame) Locals(ctx context.Context) (values.Listing, error) {
	var merged values.Listing
	seen := map[string]bool{}
	for _, scope := range f.LocalScopes() {
		listing, err := scope.Variables(ctx, 0, maxMergedVariables)
		if err != nil {
			return merged, err
		}
		merged.Total += listing.Total - len(listing.Items)
		for _, item := range listing.Items {
			if !seen[item.Name] {
				seen[item.Name] = true
				merged.Items = append(merged.Items, item)
				merged.Total++
			}
		}
	}
	return merged, nil
}

// SetVariable assigns the value of an expression to the variable that the author calls name.
func (s Scope) SetVariable(ctx context.Context, name, expression string) (values.Value, *values.Thrown, error) {
	expression, thrown := s.Frame.Rewrite(ctx, expression)
	if thrown != nil {
		return values.Value{}, thrown, nil
	}
	realm, object := s.Frame.Script.Target.Realm, values.RefOf(string(s.Object.ObjectID))
	if s.Type == "global" || s.Type == "with" {
		return realm.Assign(ctx, s.Frame.Where(), object, name, expression)
	}
	return realm.SetVariable(ctx, s.Frame.Where(), s.Number, s.rename(ctx, (*names.Index).Generated)(name), expression, object)
}

// Rewrite turns the author's expression into one for this frame, or says why it cannot be evaluated there.
func (f *Frame) Rewrite(ctx context.Context, expression string) (string, *values.Thrown) {
	rewritten, err := f.rewrite(ctx, expression)
	var away *names.OptimizedAwayError
	if errors.As(err, &away) {
		return "", &values.Thrown{Message: "ReferenceError: " + err.Error()}
	}
	return rewritten, nil
}

// Evaluate evaluates an expression in the frame, in the author's names.
func (f *Frame) Evaluate(ctx context.Context, evaluation values.Evaluation) (values.Value, *values.Thrown, error) {
	if f.Async() {
		return values.Value{}, nil, f.NoScopes()
	}
	expression, thrown := f.Rewrite(ctx, evaluation.Expression)
	if thrown != nil {
		return values.Value{}, thrown, nil
	}
	evaluation.Where, evaluation.Expression = f.Where(), expression
	value, thrown, err := f.Script.Target.Realm.Evaluate(ctx, evaluation)
	if thrown != nil && strings.HasSuffix(thrown.Message, logpoints.UnsetSuffix) {
		return values.Unavailable(), nil, nil
	}
	if thrown != nil && f.discarded(ctx, thrown.Message) {
		thrown.Message += " here: the expression needs it, but V8 optimized it away, since no inner function uses it. Evaluate in the frame that declares it, or at a breakpoint there"
	}
	return value, thrown, err
}

// discarded reports whether an error is about a variable that an outer scope
// declares, and that V8 did not keep for inner functions.
func (f *Frame) discarded(ctx context.Context, message string) bool {
	name, isReference := strings.CutPrefix(message, "ReferenceError: ")
	name, isUndefined := strings.CutSuffix(name, " is not defined")
	if !isReference || !isUndefined || f.Script.internal() {
		return false
	}
	if f.Script.Target.Session.Kind == protocol.KindNode && !f.Script.isModule && f.Script.self.Path() != "" &&
		slices.Contains([]string{"exports", "require", "module", "__filename", "__dirname"}, name) {
		return true
	}
	index := f.Script.Names(ctx)
	return index != nil && index.DeclaredOutside(f.Script.local(f.At), name)
}

// NoScopes is the failure of a request for an async frame's variables.
func (f *Frame) NoScopes() error {
	return protocol.Errorf(protocol.CodeBadFrame, "frame %d is from before an await, a timer or a callback, and its variables are gone; set a breakpoint there to see them", f.Index)
}

// VisibleNames returns the author's names that can be used in the frame, where a map tells.
func (f *Frame) VisibleNames(ctx context.Context) []string {
	if index := f.Script.renames(ctx); index != nil {
		return index.Visible(f.Script.local(f.At))
	}
	return nil
}

// CanRestart reports whether V8 can run the frame's function again from its start.
func (f *Frame) CanRestart() bool { return !f.Async() && f.call.CanBeRestarted }

// Restart unwinds the stack to the frame, and stops at its function's first statement.
func (f *Frame) Restart(ctx context.Context) error {
	if !f.CanRestart() {
		return protocol.Errorf(protocol.CodeBadFrame, "V8 cannot restart this frame, since it or one above it is async, a generator or native code; pick a frame nearer the top")
	}
	if err := f.Pause.leave(&step{restart: true}); err != nil {
		return err
	}
	t := f.Pause.Target
	t.Realm.ReleasePause()
	err := confirm(ctx, t.CDP.Send("Debugger.restartFrame", cdp.Params{"callFrameId": f.call.CallFrameID, "mode": "StepInto"}))
	if err != nil {
		again := *f.Pause
		t.publish(f.Pause.halt, &again)
	}
	return err
}

// AtTopLevel reports whether the frame runs a script's or a module's own statements.
func (f *Frame) AtTopLevel() bool {
	return !f.Async() && f.function == "" && positionOf(f.call.FunctionLocation) == f.Script.start
}
