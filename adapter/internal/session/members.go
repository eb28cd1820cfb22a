package session

import (
	"stepgate/adapter/protocol"
)

// member is one client's relation to a session.
type member struct {
	// joined is set for a client that has done more than look. The session lasts while it has one.
	joined bool
	// left hides the session from a client that closed it while others went on.
	left bool
	// holding is set for the client that opened the session, and so is to release it.
	holding bool
	// movedLast is set for the client that last started, stopped or stepped the program.
	movedLast bool
	// subscription is set while the client gets the session's events.
	subscription *subscription
	// consoleCleared is the sequence number up to which the client has cleared the console.
	consoleCleared int64
}

// member runs change on a client's record, which it makes if need be.
func (s *Session) member(c *Client, change func(*member)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members[c] == nil {
		s.members[c] = &member{}
	}
	change(s.members[c])
}

// Use notes a request of c's about the session. A client that does more than look joins it.
func (s *Session) Use(c *Client, effect protocol.Effect) {
	s.member(c, func(m *member) { m.joined = m.joined || effect > protocol.Observe })
}

// Join makes c one of the clients for which the session lasts.
func (s *Session) Join(c *Client) {
	s.member(c, func(m *member) { m.joined, m.left = true, false })
}

// ClearConsole hides what has been logged so far from c.
func (s *Session) ClearConsole(c *Client) {
	s.member(c, func(m *member) { m.consoleCleared = s.Registry.Sequence.Last() })
}

// ConsoleCleared returns the sequence number up to which c has cleared the console.
func (s *Session) ConsoleCleared(c *Client) (upTo int64) {
	s.member(c, func(m *member) { upTo = m.consoleCleared })
	return upTo
}

// CloseFor takes a client out of the session and hides it from that client. It closes
// only if no other client uses it, or if the client may close it for all.
func (s *Session) CloseFor(c Caller) {
	if c.Grant.CloseForAll {
		s.Close()
		return
	}
	// A program that another client left running is ended only by one that could have launched it.
	mayEnd := !s.Launched || s.Ended() != nil || c.Grant.MayRunCode()
	s.member(c.Client, func(m *member) {
		mayEnd = mayEnd || m.holding
		m.joined = m.joined || mayEnd
	})
	if !mayEnd && c.Grant.KeepSessions {
		s.stepAway(c.Client)
	} else {
		s.Leave(c.Client)
	}
	s.member(c.Client, func(m *member) { m.left = true })
}

func (s *Session) hiddenFrom(c *Client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[c] != nil && s.members[c].left
}

// SharedBeyond reports whether a client other than c has joined.
func (s *Session) SharedBeyond(c *Client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasMemberBeyond(c)
}

func (s *Session) hasMemberBeyond(c *Client) bool {
	for other, m := range s.members {
		if other != c && m.joined {
			return true
		}
	}
	return false
}

// Leave takes a client's breakpoints out of the session, and closes it if that
// client was the last. A pause stays, since leaving is how a person hands it back.
func (s *Session) Leave(c *Client) {
	s.mu.Lock()
	m := s.members[c]
	delete(s.members, c)
	last := m != nil && m.joined && !s.hasMemberBeyond(c)
	s.mu.Unlock()
	defer s.Registry.changes.Notify()
	switch {
	case last:
		s.Close()
	case m != nil && m.joined:
		s.undoSettingsOf(c)
		s.Sync(s.Registry.ctx)
		// The client may have opened the session, and left before it was configured.
		if m.holding {
			s.Release()
		}
	}
}

// undoSettingsOf takes out a client's breakpoints, filters, emulation and mocks.
func (s *Session) undoSettingsOf(c *Client) {
	s.Disown(c)
	if s.Pages != nil {
		s.Pages.Disown(c)
	}
}

// expandsLogs reports whether an editor is in the session, whose console can open logged objects.
func (s *Session) expandsLogs() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c, m := range s.members {
		if m.subscription != nil && !c.textOnly.Load() {
			return true
		}
	}
	return false
}

func (s *Session) outlastsOwner() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		if m.subscription != nil {
			return s.end == nil
		}
	}
	return s.end == nil && s.abandoned
}
