package node

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/loopback"
	"stepgate/sourcemaps"
)

// program is what the threads of one session share.
type program struct {
	Session *engine.Session
	logger  *zap.Logger
	// remote says that the program runs on another machine.
	remote bool
	// attachment is nil for a program that we launched.
	attachment *attachment
	// scratch is the folder of a program that we launched, and pass what rewrites its scripts, or nil.
	scratch launch.Scratch
	pass    *rewrite.Pass
}

// thread is the host's part of a process's main thread, or of a worker.
type thread struct {
	*program
	cdp    *cdp.Session
	target *engine.Target
	// pid is set for a process that we launched.
	pid     int
	process bool
	hooks   moduleHooks
	texts   textWatch
	// stackless is set by guardStacks.
	stackless atomic.Bool
	// These belong to the connection's reader: see IsEcho.
	awaitsNodesText bool
	nodeRepeatsAs   string
}

var _ interface {
	engine.ModuleHolder
	engine.TextWatcher
	engine.ProcessHost
	engine.ConsoleHost
	guest.Drafter
} = (*thread)(nil)

func sessionOf(t *engine.Target) *cdp.Session { return t.Host.(*thread).cdp }

// found describes a thread that is about to be adopted.
type found struct {
	engine.TargetSpec
	url, title string
	pid        int
	root       bool
	// evaluated says that its main script is no file, as with node -e.
	evaluated bool
	// atExit, if set, runs when its code has ended and it waits for us to disconnect.
	atExit func()
}

// adopt makes a target of a process or a worker. It returns nil once the session is closing.
func (p *program) adopt(conn *cdp.Conn, f found) *engine.Target {
	s, h := p.Session, &thread{program: p, cdp: conn.Root(), pid: f.pid, process: f.Parent == nil}
	h.texts.evaluates = f.evaluated
	f.Backend = &inTurns{Backend: &waker{Backend: v8.New(h.cdp, p.logger), global: s.Global()}, global: s.Global()}
	f.Host, f.Process, f.Type = h, h.process, engine.TypeWorker
	if h.process {
		f.Type = "node"
	}
	t := s.Adopt(f.TargetSpec, f.url, f.title, f.root)
	if t == nil {
		f.Backend.Run()
		return nil
	}
	h.cdp.Listen(func(event cdp.Event) {
		switch {
		case event.Method == "NodeRuntime.waitingForDebugger" && !s.Launched:
			// A release that arrives before a starting process has begun to wait is lost.
			t.LetRun()
		case event.Method == "NodeRuntime.waitingForDisconnect":
			s.Spawn(func() { h.finish(f.atExit) })
		}
	})
	if h.process {
		h.cdp.Send("NodeRuntime.enable", nil)
		h.cdp.Send("NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": true})
		h.adoptWorkers()
	}
	return t
}

// finish hangs up on a thread whose code has ended, since Node does not end until we do.
func (h *thread) finish(atExit func()) {
	defer func() {
		ctx, cancel := context.WithTimeout(context.Background(), lastRepliesTimeout)
		defer cancel()
		h.cdp.Conn().CloseWhenAnswered(ctx)
	}()
	h.target.Finishing()
	if atExit != nil {
		atExit()
	}
}

func (h *thread) Adopted(t *engine.Target) (settle func()) {
	h.target = t
	settleStacks := h.guardStacks()
	return func() {
		if settleStacks(); h.pass != nil {
			h.startPass()
		}
	}
}

// Fetch reads a map through the program if it is a file, and else over HTTP.
func (h *thread) Fetch(ctx context.Context, location string) ([]byte, error) {
	if !filepath.IsAbs(location) {
		if h.remote {
			return nil, errors.New("a program on another host may not name a URL for us to fetch")
		}
		return loopback.GetMap(ctx, location, sourcemaps.MaxSize)
	}
	var text string
	err := resultOf(ctx, nodeJS.call(h.cdp, "readText", cdp.Params{"path": location, "maxBytes": sourcemaps.MaxSize}), &text)
	return []byte(text), err
}

func (h *thread) IsProcess(pid int) bool {
	if !h.process || h.remote {
		return false
	}
	if h.Session.Launched {
		return h.pid == pid
	}
	ctx, cancel := context.WithTimeout(h.Session.Context(), time.Second)
	defer cancel()
	var own int
	reply := h.cdp.Send("Runtime.evaluate", cdp.Params{"expression": "process.pid" + backend.OwnScript, "silent": true, "disableBreaks": true})
	return resultOf(ctx, reply, &own) == nil && own == pid
}
