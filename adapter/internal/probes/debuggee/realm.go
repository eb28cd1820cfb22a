// Package debuggee runs the probes' own code in a program, and reads its frames and values as cells.
package debuggee

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/internal/values"
	"stepgate/logpoints"
)

// MaxErrorChars bounds an error's text.
const MaxErrorChars = 500

// Realm is one execution context of a target.
type Realm struct {
	Target *engine.Target
	// ID is 0 for the target's main context.
	ID int
}

// RealmOf returns the context in which a script runs.
func RealmOf(script *scripts.Script) Realm { return Realm{engine.TargetOf(script), script.Context} }

// KitOf returns the code that names what probes.js made.
func KitOf(s *engine.Session) string { return s.Global() + ".probes()" }

// Kit is KitOf the realm's session.
func (r Realm) Kit() string { return KitOf(r.Target.Session) }

// Install gives the realm the helper, unless it has it.
func (r Realm) Install(ctx context.Context) error { return r.Target.Realm.Install(ctx, r.ID) }

// Reply is the answer to an evaluation that is under way.
type Reply = backend.Reply[backend.Outcome]

// Send evaluates code of ours. An object that it gives is kept in group.
func (r Realm) Send(code, group string) Reply {
	return r.Target.Backend.Evaluate(backend.Evaluation{Context: r.ID, Code: code + backend.OwnScript, Group: group})
}

// Evaluate is Send, and waits for the outcome.
func (r Realm) Evaluate(ctx context.Context, code, group string) (*backend.Value, error) {
	return Outcome(ctx, r.Send(code, group))
}

// CallOn evaluates an expression in which this is an object that the runtime gave, in that object's context and group.
func (r Realm) CallOn(ctx context.Context, object *backend.Value, expression string) (*backend.Value, error) {
	return Outcome(ctx, r.Target.Backend.CallOn(object.ObjectID, "function(){'use strict';return "+expression+"}", ""))
}

// Release lets go of the objects in a group.
func (r Realm) Release(group string) {
	r.Target.Backend.ReleaseGroup(group)
}

// thrownError is a throw in the debuggee, as opposed to a failure to reach it.
type thrownError struct{ text string }

func (e *thrownError) Error() string { return e.text }

// Outcome waits for an evaluation. A throw is an error.
func Outcome(ctx context.Context, call Reply) (*backend.Value, error) {
	result, err := call.Result(ctx)
	if err != nil {
		return nil, err
	}
	if result.Exception != nil {
		return nil, &thrownError{Headline(cmp.Or(result.Exception.Value, &result.Value))}
	}
	return &result.Value, nil
}

// Headline returns a thrown value's text without its stack.
func Headline(thrown *backend.Value) string {
	if thrown.Subtype != "error" || thrown.Description == "" {
		return values.Preview(thrown)
	}
	text, _, _ := strings.Cut(thrown.Description, "\n    at ")
	return values.Truncate(values.WithoutColour(text), MaxErrorChars)
}

// Failure words an error with its cause and fields as a compiled probe does, for a program that is halted.
func (r Realm) Failure(ctx context.Context, thrown *backend.Value) string {
	var summary [2]string
	if thrown.Subtype == "error" {
		if read, err := r.CallOn(ctx, thrown, r.Target.Session.Global()+".sumUp(this)"); err == nil {
			_ = json.Unmarshal([]byte(TextOf(read)), &summary) // Without it, the runtime's words must do.
		}
	}
	if summary[0] == "" {
		summary[0] = Headline(thrown)
	}
	return values.Truncate(values.WithoutColour(strings.TrimSuffix(summary[0]+" "+summary[1], " ")), MaxErrorChars)
}

// Members lists an object's properties and internal slots.
func (r Realm) Members(ctx context.Context, object *backend.Value) (backend.Members, error) {
	return r.Target.Backend.Members(ctx, object.ObjectID, false)
}

// Capture reads a value that the runtime gave, within the bounds of a logpoint's.
func (r Realm) Capture(ctx context.Context, object *backend.Value) table.Value {
	if object.ObjectID == "" {
		described, _ := r.Target.Realm.Describe(ctx, values.Where{}, object)
		return table.Value{Type: described.Type, Preview: described.Preview, JSON: described.JSON}
	}
	result, err := r.CallOn(ctx, object, r.Kit()+".read(()=>this)")
	var read []table.Value
	if err == nil {
		read, err = r.decodeValues(ctx, values.Where{ContextID: r.Target.Backend.ContextOf(object.ObjectID)}, result)
	}
	if err != nil {
		return table.Value{Error: "it could not be read"}
	}
	return read[0]
}

// ReadTimeout bounds the reading of a halted frame, where a page's proxy could run without end.
const ReadTimeout = 2 * time.Second

// ReadIn evaluates generated expressions in a halted frame.
func ReadIn(ctx context.Context, frame *engine.Frame, expressions []string) ([]table.Value, error) {
	r := RealmOfFrame(frame)
	if err := r.Install(ctx); err != nil || len(expressions) == 0 {
		return nil, err
	}
	code := r.Kit() + ".read(()=>(" + strings.Join(expressions, "\n),()=>(") + "\n))"
	result, err := Outcome(ctx, SendIn(frame, code))
	if err != nil {
		return nil, err
	}
	return r.decodeValues(ctx, frame.Where(), result)
}

// RealmOfFrame returns the context in which a frame runs.
func RealmOfFrame(frame *engine.Frame) Realm {
	return Realm{frame.Pause.Target, frame.Where().ContextID}
}

// SendIn evaluates code of ours in a halted frame.
func SendIn(frame *engine.Frame, code string) Reply {
	return frame.Pause.Target.Backend.Evaluate(backend.Evaluation{FrameID: frame.Where().FrameID, Code: code + backend.OwnScript, Timeout: ReadTimeout})
}

func (r Realm) decodeValues(ctx context.Context, where values.Where, result *backend.Value) ([]table.Value, error) {
	report, err := logpoints.Decode(TextOf(result))
	if err == nil && len(report.Values) == 0 {
		err = errors.New("the report has no values")
	}
	return table.ValuesOf(r.Target.Realm.Complete(ctx, where, report)), err
}

// TextOf returns a string that the runtime gave, or "".
func TextOf(object *backend.Value) (text string) {
	_ = json.Unmarshal(object.Value, &text)
	return text
}

var lastKey atomic.Int64

// NewKey returns a number for something that is kept in a debuggee.
func NewKey() int64 { return lastKey.Add(1) }

// quietPoll is how often AwaitQuiet looks.
const quietPoll = 5 * time.Millisecond

// AwaitQuiet waits until a target has answered every call, or ctx ends.
func AwaitQuiet(ctx context.Context, t *engine.Target) {
	for !t.Backend.Quiet() {
		select {
		case <-time.After(quietPoll):
		case <-ctx.Done():
			return
		}
	}
}

// Redeem evaluates code that gives a report, and shows the helper what its ticket asks for. It reports whether there was one.
func (r Realm) Redeem(ctx context.Context, where values.Where, code string) bool {
	result, err := r.Evaluate(ctx, code, "")
	if err != nil {
		return false
	}
	report, _ := logpoints.Decode(TextOf(result))
	r.Target.Realm.Complete(ctx, where, report)
	return report.Ticket != 0
}
