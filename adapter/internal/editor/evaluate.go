package editor

import (
	"context"
	"encoding/json"
	"regexp"
	"time"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/invoke"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// hoverTimeout is short, since nobody asked for a hover on purpose.
const hoverTimeout = time.Second

const (
	chainPattern = invoke.NamePattern + `(?:\??\.` + invoke.NamePattern + `|\[[^\[\]]*\])*`
)

var (
	identifier    = regexp.MustCompile(`^` + invoke.NamePattern + `$`)
	propertyChain = regexp.MustCompile(`^` + chainPattern + `$`)
)

// placeOf returns the frame with that id, or for none the root's global scope.
func placeOf(r *dispatch.Request, frameID int) (*engine.Target, *engine.Frame, error) {
	if frameID == 0 {
		t, err := r.Target()
		return t, nil, err
	}
	frame, err := frameOf(r.Session, frameID)
	if err != nil {
		return nil, nil, err
	}
	return frame.Pause.Target, frame, nil
}

type evaluateBody struct {
	Result string `json:"result"`
	valueBody
}

func (e *editor) evaluate(ctx context.Context, r *dispatch.Request, args dap.EvaluateArguments) (evaluateBody, error) {
	t, frame, err := placeOf(r, args.FrameId)
	if err != nil {
		return evaluateBody{}, err
	}
	evaluation := values.Evaluation{Expression: args.Expression, Timeout: invoke.DefaultTimeout, ByValue: args.Context == "clipboard"}
	if args.Context == "hover" {
		evaluation.NoSideEffects, evaluation.Timeout = true, hoverTimeout
	} else if frame == nil {
		evaluation.REPL = true
	}
	if frame == nil {
		evaluation.Where, evaluation.Global = handles.CurrentPlace(t), true
	}
	result, err := invoke.Evaluate(ctx, r, t, frame, evaluation)
	switch {
	case err != nil:
		return evaluateBody{}, err
	case result.Thrown != nil && (args.Context == "watch" || args.Context == "hover"):
		// There is room for one line.
		return evaluateBody{}, protocol.Errorf(protocol.CodeThrew, "%s", result.Thrown.Message)
	case result.Thrown != nil:
		return evaluateBody{}, threw(ctx, t, result.Thrown)
	case result.Pause != nil:
		return evaluateBody{Result: "(paused before the expression finished)"}, nil
	case result.Dialog != nil:
		return evaluateBody{Result: "(a dialog opened before the expression finished)"}, nil
	}
	// Were a watch to count as a change, two editors would refresh each other for ever.
	if args.Context == "repl" {
		r.Session.AnnounceChange(r.Client, t)
	}
	path := args.Expression
	if !propertyChain.MatchString(path) {
		path = "(" + path + ")"
	}
	body := evaluateBody{Result: result.Value.Preview, valueBody: e.describeValue(r.Session, frameReferent(t, frame), result.Value, path)}
	if args.Context == "repl" && result.Value.Type == "string" && !result.Value.Cut {
		body.Result = string(result.Value.JSON)
	}
	if text := ""; evaluation.ByValue && result.Value.JSON != nil {
		if body.Result = string(result.Value.JSON); json.Unmarshal(result.Value.JSON, &text) == nil && text != "" {
			body.Result = text
		}
	}
	return body, nil
}

func threw(ctx context.Context, t *engine.Target, thrown *values.Thrown) error {
	return protocol.Errorf(protocol.CodeThrew, "%s", describe.Thrown(ctx, t, thrown))
}
