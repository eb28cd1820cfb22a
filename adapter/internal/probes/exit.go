package probes

import (
	"context"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/debuggee"
)

const (
	// exitPatience is how long the probes may hold up an attached program's exit.
	exitPatience = 5 * time.Second
	// launchedExitPatience is that for a program of our own, which ends with stepgate anyway.
	// The time runs in the program, while we may still be reading its earlier reports.
	launchedExitPatience = 10 * time.Minute
)

// leaveBeforeExit has the probes' Leaving called from a target's exit event. The
// engine calls it later too, but a process that ran out of work evaluates nothing by then.
func (r *Run) leaveBeforeExit(t *engine.Target) {
	r.mu.Lock()
	defer r.mu.Unlock()
	host, exits := t.Host.(engine.ProcessHost)
	if !exits || r.stopped || r.exits[t] != nil {
		return
	}
	patience := exitPatience
	if t.Session.Launched {
		patience = launchedExitPatience
	}
	r.exits[t] = host.WatchExit(engine.ExitWatch{Hold: patience, Exiting: func(engine.Exit) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unreadExits++
		go r.leave(t, patience)
	}})
}

func (r *Run) leave(t *engine.Target, patience time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	t.FlushRecords(ctx)
	for _, p := range r.probes {
		if armed := p.armed[t.Session]; armed != nil && armed.Leaving != nil {
			armed.Leaving(ctx, t)
		}
	}
	// A target that answers now has also answered the probes.
	_, err := debuggee.Realm{Target: t}.Evaluate(ctx, "0", "")
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.unreadExits--
	}
	r.exits[t]()
}

// forgetExits undoes every leaveBeforeExit of a run that has stopped.
func (r *Run) forgetExits(ctx context.Context) {
	var replies []backend.Pending
	r.mu.Lock()
	for _, undo := range r.exits {
		replies = append(replies, undo())
	}
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, exitPatience)
	defer cancel()
	// A target that has gone has nothing left to remove.
	_ = backend.WaitAll(ctx, replies...)
}
