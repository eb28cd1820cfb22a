package recording

import (
	"encoding/binary"
	"slices"

	"stepgate/adapter/internal/recording/format"
)

// indexer holds what is needed only while a recording is opened.
type indexer struct {
	*Recording
	files   map[string]*File
	authors map[authorKey]*Function
	states  []*threadState
	// latestTest is the one that started last in any thread, from 1.
	latestTest int32
	// judged holds the tests whose runner gave its verdict.
	judged []*Test
}

type threadState struct {
	// tests is keyed by the thread's own numbers. test is the latest, and starting is set until its function is entered.
	tests    map[uint32]int32
	test     int32
	starting bool
	// handed holds the call that last passed each named function on.
	handed map[*Function]CallID
}

// call returns the call to which the program gave an id, or 0.
func (t *Thread) call(id uint32) CallID {
	if int(id) <= len(t.callIDs) && id > 0 && t.callIDs[id-1] == id {
		return t.calls[id-1]
	}
	if i, found := slices.BinarySearch(t.callIDs, id); found {
		return t.calls[i]
	}
	return 0
}

func (x *indexer) addEvents(payload []byte, at Time) bool {
	number, start := binary.Uvarint(payload)
	if start <= 0 || number >= uint64(len(x.Threads)) {
		return false
	}
	e := Event{Thread: x.Threads[number]}
	index := int32(len(x.blocks))
	x.blocks = append(x.blocks, block{start: at + Time(start), thread: e.Thread})
	for offset := start; offset < len(payload); {
		var size int
		if e.Code, e.Values, size = format.NextEvent(payload[offset:]); size == 0 {
			return false
		}
		e.At, e.Site = at+Time(offset), x.Site(e.Code)
		if e.Code >= format.FirstSite && e.Site == nil || !x.addEvent(&e) {
			return false
		}
		if site := e.Site; site != nil {
			if site.Count++; len(site.blocks) == 0 || site.blocks[len(site.blocks)-1] != index {
				site.blocks = append(site.blocks, index)
			}
			x.Events++
		}
		offset += size
		x.blocks[index].length += uint32(size)
	}
	return true
}

// addEvent also keeps e.Call up to date for the next event.
func (x *indexer) addEvent(e *Event) bool {
	switch e.Code {
	case format.Switch:
		e.Call = e.Thread.call(e.Values.At(0).Int())
	case format.Snapshot:
		e.Thread.remember(e.Values.At(0), e.At)
	case format.TestStart, format.TestEnd:
		x.addTestEvent(e)
	case format.Uncaught:
		x.Uncaught = append(x.Uncaught, &Event{At: e.At, Code: e.Code, Thread: e.Thread, Values: slices.Clone(e.Values)})
	case format.Gap:
		e.Thread.gaps = append(e.Thread.gaps, e.At)
	default:
		if e.Site != nil && e.Site.Kind == format.Enter {
			return x.addCall(e)
		}
		if e.Call != 0 {
			x.addToCall(e, x.Call(e.Call))
		}
	}
	return true
}

func (t *Thread) remember(object format.Value, at Time) {
	t.history = append(t.history, uint64(object.Int())<<32|uint64(at))
}

func (x *indexer) addToCall(e *Event, call *Call) {
	site := e.Site
	switch {
	case e.Code == format.Exit:
		call.Exit = e.At
	case e.Code == format.Threw:
		call.Result, call.Threw = e.At, true
	case site == nil:
	case site.Kind == format.Return:
		call.Result = e.At
	case site.Changes():
		if object := e.Values.At(1); object.Kind == format.Ref {
			e.Thread.remember(object, e.At)
		}
	}
	if site != nil {
		call.last = site.Number
		for _, function := range site.Hands {
			x.states[e.Thread.Number].handed[site.script.functions[function]] = e.Call
		}
	}
}

func (x *indexer) addCall(e *Event) bool {
	thread, state, function := e.Thread, x.states[e.Thread.Number], e.Site.Function
	id, rest := e.Values.Next()
	caller, rest := rest.Next()
	outer, _ := rest.Next()
	if n := len(thread.callIDs); n > 0 && id.Int() <= thread.callIDs[n-1] {
		return false
	}
	call := Call{Enter: e.At, Parent: thread.call(caller.Int()), Outer: thread.call(outer.Int()), enter: e.Code, last: e.Code}
	switch {
	case function.Part:
		call.Parent = call.Outer
	case state.starting:
		call.Parent = 0
	case call.Parent == 0:
		if call.Later, call.Parent = true, call.Outer; state.handed[function] != 0 {
			call.Parent = state.handed[function]
		}
	}
	if x.count++; x.count%callsPerPage == 0 {
		x.calls = append(x.calls, make([]Call, callsPerPage))
	}
	e.Call, thread.callIDs, thread.calls = x.count, append(thread.callIDs, id.Int()), append(thread.calls, x.count)
	if call.test = x.testFor(&call, state); state.starting {
		x.Tests[state.test-1].Body, state.starting = e.Call, false
	}
	if parent := x.Call(call.Parent); call.Parent != 0 {
		call.from, call.Previous, parent.LastChild = parent.last, parent.LastChild, e.Call
	}
	if *x.Call(e.Call) = call; !function.Part {
		function.Author.Calls++
	}
	return true
}

// testFor goes by a call's parent, since tests may run side by side, and else by the time.
func (x *indexer) testFor(call *Call, state *threadState) int32 {
	inherited := x.Call(call.Parent).test
	switch {
	case state.starting:
		return state.test
	case inherited != 0 && (!call.Later || x.Tests[inherited-1].Ended == Never):
		return inherited
	case state.test == 0 && x.latestTest != 0 && x.Tests[x.latestTest-1].Ended == Never:
		// A server, a worker or a page that a test drives.
		return x.latestTest
	case state.test != 0 && (inherited == state.test || x.Tests[state.test-1].Ended == Never):
		return state.test
	}
	return 0
}

func (x *indexer) addTestEvent(e *Event) {
	state, number := x.states[e.Thread.Number], e.Values.At(0).Int()
	if state.starting = e.Code == format.TestStart; state.starting {
		x.Tests = append(x.Tests, &Test{Name: e.Values.At(1).Text, Thread: e.Thread, Start: e.At, Ended: Never})
		state.test = int32(len(x.Tests))
		state.tests[number], x.latestTest = state.test, state.test
		return
	}
	if state.tests[number] == 0 {
		return
	}
	test, outcome, final := x.Tests[state.tests[number]-1], format.Outcome(e.Values.At(1).Int()), e.Values.At(3).Kind == format.True
	if final {
		x.judged = append(x.judged, test)
	}
	// The first failure is the one to explain.
	if test.Outcome != format.Failed && (outcome == format.Failed || test.Ended == Never) {
		test.Ended = e.At
	}
	if test.Error.Kind != format.Ref && outcome == format.Failed {
		test.Error = e.Value(2)
	}
	if final || test.Outcome != format.Failed {
		test.Outcome = outcome
	}
}

// settleTests fails the test during which an error went uncaught, unless its runner has spoken.
func (x *indexer) settleTests() {
	for _, e := range x.Uncaught {
		for _, test := range slices.Backward(x.Tests) {
			if test.Thread == e.Thread && test.Start < e.At {
				if test.Outcome != format.Failed && !slices.Contains(x.judged, test) {
					test.Outcome, test.Ended, test.Error = format.Failed, e.At, e.Value(0)
				}
				break
			}
		}
	}
}
