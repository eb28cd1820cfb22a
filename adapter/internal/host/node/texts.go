package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/instrument"
)

// A gate is a breakpoint in one of Node's loaders before a text is compiled. At its halt
// the debugger assigns the rewritten text to the loader's own variable. So nothing
// is wrapped, no stack has a frame of ours, and every other tool has had its turn.

// gate holds expressions for the frame of that halt.
type gate struct {
	Goal instrument.Goal
	// Text is the variable. Options gives those of vm.compileFunction, or the script's name.
	Text, Options string
	// Check is a function that compiles a text as the loader will, given the module vm.
	Check string
}

type heldText struct {
	*gate
	thread  *thread
	frameID string
}

// HeldText implements engine.TextHolder.
func (h *thread) HeldText(ctx context.Context, halt *backend.Halt) rewrite.Held {
	for _, candidate := range h.hooks.inForce() {
		if id, err := candidate.set.Result(ctx); err == nil && candidate.Gate != nil && len(halt.Frames) > 0 && slices.Contains(halt.Breakpoints, id) {
			return heldText{candidate.Gate, h, halt.Frames[0].ID}
		}
	}
	return nil
}

func (t heldText) Goal() instrument.Goal { return t.gate.Goal }

// evaluate keeps an object that it gives until the halt ends.
func (t heldText) evaluate(ctx context.Context, code string) (json.RawMessage, error) {
	outcome, err := t.thread.target.Backend.Evaluate(backend.Evaluation{FrameID: t.frameID, Code: code + backend.OwnScript, Group: "backtrace"}).Result(ctx)
	if err == nil && outcome.Exception != nil {
		err = errors.New(outcome.Value.Description)
	}
	return outcome.Value.Value, err
}

func (t heldText) Text(ctx context.Context) (text string, err error) {
	encoded, err := t.evaluate(ctx, fmt.Sprintf(`%s.mayRewrite(%s,%s)?%[2]s:""`, t.thread.moduleFilter(), t.gate.Text, t.Options))
	if err == nil {
		err = json.Unmarshal(encoded, &text)
	}
	return text, err
}

func (t heldText) Draft(ctx context.Context, splices []rewrite.Splice) error {
	_, err := t.evaluate(ctx, fmt.Sprintf("%s.draft(%s,%s,%s)", t.thread.moduleFilter(), t.gate.Text, listOf(splices), t.Options))
	return err
}

func (t heldText) Replace(ctx context.Context, splices []rewrite.Splice) error {
	_, err := t.evaluate(ctx, fmt.Sprintf("void(%[2]s=%[1]s.rewritten(%[2]s,%[3]s,%[4]s))", t.thread.moduleFilter(), t.gate.Text, listOf(splices), t.Check))
	return err
}

func listOf(splices []rewrite.Splice) []byte {
	encoded, _ := json.Marshal(append([]rewrite.Splice{}, splices...)) //nolint:errchkjson // Numbers and strings always encode.
	return encoded
}
