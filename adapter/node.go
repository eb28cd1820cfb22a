package adapter

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/launch"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

func init() {
	handle(protocol.LaunchNode, launchNode)
	handle(protocol.AttachNode, attachNode)
}

const (
	defaultInspectorPort = 9229
	defaultHost          = "127.0.0.1"
	// defaultLaunchWait bounds a launch's wait for its inspector, and for its first pause.
	defaultLaunchWait = 10 * time.Second
)

// milliseconds returns a timeout argument, or its default.
func milliseconds(ms int, otherwise time.Duration) time.Duration {
	if ms <= 0 {
		return otherwise
	}
	return time.Duration(min(ms, 1<<31)) * time.Millisecond
}

// startNode launches a command in a session that is not listed yet, and holds it.
func (s *session) startNode(ctx context.Context, options engine.Options, spec launch.NodeSpec, entry *engine.Entry) (*engine.LaunchedNode, error) {
	if terminal := s.hub.options.Terminal; terminal != nil {
		spec.Terminal, spec.MarkConsole = (*launch.Terminal)(terminal), false
	}
	switch {
	case spec.Terminal != nil || spec.RunInTerminal != nil:
		s.output = consoleOnly
	case spec.MarkConsole:
		s.output = consoleAndRest
	default:
		s.output = rawOnly
	}
	program, err := engine.LaunchNode(ctx, options, spec, entry)
	if err == nil {
		s.Session = program.Session
	}
	return program, err
}

