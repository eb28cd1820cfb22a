package probes

import (
	"context"
	"slices"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/account"
	"stepgate/adapter/protocol"
)

// forgoErrorStacks keeps V8 from taking a second stack for the debugger at each new Error, which
// costs a server that makes one in each request a fifth of its throughput. Those stacks
// place console calls, which only other clients see, and uncaught errors that made no halt.
func (r *Run) forgoErrorStacks(s *engine.Session) {
	if !r.options.Private || slices.ContainsFunc(r.probes, func(p *probe) bool { return p.Exceptions == protocol.ExceptionsUncaught }) {
		return
	}
	for _, t := range s.Targets() {
		t.Backend.ForgoErrorStacks()
	}
}

// limitAsyncStacks has the probes give up async stacks once those cost an attached program too
// much. In Node they slow every promise and callback, also while no probe is hit.
func (r *Run) limitAsyncStacks(ctx context.Context, s *engine.Session, gauge *account.Gauge) {
	if !r.accounts[s].AwaitStacksSpent(ctx, gauge) {
		return
	}
	for _, p := range r.probes {
		if armed := p.armed[s]; armed != nil {
			s.ForgoAsyncStacks(armed)
		}
	}
	r.mu.Lock()
	r.shortStacks = true
	r.mu.Unlock()
	r.forgoErrorStacks(s)
	s.Sync(ctx)
}
