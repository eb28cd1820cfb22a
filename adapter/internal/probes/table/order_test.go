package table

import (
	"slices"
	"testing"
	"time"
)

func TestThreadsKeepTheirTurnsAndMergeByTheirClocks(t *testing.T) {
	// The server's batch arrives late, and its clock is set back before its last hit.
	var rows []*Row
	for turn, hit := range []struct {
		thread string
		millis int64
	}{{"page", 10}, {"page", 40}, {"server", 20}, {"server", 30}, {"server", 5}, {"page", 40}} {
		rows = append(rows, &Row{Moment: Moment{hit.thread, turn, time.UnixMilli(hit.millis)}})
	}
	slices.Reverse(rows)
	SortByMoment(rows)
	var turns []int
	for _, r := range rows {
		turns = append(turns, r.Moment.Turn)
	}
	if want := []int{0, 2, 3, 4, 1, 5}; !slices.Equal(turns, want) {
		t.Errorf("the turns are %v, want %v", turns, want)
	}
}
