// Package health finds out whether a program's threads still move.
package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/names"
)

const (
	// stuckAfter is how long a thread gets to show that it moves. A condition's own loop ends sooner.
	stuckAfter = names.ConditionLoopLimit + 500*time.Millisecond
	// idlePoll is the time between two looks at a thread that is busy.
	idlePoll = 20 * time.Millisecond
)

// Report is what a look at a program showed. The zero value says that every thread answered.
type Report struct {
	// Stuck is a sentence about the threads that did not move, or "".
	Stuck string
	// Silent says that a thread did not answer, so that a breakpoint's report may be missing.
	Silent bool
	// AllSilent says that none did.
	AllSilent bool
}

// Examine asks each thread for an answer, which comes after everything that it has reported so
// far. With wantIdle, a thread that is not paused must also finish the task that it is running.
func Examine(ctx context.Context, s *engine.Session, wantIdle bool) (health Report) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stuckAfter)
	defer cancel()
	var (
		mu          sync.Mutex
		sentences   []string
		looks       sync.WaitGroup
		anyAnswered atomic.Bool
	)
	for _, t := range s.Targets() {
		looks.Go(func() {
			// A worker is often meant to compute without a break.
			answered, err := examine(ctx, t, wantIdle && t.Type != engine.TypeWorker)
			late := errors.Is(err, context.DeadlineExceeded)
			if answered || !late {
				anyAnswered.Store(true)
			}
			if !late {
				return
			}
			who := "the program"
			if id := t.ID(); id != "" {
				who = "the program's " + string(id)
			}
			sentence := "%s is stuck: it has not answered for %v. It is in an endless loop, perhaps in a function that an expression called, or in a blocking call"
			if answered {
				sentence = "%s is stuck, or very busy: it has not returned to its event loop for %v. Pause it to see where it is"
			}
			mu.Lock()
			defer mu.Unlock()
			sentences, health.Silent = append(sentences, fmt.Sprintf(sentence, who, stuckAfter)), health.Silent || !answered
		})
	}
	looks.Wait()
	health.AllSilent = health.Silent && !anyAnswered.Load()
	slices.Sort(sentences)
	health.Stuck = strings.Join(sentences[:min(len(sentences), maxStuckThreads)], "; ")
	return health
}

// maxStuckThreads bounds the threads that are named.
const maxStuckThreads = 3

// examine needs more than an answer to know that a thread is idle, since Node answers in the middle
// of a loop too. It makes a promise that settles after the running task, and looks at it from
// time to time: a call that waited for it could stay outstanding, and hold up a detach.
func examine(ctx context.Context, t *engine.Target, wantIdle bool) (answered bool, err error) {
	if !wantIdle || t.Pause() != nil {
		return false, t.Backend.Evaluate(backend.Evaluation{Code: "0" + backend.OwnScript}).Wait(ctx)
	}
	group := fmt.Sprint("stepgate-idle-", time.Now().UnixNano())
	defer t.Backend.ReleaseGroup(group)
	promise, err := t.Backend.Evaluate(backend.Evaluation{Code: "(async()=>{await 0})()" + backend.OwnScript, Group: group}).Result(ctx)
	if err != nil {
		return false, err
	}
	for {
		members, err := t.Backend.Members(ctx, promise.Value.ObjectID, false)
		pending := string(members.Slot("[[PromiseState]]").Value) == `"pending"`
		if err != nil || !pending || t.Pause() != nil {
			return true, err
		}
		select {
		case <-ctx.Done():
			return true, ctx.Err()
		case <-time.After(idlePoll):
		}
	}
}
