package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
)

// reconciler is the goroutine that changes one target's breakpoints and settings, one job at a time.
type reconciler struct {
	jobs chan func()
	// busy is set during a job, and scheduled while one is due after lateBindingDelay.
	busy, scheduled atomic.Bool
	// These belong to the jobs. started is set once the thread has been let run, and triedWatching by startWatching.
	settings               settings
	started, triedWatching bool
}

// serve runs jobs until the target ends.
func (t *Target) serve() {
	for {
		select {
		case job := <-t.reconciler.jobs:
			job()
		case <-t.ctx.Done():
			return
		}
	}
}

// inTurn runs a job on the reconciler, and waits for it. The job is left out if ctx or the target ends before its turn.
func (t *Target) inTurn(ctx context.Context, job func()) {
	done := make(chan struct{})
	select {
	case t.reconciler.jobs <- func() {
		defer close(done)
		defer t.Session.survivePanic()
		defer t.reconciler.busy.Store(false)
		if t.reconciler.busy.Store(true); t.ctx.Err() == nil {
			job()
		}
	}:
		<-done
	case <-ctx.Done():
	case <-t.ctx.Done():
	}
}

// reconcile returns when the target has every point that was added, in every script that was announced, before the call.
func (t *Target) reconcile() {
	t.inTurn(t.ctx, func() {
		t.applySettings()
		t.binder.WatchThrows(t.reconciler.settings.throws != backend.NoThrows && !t.Traits.HaltsPastConditions)
		t.binder.Reconcile(t.ctx)
	})
	s := t.Session
	s.mu.Lock()
	defer s.unlockAndAnnounce()
	for _, placed := range s.binding.TakeChanged() {
		if p := s.points.placed[placed]; p != nil && p.breakpoint != nil {
			s.events.Add(BreakpointChanged{p.breakpoint, s.binding.Status(placed)})
		}
	}
}

// lateBindingDelay gathers a burst of scripts into one job. Nothing relies on
// it for being in time: a script that may hold a breakpoint is held until it is bound.
const lateBindingDelay = 50 * time.Millisecond

// reconcileSoon never blocks.
func (t *Target) reconcileSoon() {
	if t.reconciler.scheduled.Swap(true) {
		return
	}
	time.AfterFunc(lateBindingDelay, func() {
		defer t.Session.survivePanic()
		t.reconciler.scheduled.Store(false)
		t.reconcile()
	})
}

// PermitsChanged has the target's points judged again, as when a page's address changes and its scripts stay.
func (t *Target) PermitsChanged() {
	if t.binder.PermitsChanged(); !t.Session.binding.Empty() {
		t.reconcileSoon()
	}
}

// Sync makes every target match the points and exception filters. It does
// not wait long for a target that is busy, which catches up when it can.
func (s *Session) Sync(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.Each(ctx, (*Target).reconcile)
}

// CatchUp is Sync for when scripts have appeared that nothing held, as those of
// a page that comes back from the browser's cache. It costs nothing otherwise.
func (s *Session) CatchUp(ctx context.Context) {
	behind := func(t *Target) bool { return t.reconciler.scheduled.Load() || t.reconciler.busy.Load() }
	if !s.binding.Empty() && slices.ContainsFunc(s.Targets(), behind) {
		ctx, cancel := context.WithTimeout(ctx, settingsWait)
		defer cancel()
		s.Sync(ctx)
	}
}

// thread is a target as its scripts and its binder see it.
type thread struct {
	backend.Backend
	target *Target
}

// TargetOf returns the target that a script runs in.
func TargetOf(script *scripts.Script) *Target { return script.Thread().(thread).target }

func (h thread) Fetch(ctx context.Context, location string) ([]byte, error) {
	return h.target.Host.Fetch(ctx, location)
}

func (h thread) URL() string {
	url, _ := h.target.Describe()
	return url
}

func (h thread) InstallHelper(ctx context.Context, script *scripts.Script) error {
	t := h.target
	if t.Traits.EvaluatesWhileHeld {
		return t.installHelper(ctx, script.Context)
	}
	// This is for a context that the Preinstaller does not reach, such as a browser extension's.
	t.Realm.StartInstall(script.Context)
	return nil
}

var errFinishing = errors.New("its script was noticed only as the program ended")

// installHelper refuses once the thread's code has ended, since Node 20 would crash.
func (t *Target) installHelper(ctx context.Context, contextID int) error {
	if t.finishing.Load() && !t.Realm.Has(contextID) {
		return errFinishing
	}
	return t.Realm.Install(ctx, contextID)
}

func (h thread) Retire(ids []int) {
	s := h.target.Session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.points.retire(ids)
}
