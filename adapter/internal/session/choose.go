package session

import (
	"slices"
	"strings"

	"stepgate/adapter/protocol"
)

// Visible returns the sessions that the client can use, oldest first.
func (c Caller) Visible() []*Session {
	return slices.DeleteFunc(c.Registry.all(), func(s *Session) bool {
		return c.Grant.Sees != nil && !c.Grant.Sees(s.workspace) || s.hiddenFrom(c.Client)
	})
}

// Choose returns the named session, else the connection's own, else the only one that could serve.
func (c Caller) Choose(name string, needs protocol.Needs) (*Session, error) {
	sessions := c.Visible()
	if name != "" {
		if at := slices.IndexFunc(sessions, func(s *Session) bool { return s.ID == name }); at >= 0 {
			return sessions[at], nil
		}
		return nil, protocol.Errorf(protocol.CodeUnknownSession, "there is no session %.100q; a label is not an address. Open sessions: %s", name, List(sessions))
	}
	if bound := c.Client.Bound(); bound != nil {
		return bound, nil
	}
	if len(sessions) == 0 {
		return nil, errNoSession
	}
	// meets is false once no session could serve. Any of them then gives the right failure.
	meets := true
	prefer := func(better func(*Session) bool, required bool) {
		if kept := slices.DeleteFunc(slices.Clone(sessions), func(s *Session) bool { return !better(s) }); len(kept) > 0 {
			sessions = kept
		} else if required {
			meets = false
		}
	}
	prefer(func(s *Session) bool { return s.IsOfKind(needs) }, true)
	prefer(func(s *Session) bool { return s.Ended() == nil }, false)
	if needs&protocol.NeedsPause != 0 {
		prefer(func(s *Session) bool { return s.Pause() != nil }, true)
	}
	if len(sessions) > 1 && meets {
		return nil, protocol.Errorf(protocol.CodeAmbiguousSession, "several sessions could serve %s: %s. Name one with session", c.Name, List(sessions))
	}
	return sessions[0], nil
}

// Together returns the sessions that a request covers when it names none, oldest first. One whose program has
// ended gives way to a running one of its kind, which is likely its successor. A client that is bound has none.
func (c Caller) Together(needs protocol.Needs) (covered []*Session) {
	if c.Client.Bound() != nil {
		return nil
	}
	sessions := c.Visible()
	for _, s := range sessions {
		succeeds := func(other *Session) bool { return other.Kind == s.Kind && other.Ended() == nil }
		if s.IsOfKind(needs) && (s.Ended() == nil || needs&protocol.NeedsRunning == 0 && !slices.ContainsFunc(sessions, succeeds)) {
			covered = append(covered, s)
		}
	}
	return covered
}

var errNoSession = protocol.Errorf(protocol.CodeNoSession, "no session is open. Start one with launch_node, attach_node, launch_chrome or attach_chrome")

// List names sessions for a message, by their ids and labels.
func List(sessions []*Session) string {
	if len(sessions) == 0 {
		return "none"
	}
	var ids []string
	for _, s := range sessions {
		if s.Label == "" {
			ids = append(ids, s.ID)
		} else {
			ids = append(ids, s.ID+" ("+s.Label+")")
		}
	}
	return strings.Join(ids, ", ")
}

// IsOfKind reports whether the session can serve a request that is declared for Node only, or browsers only.
func (s *Session) IsOfKind(needs protocol.Needs) bool {
	return (needs&protocol.NeedsBrowser == 0 || s.Kind == protocol.KindBrowser) && (needs&protocol.NeedsNode == 0 || s.Kind == protocol.KindNode)
}
