package account

import (
	"context"
	"encoding/json"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/budget"
	"stepgate/adapter/internal/probes/debuggee"
)

const (
	// A program is busy if it works for more than a third of most of busyLooks spans of busyLook. One span
	// is too little: requests come in bunches, and a crowded machine keeps an idle program waiting as it answers us.
	busyLooks = 5
	busyLook  = 20 * time.Millisecond
	// workInterval is the time between two readings while async stacks are on.
	workInterval = 200 * time.Millisecond
	// workPatience bounds the wait for a thread that is blocked.
	workPatience = 500 * time.Millisecond
	// asyncStacksPart is how much of a Node server's work goes to async stacks while they are on.
	// An Express server takes 2.7 times as long for a request.
	asyncStacksPart = 0.6
)

// workedCode gives the milliseconds for which a thread's event loop has not been idle.
// It avoids the global performance, whose first use changes that property.
const workedCode = `(process.getBuiltinModule??require)("node:perf_hooks").performance.eventLoopUtilization().active`

// Gauge measures how long the threads of a Node program work.
type Gauge struct {
	session *engine.Session
	worked  map[*engine.Target]time.Duration
}

// NewGauge takes a first reading.
func NewGauge(ctx context.Context, s *engine.Session) *Gauge {
	g := &Gauge{session: s, worked: map[*engine.Target]time.Duration{}}
	g.read(ctx)
	return g
}

// read returns the longest that one thread has worked since the last reading.
func (g *Gauge) read(ctx context.Context) (longest time.Duration) {
	asked := map[*engine.Target]debuggee.Reply{}
	for _, t := range g.session.Targets() {
		// That also keeps questions from piling up in a thread that is blocked.
		if t.Backend.Quiet() {
			asked[t] = t.Backend.Evaluate(backend.Evaluation{Code: workedCode + backend.OwnScript, ConsoleAPI: true})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, workPatience)
	defer cancel()
	for t, reply := range asked {
		result, err := debuggee.Outcome(ctx, reply)
		var millis float64
		// Node counts a pause as work.
		if err != nil || json.Unmarshal(result.Value, &millis) != nil || t.Pause() != nil {
			delete(g.worked, t)
			continue
		}
		worked := time.Duration(millis * float64(time.Millisecond))
		if earlier, known := g.worked[t]; known {
			longest = max(longest, worked-earlier)
		}
		g.worked[t] = worked
	}
	return longest
}

// isBusy reports whether a program has no time to spare now. A page does not tell, and counts as idle.
func isBusy(ctx context.Context, s *engine.Session) bool {
	if s.Traits.CheapAsyncStacks {
		return false
	}
	// The gauge leaves out a thread that has yet to answer what attaching sent.
	settling, cancel := context.WithTimeout(ctx, workPatience)
	defer cancel()
	for _, t := range s.Targets() {
		debuggee.AwaitQuiet(settling, t)
	}
	gauge := NewGauge(ctx, s)
	var busy, idle int
	for max(busy, idle) <= busyLooks/2 {
		start := time.Now()
		if sleep(ctx, busyLook) && gauge.read(ctx) >= time.Since(start)/3 {
			busy++
		} else {
			idle++
		}
	}
	return busy > idle
}

// AwaitStacksSpent waits until async stacks have cost the gauge's program all that they may. It reports false if ctx ends first.
func (a *Account) AwaitStacksSpent(ctx context.Context, gauge *Gauge) bool {
	allowed, charged := budget.New(budget.AsyncStacks(), time.Now()), a.total()
	for !allowed.Spent() {
		if !sleep(ctx, workInterval) {
			return false
		}
		worked, total := gauge.read(ctx), a.total()
		own := max(worked-(total-charged), 0)
		allowed, charged = allowed.Spend(budget.Cost{Time: time.Duration(float64(own) * asyncStacksPart)}, time.Now()), total
	}
	return true
}
