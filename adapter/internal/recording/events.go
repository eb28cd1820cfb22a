package recording

import (
	"iter"
	"slices"
	"sort"

	"stepgate/adapter/internal/recording/format"
)

// Event is one thing that happened.
type Event struct {
	At Time
	// Code is the number of Site, or where that is nil one of package format's codes.
	Code   int32
	Site   *Site
	Call   CallID
	Thread *Thread
	Values format.Values
}

// Value returns one of the event's values.
func (e *Event) Value(index int) Value { return Value{e.Values.At(index), e.Thread, e.At} }

// block is one batch of a thread's events.
type block struct {
	start  Time
	length uint32
	thread *Thread
}

// decoded is a block in memory, without its Switch events.
type decoded struct {
	block
	data   []byte
	events []entry
}

type entry struct {
	offset, from, to uint32
	code             int32
	call             CallID
}

// cachedBlocks bounds the cache, to about 20 MB.
const cachedBlocks = 64

func (r *Recording) decode(index int32) *decoded {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d := r.cache[index]; d != nil {
		return d
	}
	const bytesPerEvent = 6
	b := r.blocks[index]
	d := &decoded{block: b, data: make([]byte, b.length), events: make([]entry, 0, b.length/bytesPerEvent)}
	// The file was whole when it was opened. If it has changed since, the block ends early.
	n, _ := r.source.ReadAt(d.data, int64(b.start))
	var call CallID
	for offset := 0; offset < n; {
		code, values, size := format.NextEvent(d.data[offset:n])
		site := r.Site(code)
		if size == 0 || site == nil && code >= format.FirstSite {
			break
		}
		if code == format.Switch || site != nil && site.Kind == format.Enter {
			call = b.thread.call(values.At(0).Int())
		}
		if end := uint32(offset + size); code != format.Switch {
			d.events = append(d.events, entry{uint32(offset), end - uint32(len(values)), end, code, call})
		}
		offset += size
	}
	for other := range r.cache {
		if len(r.cache) < cachedBlocks {
			break
		}
		delete(r.cache, other)
	}
	r.cache[index] = d
	return d
}

// firstFrom returns the index of the first event at or after a time.
func (d *decoded) firstFrom(at Time) int {
	return sort.Search(len(d.events), func(i int) bool { return d.start+Time(d.events[i].offset) >= at })
}

func (r *Recording) fill(e *Event, d *decoded, i int) *Event {
	found := d.events[i]
	*e = Event{d.start + Time(found.offset), found.code, r.Site(found.code), found.call, d.thread, d.data[found.from:found.to]}
	return e
}

// blockAt returns the last block that starts at or before a time, or -1.
func (r *Recording) blockAt(at Time) int32 {
	return int32(sort.Search(len(r.blocks), func(i int) bool { return r.blocks[i].start > at })) - 1
}

// Event returns the event at a time, or nil.
func (r *Recording) Event(at Time) *Event {
	if index := r.blockAt(at); index >= 0 {
		d := r.decode(index)
		if i := d.firstFrom(at); i < len(d.events) && d.start+Time(d.events[i].offset) == at {
			return r.fill(new(Event), d, i)
		}
	}
	return nil
}

// Forward yields the events from one time up to another, of one thread or with nil of all.
// Here and below, the Event is reused: copy one to keep it.
func (r *Recording) Forward(thread *Thread, from, to Time) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		var e Event
		for index := max(r.blockAt(from), 0); int(index) < len(r.blocks) && r.blocks[index].start < to; index++ {
			if thread != nil && r.blocks[index].thread != thread {
				continue
			}
			d := r.decode(index)
			for i, end := d.firstFrom(from), d.firstFrom(to); i < end; i++ {
				if !yield(r.fill(&e, d, i)) {
					return
				}
			}
		}
	}
}

// Backward yields the events before a time, newest first.
func (r *Recording) Backward(thread *Thread, before Time) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		var e Event
		for index := r.blockAt(before); index >= 0; index-- {
			if thread != nil && r.blocks[index].thread != thread {
				continue
			}
			d := r.decode(index)
			for i := d.firstFrom(before) - 1; i >= 0; i-- {
				if !yield(r.fill(&e, d, i)) {
					return
				}
			}
		}
	}
}

// Last returns the newest event of some sites that lies strictly between two times and passes a test, or nil.
func (r *Recording) Last(sites []*Site, after, before Time, test func(*Event) bool) *Event {
	e := new(Event)
	for index, first := r.blockAt(before), r.blockAt(after); ; index-- {
		next := int32(-1)
		for _, site := range sites {
			if i, _ := slices.BinarySearch(site.blocks, index+1); i > 0 {
				next = max(next, site.blocks[i-1])
			}
		}
		if index = next; index < 0 || index < first {
			return nil
		}
		d := r.decode(index)
		for i, stop := d.firstFrom(before)-1, d.firstFrom(after+1); i >= stop; i-- {
			code := d.events[i].code
			if slices.ContainsFunc(sites, func(site *Site) bool { return site.Number == code }) && test(r.fill(e, d, i)) {
				return e
			}
		}
	}
}

// Sighting returns the event for whose values a snapshot was taken, or nil.
func (r *Recording) Sighting(snapshot *Event) *Event {
	for e := range r.Forward(snapshot.Thread, snapshot.At, Never) {
		if e.Code != format.Snapshot {
			return e
		}
	}
	return nil
}

// JustBefore returns a time before an event and the snapshots that were taken for it.
func (r *Recording) JustBefore(e *Event) Time {
	for earlier := range r.Backward(e.Thread, e.At) {
		if earlier.Code != format.Snapshot {
			return earlier.At
		}
	}
	return 0
}

// HasGap reports whether any of the thread's events between two times were dropped.
func (t *Thread) HasGap(from, to Time) bool {
	i, _ := slices.BinarySearch(t.gaps, from)
	return i < len(t.gaps) && t.gaps[i] < to
}
