package session

import (
	"sync"
	"sync/atomic"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// Client is one connection's identity: a member of sessions, and the owner of its breakpoints.
type Client struct {
	registry *Registry
	rights   policy.Grant
	notify   func(protocol.Notice)
	bound    atomic.Pointer[Session]
	textOnly atomic.Bool
}

// NewClient returns a client that is in no session. While it has no subscription to a
// session, notify tells it what other clients do there. notify must not block.
func (r *Registry) NewClient(rights policy.Grant, notify func(protocol.Notice)) *Client {
	return &Client{registry: r, rights: rights, notify: notify}
}

// Registry returns the registry that made the client.
func (c *Client) Registry() *Registry { return c.registry }

// Grant returns the client's rights at this moment.
func (c *Client) Grant() access.Grant { return access.Grant{Grant: c.rights.Now()} }

// PermitPages applies the client's target rules, as they are at this moment, to the addresses of documents.
func (c *Client) PermitPages(urls []string) error { return c.Grant().PermitFrames(urls) }

// Bind makes s the session of every request that names none, as an editor expects. nil ends that.
func (c *Client) Bind(s *Session) { c.bound.Store(s) }

// Bound returns the session that the client is bound to, or nil.
func (c *Client) Bound() *Session { return c.bound.Load() }

// TakeTextOnly says that the client never opens a console entry's objects, as our terminal commands do not.
func (c *Client) TakeTextOnly() { c.textOnly.Store(true) }

// LeaveAll takes a client whose connection has ended out of every session.
func (c *Client) LeaveAll() {
	leave := (*Session).Leave
	if c.Grant().KeepSessions {
		leave = (*Session).stepAway
	}
	var leaving sync.WaitGroup
	for _, s := range c.registry.all() {
		leaving.Go(func() { leave(s, c) })
	}
	leaving.Wait()
}

// Caller is a client in the course of one request.
type Caller struct {
	Registry *Registry
	Client   *Client
	// Grant is the client's rights as they were when the request came.
	Grant access.Grant
	// Name is the request's, for messages.
	Name string
}

// Calls returns the client as the caller of the named request.
func (c *Client) Calls(name string) Caller {
	return Caller{Registry: c.registry, Client: c, Grant: c.Grant(), Name: name}
}
