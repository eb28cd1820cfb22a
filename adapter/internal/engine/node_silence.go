package engine

import (
	"context"
	"sync"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"stepgate/adapter/internal/cdp"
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
)

// silenceProcess resumes a process and its workers, calls undo for each, and stops all their
// events. Nobody else can send to them afterwards. Before a hang-up the caller must
// still wait for the answers. loopTurned says that the main thread was seen to run its event loop.
func silenceProcess(ctx context.Context, conn *cdp.Conn, workers []*cdp.Session, undo func(cdp.Sender)) (loopTurned bool) {
	process := conn.Root().Seal()
	process.Send("NodeWorker.enable", cdp.Params{"waitForDebuggerOnStart": false})
	var silencing sync.WaitGroup
	for _, worker := range workers {
		silencing.Go(func() { silenceWorker(ctx, worker, undo) })
	}
	loopTurned = silenceThread(ctx, process, undo)
	silencing.Wait()
	process.Send("NodeWorker.disable", nil)
	process.Send("NodeRuntime.disable", nil)
	process.Send("NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": false})
	return loopTurned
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
		Result           runtime.RemoteObject
		ExceptionDetails *runtime.ExceptionDetails
	}
	err := thread.Send("Runtime.evaluate", cdp.Params{
		"expression": "(flag=>(setImmediate(setImmediate,()=>{flag.turned=true}),flag))({})" + cdp.OwnScript, "silent": true, "disableBreaks": true,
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
