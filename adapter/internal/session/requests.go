package session

import (
	"slices"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/probes/sent"
	"stepgate/adapter/internal/taps/outgoing"
	"stepgate/adapter/protocol"
)

// NetworkRequest is a program's request and the stack that made it, which is mapped only when it is listed.
type NetworkRequest struct {
	protocol.NetworkEntry
	Trace scripts.Trace
}

// following returns options under which follow is called for every target, and can record requests.
func (s *Session) following(options engine.Options, follow func(*engine.Target)) engine.Options {
	s.Requests = journal.NewLog[NetworkRequest](options.Sequence, engine.JournalEntries)
	prepare := options.Prepare
	options.Prepare = func(t *engine.Target) {
		if prepare != nil {
			prepare(t)
		}
		follow(t)
	}
	return options
}

// followOutgoing returns options under which a Node session records requests, once Outgoing has been started.
func (s *Session) followOutgoing(options engine.Options) engine.Options {
	s.Outgoing = outgoing.New(s.recordRequest)
	return s.following(options, s.Outgoing.Follow)
}

// ListenToRequests tells a listener of each request from now on, until stop is called.
func (s *Session) ListenToRequests(listener sent.Listener) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requestListeners = slices.Concat(s.requestListeners, []*sent.Listener{&listener})
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requestListeners = slices.DeleteFunc(slices.Clone(s.requestListeners), func(other *sent.Listener) bool { return other == &listener })
	}
}

// recordRequest runs on a reader, as does update.
func (s *Session) recordRequest(t *engine.Target, entry protocol.NetworkEntry, initiator scripts.Trace) (update func(func(*protocol.NetworkEntry))) {
	seq := s.Requests.Add(time.Now(), NetworkRequest{entry, initiator}, len(entry.URL)).Seq
	s.mu.Lock()
	listeners := s.requestListeners
	s.mu.Unlock()
	var followers []func(protocol.NetworkEntry)
	for _, listener := range listeners {
		if changed := (*listener)(t, entry, initiator); changed != nil {
			followers = append(followers, changed)
		}
	}
	// The caller makes one update at a time. The journal may have dropped the entry that the followers still need.
	return func(change func(*protocol.NetworkEntry)) {
		change(&entry)
		s.Requests.Update(seq, func(recorded *NetworkRequest) { recorded.NetworkEntry = entry })
		for _, changed := range followers {
			changed(entry)
		}
	}
}
