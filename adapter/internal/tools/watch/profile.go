package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/profile"
	"stepgate/adapter/protocol"
)

const (
	// defaultProfileDuration is how long a program is recorded when nothing else would end the profile.
	defaultProfileDuration = 5 * time.Second
	defaultProfileTimeout  = 30 * time.Second
	// profileSettle lets what a trigger set off come to rest: a repaint, a response's last callbacks.
	profileSettle = 100 * time.Millisecond
	// profileOutputBytes is how much of a failed command's output is shown.
	profileOutputBytes = 500
	// profileFrameBytes is the room for that, the trigger and the notes.
	profileFrameBytes = 2000
)

func (w *watcher) profile(ctx context.Context, r *dispatch.Request, args protocol.ProfileArgs) (result protocol.ProfileResult, err error) {
	if err := checkProfile(args); err != nil {
		return result, err
	}
	progress := r.StartProgress("Profiling")
	defer progress.End()
	st, err := w.openStage(ctx, r, args.Subject, args.Trigger, opening{})
	if err != nil {
		return result, err
	}
	defer st.closeNoting(&result.Note)
	if _, err := st.lacking(args.Kind); err != nil {
		return result, err
	}
	// Which runtimes a command starts is known only afterwards.
	defer func() {
		if sentence, refusal := st.lacking(args.Kind); refusal != nil {
			result, err = protocol.ProfileResult{}, refusal
		} else if !strings.Contains(result.Note, sentence) {
			result.Note = strings.TrimSuffix(sentence+"; "+result.Note, "; ")
		}
	}()
	if args.Kind == protocol.ProfileWaiting {
		return st.profileWaiting(ctx, args)
	}
	options, err := st.profileOptions(ctx, args)
	if err != nil {
		return result, err
	}
	if args.Kind == protocol.ProfileLoad {
		return st.profileLoad(ctx, args, options)
	}
	timeout := dispatch.Milliseconds(args.TimeoutMS, defaultProfileTimeout)

	// Time and memory are the trigger's alone. Coverage must be on before the code is compiled.
	afterStartUp := args.Trigger != nil && args.Kind != protocol.ProfileCoverage
	var notReady string
	if afterStartUp {
		notReady = st.startUp(ctx, timeout)
	}
	options.InTerminal = st.program != nil && r.Registry.Options.Terminal != nil
	options.Held = st.program != nil && !afterStartUp
	recording, err := profile.Start(ctx, st.engines(), options)
	if err != nil {
		return result, err
	}
	defer recording.Close()
	began := time.Now()
	if !afterStartUp {
		notReady = st.startUp(ctx, timeout)
	}
	progress.Update("recording")
	ended, triggered := protocol.EndedTimeout, &protocol.Triggered{Error: notReady}
	if notReady == "" {
		ended, triggered = st.playOut(ctx, dispatch.Milliseconds(args.DurationMS, 0), timeout)
	} else if st.ended() != nil {
		ended = protocol.EndedExit
	}
	took := time.Since(began)

	progress.Update("reading the profile")
	if result, err = recording.Stop(profile.Page{Limit: args.Limit, FromLine: args.FromLine, Bytes: st.answerBytes() - profileFrameBytes}); err != nil {
		if crash := st.crash(); crash != "" {
			return result, protocol.Errorf(protocol.CodeTargetGone, "%s, and its profile is lost. Start it again, and profile a shorter time", crash)
		}
		return result, err
	}
	result.Crash = st.crash()
	result.Ended, result.DurationMS, result.Trigger, result.ExitCode = ended, int(took.Milliseconds()), triggered, st.exitCode()
	if notReady != "" || result.ExitCode != nil && *result.ExitCode != 0 {
		result.Output = st.output(ctx, profileOutputBytes)
	}
	notes := []string{waitingNote(args.Kind, result), result.Note, st.note()}
	result.Note = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
	return result, nil
}

// lacking is engine.Session.Lacking for a kind of profile, in all of the stage's sessions.
func (st *stage) lacking(kind protocol.ProfileKind) (sentence string, refusal error) {
	refusals := 0
	for _, s := range st.sessions {
		lacks, refused := s.Lacking(profile.Abilities[kind])
		if sentence = cmp.Or(sentence, lacks); refused != nil {
			refusals, refusal = refusals+1, refused
		}
	}
	if refusals < len(st.sessions) {
		return sentence, nil
	}
	return sentence, refusal
}

