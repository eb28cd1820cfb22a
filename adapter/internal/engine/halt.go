package engine

import (
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/engine/stepping"
)

// halt is a stop as the runtime reports it. Most are for our own purposes, and no client sees them.
// Its findings are written by the one goroutine that is deciding about it.
type halt struct {
	*backend.Halt
	number int
	// spots holds where each of Frames is.
	spots []scripts.Spot
	// signal is set for a halt in a watched object's setter, whose frames are left out, and for one at a breakpoint that signals.
	signal bool
	// newest is the last script that was announced before the halt.
	newest *scripts.Script
	// modulesHeld counts the ES modules that V8 was yet to hold, this halt's included.
	modulesHeld int

	// The rest is findings. hits and watched are the pauses that points ask for.
	hits    []*Breakpoint
	watched []Watched
	// exception is set if a filter wants the throw.
	exception *wantedThrow
	// shown is the latest pause that was made of the halt.
	shown *Pause
	// entries holds the places at which a program that has yet to start may have its entry.
	entries []scripts.Spot
	// atEntry is the breakpoint that was already at the place of an entry pause.
	atEntry *binding.PhysicalBreakpoint
}

// halted runs on the reader.
func (t *Target) halted(event *backend.Halt) {
	h := &halt{Halt: event, newest: t.Scripts.Newest()}
	if h.signal = len(h.Frames) > 0 && h.Frames[0].Function == SignalName; h.signal {
		h.Frames = h.Frames[min(signalFrames, len(h.Frames)):]
	}
	for i := range h.Frames {
		h.spots = append(h.spots, t.Scripts.SpotOf(&h.Frames[i]))
	}
	var reports waiting
	t.drive(runcontrol.Halted{}, func() {
		h.signal = h.signal || len(h.Breakpoints) > 0 && !slices.ContainsFunc(h.Breakpoints, func(id backend.BreakpointID) bool { return !t.signalling[id] })
		t.control.halt, h.number, reports = h, t.control.state.Halt+1, t.takeWaiting()
		if h.modulesHeld = t.modulesHeld; h.Reasons.Has(backend.Held) {
			t.modulesHeld, t.watch.holdsNext = max(h.modulesHeld-1, 0), false
		}
	})
	t.Session.Spawn(func() { t.judge(h, reports) })
}

// judge tells run control about a halt, and answers its questions until it has decided.
func (t *Target) judge(h *halt, reports waiting) {
	// This is what binds a held script in time. It also makes sure that a
	// breakpoint has been reported as verified before it is reported as hit.
	t.reconcile()
	stop := t.describe(h, reports)
	for question := t.drive(stop, nil).asked; question != 0; question = t.drive(stop, nil).asked {
		if question == runcontrol.WherePlace {
			stop.Place = new(t.placeInStep(h))
		} else {
			stop.Answers[question] = t.answer(h, question)
		}
	}
}

func (t *Target) describe(h *halt, reports waiting) runcontrol.Stop {
	s := t.Session
	stop := runcontrol.Stop{
		Halt: h.number, Reasons: h.Reasons, Stack: h.functions(), Signal: h.signal, AtBreakpoint: len(h.Breakpoints) > 0,
		// Node also stops so in a worker that was held, and wherever the user's own --inspect-brk reaches.
		ShowsStart: !s.Launched && t.Parent == nil && !s.options.ContinueOnAttach,
		Answers:    map[runcontrol.Question]runcontrol.Answer{},
	}
	if len(h.Frames) == 0 {
		return stop
	}
	top := h.spots[0]
	stop.URL, stop.Line, stop.Internal, stop.Returning = top.Script.URL, top.At.Line, top.Script.Internal(), h.Frames[0].Returned != nil
	if t.Traits.ParsesBeforeStart && h.Reasons.Has(backend.Started) && t.awaitsEntry() {
		if stop.ShowsStart = t.isEntry(h, top.Script); !stop.ShowsStart {
			h.entries = t.parsedEntries()
			stop.EntryAhead = len(h.entries) > 0
		}
	}
	// No breakpoint is hit by what a compiled capture calls.
	if stop.Added = h.addedFrames(); stop.URL != backend.WakeURL && (stop.Added == 0 || h.signal || h.Throw != nil) {
		t.showPoints(h, reports, h.Breakpoints)
	}
	stop.Hit, stop.Write, stop.AtMarker = len(h.hits) > 0, len(h.watched) > 0, t.guide.AtMarker(t.ctx, h.Breakpoints)
	if host, ok := t.Host.(ModuleHolder); ok && stop.AtBreakpoint {
		stop.Hook = host.HookAmong(t.ctx, h.Breakpoints)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stop.OwnThrows = t.throws.everWatched
	return stop
}

// addedFrames returns runcontrol.Stop.Added. A throw that added code only passes on is the program's.
func (h *halt) addedFrames() int {
	for i, frame := range slices.Backward(h.Frames) {
		if frame.Added && (i > 0 || h.Throw == nil || !h.Throw.Again) {
			return i + 1
		}
	}
	return 0
}

func (h *halt) stack() stepping.Stack { return stepping.Stack{Calls: h.Frames, Spots: h.spots} }

func (h *halt) functions() []backend.Location {
	functions := make([]backend.Location, len(h.Frames))
	for i, frame := range h.Frames {
		functions[i] = frame.Definition
	}
	return functions
}

func (t *Target) answer(h *halt, question runcontrol.Question) runcontrol.Answer {
	yes := false
	switch question {
	case runcontrol.AtDebuggerStatement:
		if top := h.spots[0]; !top.Script.Internal() {
			stops, err := top.Script.StopsBetween(t.ctx, top.At, scripts.Position{Line: top.At.Line, Column: top.At.Column + 1}, false)
			if err != nil {
				return runcontrol.Unsure
			}
			yes = slices.ContainsFunc(stops, func(stop backend.Stop) bool { return stop.Debugger })
		}
	case runcontrol.ThrowWanted:
		h.exception = t.judgeThrow(h)
		yes = h.exception != nil
	case runcontrol.HoldsEntry:
		yes = t.isEntry(h, h.spots[0].Script)
	case runcontrol.LoaderHoldsEntry:
		yes = t.isEntry(h, h.newest)
	case runcontrol.HasOwnCaller:
		yes = slices.ContainsFunc(h.spots[1:], func(spot scripts.Spot) bool { return !spot.Locate(t.ctx).Skipped() })
	}
	if yes {
		return runcontrol.Yes
	}
	return runcontrol.No
}
