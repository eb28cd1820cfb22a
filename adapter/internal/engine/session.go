// Package engine runs debug sessions. It adopts the threads that a host finds,
// places the session's points in them, and carries out what run control decides.
// It knows no protocol, neither a runtime's nor a client's.
//
// Each connection's reader applies events to memory in wire order. Whatever
// needs a reply runs in another goroutine. Session.mu guards the state of a
// session and of its targets. It is never held while waiting for a runtime, or
// while a sink, a host or the observer is called.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/confine"
	"stepgate/adapter/internal/engine/announce"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

// Options configures a session.
type Options struct {
	Logger   *zap.Logger
	Sequence *journal.Sequence
	// HitBuffer is how many logpoint hits the journal keeps.
	HitBuffer int
	// Files says where sources are. Its Root is the session's working folder.
	Files     sourcemaps.FinderOptions
	SkipFiles []string
	// ContinueOnAttach passes over the pause of a program that was started with --inspect-brk.
	ContinueOnAttach bool
	// CompileLogpoints has those of a launched program compiled into its scripts, if they are set before it runs.
	CompileLogpoints bool
	// NoDebugger leaves the debugger off: nothing pauses, and no script is known.
	NoDebugger bool
	// LazyDebugger leaves the debugger off in each thread of a launched program until something there needs it.
	LazyDebugger bool
	// CompileProbes says that a launched program is about to get points with a Compiler, for a host that must prepare for them.
	CompileProbes bool
	// Pass, if set, rewrites whole scripts as they load. It is for a launch with NoDebugger.
	Pass *rewrite.Pass
	// MayRead, if set, confines the files that the session reads.
	MayRead func(path string) bool
	// Workspace is what files are opened through, so that no link leads out of it after MayRead has looked.
	Workspace confine.Root
	// PermitPages, if set, says why a client's breakpoints, filters and probes may not act in documents with those addresses.
	PermitPages func(owner Owner, urls []string) error
	// Observe gets every event, one at a time and in order. It may run on a reader,
	// so it must not block, and may only read from the session.
	Observe func(Event)
	// ExpandsLogs, if set, reports whether a client can open the objects of console calls.
	ExpandsLogs func() bool
	// Prepare, if set, is called for each new target before any of its code
	// runs. It may run on a connection's reader, and must not wait for a reply.
	Prepare func(*Target)
}

// Session is one program or page, with everything that it starts.
type Session struct {
	Kind protocol.Kind
	// Launched is false for a program that was running before.
	Launched bool
	Traits   Traits
	Project  *scripts.Project
	Journal  Journal

	options Options
	host    Host
	// global names our helper in the debuggee. It is random, so that two debuggers can share one.
	global  string
	binding *binding.Points
	events  *announce.Queue[Event]
	// arrivals knows the scripts that were rewritten on their way to any of the targets.
	arrivals rewrite.Arrivals

	// ctx ends when the session is closed.
	ctx    context.Context
	cancel context.CancelFunc
	// released is closed when the clients are configured and held targets may run.
	released    chan struct{}
	releaseOnce sync.Once
	closeOnce   sync.Once

	mu      sync.Mutex
	targets []*Target
	root    *Target
	// focus is the target that was last stepped.
	focus       *Target
	points      pointSet
	breakpoints breakpointIDs
	exceptions  map[Owner]ExceptionFilter
	entry       *Entry
	follower    Follower
	lastThread  int
	lastPause   int
	closing     bool
	// eager is set once NeedDebuggers has been called.
	eager bool
	end   *End
	// runtimes has that of each target so far, by name.
	runtimes map[string]ability.Runtime
	// left is what Close could not put back.
	left string
}

// Owner identifies the client that a breakpoint or an exception filter belongs to.
type Owner any

// GlobalPrefix starts the name of each global that a session adds to a debuggee.
const GlobalPrefix = backend.GlobalPrefix

// patience is how long an answer waits for a busy target, before it is given without.
const patience = scripts.Patience

