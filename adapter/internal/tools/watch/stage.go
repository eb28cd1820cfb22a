package watch

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/node"
	"stepgate/adapter/internal/host/wrapper"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

// stage holds the programs of a request that watches them for a while, and its trigger.
//
// The order is: openStage, arm whatever listens, start, ready, fire, close.
// A program that the stage launched runs nothing before start.
type stage struct {
	r        *dispatch.Request
	sessions []*session.Session
	// own is set where the sessions exist for this request: a command's, a page's or both. They are listed only if a person watches.
	own bool
	// program is set for a command, and url for a page.
	program *node.Launched
	url     string
	trigger *protocol.Trigger
	// steps holds the trigger's, if it has any, and documents the latest that a step has met in each page.
	steps     []step
	documents map[*session.Session]string
	// endAsked is notified when the client wants its result now.
	endAsked *session.Signal
	// since is the hub's sequence number from before anything ran, and opened the time then.
	since  int64
	opened time.Time
	// allowed is how long a trace could take. It is set once that has been performed.
	allowed time.Duration

	stopWatching context.CancelFunc
	watching     sync.WaitGroup
	resumed      atomic.Int64
}

// opening says how a stage opens sessions of its own.
type opening struct {
	// live is set where a person watches.
	live *protocol.LiveTraceArgs
	// configure, if set, has the last word on each session's options.
	configure func(*session.Session, *engine.Options)
	// launch is the watcher's.
	launch Launcher
}

// openStage checks a subject and its trigger, and opens or finds its sessions.
func (w *watcher) openStage(ctx context.Context, r *dispatch.Request, subject protocol.Subject, trigger *protocol.Trigger, how opening) (*stage, error) {
	opens := count(subject.Command != "" || subject.URL != "", subject.PID != 0, how.live != nil && how.live.Inspector != nil)
	if opens+count(subject.Session != "") > 1 {
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "give at most one of command, pid, url and session. To watch a page and its server together, give command and url, or open a session for each and give none")
	}
	if subject.Command == "" && len(subject.Args)+len(subject.Env)+len(subject.Stdin) > 0 {
		return nil, protocol.Errorf(protocol.CodeMissingArg, "args, env and stdin need command, such as node")
	}
	if err := checkTrigger(r, trigger); err != nil {
		return nil, err
	}
	st := &stage{r: r, url: subject.URL, trigger: trigger, endAsked: &w.endAsked, since: r.Registry.Sequence.Last(), opened: time.Now().Truncate(time.Millisecond), stopWatching: func() {}}
	var err error
	if st.steps, err = readSteps(r, trigger); err != nil {
		return nil, err
	}
	if how.launch = w.launch; opens > 0 {
		err = st.openOwn(ctx, subject, how)
	} else {
		err = st.findOpen(ctx, subject.Session)
	}
	if err == nil && subject.Command != "" && subject.URL != "" {
		err = st.openOwn(ctx, protocol.Subject{URL: subject.URL, Cwd: subject.Cwd}, how)
	}
	if err != nil {
		st.close()
		return nil, err
	}
	r.Session = st.sessions[0]
	if err := st.checkAudience(); err != nil {
		st.close()
		return nil, err
	}
	return st, nil
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

func (st *stage) openOwn(ctx context.Context, subject protocol.Subject, how opening) error {
	r, live := st.r, how.live
	if subject.Cwd == "" && subject.PID != 0 {
		subject.Cwd = launch.ProcessDir(subject.PID)
	}
	dir, err := r.Grant.SourceDir(subject.Cwd)
	if err != nil {
		return err
	}
	s, err := r.NewSession("")
	if err != nil {
		return err
	}
	options := s.EngineOptions(sourcemaps.FinderOptions{Root: dir})
	if options.ContinueOnAttach = true; how.configure != nil {
		how.configure(s, &options)
	}
	switch {
	case how.launch != nil:
		st.program, err = how.launch(ctx, s, options)
	case subject.Command != "":
		var spec launch.NodeSpec
		if spec, _, err = session.NodeSpec(r.Grant, protocol.LaunchNodeArgs{Command: subject.Command, Args: subject.Args, Cwd: dir, Env: subject.Env, Stdin: subject.Stdin}); err == nil {
			options.LazyDebugger = true
			st.program, err = s.LaunchNode(ctx, options, spec, nil)
		}
	case subject.PID != 0:
		if open := sessionOfProcess(ctx, r, subject.PID); open != nil {
			// Two debuggers in one process would each see the other's stops.
			return st.findOpen(ctx, open.ID)
		}
		err = s.AttachNode(ctx, r.Grant, protocol.AttachNodeArgs{PID: subject.PID}, options)
	case subject.URL == "":
		err = st.attachTo(ctx, s, *live.Inspector, options)
	default:
		if err = r.Grant.PermitDestination(subject.URL); err == nil {
			err = s.LaunchBrowser(ctx, options, launch.ChromeSpec{Headless: live == nil || !live.Window})
		}
	}
	if err == nil && live != nil {
		err = s.Open(ctx)
	}
	if err == nil {
		st.sessions, st.own = append(st.sessions, s), true
	}
	return err
}

// attachTo applies the target rules afterwards, since only the inspector can tell what it serves.
func (st *stage) attachTo(ctx context.Context, s *session.Session, inspector protocol.AttachNodeArgs, options engine.Options) error {
	err := s.AttachNode(ctx, st.r.Grant, inspector, options)
	if err == nil {
		if err = s.Permit(ctx, st.r.Grant); err != nil {
			s.Close()
		}
	}
	return err
}

