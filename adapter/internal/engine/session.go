// Package engine runs debug sessions: it attaches to targets, keeps their
// scripts, makes V8 match the breakpoints that clients wish for, and decides
// which pauses they see. It knows CDP and nothing of DAP.
//
// Each connection's reader applies events to memory in wire order. Whatever
// needs I/O runs in a goroutine of its own. Session.mu guards the state of a
// session and of its targets, and is never held across I/O.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/internal/confine"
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
	// NoDebugger leaves the Debugger domain off: nothing pauses, and no script is known.
	NoDebugger bool
	// MayRead, if set, confines the files that the session reads.
	MayRead func(path string) bool
	// Workspace is what files are opened through, so that no link leads out of it after MayRead has looked.
	Workspace confine.Root
	// PermitPages, if set, says why a client's breakpoints, filters and probes may not act in documents with those addresses.
	PermitPages func(owner Owner, urls []string) error
	// Observe gets every event, in order. It may run with the session locked,
	// so it must neither block nor call the session.
	Observe func(Event)
	// ExpandsLogs, if set, reports whether a client can open the objects of console calls.
	ExpandsLogs func() bool
	// Prepare, if set, is called for each new target before any of its code
	// runs. It may run on a connection's reader, and must not wait for a reply.
	Prepare func(*Target)
}

// debuggee is the part of a session that differs between Node and a browser.
type debuggee interface {
	// fetch reads a source map that is not on this machine's disk.
	fetch(ctx context.Context, from *Target, url string) ([]byte, error)
	// terminate ends the program, also one that was attached to.
	terminate(ctx context.Context)
	// close ends a launched program, and lets go of an attached one.
	close(ctx context.Context)
}

// Session is one program or page, with everything that it starts.
type Session struct {
	Kind protocol.Kind
	// Launched is false for a program that was running before.
	Launched bool
	Journal  Journal

	options  Options
	debuggee debuggee
	// global names our helper in the debuggee. It is random, so that two debuggers can share one.
	global string
	// realDir is the working folder without symbolic links.
	realDir string
	finder  *sourcemaps.Finder
	// hints counts the files named to finder, after which a failed search is worth repeating.
	hints atomic.Int64
	cache *cache
	// loading bounds the maps that are read at once.
	loading chan struct{}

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
	breakpoints breakpointSet
	probes      probeSet
	exceptions  map[Owner]ExceptionFilter
	entry       *Entry
	follower    Follower
	lastThread  int
	lastPause   int
	closing     bool
	end         *End
	// left is what Close could not put back.
	left string
}

// Owner identifies the client that a breakpoint or an exception filter belongs to.
type Owner any

// End says how a session's program went away.
type End struct {
	// ExitCode is nil when it is unknown.
	ExitCode *int
	// Reason is a clause such as "the program exited with 1".
	Reason string
	// Abrupt says that the program did not end by its own code, so that its last reports may be lost.
	Abrupt bool
}

// GlobalPrefix starts the name of each global that a session adds to a debuggee.
const GlobalPrefix = "__stepgate"

// maxParallelMapLoads keeps a page with thousands of modules from opening as many requests.
const maxParallelMapLoads = 8

func newSession(kind protocol.Kind, launched bool, options Options) *Session {
	realDir, err := filepath.EvalSymlinks(options.Files.Root)
	if err != nil {
		realDir = options.Files.Root
	}
	ctx, cancel := context.WithCancel(context.Background())
	return &Session{
		Kind:        kind,
		Launched:    launched,
		Journal:     newJournal(options),
		options:     options,
		global:      GlobalPrefix + strings.ToLower(rand.Text()[:5]),
		realDir:     realDir,
		finder:      sourcemaps.NewFinder(options.Files),
		cache:       newCache(),
		loading:     make(chan struct{}, maxParallelMapLoads),
		ctx:         ctx,
		cancel:      cancel,
		released:    make(chan struct{}),
		breakpoints: newBreakpointSet(),
		probes:      probeSet{posts: map[int]*post{}},
		exceptions:  map[Owner]ExceptionFilter{},
	}
}

// Dir returns the session's working folder, as it was given.
func (s *Session) Dir() string { return s.options.Files.Root }

// Release lets the program run. Until then, every target that waits for a debugger is held.
func (s *Session) Release() { s.releaseOnce.Do(func() { close(s.released) }) }

