// Package editor answers the requests of the standard Debug Adapter Protocol, and
// turns a session's events into the standard ones.
package editor

import (
	"cmp"
	"encoding/json"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

const (
	configures   = dispatch.Order(dapconn.InTurn | dapconn.BeforeEvents)
	opens        = configures | dispatch.Order(dapconn.OpensSession)
	afterTurn    = dispatch.Order(dapconn.AfterTurn)
	beforeEvents = dispatch.Order(dapconn.BeforeEvents)
)

// Routes lists the standard requests of one client.
func Routes(conn *dapconn.Conn, client *session.Client, record Recorder) []dispatch.Route {
	const needsNothing protocol.Needs = 0
	e := newEditor(conn, client, record)
	routes := []dispatch.Route{
		dispatch.Standard("initialize", protocol.Observe, needsNothing, e.initialize, configures, dispatch.Unaudited),
		dispatch.Standard("cancel", protocol.Observe, needsNothing, e.cancel, dispatch.Unaudited),

		dispatch.Standard("launch", protocol.RunCode, needsNothing, e.launch, opens),
		dispatch.Standard("attach", protocol.Observe, needsNothing, e.attach, opens),
		dispatch.Standard("restart", protocol.RunCode, protocol.NeedsSession, e.restart, opens),
		dispatch.Standard("configurationDone", protocol.Observe, needsNothing, e.configurationDone, configures),
		dispatch.Standard("terminate", protocol.RunCode, protocol.NeedsSession, e.terminate, afterTurn, dispatch.EndsProgram),
		dispatch.Standard("disconnect", protocol.Observe, needsNothing, e.disconnect, dispatch.Order(dapconn.EndsConnection)),

		dispatch.Standard("setBreakpoints", protocol.Observe, needsNothing, e.setBreakpoints, configures, dispatch.Prepares),
		dispatch.Standard("setFunctionBreakpoints", protocol.Observe, needsNothing, e.setFunctionBreakpoints, configures, dispatch.Prepares),
		dispatch.Standard("setExceptionBreakpoints", protocol.Observe, needsNothing, e.setExceptionBreakpoints, configures, dispatch.Prepares),
		dispatch.Standard("setDataBreakpoints", protocol.Observe, needsNothing, e.setDataBreakpoints, configures),
		dispatch.Standard("dataBreakpointInfo", protocol.RunCode, protocol.NeedsRunning, e.dataBreakpointInfo, byVariableOrFrame),
		dispatch.Standard("breakpointLocations", protocol.Observe, needsNothing, e.breakpointLocations, afterTurn),

		dispatch.Standard("continue", protocol.Act, protocol.NeedsRunning, moveThread(0), beforeEvents, byThread, dispatch.LetsGo),
		dispatch.Standard("next", protocol.Act, protocol.NeedsRunning, moveThread(backend.StepOver), beforeEvents, byThread),
		dispatch.Standard("stepIn", protocol.Act, protocol.NeedsRunning, moveThread(backend.StepInto), beforeEvents, byThread),
		dispatch.Standard("stepOut", protocol.Act, protocol.NeedsRunning, moveThread(backend.StepOut), beforeEvents, byThread),
		dispatch.Standard("pause", protocol.Act, protocol.NeedsRunning, pauseThread, beforeEvents, byThread),
		dispatch.Standard("restartFrame", protocol.Act, protocol.NeedsRunning, restartFrame, beforeEvents, byFrame),
		dispatch.Standard("stepBack", protocol.Act, needsNothing, needsRecording, beforeEvents),
		dispatch.Standard("reverseContinue", protocol.Act, needsNothing, needsRecording, beforeEvents),

		dispatch.Standard("threads", protocol.Observe, needsNothing, e.threads, afterTurn),
		dispatch.Standard("stackTrace", protocol.Observe, protocol.NeedsSession, e.stackTrace),
		dispatch.Standard("exceptionInfo", protocol.Observe, protocol.NeedsSession, exceptionInfo),
		dispatch.Standard("scopes", protocol.Observe, protocol.NeedsSession, scopes),
		dispatch.Standard("variables", protocol.Observe, protocol.NeedsSession, e.variables),
		dispatch.Standard("source", protocol.Observe, protocol.NeedsSession, sourceContent, afterTurn),
		dispatch.Standard("loadedSources", protocol.Observe, needsNothing, e.loadedSources, afterTurn),

		dispatch.Standard("evaluate", protocol.RunCode, protocol.NeedsRunning, e.evaluate, byFrame, dispatch.CodeIn("expression")),
		dispatch.Standard("completions", protocol.RunCode, protocol.NeedsRunning, e.completions, byFrame),
		dispatch.Standard("setExpression", protocol.RunCode, protocol.NeedsRunning, e.setExpression, byFrame),
		dispatch.Standard("setVariable", protocol.RunCode, protocol.NeedsRunning, e.setVariable, byVariable),
	}
	return dispatch.Divert(routes, func() bool { return e.recorded.Load() != nil }, e.recordedRoutes()...)
}

// ids holds what can name a target in a standard request. Only the id that the
// request takes counts: another beside it could name a harmless target.
type ids struct{ ThreadID, FrameID, VariablesReference int }

func idsIn(arguments json.RawMessage) (given ids) {
	_ = json.Unmarshal(arguments, &given) // what does not fit stays zero
	return given
}

var (
	byThread dispatch.Addressee = func(s *session.Session, arguments json.RawMessage) *engine.Target {
		t, _ := thread(s, idsIn(arguments).ThreadID)
		return t
	}
	byFrame           = byHandle(func(given ids) int { return given.FrameID })
	byVariable        = byHandle(func(given ids) int { return given.VariablesReference })
	byVariableOrFrame = byHandle(func(given ids) int { return cmp.Or(given.VariablesReference, given.FrameID) })
)

func byHandle(pick func(ids) int) dispatch.Addressee {
	return func(s *session.Session, arguments json.RawMessage) *engine.Target {
		to, _ := s.Handles.Get(pick(idsIn(arguments)))
		return to.Target
	}
}
