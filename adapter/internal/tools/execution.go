package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

func waitForPause(ctx context.Context, r *dispatch.Request, args protocol.WaitArgs) (protocol.AwaitedPause, error) {
	sessions := r.Visible()
	if args.Session != "" || len(sessions) == 0 || r.Client.Bound() != nil {
		s, err := r.Choose(args.Session, protocol.NeedsSession)
		if err != nil {
			return protocol.AwaitedPause{}, err
		}
		sessions = []*session.Session{s}
	}
	running := func(s *session.Session) bool { return s.Ended() == nil }
	if slices.ContainsFunc(sessions, running) {
		sessions = slices.DeleteFunc(sessions, func(s *session.Session) bool { return !running(s) })
	}
	wait := dispatch.Milliseconds(args.TimeoutMS, session.DefaultWait)
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var pause *engine.Pause
	_ = r.Registry.Await(waiting, func() bool {
		for _, s := range sessions {
			if pause = s.Pause(); pause != nil {
				r.Use(s, protocol.Observe)
				return true
			}
		}
		return !slices.ContainsFunc(sessions, running)
	})
	if pause != nil {
		return protocol.AwaitedPause{Session: r.Session.ID, Label: protocol.Nullable(r.Session.Label), Pause: *describe.Pause(ctx, r.Session, r.Client, pause)}, nil
	}
	if ctx.Err() != nil {
		return protocol.AwaitedPause{}, ctx.Err()
	}
	var reasons []string
	for _, s := range sessions[max(len(sessions)-maxExplainedSessions, 0):] {
		reasons = append(reasons, s.ID+": "+whyNoPause(ctx, r, s, wait))
	}
	return protocol.AwaitedPause{}, protocol.Errorf(protocol.CodePauseTimeout, "%s", strings.Join(reasons, "\n"))
}

const (
	maxExplainedSessions    = 4
	maxExplainedBreakpoints = 10
)

// whyNoPause gives every reason that applies for a wait that ended without a pause.
func whyNoPause(ctx context.Context, r *dispatch.Request, s *session.Session, waited time.Duration) string {
	health := s.Health(ctx, false)
	sentences := []string{fmt.Sprintf("no pause within %d ms; the program is still running", waited.Milliseconds())}
	if end := s.Ended(); end != nil {
		sentences[0] = "no pause: " + end.Reason
		if printed, _ := s.Journal.Output.Counts(); printed > 0 && end.ExitCode != nil && *end.ExitCode != 0 {
			sentences[0] += " (get_node_output has what it printed)"
		}
	} else if dialog := s.OpenDialog(); dialog != nil {
		sentences = append(sentences, "A dialog blocks the page; answer it with handle_dialog")
	} else if health.Stuck != "" {
		sentences[0] = fmt.Sprintf("%s. There was no pause within %d ms", health.Stuck, waited.Milliseconds())
	}
	if why := s.Undebugged(); why != "" {
		sentences = append(sentences, why)
	}
	// A compiled logpoint gathers the passes at which its condition is false.
	s.FlushRecords(ctx)
	all := s.Breakpoints(r.Client)
	for _, b := range all[:min(len(all), maxExplainedBreakpoints)] {
		sentences = append(sentences, historyOf(s, b, health.Silent || s.CutShort()))
	}
	switch {
	case len(all) == 0:
		sentences = append(sentences, "You have set no breakpoint")
	case len(all) > maxExplainedBreakpoints:
		sentences = append(sentences, fmt.Sprintf("list_breakpoints has %d more", len(all)-maxExplainedBreakpoints))
	}
	if slices.ContainsFunc(all, func(b *engine.Breakpoint) bool { return !b.Logs() }) {
		sentences = append(sentences, "Check lines and names with get_source")
	}
	return strings.Join(sentences, ". ") + "."
}

