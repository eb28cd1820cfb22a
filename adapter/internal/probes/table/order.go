package table

import (
	"cmp"
	"slices"
	"time"
)

// Moment says where and when a hit was.
type Moment struct {
	// Thread is equal for the hits of one thread.
	Thread any
	// Turn rises from one hit of a thread to the next.
	Turn int
	// Time is by the thread's clock.
	Time time.Time
}

// SortByMoment keeps each thread's rows in their turns, whatever its clock did, and merges the threads by the millisecond.
func SortByMoment(rows []*Row) {
	slices.SortStableFunc(rows, func(a, b *Row) int { return a.Moment.Turn - b.Moment.Turn })
	latest, millis := map[any]int64{}, map[*Row]int64{}
	for _, r := range rows {
		millis[r] = max(latest[r.Moment.Thread], r.Moment.Time.UnixMilli())
		latest[r.Moment.Thread] = millis[r]
	}
	slices.SortStableFunc(rows, func(a, b *Row) int { return cmp.Compare(millis[a], millis[b]) })
}
