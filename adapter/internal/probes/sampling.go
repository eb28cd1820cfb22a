package probes

import (
	"context"
	"fmt"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/account"
	"stepgate/adapter/internal/probes/budget"
	"stepgate/adapter/protocol"
)

// switchCost is what we reckon for taking a probe out or putting it back: the
// calls, and that V8 throws away the optimised code of a function that gets a breakpoint.
const switchCost = 5 * time.Millisecond

// watchCost is what we reckon a hot watch takes beside its hits. V8 throws away much of
// the program's optimised code when the guards and tripwires come, and when they go.
const watchCost = 250 * time.Millisecond

// longestSearch bounds what is charged for finding watched objects on the heap. Any longer, and we were probably waiting.
const longestSearch = 250 * time.Millisecond

// sampling is how a probe has kept to its budget. It is guarded by Run.mu.
type sampling struct {
	load budget.Load
	// restingSince is zero while the probe records.
	restingSince time.Time
	// rests counts those begun, and rested is the length of those that are over.
	rests  int
	rested time.Duration
	// over says that the probe has stopped for good, and that the program has had its time back.
	over bool
}

func (s *sampling) resting() bool { return !s.restingSince.IsZero() }

// forgetter is a listener that links one hit to the next.
type forgetter interface {
	// forget drops what a gap in the hits would make untrue. It needs Run.mu.
	forget()
}

// spent charges a hit to its program, and starts a rest if that is due.
func (p *probe) spent(s *engine.Session, cost budget.Cost) {
	r := p.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped || !r.accounts[s].Charge(&p.load, cost) || p.resting() {
		return
	}
	p.restingSince = time.Now()
	p.rests++
	if listener, ok := p.listener.(forgetter); ok {
		listener.forget()
	}
	r.background.Go(func() { p.rest(r.lifetime, r.accounts[s]) })
}

// rest takes the probe out of its programs until the account can pay for it again.
func (p *probe) rest(ctx context.Context, overdrawn *account.Account) {
	if p.Writes != "" || p.tapOf() != nil {
		// A silent watch or tap would still slow each use of its object, so it ends for good.
		p.remove(context.WithoutCancel(ctx))
		overdrawn.Spend(watchCost)
		// The account ends with the trace, so traces that each ended at once could take most of the program's time.
		repaid := overdrawn.AwaitCredit(ctx)
		p.run.mu.Lock()
		defer p.run.mu.Unlock()
		p.over = repaid
		return
	}
	p.setResting(ctx, true)
	if !overdrawn.AwaitCredit(ctx) {
		return
	}
	p.setResting(ctx, false)
	// Breakpoints come back one by one, and a call that met only some of them must not be recorded.
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	if !p.run.stopped {
		p.sampling = sampling{rests: p.rests, rested: p.rested + time.Since(p.restingSince)}
	}
}

func (p *probe) setResting(ctx context.Context, resting bool) {
	for s, armed := range p.armed {
		s.RestPoint(ctx, armed, resting)
		p.run.accounts[s].Spend(switchCost)
	}
}

// gaps describes the rests of a probe whose run has stopped, or returns nil if it had none.
func (p *probe) gaps() (_ *protocol.Missed, sentence string) {
	if p.rests == 0 {
		return nil, ""
	}
	r, off := p.run, p.rested
	if p.resting() {
		off += r.stoppedAt.Sub(p.restingSince)
	}
	on := r.stoppedAt.Sub(r.armedAt) - off
	missed := &protocol.Missed{How: protocol.MissedSampled, OnMS: on.Milliseconds(), OffMS: off.Milliseconds()}
	sentence = fmt.Sprintf("sampled, to spare the program: it was off for %d of %d ms", missed.OffMS, missed.OnMS+missed.OffMS)
	if p.rests == 1 && p.resting() {
		missed.How = protocol.MissedStopped
		sentence = fmt.Sprintf("stopped, to spare the program: it turned itself off for the last %d of %d ms", missed.OffMS, missed.OnMS+missed.OffMS)
	}
	return missed, sentence + ", and hits in that time were missed and are not counted. A colder place gives every hit"
}
