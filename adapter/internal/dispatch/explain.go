package dispatch

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// Explain gives a failure from below its code and its next step.
func (r *Request) Explain(ctx context.Context, err error) error {
	var known *protocol.Error
	var refusal *backend.Refusal
	switch {
	case errors.As(err, &known):
		return known
	case ctx.Err() != nil:
		return protocol.Errorf(protocol.CodeCancelled, "%s was cancelled", r.Name)
	case errors.Is(err, values.ErrStale):
		return handles.ErrStale
	case errors.Is(err, values.ErrTimeout):
		return r.timedOut(ctx, "the evaluation did not finish in time and was given up", "Simplify the expression, or raise timeout_ms")
	case errors.Is(err, context.DeadlineExceeded):
		return r.timedOut(ctx, r.Name+" timed out", "Try again, or allow it more time")
	case errors.Is(err, backend.ErrClosed), errors.Is(err, context.Canceled):
		return r.targetGone(ctx)
	case errors.As(err, &refusal):
		return protocol.Errorf(protocol.CodeRuntime, "the runtime refused %v. Its state may have changed meanwhile; look again and retry", refusal)
	}
	r.Registry.Options.Logger.Error("unexpected failure", zap.String("request", r.Name), zap.Error(err))
	return protocol.Errorf(protocol.CodeInternal, "%s failed unexpectedly: %v. Please report it", r.Name, err)
}

func (r *Request) targetGone(ctx context.Context) error {
	if r.Session != nil {
		if end := r.Session.AwaitEnd(ctx); end != nil {
			return end.Err()
		}
	}
	return protocol.Errorf(protocol.CodeTargetGone, "the target went away during %s; list_targets shows what is left", r.Name)
}

// timedOut is the failure of a request that ran out of time. It leads with what became of the program.
func (r *Request) timedOut(ctx context.Context, what, advice string) error {
	if s := r.Session; s != nil {
		stuck := s.Health(ctx, true).Stuck
		switch end := s.Ended(); {
		case end != nil:
			return end.Err()
		case stuck != "":
			return protocol.Errorf(protocol.CodeTimeout, "%s. So %s", stuck, what)
		case s.OpenDialog() != nil:
			advice = "A dialog blocks the page; answer it with handle_dialog"
		default:
			what += "; the program still answers"
		}
	}
	return protocol.Errorf(protocol.CodeTimeout, "%s. %s", what, advice)
}
