package watch

import (
	"context"
	_ "embed"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/invoke"
	"stepgate/adapter/internal/probes/modules"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

var errNeverIdle = protocol.Errorf(protocol.CodeTimeout, "the program was never idle, so nothing was evaluated. Use an http trigger, or none")

//go:embed trigger_busy.js
var busySource string

// evaluate does without the realm's evaluation, under which V8 would not stop at a throw.
func (st *stage) evaluate(ctx context.Context, trigger *protocol.Trigger, limit time.Duration, result *protocol.Triggered) (err error) {
	st.resumeOwnPauses(ctx)
	if t, err := st.audience().Target(""); err == nil && st.program != nil && st.audience().Traits.InterruptsToEvaluate {
		// The modules that load at the start are whole by then.
		if awaitIdle(ctx, t) != nil {
			return errNeverIdle
		}
	}
	var missing string
	st.onceThere(ctx, func() bool {
		if missing != "" {
			// Only the name is tried until it is there, since the trigger may have done something before it failed.
			var tried protocol.Triggered
			if st.evaluateOnce(ctx, "void "+missing, trigger.File, limit, &tried) != nil || tried.Error != "" {
				return true
			}
		}
		err = st.evaluateOnce(ctx, trigger.Evaluate, trigger.File, limit, result)
		found := missing
		missing = missingName(result.Error)
		return errcode.Of(err) == protocol.CodeNoSource || missing != found && missing != "" && strings.Contains(trigger.Evaluate, missing)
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

func (st *stage) evaluateOnce(ctx context.Context, code, file string, limit time.Duration, result *protocol.Triggered) error {
	s := st.audience()
	if err := s.Permit(ctx, st.r.Grant); err != nil {
		return err
	}
	t, err := s.Target("")
	task := values.Task{Console: true}
	if file != "" {
		var module modules.Module
		if module, err = st.triggerModule(ctx, file); err != nil {
			return err
		}
		var release func()
		if code, release, err = module.Enclose(ctx, code); err != nil {
			return err
		}
		defer release()
		t, task.ContextID = module.Target, module.ID
	} else {
		task.TopLevelAwait = strings.Contains(code, "await")
	}
	if err != nil {
		return err
	}
	if code, err = t.Realm.BoundLoops(ctx, task.ContextID, code, limit); err != nil {
		return err
	}
	// V8 counts the time of another client's pause too, and would cut the code short on resuming.
	if !slices.ContainsFunc(st.sessions, func(s *session.Session) bool { return s.SharedBeyond(st.r.Client) }) {
		task.Timeout = limit
	}
	defer t.Realm.ReleaseTasks()
	task.Code = code
	reply, err := t.Realm.RunTask(ctx, task)
	switch {
	case errors.Is(err, values.ErrTimeout):
		return protocol.Errorf(protocol.CodeTimeout, "it still ran after %v, and was stopped. Raise timeout_ms", limit)
	case errors.Is(err, backend.ErrBusy):
		return errNeverIdle
	case err != nil:
		return err
	}
	if *result = (protocol.Triggered{}); reply.Threw {
		thrown, err := t.Realm.DescribeThrown(ctx, handles.CurrentPlace(t), reply.Value)
		result.Error = "it threw " + values.Truncate(thrown.Message, maxTriggerTextChars)
		return err
	}
	value, err := t.Realm.Describe(ctx, handles.CurrentPlace(t), reply.Value)
	result.Value = value.Preview
	return err
}

func (st *stage) triggerModule(ctx context.Context, file string) (module modules.Module, err error) {
	for _, s := range st.sessions {
		if module, err = invoke.LoadedModule(ctx, st.as(s), file); err == nil {
			break
		}
	}
	return module, err
}

// awaitIdle waits until a program is between two of its tasks.
func awaitIdle(ctx context.Context, t *engine.Target) error {
	return pollUntil(ctx, func() bool {
		busy, err := t.Backend.Evaluate(backend.Evaluation{Code: "(()=>{" + busySource + "\nreturn isBusy})()()" + backend.OwnScript}).Result(ctx)
		return err != nil || string(busy.Value.Value) != "true" || t.Pause() != nil
	})
}
