package launch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"stepgate/adapter/protocol"
)

const (
	// openTimeout bounds OpenByPID when its context has no deadline.
	openTimeout = 5 * time.Second
	// handlerWait is how long a Node that has only just started gets to install its signal handler.
	handlerWait = time.Second
	// probeTimeout bounds the question to a socket that may be a program's own, and never answer.
	probeTimeout = time.Second
	// blockedWait is how long after the signal we look for something in the inspector's way.
	blockedWait = time.Second
)

// OpenByPID finds the inspector of one of this user's Node processes, and makes the
// process open it if need be. No other stepgate closes it before connect has returned.
// Whatever the result, the caller must go on to Leave if it is connected, and else to AwaitOpened.
func OpenByPID(ctx context.Context, pid int, connect func(Endpoint) error) error {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, openTimeout)
		defer cancel()
	}
	if err := checkProcess(ctx, pid); err != nil {
		return err
	}
	l, err := lockLedger(ctx, pid)
	if err != nil {
		return notOpened(ctx, pid)
	}
	defer l.unlock()
	search := &inspectorSearch{}
	endpoint, open := search.among(ctx, pid, likelyInspectors)
	if search.failure != nil {
		return unseen(pid, search.failure)
	}
	if !open {
		if endpoint, err = l.open(ctx, search); err != nil {
			return err
		}
	}
	l.recognize(endpoint)
	return connect(endpoint)
}

// open signals the process, and waits for its inspector.
func (l *ledger) open(ctx context.Context, search *inspectorSearch) (endpoint Endpoint, err error) {
	pid := l.pid
	if RunsDeno(ctx, pid) {
		if err := checkDenoCanOpen(ctx, pid); err != nil {
			return endpoint, err
		}
	}
	if err := l.ask(ctx); err != nil {
		return endpoint, err
	}
	var open bool
	settled := func() bool {
		endpoint, open = search.among(ctx, pid, likelyInspectors)
		return open || !isAlive(pid)
	}
	soon, cancel := context.WithTimeout(ctx, blockedWait)
	defer cancel()
	if !poll(soon, settled) && ctx.Err() == nil {
		spent := l.signalIsSpent()
		if err := checkPortIsFree(context.WithoutCancel(ctx), pid); err != nil {
			if spent {
				l.clear()
			}
			return endpoint, err
		}
		// Only now are the sockets asked that seemed to be the program's own.
		if endpoint, open = search.among(ctx, pid, listeners); !open && spent && search.failure == nil && ctx.Err() == nil && isAlive(pid) {
			l.clear()
			return endpoint, protocol.Errorf(protocol.CodeAttachFailed, "process %d took our SIGUSR1 and opened no inspector. Unless it printed why it cannot, the signal went to the program's own SIGUSR1 handler, which has run once. %s", pid, withoutSignal)
		}
		if !open {
			poll(ctx, settled)
		}
	}
	switch {
	case open:
		return endpoint, nil
	case !isAlive(pid):
		l.clear()
		return endpoint, protocol.Errorf(protocol.CodeProcessNotFound, "process %d ended after we sent it SIGUSR1, and opened no inspector. If the program has its own SIGUSR1 handler, our signal went to that handler, which may be what ended it. %s", pid, withoutSignal)
	case search.failure != nil:
		return endpoint, unseen(pid, search.failure)
	}
	return endpoint, notOpened(ctx, pid)
}

// unseen is the failure of an attach for which a process's sockets cannot be listed.
func unseen(pid int, err error) error {
	return protocol.Errorf(protocol.CodeAttachFailed, "cannot look for the inspector of process %d: %v. Start it with --inspect and attach by port, or launch it under the debugger.", pid, err)
}

const withoutSignal = "Start it with --inspect and attach to that, or launch it under the debugger."

// ask notes the signal in the ledger, and then sends it.
func (l *ledger) ask(ctx context.Context) error {
	note := opening{Asked: time.Now(), PortsBefore: l.PortsBefore}
	before, err := listeners(ctx, l.pid)
	if ctx.Err() != nil {
		return notOpened(ctx, l.pid)
	}
	// An inspector that we could not find would stay open for good.
	if err != nil {
		return unseen(l.pid, err)
	}
	// An earlier signal may be opening the inspector just now.
	if !l.awaited() {
		note.PortsBefore = nil
		for _, socket := range before {
			note.PortsBefore = append(note.PortsBefore, socket.port)
		}
	}
	earlier := l.opening
	if err := l.write(note); err != nil {
		return protocol.Errorf(protocol.CodeAttachFailed, "cannot note that the inspector of process %d is to be closed again, so it was left alone: %v. Set %s to a folder that can be written to.", l.pid, err, tempVariable)
	}
	if err = askToOpen(ctx, l.pid); err != nil {
		_ = l.write(earlier)
	}
	return err
}

