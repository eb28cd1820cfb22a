package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/cost"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/logpoints"
)

// Point is anything that watches a program's code: a breakpoint, a logpoint or a
// probe. It has places, at each a filter and what to capture, and it may stop
// there. Every function is optional.
type Point struct {
	Owner Owner
	// Spec names the sources that Plan is asked about: those of its File, or without one all of the project's.
	Spec binding.BreakpointSpec
	// Plan returns the point's captures in one source, or why there are none.
	// It runs before the source's code does, where that is still to come.
	Plan func(context.Context, *scripts.Source) (captures []Capture, problem string, err error)
	// Compiler, if set, places the point in the scripts that load later without breakpoints, where that can be done.
	Compiler *Compiler
	// Stops says that the point halts the program, and wants async stacks there. Once the point is added, Session.mu guards it.
	Stops bool
	// ShowsThrows spends some halts so that a capture which does not stop hides no throw from those who watch them.
	ShowsThrows bool
	// Thrown is called while the program is halted at any throw or rejection.
	Thrown func(context.Context, *Pause)
	// Uncaught is called for what the runtime reports as uncaught. It runs on the reader.
	Uncaught func(*Target, *backend.Exception)
	// Leaving is called for a target that still answers, when it is about to
	// end or the point is removed. It may be called twice.
	Leaving func(context.Context, *Target)
	// Spent is told how much of the program's time a pass or a halt took. It may run on the reader.
	Spent func(took time.Duration, halted bool)

	// breakpoint is set for the point of a client's breakpoint.
	breakpoint *Breakpoint

	// The rest is guarded by Session.mu.
	placed *binding.Point
	// captures holds the ids of those in force. It is nil unless the point is in a session.
	captures map[int]bool
	resting  bool
	// number names the point in a debuggee. dormant is set until one with a Compiler has a breakpoint, and stopsAwake has its Stops.
	number              int
	dormant, stopsAwake bool
	meter               cost.Meter
}

// Capture is what a point reads at one place. Its expressions are in generated names.
type Capture struct {
	At     scripts.Position
	When   string
	Values []string
	// Stop halts the program where When holds, for as long as Sink takes.
	Stop bool
	Sink Sink
}

// Sink takes a point's records, each target's in order. Unless the record has
// a Halt it may run on the reader, and must not wait for a reply.
type Sink func(context.Context, Record)

// Record is one pass through a capture, whether its filter held or not.
type Record struct {
	logpoints.Report
	Target *Target
	// Size is roughly the bytes that the record holds.
	Size int
	// Passes and Call are set for a compiled capture: see rewrite.Report.
	Passes int
	Call   int64
	// Halt is set while the program stands still for this record. No client knows
	// of it, unless a sink adds to its Hits or its Watched.
	Halt *Pause
}

// capture is a Capture that is in force.
type capture struct {
	Capture
	point *Point
	// script is nil for a signal, and for a compiled capture.
	script *scripts.Script
}

// pointSet is guarded by Session.mu.
type pointSet struct {
	// listeners holds the points that have Thrown, Uncaught or Leaving, oldest first. It is replaced rather than changed.
	listeners []*Point
	placed    map[*binding.Point]*Point
	byOwner   map[Owner]map[*Point]bool
	captures  map[int]*capture
	lastID    int
	// stopping counts the points that have Stops.
	stopping int
	// all counts them, and compilers those that have a Compiler.
	all, compilers int
	// lostRecords says that a target has ended with records of compiled captures unsent.
	lostRecords bool
}

func newPointSet() pointSet {
	return pointSet{placed: map[*binding.Point]*Point{}, byOwner: map[Owner]map[*Point]bool{}, captures: map[int]*capture{}}
}

// throwers returns the points that look at throws, and are not resting.
func (set *pointSet) throwers() []*Point {
	return slices.DeleteFunc(slices.Clone(set.listeners), func(p *Point) bool { return p.Thrown == nil || p.resting || p.dormant })
}

func (set *pointSet) retire(ids []int) {
	for _, id := range ids {
		if c := set.captures[id]; c != nil {
			delete(c.point.captures, id)
			delete(set.captures, id)
		}
	}
}

// AddPoint records a point. Sync makes it take effect.
func (s *Session) AddPoint(p *Point) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addPoint(p)
}

