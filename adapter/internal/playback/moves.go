package playback

import (
	"context"
	"slices"
	"sort"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/protocol"
)

// Move is a way to go on from a stop.
type Move int

// The moves. Back is Over in reverse.
const (
	Continue Move = iota
	Over
	Into
	Out
	Back
	ReverseContinue
)

func (m Move) backwards() bool { return m >= Back }

// Watch is what may end a move early, or speak on the way.
type Watch struct {
	Marks []*Mark
	// Caught is for the throws that are no failure. Uncaught is for failed tests and uncaught errors.
	Caught, Uncaught Filter
}

// Move goes on from a thread's place. With an error, the player stays where it was.
func (p *Player) Move(ctx context.Context, move Move, threadID int, watch Watch) (Stop, error) {
	var thread *recording.Thread
	var to place
	if move != Continue && move != ReverseContinue {
		var err error
		if thread, err = p.thread(threadID); err != nil {
			return Stop{}, err
		}
		to = p.step(move, thread)
	}
	from, limit, stop := p.now.order(), to.order(), Stop{Reason: "step"}
	if !to.found() {
		if limit = afterAll; move.backwards() {
			limit = beforeAll
		}
	}
	early, err := p.interruption(ctx, from, limit, watch, &stop)
	switch {
	case err != nil:
		return Stop{}, err
	case early.found():
		to = early
	case !to.found():
		to = p.runOff(thread, move.backwards(), &stop)
	}
	err = p.arrive(ctx, from, to, watch, &stop)
	return stop, err
}

func (p *Player) thread(id int) (*recording.Thread, error) {
	if threads := p.Recording.Threads; id < 1 || id > len(threads) {
		return nil, protocol.Errorf(protocol.CodeNotFound, "the recording has no thread %d; its threads are 1 to %d", id, len(threads))
	}
	return p.Recording.Threads[id-1], nil
}

// runOff returns where a move ends that finds nothing to stop at.
func (p *Player) runOff(thread *recording.Thread, backwards bool, stop *Stop) place {
	end, of := "end", "the recording"
	if backwards {
		end = "start"
	}
	if thread != nil && len(p.Recording.Threads) > 1 {
		of = "this thread's recording"
	}
	stop.Reason, stop.Description = end+" of recording", "Reached the "+end+" of "+of
	stop.Lines = append(stop.Lines, Line{Text: "reached the " + end + " of " + of})
	if edge := p.edge(thread, !backwards); edge.found() && backwards == (edge.order() < p.now.order()) {
		return edge
	}
	return p.now
}

// RestartFrame goes back to the first statement of a frame's call.
func (p *Player) RestartFrame(ctx context.Context, frameID int) (Stop, error) {
	frame, err := p.frame(frameID)
	if err != nil {
		return Stop{}, err
	}
	to, stop := p.statementOf(p.Recording.Whole(frame.Call), 0, recording.Never, false), Stop{Reason: "restart"}
	if !to.found() {
		return Stop{}, protocol.Errorf(protocol.CodeNotFound, "the recording has no statement of that call; choose another frame")
	}
	err = p.arrive(ctx, p.now.order(), to, Watch{}, &stop)
	return stop, err
}

// step returns where a step ends if nothing interrupts it, or no place at the end of the thread.
func (p *Player) step(move Move, thread *recording.Thread) (to place) {
	call, after := p.Recording.Whole(p.placeIn(thread).Call), p.now.after()
	if move == Back {
		return p.stepBack(thread, call)
	}
	if move != Out {
		to = p.statementOf(call, after, recording.Never, false)
	}
	if !to.found() {
		to = p.stepOut(thread, call)
	}
	if move == Into {
		if inner := p.stepInto(call, to); inner.found() {
			return inner
		}
	}
	return to
}

// statementOf returns a whole call's first or last statement from one time up to another.
func (p *Player) statementOf(call recording.CallID, from, to recording.Time, last bool) place {
	r, f := p.Recording, p.functionOf(call)
	if exit := r.Call(call).Exit; exit != 0 && !f.lowered {
		to = min(to, exit)
	}
	return p.search(f.statements, max(from, r.Call(call).Enter), to, last, func(e *recording.Event) bool { return r.Whole(e.Call) == call })
}

