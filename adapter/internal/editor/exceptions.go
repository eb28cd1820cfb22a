package editor

import (
	"context"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

type exceptionArguments struct {
	Filters       []string
	FilterOptions []dap.ExceptionFilterOptions
}

// Effect implements protocol.Escalating.
func (a exceptionArguments) Effect() protocol.Effect {
	switch {
	case slices.ContainsFunc(a.FilterOptions, func(option dap.ExceptionFilterOptions) bool { return option.Condition != "" }):
		return protocol.RunCode
	case len(a.Filters)+len(a.FilterOptions) > 0:
		return protocol.Act
	}
	return protocol.Observe
}

func (e *editor) setExceptionBreakpoints(ctx context.Context, r *dispatch.Request, args exceptionArguments) (dap.SetExceptionBreakpointsResponseBody, error) {
	var options []dap.ExceptionFilterOptions
	for _, id := range args.Filters {
		options = append(options, dap.ExceptionFilterOptions{FilterId: id})
	}
	var filter engine.ExceptionFilter
	// add widens one half of the filter by a condition, where none means every throw.
	add := func(on *bool, have *string, condition string) {
		switch {
		case !*on:
			*on, *have = true, condition
		case *have == "" || condition == "":
			*have = ""
		default:
			*have = "(" + *have + "\n)||(" + condition + "\n)"
		}
	}
	body := dap.SetExceptionBreakpointsResponseBody{Breakpoints: []dap.Breakpoint{}}
	for _, option := range append(options, args.FilterOptions...) {
		id, condition := option.FilterId, strings.TrimRight(strings.TrimSpace(option.Condition), ";")
		result := dap.Breakpoint{Verified: true}
		if _, err := (binding.BreakpointSpec{Condition: condition}).Rule(); err != nil {
			result, id = dap.Breakpoint{Message: errcode.Message(err)}, ""
		} else if id != "all" && id != "caught" && id != "uncaught" {
			result = dap.Breakpoint{Message: "there is no such filter; use all, caught or uncaught"}
		}
		if id == "all" || id == "caught" {
			add(&filter.Caught, &filter.CaughtCondition, condition)
		}
		if id == "all" || id == "uncaught" {
			add(&filter.Uncaught, &filter.UncaughtCondition, condition)
		}
		body.Breakpoints = append(body.Breakpoints, result)
	}
	e.mu.Lock()
	e.requested.exceptions = filter
	s := e.client.Bound()
	e.mu.Unlock()
	if s != nil {
		s.SetExceptionFilter(r.Client, filter)
		s.Sync(ctx)
	}
	return body, nil
}

func exceptionInfo(ctx context.Context, r *dispatch.Request, args dap.ExceptionInfoArguments) (dap.ExceptionInfoResponseBody, error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	pause, err := pauseOf(r.Session, args.ThreadId)
	if err == nil && pause.Exception == nil {
		err = protocol.Errorf(protocol.CodeNotFound, "thread %d is not paused at an exception", args.ThreadId)
	}
	if err != nil {
		return dap.ExceptionInfoResponseBody{}, err
	}
	exception := describe.Exception(ctx, r.Session, pause)
	// VS Code shows the description above the stack, which would repeat it.
	frames := strings.TrimPrefix(exception.Stack, exception.Message+"\n")
	body := dap.ExceptionInfoResponseBody{
		ExceptionId: exception.Type, Description: strings.TrimSuffix(exception.Message+" "+exception.Details, " "), BreakMode: "always",
		Details: &dap.ExceptionDetails{Message: strings.TrimPrefix(exception.Message, exception.Type+": "), TypeName: exception.Type, StackTrace: frames},
	}
	if pause.Uncaught {
		body.BreakMode = "unhandled"
	}
	return body, nil
}
