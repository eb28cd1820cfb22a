// Package cdp is one ordered connection to a runtime that speaks the Chrome
// DevTools Protocol: calls, events and flat sessions.
//
// One reader per connection delivers replies and events in wire order.
// Listeners run on that reader, so they may Send but must never wait for a reply.
package cdp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"
)

// Event is one notification from a runtime.
type Event struct {
	Method string
	Params json.RawMessage
}

// Decode is json.Unmarshal at several times its speed. A program waits while its pause is decoded.
func Decode(data []byte, into any) error { return fastjson.Unmarshal(data, into) }

// Params holds a call's parameters by their protocol names.
type Params map[string]any

// Conn is a connection to one runtime. It is safe for concurrent use.
type Conn struct {
	// write queues a message and never blocks.
	write func(message []byte)
	// hangUp releases the transport.
	hangUp    func()
	root      *Session
	socket    *net.TCPConn
	turnstile turnstile

	mu       sync.Mutex
	lastID   int64
	pending  map[int64]*Reply
	sessions map[string]*Session
	closed   bool
}

func newConn(write func([]byte), hangUp func()) *Conn {
	c := &Conn{write: write, hangUp: hangUp, pending: map[int64]*Reply{}, sessions: map[string]*Session{}}
	c.root = c.Session("")
	return c
}

// Tunnel returns a connection whose messages travel inside another one's, as
// those of Node's workers do. send must not block. The caller passes each
// incoming message to deliver, in order.
func Tunnel(send func(message []byte)) (conn *Conn, deliver func(message []byte)) {
	conn = newConn(func(message []byte) { send(asciiOnly(message)) }, func() {})
	return conn, conn.deliver
}

// asciiOnly escapes the other characters of a JSON text. Node 20 never answers a message to a worker that has any.
func asciiOnly(message []byte) []byte {
	escaped := make([]byte, 0, len(message))
	for _, char := range string(message) {
		if char < utf8.RuneSelf {
			escaped = append(escaped, byte(char))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

// Root returns the session that the connection itself addresses.
func (c *Conn) Root() *Session { return c.root }

// Session returns the flat session with that id. Events that arrive before the
// first call for an id are dropped.
func (c *Conn) Session(id string) *Session {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s, ok := c.sessions[id]; ok {
		return s
	}
	s := &Session{conn: c, id: id, done: make(chan struct{})}
	if c.closed {
		close(s.done)
	} else {
		c.sessions[id] = s
	}
	return s
}

// Done is closed when the connection has ended, from either side.
func (c *Conn) Done() <-chan struct{} { return c.root.done }

// Close ends the connection and fails every outstanding call with ErrClosed.
// Messages that are still queued are not sent.
func (c *Conn) Close() {
	c.mu.Lock()
	c.closeAndUnlock()
}

// CloseWhenAnswered closes once no call is outstanding, or ctx has ended. Node
// crashes if it writes a message just after it has seen the hang-up.
func (c *Conn) CloseWhenAnswered(ctx context.Context) {
	c.lockWhenAnswered(ctx)
	c.closeAndUnlock()
}

// AwaitAnswers returns nil once no call is outstanding, also because the connection has ended.
func (c *Conn) AwaitAnswers(ctx context.Context) error {
	defer c.mu.Unlock()
	if !c.lockWhenAnswered(ctx) {
		return ctx.Err()
	}
	return nil
}

// promiseGrace is how long a call that waits for a promise counts as outstanding.
// It cannot be taken back, and the promise may never settle.
const promiseGrace = 250 * time.Millisecond

// lockWhenAnswered returns with c.mu held, and reports false if ctx ended first.
func (c *Conn) lockWhenAnswered(ctx context.Context) bool {
	for c.mu.Lock(); len(c.pending) > 0; c.mu.Lock() {
		if ctx.Err() != nil {
			return false
		}
		reply := c.pending[slices.Max(slices.Collect(maps.Keys(c.pending)))]
		c.mu.Unlock()
		var givenUp <-chan time.Time
		if reply.awaitsPromise {
			givenUp = time.After(promiseGrace)
		}
		select {
		case <-reply.done:
		case <-reply.session.done:
		case <-ctx.Done():
		case <-givenUp:
			c.mu.Lock()
			maps.DeleteFunc(c.pending, func(_ int64, other *Reply) bool { return other.awaitsPromise })
			c.mu.Unlock()
		}
	}
	return true
}

func (c *Conn) closeAndUnlock() {
	if c.closed {
		c.mu.Unlock()
		return
	}
	c.closed = true
	for _, s := range c.sessions {
		close(s.done)
	}
	c.sessions, c.pending = nil, nil
	c.mu.Unlock()
	c.hangUp()
}

type incoming struct {
	ID        int64           `json:"id"`
	SessionID string          `json:"sessionId"`
	Method    string          `json:"method"`
	Params    json.RawMessage `json:"params"`
	Result    json.RawMessage `json:"result"`
	Error     *refusal        `json:"error"`
}

// deliver routes one message. It runs on the connection's reader.
func (c *Conn) deliver(data []byte) {
	if isThrowawayScript(data) {
		return
	}
	var message incoming
	if Decode(data, &message) != nil {
		return
	}
	c.mu.Lock()
	reply, session := c.pending[message.ID], c.sessions[message.SessionID]
	delete(c.pending, message.ID)
	c.mu.Unlock()

	if message.SessionID == "" {
		c.turnstile.heard(c, message.Method, reply)
	}
	switch {
	case reply != nil:
		reply.settle(message.Result, message.Error)
	case message.Method != "" && session != nil:
		session.notify(Event{Method: message.Method, Params: message.Params})
	}
}

// Quiet reports whether every call has been answered.
func (c *Conn) Quiet() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.pending) == 0
}
