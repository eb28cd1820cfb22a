// Package taps holds the JavaScript that listens to a Node thread through Node's own hooks
// and channels, and runs it. The packages below it make answers of what a tap reports.
package taps

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
)

// Script is a file of JavaScript functions.
type Script string

// The scripts. Each runs after kit.js.
var (
	//go:embed requests.js
	Requests Script
	//go:embed waiting.js
	Waiting Script
	//go:embed kit.js
	kit string
)

// mainContext is the first execution context of a process or a worker.
const mainContext = 1

// Function returns the source of a function that passes its arguments on to one of the script's.
func (s Script) Function(name string) string {
	return fmt.Sprintf("function(...args){%s\n%s\nreturn %s(...args)}", kit, s, name)
}

// Call returns an evaluation that calls one of the script's functions.
func (s Script) Call(name string, arguments ...any) backend.Evaluation {
	encoded, _ := json.Marshal(append([]any{}, arguments...)) // They are plain data.
	return backend.Evaluation{Code: fmt.Sprintf("(%s)(...%s)%s", s.Function(name), encoded, backend.OwnScript)}
}

// Tap is code that stays in a thread and sends messages. Leaving the thread removes it, as Close does.
type Tap struct {
	// Key is the name by which the script's other functions find it.
	Key    string
	target *engine.Target
	opened backend.Reply[backend.Outcome]
	unbind func()
}

// Open calls a function that takes the session's name, a key and setting. receive gets each
// message, on the reader. Open does not wait, and so can come before any of a thread's code.
func (s Script) Open(t *engine.Target, function string, setting any, receive func(message string)) *Tap {
	tap := &Tap{target: t}
	tap.Key, tap.unbind = t.NewBinding(receive)
	t.Backend.AddBinding(tap.Key, mainContext)
	tap.opened = t.Backend.Evaluate(s.Call(function, t.Session.Global(), tap.Key, setting))
	return tap
}

// Opened waits until the tap listens, or has failed to.
func (tap *Tap) Opened(ctx context.Context) error {
	_, err := Value(ctx, tap.opened)
	return err
}

// Close takes the tap out. It does not wait.
func (tap *Tap) Close() backend.Pending {
	defer tap.unbind()
	return tap.target.Backend.Evaluate(Script("").Call("closeTap", tap.target.Session.Global(), tap.Key))
}

// Value waits for what a call gave. A throw is an error.
func Value(ctx context.Context, reply backend.Reply[backend.Outcome]) (backend.Value, error) {
	outcome, err := reply.Result(ctx)
	if err == nil && outcome.Exception != nil {
		thrown, _, _ := strings.Cut(outcome.Value.Description, "\n")
		err = fmt.Errorf("stepgate's code in it threw %.200s", thrown)
	}
	return outcome.Value, err
}

// Frame is a call in a stack that a tap took. Line and Column count from 0.
type Frame struct {
	Name, URL    string
	Line, Column int
}

// Spot returns the frame's place in the newest script of its name.
func (f Frame) Spot(t *engine.Target) scripts.Spot {
	return t.Unedited(scripts.Spot{Script: t.Scripts.ScriptOrSuccessor("", f.URL), At: scripts.Position{Line: f.Line, Column: f.Column}})
}

// Trace returns the places of a stack.
func Trace(t *engine.Target, frames []Frame) (trace scripts.Trace) {
	for _, frame := range frames {
		trace = append(trace, frame.Spot(t))
	}
	return trace
}
