package engine

import (
	"cmp"
	"context"
	"errors"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/stepping"
	"stepgate/adapter/protocol"
)

// move is what the runtime must be told of a client's step or restart, beyond what run control knows.
type move struct {
	from stepping.Origin
	// start is the halt that a step leaves.
	start *halt
	// restart is the frame to run again.
	restart string
	// returned is guarded by Session.mu.
	returned *backend.Value
}

// origin is the zero value where no client's step is under way.
func (m *move) origin() stepping.Origin { return cmp.Or(m, &move{}).from }

// Step starts a step, and returns once the runtime has accepted it. A Stopped event says where it ends.
func (p *Pause) Step(ctx context.Context, kind backend.StepKind) error {
	t, top := p.Target, p.Frames[0]
	m := &move{from: t.guide.Origin(ctx, top.Location(ctx), top.At), start: p.halt}
	return p.leave(ctx, runcontrol.StepRequested{
		From: p.from(), Kind: kind, Stack: p.halt.functions(), ByLine: m.from.HasLine(),
		Returning: p.halt.Frames[0].Returned != nil, Signal: p.halt.signal, HasFinally: m.from.HasFinally(ctx),
	}, m)
}

// Restart unwinds the stack to the frame, and stops at its function's first statement.
func (f *Frame) Restart(ctx context.Context) error {
	if err := f.Pause.Target.Traits.Runtime.Refuse(ability.RestartFrame); err != nil {
		return err
	}
	if !f.CanRestart() {
		return protocol.Errorf(protocol.CodeBadFrame, "V8 cannot restart this frame, since it or one above it is async, a generator or native code; pick a frame nearer the top")
	}
	p := f.Pause
	err := p.leave(ctx, runcontrol.RestartRequested{From: p.from()}, &move{restart: f.Where().FrameID})
	if _, refused := errors.AsType[*backend.Refusal](err); refused {
		p.Target.drive(runcontrol.RestartFailed{Halt: p.halt.number}, nil)
	}
	return err
}

// placeInStep compares a halt's place with where the step began.
func (t *Target) placeInStep(h *halt) runcontrol.Place {
	t.Session.mu.Lock()
	from := t.control.move.origin()
	t.Session.mu.Unlock()
	return from.Compare(t.ctx, h.spots[0])
}

// returnGroup keeps a returned object alive from its function's last halt to the pause in the caller.
const returnGroup = "stepgate-return"

func (t *Target) keepReturn(h *halt, m *move) {
	value := h.Frames[0].Returned
	if value.ObjectID != "" {
		t.Backend.ReleaseGroup(returnGroup)
		kept, err := t.Backend.CallOn(value.ObjectID, "function(){return this}", returnGroup).Result(t.ctx)
		if value = &kept.Value; err != nil {
			value = nil
		}
	}
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	m.returned = value
}
