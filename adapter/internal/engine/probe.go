package engine

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"stepgate/adapter/internal/breakpoints"
	"stepgate/logpoints"
)

// Probe listens to a program without showing clients a pause. Every function is optional.
type Probe struct {
	Owner Owner
	// Wish names the sources that Plan is asked about: those of File, or without one all of the project's.
	Wish breakpoints.Wish
	// Plan returns the probe's posts in one source, or why there are none.
	// It runs before the source's code does, where that is still to come.
	Plan func(context.Context, *Source) (posts []Post, problem string, err error)
	// Stops says that the probe halts the program, and wants async stacks there. Once the probe is added, Session.mu guards it.
	Stops bool
	// Thrown is called while the program is halted at any throw or rejection.
	Thrown func(context.Context, *Pause)
	// Uncaught is called for what the runtime reports as uncaught. It runs on the reader.
	Uncaught func(*Target, *runtime.ExceptionDetails)
	// Leaving is called for a target that still answers, when it is about to
	// end or the probe is removed. It may be called twice.
	Leaving func(context.Context, *Target)
	// Spent is told how much of the program's time a pass or a halt took. It may run on the reader.
	Spent func(took time.Duration, halted bool)

	// The rest is guarded by Session.mu.
	breakpoint *Breakpoint
	postIDs    []int
	resting    bool
	paidUntil  time.Time
}

// Post is a place at which a probe reports. Its expressions are in generated names.
type Post struct {
	At     Position
	When   string
	Values []string
	// Halt stops the program for as long as Passed takes. Otherwise Passed runs
	// on the reader, as it always does when When did not hold.
	Halt   bool
	Passed func(context.Context, Pass)
}

// Pass is one report of a post.
type Pass struct {
	logpoints.Report
	Target *Target
	// Stop is set while the program is halted for this report. No client knows of it.
	Stop *Pause
}

// Watched is a write that a probe wants clients to see as a pause.
type Watched struct {
	Probe *Probe
	Text  string
}

// post is a Post that has an id. Its script is nil for a signal.
type post struct {
	Post
	script *Script
	probe  *Probe
}

// heard is a report that waits for its halt.
type heard struct {
	post   *post
	report logpoints.Report
}

// probeSet is guarded by Session.mu. Its ids count down from -1, apart from those of clients' breakpoints.
type probeSet struct {
	all    []*Probe
	posts  map[int]*post
	lastID int
}

const (
	// signalFrames is how many frames of ours lie above the program's in a signal's halt.
	signalFrames = 2
	// SignalName is the name of the function whose debugger statement halts the program for a signal.
	SignalName = GlobalPrefix + "Signal"
	// maxHeard bounds the reports that wait for a halt which does not come, as during an evaluation.
	maxHeard = 64
)

// Global returns the name of our helper in the debuggee.
func (s *Session) Global() string { return s.global }

// AddProbe records a probe. Sync makes it take effect.
func (s *Session) AddProbe(p *Probe) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probes.all = append(slices.Clip(s.probes.all), p)
	if p.Stops {
		s.breakpoints.pausing++
	}
	if p.Plan == nil {
		return
	}
	s.probes.lastID--
	b := &Breakpoint{ID: s.probes.lastID, Owner: p, Wish: p.Wish, key: anySource, landings: map[*Source]landing{}, probe: p}
	if b.File != "" {
		b.key = stem(b.File)
	}
	b.status, p.breakpoint = s.notLoaded(b), b
	s.breakpoints.byID[b.ID] = b
	s.breakpoints.byKey[b.key] = append(s.breakpoints.byKey[b.key], b)
	s.breakpointsChanged(b, +1)
}

// AddSignal returns the id under which code of ours in the debuggee reports to a
// probe. That code then calls the function named SignalName, and nothing lies between it and the program.
func (s *Session) AddSignal(p *Probe, passed func(context.Context, Pass)) int {
	return s.addPost(p, &post{Post: Post{Halt: true, Passed: passed}})
}

func (s *Session) addPost(p *Probe, added *post) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probes.lastID--
	added.probe = p
	if slices.Contains(s.probes.all, p) {
		s.probes.posts[s.probes.lastID] = added
		p.postIDs = append(p.postIDs, s.probes.lastID)
	}
	return s.probes.lastID
}

// RemoveProbe takes a probe out of every target. It may be called twice.
func (s *Session) RemoveProbe(ctx context.Context, p *Probe) {
	s.mu.Lock()
	present, b := slices.Contains(s.probes.all, p), p.breakpoint
	s.probes.all = slices.DeleteFunc(slices.Clone(s.probes.all), func(other *Probe) bool { return other == p })
	for _, id := range p.postIDs {
		delete(s.probes.posts, id)
	}
	if present && p.Stops {
		s.breakpoints.pausing--
	}
	s.mu.Unlock()
	if !present {
		return
	}
	if b != nil {
		s.RemoveBreakpoint(b)
	}
	s.Sync(ctx)
	if p.Leaving != nil {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		s.each(ctx, func(t *Target) { p.Leaving(ctx, t) })
	}
}

// ProbeStatus says where a probe with a Plan is bound, or why it is not.
func (s *Session) ProbeStatus(p *Probe) Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return p.breakpoint.status
}

