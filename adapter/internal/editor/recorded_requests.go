package editor

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/playback"
	"stepgate/adapter/protocol"
)

// recordedRoutes lists the requests that are answered otherwise while the client has a recording.
func (e *editor) recordedRoutes() []dispatch.Route {
	return []dispatch.Route{
		dispatch.Standard("configurationDone", protocol.Observe, 0, e.configureRecorded),
		dispatch.Standard("restart", protocol.RunCode, 0, e.restartRecorded),
		dispatch.Standard("terminate", protocol.Observe, 0, e.leaveRecorded),
		dispatch.Standard("disconnect", protocol.Observe, 0, e.leaveRecorded),
		dispatch.Standard("pause", protocol.Observe, 0, e.finishRecording),
		dispatch.Standard("cancel", protocol.Observe, 0, e.cancelRecorded, dispatch.Unaudited),
		dispatch.Standard("threads", protocol.Observe, 0, e.recordedThreads),

		played(e, "continue", moving(playback.Continue)),
		played(e, "next", moving(playback.Over)),
		played(e, "stepIn", moving(playback.Into)),
		played(e, "stepOut", moving(playback.Out)),
		played(e, "stepBack", moving(playback.Back)),
		played(e, "reverseContinue", moving(playback.ReverseContinue)),
		played(e, "restartFrame", playing.restartFrame),

		played(e, "stackTrace", playing.stackTrace),
		played(e, "exceptionInfo", playing.exceptionInfo),
		played(e, "scopes", playing.scopes),
		played(e, "variables", playing.variables),
		played(e, "evaluate", playing.evaluate),
		played(e, "completions", playing.completions),
		played(e, "source", playing.source),
		played(e, "loadedSources", playing.loadedSources),

		refused("setVariable", "nothing in it can be changed"),
		refused("setExpression", "nothing in it can be changed"),
		refused("dataBreakpointInfo", "it has no data breakpoints. Ask recall for an object's changes"),
	}
}

func refused(name, why string) dispatch.Route {
	return dispatch.Standard(name, protocol.Observe, 0, func(context.Context, *dispatch.Request, protocol.None) (protocol.None, error) {
		return protocol.None{}, protocol.Errorf(protocol.CodeUnsupported, "%s cannot be done in a recording: %s", name, why)
	})
}

func needsRecording(_ context.Context, r *dispatch.Request, _ protocol.None) (protocol.None, error) {
	return protocol.None{}, protocol.Errorf(protocol.CodeUnsupported, `%s needs a recording; launch with "record": true`, r.Name)
}

// playing is one request to an open recording, whose lock is held.
type playing struct {
	editor  *editor
	rec     *recorded
	player  *playback.Player
	request *dispatch.Request
}

// played returns the route of a request that reads the recording. Whoever approves of running code was asked when it
// was opened, and is not asked at each step. The client must still have the right, which may have been taken since.
func played[In, Out any](e *editor, name string, handler func(playing, context.Context, In) (Out, error)) dispatch.Route {
	return dispatch.Standard(name, protocol.Observe, 0, func(ctx context.Context, r *dispatch.Request, args In) (none Out, _ error) {
		rec := e.recorded.Load()
		if rec == nil {
			return none, protocol.Errorf(protocol.CodeNoSession, "the recording has been closed; send launch or attach again")
		}
		if err := cmp.Or(r.Grant.Permit(name, protocol.RunCode), r.Grant.PermitPath(rec.dir)); err != nil {
			return none, err
		}
		rec.mu.Lock()
		defer rec.mu.Unlock()
		if rec.stopped == 0 || rec.closed {
			return none, protocol.Errorf(protocol.CodeNotPaused, "the recording is not open yet. Wait for the program's end, or pause to end it now")
		}
		return handler(playing{e, rec, rec.player.Load(), r}, ctx, args)
	})
}

func (e *editor) configureRecorded(ctx context.Context, r *dispatch.Request, args protocol.None) (protocol.None, error) {
	_, err := e.configurationDone(ctx, r, args)
	if rec := e.recorded.Load(); err == nil && rec != nil {
		err = e.beginPlaying(ctx, rec)
	}
	return protocol.None{}, err
}

func (e *editor) finishRecording(context.Context, *dispatch.Request, protocol.None) (protocol.None, error) {
	if rec := e.recorded.Load(); rec != nil {
		rec.finish()
	}
	return protocol.None{}, nil
}

// cancelRecorded takes the button of the run's progress bar, whose request has been answered long ago, for a pause.
func (e *editor) cancelRecorded(ctx context.Context, r *dispatch.Request, args dap.CancelArguments) (protocol.None, error) {
	if args.ProgressId != "" {
		return e.finishRecording(ctx, r, protocol.None{})
	}
	return e.cancel(ctx, r, args)
}

func (e *editor) recordedThreads(context.Context, *dispatch.Request, protocol.None) (dap.ThreadsResponseBody, error) {
	threads := []dap.Thread{{Id: 1, Name: "Recording"}}
	if _, player := e.playback(); player != nil {
		threads = nil
		for _, thread := range player.Recording.Threads {
			threads = append(threads, dap.Thread{Id: playback.ThreadID(thread), Name: recordedThreadName(thread)})
		}
	}
	return dap.ThreadsResponseBody{Threads: threads}, nil
}

