package engine

import (
	"context"
	"time"
)

// What points cost a program, where it cannot be measured.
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

// RestPoint takes a point's captures and its interest in throws out of every target, or
// puts them back. The point keeps its plans and its status, and must silence its signals itself.
func (s *Session) RestPoint(ctx context.Context, p *Point, resting bool) {
	s.mu.Lock()
	if p.resting = resting; p.placed != nil {
		s.binding.Rest(p.placed, resting)
	}
	s.mu.Unlock()
	for _, t := range s.Targets() {
		t.compiling.realms.Rest(t.Backend, s.global, p.number, resting)
	}
	s.Sync(ctx)
}

// ForgoAsyncStacks withdraws a point's wish for async stacks. Sync makes it take effect.
func (s *Session) ForgoAsyncStacks(p *Point) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.Stops && p.captures != nil {
		p.Stops = false
		s.points.stopping--
	}
}

func (p *Point) spend(took time.Duration, halted bool) {
	if p.Spent != nil {
		p.Spent(took, halted)
	}
}

// costOfPass charges a pass all the time since the one before, within what a pass can cost. It needs Session.mu.
func (p *Point) costOfPass(now time.Time) time.Duration {
	unpaid := min(now.Sub(p.paidUntil), longestBatch)
	cost := min(max(unpaid, passCost), slowPassCost)
	p.paidUntil = now.Add(-max(unpaid-cost, 0))
	return cost
}

// haltBill divides the time of one halt among the points that it was for.
type haltBill struct {
	frames int
	// until is the end of the time that is already in own.
	until time.Time
	own   map[*Point]time.Duration
}

func newHaltBill(h *halt) *haltBill {
	return &haltBill{frames: len(h.Frames), until: time.Now(), own: map[*Point]time.Duration{}}
}

// add gives a point the time since the last add, and what its condition took.
func (b *haltBill) add(p *Point, condition time.Duration) {
	now := time.Now()
	if p.Spent != nil {
		b.own[p] += passCost + condition + now.Sub(b.until)
	}
	b.until = now
}

// charge is called once the program runs again. Entering the halt cannot
// be timed from here, and is taken to last as long as leaving it.
func (b *haltBill) charge() {
	shared := 2*min(time.Since(b.until), longestResume) + time.Duration(b.frames)*frameCost
	for p, own := range b.own {
		p.spend(own+shared/time.Duration(len(b.own)), true)
	}
}
