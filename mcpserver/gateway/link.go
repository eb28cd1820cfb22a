package gateway

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"stepgate/adapter/policy"
	"stepgate/dapclient"
	"stepgate/mcpserver"
	"stepgate/mcpserver/gateway/internal/activity"
	"stepgate/mcpserver/gateway/internal/limits"
	"stepgate/mcpserver/gateway/internal/owner"
)

// streamKeepAlive is under the idle timeout of common tunnels and proxies.
const streamKeepAlive = 20 * time.Second

// link is one client's MCP server and its connections to the adapter. All the
// client's MCP sessions share it, so its breakpoints outlive a reconnect.
type link struct {
	gateway  *Gateway
	client   string
	meter    *limits.Meter
	server   *mcpserver.Server
	handler  http.Handler
	presence presence
	// life ends when the client is disconnected, and takes its HTTP requests with it.
	life context.Context
	end  context.CancelFunc

	mu    sync.Mutex
	conns map[*adapterConn]bool
}

// linkFor returns a client's link, or nil if it may have none just now.
func (g *Gateway) linkFor(client string) (*link, standing) {
	// An order disconnects under mu after it is saved, so reading under mu misses none.
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.standing(client)
	if now.mode == 0 || g.closed {
		return nil, now
	}
	if g.usage[client] == nil {
		g.usage[client] = &usage{}
	}
	g.usage[client].lastSeen = time.Now()
	if g.links[client] == nil {
		g.links[client] = g.newLink(client, &g.usage[client].meter)
	}
	return g.links[client], now
}

func (g *Gateway) newLink(client string, meter *limits.Meter) *link {
	l := &link{gateway: g, client: client, meter: meter, conns: map[*adapterConn]bool{}}
	l.life, l.end = context.WithCancel(context.Background())
	set := g.options.Tools()
	set.Tools = slices.Concat(set.Tools, l.tools())
	set.Instructions += "\nThis is a gateway: gateway_info tells your mode, workspace and limits."
	l.server = mcpserver.New(mcpserver.Options{
		Dial: l.dial, Set: set, Grant: policy.Grant{Current: l.listingGrant}, Admit: l.admit, Version: g.options.Version, Logger: g.options.Logger,
		// The owner must not be asked to allow a call that its client has given up.
		CancelAbandoned: func() bool { return g.standing(client).settings.Review },
	})
	l.handler = l.server.Handler(streamKeepAlive)
	return l
}

func (l *link) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer l.presence.enter(r)()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	l.handler.ServeHTTP(w, r.WithContext(ctx))
}

// listingGrant hides the tools above the client's mode. Unlike the grant that the
// adapter checks, it holds without a workspace too, so that the client can choose one.
func (l *link) listingGrant() policy.Grant {
	grant := l.gateway.options.Policy
	grant.Mode = l.gateway.standing(l.client).mode
	return grant
}

// admit counts and logs every tool call, also one that is refused or malformed. Results stay out of the log.
func (l *link) admit(tool string, arguments json.RawMessage) (done func(outcome string), refusal error) {
	g := l.gateway
	if !g.beginCall() {
		return func(string) {}, dapclient.ErrClosed
	}
	now, started, finish := g.standing(l.client), time.Now(), l.meter.Run()
	return func(outcome string) {
		defer g.calls.Done()
		finish()
		g.log.Add(owner.Entry{
			Kind: owner.KindCall, Event: tool, Client: l.client, ClientName: now.client.Name,
			Outcome: outcome, DurationMS: time.Since(started).Milliseconds(), Detail: activity.Arguments(arguments),
		})
	}, needWorkspace(tool, now.view)
}

func (g *Gateway) beginCall() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.calls.Add(1)
	}
	return !g.closed
}

// adapterConn is a connection that its link can end.
type adapterConn struct {
	io.ReadWriteCloser
	link *link
}

func (c *adapterConn) Close() error {
	c.link.mu.Lock()
	delete(c.link.conns, c)
	c.link.mu.Unlock()
	return c.ReadWriteCloser.Close()
}

func (l *link) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	inner, err := l.gateway.options.Dial(ctx, l.gateway.grant(l.client))
	if err != nil {
		return nil, err
	}
	conn := &adapterConn{inner, l}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns[conn] = true
	return conn, nil
}

// leaveAdapter ends what the client has going in the adapter: its calls, its
// breakpoints with their conditions, and its pauses. Its next call dials anew.
func (l *link) leaveAdapter() {
	l.gateway.approvals.RejectAll(l.client)
	l.mu.Lock()
	conns := slices.Collect(maps.Keys(l.conns))
	l.mu.Unlock()
	for _, conn := range conns {
		_ = conn.Close() // it may have ended by itself
	}
}

// disconnect closes the MCP sessions of the given clients. Debug sessions stay.
func (g *Gateway) disconnect(clients ...string) {
	for _, client := range clients {
		g.mu.Lock()
		l := g.links[client]
		delete(g.links, client)
		g.mu.Unlock()
		if l != nil {
			l.leaveAdapter()
			l.server.Close()
			l.end()
		}
	}
}

// linked returns the ids of the clients that have a link.
func (g *Gateway) linked() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.links))
}
