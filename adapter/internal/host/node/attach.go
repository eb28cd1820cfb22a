package node

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

// Attached is a process that was running before we came, and should be after.
type Attached struct {
	program
	root *engine.Target
	// name is that of its target, and isRoot says that this is the session's root. shares is set where the session has other processes.
	name           string
	isRoot, shares bool
	// ending is set once the program's code has ended, and closing once we have begun to leave.
	ending, closing atomic.Bool
	exitCode        atomic.Pointer[int]
}

// failedAttachPatience is how long an attach that failed waits for its withdrawal, which then goes on in the background.
const failedAttachPatience = time.Second

// Attach connects to a running Node process: the one with that pid, whose inspector it opens
// if need be, or for 0 the one at endpoint.
func Attach(ctx context.Context, options engine.Options, pid int, endpoint launch.Endpoint) (*Attached, error) {
	n := &Attached{name: "process", isRoot: true}
	s := engine.NewSession(engine.Program{Kind: protocol.KindNode, Traits: traits(false), Host: n}, options)
	if err := n.join(ctx, s, options, pid, endpoint); err != nil {
		s.Abandon()
		return nil, err
	}
	n.whenGone(s.Finish)
	return n, nil
}

// join brings the process into a session, or leaves it as it was.
func (n *Attached) join(ctx context.Context, s *engine.Session, options engine.Options, pid int, endpoint launch.Endpoint) error {
	a := &attachment{logger: options.Logger, attachmentState: attachmentState{Global: s.Global(), PID: pid, Endpoint: endpoint}}
	n.program = program{Session: s, logger: options.Logger, remote: options.Files.NoDisk, attachment: a}
	err := a.connect(ctx)
	if err == nil {
		err = n.adopt(ctx)
	}
	if err != nil {
		left := a.withdraw(failedAttachPatience, n.stopAdopting())
		if known, ok := errors.AsType[*protocol.Error](err); ok && left != "" {
			err = protocol.Errorf(known.Code, "%s. For now, %s.", strings.TrimSuffix(known.Message, "."), left)
		}
		return err
	}
	n.root.LetRun()
	return nil
}

// whenGone calls ended if the connection is closed from the program's side. It does not wait.
func (n *Attached) whenGone(ended func(engine.End)) {
	conn := n.attachment.conn
	n.Session.Spawn(func() {
		<-conn.Done()
		if !n.closing.Load() {
			// A process that has ended waits for the watchdog's copy of the socket too.
			n.attachment.withdraw(engine.CloseTimeout, nil)
			ended(n.end())
		}
	})
}

// owns reports whether a target is the process or one of its workers.
func (n *Attached) owns(t *engine.Target) bool {
	h, ok := t.Host.(*thread)
	return ok && h.program == &n.program
}

// adopt makes a target of the process.
func (n *Attached) adopt(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	conn, endpoint := n.attachment.conn, n.attachment.Endpoint
	info := found{
		TargetSpec: engine.TargetSpec{Name: n.name, RuntimeID: inspectorID(endpoint.URL)}, url: endpoint.TargetURL, title: endpoint.Title,
		root: n.isRoot, atExit: func() { n.ending.Store(true) },
	}
	nodeJS.call(conn.Root(), "keepInspector")
	exitJS.call(conn.Root(), "watchWorkers", workerWatch(n.Session.Global()))
	n.watchExit(conn.Root())
	if n.root = n.program.adopt(conn, info); n.root == nil {
		return context.Canceled // The session is closing.
	}

	ctx, cancel := context.WithTimeout(ctx, v8.ConnectTimeout)
	defer cancel()
	// Only Node knows this domain, and the reply follows the announcement of every loaded script.
	if err := sessionOf(n.root).Call(ctx, "NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": true}, nil); errors.Is(err, context.Canceled) {
		return err
	} else if err != nil {
		return protocol.Errorf(protocol.CodeAttachFailed,
			"the peer does not answer as a Node inspector (%v). Use attach_chrome for a browser; a process that is stopped or blocked in a system call must run again first", err)
	}
	return nil
}

