package sourcemaps

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPackedSegmentsReadAsTheyWereAdded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	list, want := newSegmentList(manySegments), make([]segment, 40*pageSegments+7)
	for i := range want {
		// Each page has another spread, up to the whole range with none.
		value := func() int32 { return int32(random.Int64N(min(int64(1)<<(i/pageSegments), math.MaxInt32+2)) - 1) }
		want[i] = segment{value(), value(), value(), value(), value(), value()}
		list.add(want[i])
	}
	check := func() {
		t.Helper()
		for i, s := range want {
			if got := list.at(i); got != s || list.len() != len(want) {
				t.Fatalf("segment %d of %d is %v, want %v of %d", i, list.len(), got, s, len(want))
			}
		}
	}
	if check(); len(list.pages) != 40 {
		t.Errorf("%d pages are packed", len(list.pages))
	}
	list.sort()
	slices.SortStableFunc(want, func(a, b segment) int { return a.generated().Compare(b.generated()) })
	check()
}
