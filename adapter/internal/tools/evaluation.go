package tools

import (
	"cmp"
	"context"
	"strings"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/invoke"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

func evaluate(ctx context.Context, r *dispatch.Request, args protocol.EvaluateArgs) (protocol.Evaluated, error) {
	if args.File != "" {
		return evaluateInModule(ctx, r, args)
	}
	pause, err := r.CurrentPause()
	if err != nil {
		return protocol.Evaluated{}, err
	}
	var t *engine.Target
	var frame *engine.Frame
	switch {
	case pause != nil:
		t = pause.Target
		frame, err = frameAt(pause, *cmp.Or(args.FrameIndex, new(0)))
	case args.FrameIndex != nil:
		err = protocol.Errorf(protocol.CodeNotPaused, "frame_index needs a pause; leave it out to evaluate in the global scope")
	default:
		t, err = r.Target()
	}
	if err != nil {
		return protocol.Evaluated{}, err
	}
	evaluation := values.Evaluation{Expression: args.Expression, ByValue: args.ReturnByValue, Timeout: dispatch.Milliseconds(args.TimeoutMS, invoke.DefaultTimeout)}
	// The console's functions come only on demand, or a mistaken name such as values or dir would have a value.
	evaluation.REPL = r.Session.Traits.HasCommonJS && strings.Contains(args.Expression, "require(")
	result, err := invoke.Evaluate(ctx, r, t, frame, evaluation)
	if err != nil {
		return protocol.Evaluated{}, err
	}
	r.Session.AnnounceChange(r.Client, t)
	return evaluated(ctx, r.Session, t, pause, result), nil
}

func evaluated(ctx context.Context, s *session.Session, t *engine.Target, pause *engine.Pause, result invoke.Outcome) protocol.Evaluated {
	evaluated := protocol.Evaluated{SessionID: t.ID(), Interruption: result.Interruption}
	if thrown := result.Thrown; thrown != nil {
		evaluated.Error, evaluated.Message, evaluated.ObjectID = true, describe.Thrown(ctx, t, thrown), describe.ObjectID(s, t, pause, thrown.Ref)
		return evaluated
	}
	value := result.Value
	evaluated.Type, evaluated.Preview, evaluated.Value, evaluated.ObjectID = value.Type, value.Preview, value.JSON, describe.ObjectID(s, t, pause, value.Ref)
	if value.Cut {
		evaluated.Note = "the value was cut; evaluate a slice of it, or page with get_object_properties"
	}
	return evaluated
}

func evaluateInModule(ctx context.Context, r *dispatch.Request, args protocol.EvaluateArgs) (protocol.Evaluated, error) {
	if args.FrameIndex != nil {
		return protocol.Evaluated{}, protocol.Errorf(protocol.CodeInvalidArg, "give file or frame_index, not both")
	}
	timeout := dispatch.Milliseconds(args.TimeoutMS, invoke.DefaultTimeout)
	finding, cancel := context.WithTimeout(ctx, max(timeout, session.InspectTimeout))
	defer cancel()
	module, err := invoke.LoadedModule(finding, r, args.File)
	if err != nil {
		return protocol.Evaluated{}, err
	}
	code, release, err := module.Enclose(finding, args.Expression)
	if err != nil {
		return protocol.Evaluated{}, err
	}
	defer release()
	t := module.Target
	where := handles.CurrentPlace(t)
	if module.ID != 0 && where.ContextID != module.ID {
		where = values.Where{ContextID: module.ID}
	}
	pause := t.Pause()
	result, err := invoke.Evaluate(ctx, r, t, nil, values.Evaluation{Where: where, Global: true, Expression: code, ByValue: args.ReturnByValue, Timeout: timeout})
	if err != nil {
		return protocol.Evaluated{}, err
	}
	r.Session.AnnounceChange(r.Client, t)
	answer := evaluated(ctx, r.Session, t, pause, result)
	answer.Session = r.Side()
	return answer, nil
}