// addPoint needs Session.mu.
func (s *Session) addPoint(p *Point) {
	set := &s.points
	p.captures = map[int]bool{}
	set.all++
	if set.byOwner[p.Owner] == nil {
		set.byOwner[p.Owner] = map[*Point]bool{}
	}
	set.byOwner[p.Owner][p] = true
	if p.Thrown != nil || p.Uncaught != nil || p.Leaving != nil {
		set.listeners = append(slices.Clip(set.listeners), p)
	}
	if p.Compiler != nil {
		set.lastID++
		set.compilers++
		p.number, p.dormant, p.stopsAwake, p.Stops = set.lastID, true, p.Stops, false
	}
	if p.Stops {
		set.stopping++
	}
	if p.Plan == nil {
		return
	}
	p.placed = &binding.Point{
		Spec: p.Spec, ShowsThrows: p.ShowsThrows, Permit: p.permit,
		Plan: func(ctx context.Context, source *scripts.Source) (claims []binding.Claim, problem string, err error) {
			if claims, problem, compiled, err := p.claimCompiled(ctx, source); compiled {
				return claims, problem, err
			}
			captures, problem, err := p.Plan(ctx, source)
			if len(captures) > 0 {
				TargetOf(source.Script).wake(p)
			}
			for _, c := range captures {
				id := s.addCapture(&capture{c, p, source.Script})
				claims = append(claims, binding.Claim{At: c.At, Part: logpoints.Part{ID: id, When: c.When, Values: c.Values, Pause: c.Stop, Timed: p.Spent != nil || p.Compiler != nil, Completes: true}})
			}
			return claims, problem, err
		},
	}
	set.placed[p.placed] = p
	s.binding.Add(p.placed)
}

// AddSignal returns the id under which code of ours in the debuggee reports to a point.
// That code then calls the function named SignalName, and nothing lies between it and the program.
func (s *Session) AddSignal(p *Point, sink Sink) int {
	return s.addCapture(&capture{Capture: Capture{Stop: true, Sink: sink}, point: p})
}

// SignalAt has the halts at a breakpoint that the caller has set count as signals. Its condition reports to one.
func (t *Target) SignalAt(id backend.BreakpointID) {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	if t.signalling == nil {
		t.signalling = map[backend.BreakpointID]bool{}
	}
	t.signalling[id] = true
}

// AddReporter is AddSignal for code that does not halt. Its reports must have no Ticket.
func (s *Session) AddReporter(p *Point, sink Sink) int {
	return s.addCapture(&capture{Capture: Capture{Sink: sink}, point: p})
}

func (s *Session) addCapture(c *capture) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.points.lastID++
	id := s.points.lastID
	if c.point.captures != nil {
		s.points.captures[id], c.point.captures[id] = c, true
	}
	return id
}

// dropPoint forgets a point at once, and reports whether it was there. It needs Session.mu.
func (s *Session) dropPoint(p *Point) bool {
	set := &s.points
	if p.captures == nil {
		return false
	}
	set.retire(slices.Collect(maps.Keys(p.captures)))
	p.captures = nil
	set.all--
	if delete(set.byOwner[p.Owner], p); len(set.byOwner[p.Owner]) == 0 {
		delete(set.byOwner, p.Owner)
	}
	if at := slices.Index(set.listeners, p); at >= 0 {
		set.listeners = slices.Concat(set.listeners[:at], set.listeners[at+1:])
	}
	if p.Compiler != nil {
		set.compilers--
		// Its code stays in the scripts that have it.
		for _, t := range s.targets {
			t.compiling.realms.Rest(t.Backend, s.global, p.number, true)
		}
	}
	if p.Stops {
		set.stopping--
	}
	if p.placed != nil {
		delete(set.placed, p.placed)
		s.binding.Remove(p.placed)
	}
	return true
}

// RemovePoint takes a point out of every target. It may be called twice.
func (s *Session) RemovePoint(ctx context.Context, p *Point) {
	s.explainLate(ctx)
	s.mu.Lock()
	present := s.dropPoint(p)
	s.mu.Unlock()
	if !present {
		return
	}
	s.Sync(ctx)
	if p.Leaving != nil {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		s.Each(ctx, func(t *Target) { p.Leaving(ctx, t) })
	}
}

// Disown removes an owner's points and exception filter. Sync makes that take effect.
func (s *Session) Disown(owner Owner) {
	for _, b := range s.Breakpoints(owner) {
		s.RemoveBreakpoint(b)
	}
	s.SetExceptionFilter(owner, ExceptionFilter{})
	s.mu.Lock()
	others := slices.Collect(maps.Keys(s.points.byOwner[owner]))
	s.mu.Unlock()
	for _, p := range others {
		s.RemovePoint(s.ctx, p)
	}
}

// PointStatus says where a point with a Plan is bound, or why it is not.
func (s *Session) PointStatus(p *Point) binding.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.binding.Status(p.placed)
}

func (s *Session) listeners() []*Point {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.points.listeners
}

// releasePoints lets each point collect its results and undo its changes, before the target ends or we detach.
func (t *Target) releasePoints(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t.FlushRecords(ctx)
	for _, p := range t.Session.listeners() {
		if p.Leaving != nil {
			p.Leaving(ctx, t)
		}
	}
}
