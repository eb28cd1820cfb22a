package engine

import (
	"context"
	"time"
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
