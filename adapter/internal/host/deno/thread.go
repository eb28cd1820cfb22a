package deno

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/listed"
)

// mainContext is the first execution context of a program or a worker.
const mainContext = 1

// lastRepliesTimeout bounds the wait for the answers of a program that has ended, or is about to.
const lastRepliesTimeout = time.Second

// program is one main module, with its workers.
type program struct {
	session  *engine.Session
	options  engine.Options
	launched bool
	// cache is Deno's folder, for a process on this machine that was attached to.
	cache string
	// watched says that its threads get the text watch, and waitsAgain that it waits for its debugger after each preload too.
	watched, waitsAgain bool
	// runsTests is set for a file of a launched `deno test`.
	runsTests bool
}

// thread is the host's part of a program's main thread, or of a worker.
type thread struct {
	*program
	listed.Maps
	cdp *cdp.Session
	// main is false for a worker.
	main bool
	// target is set once adopted is closed, and before any halt.
	target  *engine.Target
	adopted chan struct{}
	// pid is 0 for a worker, and on another machine.
	pid int
	// waited is set if it was seen to wait for its debugger, and ending once its code has ended.
	waited, ending atomic.Bool
	// texts is nil unless the program is watched.
	texts *textWatch
}

var _ interface {
	guest.Thread
	listed.Thread
} = (*thread)(nil)

func (p *program) newThread(session *cdp.Session, spec *engine.TargetSpec) *thread {
	h := &thread{program: p, Maps: listed.Maps{Remote: p.options.Files.NoDisk}, cdp: session, main: spec.Process, adopted: make(chan struct{})}
	spec.Backend = &quirks{Backend: v8.New(session, p.options.Logger), thread: h}
	spec.Host, spec.Traits = h, new(traits(p.launched))
	if p.watched {
		h.texts = &textWatch{thread: h}
		spec.Host = h.texts
	}
	return h
}

// adopt returns nil once the session is closing.
func (p *program) adopt(conn *cdp.Conn, at launch.Endpoint, name string, root bool) *engine.Target {
	spec := engine.TargetSpec{Name: name, Type: "deno", RuntimeID: at.ID, Process: true}
	h := p.newThread(conn.Root(), &spec)
	title := at.Title
	// The title is such as "deno - main [pid: 42]".
	if _, rest, found := strings.Cut(title, "[pid: "); found && !at.Remote {
		h.pid, _ = strconv.Atoi(strings.TrimSuffix(rest, "]"))
		title = fmt.Sprintf("%s [%d]", path.Base(at.TargetURL), h.pid)
	}
	if h.pid != 0 && !p.launched {
		p.cache = launch.DenoCache(p.session.Context(), h.pid)
	}
	t := p.session.Adopt(spec, at.TargetURL, title, root)
	if t != nil {
		h.cdp.Listen(h.apply)
		h.cdp.Send("NodeRuntime.enable", nil)
		h.cdp.Send("NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": true})
		h.cdp.Send("Target.setAutoAttach", cdp.Params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true})
		if !p.launched {
			p.session.Spawn(h.watchForWait)
		}
	}
	return t
}

// longestLoad is how long after an attach a program may begin to wait for its debugger, and still be released.
const longestLoad = 2 * time.Minute

// watchForWait is for a program that was attached to while it may still be loading. apply does the rest.
func (h *thread) watchForWait() {
	ctx, cancel := context.WithTimeout(h.target.Context(), longestLoad)
	defer cancel()
	if flag := launch.DenoFlag(ctx, h.pid); flag == "" && h.pid == 0 || strings.HasPrefix(flag, "--inspect-") {
		awaitWait(ctx, h.cdp)
	}
}

// Adopted implements engine.ThreadHost.
func (h *thread) Adopted(t *engine.Target) (settle func()) {
	h.target = t
	close(h.adopted)
	if h.main && h.runsTests {
		h.watchForLastTest()
	}
	if h.texts != nil && h.options.Pass != nil {
		return h.texts.startPass
	}
	return listed.AwaitScripts(t)
}

