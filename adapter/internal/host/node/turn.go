package node

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
)

// Node serves a call wherever it can interrupt the program, and a halt within that
// call can do two kinds of harm. V8 aborts if the program was just entering a function,
// whose scopes it cannot list yet. And Node hangs for good if any message, also one from
// a worker or another debugger, has come in since the call began.
//
// So code that may halt waits for its turn: the call only queues it, and it runs as
// a microtask, with none of the program's frames and no call of ours beneath it.
// In a program that gives it no turn, it runs at once, and nothing halts it.

const (
	// turnPoll is the time between two looks at code that waits.
	turnPoll = 25 * time.Millisecond
	// briefLooks and patientLooks are how many looks must find it waiting before it does without its turn.
	// They count answers and not time, so that a slow machine is not taken for a busy program.
	briefLooks, patientLooks = 3, 20
)

// inTurns is the backend of a Node thread.
type inTurns struct {
	backend.Backend
	global  string
	lastJob atomic.Int64
}

func (b *inTurns) Evaluate(e backend.Evaluation) backend.Reply[backend.Outcome] {
	// A pause or a step that is still to come must not end in hidden code, nor on the way there.
	if e.FrameID != "" || !e.AsProgram && (!e.MayHalt || strings.HasSuffix(e.Code, backend.OwnScript)) {
		return b.evaluateAtOnce(e)
	}
	j := &job{inTurns: b, id: b.lastJob.Add(1), evaluation: e}
	e.ByValue = false
	_, params := v8.EvaluationCall(e)
	j.Reply = j.call(backend.Evaluation{Await: true, Group: e.Group}, "evaluateInTurn", params)
	return j
}

func (b *inTurns) evaluateAtOnce(e backend.Evaluation) backend.Reply[backend.Outcome] {
	e.MayHalt, e.AsProgram = false, false
	return b.Backend.Evaluate(e)
}

// job is an evaluation that has been queued. Its Reply is that of evaluateInTurn.
type job struct {
	backend.Reply[backend.Outcome]
	*inTurns
	id         int64
	evaluation backend.Evaluation

	once    sync.Once
	outcome backend.Outcome
	err     error
}

func (j *job) call(how backend.Evaluation, function string, arguments ...any) backend.Reply[backend.Outcome] {
	how.Code = turnJS.code(function, append([]any{j.global, j.id}, arguments...)...)
	how.Context, how.ConsoleAPI = j.evaluation.Context, true
	return j.Backend.Evaluate(how)
}

func (j *job) Done() <-chan struct{} { return j.Reply.Done() }

func (j *job) Wait(ctx context.Context) error {
	_, err := j.Result(ctx)
	return err
}

// Result keeps code that has not started by the end of ctx from ever starting.
func (j *job) Result(ctx context.Context) (backend.Outcome, error) {
	j.once.Do(func() {
		j.outcome, j.err = j.finish(ctx)
		j.call(backend.Evaluation{}, "forgetJob")
	})
	return j.outcome, j.err
}

func (j *job) finish(ctx context.Context) (backend.Outcome, error) {
	e := j.evaluation
	if err := j.awaitTurn(ctx); err != nil && ctx.Err() != nil {
		return backend.Outcome{}, fmt.Errorf("%w: %w", err, ctx.Err())
	} else if err != nil {
		return j.evaluateAtOnce(e).Result(ctx)
	}
	ended, err := j.Reply.Result(ctx)
	switch {
	case err != nil:
		return ended, err
	case ended.Exception != nil:
		// Node is still starting, or denies the program its inspector.
		return j.evaluateAtOnce(e).Result(ctx)
	case ended.Value.Subtype == "error":
		message, _, _ := strings.Cut(ended.Value.Description, "\n")
		if _, v8sOwn, found := strings.Cut(message, "Inspector error "); found {
			_, message, _ = strings.Cut(v8sOwn, ": ")
		}
		return backend.Outcome{}, cdp.RefusalOf("Runtime.evaluate", message)
	case ended.Value.Type == "symbol":
		return backend.Outcome{}, backend.ErrClosed
	case ended.Value.ObjectID != "":
		return j.call(backend.Evaluation{Group: e.Group, ByValue: e.ByValue}, "takeResult").Result(ctx)
	}
	return ended, nil
}

// awaitTurn fails with backend.ErrBusy if the program stays busy for all of the looks, or until ctx ends.
func (j *job) awaitTurn(ctx context.Context) error {
	looks := briefLooks
	if j.evaluation.AsProgram {
		looks = math.MaxInt
	} else if j.evaluation.Timeout == 0 {
		// The caller expects a pause.
		looks = patientLooks
	}
	for look := 1; look <= looks; look++ {
		select {
		case <-j.Done():
			return nil
		case <-time.After(turnPoll):
		}
		waits, err := j.call(backend.Evaluation{}, "isWaiting", look == looks).Result(ctx)
		if ctx.Err() != nil && look > briefLooks {
			break
		} else if err != nil || string(waits.Value.Value) != "true" {
			return nil
		}
	}
	return backend.ErrBusy
}

// Listen leaves the frames that give code its turn out of each halt.
func (b *inTurns) Listen(handle func(backend.Event)) (stop func()) {
	return b.Backend.Listen(func(event backend.Event) {
		if halt, ok := event.(*backend.Halt); ok {
			if at := slices.IndexFunc(halt.Frames, func(f backend.Frame) bool { return f.Function == backend.TurnFunction }); at >= 0 {
				halt.Frames, halt.Async = halt.Frames[:max(at-1, 0)], nil
			}
			if at := slices.IndexFunc(halt.Async, func(f backend.StackFrame) bool { return f.Function == backend.TurnFunction }); at >= 0 {
				halt.Async = halt.Async[:max(at-1, 0)]
			}
		}
		handle(event)
	})
}