// NewSession returns a session without targets, for a host to fill.
func NewSession(program Program, options Options) *Session {
	s := &Session{
		Kind: program.Kind, Launched: program.Launched, Traits: program.Traits, Journal: newJournal(options),
		options: options, host: program.Host, global: GlobalPrefix + strings.ToLower(rand.Text()[:5]), events: announce.NewQueue(options.Observe),
		released: make(chan struct{}), points: newPointSet(), exceptions: map[Owner]ExceptionFilter{}, runtimes: map[string]ability.Runtime{},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.Project = scripts.NewProject(s.ctx, scripts.Options{
		Traits: s.Traits.Traits, Files: options.Files, SkipFiles: options.SkipFiles, MayRead: options.MayRead, Global: s.global, Sets: s.scriptSets, Spawn: s.Spawn,
	})
	s.binding = binding.NewPoints(s.Project, s.global)
	return s
}

// scriptSets returns those of the live targets, or the root's when the program has ended.
func (s *Session) scriptSets() (sets []*scripts.Set) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.targets {
		sets = append(sets, t.Scripts)
	}
	if len(sets) == 0 && s.root != nil {
		sets = append(sets, s.root.Scripts)
	}
	return sets
}

// Global returns the name of our helper in the debuggee.
func (s *Session) Global() string { return s.global }

// Context ends when the session is closed.
func (s *Session) Context() context.Context { return s.ctx }

// Release lets the program run. Until then, every target that waits for a debugger is held.
func (s *Session) Release() { s.releaseOnce.Do(func() { close(s.released) }) }

// Targets returns the live targets, oldest first.
func (s *Session) Targets() []*Target {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.targets)
}

// Root returns the first process or the selected page, which may have ended.
// It is nil until a launched command has started a process that can be debugged.
func (s *Session) Root() *Target {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.root
}

// Dethrone makes the root an ordinary target, for a host that is about to adopt another root.
func (s *Session) Dethrone() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dethrone()
}

func (s *Session) dethrone() {
	if s.root != nil {
		s.root.isRoot.Store(false)
	}
}

// Target returns the live target with that id. For none it returns the root,
// or the oldest target where the root has ended.
func (s *Session) Target(id protocol.TargetID) (*Target, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var known []string
	for _, t := range s.targets {
		if t.ID() == id || t.Name == string(id) {
			return t, nil
		}
		known = append(known, cmp.Or(string(t.ID()), "null (the root)"))
	}
	switch {
	case s.end != nil:
		return nil, s.end.Err()
	case len(s.targets) == 0:
		return nil, protocol.Errorf(protocol.CodeTargetGone, "%s", s.Traits.NoTarget)
	case id == "" || id == protocol.RootTarget:
		return s.targets[0], nil
	}
	return nil, protocol.Errorf(protocol.CodeNotFound, "session_id %q is not a live target of this session. Live ones: %s", id, strings.Join(known, ", "))
}

// StopAdopting makes Adopt refuse every later thread.
func (s *Session) StopAdopting() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = true
}

// Terminate ends the program and keeps the session's journal.
func (s *Session) Terminate(ctx context.Context) { s.host.Terminate(ctx) }

// CloseTimeout bounds the clean-up in a debuggee that has stopped answering.
const CloseTimeout = 5 * time.Second

// Close ends a launched program. An attached one is resumed, and left without
// our breakpoints and globals. Close waits for that, also when called twice.
func (s *Session) Close() {
	s.closeOnce.Do(func() {
		s.StopAdopting()
		ctx, cancel := context.WithTimeout(s.ctx, CloseTimeout)
		defer cancel()
		left := s.host.Close(ctx)
		s.mu.Lock()
		s.left = left
		s.mu.Unlock()
		s.cancel()
		s.Finish(End{Reason: "the session was closed"})
	})
}

// LeftBehind returns a sentence about what Close could not leave as it was found, or "".
func (s *Session) LeftBehind() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.left
}

// Abandon takes the place of Close for a host that has failed to start the session, and has cleared up by itself.
func (s *Session) Abandon() { s.cancel() }

// Spawn runs work in a goroutine whose panic must not take down every other session.
func (s *Session) Spawn(work func()) {
	go func() {
		defer s.survivePanic()
		work()
	}()
}

// survivePanic must be deferred.
func (s *Session) survivePanic() {
	if cause := recover(); cause != nil {
		s.options.Logger.Error("panic in a session", zap.Any("cause", cause), zap.Stack("stack"))
	}
}

// Each runs work for every live target at once, and waits for all of it or for ctx.
func (s *Session) Each(ctx context.Context, work func(*Target)) {
	targets := s.Targets()
	done := make(chan struct{}, len(targets))
	for _, t := range targets {
		s.Spawn(func() {
			defer func() { done <- struct{}{} }()
			work(t)
		})
	}
	for range targets {
		select {
		case <-done:
		case <-ctx.Done():
			return
		}
	}
}
