package watch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/taps/waiting"
	"stepgate/adapter/protocol"
)

const (
	// defaultWaitingRows is the length of each list in a profile, and briefWaitingRows in the answer of a command that timed out.
	defaultWaitingRows, briefWaitingRows = 12, 3
	// hungTriggerTimeout is how long a trigger is waited for, where it may be the very thing that hangs.
	hungTriggerTimeout = 5 * time.Second
)

// waiting says in short what a command is waiting for. It returns nil unless ended is a timeout and the command still moves.
// Nothing was set up for this, so it has only what can be known afterwards.
func (st *stage) waiting(ctx context.Context, ended, stuck string) *protocol.Waiting {
	if st.program == nil || ended != protocol.EndedTimeout || stuck != "" || st.ended() != nil {
		return nil
	}
	found := waiting.Look(ctx, st.engines(), briefWaitingRows)
	if len(found.Handles)+len(found.Awaits) == 0 {
		return nil
	}
	return &found
}

// profileWaiting is the profile of that kind.
func (st *stage) profileWaiting(ctx context.Context, args protocol.ProfileArgs) (result protocol.ProfileResult, err error) {
	if !slices.ContainsFunc(st.sessions, func(s *session.Session) bool { return !s.Traits.HasPages }) {
		return result, protocol.Errorf(protocol.CodeUnsupportedTarget, "kind waiting needs a Node program. For a page, get_network_requests with finished false shows what it waits for")
	}
	look, began := waiting.Look, time.Now()
	result.Ended = protocol.EndedDuration
	if st.program != nil || st.trigger != nil || args.DurationMS > 0 {
		watch, err := waiting.Start(ctx, st.engines(), st.program != nil)
		if err != nil {
			return result, err
		}
		defer watch.Close()
		look = watch.Look
		result.Ended, result.Trigger = st.runUntilWaiting(ctx, args)
	} else if st.own {
		st.start(ctx)
	}
	result.DurationMS = int(time.Since(began).Milliseconds())
	found := look(ctx, st.engines(), cmp.Or(args.Limit, defaultWaitingRows))
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	if s := st.sessions[0]; s.Root() == nil {
		found.Note = cmp.Or(s.Undebugged(), "the command started no Node process")
	}
	result.Waiting, result.Crash, result.ExitCode = &found, st.crash(), st.exitCode()
	if st.program != nil {
		result.Output = st.output(ctx, profileOutputBytes)
	}
	notes := []string{found.Note, fitWaiting(&found, (st.answerBytes()-profileFrameBytes)/2), st.note()}
	result.Note = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
	return result, nil
}

// fitWaiting cuts each list to that many bytes, and says so.
func fitWaiting(found *protocol.Waiting, bytes int) string {
	handles, awaits := journal.Fit(found.Handles, bytes), journal.Fit(found.Awaits, bytes)
	if handles == len(found.Handles) && awaits == len(found.Awaits) {
		return ""
	}
	found.Handles, found.Awaits = found.Handles[:handles], found.Awaits[:awaits]
	return "the lists were cut to fit the answer; stepgate profile waiting prints them whole"
}

// runUntilWaiting plays the profile out. A command without a trigger or a duration runs until it has nothing to do.
func (st *stage) runUntilWaiting(ctx context.Context, args protocol.ProfileArgs) (string, *protocol.Triggered) {
	if notReady := st.startUp(ctx, dispatch.Milliseconds(args.TimeoutMS, defaultProfileTimeout)); notReady != "" {
		if st.ended() != nil {
			return protocol.EndedExit, &protocol.Triggered{Error: notReady}
		}
		return protocol.EndedTimeout, &protocol.Triggered{Error: notReady}
	}
	if st.trigger != nil || args.DurationMS > 0 {
		return st.playOut(ctx, dispatch.Milliseconds(args.DurationMS, 0), dispatch.Milliseconds(args.TimeoutMS, hungTriggerTimeout))
	}
	working, idle := context.WithCancel(ctx)
	defer idle()
	go func() {
		defer idle()
		whileWorking(working, busyWindow, busyWindow, func() progress { return progress{st.program.ProcessorTime(working), st.program.Outputs()} })
	}()
	ended, _ := st.playOut(working, 0, dispatch.Milliseconds(args.TimeoutMS, longestBusyTrace))
	if ended == protocol.EndedTimeout && working.Err() != nil {
		ended = protocol.EndedIdle
	}
	return ended, nil
}
