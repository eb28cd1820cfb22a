package cdp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
)

// Session addresses one target over a connection.
type Session struct {
	conn *Conn
	id   string
	done chan struct{}

	// listeners is guarded by conn.mu, and replaced rather than changed.
	listeners []*listener
	// sealed is guarded by conn.mu.
	sealed bool

	// debuggerCalls orders the Debugger domain's calls, and guards debuggerOff.
	debuggerCalls sync.Mutex
	debuggerOff   bool

	// shared holds a function for each key of Shared.
	shared sync.Map
}

type listener struct{ handle func(Event) }

// ID returns the flat session's id, which is empty for a connection's root.
func (s *Session) ID() string { return s.id }

// Conn returns the connection that carries the session.
func (s *Session) Conn() *Conn { return s.conn }

// Done is closed when the session or its connection has ended.
func (s *Session) Done() <-chan struct{} { return s.done }

// Shared returns the one value that all users of the session have under a key. The first of them creates it.
func (s *Session) Shared(key any, create func() any) any {
	get, _ := s.shared.LoadOrStore(key, sync.OnceValue(create))
	return get.(func() any)()
}

// Ended reports whether Done is closed.
func (s *Session) Ended() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// Close forgets a session whose target has gone, and fails its outstanding
// calls, which a runtime never answers. Closing the root closes the connection.
func (s *Session) Close() {
	c := s.conn
	if s == c.root {
		c.Close()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions[s.id] != s {
		return
	}
	delete(c.sessions, s.id)
	close(s.done)
	for id, reply := range c.pending {
		if reply.session == s {
			delete(c.pending, id)
		}
	}
}

// Listen calls handle for each later event of the session until stop is called.
// handle runs on the connection's reader and must not wait for a reply.
func (s *Session) Listen(handle func(Event)) (stop func()) {
	added := &listener{handle}
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.listeners = append(slices.Clip(s.listeners), added)
	return func() {
		s.conn.mu.Lock()
		defer s.conn.mu.Unlock()
		s.listeners = slices.DeleteFunc(slices.Clone(s.listeners), func(l *listener) bool { return l == added })
	}
}

func (s *Session) notify(event Event) {
	s.conn.mu.Lock()
	listeners := s.listeners
	s.conn.mu.Unlock()
	for _, l := range listeners {
		l.handle(event)
	}
}

// Call sends a call and waits for its reply, which it decodes into result
// unless that is nil.
func (s *Session) Call(ctx context.Context, method string, params, result any) error {
	return s.Send(method, params).Wait(ctx, result)
}

type outgoing struct {
	ID        int64  `json:"id"`
	SessionID string `json:"sessionId,omitempty"`
	Method    string `json:"method"`
	Params    any    `json:"params,omitempty"`
}

// Send queues a call without blocking. Calls go out in the order they were
// sent, so several can share one round trip. The reply need not be waited for.
func (s *Session) Send(method string, params any) *Reply {
	// A worker's messages travel in its process's session, and are sealed in their own.
	return s.send(method, params, method == "NodeWorker.sendMessageToWorker")
}

// Sender is a Session, or what Seal returns.
type Sender interface {
	Send(method string, params any) *Reply
}

// Seal refuses all later calls but those through its result, so that work which
// is still under way cannot put anything back into a target that is being left.
func (s *Session) Seal() Sender {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.sealed = true
	return sealHolder{s}
}

type sealHolder struct{ session *Session }

func (h sealHolder) Send(method string, params any) *Reply {
	return h.session.send(method, params, true)
}

func (s *Session) send(method string, params any, pastSeal bool) *Reply {
	named, _ := params.(Params)
	reply := &Reply{session: s, method: method, done: make(chan struct{}), awaitsPromise: method == "Runtime.awaitPromise" || named["awaitPromise"] == true}
	if strings.HasPrefix(method, "Debugger.") {
		s.debuggerCalls.Lock()
		defer s.debuggerCalls.Unlock()
		// V8 aborts the program on a step that follows the disabling of a paused debugger.
		if s.debuggerOff && method != "Debugger.enable" {
			reply.settle(nil, &refusal{Message: "the debugger has been turned off"})
			return reply
		}
	}
	c := s.conn
	c.mu.Lock()
	// Such a call fails when the session ends.
	if c.sessions[s.id] != s || s.sealed && !pastSeal {
		c.mu.Unlock()
		return reply
	}
	if strings.HasPrefix(method, "Debugger.") {
		s.debuggerOff = method == "Debugger.disable"
	}
	c.lastID++
	id := c.lastID
	c.pending[id] = reply
	c.mu.Unlock()

	message, err := json.Marshal(outgoing{ID: id, SessionID: s.id, Method: method, Params: params})
	if err != nil {
		c.mu.Lock()
		delete(c.pending, id)
		c.mu.Unlock()
		reply.settle(nil, &refusal{Message: err.Error()})
		return reply
	}
	c.turnstile.post(c, queued{message, reply, s == c.root && mayHalt(method, named)})
	return reply
}

// Reply is the outcome of a call that was sent.
type Reply struct {
	session       *Session
	method        string
	done          chan struct{}
	result        json.RawMessage
	err           *backend.Refusal
	awaitsPromise bool
}

func (r *Reply) settle(result json.RawMessage, refused *refusal) {
	if r.result = result; refused != nil {
		r.err = RefusalOf(r.method, refused.Message)
	}
	close(r.done)
}

// Done is closed when the runtime has answered. It stays open if the session ends first.
func (r *Reply) Done() <-chan struct{} { return r.done }

// Wait decodes the answer into result, unless that is nil. It fails with a
// *backend.Refusal, backend.ErrClosed or the context's error.
func (r *Reply) Wait(ctx context.Context, result any) error {
	var gaveUp error
	select {
	case <-r.done:
	case <-r.session.done:
		gaveUp = backend.ErrClosed
	case <-ctx.Done():
		gaveUp = ctx.Err()
	}
	// An answer that arrived just before the end still counts.
	select {
	case <-r.done:
	default:
		return fmt.Errorf("%s: %w", r.method, gaveUp)
	}
	if r.err != nil {
		return r.err
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(r.result, result); err != nil {
		return fmt.Errorf("%s: decoding the reply: %w", r.method, err)
	}
	return nil
}

// WaitAll waits for every reply and returns the first failure.
func WaitAll(ctx context.Context, replies ...*Reply) error {
	var first error
	for _, reply := range replies {
		if err := reply.Wait(ctx, nil); first == nil {
			first = err
		}
	}
	return first
}
