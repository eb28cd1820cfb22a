package engine

import (
	"context"
	"slices"
	"time"

	"stepgate/adapter/internal/cdp"
)

// What probes cost a program, where it cannot be measured.
const (
	// passCost is for V8 to compile a condition, announce that script and send its report.
	// In a long function, or on a slow or crowded machine, that takes slowPassCost.
	passCost     = 250 * time.Microsecond
	slowPassCost = time.Millisecond
	// longestBatch is how far apart passes may have been whose reports arrive together.
	longestBatch = 50 * time.Millisecond
	// frameCost is for V8 to describe one frame of a halt.
	frameCost = 40 * time.Microsecond
	// longestResume bounds what is charged for leaving a halt. One that lasts longer has become a client's pause.
	longestResume = 20 * time.Millisecond
)

// RestProbe takes a probe's posts and its interest in throws out of every target, or
// puts them back. The probe keeps its plans and its status, and must silence its signals itself.
func (s *Session) RestProbe(ctx context.Context, p *Probe, resting bool) {
	s.mu.Lock()
	if p.resting = resting; p.breakpoint != nil {
		s.breakpointsChanged(p.breakpoint, 0)
	}
	s.mu.Unlock()
	s.Sync(ctx)
}

func (s *Session) isResting(p *Probe) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return p.resting
}

// ForgoAsyncStacks withdraws a probe's wish for async stacks. Sync makes it take effect.
func (s *Session) ForgoAsyncStacks(p *Probe) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.Stops && slices.Contains(s.probes.all, p) {
		p.Stops = false
		s.breakpoints.pausing--
	}
}

func (p *Probe) spend(took time.Duration, halted bool) {
	if p.Spent != nil {
		p.Spent(took, halted)
	}
}

// costOfPass charges a pass all the time since the one before, within what a pass can cost. It needs Session.mu.
func (p *Probe) costOfPass(now time.Time) time.Duration {
	unpaid := min(now.Sub(p.paidUntil), longestBatch)
	cost := min(max(unpaid, passCost), slowPassCost)
	p.paidUntil = now.Add(-max(unpaid-cost, 0))
	return cost
}

// haltBill divides the time of one halt among the probes that it was for.
type haltBill struct {
	target *Target
	frames int
	// until is the end of the time that is already in own.
	until time.Time
	own   map[*Probe]time.Duration
}

func newHaltBill(t *Target, h *halt) *haltBill {
	return &haltBill{target: t, frames: len(h.CallFrames), until: time.Now(), own: map[*Probe]time.Duration{}}
}

// add gives a probe the time since the last add, and what its condition took.
func (b *haltBill) add(p *Probe, condition time.Duration) {
	now := time.Now()
	b.own[p] += passCost + condition + now.Sub(b.until)
	b.until = now
}

// send charges the probes once the program runs again. Entering the halt
// cannot be timed from here, and is taken to last as long as leaving it.
func (b *haltBill) send() {
	if len(b.own) == 0 {
		return
	}
	stop := make(chan func(), 1)
	stop <- b.target.CDP.Listen(func(event cdp.Event) {
		if event.Method != "Debugger.resumed" {
			return
		}
		(<-stop)()
		shared := 2*min(time.Since(b.until), longestResume) + time.Duration(b.frames)*frameCost
		for p, own := range b.own {
			p.spend(own+shared/time.Duration(len(b.own)), true)
		}
	})
}
