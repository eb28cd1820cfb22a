package engine

import (
	"context"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/protocol"
)

// Traits says what a kind of program can do, where the engine must act differently.
type Traits struct {
	scripts.Traits
	// Runtime has the name for refusals, and what is to be refused.
	Runtime ability.Runtime
	// EvaluatesWhileHeld says that the runtime takes any call while it holds a script.
	// Otherwise it takes only those that set breakpoints, and its threads are Preinstallers.
	EvaluatesWhileHeld bool
	// CheapAsyncStacks says that async stacks cost so little that they are always on.
	CheapAsyncStacks bool
	// LoaderCatchesThrows says that the module loader catches what leaves a module's
	// top level, only to end the program with it. The runtime then predicts such a throw as caught.
	LoaderCatchesThrows bool
	// Reporters has parts of the names of files that call the program, and catch what it throws only to report that.
	// It needs LoaderCatchesThrows.
	Reporters []string
	// CatchesEveryThrow says that the runtime predicts no throw as uncaught, so that we must judge them all. It needs Reporters.
	CatchesEveryThrow bool
	// ForgetsSteps says that a step does not outlast the task that it began in, and so is lost at an await.
	ForgetsSteps bool
	// ParsesBeforeStart says that a launched program's first modules are parsed before they can be held.
	// It then halts before the first statement of any, with the reason Started.
	ParsesBeforeStart bool
	// ReportsEveryUncaught says that no program can keep an uncaught error from being reported.
	ReportsEveryUncaught bool
	// ImportsInEvaluation says that import() works in evaluated code.
	ImportsInEvaluation bool
	// HaltsPastConditions says that the runtime halts at a throw also in a statement whose breakpoint has a false condition.
	HaltsPastConditions bool
	// InheritsStrictMode says that code which is evaluated in a strict function's frame is strict too.
	InheritsStrictMode bool
	// UnmarkedEchoes says that the raw output which repeats a console call cannot be told from the rest.
	UnmarkedEchoes bool
	// HasNodeHooks says that the program has Node's own async_hooks, diagnostics channels and handles.
	HasNodeHooks bool
	// MapsCallSites says that the call sites which Error.prepareStackTrace is given have the original places.
	MapsCallSites bool
	// NoTarget is the message for a request that finds no thread in a live session.
	NoTarget string
}

// Program describes what a new session debugs.
type Program struct {
	// Kind is only a label for clients. Decide by Traits.
	Kind protocol.Kind
	// Launched is false for a program that was running before.
	Launched bool
	Traits   Traits
	Host     Host
}

// Host is a kind of program: it starts or finds one, hands its threads to [Session.Adopt], and leaves it.
type Host interface {
	// Terminate ends the program, also one that was attached to.
	Terminate(context.Context)
	// Close ends a launched program, and lets go of an attached one. It returns
	// a sentence about what it could not leave as it was found, or "".
	Close(context.Context) (left string)
}

// Spawner is a Host whose program starts processes that it may fail to debug.
type Spawner interface {
	// Undebugged returns a sentence on one of those, or "".
	Undebugged() string
}

// ThreadHost is a host's part of one target. What only some hosts can do is in
// the interfaces below, which a ThreadHost may implement too.
type ThreadHost interface {
	// Adopted is called first, before the debugger is enabled. It may run on a reader, and must not wait for a reply.
	// What must wait goes in settle, which may be nil, and runs before the target gets its points.
	Adopted(*Target) (settle func())
	// Fetch reads a source map that is not on this machine's disk.
	Fetch(ctx context.Context, location string) ([]byte, error)
}

