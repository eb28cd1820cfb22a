// Package v8 is the backend for runtimes that speak the Chrome DevTools Protocol.
package v8

import (
	"context"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// thread implements backend.Backend over one CDP session.
type thread struct {
	session *cdp.Session
	logger  *zap.Logger
}

// New returns the backend of the thread that a session addresses.
func New(session *cdp.Session, logger *zap.Logger) backend.Backend { return &thread{session, logger} }

// SessionOf returns the session under a backend that New made, for the domains
// that only some hosts have. It returns nil for any other backend.
func SessionOf(b backend.Backend) *cdp.Session {
	if front, ok := b.(interface{ Unwrap() backend.Backend }); ok {
		b = front.Unwrap()
	}
	if t, ok := b.(*thread); ok {
		return t.session
	}
	return nil
}

// ConnectTimeout bounds the handshake with an inspector.
const ConnectTimeout = 10 * time.Second

// Dial connects to an inspector's ws:// URL. Its failure is worded for users.
func Dial(ctx context.Context, url string) (*cdp.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, ConnectTimeout)
	defer cancel()
	conn, err := cdp.Dial(ctx, url)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeAttachFailed, "%v. Check that the program is still running, and that this is its inspector's current address", err)
	}
	return conn, nil
}

// maxScriptCacheBytes bounds the text of collected scripts that V8 keeps for us in the debuggee.
const maxScriptCacheBytes = 1 << 20

func (t *thread) Enable() backend.Pending { return t.send("Runtime.enable", nil) }

func (t *thread) EnableDebugger() backend.Pending {
	// V8 passes over a script only if every debugger that is on says so, and another stepgate may be running one of ours.
	t.SkipScripts(nil)
	return t.send("Debugger.enable", cdp.Params{"maxScriptsCacheSize": maxScriptCacheBytes})
}

func (t *thread) Run() { t.send("Runtime.runIfWaitingForDebugger", nil) }

func (t *thread) Quiet() bool { return t.session.Conn().Quiet() }

func (t *thread) ForgoErrorStacks() {
	t.send("Runtime.setMaxCallStackSizeToCapture", cdp.Params{"size": 0})
}

func (t *thread) Done() <-chan struct{} { return t.session.Done() }

func (t *thread) send(method string, params any) backend.Pending {
	return Pending(t.session.Send(method, params))
}

// Pending returns a CDP call as the engine waits for it.
func Pending(call *cdp.Reply) backend.Pending { return pending{call} }

type pending struct{ call *cdp.Reply }

func (p pending) Done() <-chan struct{} { return p.call.Done() }

func (p pending) Wait(ctx context.Context) error { return p.call.Wait(ctx, nil) }

// reply decodes a call's result as Wire, and converts that to Out.
type reply[Wire, Out any] struct {
	pending
	convert func(*Wire) Out
}

func replyOf[Wire, Out any](call *cdp.Reply, convert func(*Wire) Out) backend.Reply[Out] {
	return reply[Wire, Out]{pending{call}, convert}
}

func (r reply[Wire, Out]) Result(ctx context.Context) (Out, error) {
	var wire Wire
	err := r.call.Wait(ctx, &wire)
	return r.convert(&wire), err
}
