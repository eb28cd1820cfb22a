package adapter

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	triggerGroup = "stepgate-trigger"
	// busyMark is what an evaluation gives that found the program in the middle of its own code.
	busyMark = engine.GlobalPrefix + "Busy"
)

//go:embed trigger_busy.js
var busySource string

type evaluated struct {
	Result           runtime.RemoteObject
	ExceptionDetails *runtime.ExceptionDetails
}

// evaluate does without the realm's evaluation, under which V8 would not stop at a throw.
func (st *stage) evaluate(ctx context.Context, limit time.Duration, result *protocol.Triggered) (err error) {
	st.resumeOwnPauses(ctx)
	if t, err := st.audience().Target(""); err == nil && st.program != nil {
		// The modules that load at the start are whole by then.
		_, _ = evaluateWhenIdle(ctx, t, "", cdp.Params{})
	}
	var missing string
	st.onceThere(ctx, func() bool {
		if missing != "" {
			// Only the name is tried until it is there, since the trigger may have done something before it failed.
			var tried protocol.Triggered
			if st.evaluateOnce(ctx, "void "+missing, limit, &tried) != nil || tried.Error != "" {
				return true
			}
		}
		err = st.evaluateOnce(ctx, st.trigger.Evaluate, limit, result)
		found := missing
		missing = missingName(result.Error)
		return codeOfFailure(err) == protocol.CodeNoSource || missing != found && missing != "" && strings.Contains(st.trigger.Evaluate, missing)
	})
	return err
}

// missingNamePattern has "discarded" too: a module that is still loading has no function yet that would lead to its variables.
var missingNamePattern = regexp.MustCompile(`V8 has discarded ([\pL\pN_$]+)|([\pL\pN_$]+) is not defined$`)

// missingName returns the variable whose absence a failure reports, or "".
func missingName(failure string) string {
	match := missingNamePattern.FindStringSubmatch(failure)
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}

func (st *stage) evaluateOnce(ctx context.Context, code string, limit time.Duration, result *protocol.Triggered) error {
	if err := st.r.permitSession(ctx, st.audience()); err != nil {
		return err
	}
	t, err := st.audience().Target("")
	params := cdp.Params{"awaitPromise": true, "includeCommandLineAPI": true, "objectGroup": triggerGroup}
	if st.trigger.File != "" {
		var module probes.Module
		if module, err = st.triggerModule(ctx); err != nil {
			return err
		}
		var release func()
		if code, release, err = module.Enclose(ctx, code); err != nil {
			return err
		}
		defer release()
		if t = module.Target(); module.ContextID() != 0 {
			params["contextId"] = module.ContextID()
		}
	} else if strings.Contains(code, "await") {
		params["replMode"] = true
	}
	if err != nil {
		return err
	}
	contextID, _ := params["contextId"].(int)
	if code, err = t.Realm.BoundLoops(ctx, contextID, code, limit); err != nil {
		return err
	}
	// V8 counts the time of another client's pause too, and would cut the code short on resuming.
	if !slices.ContainsFunc(st.sessions, func(s *session) bool { return s.sharedBeyond(st.r.client) }) {
		params["timeout"] = limit.Milliseconds()
	}
	defer t.CDP.Send("Runtime.releaseObjectGroup", cdp.Params{"objectGroup": triggerGroup})
	reply, err := evaluateWhenIdle(ctx, t, code, params)
	if promise := reply.Result; err == nil && reply.ExceptionDetails == nil && promise.Subtype == "promise" {
		// In REPL mode, V8 waits for what the code awaits, and not for the promise that it gives.
		reply = evaluated{}
		err = t.CDP.Call(ctx, "Runtime.awaitPromise", cdp.Params{"promiseObjectId": promise.ObjectID}, &reply)
	}
	if refused, ok := errors.AsType[*cdp.Error](err); ok && strings.Contains(refused.Message, "terminated") {
		return protocol.Errorf(protocol.CodeTimeout, "it still ran after %v, and was stopped. Raise timeout_ms", limit)
	} else if err != nil {
		return err
	}
	if *result = (protocol.Triggered{}); reply.ExceptionDetails != nil {
		thrown, err := t.Realm.DescribeThrown(ctx, currentPlace(t), reply.ExceptionDetails.Exception)
		result.Error = "it threw " + values.Truncate(thrown.Message, maxTriggerTextChars)
		return err
	}
	value, err := t.Realm.Describe(ctx, currentPlace(t), &reply.Result)
	result.Value = value.Preview
	return err
}

func (st *stage) triggerModule(ctx context.Context) (module probes.Module, err error) {
	for _, s := range st.sessions {
		if module, err = st.as(s).loadedModule(ctx, st.trigger.File); err == nil {
			break
		}
	}
	return module, err
}

// evaluateWhenIdle runs code between two of the program's tasks. Node serves a call wherever
// it can interrupt the program, and V8 crashes at a halt above a function that it was just entering.
func evaluateWhenIdle(ctx context.Context, t *engine.Target, code string, params cdp.Params) (reply evaluated, err error) {
	if t.Session.Kind == protocol.KindNode && t.Pause() == nil {
		code = fmt.Sprintf("if((()=>{%s\nreturn isBusy})()())%q;else{%s\n}", busySource, busyMark, code)
	}
	params["expression"] = code + cdp.OwnScript
	if pollUntil(ctx, func() bool {
		reply = evaluated{}
		err = t.CDP.Call(ctx, "Runtime.evaluate", cdp.Alone(params), &reply)
		return err != nil || string(reply.Result.Value) != values.Literal(busyMark)
	}) != nil {
		err = protocol.Errorf(protocol.CodeTimeout, "the program was never idle, so nothing was evaluated. Use an http trigger, or none")
	}
	return reply, err
}
