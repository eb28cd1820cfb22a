package session

import (
	"slices"

	"stepgate/adapter/internal/engine"
)

// stepAway is Leave for a client whose grant keeps sessions open. It resumes
// what that client had paused.
func (s *Session) stepAway(c *Client) {
	s.mu.Lock()
	m := s.members[c]
	delete(s.members, c)
	alone := !s.hasMemberBeyond(c)
	s.mu.Unlock()
	if m == nil || !m.joined {
		return
	}
	s.undoSettingsOf(c)
	s.Sync(s.Registry.ctx)
	if alone {
		go s.keepRunning()
		return
	}
	for _, t := range s.Targets() {
		pause := t.Pause()
		if pause == nil || slices.ContainsFunc(pause.Hits, func(b *engine.Breakpoint) bool { return b.Owner != c }) {
			continue
		}
		if len(pause.Hits) > 0 || m.movedLast {
			s.AnnounceMove(c, "left, and its pause was resumed")
			_ = pause.Resume(s.Registry.ctx) // another client may just have done it
		}
	}
}

// Abandon lets a launched program run on without its last client, until it ends or the hub closes.
func (s *Session) Abandon(c *Client) {
	s.mu.Lock()
	s.abandoned = true
	s.mu.Unlock()
	s.stepAway(c)
	s.Release()
	go func() {
		if s.Registry.Await(s.Registry.ctx, func() bool { return s.Ended() != nil }) == nil && !s.SharedBeyond(c) {
			s.Close()
		}
	}()
}

// keepRunning resumes each pause until a client joins. A step or a pause request
// can land long after its client has gone, and so can a debugger statement.
func (s *Session) keepRunning() {
	var resumed *engine.Pause
	for {
		var pause *engine.Pause
		over := false
		err := s.Registry.Await(s.Registry.ctx, func() bool {
			// In this order, a pause that a newcomer caused is never taken for an unattended one.
			pause = s.Pause()
			over = s.Ended() != nil || s.SharedBeyond(nil) || !slices.Contains(s.Registry.all(), s)
			return over || pause != nil && pause != resumed
		})
		if err != nil || over {
			return
		}
		_ = pause.Resume(s.Registry.ctx) // the program may just have ended
		resumed = pause
	}
}
