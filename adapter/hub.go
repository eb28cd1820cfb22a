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
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/launch"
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

// maxSessions bounds the sessions that are open at once, ended ones included.
const maxSessions = 256

// Hub owns debug sessions and serves DAP clients. It is safe for concurrent use.
type Hub struct {
	options  Options
	sequence journal.Sequence
	// changes is signalled when a session opens, pauses, shows a dialog, loses a target or ends.
	changes signal
	ctx     context.Context
	cancel  context.CancelFunc
	clients sync.WaitGroup
	// served counts the connections that there have been.
	served atomic.Int64

	mu       sync.Mutex
	sessions []*session
	// opened counts the sessions that there have been of each kind.
	opened map[protocol.Kind]int
}

// New returns a Hub without sessions.
func New(options Options) *Hub {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	go launch.ClearStale()
	ctx, cancel := context.WithCancel(context.Background())
	return &Hub{options: options, ctx: ctx, cancel: cancel, opened: map[protocol.Kind]int{}}
}

// RunHelperProcess must be the first call in main. The adapter starts its own
// executable again as the watchdog that ends launched programs, and detaches
// from attached ones, if this process is killed. In that watchdog the call never returns.
func RunHelperProcess() {
	launch.RunHelperProcess()
	engine.RunDetachWatchdog()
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
	return newClient(h, conn, grant).serve(ctx)
}

// Close disconnects every client, ends what was launched and lets go of what
// was attached to. It returns when that is done.
func (h *Hub) Close() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.clients.Wait()
	var closing sync.WaitGroup
	for _, s := range h.all() {
		closing.Go(s.close)
	}
	closing.Wait()
}

// Linger returns when ctx ends, or no program is running that an editor is in
// or was told to leave running. Call it before Close, once the hub's first client has gone.
func (h *Hub) Linger(ctx context.Context) {
	_ = h.await(ctx, func() bool { return !slices.ContainsFunc(h.all(), (*session).outlastsOwner) })
}

func (h *Hub) all() []*session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.sessions)
}

// admits checks that a session could be listed. It needs Hub.mu.
func (h *Hub) admits(s *session) error {
	if len(h.sessions) >= maxSessions {
		return protocol.Errorf(protocol.CodeLimitExceeded, "%d sessions are open, which is the limit; close some with close_session", maxSessions)
	}
	for _, other := range h.sessions {
		if s.label != "" && other.label == s.label && other.workspace == s.workspace {
			return protocol.Errorf(protocol.CodeDuplicateLabel, "the label %q is in use by %s; choose another, or close that session", s.label, other.id)
		}
	}
	return nil
}

// list gives a session that has started its id. A start that fails uses none up.
func (h *Hub) list(s *session) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.admits(s); err != nil {
		return err
	}
	h.opened[s.Kind]++
	s.id = fmt.Sprintf("%s_%d", s.Kind, h.opened[s.Kind])
	h.sessions = append(h.sessions, s)
	h.changes.notify()
	return nil
}

func (h *Hub) unlist(s *session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions = slices.DeleteFunc(h.sessions, func(other *session) bool { return other == s })
	h.changes.notify()
}

// await returns once done does. It asks again after each change of any session.
func (h *Hub) await(ctx context.Context, done func() bool) error {
	for {
		changed := h.changes.next()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// signal wakes any number of waiters. Its lock is a leaf, so anyone may notify.
type signal struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// next returns a channel that the next notify closes.
func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *signal) notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
