package v8

import (
	"context"
	"strconv"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
)

func (t *thread) Evaluate(e backend.Evaluation) backend.Reply[backend.Outcome] {
	return t.outcomeOf(EvaluationCall(e))
}

// EvaluationCall returns the CDP call that carries out an evaluation.
func EvaluationCall(e backend.Evaluation) (method string, params cdp.Params) {
	method, params = "Runtime.evaluate", cdp.Params{"expression": e.Code, "silent": !e.AsProgram}
	flag := func(name string, on bool) {
		if on {
			params[name] = true
		}
	}
	if e.FrameID != "" {
		method, params["callFrameId"] = "Debugger.evaluateOnCallFrame", e.FrameID
	} else {
		if e.Context != 0 {
			params["contextId"] = e.Context
		}
		flag("disableBreaks", !e.MayHalt && !e.AsProgram)
		flag("replMode", e.REPL)
		flag("awaitPromise", e.Await)
	}
	if e.Group != "" {
		params["objectGroup"] = e.Group
	}
	if e.Timeout > 0 {
		params["timeout"] = max(e.Timeout.Milliseconds(), 1)
	}
	flag("throwOnSideEffect", e.NoSideEffects)
	flag("includeCommandLineAPI", e.ConsoleAPI)
	flag("returnByValue", e.ByValue)
	return method, params
}

func (t *thread) CallOn(objectID, function, group string, arguments ...*backend.Value) backend.Reply[backend.Outcome] {
	// V8 puts a closing parenthesis straight after the declaration, so the comment must end first.
	params := cdp.Params{"objectId": objectID, "functionDeclaration": function + backend.OwnScript + "\n", "silent": true}
	wrapped := make([]cdp.Params, len(arguments))
	for i, argument := range arguments {
		wrapped[i] = argumentParams(argument)
	}
	params["arguments"] = wrapped
	if group != "" {
		params["objectGroup"] = group
	}
	return t.outcomeOf("Runtime.callFunctionOn", params)
}

func argumentParams(value *backend.Value) cdp.Params {
	switch {
	case value.ObjectID != "":
		return cdp.Params{"objectId": value.ObjectID}
	case value.UnserializableValue != "":
		return cdp.Params{"unserializableValue": value.UnserializableValue}
	case value.Subtype == "null":
		return cdp.Params{"value": nil}
	case len(value.Value) > 0:
		return cdp.Params{"value": value.Value}
	}
	return cdp.Params{}
}

func (t *thread) Await(promiseID string) backend.Reply[backend.Outcome] {
	return t.outcomeOf("Runtime.awaitPromise", cdp.Params{"promiseObjectId": promiseID})
}

type outcome struct {
	Result           backend.Value
	ExceptionDetails *exceptionDetails
}

func (t *thread) outcomeOf(method string, params any) backend.Reply[backend.Outcome] {
	return replyOf(t.session.Send(method, params), func(o *outcome) backend.Outcome {
		if o.ExceptionDetails == nil {
			return backend.Outcome{Value: o.Result}
		}
		return backend.Outcome{Value: o.Result, Exception: new(o.ExceptionDetails.plain())}
	})
}

func (t *thread) Members(ctx context.Context, objectID string, namedOnly bool) (backend.Members, error) {
	var all struct{ Result, PrivateProperties, InternalProperties []backend.Member }
	err := t.session.Call(ctx, "Runtime.getProperties", cdp.Params{"objectId": objectID, "ownProperties": true, "nonIndexedPropertiesOnly": namedOnly}, &all)
	return backend.Members{Properties: all.Result, Private: all.PrivateProperties, Slots: all.InternalProperties}, err
}

func (t *thread) Instances(ctx context.Context, prototypeID, group string) (*backend.Value, error) {
	var found struct{ Objects *backend.Value }
	err := t.session.Call(ctx, "Runtime.queryObjects", cdp.Params{"prototypeObjectId": prototypeID, "objectGroup": group}, &found)
	return found.Objects, err
}

func (t *thread) LexicalNames(ctx context.Context, contextID int) ([]string, error) {
	var lexical struct{ Names []string }
	err := t.session.Call(ctx, "Runtime.globalLexicalScopeNames", cdp.Params{"executionContextId": contextID}, &lexical)
	return lexical.Names, err
}

func (t *thread) ReleaseGroup(group string) {
	t.send("Runtime.releaseObjectGroup", cdp.Params{"objectGroup": group})
}

func (t *thread) AddBinding(name string, contextID int) backend.Pending {
	params := cdp.Params{"name": name}
	if contextID != 0 {
		params["executionContextId"] = contextID
	}
	return t.send("Runtime.addBinding", params)
}

func (t *thread) RemoveBinding(name string) backend.Pending {
	return t.send("Runtime.removeBinding", cdp.Params{"name": name})
}

func (t *thread) ContextOf(objectID string) int { return contextOf(objectID) }

// contextOf returns the execution context of an object or a call frame, or 0.
// CDP has no call for that, but V8 writes both ids as ISOLATE.CONTEXT.NUMBER.
func contextOf(id string) int {
	_, rest, _ := strings.Cut(id, ".")
	digits, _, _ := strings.Cut(rest, ".")
	number, _ := strconv.Atoi(digits)
	return number
}
