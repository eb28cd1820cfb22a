package node

import (
	"context"
	"sync"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
)

// Node can crash at a hang-up in two ways. Its inspector's thread writes to a
// socket that is gone, if a reply or an event is on its way just then. And it
// serves the hang-up in an interrupt, also in the middle of reporting a console
// call or a hit, and then goes on with that report. So a process is silenced first.

const (
	// unwindTimeout is for a thread that is too busy to reach its event loop. It has long left any report by then.
	unwindTimeout = 500 * time.Millisecond
	// workerSilenceTimeout is for a worker in a blocking call, which does what it was sent when it wakes.
	workerSilenceTimeout = time.Second
	// workerStartTimeout is for a worker that another debugger holds.
	workerStartTimeout = 3 * time.Second
)

// silenceProcess resumes a process and its workers, takes out what is named after global, and stops all their
// events. Nobody else can send to them afterwards. Before a hang-up the caller must
// still wait for the answers. loopTurned says that the main thread was seen to run its event loop.
func silenceProcess(ctx context.Context, conn *cdp.Conn, workers []*cdp.Session, global string) (loopTurned bool) {
	undo := func(thread cdp.Sender) { exitJS.call(thread, "undoAll", global) }
	process := conn.Root().Seal()
	process.Send("NodeWorker.enable", cdp.Params{"waitForDebuggerOnStart": false})
	var silencing sync.WaitGroup
	for _, worker := range workers {
		silencing.Go(func() { silenceWorker(ctx, worker, undo) })
	}
	loopTurned = silenceThread(ctx, process, undo)
	silencing.Wait()
	if loopTurned {
		awaitStartingWorkers(ctx, process, global)
	}
	exitJS.call(process, "undoAll", workerWatch(global))
	process.Send("NodeWorker.disable", nil)
	process.Send("NodeRuntime.disable", nil)
	process.Send("NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": false})
	return loopTurned
}

// workerWatch names the watch of new workers, which outlasts the rest of a session's code.
func workerWatch(global string) string { return global + "w" }

// awaitStartingWorkers waits until no worker is between its creation, at which it is told
// to wait for a debugger, and its start, at which we hear of it and can let it go.
func awaitStartingWorkers(ctx context.Context, process cdp.Sender, global string) {
	for end := time.Now().Add(workerStartTimeout); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		var starting bool
		if resultOf(ctx, exitJS.call(process, "startingWorkers", workerWatch(global)), &starting) != nil || !starting {
			return
		}
	}
}

func silenceWorker(ctx context.Context, worker *cdp.Session, undo func(cdp.Sender)) {
	ctx, cancel := context.WithTimeout(ctx, workerSilenceTimeout)
	defer cancel()
	silenceThread(ctx, worker.Seal(), undo)
}

func silenceThread(ctx context.Context, thread cdp.Sender, undo func(cdp.Sender)) (loopTurned bool) {
	thread.Send("Debugger.disable", nil)
	thread.Send("Runtime.runIfWaitingForDebugger", nil)
	thread.Send("HeapProfiler.disable", nil)
	thread.Send("Profiler.disable", nil)
	undo(thread)
	thread.Send("Runtime.disable", nil)
	return awaitLoopTurn(ctx, thread)
}

// awaitLoopTurn waits until the thread has been all the way round its event loop. It
// asks again and again, since a wait for a promise would leave a reply outstanding.
func awaitLoopTurn(ctx context.Context, thread cdp.Sender) bool {
	var flag struct {
		Result           backend.Value
		ExceptionDetails *struct{}
	}
	err := thread.Send("Runtime.evaluate", cdp.Params{
		"expression": "(flag=>(setImmediate(setImmediate,()=>{flag.turned=true}),flag))({})" + backend.OwnScript, "silent": true, "disableBreaks": true,
	}).Wait(ctx, &flag)
	if err != nil || flag.ExceptionDetails != nil {
		return false
	}
	for pause, end := time.Millisecond/4, time.Now().Add(unwindTimeout); time.Now().Before(end); pause *= 2 {
		// This runs no script. Another debugger could hold one, and Node can hang for good in a pause within a call.
		var flagged struct{ Result []struct{ Name string } }
		if thread.Send("Runtime.getProperties", cdp.Params{"objectId": flag.Result.ObjectID, "ownProperties": true}).Wait(ctx, &flagged) != nil {
			return false
		}
		if len(flagged.Result) > 0 {
			return true
		}
		time.Sleep(pause)
	}
	return false
}

// hangUpOnLaunched leaves a process that is about to be ended, so that it gets to handle that
// signal. It does not wait for the event loop, which a paused program should not get to run.
func hangUpOnLaunched(ctx context.Context, conn *cdp.Conn) {
	process := conn.Root().Seal()
	for _, domain := range []string{"NodeWorker", "NodeRuntime", "HeapProfiler", "Runtime", "Debugger"} {
		process.Send(domain+".disable", nil)
	}
	conn.CloseWhenAnswered(ctx)
}