func (r *request) nodeSpec(args protocol.LaunchNodeArgs) (spec launch.NodeSpec, script string, err error) {
	if (args.Script == "") == (args.Command == "") {
		code := protocol.CodeMissingArg
		if args.Script != "" {
			code = protocol.CodeInvalidArg
		}
		return spec, "", protocol.Errorf(code, "give exactly one of script (a file for node) and command (a program, with args)")
	}
	spec = launch.NodeSpec{Executable: args.Command, Args: args.Args, InspectPort: args.InspectPort, Env: map[string]*string{}}
	for name, value := range args.Env {
		spec.Env[name] = &value
	}
	if spec.Dir, err = r.workingDir(args.Cwd); err != nil {
		return spec, "", err
	}
	if args.Script == "" {
		return spec, "", r.confinedProgram(spec.Dir, args.Command, args.Args)
	}
	script = absolute(spec.Dir, args.Script)
	if err := r.confined(script); err != nil {
		return spec, "", err
	}
	if _, err := os.Stat(script); err != nil {
		return spec, "", protocol.Errorf(protocol.CodeNotFound, "script %s does not exist. It is taken relative to cwd; build the project first if it is compiler output", script)
	}
	spec.Args = append([]string{script}, args.Args...)
	return spec, script, nil
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func launchNode(ctx context.Context, r *request, args protocol.LaunchNodeArgs) (result protocol.LaunchedNode, err error) {
	spec, script, err := r.nodeSpec(args)
	if err != nil {
		return result, err
	}
	s, err := r.newSession(args.Label)
	if err != nil {
		return result, err
	}
	mode := cmp.Or(args.InspectMode, "inspect-brk")
	var entry *engine.Entry
	if mode == "inspect-brk" && len(args.Breakpoints) == 0 {
		entry = &engine.Entry{}
	}
	// An editor may join later, and is then to get each console call once, with its source line.
	spec.MarkConsole = true
	program, err := s.startNode(ctx, s.engineOptions(sourcemaps.FinderOptions{Root: spec.Dir}), spec, entry)
	if err != nil {
		return result, err
	}
	r.session = s
	wait := milliseconds(args.TimeoutMS, defaultLaunchWait)
	if err = r.addBreakpoints(ctx, args.Breakpoints); err == nil {
		s.Release()
		err = s.awaitStart(ctx, program, entry != nil, max(wait, defaultLaunchWait))
	}
	if err != nil {
		s.close()
		return result, err
	}
	if err := s.open(ctx); err != nil {
		return result, err
	}
	result = protocol.LaunchedNode{
		Opened: s.opened(), PID: program.PID, Port: program.Main.Port, InspectMode: mode, Cwd: spec.Dir, Script: cmp.Or(script, program.Main.Script),
	}
	if len(args.Breakpoints) == 0 {
		return result, nil
	}

	s.awaitPause(ctx, wait)
	if pause := s.Pause(); pause != nil {
		result.Pause = r.describePause(ctx, pause)
	} else {
		result.Message = r.whyNoPause(ctx, s, wait)
	}
	if end := s.Ended(); end != nil {
		result.ExitCode = end.ExitCode
	}
	result.Breakpoints = r.describeBreakpoints()
	result.Breakpoints = result.Breakpoints[:fitBreakpoints(result.Breakpoints)]
	return result, nil
}

// awaitPause returns when the program has paused or ended, or the wait is over.
func (s *session) awaitPause(ctx context.Context, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = s.hub.await(ctx, func() bool { return s.Pause() != nil || s.Ended() != nil })
}

// awaitStart waits for the program's first script, and with entry for the pause in it.
func (s *session) awaitStart(ctx context.Context, program *engine.LaunchedNode, entry bool, wait time.Duration) error {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	select {
	case <-program.Started:
	case <-waiting.Done():
		if ctx.Err() != nil {
			return ctx.Err()
		}
		next := cmp.Or(s.Undebugged(), "Check that the command starts Node, or raise timeout_ms")
		return protocol.Errorf(protocol.CodeLaunchFailed, "no Node process ran a script within %v. %s.%s", wait, next, s.lastOutput())
	}
	if entry {
		s.awaitPause(waiting, wait)
	}
	if end := s.Ended(); end != nil && (entry || s.Root() == nil) {
		next := cmp.Or(s.Undebugged(), "Fix what its output says, and launch again")
		return protocol.Errorf(protocol.CodeLaunchFailed, "%s before it ran a script under the debugger. %s.%s", end.Reason, next, s.lastOutput())
	}
	return nil
}

const (
	failureOutputLines = 30
	failureOutputChars = 4000
)

func (s *session) lastOutput() string {
	var lines []string
	for _, entry := range s.Journal.Output.Between(0, s.hub.sequence.Last()) {
		lines = append(lines, policy.RedactText(entry.Value.Text))
	}
	if len(lines) == 0 {
		return " It printed nothing."
	}
	return " Its output:\n" + values.Truncate(strings.Join(lines[max(len(lines)-failureOutputLines, 0):], "\n"), failureOutputChars)
}

// findInspector returns the inspector that args name. That of a PID is found by attaching.
func (r *request) findInspector(ctx context.Context, args protocol.AttachNodeArgs) (endpoint launch.Endpoint, err error) {
	switch {
	case args.PID != 0:
		err = r.permitProcess(args.PID)
	case args.URL != "":
		if endpoint, err = launch.ParseURL(args.URL, r.hub.options.AllowRemote); err == nil {
			// The list has the program's name, where the inspector publishes one.
			if listed, err := launch.FindNode(ctx, endpoint.Host, endpoint.Port, r.hub.options.AllowRemote); err == nil {
				endpoint.Title, endpoint.TargetURL = listed.Title, listed.TargetURL
			}
		}
	default:
		endpoint, err = launch.FindNode(ctx, cmp.Or(args.Host, defaultHost), cmp.Or(args.Port, defaultInspectorPort), r.hub.options.AllowRemote)
	}
	return endpoint, err
}

// attachToNode attaches a session that is not listed yet. Its files' Root may be empty for the default.
func (r *request) attachToNode(ctx context.Context, s *session, args protocol.AttachNodeArgs, options engine.Options) error {
	var err error
	if options.Files.Root, err = r.workingDir(options.Files.Root); err != nil {
		return err
	}
	endpoint, err := r.findInspector(ctx, args)
	if err != nil {
		return err
	}
	options.Files.NoDisk = endpoint.Remote
	s.output = consoleOnly
	s.Session, endpoint, err = engine.AttachNode(ctx, options, args.PID, endpoint)
	s.inspectorURL = endpoint.URL
	return err
}

// startPauseWait is how long an attach waits for the pause of a program that was started with --inspect-brk.
const startPauseWait = 5 * time.Second

func attachNode(ctx context.Context, r *request, args protocol.AttachNodeArgs) (protocol.Opened, error) {
	s, err := r.newSession(args.Label)
	if err != nil {
		return protocol.Opened{}, err
	}
	files := sourcemaps.FinderOptions{Root: args.Cwd}
	if args.Cwd == "" && args.PID != 0 {
		files.Root = launch.ProcessDir(args.PID)
	}
	if err := r.attachToNode(ctx, s, args, s.engineOptions(files)); err != nil {
		return protocol.Opened{}, err
	}
	// A program that was held for us should have its scripts known by the next call.
	held := s.BreaksOnStart(ctx)
	s.Release()
	if held {
		s.awaitPause(ctx, startPauseWait)
	}
	if err := s.open(ctx); err != nil {
		return protocol.Opened{}, err
	}
	return s.opened(), nil
}