// end says why the connection was closed from the program's side.
func (n *Attached) end() engine.End {
	switch code, pid := n.exitCode.Load(), n.attachment.PID; {
	case code != nil:
		return engine.Exited(*code)
	case n.ending.Load():
		return engine.End{Reason: "the program exited"}
	case pid == 0:
		return engine.End{Reason: "the program crashed, was killed, or closed its inspector", Abrupt: true}
	case launch.HasEnded(pid):
		return engine.End{Reason: "the program crashed or was killed", Abrupt: true}
	}
	return engine.End{Reason: "the program closed its inspector, or is crashing", Abrupt: true}
}

// watchExit has the process tell its exit code. Only its parent can wait for
// it, and by the time it waits for us to leave it evaluates nothing.
func (n *Attached) watchExit(process *cdp.Session) {
	var once sync.Once
	process.Listen(func(event cdp.Event) {
		// A process that is held by --inspect-brk has no process object before it has scripts.
		if event.Method == "Debugger.scriptParsed" && !bytes.Contains(event.Params, []byte(`"embedderName":"node:`)) {
			once.Do(func() {
				exitJS.call(process, "watchWorkers", workerWatch(n.Session.Global()))
				n.program.watchExit(process, engine.ExitWatch{Exiting: func(exit engine.Exit) { n.exitCode.Store(&exit.Code) }})
			})
		}
	})
}

// Terminate implements engine.Host.
func (n *Attached) Terminate(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, engine.CloseTimeout)
	defer cancel()
	_ = nodeJS.call(sessionOf(n.root), "terminate").Wait(ctx, nil)
	if pause := n.root.Pause(); pause != nil {
		_ = pause.Resume(ctx)
	}
}

// Close implements engine.Host.
func (n *Attached) Close(ctx context.Context) (left string) {
	s := n.Session
	sessionOf(n.root).Send("NodeWorker.enable", cdp.Params{"waitForDebuggerOnStart": false})
	workers := n.stopAdopting()
	var answered atomic.Bool
	s.Each(ctx, func(t *engine.Target) {
		if !n.owns(t) {
			return
		}
		if leaveTarget(ctx, t); t == n.root && ctx.Err() == nil {
			answered.Store(true)
		}
	})
	// A worker in a blocking call may have used up the time, and must not keep the port open.
	patience := engine.CloseTimeout
	if ctx.Err() != nil && !answered.Load() {
		patience = 0
	}
	return n.attachment.withdraw(patience, workers)
}

// stopAdopting lets every later thread run undebugged, and returns the connections to the present workers.
func (n *Attached) stopAdopting() (workers []*cdp.Session) {
	n.closing.Store(true)
	if !n.shares {
		n.Session.StopAdopting()
	}
	for _, t := range n.Session.Targets() {
		if !t.Process && n.owns(t) {
			workers = append(workers, sessionOf(t))
		}
	}
	return workers
}

// leaveTarget leaves a thread running, without our breakpoints and globals.
func leaveTarget(ctx context.Context, t *engine.Target) {
	t.Withdraw(ctx)
	exitJS.call(sessionOf(t), "undoAll", t.Session.Global())
	t.Realm.Uninstall(ctx)
	_ = sessionOf(t).Call(ctx, "Runtime.disable", nil, nil)
}

// Endpoint returns the inspector that was connected to.
func (n *Attached) Endpoint() launch.Endpoint { return n.attachment.Endpoint }

// BreaksOnStart reports whether an attached program was started with
// --inspect-brk and has run nothing yet, so that releasing it leads to a pause.
func (n *Attached) BreaksOnStart(ctx context.Context) bool {
	if len(n.Session.Project.Scripts(false)) > 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, scripts.Patience)
	defer cancel()
	var breaks bool
	return resultOf(ctx, nodeJS.call(sessionOf(n.root), "breaksOnStart"), &breaks) == nil && breaks
}
