package engine

import (
	"context"

	"stepgate/adapter/internal/names"
)

// rewrite turns the author's expression into one that evaluates at the spot.
func (p Spot) rewrite(ctx context.Context, expression string) (_ string, err error) {
	if index := p.Script.renames(ctx); index != nil {
		expression, err = index.Rewrite(p.Script.local(p.At), expression)
	}
	return p.GuardUnset(ctx, expression), err
}

// GuardUnset keeps generated code from crashing V8 by reading an import or export too early.
// Whatever is evaluated in a frame or a condition must pass through it, or through Generated.
func (p Spot) GuardUnset(ctx context.Context, expression string) string {
	if !p.Script.isModule || expression == "" {
		return expression
	}
	return p.Script.Names(ctx).GuardUnset(expression)
}

// boundLoops is for an expression that goes into a breakpoint's condition.
func (p Spot) boundLoops(expression string) string {
	return names.BoundCondition(p.Script.Target.Session.global, expression)
}