// newSockets returns those that may be an inspector which opened after the signal.
func (l *ledger) newSockets(ctx context.Context, pid int) ([]listener, error) {
	likely, err := likelyInspectors(ctx, pid)
	return slices.DeleteFunc(likely, func(socket listener) bool { return slices.Contains(l.PortsBefore, socket.port) }), err
}

func checkProcess(ctx context.Context, pid int) error {
	const next = "list_processes shows this user's Node processes."
	switch {
	case pid < 1 || pid > math.MaxInt32:
		return protocol.Errorf(protocol.CodeInvalidArg, "%d is not a process id. %s", pid, next)
	case pid == os.Getpid():
		return protocol.Errorf(protocol.CodeNotNode, "process %d is stepgate itself. %s", pid, next)
	case !isAlive(pid):
		return protocol.Errorf(protocol.CodeProcessNotFound, "there is no process %d. %s", pid, next)
	case !isOwn(ctx, pid):
		return protocol.Errorf(protocol.CodeOtherUser, "process %d belongs to another user. Run stepgate as that user, or start the program with --inspect and attach by port.", pid)
	}
	executable, err := processOf(pid).ExeWithContext(ctx)
	switch {
	case err != nil:
		return protocol.Errorf(protocol.CodeAttachFailed, "cannot tell what process %d runs: %v. Start the program with --inspect and attach by port.", pid, err)
	case !nodeName().MatchString(filepath.Base(executable)) && !RunsDeno(ctx, pid):
		return protocol.Errorf(protocol.CodeNotNode, "process %d runs %s, not Node, and was left alone. %s", pid, executable, next)
	case !sharesNetwork(pid):
		return protocol.Errorf(protocol.CodeAttachFailed, "process %d has a network of its own, as in a container, so its inspector is out of reach. Run stepgate there, or publish its --inspect port and attach to that.", pid)
	}
	return nil
}

func checkPortIsFree(ctx context.Context, pid int) error {
	port := configuredPort(nodeFlags(ctx, pid))
	holder, held, err := portHolder(ctx, port)
	if err != nil {
		return unseen(pid, err)
	}
	if !held || holder == pid {
		return nil
	}
	return protocol.Errorf(protocol.CodeAttachFailed, "process %d cannot open its inspector, because %s holds port %d. Free that port, or restart the program with --inspect-port=0.", pid, nameHolder(ctx, holder), port)
}

// nameHolder words what portHolder has found.
func nameHolder(ctx context.Context, pid int) string {
	if pid == 0 {
		return "another user's process"
	}
	return fmt.Sprintf("process %d (%s)", pid, commandOf(ctx, pid))
}

func notOpened(ctx context.Context, pid int) error {
	switch {
	case !isAlive(pid):
		return protocol.Errorf(protocol.CodeProcessNotFound, "process %d ended before its inspector opened. Start it again, or launch it under the debugger.", pid)
	case errors.Is(ctx.Err(), context.Canceled):
		return interrupted(ctx, "the inspector opened")
	}
	return protocol.Errorf(protocol.CodeAttachFailed, "process %d did not open its inspector in time. It may be stopped or blocked in a synchronous call, be the parent of node --watch or --test, or have its own SIGUSR1 handler, to which our signal then went. Try again when it runs, attach to its child, or restart it with --inspect.", pid)
}

// inspectorSearch looks for the inspector among one process's sockets, and asks none of them twice.
type inspectorSearch struct {
	asked []listener
	// failure is why the sockets could not be listed the last time.
	failure error
}

func (s *inspectorSearch) among(ctx context.Context, pid int, list func(context.Context, int) ([]listener, error)) (Endpoint, bool) {
	candidates, err := list(ctx, pid)
	// On macOS, the end of ctx kills the command that lists them.
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		s.failure = err
	}
	for _, socket := range candidates {
		if slices.Contains(s.asked, socket) {
			continue
		}
		s.asked = append(s.asked, socket)
		probe, cancel := context.WithTimeout(ctx, probeTimeout)
		endpoint, err := debugPort{host: socket.host, port: socket.port}.node(probe)
		cancel()
		if err == nil {
			return endpoint, true
		}
	}
	return Endpoint{}, false
}

// likelyInspectors returns those of a process's sockets that are not known to be its own servers.
func likelyInspectors(ctx context.Context, pid int) ([]listener, error) {
	if RunsDeno(ctx, pid) {
		return denoInspectors(ctx, pid)
	}
	fds, byLoop := offMainLoop(pid)
	// Listing sockets takes milliseconds, since the system goes through all that it has.
	if byLoop && len(fds) == 0 {
		return nil, nil
	}
	all, err := listeners(ctx, pid)
	if byLoop {
		return slices.DeleteFunc(all, func(l listener) bool { return !slices.Contains(fds, l.fd) }), err
	}
	port := configuredPort(nodeFlags(ctx, pid))
	return slices.DeleteFunc(all, func(l listener) bool { return port != 0 && l.port != port }), err
}
