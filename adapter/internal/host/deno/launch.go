package deno

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
	"stepgate/sourcemaps"
)

const (
	// The pause between two looks at the tree grows from firstLook to slowestLook while nothing happens.
	firstLook   = 4 * time.Millisecond
	slowestLook = 250 * time.Millisecond
)

// search finds the programs of one launch. A held Deno cannot announce itself: its banner may go
// to any parent, and none of our code runs in it. So once a command has named Deno, the tree is watched.
type search struct {
	guest.Launch
	// again makes the looks frequent again.
	again chan struct{}
	// preloads says that each program first waits in our preload, before it loads any module.
	preloads bool

	// The rest belongs to run.
	processes map[int]*process
}

// process is one Deno. It runs one program, or one for each test file and each restart.
type process struct {
	port launch.Endpoint
	seen map[string]bool
}

// Expect is a guest.Host.
func Expect(_ context.Context, l guest.Launch) (leave func(), err error) {
	l.Spec.Guests[Runtime.Name] = ""
	s := &search{Launch: l, again: make(chan struct{}, 1), processes: map[int]*process{}}
	if s.preloads, err = addPreload(l); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(l.Session.Context())
	var once sync.Once
	l.Spec.Sighted[Runtime.Name] = func(members func() []int) {
		once.Do(func() { l.Session.Spawn(func() { s.run(ctx, members) }) })
		s.hurry()
	}
	return cancel, nil
}

func (s *search) hurry() {
	select {
	case s.again <- struct{}{}:
	default:
	}
}

func (s *search) run(ctx context.Context, members func() []int) {
	for pause := firstLook; ; pause = min(pause*5/4, slowestLook) {
		select {
		case <-ctx.Done():
			return
		case <-s.again:
			pause = firstLook
		case <-time.After(pause):
		}
		pids := members()
		maps.DeleteFunc(s.processes, func(pid int, _ *process) bool { return !slices.Contains(pids, pid) })
		for _, pid := range pids {
			s.look(ctx, pid)
		}
	}
}

func (s *search) look(ctx context.Context, pid int) {
	p := s.processes[pid]
	if p == nil {
		if !launch.RunsDeno(ctx, pid) {
			return
		}
		p = &process{seen: map[string]bool{}}
		s.processes[pid] = p
		s.hurry()
	}
	if p.port.Port == 0 {
		var err error
		if p.port, err = launch.DenoPort(ctx, pid); err != nil {
			s.Options.Logger.Warn("a Deno process waits, and its inspector cannot be found", zap.Int("pid", pid), zap.Error(err))
		}
		if p.port.Port == 0 {
			return
		}
		if !launch.RunsDeno(ctx, pid) {
			// A child of Deno's is a copy of it until it starts its own program, which may be Node.
			delete(s.processes, pid)
			return
		}
	}
	// A process that does not answer is ending, or is asked again.
	programs, _ := launch.Programs(ctx, p.port)
	for _, at := range programs {
		name := fmt.Sprintf("process_%d", pid)
		if len(p.seen) > 0 {
			name += fmt.Sprintf("_%d", len(p.seen)+1)
		}
		if p.seen[at.ID] {
			continue
		}
		if conn, err := v8.Dial(ctx, at.URL); err == nil {
			p.seen[at.ID] = true
			s.Session.Spawn(func() { s.join(ctx, pid, conn, at, name) })
		}
	}
}

// awaitWait returns when a program has loaded its modules, and waits for its debugger. Deno forgets a release
// that comes earlier, and may tell of the wait only if asked during it. The result is false if the program or ctx ends first.
func awaitWait(ctx context.Context, program *cdp.Session) bool {
	var waits atomic.Bool
	defer program.Listen(func(event cdp.Event) {
		if event.Method == "NodeRuntime.waitingForDebugger" {
			waits.Store(true)
		}
	})()
	for pause := firstLook; ; pause = min(pause*5/4, slowestLook) {
		program.Send("NodeRuntime.disable", nil)
		err := program.Call(ctx, "NodeRuntime.enable", nil, nil)
		if err == nil && !waits.Load() {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return false
			}
		}
		if err != nil || waits.Load() {
			return waits.Load()
		}
	}
}

// join returns when the connection has ended.
func (s *search) join(ctx context.Context, pid int, conn *cdp.Conn, at launch.Endpoint, name string) {
	// The next file of tests starts only then.
	defer s.hurry()
	// The program's own --inspect goes before our flag, and does not hold it.
	held := strings.HasPrefix(launch.DenoFlag(ctx, pid), "--inspect-brk")
	if held && !awaitWait(ctx, conn.Root()) {
		conn.Close()
		return
	}
	letRun := func() {
		conn.Root().Send("Runtime.runIfWaitingForDebugger", nil)
		hangUp(ctx, conn)
	}
	p := &program{session: s.Session, options: s.Options, launched: true}
	p.planWatch(ctx, pid, sourcemaps.Resolve("", at.TargetURL), held, s.preloads)
	joined := s.Join(guest.Process{
		Inspector: launch.Inspector{PID: pid, Port: at.Port, URL: at.URL, Script: sourcemaps.Resolve("", at.TargetURL)},
		Adopt: func(root bool) *engine.Target {
			t := p.adopt(conn, at, name, root)
			if t == nil {
				letRun()
			}
			return t
		},
	})
	if !joined {
		letRun()
	}
	<-conn.Done()
}
