package engine

import "slices"

// Follower is told of a session's targets as they come and go.
type Follower interface {
	// Starting is called before any of a new target's code runs. It may run on a
	// connection's reader, and must not wait for a reply.
	Starting(*Target)
	// Leaving is called when a target's code has ended, if its host can tell. The target answers until it returns.
	Leaving(*Target)
}

// Follow makes f the session's follower, and returns the targets that are
// already there. It reports false if the session has a follower.
func (s *Session) Follow(f Follower) (present []*Target, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.follower != nil {
		return nil, false
	}
	s.follower = f
	return slices.Clone(s.targets), true
}

// Unfollow undoes a Follow that succeeded.
func (s *Session) Unfollow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.follower = nil
}