// playback returns the client's recording, and its player once it is open.
func (e *editor) playback() (*recorded, *playback.Player) {
	if rec := e.recorded.Load(); rec != nil {
		return rec, rec.player.Load()
	}
	return nil, nil
}

func moving(move playback.Move) func(playing, context.Context, threadArguments) (any, error) {
	return func(p playing, ctx context.Context, args threadArguments) (body any, _ error) {
		watch, ids := p.editor.watchIn(p.rec)
		stop, err := p.player.Move(ctx, move, args.ThreadID, watch)
		if err != nil {
			return nil, err
		}
		p.moved(args.ThreadID, stop, ids)
		if body = (protocol.None{}); move == playback.Continue {
			body = continued{AllThreadsContinued: true}
		}
		return body, nil
	}
}

func (p playing) restartFrame(ctx context.Context, args dap.RestartFrameArguments) (protocol.None, error) {
	stop, err := p.player.RestartFrame(ctx, args.FrameId)
	if err == nil {
		p.moved(0, stop, nil)
	}
	return protocol.None{}, err
}

// moved ends the last stop, unless the response to a request for its thread does, and announces the next.
func (p playing) moved(asked int, stop playback.Stop, ids map[*playback.Mark]int) {
	if asked != p.rec.stopped {
		p.editor.conn.Event("continued", continued{ThreadID: p.rec.stopped, AllThreadsContinued: true})
	}
	p.editor.announceStop(p.rec, stop, ids)
}

// announceStop needs rec.mu.
func (e *editor) announceStop(rec *recorded, stop playback.Stop, ids map[*playback.Mark]int) {
	sources := e.sourcesOf(rec)
	for _, line := range stop.Lines {
		if line.Site == nil {
			e.conn.Say("console", "stepgate: "+line.Text)
		} else {
			e.conn.Event("output", output{Category: "console", Output: line.Text + "\n", Source: sources(line.Site.File), place: new(e.placeOfLine(int(line.Site.Line)))})
		}
	}
	body := dap.StoppedEventBody{Reason: stop.Reason, Description: stop.Description, Text: stop.Text, ThreadId: stop.Thread, AllThreadsStopped: true}
	for _, mark := range stop.Hits {
		body.HitBreakpointIds = append(body.HitBreakpointIds, ids[mark])
	}
	rec.stopped = stop.Thread
	e.conn.Event("stopped", body)
}

// placeOfLine takes a recording's line, which counts from 1 and has no column.
func (e *editor) placeOfLine(line int) place {
	return e.speaks().place(scripts.Position{Line: line - 1})
}

func (p playing) stackTrace(_ context.Context, args dap.StackTraceArguments) (dap.StackTraceResponseBody, error) {
	frames, err := p.player.Stack(args.ThreadId)
	body, sources := dap.StackTraceResponseBody{StackFrames: []dap.StackFrame{}, TotalFrames: len(frames)}, p.editor.sourcesOf(p.rec)
	for _, frame := range page(frames, args.StartFrame, args.Levels) {
		described := dap.StackFrame{Id: frame.ID, Name: frame.Name, PresentationHint: "label"}
		if frame.File != nil {
			at := p.editor.placeOfLine(frame.Line)
			described = dap.StackFrame{Id: frame.ID, Name: frame.Name, Source: sources(frame.File), Line: at.Line, Column: at.Column, CanRestart: true}
		}
		body.StackFrames = append(body.StackFrames, described)
	}
	return body, err
}

// page returns count items from start on, or with 0 all of them.
func page[T any](items []T, start, count int) []T {
	if items = items[min(max(start, 0), len(items)):]; count > 0 {
		return items[:min(count, len(items))]
	}
	return items
}

func (p playing) exceptionInfo(_ context.Context, args dap.ExceptionInfoArguments) (dap.ExceptionInfoResponseBody, error) {
	return p.player.Exception(args.ThreadId)
}

func (p playing) scopes(_ context.Context, args dap.ScopesArguments) (dap.ScopesResponseBody, error) {
	scopes, err := p.player.Scopes(args.FrameId)
	return dap.ScopesResponseBody{Scopes: scopes}, err
}

func (p playing) variables(_ context.Context, args dap.VariablesArguments) (dap.VariablesResponseBody, error) {
	variables, err := p.player.Variables(args.VariablesReference)
	return dap.VariablesResponseBody{Variables: page(variables, args.Start, args.Count)}, err
}

func (p playing) evaluate(_ context.Context, args dap.EvaluateArguments) (map[string]any, error) {
	value, err := p.player.Evaluate(args.Expression, args.FrameId)
	return map[string]any{"result": value.Value, "variablesReference": value.VariablesReference}, err
}

func (p playing) completions(_ context.Context, args dap.CompletionsArguments) (dap.CompletionsResponseBody, error) {
	body := dap.CompletionsResponseBody{Targets: []dap.CompletionItem{}}
	object, prefix, ok := p.editor.speaks().beingCompleted(args)
	if !ok {
		return body, nil
	}
	for _, name := range slices.DeleteFunc(p.player.Names(object, args.FrameId), func(name string) bool { return !completes(name, prefix) }) {
		body.Targets = append(body.Targets, dap.CompletionItem{Label: name})
	}
	return body, nil
}
