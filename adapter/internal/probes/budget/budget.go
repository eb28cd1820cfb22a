// Package budget decides when probes have taken enough of a program's time, and
// how long they must then rest. It does no I/O and reads no clock.
package budget

import (
	"math"
	"time"
)

// Terms say how much of a program's time probes may take.
type Terms struct {
	// Share is the part of the time, from 0 to 1, that they may take for ever.
	Share float64
	// Burst is what they may take on top of that. Unused share saves it up again.
	Burst time.Duration
	// Grace is how many passes a burst may have even if they take longer than Burst,
	// so that a slow machine does not cut a short one. A halt counts as haltPasses.
	Grace int
	// Overdraft bounds the time that Grace adds. It is paid back by resting longer.
	Overdraft time.Duration
}

const (
	// liveShare is the share of a program that may have users.
	liveShare = 0.05
	// haltPasses is how many evaluations of a condition a round trip to the debugger is worth.
	haltPasses = 4
	// window is the least that a probe spends between two rests. Much less, and
	// setting its breakpoints again would cost more than its hits.
	window = 40 * time.Millisecond
)

// Idle returns the terms for an attached program that had time to spare when the probes came.
func Idle() Terms {
	return Terms{Share: liveShare, Burst: time.Second, Grace: 2000, Overdraft: 2 * time.Second}
}

// Busy returns the terms for an attached program that had not, where a burst takes time from its users.
func Busy() Terms {
	return Terms{Share: liveShare, Burst: 100 * time.Millisecond, Grace: 80, Overdraft: 200 * time.Millisecond}
}

// Launched returns the terms for a program that stepgate started. Slowing it harms
// nobody, and the budget only sees to it that the program gets to its end.
func Launched(probes int) Terms {
	return Terms{Share: 0.25, Burst: 3 * time.Second, Grace: 20_000 * probes, Overdraft: math.MaxInt64}
}

// AsyncStacks returns the terms for what recording async stacks costs an attached program.
func AsyncStacks() Terms { return Terms{Share: liveShare, Burst: 500 * time.Millisecond} }

// Budget is what all the probes in one program have left.
type Budget struct {
	terms  Terms
	credit time.Duration
	grace  int
	at     time.Time
}

// New returns a budget with its whole burst.
func New(terms Terms, now time.Time) Budget {
	return Budget{terms: terms, credit: terms.Burst, grace: terms.Grace, at: now}
}

// Cost is what one hit took from the program.
type Cost struct {
	Time time.Duration
	// Halted says that the program stood still for a round trip.
	Halted bool
}

// Spend returns the budget after a cost. now must not go back.
func (b Budget) Spend(cost Cost, now time.Time) Budget {
	b.credit += part(now.Sub(b.at), b.terms.Share)
	if b.credit >= b.terms.Burst {
		b.credit, b.grace = b.terms.Burst, b.terms.Grace
	}
	passes := 1
	if cost.Halted {
		passes = haltPasses
	}
	b.credit, b.grace, b.at = b.credit-cost.Time, max(b.grace-passes, 0), now
	if b.Spent() {
		b.grace = 0
	}
	return b
}

// Spent reports whether nothing was left after the latest cost.
func (b Budget) Spent() bool {
	return b.credit < 0 && (b.grace == 0 || b.credit < -b.terms.Overdraft)
}

// RestsUntil returns when a resting probe may listen again, unless others spend more by then.
func (b Budget) RestsUntil() time.Time {
	return b.at.Add(part(max(window-b.credit, 0), 1/b.terms.Share))
}

// Load is what one probe has spent beyond a modest rate. A probe starts with the zero value, also after a rest.
type Load struct {
	excess time.Duration
	at     time.Time
}

// Charge spends the cost of a hit on one of that many probes, and reports whether that probe must rest.
//
// A probe that is seldom hit never has to, whatever the others spend: all such
// probes together stay within half the share, and the hot ones get the remainder.
func (b Budget) Charge(load Load, probes int, cost Cost, now time.Time) (_ Budget, _ Load, rest bool) {
	b = b.Spend(cost, now)
	modest := part(now.Sub(load.at), b.terms.Share/2/float64(probes))
	load = Load{max(load.excess-modest, 0) + cost.Time, now}
	return b, load, b.Spent() && load.excess > window
}

func part(of time.Duration, fraction float64) time.Duration {
	return time.Duration(float64(of) * fraction)
}
