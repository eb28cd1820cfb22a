package session

import (
	"slices"
	"sync"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/protocol"
)

// Event is one of the engine's events, or ValuesChanged.
type Event = engine.Event

// ValuesChanged says that another client may have changed values of a paused target.
type ValuesChanged struct{ Target *engine.Target }

// State is what the events up to some moment add up to.
type State struct {
	Targets []*engine.Target
	Pauses  []*engine.Pause
	// Logged is the sequence number of the last console entry.
	Logged int64
	End    *engine.End
}

// subscription is one client's stream of events. No lock of this package is held
// while receive runs, so the events that come while a subscriber reads a State wait in backlog.
type subscription struct {
	receive func(Event)
	// busy counts the calls of the subscriber that have been decided on and have not returned.
	busy sync.WaitGroup

	// These are guarded by Session.mu.
	catchingUp bool
	backlog    []Event
}

// Subscribe gives catchUp the state of the session, and then receive each event after that state.
// It does nothing for a client that has a subscription.
//
// receive may run with the engine locked, so it must neither block nor call the engine.
func (s *Session) Subscribe(c *Client, receive func(Event), catchUp func(State)) {
	var started *subscription
	var now State
	s.member(c, func(m *member) {
		if m.subscription == nil {
			started, now = m.subscribe(receive), s.state()
		}
	})
	if started != nil {
		defer s.goLive(started)
		catchUp(now)
	}
}

// BetweenEvents calls see after c has received the events that led to a state, and before it receives any other.
func (s *Session) BetweenEvents(c *Client, see func(State)) {
	var before, after *subscription
	var now State
	s.member(c, func(m *member) {
		if before, now = m.subscription, s.state(); before != nil {
			after = m.subscribe(before.receive)
		}
	})
	if before != nil {
		defer s.goLive(after)
		before.busy.Wait()
	}
	see(now)
}

// Unsubscribe returns after c's last event, with the state that its events led to.
func (s *Session) Unsubscribe(c *Client) (last State) {
	var ended *subscription
	s.member(c, func(m *member) { ended, m.subscription, last = m.subscription, nil, s.state() })
	if ended != nil {
		ended.busy.Wait()
	}
	return last
}

// subscribe starts a subscription whose events wait for goLive. It needs Session.mu.
func (m *member) subscribe(receive func(Event)) *subscription {
	m.subscription = &subscription{receive: receive, catchingUp: true}
	m.subscription.busy.Add(1)
	return m.subscription
}

// goLive delivers a subscription's backlog, after which its events are delivered as they come.
func (s *Session) goLive(sub *subscription) {
	defer sub.busy.Done()
	for {
		s.mu.Lock()
		backlog := sub.backlog
		sub.backlog, sub.catchingUp = nil, len(backlog) > 0
		s.mu.Unlock()
		if len(backlog) == 0 {
			return
		}
		for _, event := range backlog {
			sub.receive(event)
		}
	}
}

// state needs Session.mu.
func (s *Session) state() State {
	return State{Targets: slices.Clone(s.targets), Pauses: slices.Clone(s.pauses), Logged: s.logged, End: s.end}
}

// AllPaused reports whether every target is paused. A subscriber may call it.
func (s *Session) AllPaused() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pauses) == len(s.targets)
}

// observe takes each of the engine's events, in order.
func (s *Session) observe(event engine.Event) { s.publish(event, nil) }

// AnnounceChange tells the other subscribers that c may have changed values which they show of a paused target.
func (s *Session) AnnounceChange(c *Client, t *engine.Target) {
	if t.Pause() != nil {
		s.publish(ValuesChanged{t}, c)
	}
}

// publish returns once every subscriber but except has received an event, or has it in its backlog.
func (s *Session) publish(event Event, except *Client) {
	// This much room stays on the stack, which counts in a flood of hits.
	live := make([]*subscription, 0, 4)
	s.mu.Lock()
	wakes := s.record(event)
	for c, m := range s.members {
		switch sub := m.subscription; {
		case sub == nil || c == except:
		case sub.catchingUp:
			sub.backlog = append(sub.backlog, event)
		default:
			sub.busy.Add(1)
			live = append(live, sub)
		}
	}
	s.mu.Unlock()
	for _, sub := range live {
		sub.receive(event)
		sub.busy.Done()
	}
	// Last, so that the event is queued before the answer of a request that waited for it.
	if wakes {
		s.Registry.changes.Notify()
	}
}

// record brings the mirror up to date, and reports whether a request may be waiting for the event. It needs Session.mu.
func (s *Session) record(event Event) (wakes bool) {
	switch event := event.(type) {
	case engine.TargetStarted:
		s.targets = append(s.targets, event.Target)
	case engine.TargetEnded:
		s.targets = slices.DeleteFunc(s.targets, func(t *engine.Target) bool { return t == event.Target })
		return true
	case engine.Stopped:
		s.pauses = append(s.pauses, event.Pause)
		return true
	case engine.Continued:
		s.pauses = slices.DeleteFunc(s.pauses, func(p *engine.Pause) bool { return p == event.Pause })
		s.Handles.Forget(event.Pause)
	case engine.Logged:
		s.logged = event.Seq
	case engine.Ended:
		s.end = &event.End
		return true
	}
	return false
}

// AnnounceMove tells the other clients that have no subscription what c did to the program.
func (s *Session) AnnounceMove(c *Client, what string) {
	var others []*Client
	s.mu.Lock()
	for other, m := range s.members {
		m.movedLast = other == c
		if other != c && m.subscription == nil && !m.left {
			others = append(others, other)
		}
	}
	s.mu.Unlock()
	for _, other := range others {
		other.notify(protocol.Notice{
			Session: s.ID, Message: "another client " + what + ". Earlier frames and object ids are stale; wait_for_pause shows where it is",
		})
	}
}
