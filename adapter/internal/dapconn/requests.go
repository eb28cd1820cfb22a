package dapconn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

// maxRequestsInFlight bounds the requests of one client that are being handled.
const maxRequestsInFlight = 4096

// read returns the reason that the connection has to end.
func (c *Conn) read(ctx context.Context) error {
	frames := wire.NewReader(c.conn)
	for {
		frame, err := frames.Read()
		switch {
		case errors.Is(err, wire.ErrHTTP):
			return err
		case errors.Is(err, wire.ErrMalformed), errors.Is(err, wire.ErrTooLarge):
			return c.refuseFrame(err)
		case err != nil:
			return errLeft
		}
		received, err := wire.Decode(frame)
		if err != nil {
			return c.refuseFrame(fmt.Errorf("a DAP frame does not hold a message: %w", err))
		}
		c.record("client", frame)
		switch received.Type {
		case "request":
			if !strings.HasPrefix(received.Command, protocol.RequestPrefix) {
				received.Arguments = WithoutEmptyTables(received.Arguments)
			}
			if !c.passOn(ctx, received) {
				c.start(ctx, received)
			}
		case "response":
			c.mu.Lock()
			if answer, ok := c.asked[received.RequestSeq]; ok {
				delete(c.asked, received.RequestSeq)
				answer <- received
			}
			c.mu.Unlock()
		case "event":
		default:
			return c.refuseFrame(errors.New(`a DAP message's type must be "request", "response" or "event"`))
		}
	}
}

func (c *Conn) refuseFrame(err error) error {
	c.Say("stderr", fmt.Sprintf("stepgate is closing this connection: %v. Connect again to go on", err))
	return err
}

// start runs a request in a goroutine of its own, so that none queues behind an evaluation.
func (c *Conn) start(ctx context.Context, received Message) {
	order := c.handler.Order(received.Command)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gone {
		c.respond(received, nil, protocol.Errorf(protocol.CodeCancelled, "this connection is ending. Connect again to go on"))
		return
	}
	if len(c.inFlight) >= maxRequestsInFlight {
		c.respond(received, nil, protocol.Errorf(protocol.CodeLimitExceeded, "more than %d requests are under way; wait for their responses", maxRequestsInFlight))
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	c.inFlight[received.Seq] = cancel
	previous, answered := c.lastInTurn, make(chan struct{})
	if order&InTurn != 0 {
		c.lastInTurn = answered
	}
	c.handlers.Go(func() {
		defer close(answered)
		if order&(InTurn|AfterTurn) != 0 {
			<-previous
		}
		if order&BeforeEvents != 0 {
			defer c.outbox.hold()()
		}
		body, err := c.handler.Handle(ctx, received)
		c.mu.Lock()
		delete(c.inFlight, received.Seq)
		c.mu.Unlock()
		cancel()
		c.respond(received, body, err)
		if order&EndsConnection != 0 {
			c.hangUp(errLeft)
		}
	})
}

// Cancel cancels the request with that sequence number, if it is still under way.
func (c *Conn) Cancel(seq int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel, ok := c.inFlight[seq]; ok {
		cancel()
	}
}

// CancelOthers cancels every request but the one with that sequence number.
func (c *Conn) CancelOthers(seq int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for other, cancel := range c.inFlight {
		if other != seq {
			cancel()
		}
	}
}

// Ask sends a reverse request, and decodes the body of its response into result unless that is nil.
func (c *Conn) Ask(ctx context.Context, command string, arguments, result any) error {
	answer := make(chan Message, 1)
	c.outbox.send(letter{message: message{Type: "request", Command: command, Arguments: arguments}, sent: func(seq int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.asked[seq] = answer
	}})
	select {
	case response := <-answer:
		if !response.Success {
			return fmt.Errorf("the client refused %s: %s", command, response.Reason)
		}
		if result == nil || len(response.Body) == 0 {
			return nil
		}
		return json.Unmarshal(response.Body, result)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// WithoutEmptyTables takes an empty list or object among a request's arguments
// for an absent one. Lua has one empty table, so Neovim may send either for the other.
func WithoutEmptyTables(arguments json.RawMessage) json.RawMessage {
	empty := func(_ string, value json.RawMessage) bool { return string(value) == "[]" || string(value) == "{}" }
	if empty("", arguments) {
		return nil
	}
	var fields map[string]json.RawMessage
	if !bytes.Contains(arguments, []byte("[]")) && !bytes.Contains(arguments, []byte("{}")) || json.Unmarshal(arguments, &fields) != nil {
		return arguments
	}
	maps.DeleteFunc(fields, empty)
	arguments, _ = wire.Encode(fields)
	return arguments
}
