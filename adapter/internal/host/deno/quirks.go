package deno

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
)

// quirks is the V8 backend with Deno's own habits evened out.
type quirks struct {
	backend.Backend
	thread *thread
	halted atomic.Bool
	// lastThrow is the latest halt at a throw of the program's. It belongs to the reader.
	lastThrow *backend.Halt
}

func (q *quirks) Listen(handle func(backend.Event)) (stop func()) {
	return q.Backend.Listen(func(event backend.Event) {
		switch event := event.(type) {
		case *backend.Halt:
			q.halted.Store(true)
			if event.Reason == startReason || event.Reason == "ambiguous" && bytes.Contains(event.Data, []byte(`"reason":"`+startReason)) {
				event.Reasons |= backend.Started
			}
			if event.Throw != nil && len(event.Frames) > 0 && !q.thread.target.Scripts.Spot(event.Frames[0].Location).Script.Internal() {
				q.lastThrow = new(*event)
			}
		case *backend.Resumed:
			q.halted.Store(false)
		case *backend.ConsoleCall:
			// Deno's clock for these is always 0.
			event.Time = time.Now()
		case *backend.Uncaught:
			event.Time = time.Now()
			q.describe(event)
		case *backend.Script:
			if texts := q.thread.texts; texts == nil || !texts.restore(event) {
				q.thread.correct(event)
			}
		case *backend.ContextDestroyed:
			// This is the only sign of a program that has run out of work. Its scripts are still needed.
			if event.Context == mainContext && q.thread.main {
				q.thread.finish()
				return
			}
		}
		handle(event)
	})
}

// Run also sees to the next wait, if one may follow. Deno does not announce it.
func (q *quirks) Run() {
	q.Backend.Run()
	if h := q.thread; h.main && h.waitsAgain {
		h.session.Spawn(func() {
			if awaitWait(h.target.Context(), h.cdp) {
				h.target.LetRun()
			}
		})
	}
}

// startReason is Deno's reason for the halt under --inspect-brk.
const startReason = "debugCommand"

// describe fills in what Deno leaves out of an uncaught error: all but its stack. Only a halt at its throw has the rest.
func (q *quirks) describe(uncaught *backend.Uncaught) {
	if uncaught.Value != nil {
		return
	}
	thrown := q.lastThrow
	if thrown == nil || len(uncaught.Stack) > 0 && !thrown.Throw.Uncaught && !sharesLine(thrown.Frames, uncaught.Stack) {
		uncaught.Text += " error. Deno tells which only on its stderr"
		return
	}
	value := *thrown.Throw.Value
	value.ObjectID = ""
	uncaught.Value = &value
}

// sharesLine reports whether an error was made below the frame that threw.
func sharesLine(throw []backend.Frame, made []backend.StackFrame) bool {
	return len(throw) > 0 && slices.ContainsFunc(made, func(frame backend.StackFrame) bool {
		return frame.Location.ScriptID == throw[0].Location.ScriptID && frame.Location.At.Line == throw[0].Location.At.Line
	})
}

// After a halt inside a call, Deno resumes by itself and never halts again. So no call may halt.

// Wake does nothing, since it is such a call.
func (q *quirks) Wake() {}

// afterTimer puts the rest of a script off until the event loop's next turn.
const afterTimer = "await new Promise(r=>setTimeout(r));void 0;"

// Evaluate runs code that may halt after its call has ended. V8 cannot stop it at a timeout then,
// so code that has one, and that is not the program's own, runs at once with breaks off.
func (q *quirks) Evaluate(e backend.Evaluation) backend.Reply[backend.Outcome] {
	if q.thread.ending.Load() {
		e.Context, e.FrameID = noContext, ""
	}
	later := e.AsProgram || e.MayHalt && e.Timeout == 0 && !strings.HasSuffix(e.Code, backend.OwnScript)
	e.MayHalt, e.AsProgram = false, false
	if !later || e.FrameID != "" || q.halted.Load() {
		return q.Backend.Evaluate(e)
	}
	awaits := e.Await && !e.REPL
	e.Code, e.REPL, e.Await, e.Timeout = afterTimer+e.Code, true, true, 0
	if awaits {
		return awaited{q.Backend.Evaluate(e), q}
	}
	return q.Backend.Evaluate(e)
}

// noContext has Deno refuse an evaluation. While it waits inside Deno.exit, it panics if code calls into it.
const noContext = -1

// CallOn is refused then, too.
func (q *quirks) CallOn(objectID, function, group string, arguments ...*backend.Value) backend.Reply[backend.Outcome] {
	if q.thread.ending.Load() {
		return q.Evaluate(backend.Evaluation{})
	}
	return q.Backend.CallOn(objectID, function, group, arguments...)
}

// awaited waits for the promise that code gives, which V8 does not in REPL mode.
type awaited struct {
	backend.Reply[backend.Outcome]
	runtime backend.Runtime
}

func (a awaited) Result(ctx context.Context) (backend.Outcome, error) {
	outcome, err := a.Reply.Result(ctx)
	if err == nil && outcome.Exception == nil && outcome.Value.Subtype == "promise" {
		return a.runtime.Await(outcome.Value.ObjectID).Result(ctx)
	}
	return outcome, err
}
