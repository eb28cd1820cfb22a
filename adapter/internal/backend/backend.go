// Package backend says what the debugger needs of a runtime's protocol, in
// types of its own. A package below it implements that for one protocol.
//
// A method that takes a context waits for the runtime. Every other one only
// queues a call, so it may be used with a lock held or from a listener. Calls
// reach the runtime in the order in which they were made.
package backend

import (
	"context"
	"errors"
	"fmt"

	"stepgate/sourcemaps"
)

// Backend is the connection to one thread of JavaScript. It is safe for concurrent use.
type Backend interface {
	Debugger
	Runtime
	Profiler

	// Listen calls handle for each later event, until stop is called. handle runs on
	// the connection's reader, in wire order, and must not wait for a reply.
	Listen(handle func(Event)) (stop func())
	// Enable starts the events, but for scripts and halts.
	Enable() Pending
	// Run starts a thread that waits for its debugger, and does nothing to any other.
	Run()
	// Quiet reports whether every call on the thread's connection has been answered.
	// A call that can be put off should be, so that calls do not pile up in a blocked thread.
	Quiet() bool
	// ForgoErrorStacks stops the runtime from taking a stack for us at each new error and console call.
	ForgoErrorStacks()
	// Done is closed when the thread or its connection has ended.
	Done() <-chan struct{}
}

// Position is a place in a text: both fields start at 0, and Column is in UTF-16 code units.
type Position = sourcemaps.Position

// Location is a place in a script, as the runtime counts it.
type Location struct {
	ScriptID string
	At       Position
}

// The names under which our code runs in a debuggee. Code that ends in one of
// these comments is not announced, and so is not taken for the program's.
const (
	// GlobalPrefix starts the name of each global and variable that we add.
	GlobalPrefix = "__stepgate"
	OwnScriptURL = "stepgate:"
	// OwnScript ends code that the runtime must never halt in.
	OwnScript = "\n//# sourceURL=" + OwnScriptURL
	// UserScript ends what a user asked to evaluate. Functions defined there are
	// the program's from then on, and can be paused in.
	UserScript = OwnScript + "evaluate"
	// WakeURL names the script in which [Debugger.Wake] halts.
	WakeURL = "stepgate-wake"
	// TurnFunction names the function through which a host runs an evaluation. Its
	// frame, the one above it and all below it are no part of the program's stack.
	TurnFunction = "stepgateTurn"
)

// Pending is a call that has been queued. Nobody has to wait for it.
type Pending interface {
	// Done is closed when the runtime has answered. It stays open if the connection ends first.
	Done() <-chan struct{}
	// Wait fails with a *Refusal, ErrClosed or the context's error.
	Wait(context.Context) error
}

// Reply is a Pending that has a result.
type Reply[T any] interface {
	Pending
	// Result is like Wait.
	Result(context.Context) (T, error)
}

// WaitAll waits for every call, and returns the first failure.
func WaitAll(ctx context.Context, calls ...Pending) error {
	var first error
	for _, call := range calls {
		if err := call.Wait(ctx); first == nil {
			first = err
		}
	}
	return first
}

// ErrClosed is the result of a call whose thread or connection has ended.
var ErrClosed = errors.New("the connection to the runtime is closed")

// ErrBusy is the result of code that never ran, since the program was in the middle of its own all the while.
var ErrBusy = errors.New("the program was never idle")

// The refusals that a caller can act on. Test for them with errors.Is.
var (
	ErrTerminated = errors.New("the code was stopped at its timeout")
	ErrNoContext  = errors.New("the execution context is gone")
	ErrNoObject   = errors.New("the object or the frame is gone")
	ErrCollected  = errors.New("the promise was collected before it settled")
)

// Refusal is a runtime's refusal of a call, in its own words.
type Refusal struct {
	Method, Message string
	// Kind is one of the errors above, or nil.
	Kind error
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s: %s", r.Method, r.Message) }

func (r *Refusal) Unwrap() error { return r.Kind }