// ModuleHolder holds the modules for which the runtime's own hold never fires.
// It does so with hooks: breakpoints in the loader, between compiling a module and running it.
type ModuleHolder interface {
	// HoldModules holds each module that has one of words in its name, text or map, and with
	// first also the next one. Without words it holds none. It is never called twice at once.
	// It reports tooEarly if it must be called again, since the loader is not there yet.
	HoldModules(ctx context.Context, words []string, first bool) (calls []backend.Pending, tooEarly bool)
	// HookAmong returns the hook that is one of those breakpoints, or nil.
	HookAmong(ctx context.Context, hit []backend.BreakpointID) *runcontrol.Hook
	// BreakInModule sets a breakpoint at the start of the module that the loader in that frame has compiled.
	BreakInModule(ctx context.Context, frameID string) backend.Reply[backend.BreakpointID]
}

// NameHolder belongs to a runtime that can hold only the scripts whose names it is told.
type NameHolder interface {
	// HoldNamed gives words, of which the file of each point and of the entry has one in its name or text.
	HoldNamed(words []string) backend.Pending
}

// Preinstaller puts the helper into every execution context before its first script, later ones too.
type Preinstaller interface {
	Preinstall() backend.Pending
}

// DocumentHost runs scripts in documents, whose addresses target rules judge.
type DocumentHost interface {
	// Documents returns the addresses of the documents that a script runs in, innermost first.
	Documents(context.Context, *scripts.Script) []string
}

// ConsoleHost has a console that reports some calls twice, and that stores its messages only while a debugger could come.
type ConsoleHost interface {
	// IsEcho sees every call in order, on the reader, and picks out the reports to leave out.
	IsEcho(*backend.ConsoleCall) bool
	// OwnsConsole reports whether the stored messages are there only because of us, and no other debugger shows them.
	OwnsConsole(context.Context) bool
	// DiscardConsole empties them, and frees their objects for every debugger. It does not wait.
	DiscardConsole()
}

// ProcessHost runs a thread of a process, which ends by itself when it runs out of work. No method waits but IsProcess.
type ProcessHost interface {
	// IsProcess reports whether this is the main thread of that process on this machine.
	IsProcess(pid int) bool
	WatchExit(ExitWatch) Undo
	// HoldStill stops the event loop until it is undone, and at most for that long.
	HoldStill(longest time.Duration) Undo
	// Linger makes a worker wait for us once its code has ended, as a main thread always does.
	Linger() Undo
}

// ExitWatch listens for a thread's exit event. That is the last moment at which
// one that ran out of work evaluates anything, or has its workers.
type ExitWatch struct {
	// Hold is the longest that the thread then stands still, and answers, until the watch is removed.
	Hold time.Duration
	// Signal, such as "SIGTERM", counts as an exit too unless the program handles it, and is sent again afterwards.
	Signal string
	// Exiting runs on the reader.
	Exiting func(Exit)
}

// Exit is what a thread says as it exits.
type Exit struct {
	Code, ParentPID int
	BySignal        bool
}

// Undo takes something out of a debuggee. It does not wait, and may be called twice.
type Undo func() backend.Pending

// IsProcess reports whether the target is the main thread of that process on this machine.
func (t *Target) IsProcess(pid int) bool {
	host, ok := t.Host.(ProcessHost)
	return ok && host.IsProcess(pid)
}

// Documents returns the addresses of the documents that a script runs in, innermost first, if it runs in any.
func Documents(ctx context.Context, script *scripts.Script) []string {
	if host, ok := TargetOf(script).Host.(DocumentHost); ok {
		return host.Documents(ctx, script)
	}
	return nil
}

// Permit returns why a client may not stop or run code in a script, or nil.
func Permit(ctx context.Context, script *scripts.Script, owner Owner) error {
	permit := TargetOf(script).Session.options.PermitPages
	if urls := Documents(ctx, script); permit != nil && len(urls) > 0 {
		return permit(owner, urls)
	}
	return nil
}

// Undebugged returns a sentence on a launched process that could not be attached to, or "".
func (s *Session) Undebugged() string {
	if host, ok := s.host.(Spawner); ok {
		return host.Undebugged()
	}
	return ""
}