// PausesOnThrows reports whether V8 stops at exceptions. It does not on a
// statement whose breakpoint has a false condition, so a post there should halt.
func (s *Session) PausesOnThrows() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A resting probe counts, since posts are planned only once.
	return s.exceptionState() != "" || slices.ContainsFunc(s.probes.all, func(p *Probe) bool { return p.Thrown != nil })
}

func (s *Session) allProbes() []*Probe {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.probes.all
}

func (s *Session) removeProbesOf(owner Owner) {
	for _, p := range s.allProbes() {
		if p.Owner == owner {
			s.RemoveProbe(s.ctx, p)
		}
	}
}

// wantsThrows needs Session.mu.
func (set *probeSet) wantsThrows() bool {
	return slices.ContainsFunc(set.all, func(p *Probe) bool { return p.Thrown != nil && !p.resting })
}

// land is land for a probe's breakpoint.
func (p *Probe) land(ctx context.Context, b *Breakpoint, source *Source) landing {
	posts, problem, err := p.Plan(ctx, source)
	if err != nil {
		return refusedLanding(err)
	}
	var result landing
	for _, planned := range posts {
		id := source.session().addPost(p, &post{Post: planned, script: source.Script})
		part := logpoints.Part{ID: id, When: planned.When, Values: planned.Values, Pause: planned.Halt, Timed: true}
		result.claims = append(result.claims, breakpoints.Claim{At: planned.At, Part: part})
		result.places = append(result.places, source.Place(ctx, planned.At))
	}
	if len(posts) > 0 || b.key != anySource {
		result.stale = source.Staleness(ctx)
	}
	if len(posts) == 0 {
		if result.reason, result.problem = ReasonNoCode, problem; problem == "" {
			result.reason, result.problem = source.explainNoCode(ctx, b)
		}
	}
	return result
}

// hear takes a report that is a probe's. It runs on the reader.
func (t *Target) hear(report logpoints.Report) {
	s := t.Session
	s.mu.Lock()
	from := s.probes.posts[report.ID]
	waits := from != nil && from.Halt && report.Passed
	cost := report.Took
	if waits {
		t.heard = append(t.heard[max(len(t.heard)-maxHeard, 0):], heard{from, report})
	} else if from != nil {
		cost += from.probe.costOfPass(time.Now())
	}
	s.mu.Unlock()
	if from != nil && !waits {
		from.Passed(t.ctx, Pass{Report: report, Target: t})
		from.probe.spend(cost, false)
	}
}

// hideSignal takes our own frames off a signal's halt.
func (h *halt) hideSignal() {
	if h.signal = len(h.CallFrames) > 0 && h.CallFrames[0].FunctionName == SignalName; h.signal {
		h.CallFrames = h.CallFrames[min(signalFrames, len(h.CallFrames)):]
	}
}

// showProbes lets the probes look at a halt, and returns the writes for which they want a pause.
func (t *Target) showProbes(h *halt) []Watched {
	throws := h.because(reasonException) || h.because(reasonRejection)
	probes := t.Session.allProbes()
	if len(probes) == 0 || len(h.heard) == 0 && !throws {
		return nil
	}
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	bill := newHaltBill(t, h)
	defer bill.send()
	stop := &Pause{Target: t, halt: h}
	stop.Frames, stop.Returned = t.framesOf(stop), h.CallFrames[0].ReturnValue
	if throws {
		stop.Cause = CauseException
		stop.Exception, stop.Uncaught, stop.Reason = h.thrown()
		for _, p := range probes {
			if p.Thrown == nil || t.Session.isResting(p) {
				continue
			}
			if t.spot(h, 0).Script.Permit(ctx, p) == nil {
				p.Thrown(ctx, stop)
			}
			bill.add(p, 0)
		}
		// V8 evaluates a statement's conditions again when it throws, and those reports are no passes.
		return nil
	}
	for i, one := range h.heard {
		pass := Pass{Report: one.report, Target: t}
		repeated := slices.ContainsFunc(h.heard[i+1:], func(later heard) bool { return later.post == one.post })
		isSignal := one.post.script == nil
		if !repeated && isSignal == h.signal && (isSignal || stop.Frames[0].Spot == Spot{one.post.script, one.post.At}) {
			pass.Stop = stop
		}
		if (pass.Stop != nil || isSignal) && !t.Session.isResting(one.post.probe) {
			one.post.Passed(ctx, pass)
		}
		bill.add(one.post.probe, one.report.Took)
	}
	return stop.Watched
}

// Rejection reports whether a pause at an exception is for one that ends in a promise.
func (p *Pause) Rejection() bool { return p.Reason == reasonRejection }

// tellProbesOf runs on the reader.
func (t *Target) tellProbesOf(uncaught *runtime.ExceptionDetails) {
	for _, p := range t.Session.allProbes() {
		if p.Uncaught != nil {
			p.Uncaught(t, uncaught)
		}
	}
}

// releaseProbes gives each probe its last word with a target.
func (t *Target) releaseProbes(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, p := range t.Session.allProbes() {
		if p.Leaving != nil {
			p.Leaving(ctx, t)
		}
	}
}
