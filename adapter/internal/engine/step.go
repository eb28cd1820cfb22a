package engine

import (
	"cmp"
	"context"
	"errors"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/protocol"
)

// move is what the runtime must be told of a client's step or restart, beyond what run control knows.
type move struct {
	// from is where a step began. line is the code of that line, and lineButStart the same without that very place.
	from               scripts.Location
	line, lineButStart []backend.Range
	// restart is the frame to run again.
	restart string
	// returned is guarded by Session.mu.
	returned *backend.Value
}

// Step starts a step, and returns once the runtime has accepted it. A Stopped event says where it ends.
func (p *Pause) Step(ctx context.Context, kind backend.StepKind) error {
	t, top := p.Target, p.Frames[0]
	m := &move{from: top.Location(ctx)}
	for _, code := range m.from.LineCode(ctx) {
		m.line = append(m.line, t.withoutBreakpoints(m.from.Script, code.Start, code.End)...)
		m.lineButStart = append(m.lineButStart, t.withoutBreakpoints(m.from.Script, code.Start, code.End, top.At)...)
	}
	return p.leave(ctx, runcontrol.StepRequested{
		From: p.from(), Kind: kind, Stack: p.halt.functions(), ByLine: len(m.line) > 0,
		Returning: top.call.Returned != nil, Signal: p.halt.signal, HasFinally: m.from.HasFinally(ctx),
	}, m)
}

// CanRestart reports whether the runtime can run the frame's function again from its start.
func (f *Frame) CanRestart() bool { return !f.Async() && f.call.CanRestart }

// Restart unwinds the stack to the frame, and stops at its function's first statement.
func (f *Frame) Restart(ctx context.Context) error {
	if !f.CanRestart() {
		return protocol.Errorf(protocol.CodeBadFrame, "V8 cannot restart this frame, since it or one above it is async, a generator or native code; pick a frame nearer the top")
	}
	p := f.Pause
	err := p.leave(ctx, runcontrol.RestartRequested{From: p.from()}, &move{restart: f.call.ID})
	if _, refused := errors.AsType[*backend.Refusal](err); refused {
		p.Target.drive(runcontrol.RestartFailed{Halt: p.halt.number}, nil)
	}
	return err
}

// placeInStep compares a halt's place with where the step began.
func (t *Target) placeInStep(h *halt) runcontrol.Place {
	t.Session.mu.Lock()
	from := cmp.Or(t.control.move, &move{}).from
	t.Session.mu.Unlock()
	here := h.spots[0].Locate(t.ctx)
	here.Helper = here.Scaffolding(t.ctx)
	return runcontrol.Place{Skipped: here.Skipped(), Helper: here.Helper, SameSource: here.Source == from.Source, SameLine: here.SameLine(from)}
}

// passOver returns the code in which one of the runtime's steps is not to end.
func (t *Target) passOver(step runcontrol.Step, h *halt, m *move) []backend.Range {
	if step.ThroughSkipped {
		if step.Kind == backend.StepInto {
			// V8 does not step into a generator that skipped code starts.
			for _, at := range h.spots[0].WrappedStatements(t.ctx) {
				t.mark(h.spots[0].Script, at)
			}
		}
		if around := t.skipAround(h.spots[0], m.from.Source); around != nil && step.Kind != backend.StepOut {
			return around
		}
	}
	switch {
	case step.Over == runcontrol.Nothing:
		return nil
	case step.Over == runcontrol.LineButStart && m.lineButStart != nil:
		return m.lineButStart
	}
	return m.line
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
