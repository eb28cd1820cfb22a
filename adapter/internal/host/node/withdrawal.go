package node

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/watchdog"
)

// An attachment is our hold on a Node process that was running before we came. It
// knows no session or target. From the moment it exists, withdraw is the one way
// out, however far the attach has come: it takes our code out of the program, waits
// until the program has nothing more to say, and then hangs up or closes the
// inspector. If we are killed, or the program is too busy, a watchdog does the same.
type attachment struct {
	// logger is nil in the watchdog, which has no guard of its own.
	logger *zap.Logger
	// conn is nil until we are connected.
	conn *cdp.Conn
	// guard is nil where there can be no watchdog.
	guard atomic.Pointer[watchdog.Watchdog]
	// attachmentState does not change once we are connected.
	attachmentState

	once sync.Once
	left string
}

// attachmentState is all that a watchdog needs besides the socket.
type attachmentState struct {
	// Global starts the name of everything that we put into the program.
	Global string
	// PID is 0 if the process is known only by an inspector that its user opened.
	PID      int
	Endpoint launch.Endpoint
}

// connect connects to a process by its PID, or else to its Endpoint. The caller must withdraw, also after a failure.
func (a *attachment) connect(ctx context.Context) error {
	if a.PID == 0 {
		a.PID = launch.OpenedIn(a.Endpoint)
		return a.dial(ctx, a.Endpoint)
	}
	a.postGuard()
	// The handshake is not given up halfway, since only a connection can close the inspector.
	return launch.OpenByPID(ctx, a.PID, func(endpoint launch.Endpoint) error { return a.dial(context.WithoutCancel(ctx), endpoint) })
}

func (a *attachment) dial(ctx context.Context, endpoint launch.Endpoint) error {
	conn, err := v8.Dial(ctx, endpoint.URL)
	if err == nil {
		a.conn, a.Endpoint = conn, endpoint
		a.postGuard()
	}
	return err
}

// withdraw leaves the program and those of its workers, and returns a sentence about what is
// not as we found it, if anything. What takes longer than patience is finished in the background.
// It may be called twice.
func (a *attachment) withdraw(patience time.Duration, workers []*cdp.Session) (left string) {
	a.once.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		var err error
		if a.left, err = a.leave(ctx, workers); err == nil {
			a.dismissGuard()
			return
		}
		a.left = "the program does not answer in time, and may be blocked, stopped or very busy. "
		guard := a.guard.Load()
		if guard == nil || a.conn != nil && !watchdog.SharesSockets {
			a.left += "If stepgate still runs when it does, stepgate detaches then, and closes an inspector that it opened"
			go func() {
				_, _ = a.leave(context.Background(), workers)
				a.dismissGuard()
			}()
			return
		}
		a.left += "A background process detaches when it does, and closes an inspector that stepgate opened"
		// The watchdog has the socket too, so the program sees no hang-up. We must stop reading before it starts.
		if a.conn != nil {
			a.conn.Close()
		}
		guard.RunNow()
	})
	return a.left
}

// leave fails only if ctx ends. It has not hung up then, and can be called again.
func (a *attachment) leave(ctx context.Context, workers []*cdp.Session) (left string, err error) {
	if a.connected() {
		if left, done, err := a.leaveConnection(ctx, workers); done || err != nil {
			return left, err
		}
	}
	if a.PID == 0 {
		return "", nil
	}
	// Our signal may have opened the inspector before we gave up, or may yet.
	err = launch.AwaitOpened(ctx, a.PID, func(endpoint launch.Endpoint) { _ = a.dial(context.WithoutCancel(ctx), endpoint) })
	if err == nil && a.connected() {
		left, _, err = a.leaveConnection(ctx, nil)
	}
	return left, err
}

func (a *attachment) connected() bool {
	if a.conn == nil {
		return false
	}
	select {
	case <-a.conn.Done():
		return false
	default:
		return true
	}
}

// leaveConnection is not done if the connection ended from the other side.
func (a *attachment) leaveConnection(ctx context.Context, workers []*cdp.Session) (left string, done bool, err error) {
	process := a.conn.Root().Seal()
	// Workers are out of reach by the time the inspector closes.
	if len(workers) > 0 && a.ownsConsole(ctx) {
		for _, worker := range workers {
			discardConsole(worker.Seal())
		}
	}
	loopTurned := silenceProcess(ctx, a.conn, workers, a.Global)
	if err := a.conn.AwaitAnswers(ctx); err != nil || !a.connected() {
		return "", false, err
	}
	if a.PID == 0 {
		a.hangUp()
		return "", true, nil
	}
	var found launch.Standing
	closed, err := launch.Leave(ctx, a.PID, a.Endpoint, func(standing launch.Standing) error {
		if found = standing; standing.Alone {
			// Whatever else bears our prefix is from a stepgate that was killed together with its watchdog.
			exitJS.call(process, "undoAbandoned", engine.GlobalPrefix)
		}
		if standing.Alone && standing.Opened {
			discardConsole(process)
			// No reply comes: the socket closes.
			nodeJS.call(process, "closeInspector", !loopTurned)
		}
		err := a.conn.AwaitAnswers(ctx)
		if err == nil {
			a.hangUp()
		}
		return err
	})
	switch {
	case closed || !found.Opened:
	case found.Alone:
		left = "the inspector that stepgate opened did not close; attach and leave once more to close it"
	default:
		left = "the inspector that stepgate opened stays open, since another debugger is connected; the last stepgate to leave closes it"
	}
	return left, true, err
}

// hangUp needs a connection that is silent.
func (a *attachment) hangUp() {
	a.dismissGuard()
	a.conn.Close()
}
