package probes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/values"
	"stepgate/logpoints"
)

// realm is one execution context of a target.
type realm struct {
	target *engine.Target
	// id is 0 for the target's main context.
	id int
}

func realmOf(script *scripts.Script) realm { return realm{engine.TargetOf(script), script.Context} }

// kitOf returns the code that names what probes.js made.
func kitOf(s *engine.Session) string { return s.Global() + ".probes()" }

func (r realm) kit() string { return kitOf(r.target.Session) }

func (r realm) install(ctx context.Context) error { return r.target.Realm.Install(ctx, r.id) }

// signalSource is the function that halts the program in a watched property's setter.
const signalSource = "(function " + engine.SignalName + "(){debugger})"

// sendSignal gives an installed helper its signal. It does not wait, since Chrome may be holding a script.
func (r realm) sendSignal() {
	r.target.Backend.Evaluate(backend.Evaluation{Context: r.id, Code: r.kit() + ".useSignal(" + signalSource + ")"})
}

type reply = backend.Reply[backend.Outcome]

// send evaluates code of ours. An object that it gives is kept in group.
func (r realm) send(code, group string) reply {
	return r.target.Backend.Evaluate(backend.Evaluation{Context: r.id, Code: code + backend.OwnScript, Group: group})
}

func (r realm) evaluate(ctx context.Context, code, group string) (*backend.Value, error) {
	return outcome(ctx, r.send(code, group))
}

// callOn evaluates an expression in which this is an object that the runtime gave, in that object's context and group.
func (r realm) callOn(ctx context.Context, object *backend.Value, expression string) (*backend.Value, error) {
	return outcome(ctx, r.target.Backend.CallOn(object.ObjectID, "function(){'use strict';return "+expression+"}", ""))
}

func (r realm) release(group string) {
	r.target.Backend.ReleaseGroup(group)
}

// thrownError is a throw in the debuggee, as opposed to a failure to reach it.
type thrownError struct{ text string }

func (e *thrownError) Error() string { return e.text }

func outcome(ctx context.Context, call reply) (*backend.Value, error) {
	result, err := call.Result(ctx)
	if err != nil {
		return nil, err
	}
	if result.Exception != nil {
		return nil, &thrownError{headline(cmp.Or(result.Exception.Value, &result.Value))}
	}
	return &result.Value, nil
}

// headline returns a thrown value's text without its stack.
func headline(thrown *backend.Value) string {
	if thrown.Subtype != "error" || thrown.Description == "" {
		return values.Preview(thrown)
	}
	text, _, _ := strings.Cut(thrown.Description, "\n    at ")
	return values.Truncate(values.WithoutColour(text), maxErrorChars)
}

// failure is headline with an error's cause and fields, for a program that is halted.
func (r realm) failure(ctx context.Context, thrown *backend.Value) string {
	var summary [2]string
	if thrown.Subtype == "error" {
		if read, err := r.callOn(ctx, thrown, r.target.Session.Global()+".sumUp(this)"); err == nil {
			_ = json.Unmarshal([]byte(textOf(read)), &summary) // Without it, the runtime's words must do.
		}
	}
	if thrown.Description != "" || summary[0] == "" {
		summary[0] = headline(thrown)
	}
	return strings.TrimSuffix(summary[0]+" "+values.WithoutColour(summary[1]), " ")
}

// pattern compiles at first need, which keeps stepgate's start quick.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

func (r realm) members(ctx context.Context, object *backend.Value) (backend.Members, error) {
	return r.target.Backend.Members(ctx, object.ObjectID, false)
}

// capture reads a value that the runtime gave, within the bounds of a logpoint's.
func (r realm) capture(ctx context.Context, object *backend.Value) value {
	if object.ObjectID == "" {
		described, _ := r.target.Realm.Describe(ctx, values.Where{}, object)
		return value{Type: described.Type, Preview: described.Preview, JSON: described.JSON}
	}
	result, err := r.callOn(ctx, object, r.kit()+".read(()=>this)")
	var read []value
	if err == nil {
		read, err = r.decodeValues(ctx, values.Where{ContextID: r.target.Backend.ContextOf(object.ObjectID)}, result)
	}
	if err != nil {
		return value{Error: "it could not be read"}
	}
	return read[0]
}

// frameReadTimeout bounds the reading of a halted frame, where a page's proxy could run without end.
const frameReadTimeout = 2 * time.Second

// readIn evaluates generated expressions in a halted frame.
func readIn(ctx context.Context, frame *engine.Frame, expressions []string) ([]value, error) {
	r := realmOfFrame(frame)
	if err := r.install(ctx); err != nil || len(expressions) == 0 {
		return nil, err
	}
	code := r.kit() + ".read(()=>(" + strings.Join(expressions, "\n),()=>(") + "\n))"
	result, err := outcome(ctx, sendIn(frame, code))
	if err != nil {
		return nil, err
	}
	return r.decodeValues(ctx, frame.Where(), result)
}

func realmOfFrame(frame *engine.Frame) realm {
	return realm{frame.Pause.Target, frame.Where().ContextID}
}

func sendIn(frame *engine.Frame, code string) reply {
	return frame.Pause.Target.Backend.Evaluate(backend.Evaluation{FrameID: frame.Where().FrameID, Code: code + backend.OwnScript, Timeout: frameReadTimeout})
}

func (r realm) decodeValues(ctx context.Context, where values.Where, result *backend.Value) ([]value, error) {
	report, err := logpoints.Decode(textOf(result))
	if err == nil && len(report.Values) == 0 {
		err = errors.New("the report has no values")
	}
	return valuesOf(r.target.Realm.Complete(ctx, where, report)), err
}

// textOf returns a string that the runtime gave, or "".
func textOf(object *backend.Value) (text string) {
	_ = json.Unmarshal(object.Value, &text)
	return text
}