func checkProfile(args protocol.ProfileArgs) error {
	switch {
	case !slices.Contains([]protocol.ProfileKind{protocol.ProfileCPU, protocol.ProfileMemory, protocol.ProfileCoverage, protocol.ProfileWaiting, protocol.ProfileLoad}, args.Kind):
		return protocol.Errorf(protocol.CodeInvalidArg, "kind must be cpu, memory, coverage, waiting or load, not %.40q", args.Kind)
	case args.Kind == protocol.ProfileLoad && (args.Command != "" || args.PID != 0):
		return errLoadNeedsPage
	case args.File != "" && args.Kind != protocol.ProfileCoverage:
		return protocol.Errorf(protocol.CodeInvalidArg, "file is for coverage alone. To save the profile, give path")
	case args.Path != "" && args.Kind == protocol.ProfileWaiting:
		return protocol.Errorf(protocol.CodeInvalidArg, "kind waiting has no file to save; leave path out")
	case min(args.DurationMS, args.TimeoutMS, args.Limit) < 0:
		return protocol.Errorf(protocol.CodeInvalidArg, "duration_ms, timeout_ms and limit cannot be negative")
	}
	return nil
}

// profileOptions refuses, before anything runs, what would only fail at the end.
func (st *stage) profileOptions(ctx context.Context, args protocol.ProfileArgs) (profile.Options, error) {
	options := profile.Options{Kind: args.Kind, File: args.File, Samples: strings.HasSuffix(args.Path, ".heapprofile")}
	var unknownFile []error
	for _, s := range st.sessions {
		if root := s.Root(); root != nil && s.Traits.HasPages && !st.own {
			if err := st.r.Grant.PermitTarget(browser.CurrentURL(ctx, root)); err != nil {
				return options, err
			}
		}
		if args.File != "" {
			if _, err := s.Project.FindFile(ctx, args.File); err != nil {
				unknownFile = append(unknownFile, err)
			}
		}
	}
	// A page that has yet to load may bring a file that is not on this machine.
	if len(unknownFile) == len(st.sessions) && st.url == "" {
		return options, unknownFile[0]
	}
	if args.Path != "" {
		options.NewDraft = func() (profile.Draft, error) { return st.r.Grant.NewDraft(st.r.Session.Project, args.Path) }
		trial, err := options.NewDraft()
		if err != nil {
			return options, err
		}
		trial.Discard()
	}
	return options, nil
}

// startUp lets the programs run, and says why they did not become ready, if so.
func (st *stage) startUp(ctx context.Context, timeout time.Duration) string {
	st.start(ctx)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := st.ready(ctx); err != nil {
		return st.failure(ctx, err)
	}
	return ""
}

// playOut fires the trigger and waits for the profile's end, whose reason it returns.
func (st *stage) playOut(ctx context.Context, duration, timeout time.Duration) (string, *protocol.Triggered) {
	if duration == 0 && st.trigger == nil && st.program == nil {
		duration = min(defaultProfileDuration, timeout)
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(duration, timeout))
	defer cancel()
	asked := st.endAsked.Next()
	go func() {
		select {
		case <-asked:
			cancel()
		case <-ctx.Done():
		}
	}()
	triggered := st.fire(ctx, max(duration, timeout))
	ended := protocol.EndedTimeout
	switch {
	case duration > 0:
		ended = protocol.EndedDuration
	case triggered != nil && ctx.Err() == nil:
		ended = protocol.EndedTrigger
		defer time.AfterFunc(profileSettle, cancel).Stop()
	}
	if st.r.Registry.Await(ctx, func() bool { return st.ended() != nil }) == nil {
		ended = protocol.EndedExit
	} else if isClosed(asked) {
		ended = protocol.EndedAsked
	}
	return ended, triggered
}

// waitingNote keeps a reader from blaming the top function for a response that was slow for another reason.
func waitingNote(kind protocol.ProfileKind, result protocol.ProfileResult) string {
	const slowResponseMS = 100
	trigger := result.Trigger
	if kind != protocol.ProfileCPU || trigger == nil || trigger.MS < slowResponseMS || result.BusyMS*2 > float64(trigger.MS) {
		return ""
	}
	return fmt.Sprintf("JavaScript ran for only %.0f ms of a response that took %d ms; the rest was waiting, for a timer, I/O or another program", result.BusyMS, trigger.MS)
}
