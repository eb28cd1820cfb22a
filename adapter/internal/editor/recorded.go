package editor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/access"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/host/node"
	"stepgate/adapter/internal/playback"
	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/recall"
	"stepgate/adapter/internal/recording/shelf"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

// Recorder records what launch starts in the subject's folder, until that ends or end is closed.
type Recorder func(ctx context.Context, r *dispatch.Request, subject protocol.Subject, launch launcher, end <-chan struct{}) (protocol.Recorded, error)

type launcher = func(context.Context, *session.Session, engine.Options) (*node.Launched, error)

// recorded is what a client has in place of a session: a run that is being recorded, and then its recording.
type recorded struct {
	// dir is the configuration's folder, where the recording's files are looked for first.
	dir       string
	fromEntry bool
	// finish ends the run and opens its recording. discard ends it for good, and returns once it has.
	finish, discard func()
	// player is nil until the recording is open.
	player atomic.Pointer[playback.Player]

	// mu guards the player's place and what follows. It may be held while taking editor.mu.
	mu sync.Mutex
	// threads counts those that the client has been told of, and stopped is the thread of the latest stop, or 0.
	threads, stopped int
	closed           bool
}

// plays reports whether the configuration opens a recording, and not a session.
func (o opening) plays() bool {
	return o.launch && o.config.Record && !o.config.NoDebug || !o.launch && o.config.Recording != ""
}

// playbackCapabilities returns those in which a recording and a running program differ.
func playbackCapabilities(playing bool) map[string]any {
	return map[string]any{"capabilities": map[string]bool{
		"supportsStepBack": playing, "supportsSetVariable": !playing, "supportsSetExpression": !playing,
		"supportsDataBreakpoints": !playing, "supportsBreakpointLocationsRequest": !playing,
	}}
}

// openRecorded opens a recording, or starts the run that makes one.
func (e *editor) openRecorded(ctx context.Context, r *dispatch.Request, how opening) error {
	config := how.config
	dir, err := r.Grant.WorkingDir(cmp.Or(config.Cwd, config.LocalRoot, config.WebRoot))
	if err != nil {
		return err
	}
	rec := &recorded{dir: dir, fromEntry: config.StopOnEntry, finish: func() {}, discard: func() {}}
	if how.launch {
		return e.startRecording(ctx, r, rec, config)
	}
	name := config.Recording
	if !shelf.IsID(name) {
		name = access.Absolute(dir, access.LocalPath(name))
	}
	run, err := r.Recording(name)
	if err != nil {
		return err
	}
	summary := protocol.Recorded{ExitCode: run.End.ExitCode}
	recall.Summarize(run, &summary, recall.AnswerBytes)
	if err := e.play(ctx, rec, run, summary); err != nil {
		return err
	}
	e.recorded.Store(rec)
	return nil
}

// startRecording returns once the program has been launched. Its run outlasts the request.
func (e *editor) startRecording(ctx context.Context, r *dispatch.Request, rec *recorded, config protocol.LaunchConfig) error {
	kind, err := kindOf(config)
	if err != nil {
		return err
	}
	subject := protocol.Subject{Command: cmp.Or(config.RuntimeExecutable, "node"), Cwd: rec.dir}
	if kind == protocol.KindBrowser {
		if subject = (protocol.Subject{URL: pageOf(config), Cwd: rec.dir}); subject.URL == "" {
			return protocol.Errorf(protocol.CodeMissingArg, "to record a page, give url or file")
		}
	}
	// The dispatcher goes on using the request itself.
	own, launched, failed, end := new(*r), make(chan struct{}), make(chan error, 1), make(chan struct{})
	launch := func(ctx context.Context, s *session.Session, options engine.Options) (*node.Launched, error) {
		program, err := e.launchRecorded(ctx, own, s, kind, config, options)
		if err == nil {
			e.conn.Say("console", "stepgate: recording until the program ends. Pause to end it now, and open what there is")
			rec.mu.Lock()
			defer rec.mu.Unlock()
			e.announceThreads(rec, 1)
			e.recorded.Store(rec)
			close(launched)
		}
		return program, err
	}
	rec.finish = sync.OnceFunc(func() { close(end) })
	// Other requests can reach rec once the program is launched, so that waits until rec is whole.
	whole := make(chan struct{})
	rec.discard = e.conn.Go(func(ctx context.Context) {
		<-whole
		summary, err := e.record(ctx, own, subject, launch, end)
		select {
		case <-launched:
			e.openResult(ctx, rec, summary, err)
		default:
			failed <- err
		}
	})
	close(whole)
	select {
	case <-launched:
		return nil
	case err := <-failed:
		return err
	case <-ctx.Done():
		rec.discard()
		e.recorded.Store(nil)
		return ctx.Err()
	}
}

func (e *editor) launchRecorded(ctx context.Context, r *dispatch.Request, s *session.Session, kind protocol.Kind, config protocol.LaunchConfig, options engine.Options) (*node.Launched, error) {
	port, err := wholeNumber("port", config.Port)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dispatch.Milliseconds(config.Timeout, session.DefaultWait))
	defer cancel()
	options.Files = s.EngineOptions(finderOptions(config, options.Files.Root)).Files
	if kind == protocol.KindBrowser {
		if err = e.launchConfiguredBrowser(ctx, r, s, config, options, port); err == nil {
			e.subscribe(s, func(session.State) {})
		}
		return nil, err
	}
	// Nothing stops in the run itself, and its objects are gone before anyone could open them in the console.
	config.StopOnEntry, config.OutputCapture, options.LazyDebugger = false, "std", true
	return e.launchConfiguredNode(ctx, r, s, config, options, port)
}

