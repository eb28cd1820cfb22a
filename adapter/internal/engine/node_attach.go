package engine

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/internal/launch"
	"stepgate/adapter/protocol"
)

// attachedNode is a process that was running before we came, and should be after.
type attachedNode struct {
	session    *Session
	root       *Target
	attachment *attachment
	ending     atomic.Bool
	exitCode   atomic.Pointer[int]
}

// failedAttachPatience is how long an attach that failed waits for its withdrawal, which then goes on in the background.
const failedAttachPatience = time.Second

// AttachNode connects to a running Node process: the one with that pid, whose inspector it opens
// if need be, or for 0 the one at endpoint. It returns the endpoint that it connected to.
func AttachNode(ctx context.Context, options Options, pid int, endpoint launch.Endpoint) (*Session, launch.Endpoint, error) {
	s := newSession(protocol.KindNode, false, options)
	a := &attachment{logger: options.Logger, attachmentState: attachmentState{Global: s.global, PID: pid, Endpoint: endpoint}}
	n := &attachedNode{session: s, attachment: a}
	s.debuggee = n
	err := a.connect(ctx)
	if err == nil {
		err = n.adopt(ctx)
	}
	if err != nil {
		left := a.withdraw(failedAttachPatience, s.stopAdopting())
		s.cancel()
		if known, ok := errors.AsType[*protocol.Error](err); ok && left != "" {
			err = protocol.Errorf(known.Code, "%s. For now, %s.", strings.TrimSuffix(known.Message, "."), left)
		}
		return nil, endpoint, err
	}
	s.spawn(n.root.letRun)
	conn := a.conn
	s.spawn(func() {
		<-conn.Done()
		if !s.isClosing() {
			// A process that has ended waits for the watchdog's copy of the socket too.
			a.withdraw(closeTimeout, nil)
			s.finish(n.end())
		}
	})
	return s, a.Endpoint, nil
}

// adopt makes the process the session's root.
func (n *attachedNode) adopt(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	conn, endpoint := n.attachment.conn, n.attachment.Endpoint
	info := targetInfo{name: "process", kind: TypeProcess, runtimeID: InspectorID(endpoint.URL), url: endpoint.TargetURL, title: endpoint.Title}
	nodeJS.call(conn.Root(), "keepInspector")
	exitJS.call(conn.Root(), "watchWorkers", workerWatch(n.session.global))
	n.watchExit(conn.Root())
	n.root = n.session.adoptNode(conn, info, true, func(*Target) { n.ending.Store(true) })

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	// Only Node knows this domain, and the reply follows the announcement of every loaded script.
	if err := n.root.CDP.Call(ctx, "NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": true}, nil); errors.Is(err, context.Canceled) {
		return err
	} else if err != nil {
		return protocol.Errorf(protocol.CodeAttachFailed,
			"the peer does not answer as a Node inspector (%v). Use attach_chrome for a browser; a process that is stopped or blocked in a system call must run again first", err)
	}
	return nil
}

// end says why the connection was closed from the program's side.
func (n *attachedNode) end() End {
	switch code, pid := n.exitCode.Load(), n.attachment.PID; {
	case code != nil:
		return exited(*code)
	case n.ending.Load():
		return End{Reason: "the program exited"}
	case pid == 0:
		return End{Reason: "the program crashed, was killed, or closed its inspector", Abrupt: true}
	case launch.HasEnded(pid):
		return End{Reason: "the program crashed or was killed", Abrupt: true}
	}
	return End{Reason: "the program closed its inspector, or is crashing", Abrupt: true}
}

// watchExit has the process tell its exit code. Only its parent can wait for
// it, and by the time it waits for us to leave it evaluates nothing.
func (n *attachedNode) watchExit(process *cdp.Session) {
	var once sync.Once
	process.Listen(func(event cdp.Event) {
		// A process that is held by --inspect-brk has no process object before it has scripts.
		if event.Method == "Debugger.scriptParsed" && !bytes.Contains(event.Params, []byte(`"embedderName":"node:`)) {
			once.Do(func() {
				exitJS.call(process, "watchWorkers", workerWatch(n.session.global))
				n.session.watchExit(process, ExitWatch{Exiting: func(exit Exit) { n.exitCode.Store(&exit.Code) }})
			})
		}
	})
}

func (n *attachedNode) fetch(ctx context.Context, from *Target, location string) ([]byte, error) {
	return fetchForNode(ctx, from, location)
}

func (n *attachedNode) terminate(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	_ = nodeJS.call(n.root.CDP, "terminate").Wait(ctx, nil)
	if pause := n.root.Pause(); pause != nil {
		_ = pause.Resume(ctx)
	}
}

func (n *attachedNode) close(ctx context.Context) {
	s := n.session
	n.root.CDP.Send("NodeWorker.enable", cdp.Params{"waitForDebuggerOnStart": false})
	workers := s.stopAdopting()
	var answered atomic.Bool
	s.each(ctx, func(t *Target) {
		if t.withdraw(ctx); t == n.root && ctx.Err() == nil {
			answered.Store(true)
		}
	})
	// A worker in a blocking call may have used up the time, and must not keep the port open.
	patience := closeTimeout
	if ctx.Err() != nil && !answered.Load() {
		patience = 0
	}
	left := n.attachment.withdraw(patience, workers)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.left = left
}

// BreaksOnStart reports whether an attached program was started with
// --inspect-brk and has run nothing yet, so that releasing it leads to a pause.
func (s *Session) BreaksOnStart(ctx context.Context) bool {
	if len(s.Scripts(false)) > 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var breaks bool
	return nodeResult(ctx, nodeJS.call(s.Root().CDP, "breaksOnStart"), &breaks) == nil && breaks
}
