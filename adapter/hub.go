// Package adapter is stepgate's debug adapter. It speaks the Debug Adapter
// Protocol to any number of clients, and CDP to Node and browsers.
//
// A Hub owns the sessions. A client that sends the standard launch or attach is
// bound to one of them, as an editor expects. Any client can also use any
// number of sessions through the custom requests of package protocol.
package adapter

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"stepgate/adapter/internal/apptools"
	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/editor"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/node"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/tools"
	"stepgate/adapter/internal/tools/watch"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// Options configures a Hub. The zero value is ready to use.
type Options struct {
	Logger *zap.Logger
	// AllowRemote permits attaching to hosts other than loopback.
	AllowRemote bool
	// LogpointBuffer is how many logpoint hits each session keeps; 0 means 2,000.
	LogpointBuffer int
	// Terminal, if set, is given to launched programs in place of pipes that the journal reads.
	Terminal *Terminal
	// Elsewhere, if set, serves an attach that names a session which the hub lacks; "" names
	// the only one. It returns a new DAP connection to that session's hub, and its id there.
	Elsewhere func(ctx context.Context, session string) (conn io.ReadWriteCloser, id string, err error)
	// Transcript, if set, gets each DAP message as a line of JSON, in one Write. It must be safe for concurrent use.
	Transcript io.Writer
}

// Terminal holds the standard streams of a launched program.
type Terminal struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Hub owns debug sessions and serves DAP clients. It is safe for concurrent use.
type Hub struct {
	options  Options
	sessions *session.Registry
	// routes lists the requests of a new client.
	routes func(*dapconn.Conn, *session.Client) []dispatch.Route
	ctx    context.Context
	cancel context.CancelFunc
	// served counts the connections that there have been.
	served atomic.Int64

	// mu keeps a client from being added to clients once Close waits for them.
	mu      sync.Mutex
	clients sync.WaitGroup
}

func allRoutes(conn *dapconn.Conn, client *session.Client) []dispatch.Route {
	return slices.Concat(dispatch.Routes(), editor.Routes(conn, client, watch.RecordLaunch), tools.Routes(), watch.Routes(), apptools.Routes())
}

// New returns a Hub without sessions.
func New(options Options) *Hub {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	go launch.ClearStale()
	ctx, cancel := context.WithCancel(context.Background())
	sessions := session.NewRegistry(ctx, session.Options{
		Logger: options.Logger, AllowRemote: options.AllowRemote, LogpointBuffer: options.LogpointBuffer, Terminal: (*launch.Terminal)(options.Terminal),
	})
	return &Hub{options: options, sessions: sessions, routes: allRoutes, ctx: ctx, cancel: cancel}
}

// RunHelperProcess must be the first call in main. The adapter starts its own
// executable again as the watchdog that ends launched programs, and detaches
// from attached ones, if this process is killed. In that watchdog the call never returns.
func RunHelperProcess() {
	launch.RunHelperProcess()
	node.RunDetachWatchdog()
}

// FindBrowser returns the browser that a launch would start, given a path or none.
func FindBrowser(path string) (string, error) { return launch.FindChrome(path) }

// Serve answers one client, within grant, until it disconnects, sends a bad
// frame, ctx ends or the hub is closed. It then closes conn, and those
// sessions that no other client uses.
func (h *Hub) Serve(ctx context.Context, conn io.ReadWriteCloser, grant policy.Grant) error {
	h.mu.Lock()
	closed := h.ctx.Err() != nil
	if !closed {
		h.clients.Add(1)
	}
	h.mu.Unlock()
	if closed {
		return errors.Join(errors.New("the adapter is shutting down"), conn.Close())
	}
	defer h.clients.Done()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.ctx, cancel)()
	connection := dapconn.New(conn, dapconn.Options{Number: h.served.Add(1), Transcript: h.options.Transcript, Elsewhere: h.options.Elsewhere})
	client := h.sessions.NewClient(grant, func(notice protocol.Notice) { connection.Event(protocol.NoticeEvent.Wire(), notice) })
	handler, err := dispatch.New(connection, client, h.routes(connection, client))
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	return connection.Serve(ctx, handler)
}

// Close disconnects every client, ends what was launched and lets go of what
// was attached to. It returns when that is done.
func (h *Hub) Close() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.clients.Wait()
	h.sessions.CloseAll()
}

// InUse reports whether Close would end a session or a recording.
func (h *Hub) InUse() bool { return h.sessions.InUse() }

// Linger returns when ctx ends, or no program is running that an editor is in
// or was told to leave running. Call it before Close, once the hub's first client has gone.
func (h *Hub) Linger(ctx context.Context) { h.sessions.Linger(ctx) }
