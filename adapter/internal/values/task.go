package values

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"stepgate/adapter/internal/cdp"
)

// taskGroup holds the objects that tasks give or throw.
const taskGroup = "stepgate-trigger"

// Task is code that runs as if it were the program's own. Unlike under Evaluate, V8 stops at its throws.
type Task struct {
	Code string
	// ContextID is 0 for the target's main context.
	ContextID int
	// Console gives the code the console's functions, waits for a promise that
	// it gives, and keeps its result until ReleaseTasks.
	Console       bool
	TopLevelAwait bool
	// Timeout, if set, stops code that still runs, and RunTask then fails with ErrTimeout.
	Timeout time.Duration
}

// TaskResult is what a task gave, or with Threw what it threw.
type TaskResult struct {
	Value *Remote
	Threw bool
}

// Is reports whether the task gave that string.
func (r TaskResult) Is(text string) bool { return !r.Threw && string(r.Value.Value) == Literal(text) }

type taskReply struct {
	Result           runtime.RemoteObject
	ExceptionDetails *runtime.ExceptionDetails
}

// RunTask runs a task in the global scope.
func (r *Realm) RunTask(ctx context.Context, task Task) (TaskResult, error) {
	params := cdp.Params{"expression": task.Code + cdp.OwnScript}
	if task.Console {
		params["awaitPromise"], params["includeCommandLineAPI"], params["objectGroup"] = true, true, taskGroup
	}
	if task.ContextID != 0 {
		params["contextId"] = task.ContextID
	}
	if task.TopLevelAwait {
		params["replMode"] = true
	}
	if task.Timeout > 0 {
		params["timeout"] = task.Timeout.Milliseconds()
	}
	var reply taskReply
	err := r.session.Call(ctx, "Runtime.evaluate", cdp.Alone(params), &reply)
	if promise := reply.Result; err == nil && reply.ExceptionDetails == nil && promise.Subtype == "promise" {
		// In REPL mode, V8 waits for what the code awaits, and not for the promise that it gives.
		reply = taskReply{}
		err = r.session.Call(ctx, "Runtime.awaitPromise", cdp.Params{"promiseObjectId": promise.ObjectID}, &reply)
	}
	if refused, ok := errors.AsType[*cdp.Error](err); ok && strings.Contains(refused.Message, "terminated") {
		err = ErrTimeout
	}
	if reply.ExceptionDetails != nil {
		return TaskResult{Value: reply.ExceptionDetails.Exception, Threw: true}, err
	}
	return TaskResult{Value: &reply.Result}, err
}

// ReleaseTasks lets go of the results of all tasks so far.
func (r *Realm) ReleaseTasks() {
	r.session.Send("Runtime.releaseObjectGroup", cdp.Params{"objectGroup": taskGroup})
}
