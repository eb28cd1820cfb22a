package session

import (
	"context"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/health"
	"stepgate/adapter/protocol"
)

// Move resumes from a pause, or with a kind steps from it, and tells the session's other clients.
func (s *Session) Move(ctx context.Context, c *Client, pause *engine.Pause, kind backend.StepKind) error {
	if !pause.Current() {
		return protocol.Errorf(protocol.CodeNotPaused, "the program has already left that pause; wait for the next one")
	}
	// The notice goes first, so that it has arrived by the time another client learns of the next pause.
	if kind == 0 {
		s.AnnounceMove(c, "resumed the program")
		return pause.Resume(ctx)
	}
	s.AnnounceMove(c, "stepped the program")
	return pause.Step(ctx, kind)
}

// RequestPause asks a target to pause, and tells the session's other clients. If nothing can interrupt the target, it says why.
func (s *Session) RequestPause(ctx context.Context, c *Client, t *engine.Target) (obstacle string) {
	s.AnnounceMove(c, "paused the program")
	if t.RequestPause(ctx) || !s.Health(ctx, false).Silent || t.Pause() != nil {
		return ""
	}
	if runtime := t.Traits.Runtime; !runtime.Can(ability.Interrupt) {
		return runtime.Explain(ability.Interrupt) + ". The request stands, so it will pause when its present task ends"
	}
	return "the program cannot be paused now, because it does not answer. " +
		"It is in a blocking call such as execSync, or in a tight loop that Node 22 cannot interrupt. " +
		"The request stands, so it will pause if that ends. For such a loop, start it again with node --no-opt"
}

// Terminate ends the program.
func (s *Session) Terminate(ctx context.Context) {
	s.terminating.Store(true)
	s.Session.Terminate(ctx)
}

// Terminating reports whether a client has asked that the program end. A launched one is detached from first.
func (s *Session) Terminating() bool { return s.terminating.Load() }

// NewestPause returns the latest of the current pauses, in one target or with nil in any.
func (s *Session) NewestPause(only *engine.Target) *engine.Pause {
	s.mu.Lock()
	defer s.mu.Unlock()
	var newest *engine.Pause
	for _, pause := range s.pauses {
		if only == nil || pause.Target == only {
			newest = pause
		}
	}
	return newest
}

// AwaitPause returns when the program has paused or ended, or the wait is over.
func (s *Session) AwaitPause(ctx context.Context, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = s.Registry.Await(ctx, func() bool { return s.Pause() != nil || s.Ended() != nil })
}

// endNoticeWait is how long a failure waits to learn why the connection to its program closed.
const endNoticeWait = time.Second

// AwaitEnd gives a session that has lost a target a moment to end, and returns nil if it goes on.
func (s *Session) AwaitEnd(ctx context.Context) *engine.End {
	ctx, cancel := context.WithTimeout(ctx, endNoticeWait)
	defer cancel()
	_ = s.Registry.Await(ctx, func() bool { return s.Ended() != nil })
	return s.Ended()
}

// Health looks at a session's program. One that has ended, or waits on a dialog, is not stuck.
func (s *Session) Health(ctx context.Context, wantIdle bool) health.Report {
	if s.Ended() != nil || s.OpenDialog() != nil {
		return health.Report{}
	}
	return health.Examine(ctx, s.Session, wantIdle)
}

// CutShort reports whether the program ended in a way that may have lost its last reports.
func (s *Session) CutShort() bool {
	end := s.Ended()
	return end != nil && end.Abrupt
}
