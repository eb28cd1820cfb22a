// Package guest says how the processes of a runtime other than Node join a launch.
// Any command may start one, at any depth, so every launch prepares for every such host.
package guest

import (
	"context"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/launch"
)

// Launch is a command that is about to start.
type Launch struct {
	Session *engine.Session
	Options engine.Options
	// Spec may be changed, and its maps are not nil. A host adds the variables by which its runtime finds it.
	Spec *launch.NodeSpec
	// Dir is the launch's temporary folder. Other users may reach a file in it by name.
	Dir string
	// Join takes a process that waits for its debugger. It blocks until the launch has taken it, and reports
	// false if that has ended. The host must then let the process run.
	Join func(Process) bool
	// Meet adds a function that is called with each process of the launch, while that is held. It must not wait.
	Meet func(func(*engine.Target, launch.Inspector))
	// Tools names the main scripts of Node processes that only serve the runtime, by the ends of their paths. See engine.TargetSpec.Tool.
	Tools func(scripts ...string)
}

// Host prepares a launch for its runtime. leave, which may be nil, is called once the whole tree has ended.
type Host func(context.Context, Launch) (leave func(), err error)

// Process is a held process that its host has connected to.
type Process struct {
	// Inspector gives its PID, and its main script as Node's would.
	launch.Inspector
	// Adopt calls Session.Adopt, with the runtime's own Traits and a ThreadHost that is a Thread.
	// The launch then calls LetRun. If Adopt returns nil, the host has let the process run.
	Adopt func(root bool) *engine.Target
}

// Thread is a guest's part of a process's main thread.
type Thread interface {
	engine.ThreadHost
	// HangUp lets the process run on without a debugger. It is called when the
	// target has ended, and before the tree is sent SIGTERM, so perhaps twice.
	HangUp(context.Context)
}

// Drafter is the ThreadHost of a Node process, which can compile the draft of a text that another runtime is about to get.
type Drafter interface {
	// CompileScript is rewrite.Arriving.Compile.
	CompileScript(ctx context.Context, text string, keep bool) (id string, err error)
}
