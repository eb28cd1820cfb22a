package v8

import (
	"context"
	"regexp"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
)

func (t *thread) Interrupt() backend.Pending { return t.send("Debugger.pause", nil) }

func (t *thread) Wake() {
	t.send("Runtime.evaluate", cdp.Params{"expression": "debugger\n//# sourceURL=" + backend.WakeURL, "silent": true})
}

func (t *thread) Resume() backend.Pending { return t.send("Debugger.resume", nil) }

var stepMethods = map[backend.StepKind]string{
	backend.StepOver: "Debugger.stepOver", backend.StepInto: "Debugger.stepInto", backend.StepOut: "Debugger.stepOut",
}

func (t *thread) Step(kind backend.StepKind, over []backend.Range) backend.Pending {
	if len(over) == 0 {
		return t.send(stepMethods[kind], nil)
	}
	skipList := make([]cdp.Params, len(over))
	for i, part := range over {
		skipList[i] = cdp.Params{"scriptId": part.ScriptID, "start": positionParams(part.Start), "end": positionParams(part.End)}
	}
	return t.send(stepMethods[kind], cdp.Params{"skipList": skipList})
}

func (t *thread) RestartFrame(frameID string) backend.Pending {
	return t.send("Debugger.restartFrame", cdp.Params{"callFrameId": frameID, "mode": "StepInto"})
}

func (t *thread) SetBreakpoint(at backend.Location, condition string) backend.Reply[backend.BreakpointID] {
	return SetBreakpoint(t.session, "Debugger.setBreakpoint", cdp.Params{"location": locationParams(at)}, condition)
}

func (t *thread) SetMarker(scriptHash string, at backend.Position, condition string) backend.Reply[backend.BreakpointID] {
	params := positionParams(at)
	params["scriptHash"] = scriptHash
	return SetBreakpoint(t.session, "Debugger.setBreakpointByUrl", params, condition)
}

func (t *thread) BreakOnCall(functionID, condition string) backend.Reply[backend.BreakpointID] {
	return SetBreakpoint(t.session, "Debugger.setBreakpointOnFunctionCall", cdp.Params{"objectId": functionID}, condition)
}

func (t *thread) HoldScripts() backend.Reply[backend.BreakpointID] {
	return SetBreakpoint(t.session, "Debugger.setInstrumentationBreakpoint", cdp.Params{"instrumentation": "beforeScriptExecution"}, "")
}

// SetBreakpoint sends any of the calls that set a breakpoint.
func SetBreakpoint(session *cdp.Session, method string, params cdp.Params, condition string) backend.Reply[backend.BreakpointID] {
	if condition != "" {
		params["condition"] = condition + backend.OwnScript
	}
	return replyOf(session.Send(method, params), func(set *struct{ BreakpointID backend.BreakpointID }) backend.BreakpointID { return set.BreakpointID })
}

func (t *thread) RemoveBreakpoint(id backend.BreakpointID) backend.Pending {
	return t.send("Debugger.removeBreakpoint", cdp.Params{"breakpointId": id})
}

var throwStates = map[backend.Throws]string{backend.NoThrows: "none", backend.UncaughtThrows: "uncaught", backend.AllThrows: "all"}

func (t *thread) HaltOnThrows(which backend.Throws) backend.Pending {
	return t.send("Debugger.setPauseOnExceptions", cdp.Params{"state": throwStates[which]})
}

func (t *thread) SetAsyncDepth(depth int) backend.Pending {
	return t.send("Debugger.setAsyncCallStackDepth", cdp.Params{"maxDepth": depth})
}

func (t *thread) SkipScripts(prefixes []string) {
	patterns := []string{"^" + backend.OwnScriptURL + "$"}
	for _, prefix := range prefixes {
		patterns = append(patterns, "^"+regexp.QuoteMeta(prefix))
	}
	t.send("Debugger.setBlackboxPatterns", cdp.Params{"patterns": patterns})
}

func (t *thread) SkipRanges(scriptID string, edges []backend.Position) {
	positions := make([]cdp.Params, len(edges))
	for i, edge := range edges {
		positions[i] = positionParams(edge)
	}
	t.send("Debugger.setBlackboxedRanges", cdp.Params{"scriptId": scriptID, "positions": positions})
}

const (
	// stopsPerReply is where V8 cuts the list of places, without saying so.
	stopsPerReply = 1000
	// maxStopPages bounds the work for a bundle's top level, which is one function.
	maxStopPages = 20
)

// Stops goes on past V8's cut only within one function, since only there the places come in order.
func (t *thread) Stops(ctx context.Context, query backend.StopQuery) (all []backend.Stop, err error) {
	params := cdp.Params{"restrictToFunction": query.OneFunction}
	if query.To != nil {
		params["end"] = locationParams(backend.Location{ScriptID: query.From.ScriptID, At: *query.To})
	}
	for page := 1; ; page++ {
		var found struct {
			Locations []struct {
				location
				Type string
			}
		}
		params["start"] = locationParams(query.From)
		err := t.session.Call(ctx, "Debugger.getPossibleBreakpoints", params, &found)
		for _, place := range found.Locations {
			all = append(all, backend.Stop{At: place.plain().At, Call: place.Type == "call", Return: place.Type == "return", Debugger: place.Type == "debuggerStatement"})
		}
		if len(found.Locations) < stopsPerReply || !query.OneFunction || page == maxStopPages {
			return all, err
		}
		query.From.At, all = all[len(all)-1].At, all[:len(all)-1]
	}
}

func (t *thread) ScriptText(ctx context.Context, scriptID string) (string, error) {
	var result struct{ ScriptSource string }
	err := t.session.Call(ctx, "Debugger.getScriptSource", cdp.Params{"scriptId": scriptID}, &result)
	return result.ScriptSource, err
}

func (t *thread) SetVariable(frameID string, scope int, name string, value *backend.Value) backend.Pending {
	return t.send("Debugger.setVariableValue", cdp.Params{"callFrameId": frameID, "scopeNumber": scope, "variableName": name, "newValue": argumentParams(value)})
}

func (t *thread) DisableDebugger() backend.Pending { return t.send("Debugger.disable", nil) }

func positionParams(at backend.Position) cdp.Params {
	return cdp.Params{"lineNumber": at.Line, "columnNumber": max(at.Column, 0)}
}

func locationParams(at backend.Location) cdp.Params {
	params := positionParams(at.At)
	params["scriptId"] = at.ScriptID
	return params
}
