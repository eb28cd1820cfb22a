package capture

import "stepgate/adapter/internal/recording/format"

// keptCalls is how many calls of a function are kept before it counts as called very often.
const keptCalls = 100

// thinner drops calls of the functions that are called very often. Its maps are keyed by a function's Enter site.
type thinner struct {
	// isEnter is indexed by site.
	isEnter []bool
	// left counts the calls that have left the writer's tail, ahead those still in it, and dropped those not written.
	left, ahead, dropped map[int32]int
}

func newThinner() thinner {
	return thinner{make([]bool, format.FirstSite), map[int32]int{}, map[int32]int{}, map[int32]int{}}
}

// each visits the events of a batch up to any that is not whole, which only a program that calls our binding itself could send.
func (t *thinner) each(data []byte, visit func(code int32, values format.Values, event []byte)) (whole int) {
	for whole < len(data) {
		code, values, size := format.NextEvent(data[whole:])
		if size == 0 || int(code) >= len(t.isEnter) {
			break
		}
		visit(code, values, data[whole:whole+size])
		whole += size
	}
	return whole
}

// count takes a batch into the tail, and reports whether it holds a failure.
func (t *thinner) count(thread int, data []byte) (b *batch, failed bool) {
	b = &batch{thread: thread, calls: map[int32]int{}}
	b.data = data[:t.each(data, func(code int32, values format.Values, _ []byte) {
		if t.isEnter[code] {
			b.calls[code]++
		}
		if code >= format.FirstSite {
			b.count++
		}
		failed = failed || code == format.Uncaught || code == format.TestEnd && format.Outcome(values.At(1).Int()) == format.Failed
	})]
	for site, calls := range b.calls {
		t.ahead[site] += calls
	}
	return b, failed
}

// leave takes a batch out of the tail.
func (t *thinner) leave(b *batch) {
	for site, calls := range b.calls {
		t.ahead[site] -= calls
		t.left[site] += calls
	}
}

// call is one that begins in a batch.
type call struct {
	site   int32
	caller uint32
	// drop is set for one that ends in the batch, and made no call that is kept.
	drop bool
}

// droppable returns the calls that begin in a batch. A function's first calls are kept, and its last unless more are ahead.
func (t *thinner) droppable(b *batch) map[uint32]*call {
	const lastCalls = 3
	calls, remaining := map[uint32]*call{}, map[int32]int{}
	var order []uint32
	var current uint32
	t.each(b.data, func(code int32, values format.Values, _ []byte) {
		switch {
		case code == format.Switch:
			current = values.At(0).Int()
		case t.isEnter[code]:
			current = values.At(format.EnterID).Int()
			calls[current], order = &call{site: code, caller: values.At(format.EnterCaller).Int()}, append(order, current)
		case code == format.Exit && calls[current] != nil:
			calls[current].drop = true
		}
	})
	kept := map[uint32]bool{}
	for i := len(order) - 1; i >= 0; i-- {
		c := calls[order[i]]
		remaining[c.site]++
		among := t.left[c.site]-remaining[c.site] < keptCalls || t.ahead[c.site]+remaining[c.site] <= lastCalls
		if c.drop = c.drop && !among && !kept[order[i]]; !c.drop {
			kept[c.caller] = true
		}
	}
	return calls
}

// thin returns a batch without its droppable calls. With hard, only the starts and ends of calls and tests remain.
func (t *thinner) thin(b *batch, hard bool) *batch {
	calls, thinned := t.droppable(b), &batch{thread: b.thread}
	var current, told uint32
	// Snapshots belong to the event that follows them.
	var snapshots []byte
	gap := false
	t.each(b.data, func(code int32, values format.Values, event []byte) {
		if code == format.Switch || t.isEnter[code] {
			current = values.At(0).Int()
		}
		ofCall := code >= format.FirstSite || code == format.Exit || code == format.Threw
		switch c := calls[current]; {
		case code == format.Switch:
			return
		case code == format.Snapshot:
			snapshots = append(snapshots, event...)
			return
		case ofCall && c != nil && c.drop, hard && code >= format.FirstSite && !t.isEnter[code]:
			if snapshots, gap = snapshots[:0], true; t.isEnter[code] {
				t.dropped[code]++
			}
			return
		}
		if gap {
			thinned.data, gap = format.AppendGap(thinned.data), false
		}
		if thinned.data = append(thinned.data, snapshots...); ofCall && !t.isEnter[code] && told != current {
			thinned.data = format.AppendSwitch(thinned.data, current)
		}
		if thinned.data, snapshots = append(thinned.data, event...), snapshots[:0]; ofCall {
			told, thinned.count = current, thinned.count+1
		}
	})
	if gap {
		thinned.data = format.AppendGap(thinned.data)
	}
	thinned.data = append(thinned.data, snapshots...)
	return thinned
}
