// Package cost estimates how much of a program's time a breakpoint's passes and halts take.
package cost

import "time"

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

// Meter charges one point's passes.
type Meter struct {
	// paidUntil is the end of the time that has been charged.
	paidUntil time.Time
}

// Pass charges a pass all the time since the one before, within what a pass can cost.
func (m *Meter) Pass(now time.Time) time.Duration {
	unpaid := min(now.Sub(m.paidUntil), longestBatch)
	cost := min(max(unpaid, passCost), slowPassCost)
	m.paidUntil = now.Add(-max(unpaid-cost, 0))
	return cost
}

// Bill divides the time of one halt among the points that it was for.
type Bill[Point comparable] struct {
	frames int
	// until is the end of the time that is already in own.
	until time.Time
	own   map[Point]time.Duration
}

// NewBill starts that of a halt with so many frames.
func NewBill[Point comparable](frames int) *Bill[Point] {
	return &Bill[Point]{frames: frames, until: time.Now(), own: map[Point]time.Duration{}}
}

// Add gives a point the time since the last Add, and what its condition took. Nobody pays for a point that does not.
func (b *Bill[Point]) Add(p Point, pays bool, condition time.Duration) {
	now := time.Now()
	if pays {
		b.own[p] += passCost + condition + now.Sub(b.until)
	}
	b.until = now
}

// Charge is called once the program runs again. Entering the halt cannot
// be timed from here, and is taken to last as long as leaving it.
func (b *Bill[Point]) Charge(spend func(Point, time.Duration)) {
	shared := 2*min(time.Since(b.until), longestResume) + time.Duration(b.frames)*frameCost
	for p, own := range b.own {
		spend(p, own+shared/time.Duration(len(b.own)))
	}
}
