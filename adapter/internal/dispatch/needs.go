package dispatch

import (
	"context"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

// meetNeeds finds the session and the pause that a request is about, and checks their state.
func (r *Request) meetNeeds(ctx context.Context, needs protocol.Needs, effect protocol.Effect, arguments any) error {
	if needs == 0 {
		return nil
	}
	name := ""
	if named, ok := arguments.(interface{ SessionName() string }); ok {
		name = named.SessionName()
	}
	if named, ok := arguments.(interface{ TargetName() protocol.TargetID }); ok {
		r.TargetID = named.TargetName()
	}
	// A standard request is about the connection's own session, and never another window's.
	if !r.route.custom && r.Client.Bound() == nil {
		return protocol.Errorf(protocol.CodeNoSession, "%s needs a session; send launch or attach first", r.Name)
	}
	if name == "" && !r.isStep {
		var err error
		if name, err = r.span(ctx, needs, effect, arguments); err != nil || len(r.spanned) > 0 {
			return err
		}
	}
	s, err := r.sessionFor(name, needs)
	if err != nil {
		return err
	}
	if !s.IsOfKind(needs) {
		return protocol.Errorf(protocol.CodeUnsupportedTarget, "%s needs a %s session, and %s is a %s one. Open one with %s", r.Name, otherKind[s.Kind], s.ID, s.Kind, openers[otherKind[s.Kind]])
	}
	r.Use(s, effect)
	s.NeedDebuggers()
	end := s.Ended()
	if needs&protocol.NeedsPause != 0 {
		if r.Pause, err = r.CurrentPause(); err != nil || r.Pause != nil {
			return err
		}
		if end != nil {
			return protocol.Errorf(protocol.CodeNotPaused, "%s is not paused: %s", s.ID, end.Reason)
		}
		return protocol.Errorf(protocol.CodeNotPaused, "%s is not paused. Set a breakpoint or call pause, then wait_for_pause", s.ID)
	}
	if needs&protocol.NeedsRunning != 0 && end != nil {
		return end.Err()
	}
	return nil
}

func (r *Request) sessionFor(name string, needs protocol.Needs) (*session.Session, error) {
	if r.isStep {
		return r.Session, nil
	}
	return r.Choose(name, needs)
}

var (
	otherKind = map[protocol.Kind]protocol.Kind{protocol.KindNode: protocol.KindBrowser, protocol.KindBrowser: protocol.KindNode}
	openers   = map[protocol.Kind]string{protocol.KindNode: "launch_node or attach_node", protocol.KindBrowser: "launch_chrome or attach_chrome"}
)

// Use makes s the request's session. A client that does more than look joins it.
func (r *Request) Use(s *session.Session, effect protocol.Effect) {
	r.Session = s
	s.Use(r.Client, effect)
}

// CurrentPause returns the pause of the target that the request names, else the session's, or nil.
func (r *Request) CurrentPause() (*engine.Pause, error) {
	if r.TargetID == "" || r.Session.Ended() != nil {
		return r.Session.Pause(), nil
	}
	t, err := r.Target()
	if err != nil {
		return nil, err
	}
	return t.Pause(), nil
}
