package v8

import (
	"bytes"
	"encoding/json"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
)

func (t *thread) Listen(handle func(backend.Event)) (stop func()) {
	return t.session.Listen(func(event cdp.Event) {
		switch decoded, err := decodeEvent(event); {
		case err != nil:
			t.logger.Warn("undecodable event", zap.String("method", event.Method), zap.Error(err))
		case decoded != nil:
			handle(decoded)
		}
	})
}

// decodeEvent returns nil for an event that the engine has no use for.
func decodeEvent(event cdp.Event) (backend.Event, error) {
	switch event.Method {
	case "Runtime.bindingCalled":
		return decodeAs(event, (*bindingCalled).plain)
	case "Debugger.scriptParsed":
		if !bytes.Contains(event.Params, []byte(`"scriptLanguage":"WebAssembly"`)) {
			return decodeAs(event, (*scriptParsed).plain)
		}
	case "Debugger.paused":
		return decodeAs(event, (*paused).plain)
	case "Debugger.resumed":
		return &backend.Resumed{}, nil
	case "Runtime.consoleAPICalled":
		return decodeAs(event, (*consoleAPICalled).plain)
	case "Runtime.exceptionThrown":
		return decodeAs(event, (*exceptionThrown).plain)
	case "Runtime.executionContextDestroyed":
		return decodeAs(event, (*contextDestroyed).plain)
	case "Runtime.executionContextsCleared":
		return &backend.ContextsCleared{}, nil
	}
	return nil, nil
}

func decodeAs[Wire any](event cdp.Event, convert func(*Wire) backend.Event) (backend.Event, error) {
	var wire Wire
	if err := cdp.Decode(event.Params, &wire); err != nil {
		return nil, err
	}
	return convert(&wire), nil
}

type bindingCalled struct {
	Name    string `json:"name"`
	Payload string `json:"payload"`
	Context int    `json:"executionContextId"`
}

func (e *bindingCalled) plain() backend.Event { return (*backend.BindingCalled)(e) }

type scriptParsed struct {
	ScriptID     string `json:"scriptId"`
	URL          string `json:"url"`
	SourceMapURL string `json:"sourceMapURL"`
	Hash         string `json:"hash"`
	Length       int    `json:"length"`
	IsModule     bool   `json:"isModule"`
	HasSourceURL bool   `json:"hasSourceURL"`
	StartLine    int    `json:"startLine"`
	StartColumn  int    `json:"startColumn"`
	EndLine      int    `json:"endLine"`
	EndColumn    int    `json:"endColumn"`
	ContextID    int    `json:"executionContextId"`
	Context      struct {
		FrameID string `json:"frameId"`
	} `json:"executionContextAuxData"`
	StackTrace struct {
		CallFrames []location `json:"callFrames"`
	} `json:"stackTrace"`
}

func (e *scriptParsed) plain() backend.Event {
	script := &backend.Script{
		ID: e.ScriptID, URL: e.URL, MapURL: e.SourceMapURL, Context: e.ContextID, Document: e.Context.FrameID,
		Hash: e.Hash, Length: e.Length, Module: e.IsModule,
		Start: backend.Position{Line: e.StartLine, Column: e.StartColumn}, End: backend.Position{Line: e.EndLine, Column: e.EndColumn},
	}
	if callers := e.StackTrace.CallFrames; len(callers) > 0 && (e.HasSourceURL || e.URL == "") {
		script.EvaluatedBy = callers[0].ScriptID
	}
	if e.HasSourceURL {
		// V8 reports such a script's offset, but leaves it out of its positions.
		script.End.Line -= script.Start.Line
		script.Start = backend.Position{}
	}
	return script
}

type consoleAPICalled struct {
	Type       string           `json:"type"`
	Args       []*backend.Value `json:"args"`
	Timestamp  float64          `json:"timestamp"`
	StackTrace struct {
		CallFrames []stackFrame `json:"callFrames"`
	} `json:"stackTrace"`
}

func (e *consoleAPICalled) plain() backend.Event {
	stack := &StackTrace{CallFrames: e.StackTrace.CallFrames}
	return &backend.ConsoleCall{Method: e.Type, Arguments: e.Args, Stack: stack.Frames(), Time: time.UnixMilli(int64(e.Timestamp))}
}

type exceptionThrown struct {
	Timestamp        float64
	ExceptionDetails exceptionDetails
}

func (e *exceptionThrown) plain() backend.Event {
	return &backend.Uncaught{Exception: e.ExceptionDetails.plain(), Time: time.UnixMilli(int64(e.Timestamp))}
}

type exceptionDetails struct {
	location
	Text       string
	Exception  *backend.Value
	StackTrace *StackTrace
}

func (d *exceptionDetails) plain() backend.Exception {
	return backend.Exception{Text: d.Text, Value: d.Exception, Location: d.location.plain(), Stack: d.StackTrace.Frames()}
}

type contextDestroyed struct{ ExecutionContextID int }

func (e *contextDestroyed) plain() backend.Event {
	// CDP has deprecated this field. Without it, 0 would name the scripts that have no context.
	if e.ExecutionContextID == 0 {
		return nil
	}
	return &backend.ContextDestroyed{Context: e.ExecutionContextID}
}

type paused struct {
	CallFrames      []callFrame            `json:"callFrames"`
	Reason          string                 `json:"reason"`
	Data            json.RawMessage        `json:"data"`
	HitBreakpoints  []backend.BreakpointID `json:"hitBreakpoints"`
	AsyncStackTrace *StackTrace            `json:"asyncStackTrace"`
}

var reasons = map[string]backend.Reasons{
	"other": backend.Other, "step": backend.Stepped, "instrumentation": backend.Held,
	"exception": backend.Threw, "promiseRejection": backend.Threw, "assert": backend.Asserted, "Break on start": backend.Started,
}

func (e *paused) plain() backend.Event {
	halt := &backend.Halt{
		Frames: make([]backend.Frame, len(e.CallFrames)), Async: e.AsyncStackTrace.appendTo(nil, true),
		Breakpoints: e.HitBreakpoints, Reason: e.Reason, Data: e.Data,
	}
	for i := range e.CallFrames {
		halt.Frames[i] = e.CallFrames[i].plain()
	}
	type reason struct {
		Reason  string
		AuxData json.RawMessage
	}
	var several struct{ Reasons []reason }
	if e.Reason != "ambiguous" || json.Unmarshal(e.Data, &several) != nil {
		several.Reasons = []reason{{e.Reason, e.Data}}
	}
	for _, one := range several.Reasons {
		halt.Reasons |= reasons[one.Reason]
		if reasons[one.Reason] == backend.Threw && (halt.Throw == nil || halt.Throw.Rejection) {
			var thrown struct {
				backend.Value
				Uncaught bool
			}
			_ = json.Unmarshal(one.AuxData, &thrown) // A value that V8 could not describe stays empty.
			halt.Throw = &backend.Throw{Value: &thrown.Value, Uncaught: thrown.Uncaught, Rejection: one.Reason == "promiseRejection"}
		}
	}
	return halt
}