// apply takes the events of a main thread, which also reports the workers of workers. It runs on the reader.
func (h *thread) apply(event cdp.Event) {
	switch event.Method {
	case "NodeRuntime.waitingForDebugger":
		// A release that arrives before the wait has begun is lost.
		if h.waited.Store(true); !h.launched {
			h.target.LetRun()
		}
	case "NodeRuntime.waitingForDisconnect":
		h.finish()
	case "Target.attachedToTarget":
		var attached struct {
			SessionID  string
			TargetInfo struct{ TargetID, Title, URL string }
		}
		if cdp.Decode(event.Params, &attached) == nil {
			about := attached.TargetInfo
			h.adoptWorker(h.cdp.Conn().Session(attached.SessionID), about.TargetID, about.URL, about.Title)
		}
	case "Target.targetDestroyed":
		var destroyed struct{ TargetID string }
		_ = cdp.Decode(event.Params, &destroyed) // No worker has an empty id.
		for _, t := range h.session.Targets() {
			if t.Parent == h.target && t.RuntimeID == destroyed.TargetID {
				t.Host.(interface{ gone() }).gone()
			}
		}
	}
}

// gone ends the target of a worker.
func (h *thread) gone() { h.cdp.Close() }

func (h *thread) adoptWorker(session *cdp.Session, id, url, title string) {
	spec := engine.TargetSpec{Name: h.target.Name + "_worker_" + id, Type: engine.TypeWorker, RuntimeID: id, Parent: h.target}
	h.newThread(session, &spec)
	if t := h.session.Adopt(spec, url, title, false); t != nil {
		t.LetRun()
	} else {
		spec.Backend.Run()
	}
}

// finish hangs up on a program whose code has ended, since Deno does not go on until we do. It does not wait.
func (h *thread) finish() {
	if h.ending.Swap(true) {
		return
	}
	h.session.Spawn(func() {
		defer h.HangUp(context.Background())
		<-h.adopted
		h.target.Finishing()
	})
}

// HangUp implements guest.Thread. Deno resumes a program whose debugger has gone.
func (h *thread) HangUp(ctx context.Context) {
	if h.texts != nil {
		h.texts.stop()
	}
	if h.main {
		h.endLastTest()
		hangUp(ctx, h.cdp.Conn())
	}
}

func hangUp(ctx context.Context, conn *cdp.Conn) {
	ctx, cancel := context.WithTimeout(ctx, lastRepliesTimeout)
	defer cancel()
	conn.CloseWhenAnswered(ctx)
}

// Leave implements listed.Thread.
func (h *thread) Leave(ctx context.Context) {
	h.cdp.Send("Target.setAutoAttach", cdp.Params{"autoAttach": false, "waitForDebuggerOnStart": false, "flatten": true})
	h.HangUp(ctx)
}

// Terminate implements listed.Thread. A process needs no permission to signal itself.
func (h *thread) Terminate(ctx context.Context) {
	_ = h.target.Backend.Evaluate(backend.Evaluation{Code: `Deno.kill(Deno.pid,"SIGTERM")` + backend.OwnScript}).Wait(ctx)
	if pause := h.target.Pause(); pause != nil {
		_ = pause.Resume(ctx)
	}
}

// BreaksOnStart implements listed.Thread.
func (h *thread) BreaksOnStart(ctx context.Context) bool {
	return h.waited.Load() && (h.pid == 0 || !strings.HasPrefix(launch.DenoFlag(ctx, h.pid), "--inspect-wait"))
}

// End implements listed.Thread.
func (h *thread) End() engine.End {
	if h.ending.Load() {
		return engine.End{Reason: "the program exited"}
	}
	return engine.End{Reason: "the program failed or was killed", Abrupt: true}
}