// directCaller returns the whole call that made a whole call, or 0 if none of the recorded code was running then.
func (p *Player) directCaller(call recording.CallID) recording.CallID {
	if p.Recording.Call(call).Later {
		return 0
	}
	return p.Recording.Caller(call)
}

// stepOut returns the first statement after a call's end in the nearest caller that has one, or else whatever the thread ran next.
func (p *Player) stepOut(thread *recording.Thread, call recording.CallID) place {
	r := p.Recording
	end := max(p.now.after(), r.Call(call).Exit)
	// A call that never ended, or that goes on in parts, lasts until its last statement.
	open := call != 0 && r.Call(call).Exit == 0 || p.functionOf(call).lowered
	if open {
		end = max(end, p.statementOf(call, end, recording.Never, true).At+1)
	}
	for caller := p.directCaller(call); caller != 0; caller = p.directCaller(caller) {
		if to := p.statementOf(caller, end, recording.Never, false); to.found() {
			return to
		}
	}
	return p.search(p.statements, end, recording.Never, false, func(e *recording.Event) bool {
		inner := r.Whole(e.Call)
		for open && inner > call {
			inner = p.directCaller(inner)
		}
		return e.Thread == thread && inner != call
	})
}

// stepInto returns the first statement of the next call that a call or one of its callers makes before a place.
func (p *Player) stepInto(call recording.CallID, before place) place {
	r := p.Recording
	var callers []recording.CallID
	for ; call != 0; call = p.directCaller(call) {
		callers = append(callers, call)
	}
	limit := recording.Never
	if before.found() {
		limit = before.At
	}
	for id := r.LastCallBefore(p.now.after()) + 1; id <= r.CallCount() && r.Call(id).Enter < limit; id++ {
		if !r.FunctionOf(id).Part && slices.Contains(callers, p.directCaller(id)) {
			if first := p.statementOf(id, 0, limit, false); first.found() {
				return first
			}
		}
	}
	return place{}
}

// stepBack returns the call's previous statement, or else the one that made the call, or else whatever the thread ran before.
func (p *Player) stepBack(thread *recording.Thread, call recording.CallID) place {
	for before := p.now.At; call != 0; call, before = p.directCaller(call), p.Recording.Call(call).Enter {
		if to := p.statementOf(call, 0, before, true); to.found() {
			return to
		}
	}
	return p.search(p.statements, 0, p.now.At, true, func(e *recording.Event) bool { return e.Thread == thread })
}

// placeIn returns where a thread is. For any but the one that stopped, that is its latest statement, unless that call has ended.
func (p *Player) placeIn(thread *recording.Thread) place {
	if thread == p.now.thread {
		return p.now
	}
	for e := range p.Recording.Backward(thread, p.now.At) {
		if e.Site == nil || e.Call == 0 {
			continue
		}
		if exit := p.Recording.Call(e.Call).Exit; exit != 0 && exit < p.now.At {
			break
		}
		return place{Moment: recording.Moment{Site: e.Site, Call: e.Call, At: p.now.At}, thread: thread}
	}
	return place{}
}

// interruption returns the nearest breakpoint or exception past one place and up to another, or no place.
func (p *Player) interruption(ctx context.Context, from, to order, watch Watch, stop *Stop) (nearest place, _ error) {
	if nearest = p.nextException(from, to, watch); nearest.found() {
		to = nearest.order()
	}
	for _, mark := range watch.Marks {
		if mark.log != nil {
			continue
		}
		hits, err := p.hitsBetween(ctx, mark, from, to, stop)
		if err != nil {
			return place{}, err
		} else if len(hits) == 0 {
			continue
		}
		at := hits[0]
		if to < from {
			at = hits[len(hits)-1]
		}
		if orderOf(at) != to {
			stop.Hits = nil
		}
		if e := p.Recording.Event(at); e != nil {
			nearest, to, stop.Hits, stop.Reason = placeOf(e), orderOf(at), append(stop.Hits, mark), mark.reason
		}
	}
	return nearest, nil
}

// passed returns the part of a sorted list that lies past one place and up to another, in either direction.
func passed[T any](list []T, from, to order, orderOf func(T) order) []T {
	low, high := from+1, to
	if to < from {
		low, high = to, from-1
	}
	first := sort.Search(len(list), func(i int) bool { return orderOf(list[i]) >= low })
	return list[first:sort.Search(len(list), func(i int) bool { return orderOf(list[i]) > high })]
}
