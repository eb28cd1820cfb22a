package session

import (
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/journal"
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

func (s *Session) recordRequest(entry protocol.NetworkEntry, initiator scripts.Trace) (update func(func(*protocol.NetworkEntry))) {
	seq := s.Requests.Add(time.Now(), NetworkRequest{entry, initiator}, len(entry.URL)).Seq
	return func(change func(*protocol.NetworkEntry)) {
		s.Requests.Update(seq, func(recorded *NetworkRequest) { change(&recorded.NetworkEntry) })
	}
}
