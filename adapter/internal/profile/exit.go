package profile

import (
	"context"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
)

// exitGuard keeps a target from ending before its profile has been read.
// A process without a parent or workers needs none: it waits for its debugger when it exits.
type exitGuard struct {
	target *engine.Target
	// host is nil for a target that does not exit.
	host engine.ProcessHost

	mu    sync.Mutex
	undos []engine.Undo
	// held is set in a process that will be held for its workers, and exiting once it is too late for that.
	held, exiting bool
}

// holdWorker makes the worker wait for us when it ends. Its messages pass
// through the main thread, which blocks while it stops its workers at exit. So
// the process is held before that, for release to read them and remove this guard.
func (g *exitGuard) holdWorker(process *exitGuard, release func()) {
	if !process.holdExit(release) {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.undos = append(g.undos, g.host.Linger())
}

// holdExit reports false for a process that is already past its hold.
func (g *exitGuard) holdExit(atExit func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.held || g.exiting {
		return !g.exiting
	}
	g.held = true
	g.undos = append(g.undos, g.host.WatchExit(engine.ExitWatch{Hold: readPatience, Exiting: func(engine.Exit) {
		g.mu.Lock()
		g.exiting = true
		g.mu.Unlock()
		go func() {
			atExit()
			g.remove(g.target.Context())
		}()
	}}))
	return true
}

// holdTermination makes a child process wait for us when it exits or is sent SIGTERM, with which
// test runners end even those that are exiting anyway. Its parent is held too, so that no SIGKILL follows.
func (g *exitGuard) holdTermination(read func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.undos = append(g.undos, g.host.WatchExit(engine.ExitWatch{Hold: readPatience, Signal: "SIGTERM", Exiting: func(exit engine.Exit) {
		go func() {
			for _, t := range g.target.Session.Targets() {
				if parent, ok := t.Host.(engine.ProcessHost); ok && parent.IsProcess(exit.ParentPID) {
					defer parent.HoldStill(readPatience)()
				}
			}
			read()
			g.remove(g.target.Context())
		}()
	}}))
}

// holdInterrupt keeps a process from dying of the Ctrl-C that is meant to end its profile.
func (g *exitGuard) holdInterrupt(read func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var undo engine.Undo
	undo = g.host.WatchExit(engine.ExitWatch{Hold: readPatience, Signal: "SIGINT", Exiting: func(exit engine.Exit) {
		go func() {
			if exit.BySignal {
				read()
			}
			g.mu.Lock()
			defer g.mu.Unlock()
			undo()
		}()
	}})
	g.undos = append(g.undos, undo)
}

// remove may be called twice.
func (g *exitGuard) remove(ctx context.Context) {
	g.mu.Lock()
	undos := g.undos
	g.undos, g.exiting = nil, true
	g.mu.Unlock()
	var replies []backend.Pending
	for _, undo := range undos {
		replies = append(replies, undo())
	}
	// A target that has gone has nothing left to remove.
	_ = backend.WaitAll(ctx, replies...)
}
