package dapconn

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

// maxPreludeBytes bounds what is kept of a client's requests before its attach. It holds some 100,000 breakpoints.
const maxPreludeBytes = 8 << 20

// prelude holds the requests that configure a client, for as long as it could
// still join a session of another process. Only the client's reader touches it.
type prelude struct {
	requests []Message
	bytes    int
}

func (p *prelude) note(request Message) {
	if p.bytes += len(request.Arguments) + letterBytes; p.bytes <= maxPreludeBytes {
		p.requests = append(p.requests, request)
	}
}

// WantedSession returns the session that a configuration joins, which is "" for the only one.
func WantedSession(config protocol.LaunchConfig) (name string, joins bool, err error) {
	if config.Recording != "" {
		return "", false, nil
	}
	switch wanted := config.Session.(type) {
	case nil:
		return "", false, nil
	case bool:
		return "", wanted, nil
	case string:
		return strings.TrimSpace(wanted), true, nil
	}
	return "", true, protocol.Errorf(protocol.CodeInvalidArg, `session must be true, or an id that "stepgate sessions" lists`)
}

// passOn reports whether a request was taken by another process, and is not
// for this hub. It runs on the client's reader, so that no later request can
// overtake the attach that decides it.
func (c *Conn) passOn(ctx context.Context, request Message) bool {
	if c.splice != nil && c.splice.forward(request) {
		return true
	}
	if c.splice != nil || c.options.Elsewhere == nil || c.handler.Bound() {
		return false
	}
	if c.handler.Order(request.Command)&(InTurn|OpensSession) == InTurn {
		c.prelude.note(request)
	}
	var config protocol.LaunchConfig
	if request.Command != "attach" || json.Unmarshal(request.Arguments, &config) != nil {
		return false
	}
	name, joins, err := WantedSession(config)
	if !joins || err != nil {
		return false
	}
	c.mu.Lock()
	earlier := c.lastInTurn
	c.mu.Unlock()
	<-earlier
	if c.handler.Bound() || c.handler.Has(name) {
		return false
	}
	if err := c.spliceTo(ctx, name, request); err != nil {
		c.respond(request, nil, err)
	}
	return true
}

// splice carries a client's requests to the process that owns its session, and
// everything from there back. Requests keep the client's sequence numbers. The
// owner's messages go through the client's outbox, which numbers them anew.
type splice struct {
	client *Conn
	owner  io.ReadWriteCloser

	// writing keeps the frames of two writers apart. It guards no state.
	writing sync.Mutex

	mu sync.Mutex
	// replayed holds the requests that this hub has answered already, and open those that nobody has.
	replayed map[int]bool
	open     map[int]Message
	broken   bool
}

func (c *Conn) spliceTo(ctx context.Context, name string, attach Message) error {
	if c.prelude.bytes > maxPreludeBytes {
		return protocol.Errorf(protocol.CodeLimitExceeded, "more than %d MB of requests came before attach; connect again, and attach first", maxPreludeBytes>>20)
	}
	owner, id, err := c.options.Elsewhere(ctx, name)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = owner.Close() })
	s := &splice{client: c, owner: owner, replayed: map[int]bool{}, open: map[int]Message{}}
	for _, request := range c.prelude.requests {
		s.replayed[request.Seq] = true
	}
	s.open[attach.Seq] = Message{Seq: attach.Seq, Command: attach.Command}
	go s.relay(ctx)

	// The same requests in the same order give each breakpoint the id that the client already has.
	for _, request := range c.prelude.requests {
		s.send(request)
	}
	var arguments map[string]any
	_ = json.Unmarshal(attach.Arguments, &arguments) // They named the session, so they are an object.
	arguments["session"] = id
	attach.Arguments, _ = wire.Encode(arguments)
	s.send(attach)
	c.splice, c.prelude = s, prelude{}
	return nil
}

// forward returns false once the owner has gone.
func (s *splice) forward(request Message) bool {
	s.mu.Lock()
	broken := s.broken
	if !broken {
		s.open[request.Seq] = Message{Seq: request.Seq, Command: request.Command}
	}
	s.mu.Unlock()
	if !broken {
		s.send(request)
	}
	return !broken
}

func (s *splice) send(request Message) {
	s.write(message{Seq: request.Seq, Type: "request", Command: request.Command, Arguments: optional(request.Arguments)})
}

// write leaves a failure for relay to report.
func (s *splice) write(m message) {
	s.writing.Lock()
	defer s.writing.Unlock()
	frame, err := wire.Encode(m)
	if err != nil || wire.Write(s.owner, frame) != nil {
		_ = s.owner.Close()
	}
}

// optional keeps an absent payload absent.
func optional(payload json.RawMessage) any {
	if len(payload) == 0 {
		return nil
	}
	return payload
}

func (s *splice) relay(ctx context.Context) {
	c, frames, ended := s.client, wire.NewReader(s.owner), false
	for {
		frame, readErr := frames.Read()
		received, err := wire.Decode(frame)
		if readErr != nil || err != nil {
			s.lose(ended)
			return
		}
		body := optional(received.Body)
		switch {
		case received.Type == "response":
			s.answer(received)
			if received.Command == "disconnect" {
				c.hangUp(errLeft)
				return
			}
		case received.Type == "request":
			go s.askClient(ctx, received)
		case received.Event == "initialized":
		case received.Event == "output":
			c.outbox.output(received.Event, len(frame), func(context.Context) any { return body })
		default:
			ended = ended || received.Event == "terminated"
			c.outbox.send(letter{message: message{Type: "event", Event: received.Event, Body: body}, bytes: len(frame)})
		}
	}
}

func (s *splice) answer(response Message) {
	s.mu.Lock()
	replayed := s.replayed[response.RequestSeq]
	delete(s.replayed, response.RequestSeq)
	if !replayed {
		delete(s.open, response.RequestSeq)
	}
	s.mu.Unlock()
	switch {
	case !replayed:
		s.client.outbox.send(letter{bytes: len(response.Body), message: message{
			Type: "response", Command: response.Command, Outcome: response.Outcome, Body: optional(response.Body),
		}})
	case !response.Success:
		s.client.Say("stderr", "stepgate: the session's process refused "+response.Command+": "+response.Reason)
	}
}

func (s *splice) askClient(ctx context.Context, request Message) {
	var body json.RawMessage
	err := s.client.Ask(ctx, request.Command, optional(request.Arguments), &body)
	response := message{Type: "response", Command: request.Command, Outcome: &wire.Outcome{RequestSeq: request.Seq, Success: err == nil}, Body: optional(body)}
	if err != nil {
		response.Reason = err.Error()
	}
	s.write(response)
}

var errOwnerGone = errors.New("the stepgate process that had this session has ended")

// lose answers what the owner left open. Later requests are for this hub again, which has no session for them.
func (s *splice) lose(ended bool) {
	_ = s.owner.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broken = true
	c := s.client
	if !ended {
		c.Say("console", "stepgate: "+errOwnerGone.Error())
		c.Event("terminated", nil)
	}
	for _, request := range s.open {
		if request.Command == "disconnect" {
			c.respond(request, protocol.None{}, nil)
			defer c.hangUp(errLeft)
		} else {
			c.respond(request, nil, protocol.Errorf(protocol.CodeTargetGone, `%v; "stepgate sessions" lists what is left`, errOwnerGone))
		}
	}
}
