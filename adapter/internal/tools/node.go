package tools

import (
	"cmp"
	"context"
	"time"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/node"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

const (
	// defaultLaunchWait bounds a launch's wait for its inspector, and for its first pause.
	defaultLaunchWait = 10 * time.Second
)

func launchNode(ctx context.Context, r *dispatch.Request, args protocol.LaunchNodeArgs) (result protocol.LaunchedNode, err error) {
	spec, script, err := session.NodeSpec(r.Grant, args)
	if err != nil {
		return result, err
	}
	if args.WaitForPort != 0 && listens(ctx, args.WaitForPort) {
		return result, protocol.Errorf(protocol.CodeLaunchFailed, "another program listens on port %d already, so nothing was started. list_processes may show it; attach to it, end it, or use another port", args.WaitForPort)
	}
	s, err := r.NewSession(args.Label)
	if err != nil {
		return result, err
	}
	mode := cmp.Or(args.InspectMode, "inspect-brk")
	var entry *engine.Entry
	if mode == "inspect-brk" && len(args.Breakpoints) == 0 && args.WaitForPort == 0 {
		entry = &engine.Entry{}
	}
	// An editor may join later, and is then to get each console call once, with its source line.
	spec.MarkConsole = true
	program, err := s.LaunchNode(ctx, s.EngineOptions(sourcemaps.FinderOptions{Root: spec.Dir}), spec, entry)
	if err != nil {
		return result, err
	}
	r.Session = s
	s.Outgoing.Start(ctx, s.Session)
	wait := dispatch.Milliseconds(args.TimeoutMS, defaultLaunchWait)
	if args.WaitForPort != 0 {
		wait = dispatch.Milliseconds(args.TimeoutMS, defaultPortWait)
	}
	if err = addBreakpoints(ctx, r, args.Breakpoints); err == nil {
		s.Release()
		err = awaitStart(ctx, s, program, entry != nil, max(wait, defaultLaunchWait))
	}
	if err != nil {
		s.Close()
		return result, err
	}
	if err := s.Open(ctx); err != nil {
		return result, err
	}
	result = protocol.LaunchedNode{
		Opened: s.Opened(), PID: program.PID, Port: program.Main.Port, InspectMode: mode, Cwd: spec.Dir, Script: cmp.Or(script, program.Main.Script),
	}
	switch {
	case args.WaitForPort != 0:
		result.Message = awaitPort(ctx, s, args.WaitForPort, wait)
		result.Listening = new(result.Message == "")
	case len(args.Breakpoints) > 0:
		s.AwaitPause(ctx, wait)
	default:
		return result, nil
	}
	if pause := s.Pause(); pause != nil {
		result.Pause = describe.Pause(ctx, r.Session, r.Client, pause)
	} else if args.WaitForPort == 0 {
		result.Message = whyNoPause(ctx, r, s, wait)
	}
	if end := s.Ended(); end != nil {
		result.ExitCode = end.ExitCode
	}
	result.Breakpoints = describeBreakpoints(r)
	result.Breakpoints = result.Breakpoints[:fitBreakpoints(result.Breakpoints)]
	return result, nil
}

// awaitStart waits for the program's first script, and with entry for the pause in it.
func awaitStart(ctx context.Context, s *session.Session, program *node.Launched, entry bool, wait time.Duration) error {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	select {
	case <-program.Started:
	case <-waiting.Done():
		if ctx.Err() != nil {
			return ctx.Err()
		}
		next := cmp.Or(s.Undebugged(), "Check that the command starts Node, or raise timeout_ms")
		return protocol.Errorf(protocol.CodeLaunchFailed, "no Node process ran a script within %v. %s.%s", wait, next, describe.LastOutput(s))
	}
	if entry {
		s.AwaitPause(waiting, wait)
	}
	if end := s.Ended(); end != nil && (entry || s.Root() == nil) {
		next := cmp.Or(s.Undebugged(), "Fix what its output says, and launch again")
		return protocol.Errorf(protocol.CodeLaunchFailed, "%s before it ran a script under the debugger. %s.%s", end.Reason, next, describe.LastOutput(s))
	}
	return nil
}

// startPauseWait is how long an attach waits for the pause of a program that was started with --inspect-brk.
const startPauseWait = 5 * time.Second

func attachNode(ctx context.Context, r *dispatch.Request, args protocol.AttachNodeArgs) (protocol.Opened, error) {
	s, err := r.NewSession(args.Label)
	if err != nil {
		return protocol.Opened{}, err
	}
	files := sourcemaps.FinderOptions{Root: args.Cwd}
	if args.Cwd == "" && args.PID != 0 {
		files.Root = launch.ProcessDir(args.PID)
	}
	if err := s.AttachNode(ctx, r.Grant, args, s.EngineOptions(files)); err != nil {
		return protocol.Opened{}, err
	}
	// A program that was held for us should have its scripts known by the next call.
	held := s.BreaksOnStart(ctx)
	s.Outgoing.Start(ctx, s.Session)
	s.Release()
	if held {
		s.AwaitPause(ctx, startPauseWait)
	}
	if err := s.Open(ctx); err != nil {
		return protocol.Opened{}, err
	}
	return s.Opened(), nil
}
