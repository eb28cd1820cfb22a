package node

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"sync"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/watchdog"
)

// An attachment's guard is a watchdog that holds a copy of the socket, so that the
// program sees no hang-up if we are killed, and that then withdraws in our place.

// detachWatchdogFlag is the only argument of this executable when it runs as that watchdog.
const detachWatchdogFlag = "--stepgate-detach"

// guardNote is what the watchdog is told.
type guardNote struct {
	attachmentState
	// Connected says that it has been given the socket.
	Connected bool
	// Workers holds the ids of their inspector sessions.
	Workers []string
}

// postGuard replaces the watchdog by one that knows the present state. There is none
// where the connection is encrypted, or this is the watchdog. One that cannot be given the
// socket connects anew, which it does only to an inspector that a stepgate opened.
func (a *attachment) postGuard() {
	if a.logger == nil || a.conn != nil && a.conn.Socket() == nil {
		return
	}
	if !watchdog.SharesSockets && (a.PID == 0 || a.guard.Load() != nil) {
		return
	}
	job := watchdog.Job{Args: []string{detachWatchdogFlag}, Note: a.note(nil)}
	var err error
	if a.conn != nil && watchdog.SharesSockets {
		var socket *os.File
		if socket, err = watchdog.Share(a.conn.Socket()); err == nil {
			defer func() { _ = socket.Close() }()
			job.Files = []*os.File{socket}
		}
	}
	var next *watchdog.Watchdog
	if err == nil {
		next, err = watchdog.Start(job)
	}
	if err != nil {
		a.logger.Debug("nothing will detach from the program if stepgate is killed", zap.Error(err))
	}
	if previous := a.guard.Swap(next); previous != nil {
		previous.Dismiss()
	}
}

// noteWorkers tells the watchdog of the process's workers. It may run on the connection's reader.
func (a *attachment) noteWorkers(ids []string) {
	if guard := a.guard.Load(); guard != nil {
		guard.Note(a.note(ids))
	}
}

func (a *attachment) note(workers []string) string {
	text, _ := json.Marshal(guardNote{a.attachmentState, a.conn != nil && watchdog.SharesSockets, workers})
	return string(text)
}

// dismissGuard must come before a hang-up can reach the program.
func (a *attachment) dismissGuard() {
	if guard := a.guard.Load(); guard != nil {
		guard.Dismiss()
	}
}

// RunDetachWatchdog returns at once, unless this process was started as the watchdog of
// an attachment. Then it withdraws, which takes as long as the program does not answer, and exits.
func RunDetachWatchdog() {
	if len(os.Args) != 2 || os.Args[1] != detachWatchdogFlag {
		return
	}
	var note guardNote
	if json.Unmarshal([]byte(watchdog.LastNote()), &note) == nil {
		ctx, a := context.Background(), &attachment{attachmentState: note.attachmentState}
		var workers []*cdp.Session
		if note.Connected {
			a.conn, workers = inherit(ctx, os.NewFile(3, "socket"), note)
		}
		_, _ = a.leave(ctx, workers)
	}
	os.Exit(0)
}

// inherit takes over a connection and its workers. The connection is nil if it cannot.
func inherit(ctx context.Context, file *os.File, note guardNote) (conn *cdp.Conn, workers []*cdp.Session) {
	socket, err := net.FileConn(file)
	if err != nil {
		return nil, nil
	}
	_ = file.Close()
	if conn, err = cdp.Inherit(ctx, socket); err != nil {
		return nil, nil
	}
	process := conn.Root()
	stopHolding := func() { _ = process.Call(ctx, "NodeWorker.enable", cdp.Params{"waitForDebuggerOnStart": false}, nil) }
	// An inspector that is closing answers no call, and Node blocks until we hang up. Its farewell may have been read already.
	unanswered, answered := context.WithCancel(ctx)
	go func() {
		if launch.AwaitClosed(unanswered, note.Endpoint) {
			conn.Close()
		}
	}()
	stopHolding()
	answered()
	release := func(_ *workerEvent, worker *cdp.Conn) { worker.Root().Send("Runtime.runIfWaitingForDebugger", nil) }
	tunnels := newWorkerTunnels(process, release, func([]string) {})
	var silencing sync.WaitGroup
	for _, id := range note.Workers {
		worker := tunnels.connect(id).Root()
		silencing.Go(func() { silenceWorker(ctx, worker, func(cdp.Sender) {}) })
	}
	silencing.Wait()
	for _, id := range note.Workers {
		tunnels.close(id)
	}
	// This gives each worker a new session, also one that started after the last note and is held. The second reply follows its release.
	process.Send("NodeWorker.disable", nil)
	stopHolding()
	stopHolding()
	return conn, tunnels.sessions()
}