// historyOf tells what a breakpoint has seen. doubtful says that its last report may be missing.
func historyOf(s *session.Session, b *engine.Breakpoint, doubtful bool) string {
	status, tally := s.Inspect(b)
	place := fmt.Sprintf("%s at %s:%d", describe.BreakpointID(b), s.Project.Display(b.File), b.At.Line+1)
	switch {
	case b.Logs():
		place = "Logpoint " + place
	case b.Condition != "":
		place = "The conditional breakpoint " + place
	default:
		place = "Breakpoint " + place
	}
	if b.Condition != "" {
		place += fmt.Sprintf(" (if %.300s)", b.Condition)
	}
	var facts []string
	switch {
	case !status.Verified():
		facts = append(facts, "it never bound: "+whyUnbound(s, status))
	case tally == engine.Tally{} && doubtful:
		facts = append(facts, "no pass was reported, though the program may have stopped in one")
	case tally != engine.Tally{}:
	case len(b.OtherColumns()) > 0:
		facts = append(facts, fmt.Sprintf("its place, at column %d, has not run since it was set", status.Places[0].Position.Column))
	case s.Undebugged() != "":
		facts = append(facts, "the line has not run in a process that is debugged")
	case status.MissesLoad != "":
		facts = append(facts, "the line has not run since the breakpoint was set, unless while its module loaded: "+status.MissesLoad)
	case s.Ended() != nil:
		facts = append(facts, "the line never ran after the breakpoint was set")
	default:
		facts = append(facts, "the line has not run since the breakpoint was set")
	}
	if columns := b.OtherColumns(); len(columns) > 0 && tally.Hits == 0 {
		facts = append(facts, describe.OtherColumns(columns, 0))
	}
	if tally.False > 0 {
		facts = append(facts, fmt.Sprintf("it ran %s and the condition was false", times(tally.False)))
	}
	if tally.Threw > 0 {
		facts = append(facts, fmt.Sprintf("it ran %s and the condition threw %.300s, which counts as false", times(tally.Threw), tally.LastError))
	}
	if missed := tally.Passes - tally.Hits; missed > 0 {
		facts = append(facts, fmt.Sprintf("it ran %s without meeting the hit condition %s", times(missed), b.HitCondition))
	}
	if tally.Hits > 0 && b.Logs() {
		facts = append(facts, fmt.Sprintf("it logged %s (see get_logpoint_hits), and never pauses", times(tally.Hits)))
	} else if tally.Hits > 0 {
		facts = append(facts, fmt.Sprintf("it was hit %s before, and not since", times(tally.Hits)))
	}
	if status.Warning != "" {
		facts = append(facts, status.Warning)
	}
	return place + ": " + strings.Join(facts, "; ")
}

// whyUnbound does not call a file unloaded that may be in a process without a debugger.
func whyUnbound(s *session.Session, status binding.Status) string {
	if status.Sought != "" && s.Undebugged() != "" {
		return strings.TrimSuffix("in the processes that are debugged, no script "+status.Sought+". "+status.Suspicion, ". ")
	}
	if lacking, _ := s.Lacking(ability.Workers); status.Sought != "" && lacking != "" {
		return status.Message + ". If only a worker runs it: " + lacking
	}
	return status.Message
}

func times(count int) string {
	if count == 1 {
		return "1 time"
	}
	return fmt.Sprintf("%d times", count)
}

func resume(ctx context.Context, r *dispatch.Request, _ protocol.ResumeArgs) (protocol.None, error) {
	return protocol.None{}, r.Session.Move(ctx, r.Client, r.Pause, 0)
}

func stepper(kind backend.StepKind) func(context.Context, *dispatch.Request, protocol.StepArgs) (protocol.Stepped, error) {
	return func(ctx context.Context, r *dispatch.Request, args protocol.StepArgs) (protocol.Stepped, error) {
		s, t := r.Session, r.Pause.Target
		if args.PauseID != 0 && args.PauseID != r.Pause.ID {
			return protocol.Stepped{}, protocol.Errorf(protocol.CodeStaleHandle, "pause %d is over, and the program is now at pause %d; look with wait_for_pause first", args.PauseID, r.Pause.ID)
		}
		if err := r.Session.Move(ctx, r.Client, r.Pause, kind); err != nil {
			return protocol.Stepped{}, err
		}
		wait := dispatch.Milliseconds(args.TimeoutMS, session.DefaultWait)
		waiting, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		var pause *engine.Pause
		err := r.Registry.Await(waiting, func() bool {
			pause = t.Pause()
			return pause != nil || t.Context().Err() != nil || s.OpenDialog() != nil
		})
		switch {
		case pause != nil:
			return protocol.Stepped{Paused: true, Pause: describe.Pause(ctx, r.Session, r.Client, pause)}, nil
		case ctx.Err() != nil:
			return protocol.Stepped{}, ctx.Err()
		case err != nil:
			return protocol.Stepped{Message: fmt.Sprintf("the step has not ended after %d ms: the program is running or idle, and stops when it next runs your code. Use wait_for_pause", wait.Milliseconds())}, nil
		case s.OpenDialog() != nil:
			return protocol.Stepped{Message: "the step opened a dialog; answer it with handle_dialog, then wait_for_pause"}, nil
		}
		if end := s.AwaitEnd(ctx); end != nil {
			return protocol.Stepped{Message: end.Reason}, nil
		}
		return protocol.Stepped{Message: "the worker, frame or process that was being stepped has ended; the rest of the session goes on"}, nil
	}
}

func requestPause(ctx context.Context, r *dispatch.Request, _ protocol.RequestPauseArgs) (protocol.PauseRequested, error) {
	t, err := r.Target()
	if err != nil {
		return protocol.PauseRequested{}, err
	}
	if t.Pause() != nil {
		return protocol.PauseRequested{PausedSession: t.ID(), Message: "it is already paused"}, nil
	}
	if err := t.Traits.Runtime.Refuse(ability.Pause); err != nil {
		return protocol.PauseRequested{}, err
	}
	if obstacle := r.Session.RequestPause(ctx, r.Client, t); obstacle != "" {
		return protocol.PauseRequested{PausedSession: t.ID(), Message: obstacle}, nil
	}
	return protocol.PauseRequested{PausedSession: t.ID(), Message: "it will stop at the next statement, which an idle program reaches at its next event; use wait_for_pause"}, nil
}