// sessionOfProcess returns the open session that debugs a process, or a program below it if it is a wrapper, or nil.
func sessionOfProcess(ctx context.Context, r *dispatch.Request, pid int) *session.Session {
	pids := []int{pid}
	if tree := wrapper.Of(ctx, pid); tree != nil {
		pids = append(pids, tree.Programs(ctx)...)
	}
	for _, s := range r.Visible() {
		if !s.Traits.HasPages && slices.ContainsFunc(s.Targets(), func(t *engine.Target) bool { return slices.ContainsFunc(pids, t.IsProcess) }) {
			return s
		}
	}
	return nil
}

func (st *stage) findOpen(ctx context.Context, name string) error {
	r := st.r
	open := r.Visible()
	if name != "" {
		s, err := r.Choose(name, protocol.NeedsRunning)
		if err != nil {
			return err
		}
		open = []*session.Session{s}
	}
	if len(open) == 0 {
		return protocol.Errorf(protocol.CodeNoSession, "%s has nothing to watch. Give command (with args), pid or url, or open a session first", r.Name)
	}
	var refusal error
	for _, s := range open {
		if end := s.Ended(); end != nil {
			refusal = end.Err()
		} else if err := s.Permit(ctx, r.Grant); err != nil {
			refusal = err
		} else {
			r.Use(s, protocol.Act)
			st.sessions = append(st.sessions, s)
		}
	}
	if len(st.sessions) == 0 {
		return refusal
	}
	return nil
}

// start lets the programs run, and keeps them running until the stage closes.
func (st *stage) start(ctx context.Context) {
	ctx, st.stopWatching = context.WithCancel(context.WithoutCancel(ctx))
	st.watching.Go(func() {
		_ = st.r.Registry.Await(ctx, func() bool {
			st.resumeOwnPauses(ctx)
			return false
		})
	})
	for _, s := range st.ownSessions() {
		s.Release()
	}
}

func (st *stage) ownSessions() []*session.Session {
	if !st.own {
		return nil
	}
	return st.sessions
}

// fresh reports whether the program was started for this request, and so has no users and may still be loading.
func (st *stage) fresh() bool { return st.program != nil || st.url != "" }

func (st *stage) engines() (sessions []*engine.Session) {
	for _, s := range st.sessions {
		sessions = append(sessions, s.Session)
	}
	return sessions
}

// resumeOwnPauses leaves alone any pause that another client may be looking at.
func (st *stage) resumeOwnPauses(ctx context.Context) {
	client := st.r.Client
	for _, s := range st.sessions {
		for _, t := range s.Targets() {
			pause := t.Pause()
			if pause == nil {
				continue
			}
			onlyOurs := len(pause.Hits) > 0 && !slices.ContainsFunc(pause.Hits, func(b *engine.Breakpoint) bool { return b.Owner != client })
			if (onlyOurs || !s.SharedBeyond(client)) && pause.Resume(ctx) == nil && pause.Cause != runcontrol.CauseEntry {
				st.resumed.Add(1)
			}
		}
	}
}

// ready waits until a page has loaded, or a command listens on the port of an HTTP trigger.
func (st *stage) ready(ctx context.Context) error {
	switch {
	case st.url != "":
		if st.program != nil && strings.HasPrefix(st.url, "http") {
			if err := st.awaitPort(ctx, &protocol.HTTPTrigger{URL: st.url}); err != nil {
				return err
			}
		}
		return st.audience().LoadFirstPage(ctx, st.url, st.r.Grant.PermitRedirect)
	case st.program != nil && st.trigger != nil && st.trigger.HTTP != nil:
		return st.awaitPort(ctx, st.trigger.HTTP)
	case st.program != nil && len(st.steps) > 0 && st.steps[0].http != nil:
		return st.awaitPort(ctx, st.steps[0].http)
	case st.program != nil && st.trigger != nil:
		select {
		case <-st.program.Started:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// ended returns how the last session ended once all have, and until then nil.
func (st *stage) ended() (end *engine.End) {
	for _, s := range st.sessions {
		if end = s.Ended(); end == nil {
			return nil
		}
	}
	return end
}

// exitCode returns that of the first program that has exited, or nil.
func (st *stage) exitCode() *int {
	for _, s := range st.sessions {
		if end := s.Ended(); end != nil && end.ExitCode != nil {
			return end.ExitCode
		}
	}
	return nil
}

// crash says how the first program that did not end by its own code ended, or is empty.
func (st *stage) crash() string {
	for _, s := range st.sessions {
		if end := s.Ended(); end != nil && end.Abrupt {
			return end.Reason
		}
	}
	return ""
}

// close ends a session that the stage opened, and leaves the others running.
func (st *stage) close() {
	st.stopWatching()
	st.watching.Wait()
	for _, s := range slices.Backward(st.ownSessions()) {
		s.Close()
	}
}

// closeNoting closes the stage, and adds to an answer's note what could not be left as it was found.
func (st *stage) closeNoting(note *string) {
	st.close()
	if left := st.sessions[0].LeftBehind(); st.own && left != "" {
		*note = strings.TrimSuffix(left+"; "+*note, "; ")
	}
}
