package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

const (
	file    = "fake://app/cart.js"
	program = "a()\nb()\n\nc()\nthrow d\ne()"
)

// rig is a session over fake threads, and its only client.
type rig struct {
	*testing.T
	*engine.Session
	threads []*fakeThread

	mu     sync.Mutex
	events []string
}

// inRig runs a test in a bubble, where synctest.Wait returns once the engine has nothing left to do.
func inRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t}
		failOnPanic := zap.Hooks(func(entry zapcore.Entry) error {
			t.Errorf("the engine logs: %s", entry.Message)
			return nil
		})
		r.Session = engine.NewSession(engine.Program{Launched: true, Host: fakeHost{r}, Traits: engine.Traits{EvaluatesWhileHeld: true}}, engine.Options{
			Logger: zaptest.NewLogger(t, zaptest.WrapOptions(failOnPanic)), Sequence: &journal.Sequence{},
			Files: sourcemaps.FinderOptions{Root: t.TempDir(), NoDisk: true}, Observe: r.observe,
		})
		defer r.Close()
		r.Release()
		test(r)
	})
}

type fakeHost struct{ *rig }

func (h fakeHost) Terminate(context.Context) {}

func (h fakeHost) Close(context.Context) string {
	for _, thread := range h.threads {
		close(thread.done)
	}
	return ""
}

func (r *rig) observe(event engine.Event) {
	// This would hang if the engine held its lock.
	r.Targets()
	var text string
	switch event := event.(type) {
	case engine.Stopped:
		cause := map[runcontrol.Cause]string{runcontrol.CauseBreakpoint: "breakpoint", runcontrol.CauseStep: "step", runcontrol.CauseException: "throw"}
		text = fmt.Sprintf("%s at %d", cause[event.Pause.Cause], event.Pause.Frames[0].At.Line+1)
	case engine.Continued:
		text = "continued"
	case engine.BreakpointChanged:
		text = fmt.Sprintf("verified %t", event.Status.Verified())
	case engine.LogpointHit:
		text = event.Value.Message()
	case engine.TargetEnded:
		text = "thread ended"
	default:
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, text)
}

// want checks the events since the last call.
func (r *rig) want(events ...string) {
	r.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.events, events) {
		r.Fatalf("the client was told %q, want %q", r.events, events)
	}
	r.events = nil
}

func (r *rig) start() *fakeThread {
	thread := newFakeThread()
	r.threads = append(r.threads, thread)
	r.Adopt(engine.TargetSpec{Backend: thread, Host: thread, Name: fmt.Sprint(len(r.threads))}, "", "", len(r.threads) == 1).LetRun()
	return thread
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) breakAt(line int, spec binding.BreakpointSpec) *engine.Breakpoint {
	spec.File, spec.At.Line = file, line-1
	b, err := r.AddBreakpoint(r, spec)
	r.must(err)
	r.Sync(r.T.Context())
	return b
}

func (r *rig) resume() { r.must(r.Pause().Resume(r.T.Context())) }

func TestABreakpointBindsBeforeItsScriptRuns(t *testing.T) {
	inRig(t, func(r *rig) {
		r.breakAt(1, binding.BreakpointSpec{})
		go r.start().run(file, program)
		r.want("verified true", "breakpoint at 1")
		r.must(r.Pause().Step(r.T.Context(), backend.StepOver))
		r.want("continued", "step at 2")
		r.must(r.Pause().Step(r.T.Context(), backend.StepOver))
		r.want("continued", "step at 4")
		r.resume()
		r.want("continued")
	})
}

func TestOnlyOneClientLeavesAPause(t *testing.T) {
	inRig(t, func(r *rig) {
		r.breakAt(1, binding.BreakpointSpec{})
		go r.start().run(file, program)
		r.want("verified true", "breakpoint at 1")
		pause, results := r.Pause(), make(chan error, 8)
		for range cap(results) {
			go func() { results <- pause.Step(r.T.Context(), backend.StepOver) }()
		}
		r.want("continued", "step at 2")
		refused := 0
		for range cap(results) {
			if failure, ok := errors.AsType[*protocol.Error](<-results); ok && failure.Code == protocol.CodeNotPaused {
				refused++
			}
		}
		if refused != cap(results)-1 {
			r.Errorf("%d of %d steps were refused", refused, cap(results))
		}
	})
}

// probeAt adds a point that notes each record in seen.
func (r *rig) probeAt(line int, stop bool, seen *[]string) *engine.Point {
	sink := func(_ context.Context, record engine.Record) {
		*seen = append(*seen, fmt.Sprintf("%s halted %t", record.Values[0].Text, record.Halt != nil))
	}
	p := &engine.Point{Owner: r, Spec: binding.BreakpointSpec{File: file}, Plan: func(context.Context, *scripts.Source) ([]engine.Capture, string, error) {
		return []engine.Capture{{At: scripts.Position{Line: line - 1}, Values: []string{"n"}, Stop: stop, Sink: sink}}, "", nil
	}}
	r.AddPoint(p)
	return p
}

