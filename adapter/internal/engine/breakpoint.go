package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"

	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/protocol"
)

// maxBreakpoints bounds a session's breakpoints, those of all its clients together.
const maxBreakpoints = 10_000

// Breakpoint is a client's breakpoint or logpoint: a point whose records become pauses, or entries of the journal.
type Breakpoint struct {
	ID    int
	Owner Owner
	binding.BreakpointSpec

	rule  binding.Rule
	point Point
	// tally is guarded by Session.mu.
	tally Tally
	// found says that some script has the line's code.
	found atomic.Bool
	// otherColumns is what OtherColumns returns.
	otherColumns atomic.Pointer[[]int]
}

// Tally counts what happened at a breakpoint.
type Tally struct {
	// Passes counts the times that its place ran with the condition true, and
	// Hits those of them that its hit condition selected.
	Passes, Hits int
	// False and Threw count the times that the condition did not hold.
	False, Threw int
	LastError    string
}

// breakpointIDs is guarded by Session.mu.
type breakpointIDs struct{ last, inUse int }

// AddBreakpoint records a breakpoint, whose File is one that FindFile gave. Sync makes it take effect.
func (s *Session) AddBreakpoint(owner Owner, spec binding.BreakpointSpec) (*Breakpoint, error) {
	rule, err := spec.Rule()
	if err != nil {
		return nil, err
	}
	b := &Breakpoint{Owner: owner, BreakpointSpec: spec, rule: rule}
	b.point = Point{Owner: owner, Spec: spec, Plan: b.plan, Stops: !b.Logs(), ShowsThrows: true, breakpoint: b}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.breakpoints.inUse >= maxBreakpoints {
		return nil, protocol.Errorf(protocol.CodeLimitExceeded, "this session has reached the limit of %d breakpoints; remove some first", maxBreakpoints)
	}
	s.breakpoints.last++
	s.breakpoints.inUse++
	b.ID = s.breakpoints.last
	if b.Logs() && b.Function == "" && s.compilesLogpoints() {
		b.point.Compiler = &Compiler{Plan: b.compile, AtOnce: true, Between: true}
	}
	s.addPoint(&b.point)
	return b, nil
}

// RemoveBreakpoint forgets a breakpoint at once. Sync takes it out of the debuggee.
func (s *Session) RemoveBreakpoint(b *Breakpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dropPoint(&b.point) {
		s.breakpoints.inUse--
	}
}

// RetractBreakpoint removes a breakpoint that its client is told was refused,
// and frees its id if it was the last, so that the client's ids have no gaps.
func (s *Session) RetractBreakpoint(b *Breakpoint) {
	s.RemoveBreakpoint(b)
	s.Sync(s.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.breakpoints.last == b.ID {
		s.breakpoints.last--
	}
}

// Breakpoints returns an owner's breakpoints, oldest first.
func (s *Session) Breakpoints(owner Owner) []*Breakpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	var owned []*Breakpoint
	for p := range s.points.byOwner[owner] {
		if p.breakpoint != nil {
			owned = append(owned, p.breakpoint)
		}
	}
	slices.SortFunc(owned, func(a, b *Breakpoint) int { return a.ID - b.ID })
	return owned
}

// Inspect returns a breakpoint's current status and tally.
func (s *Session) Inspect(b *Breakpoint) (binding.Status, Tally) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.binding.Status(b.point.placed), b.tally
}

// Logs reports whether the breakpoint is a logpoint.
func (b *Breakpoint) Logs() bool { return b.rule.Log != nil }

// OtherColumns returns where the breakpoint's line has code of other functions, which it does not watch.
func (b *Breakpoint) OtherColumns() []int {
	if columns := b.otherColumns.Load(); columns != nil {
		return *columns
	}
	return nil
}

func (b *Breakpoint) plan(ctx context.Context, source *scripts.Source) (captures []Capture, _ string, err error) {
	err = b.eachCapture(ctx, source, func(c Capture, stop scripts.LineStop) {
		if c.When != "" || len(c.Values) > 0 {
			c = TargetOf(source.Script).Session.AtReturn(&b.point, stop.Return(ctx), c)
		}
		captures = append(captures, c)
	})
	return captures, "", err
}

func (b *Breakpoint) eachCapture(ctx context.Context, source *scripts.Source, take func(Capture, scripts.LineStop)) error {
	var expressions []string
	if b.Logs() {
		expressions = b.rule.Log.Expressions()
	}
	stops, err := b.stops(ctx, source, append([]string{b.Condition}, expressions...))
	for _, stop := range stops {
		c := Capture{At: stop.At, When: stop.Condition(ctx, b.Condition), Stop: !b.Logs(), Sink: func(ctx context.Context, record Record) {
			// A server and a client can each be built from their own part of one file.
			if !stop.Passed || !b.found.Load() {
				b.take(ctx, record)
			}
		}}
		for _, expression := range expressions {
			c.Values = append(c.Values, stop.Condition(ctx, expression))
		}
		if !stop.Passed {
			b.found.Store(true)
		}
		take(c, stop)
	}
	return err
}

func (b *Breakpoint) stops(ctx context.Context, source *scripts.Source, expressions []string) (stops []scripts.LineStop, err error) {
	if b.Function != "" {
		starts, err := source.FunctionStops(ctx, b.Function)
		for _, at := range starts {
			stops = append(stops, scripts.LineStop{Location: source.Place(ctx, at)})
		}
		return stops, err
	}
	stops, others, err := source.PlacesOnLine(ctx, scripts.LineQuery{At: b.At, Slide: b.Slide, Expressions: expressions})
	if len(stops) > 0 {
		b.otherColumns.Store(&others)
	}
	return stops, err
}

// take is the breakpoint's sink.
func (b *Breakpoint) take(_ context.Context, record Record) {
	s := record.Target.Session
	s.mu.Lock()
	defer s.unlockAndAnnounce()
	switch {
	case record.Error != "":
		b.tally.Threw += max(record.Passes, 1)
		b.tally.LastError = record.Error
	case !record.Passed:
		b.tally.False += max(record.Passes, 1)
	case !b.pass():
	case !b.Logs():
		record.Halt.Hits = append(record.Halt.Hits, b)
	default:
		hit := Hit{Breakpoint: b, Record: record, Line: b.At.Line}
		if status := s.binding.Status(b.point.placed); status.Verified() {
			hit.Line = status.Places[0].Position.Line
		}
		for _, value := range hit.Values {
			b.tally.LastError = cmp.Or(value.Error, b.tally.LastError)
		}
		s.events.Add(LogpointHit{s.Journal.Hits.Add(record.Time, hit, hit.Size)})
	}
}

// pass counts a pass with the condition true, and reports whether it is a hit. It needs Session.mu.
func (b *Breakpoint) pass() bool {
	b.tally.Passes++
	if !b.rule.Hits.Selects(b.tally.Passes) {
		return false
	}
	b.tally.Hits++
	return true
}

// Hit is one pass through a logpoint.
type Hit struct {
	Record
	Breakpoint *Breakpoint
	// Line is the editor line, from 0, that the logpoint was bound to.
	Line int
}

// Message returns the logpoint's text with the values filled in.
func (h Hit) Message() string { return h.Breakpoint.rule.Log.Render(h.Values) }

// Expressions returns the expression that each of Values belongs to.
func (h Hit) Expressions() []string { return h.Breakpoint.rule.Log.Expressions() }

// Vars returns a hit's values and errors by expression.
func (h Hit) Vars() (vars map[string]json.RawMessage, errors map[string]string) {
	return h.Record.Vars(h.Expressions())
}
