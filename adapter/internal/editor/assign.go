package editor

import (
	"context"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/invoke"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

type assignedBody struct {
	Value string `json:"value"`
	valueBody
}

func (e *editor) setExpression(ctx context.Context, r *dispatch.Request, args dap.SetExpressionArguments) (assignedBody, error) {
	t, frame, err := placeOf(r, args.FrameId)
	if err != nil {
		return assignedBody{}, err
	}
	// An assignment would refuse a constant.
	if name := strings.TrimSpace(args.Expression); identifier.MatchString(name) {
		if scope := invoke.ScopeHolding(ctx, frame, name); scope != nil {
			parent := frameReferent(t, frame)
			parent.Scope = scope
			return e.assign(ctx, r, parent, name, args.Value)
		}
	}
	body, err := e.evaluate(ctx, r, dap.EvaluateArguments{Expression: args.Expression + " = (" + args.Value + "\n)", FrameId: args.FrameId})
	r.Session.AnnounceChange(r.Client, t)
	return assignedBody{Value: body.Result, valueBody: body.valueBody}, err
}

func (e *editor) setVariable(ctx context.Context, r *dispatch.Request, args dap.SetVariableArguments) (assignedBody, error) {
	parent, err := r.Session.Handles.Get(args.VariablesReference)
	if err != nil {
		return assignedBody{}, err
	}
	return e.assign(ctx, r, parent, args.Name, args.Value)
}

func (e *editor) assign(ctx context.Context, r *dispatch.Request, parent handles.Referent, name, expression string) (assignedBody, error) {
	ctx, cancel := context.WithTimeout(ctx, invoke.DefaultTimeout+invoke.Grace)
	defer cancel()
	var value values.Value
	var thrown *values.Thrown
	var err error
	switch {
	case parent.Scope != nil:
		value, thrown, err = parent.Scope.SetVariable(ctx, name, expression)
	case parent.Object == nil:
		err = protocol.Errorf(protocol.CodeInvalidArg, "that reference is neither a scope nor an object, so it has nothing to set")
	default:
		if parent.Frame != nil {
			expression, thrown = parent.Frame.Rewrite(ctx, expression)
		}
		if thrown == nil {
			value, thrown, err = parent.Target.Realm.Assign(ctx, parent.Where(), *parent.Object, name, expression)
		}
	}
	if err == nil && thrown != nil {
		err = threw(ctx, parent.Target, thrown)
	}
	if err != nil {
		return assignedBody{}, err
	}
	r.Session.AnnounceChange(r.Client, parent.Target)
	return assignedBody{Value: value.Preview, valueBody: e.describeValue(r.Session, parent, value, "")}, nil
}
