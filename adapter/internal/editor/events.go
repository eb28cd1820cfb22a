package editor

import (
	"cmp"
	"context"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// relay turns one of a session's events into standard ones. It may run with
// the engine locked, so whatever needs the engine is rendered later.
func (e *editor) relay(s *session.Session, event session.Event) {
	e.mu.Lock()
	configured, hitEvents, listsSources, reattaches := e.configured, e.opening.config.HitEvents, e.listed != nil, e.reattaches
	records := e.opening.plays()
	e.mu.Unlock()
	if records {
		e.relayRecorded(s, event)
		return
	}
	switch event := event.(type) {
	case engine.TargetStarted:
		e.conn.Event("thread", dap.ThreadEventBody{Reason: "started", ThreadId: event.Target.Thread})
	case engine.TargetEnded:
		e.conn.Event("thread", dap.ThreadEventBody{Reason: "exited", ThreadId: event.Target.Thread})
	case engine.Stopped:
		if !configured {
			return
		}
		// nvim-dap goes to the line of a requested pause only if it is told that no thread runs. After
		// other stops it is left unsaid, since VS Code would take a worker that is just starting for stopped.
		all := event.Pause.Cause == runcontrol.CauseRequest && s.AllPaused()
		e.conn.LateEvent("stopped", func(context.Context) any { return e.describeStop(event.Pause, all) })
		if listsSources {
			go e.announceSources(s)
		}
	case engine.Continued:
		if configured {
			e.conn.Event("continued", continued{ThreadID: event.Pause.Target.Thread})
		}
	case engine.BreakpointChanged:
		if event.Breakpoint.Owner == e.client {
			e.reportChange(s, event.Breakpoint)
		}
	case engine.Logged:
		// A worker's raw output passes through its parent, and is never marked.
		logged := event.Value
		marked := logged.Target.Parent == nil && !logged.Target.Traits.UnmarkedEchoes
		if s.Output == session.ConsoleOnly || logged.Source == protocol.SourceException || s.Output == session.ConsoleAndRest && marked {
			e.conn.Output("output", logged.Size(), func(ctx context.Context) any { return e.describeLog(ctx, s, logged) })
		}
	case engine.LogpointHit:
		if event.Value.Breakpoint.Owner != e.client {
			return
		}
		e.conn.Output("output", event.Value.Size, func(context.Context) any { return e.describeHit(event.Value) })
		if hitEvents {
			e.conn.Output(protocol.HitEvent.Wire(), 0, func(context.Context) any { return describe.Hit(event.Entry) })
		}
	case engine.Wrote:
		// What a signal handler logs has no inspector left to report it.
		if !event.Echo || s.Terminating() {
			e.conn.Output("output", len(event.Text), func(context.Context) any { return output{Category: event.Stream, Output: event.Text} })
		}
	case session.ValuesChanged:
		if e.speaks().invalidation {
			e.conn.Event("invalidated", dap.InvalidatedEventBody{Areas: []dap.InvalidatedAreas{"variables"}, ThreadId: event.Target.Thread})
		}
	case engine.Ended:
		e.conn.LateEvent("output", func(context.Context) any { return describeUndebugged(s) })
		e.conn.LateEvent("output", func(context.Context) any { return e.describeMissedColumns(s) })
		if event.ExitCode != nil {
			e.conn.Event("exited", dap.ExitedEventBody{ExitCode: *event.ExitCode})
		} else {
			e.conn.Say("console", "stepgate: "+event.Reason)
		}
		e.conn.Event("terminated", terminated{Restart: reattaches})
	}
}

// describeUndebugged returns nil unless a launched process could not be attached to. A program can end before
// its launch has given the session its engine, but no event is written until that launch has been answered.
func describeUndebugged(s *session.Session) any {
	if s.Session == nil || s.Undebugged() == "" {
		return nil
	}
	return output{Category: "console", Output: "stepgate: " + s.Undebugged() + "\n"}
}

// terminated can ask the client to start the session again.
type terminated struct {
	Restart bool `json:"restart,omitempty"`
}

// continued always says allThreadsContinued, which go-dap leaves out when it is false and which then means true.
type continued struct {
	ThreadID            int  `json:"threadId,omitempty"`
	AllThreadsContinued bool `json:"allThreadsContinued"`
}

var stopReasons = map[runcontrol.Cause]string{
	runcontrol.CauseBreakpoint: "breakpoint", runcontrol.CauseStep: "step", runcontrol.CauseException: "exception",
	runcontrol.CauseEntry: "entry", runcontrol.CauseRequest: "pause", runcontrol.CauseRestart: "restart",
	runcontrol.CauseStatement: "debugger statement", runcontrol.CauseWrite: "data breakpoint",
}

func (e *editor) describeStop(pause *engine.Pause, all bool) dap.StoppedEventBody {
	body := dap.StoppedEventBody{Reason: stopReasons[pause.Cause], ThreadId: pause.Target.Thread, AllThreadsStopped: all}
	e.mu.Lock()
	for _, hit := range pause.Hits {
		if own := e.requested.byBreakpoint[hit]; own != nil {
			body.HitBreakpointIds = append(body.HitBreakpointIds, own.id)
			body.Reason = own.stopReason()
		}
	}
	if pause.Cause == runcontrol.CauseWrite {
		body.HitBreakpointIds, body.Description = e.data.describeWrite(pause)
	}
	e.mu.Unlock()
	switch {
	case pause.Exception != nil:
		body.Description = "Paused on exception"
		body.Text = values.Preview(pause.Exception)
	case pause.AtDebugger:
		body.Description = "Paused on debugger statement"
	case pause.Cause == runcontrol.CauseBreakpoint && len(body.HitBreakpointIds) == 0:
		body.Description = "Paused on another client's breakpoint"
	}
	return body
}

// output is the body of an output event.
type output struct {
	Category           string      `json:"category"`
	Output             string      `json:"output"`
	VariablesReference int         `json:"variablesReference,omitempty"`
	Source             *dap.Source `json:"source,omitempty"`
	*place
}

func (e *editor) describeLog(ctx context.Context, s *session.Session, logged engine.Console) output {
	body := output{Category: "stdout", Output: logged.Text(ctx) + "\n"}
	if logged.Level == "error" || logged.Level == "warn" {
		body.Category = "stderr"
	}
	if caller, ok := logged.Trace.Caller(ctx, false); ok {
		body.Source, body.place = e.describeSource(s, caller.Source), new(e.speaks().place(caller.Position))
	}
	if len(logged.Objects) > 0 {
		// VS Code shows the event's text only if its reference leads to a single variable.
		body.VariablesReference = s.Handles.Add(handles.Referent{Target: logged.Target, Arguments: logged.Objects, Bundled: len(logged.Objects) > 1})
	}
	return body
}

func (e *editor) describeHit(hit engine.Hit) output {
	body := output{Category: "console", Output: hit.Message() + "\n"}
	_, failures := hit.Vars()
	for _, expression := range hit.Expressions() {
		if failure := failures[expression]; failure != "" {
			body.Output += "  {" + expression + "} threw " + failure + "\n"
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if own := e.requested.byBreakpoint[hit.Breakpoint]; own != nil {
		body.Source, body.place = own.source, new(e.dialect.place(scripts.Position{Line: hit.Line}))
	}
	return body
}

func threadName(t *engine.Target) string {
	url, title := t.Describe()
	if t.Process {
		return cmp.Or(title, "Main Thread")
	}
	return t.Type + " " + values.Truncate(cmp.Or(url, title), 100)
}
