// Package workerd is the host of Cloudflare's runtime: it hands a session each Worker
// that a launched wrangler starts, or attaches to one through wrangler's inspector port.
package workerd

import (
	"context"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/listed"
	"stepgate/adapter/protocol"
)

// Runtime says what workerd can do.
var Runtime = ability.Runtime{
	Name: "workerd",
	Lacks: map[ability.Ability]string{
		ability.BreakAtLoad: "A Worker's top level runs before any debugger can connect. " +
			"To see its values, start wrangler dev on a bundled Worker with trace, or with logpoints and no breakpoint",
		ability.Pause:          "It forgets the request before its next task. Set a breakpoint in the handler",
		ability.Interrupt:      "",
		ability.Coverage:       "",
		ability.ExplainWaiting: "",
		ability.ListRequests:   "",
		ability.Record:         "Use trace",
	},
	Partly: map[ability.Ability]string{
		ability.Launch:        "by `wrangler dev`",
		ability.AttachByPID:   "under `wrangler dev`",
		ability.CompileProbes: "if launched, into a bundle",
		ability.Workers:       "has none",
		ability.Children:      "has none",
	},
}

func traits(launched bool) engine.Traits {
	return engine.Traits{
		Traits: scripts.Traits{
			Internal: []string{"workerd:", "cloudflare:", "cloudflare-internal:", "node:", "node-internal:"}, LocalFiles: true, OtherDisk: !launched,
			Skipped:    []string{"/.wrangler/tmp/bundle-"},
			MissesLoad: Runtime.Explain(ability.BreakAtLoad),
		},
		Runtime: Runtime, EvaluatesWhileHeld: true, CheapAsyncStacks: true, LoaderCatchesThrows: true, UnmarkedEchoes: true,
		CatchesEveryThrow: true, ForgetsSteps: true,
		Reporters: []string{"/wrangler/templates/middleware/"},
		NoTarget:  "no Worker is running right now, as during a reload; try again when wrangler is ready",
	}
}

// Attach connects to the Worker at an endpoint, and again after each reload.
func Attach(ctx context.Context, options engine.Options, endpoint launch.Endpoint) (*listed.Attached, error) {
	return listed.Attach(ctx, options, endpoint, listed.Runtime{
		Kind: protocol.KindNode, Traits: traits(false), KeepsID: true,
		Adopt: func(s *engine.Session, conn *cdp.Conn, at launch.Endpoint) *engine.Target {
			return newWorker(conn, options, func() {}).adopt(s, "worker", at, true)
		},
	})
}

// worker is both the host's part of one Worker, and its backend.
type worker struct {
	backend.Backend
	listed.Maps
	conn   *cdp.Conn
	target *engine.Target
	// relays is set for one with compiled points, before it gets any others.
	relays atomic.Bool
	// release lets requests reach it.
	release func()
	// context is its only execution context, which workerd does not take as the default.
	context atomic.Int64
}

var _ interface {
	guest.Thread
	listed.Thread
	engine.Interceptor
} = (*worker)(nil)

func newWorker(conn *cdp.Conn, options engine.Options, release func()) *worker {
	return &worker{Backend: newRenumbering(v8.New(conn.Root(), options.Logger)), Maps: listed.Maps{Remote: options.Files.NoDisk}, conn: conn, release: release}
}

func (w *worker) adopt(s *engine.Session, name string, at launch.Endpoint, root bool) *engine.Target {
	spec := engine.TargetSpec{Backend: w, Host: w, Name: name, Type: "workerd", RuntimeID: at.ID, Traits: new(traits(s.Launched))}
	return s.Adopt(spec, at.TargetURL, at.Title, root)
}

// Adopted implements engine.ThreadHost.
func (w *worker) Adopted(t *engine.Target) (settle func()) {
	w.target = t
	return func() {
		if listed.AwaitScripts(t)(); w.isRewritten() {
			w.relays.Store(true)
			w.connectRelay()
		}
	}
}

func (w *worker) Listen(handle func(backend.Event)) (stop func()) {
	return w.Backend.Listen(func(event backend.Event) {
		switch event := event.(type) {
		case *backend.Script:
			if event.Context != 0 {
				w.context.Store(int64(event.Context))
			}
		case *backend.ContextsCleared:
			// Wrangler has put a new process behind this connection, which knows nothing of our calls so far.
			w.conn.Close()
			return
		}
		handle(event)
	})
}

func (w *worker) Run() {
	if w.relays.Swap(false) {
		w.openRelay()
	}
	w.release()
}

func (w *worker) contextOr(id int) int {
	if id == 0 {
		return int(w.context.Load())
	}
	return id
}

// Evaluate has breaks off, since workerd hangs for good at a halt inside a call. Outside a request it has no timer to wait for.
func (w *worker) Evaluate(e backend.Evaluation) backend.Reply[backend.Outcome] {
	e.Context, e.MayHalt, e.AsProgram = w.contextOr(e.Context), false, false
	return w.Backend.Evaluate(e)
}

// Wake does nothing, since it is such a halt.
func (w *worker) Wake() {}

func (w *worker) LexicalNames(ctx context.Context, contextID int) ([]string, error) {
	return w.Backend.LexicalNames(ctx, w.contextOr(contextID))
}

// lastRepliesTimeout bounds the wait for the answers of a Worker that is being left.
const lastRepliesTimeout = time.Second

// HangUp implements guest.Thread. Wrangler shares the session, and needs its Runtime domain to stay on.
func (w *worker) HangUp(ctx context.Context) {
	defer w.release()
	ctx, cancel := context.WithTimeout(ctx, lastRepliesTimeout)
	defer cancel()
	w.DisableDebugger()
	w.conn.CloseWhenAnswered(ctx)
}

// Leave implements listed.Thread.
func (w *worker) Leave(ctx context.Context) { w.HangUp(ctx) }

// Terminate implements listed.Thread. A Worker has no way to end, and wrangler would start it again.
func (w *worker) Terminate(context.Context) {}

// BreaksOnStart implements listed.Thread.
func (w *worker) BreaksOnStart(context.Context) bool { return false }

// End implements listed.Thread.
func (w *worker) End() engine.End { return engine.End{Reason: "the Worker's server has stopped"} }
