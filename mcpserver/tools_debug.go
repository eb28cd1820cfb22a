package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"stepgate/adapter/protocol"
)

func debugTools() []Tool {
	return slices.Concat(
		chapter("Recording",
			expose(protocol.Record, "Start here if you don't know where the bug is. Runs a command or a page (both for a page and its server), "+
				"keeps every call and value, and returns failures with their call trees and the likeliest functions. Then use recall."),
			expose(protocol.Recall, "Ask a recording, with no second run. calls: a call tree. line: values at each pass. origin: where name at file:line came from. "+
				"changes: who changed that object. compare: where two runs or tests part. #12 is an object's identity."),
		),
		chapter("Tracing",
			expose(protocol.Trace, "Start here if you know where to look, or for a live process. Arms probes, runs a command or a trigger, returns every hit as a table, and cleans up; never leaves a pause. "+
				"Target: command, pid, url or session; none means all open sessions."),
		),
		chapter("Profiles",
			expose(protocol.Profile, "In one call: which function is slow (cpu), what leaks and what holds it (memory), which lines ran (coverage), a page's LCP, CLS and long tasks (load), or why Node hangs or does not exit (waiting)."),
		),
		chapter("Sessions",
			expose(protocol.LaunchNode, "Run a Node script or command, paused at entry. With breakpoints, returns the first pause or the exit code."),
			expose(protocol.AttachNode, "Attach to a running Node, Deno, Bun or wrangler process by pid, port or url."),
			expose(protocol.ListProcesses, "This user's JavaScript processes, with their ports."),
			listSessions("Open sessions, and whether each is paused or has exited.").Exact(),
			expose(protocol.CloseSession, "End a launched program, or detach from an attached one.").Destructive().Exact(),
			expose(protocol.ListTargets, "A session's pages, workers and child processes."),
		),
		chapter("Breakpoints",
			expose(protocol.SetBreakpoint, "Set a breakpoint or logpoint in an original source file, loaded yet or not."),
			exposeWord(protocol.RemoveBreakpoint, "removed", "Remove a breakpoint or logpoint."),
			expose(protocol.ListBreakpoints, "Breakpoints with their hit counts, and why any has not bound."),
			expose(protocol.SetPauseOnExceptions, "Choose which throws pause the program."),
		),
		chapter("Execution",
			expose(protocol.WaitForPause, "Wait for a pause; returns its stack, source and locals, or why none came."),
			exposeWord(protocol.Resume, "resumed", "Continue from a pause, without waiting for the next."),
			expose(protocol.StepOver, "Run to the next line; returns the new pause."),
			expose(protocol.StepInto, "Step into a call; returns the new pause."),
			expose(protocol.StepOut, "Run to the caller; returns the new pause."),
			expose(protocol.RequestPause, "Stop at the next statement; then call wait_for_pause."),
		),
		chapter("Inspection",
			expose(protocol.GetCallStack, "All frames of the pause, library and async ones too."),
			expose(protocol.GetScope, "A paused frame's variables: its locals, or one scope_type."),
			expose(protocol.Evaluate, "Evaluate JavaScript in the paused frame; if running, globally, awaiting promises."),
			expose(protocol.GetObjectProperties, "Expand an object, array, Map or Set by its id. Runs no getters."),
		),
		chapter("Sources",
			expose(protocol.ListScripts, "Loaded scripts, their original sources and source map errors."),
			expose(protocol.GetSource, "The original text of a file."),
			expose(protocol.SearchSource, "Find lines in the project's sources."),
			expose(protocol.GetScriptSource, "The generated text of a script."),
			expose(protocol.ResolveSourcePosition, "Where an original position is in generated code."),
		),
		chapter("Logs",
			expose(protocol.GetLogpointHits, "Logpoint hits, with each expression's typed value."),
			expose(protocol.GetConsoleLogs, "Console messages and uncaught errors, with source lines."),
			exposeWord(protocol.ClearConsole, "cleared", "Forget the console messages so far.").Changing(),
			expose(protocol.GetNodeOutput, "A launched program's stdout and stderr."),
			expose(protocol.GetTimeline, "Console, network and output entries in order, across sessions."),
		),
	)
}

// sessionPageBytes is the room for sessions in an answer, which stays below 16 KB with its notes.
const sessionPageBytes = 15_000

type sessionPageArgs struct {
	Offset int `json:"offset,omitempty" min:"0"`
}

type sessionPage struct {
	protocol.SessionList
	Note string `json:"note,omitempty"`
}

// listSessions pages the request of that name. The request itself lists them
// all, as the dashboard and the search for a shared session need.
func listSessions(description string) Tool {
	tool := NewTool(protocol.ListSessions.Name, protocol.ListSessions.Effect, description,
		func(ctx context.Context, s *Server, in sessionPageArgs) (Answer, error) {
			var all protocol.SessionList
			err := s.do(ctx, protocol.ListSessions.Request(), protocol.None{}, &all)
			return Answer{Value: pageOf(all.Sessions, in.Offset)}, err
		})
	tool.output = reflect.TypeFor[sessionPage]()
	return tool
}

func pageOf(sessions []protocol.Session, offset int) sessionPage {
	page, room := sessionPage{SessionList: protocol.SessionList{Sessions: []protocol.Session{}}}, sessionPageBytes
	for i := offset; i < len(sessions); i++ {
		encoded, _ := json.Marshal(sessions[i]) // It was decoded from JSON.
		if room -= len(encoded) + len(","); room < 0 && i > offset {
			page.Note = fmt.Sprintf("%d more left out; call again with offset=%d", len(sessions)-i, i)
			break
		}
		page.Sessions = append(page.Sessions, sessions[i])
	}
	return page
}