func TestEveryKindOfPointSharesOnePlace(t *testing.T) {
	inRig(t, func(r *rig) {
		var seen []string
		r.probeAt(2, false, &seen)
		r.probeAt(2, true, &seen)
		r.probeAt(4, true, &seen)
		r.breakAt(2, binding.BreakpointSpec{LogMessage: "n is {n}"})
		stops := r.breakAt(2, binding.BreakpointSpec{})
		thread := r.start()
		go thread.run(file, program)
		r.want("verified true", "verified true", "n is 2", "breakpoint at 2")
		if hits := r.Pause().Hits; !slices.Equal(hits, []*engine.Breakpoint{stops}) || len(thread.conditions()) != 2 {
			r.Errorf("the pause is for %v, with the conditions %q", hits, thread.conditions())
		}
		r.resume()
		// A probe's halt is no pause.
		r.want("continued")
		if want := []string{"2 halted false", "2 halted true", "4 halted true"}; !slices.Equal(seen, want) {
			r.Errorf("the probes saw %q, want %q", seen, want)
		}

		r.Disown(r)
		r.Sync(r.T.Context())
		if left := thread.conditions(); len(left) > 0 || locked(thread, func() bool { return thread.holds }) {
			r.Errorf("scripts are still held, or %q is left", left)
		}
	})
}

func TestAStepGoesOnAfterAProbesHalt(t *testing.T) {
	inRig(t, func(r *rig) {
		var seen []string
		r.probeAt(2, true, &seen)
		r.breakAt(1, binding.BreakpointSpec{})
		go r.start().run(file, program)
		r.want("verified true", "breakpoint at 1")
		r.must(r.Pause().Step(r.T.Context(), backend.StepOver))
		r.want("continued", "step at 2")
		if len(seen) != 1 {
			r.Errorf("the probe saw %q", seen)
		}
	})
}

func TestABreakpointFollowsReloadsAndNewThreads(t *testing.T) {
	inRig(t, func(r *rig) {
		b := r.breakAt(2, binding.BreakpointSpec{HitCondition: ">=2"})
		page := r.start()
		page.run(file, program)
		r.want("verified true")

		page.emit(&backend.ContextsCleared{})
		go page.run(file, program)
		r.want("breakpoint at 2")
		if left := page.conditions(); len(left) != 1 {
			r.Errorf("after a reload the runtime has %d breakpoints", len(left))
		}
		r.resume()
		go r.start().run(file, program)
		r.want("continued", "breakpoint at 2")
		if _, tally := r.Inspect(b); tally.Passes != 3 || tally.Hits != 2 || r.Pause().Target.Thread != 2 {
			r.Errorf("the tally is %+v in thread %d", tally, r.Pause().Target.Thread)
		}
	})
}

func TestAPauseEndsWithItsThread(t *testing.T) {
	inRig(t, func(r *rig) {
		r.breakAt(1, binding.BreakpointSpec{})
		go r.start().run(file, program)
		r.want("verified true", "breakpoint at 1")
		pause := r.Pause()
		pause.Target.Forget()
		r.want("continued", "thread ended")
		if err := pause.Resume(r.T.Context()); err == nil {
			r.Error("a thread that has ended was resumed")
		}
	})
}

func TestAThrowPausesOnlyForAFilter(t *testing.T) {
	inRig(t, func(r *rig) {
		throws := 0
		r.AddPoint(&engine.Point{Owner: r, Thrown: func(context.Context, *engine.Pause) { throws++ }})
		thread := r.start()
		thread.run(file, program)
		r.want()
		r.SetExceptionFilter(r, engine.ExceptionFilter{Caught: true})
		go thread.run(file, program)
		r.want("throw at 5")
		if throws != 2 {
			r.Errorf("the point saw %d throws", throws)
		}
	})
}

func TestABreakpointSaysWhyItIsNotBound(t *testing.T) {
	inRig(t, func(r *rig) {
		thread := r.start()
		wantStatus := func(b *engine.Breakpoint, text string) {
			r.Helper()
			if status, _ := r.Inspect(b); status.Verified() || !strings.Contains(status.Message, text) {
				r.Errorf("the status is %+v, want %q", status, text)
			}
		}
		blank := r.breakAt(3, binding.BreakpointSpec{})
		wantStatus(blank, "not loaded yet")
		thread.run(file, program)
		wantStatus(blank, "Nearest lines with code: 1, 2, 4, 5, 6")
		thread.change(func() { thread.refuses = true })
		wantStatus(r.breakAt(1, binding.BreakpointSpec{}), "the runtime refused")
	})
}
