package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes"
	"stepgate/adapter/internal/profile"
	"stepgate/adapter/internal/recording/capture"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/recall"
	"stepgate/adapter/internal/recording/shelf"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

const (
	// summaryBytes is the room for a recording's summary, and summaryOutputBytes the output's share of it.
	summaryBytes, summaryOutputBytes = 7000, 1000
	// keptOutputBytes is how much of the output's end a recording keeps.
	keptOutputBytes = 64 << 10
)

func (w *watcher) record(ctx context.Context, r *dispatch.Request, args protocol.RecordArgs) (result protocol.Recorded, err error) {
	selection, err := checkRecord(r, args)
	if err != nil {
		return result, err
	}
	file, err := shelf.NewFile()
	if err != nil {
		return result, err
	}
	var item *shelf.Item
	defer func() {
		if item == nil {
			_ = file.Close()
		}
	}()
	recorder := capture.New(file, selection, cmp.Or(args.MaxEvents, capture.DefaultMaxEvents))
	progress := r.StartProgress("Recording")
	defer progress.End()
	pass := func(s *session.Session) *rewrite.Pass {
		return recorder.Pass(func(thread int) *scripts.Set { return scriptsOf(s, thread) })
	}
	st, err := w.openStage(ctx, r, args.Subject, args.Trigger, opening{configure: func(s *session.Session, options *engine.Options) {
		options.NoDebugger, options.Pass = true, pass(s)
	}})
	if err != nil {
		return result, err
	}
	defer st.close()
	var notes []string
	if !st.own {
		if !st.audience().Traits.HasPages || !slices.ContainsFunc(st.steps, func(s step) bool { return s.tool == protocol.Navigate.Name || s.tool == protocol.Reload.Name }) {
			return result, errRunning
		}
		defer st.audience().Browser.Apply(ctx, pass(st.audience()))()
		notes = append(notes, "only the page was recorded. It runs rewritten scripts until it is loaded again, so reload it before debugging it")
	}
	var saved profile.Draft
	if args.Path != "" {
		if saved, err = r.Grant.NewDraft(r.Session.Project, args.Path); err != nil {
			return result, err
		}
		defer saved.Discard()
	}

	result.Ended, result.Trigger = st.perform(ctx, hearing{recorder}, timing{args.TimeoutMS, args.SettleMS, "events"}, progress)
	if err := cmp.Or(ctx.Err(), st.checkStarted(result.Ended)); err != nil {
		return result, err
	}
	result.Crash, result.ExitCode, result.Waiting = st.crash(), st.exitCode(), st.waiting(ctx, result.Ended, "")
	result.Output = st.output(ctx, summaryOutputBytes)
	notes = append(notes, st.note())
	end := format.End{Ended: result.Ended, ExitCode: result.ExitCode, Output: st.output(ctx, keptOutputBytes)}
	st.close()

	progress.Update("reading the recording")
	size, err := recorder.Finish(end)
	if err != nil {
		notes = append(notes, fmt.Sprintf("the program ran on, but the recording ended early: %v", err))
	}
	item = r.Registry.Recordings.Add(r.Grant.Workspace.Name, file, size)
	opened, err := item.Open()
	if err != nil {
		return result, err
	}
	if saved != nil {
		_, _ = item.WriteTo(saved) // Keep has the error.
		if result.Path, err = saved.Keep(); err != nil {
			notes = append(notes, fmt.Sprintf("it could not be saved: %v", err))
		}
	}
	if opened.Events == 0 {
		notes = append(notes, "none of the project's own code ran. Check cwd, include and exclude")
	}
	result.Note = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
	recall.Summarize(recall.Run{Recording: opened, Name: item.ID}, &result, summaryBytes)
	return result, nil
}

var errRunning = protocol.Errorf(protocol.CodeUnsupportedTarget, "record must see scripts load, and this program's are already running. "+
	`Relaunch it by giving command, or reload a page with the trigger {"steps":[{"reload":{}},…]}. For a live program, use trace`)

func checkRecord(r *dispatch.Request, args protocol.RecordArgs) (selection capture.Selection, _ error) {
	const fewestEvents = 10_000
	switch {
	case args.PID != 0:
		return selection, errRunning
	case args.Command == "" && args.URL == "" && len(r.Visible()) == 0:
		return selection, protocol.Errorf(protocol.CodeMissingArg, "record needs command (with args), url, or both")
	case args.MaxEvents != 0 && (args.MaxEvents < fewestEvents || args.MaxEvents > capture.DefaultMaxEvents):
		return selection, protocol.Errorf(protocol.CodeInvalidArg, "max_events must be from %d to %d", fewestEvents, capture.DefaultMaxEvents)
	}
	dir, err := r.Grant.WorkingDir(args.Cwd)
	if err != nil {
		return selection, err
	}
	if selection, err = capture.NewSelection(dir, args.Include, args.Exclude); err != nil {
		return selection, protocol.Errorf(protocol.CodeInvalidArg, "%v", err)
	}
	return selection, nil
}

// scriptsOf takes 0 for a page, which does not know which of its documents a script is for.
func scriptsOf(s *session.Session, thread int) *scripts.Set {
	for _, t := range s.Targets() {
		if t.Thread == thread || thread == 0 && t == s.Root() {
			return t.Scripts
		}
	}
	return nil
}

// hearing is a recorder as a stage's listener.
type hearing struct{ recorder *capture.Recorder }

func (hearing) Prepare(context.Context) {}

func (h hearing) State() probes.State {
	events, active := h.recorder.State()
	return probes.State{Hits: events, Active: active}
}