// Targets returns the live targets, oldest first.
func (s *Session) Targets() []*Target {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.targets)
}

// Root returns the first process or the selected page, which may have ended.
// It is nil until a launched command has started a Node process.
func (s *Session) Root() *Target {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.root
}

// Target returns the live target with that id. For none it returns the root,
// or the oldest target where the root has ended.
func (s *Session) Target(id protocol.TargetID) (*Target, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var known []string
	for _, t := range s.targets {
		if t.ID() == id || t.name == string(id) {
			return t, nil
		}
		known = append(known, cmp.Or(string(t.ID()), "null (the root)"))
	}
	switch {
	case s.end != nil:
		return nil, s.end.Err()
	case len(s.targets) == 0:
		return nil, protocol.Errorf(protocol.CodeTargetGone, "no Node process is running in this session right now; try again when one has started")
	case id == "" || id == protocol.RootTarget:
		return s.targets[0], nil
	}
	return nil, protocol.Errorf(protocol.CodeNotFound, "session_id %q is not a live target of this session. Live ones: %s", id, strings.Join(known, ", "))
}

// Ended returns nil while the program is there.
func (s *Session) Ended() *End {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end
}

// Err returns the failure of a request that needs the program.
func (e *End) Err() error {
	return protocol.Errorf(protocol.CodeTargetGone, "%s. Its logs stay readable until the session is closed; launch or attach again to go on", e.Reason)
}

func exited(code int) End {
	if signal, fatal := fatalStatuses[uint32(code)]; fatal {
		return End{ExitCode: &code, Reason: fmt.Sprintf("the program exited with %d, the status of %s", code, signal), Abrupt: true}
	}
	return End{ExitCode: &code, Reason: fmt.Sprintf("the program exited with %d", code)}
}

// fatalStatuses are those that a shell gives for a fatal signal, and Windows for a fatal exception.
var fatalStatuses = map[uint32]string{
	132: "a crash (SIGILL)", 133: "a crash (SIGTRAP)", 134: "a crash (SIGABRT)", 135: "a crash (SIGBUS)", 136: "a crash (SIGFPE)",
	137: "a kill (SIGKILL)", 139: "a crash (SIGSEGV)",
	0x80000003: "a crash (breakpoint)", 0xC0000005: "a crash (access violation)", 0xC00000FD: "a crash (stack overflow)", 0xC0000409: "a crash (abort)",
}

// finish records the first end that it is told of.
func (s *Session) finish(end End) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.end != nil {
		return
	}
	for _, t := range slices.Clone(s.targets) {
		s.forget(t)
	}
	s.end = &end
	s.options.Observe(Ended{end})
}

// Terminate ends the program and keeps the session's journal.
func (s *Session) Terminate(ctx context.Context) { s.debuggee.terminate(ctx) }

// closeTimeout bounds the clean-up in a debuggee that has stopped answering.
const closeTimeout = 5 * time.Second

// Close ends a launched program. An attached one is resumed, and left without
// our breakpoints and globals. Close waits for that, also when called twice.
func (s *Session) Close() {
	s.closeOnce.Do(func() {
		s.mu.Lock()
		s.closing = true
		s.mu.Unlock()
		ctx, cancel := context.WithTimeout(s.ctx, closeTimeout)
		defer cancel()
		s.debuggee.close(ctx)
		s.cancel()
		s.finish(End{Reason: "the session was closed"})
	})
}

// LeftBehind returns a sentence about what Close could not leave as it was found, or "".
func (s *Session) LeftBehind() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.left
}

func (s *Session) isClosing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closing
}

// stopAdopting lets every later target run undebugged, and returns the connections to the present workers.
func (s *Session) stopAdopting() (workers []*cdp.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = true
	for _, t := range s.targets {
		if t.Type == TypeWorker {
			workers = append(workers, t.CDP)
		}
	}
	return workers
}

// spawn runs work in a goroutine whose panic must not take down every other session.
func (s *Session) spawn(work func()) {
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				s.options.Logger.Error("panic in a session", zap.Any("cause", cause), zap.Stack("stack"))
			}
		}()
		work()
	}()
}

// each runs work for every live target at once, and waits for all of it or for ctx.
func (s *Session) each(ctx context.Context, work func(*Target)) {
	targets := s.Targets()
	done := make(chan struct{}, len(targets))
	for _, t := range targets {
		s.spawn(func() {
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