// relayRecorded passes on what a run prints, as text. Its threads and its end are not the client's.
func (e *editor) relayRecorded(s *session.Session, event session.Event) {
	switch event := event.(type) {
	case engine.Logged:
		if logged := event.Value; s.Output == session.ConsoleOnly {
			e.conn.Output("output", logged.Size(), func(ctx context.Context) any { return output{Category: "stdout", Output: logged.Text(ctx) + "\n"} })
		}
	case engine.Wrote:
		e.conn.Output("output", len(event.Text), func(context.Context) any { return output{Category: event.Stream, Output: event.Text} })
	}
}

// openResult opens the recording of a run that has ended, or else says why not and ends the client's session.
func (e *editor) openResult(ctx context.Context, rec *recorded, summary protocol.Recorded, err error) {
	var run recall.Run
	if err == nil {
		run, err = e.client.Calls("launch").Recording(summary.Recording)
	}
	if err == nil {
		err = e.play(ctx, rec, run, summary)
	}
	if err != nil && ctx.Err() == nil {
		e.conn.Say("stderr", "stepgate: "+errcode.Message(err))
		if e.closeRecorded(rec) {
			e.conn.Event("terminated", nil)
		}
	}
}

func (e *editor) play(ctx context.Context, rec *recorded, run recall.Run, summary protocol.Recorded) error {
	player := playback.New(run.Recording)
	if player == nil {
		return protocol.Errorf(protocol.CodeNotFound, "%s has no statement to stop at: %s", run.Name,
			cmp.Or(run.Damage, strings.Join(summary.Dropped, "; "), "none of the project's own code ran. Check cwd"))
	}
	e.conn.Event("capabilities", playbackCapabilities(true))
	e.conn.Say("console", describeRecording(summary))
	rec.mu.Lock()
	e.announceThreads(rec, len(run.Threads))
	rec.player.Store(player)
	rec.mu.Unlock()
	for _, b := range e.allBreakpoints() {
		e.conn.LateEvent("breakpoint", func(context.Context) any { return e.changeOf(nil, b) })
	}
	return e.beginPlaying(ctx, rec)
}

// beginPlaying makes the first stop, once the recording is open and the client is configured.
func (e *editor) beginPlaying(ctx context.Context, rec *recorded) error {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	player := rec.player.Load()
	if player == nil || rec.stopped != 0 || rec.closed || !e.isConfigured() {
		return nil
	}
	watch, ids := e.watchIn(rec)
	stop, err := player.Start(ctx, rec.fromEntry, watch)
	if err == nil {
		e.announceStop(rec, stop, ids)
	}
	return err
}

func describeRecording(summary protocol.Recorded) string {
	lines := []string{"stepgate: this is the recording " + summary.Recording + ", which also steps backwards"}
	if summary.ExitCode != nil {
		lines = append(lines, fmt.Sprintf("the program exited with code %d", *summary.ExitCode))
	}
	if tests := summary.Tests; tests != nil {
		lines = append(lines, fmt.Sprintf("tests: %d passed, %d failed", tests.Passed, tests.Failed))
	}
	for _, suspect := range summary.Suspects {
		lines = append(lines, fmt.Sprintf("suspect: %s at %s:%d: %s", suspect.Function, suspect.File, suspect.Line, suspect.Why))
	}
	for _, dropped := range summary.Dropped {
		lines = append(lines, "not kept: "+dropped)
	}
	for _, remark := range []string{summary.Crash, summary.Note} {
		if remark != "" {
			lines = append(lines, remark)
		}
	}
	return strings.Join(lines, "\n  ")
}

// announceThreads needs rec.mu. While a program is being recorded, thread 1 stands for it, so that it can be paused.
func (e *editor) announceThreads(rec *recorded, count int) {
	for ; rec.threads < count; rec.threads++ {
		e.conn.Event("thread", dap.ThreadEventBody{Reason: "started", ThreadId: rec.threads + 1})
	}
}

// closeRecorded takes the recording from the client. It reports false if that has been done already.
func (e *editor) closeRecorded(rec *recorded) bool {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if rec.closed {
		return false
	}
	if rec.closed = true; rec.stopped != 0 {
		e.conn.Event("continued", continued{ThreadID: rec.stopped, AllThreadsContinued: true})
	}
	for id := range rec.threads {
		e.conn.Event("thread", dap.ThreadEventBody{Reason: "exited", ThreadId: id + 1})
	}
	e.recorded.CompareAndSwap(rec, nil)
	return true
}

// leaveRecorded answers terminate and disconnect.
func (e *editor) leaveRecorded(_ context.Context, r *dispatch.Request, _ protocol.None) (protocol.None, error) {
	e.conn.CancelOthers(r.Seq)
	if rec := e.recorded.Load(); rec != nil {
		if rec.discard(); e.closeRecorded(rec) {
			e.conn.Event("terminated", nil)
		}
	}
	return protocol.None{}, nil
}

// restartRecorded records the program again, or opens the recording again.
func (e *editor) restartRecorded(ctx context.Context, r *dispatch.Request, args restartArguments) (protocol.None, error) {
	how, err := e.reopening(args)
	if err != nil {
		return protocol.None{}, err
	}
	if rec := e.recorded.Load(); rec != nil {
		rec.discard()
		e.closeRecorded(rec)
	}
	e.conn.Event("capabilities", playbackCapabilities(false))
	return protocol.None{}, e.reopen(ctx, r, how)
}

func recordedThreadName(thread *recording.Thread) string {
	if thread.PID == 0 {
		return thread.Side + " (recorded)"
	}
	return fmt.Sprintf("%s %d (recorded)", thread.Side, thread.PID)
}
