package values

import (
	"context"
	"errors"
	"time"

	"stepgate/adapter/internal/backend"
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
	Value *backend.Value
	Threw bool
}

// RunTask runs a task in the global scope.
func (r *Realm) RunTask(ctx context.Context, task Task) (TaskResult, error) {
	how := backend.Evaluation{Code: task.Code + backend.OwnScript, Context: task.ContextID, AsProgram: true, REPL: task.TopLevelAwait, Timeout: task.Timeout}
	if task.Console {
		how.Await, how.ConsoleAPI, how.Group = true, true, taskGroup
	}
	result, err := r.runtime.Evaluate(how).Result(ctx)
	if err == nil && result.Exception == nil && result.Value.Subtype == "promise" {
		// In REPL mode, V8 waits for what the code awaits, and not for the promise that it gives.
		result, err = r.runtime.Await(result.Value.ObjectID).Result(ctx)
	}
	if errors.Is(err, backend.ErrTerminated) {
		err = ErrTimeout
	}
	if result.Exception != nil {
		return TaskResult{Value: result.Exception.Value, Threw: true}, err
	}
	return TaskResult{Value: &result.Value}, err
}

// ReleaseTasks lets go of the results of all tasks so far.
func (r *Realm) ReleaseTasks() { r.runtime.ReleaseGroup(taskGroup) }
