package budget

import (
	"math/rand/v2"
	"testing"
	"time"
)

const ms = time.Millisecond

var epoch = time.Unix(1e9, 0)

func TestHitsInARowBeforeTheFirstRest(t *testing.T) {
	for _, c := range []struct {
		name  string
		terms Terms
		cost  Cost
		// pause is the program's own time between two hits.
		pause time.Duration
		// least is 0 for a probe that never rests.
		least, most int
	}{
		{"passes in an idle program", Idle(), Cost{Time: ms / 4}, 0, 4000, 4300},
		{"the same on a machine that is four times as slow", Idle(), Cost{Time: ms}, 0, 2000, 2000},
		{"halts in an idle program", Idle(), Cost{3 * ms, true}, 0, 500, 500},
		{"a condition that takes 100 ms", Idle(), Cost{Time: 100 * ms}, 0, 30, 32},
		{"halts in a busy program", Busy(), Cost{2 * ms, true}, ms, 50, 55},
		{"a launched program, however slow", Launched(2), Cost{50 * ms, true}, 0, 10_000, 10_000},
		{"a steady load within the share", Busy(), Cost{2 * ms, true}, 40 * ms, 0, 0},
		{"a steady load of twice the share", Busy(), Cost{2 * ms, true}, 18 * ms, 95, 105},
	} {
		t.Run(c.name, func(t *testing.T) {
			b, load, now, first := New(c.terms, epoch), Load{}, epoch, 0
			for hit := 1; hit <= 100_000 && first == 0; hit++ {
				now = now.Add(c.pause + c.cost.Time)
				var rest bool
				if b, load, rest = b.Charge(load, 1, c.cost, now); rest {
					first = hit
				}
			}
			if first < c.least || first > c.most {
				t.Errorf("the first rest came after %d hits, and not %d to %d", first, c.least, c.most)
			}
		})
	}
}

func TestQuietTimeSavesUpOneBurstAndNoMore(t *testing.T) {
	b := New(Busy(), epoch).Spend(Cost{Time: time.Second}, epoch)
	if want := epoch.Add(20 * (900*ms + window)); !b.Spent() || b.RestsUntil() != want {
		t.Errorf("spent: %t, and rests until %v, not %v", b.Spent(), b.RestsUntil(), want)
	}
	later, cost := epoch.Add(time.Hour), Cost{Time: 10 * ms}
	if got, want := b.Spend(cost, later), New(Busy(), later).Spend(cost, later); got != want {
		t.Errorf("after an hour the budget is %+v, and not %+v", got, want)
	}
}

// simulated is a probe that is hit once for each period of the program's own work.
type simulated struct {
	cost        Cost
	period      time.Duration
	load        Load
	resting     bool
	hits, rests int
}

func TestProbesTogetherKeepToTheShare(t *testing.T) {
	for seed := range uint64(16) {
		random := rand.New(rand.NewPCG(seed, 0))
		terms := []Terms{Idle(), Busy()}[seed%2]
		seldom := &simulated{cost: Cost{2 * ms, true}, period: 2 * time.Second}
		probes := []*simulated{seldom, {cost: Cost{Time: ms}, period: ms}}
		for range random.IntN(15) {
			cost := Cost{time.Duration(1+random.IntN(80)) * ms / 4, random.IntN(2) == 0}
			probes = append(probes, &simulated{cost: cost, period: ms << random.IntN(10)})
		}
		// Each probe may be one window and one hit ahead of the budget.
		slack := terms.Burst + terms.Overdraft + time.Duration(len(probes))*(window+20*ms)

		b, now, spent := New(terms, epoch), epoch, time.Duration(0)
		for worked := ms; worked <= 3*time.Minute; worked += ms {
			now = now.Add(ms)
			mayWake := !now.Before(b.RestsUntil())
			for _, p := range probes {
				if p.resting && mayWake {
					p.resting, p.load = false, Load{}
				}
				if p.resting || worked%p.period != 0 {
					continue
				}
				now, spent, p.hits = now.Add(p.cost.Time), spent+p.cost.Time, p.hits+1
				if b, p.load, p.resting = b.Charge(p.load, len(probes), p.cost, now); p.resting {
					p.rests++
				}
			}
			if allowed := part(now.Sub(epoch), terms.Share) + slack; spent > allowed {
				t.Fatalf("seed %d: after %v the probes have taken %v, and may take %v", seed, now.Sub(epoch), spent, allowed)
			}
		}
		if seldom.rests > 0 || probes[1].rests < 2 || spent < part(now.Sub(epoch), terms.Share*0.9) {
			t.Errorf("seed %d: the cold probe rested %d times and the hot one %d, and they took %v of %v", seed, seldom.rests, probes[1].rests, spent, now.Sub(epoch))
		}
	}
}
