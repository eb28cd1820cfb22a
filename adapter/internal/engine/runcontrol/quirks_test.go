package runcontrol_test

import (
	"maps"
	"reflect"
	"testing"

	"stepgate/adapter/internal/backend"
	rc "stepgate/adapter/internal/engine/runcontrol"
)

const (
	over = backend.StepOver
	into = backend.StepInto
	out  = backend.StepOut
)

type (
	actions = []rc.Action
	answers = map[rc.Question]rc.Answer
)

// stack names functions by their scripts, innermost first.
func stack(functions ...string) (frames []backend.Location) {
	for _, name := range functions {
		frames = append(frames, backend.Location{ScriptID: name})
	}
	return frames
}

// thread plays the engine: it numbers halts and pauses, and gives a fact only when asked for it.
type thread struct {
	t     *testing.T
	state rc.State
	last  actions
}

func (h *thread) on(event rc.Event) *thread {
	h.state, h.last = rc.Next(h.state, event)
	return h
}

func (h *thread) from() rc.From { return rc.From{Pause: h.state.Pause} }

// halt fails the test if run control asks for a fact that stop lacks, or leaves one unasked.
func (h *thread) halt(stop rc.Stop) *thread {
	h.t.Helper()
	h.on(rc.Resumed{}).on(rc.Halted{})
	unasked, place := maps.Clone(stop.Answers), stop.Place
	stop.Halt, stop.Answers, stop.Place = h.state.Halt, answers{}, nil
	if stop.Stack == nil {
		stop.Stack = stack("f", "main")
	}
	for h.on(stop); len(h.last) == 1; h.on(stop) {
		ask, ok := h.last[0].(rc.Ask)
		if !ok {
			break
		}
		if answer, known := unasked[ask.About]; known {
			stop.Answers[ask.About] = answer
			delete(unasked, ask.About)
		} else if ask.About == rc.WherePlace && place != nil {
			stop.Place, place = place, nil
		} else {
			h.t.Fatalf("run control asks question %d, which this halt should not need", ask.About)
		}
	}
	if len(unasked) > 0 || place != nil {
		h.t.Fatalf("run control decided without asking for %v, %v", unasked, place)
	}
	return h
}

func (h *thread) paused() *thread {
	return h.halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, Hit: true})
}

func (h *thread) step(request rc.StepRequested) *thread {
	request.From, request.Stack = h.from(), stack("f", "main")
	return h.on(request)
}

// stepping starts a step by line in f, which main has called.
func (h *thread) stepping(kind backend.StepKind) *thread {
	return h.paused().step(rc.StepRequested{Kind: kind, ByLine: true})
}

func (h *thread) atEntry() *thread {
	return h.halt(rc.Stop{Reasons: backend.Started, ShowsStart: true})
}

var (
	held        = rc.Stop{Reasons: backend.Held}
	notEntry    = rc.Stop{Reasons: backend.Held, Answers: answers{rc.HoldsEntry: rc.No}}
	nextLine    = &rc.Place{SameSource: true}
	skipped     = &rc.Place{Skipped: true}
	noDebugger  = answers{rc.AtDebuggerStatement: rc.No}
	atDebugger  = answers{rc.AtDebuggerStatement: rc.Yes}
	unwanted    = answers{rc.ThrowWanted: rc.No}
	earlyHook   = rc.Stop{Reasons: backend.Other, AtBreakpoint: true, URL: "node:loader", Line: 10, Hook: &rc.Hook{Early: true, URL: "node:loader", Line: 20}}
	stepEnds    = actions{rc.ClearMarkers{}, rc.Show{Cause: rc.CauseStep}}
	stepReturns = actions{rc.ClearMarkers{}, rc.Show{Cause: rc.CauseStep, Returned: true}}
)

// Each row is one habit of V8 or of Node, and what run control does about it.
var quirks = []struct {
	name string
	play func(*thread) *thread
	want actions
}{
	{"a breakpoint in what added code calls is passed", func(h *thread) *thread {
		return h.halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, Added: 2})
	}, actions{rc.Resume{}}},
	{"a step out ends at a debugger statement that has a marker", func(h *thread) *thread {
		return h.stepping(out).halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, AtMarker: true, Answers: atDebugger, Place: nextLine})
	}, stepEnds},
	{"a pause request does not end in added code", func(h *thread) *thread {
		return h.on(rc.PauseRequested{}).halt(rc.Stop{Reasons: backend.Other, Added: 1})
	}, actions{rc.Step{Kind: over}}},
	{"a step that awaits is not taken up in another task's added code", func(h *thread) *thread {
		return h.stepping(over).halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, Added: 2, Stack: stack("called", "timer")})
	}, actions{rc.Resume{}}},
	{"a halt without frames has nothing to show",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Other, Stack: []backend.Location{}}) },
		actions{rc.Resume{}}},
	{"a breakpoint whose hit condition is not met halts all the same",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true}) },
		actions{rc.Resume{}}},
	{"a failed console.assert halts while throws are watched",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Asserted}) },
		actions{rc.Resume{}}},
	{"a debugger statement has no reason of its own",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Other, Answers: atDebugger}) },
		actions{rc.Show{Cause: rc.CauseStatement, Unasked: true, AtDebugger: true}}},
	{"a halt that may be a debugger statement is shown",
		func(h *thread) *thread {
			return h.halt(rc.Stop{Reasons: backend.Other, Answers: answers{rc.AtDebuggerStatement: rc.Unsure}})
		},
		actions{rc.Show{Cause: rc.CauseStatement, Unasked: true}}},

	{"another debugger's breakpoint is reported to us too",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Other, Answers: noDebugger}) },
		actions{rc.Watch{Halt: 1}}},
	{"so is its step",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Stepped}) },
		actions{rc.Watch{Halt: 1}}},
	{"and a throw that only it watches",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Threw}) },
		actions{rc.Watch{Halt: 1}}},
	{"its halt is shown if it lasts",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Stepped}).on(rc.Lasted{Halt: 1}) },
		actions{rc.Show{Cause: rc.CauseStatement}}},
	{"but not if it has given way to its next",
		func(h *thread) *thread {
			return h.halt(rc.Stop{Reasons: backend.Stepped}).halt(rc.Stop{Reasons: backend.Stepped}).on(rc.Lasted{Halt: 1})
		},
		nil},
	{"another debugger can resume our pause",
		func(h *thread) *thread { return h.paused().on(rc.Resumed{}) },
		actions{rc.Hide{}}},
	{"or a halt that we are still judging, whose resume would end the next one",
		func(h *thread) *thread {
			return h.on(rc.Halted{}).on(rc.Resumed{}).on(rc.Halted{}).on(rc.Stop{Halt: 1, Stack: stack("f"), AtBreakpoint: true})
		},
		nil},

	{"a held script is let go once it is bound",
		func(h *thread) *thread { return h.halt(notEntry) },
		actions{rc.ReleaseBound{}, rc.Resume{}}},
	{"a step survives a hold, and none can be taken from it",
		func(h *thread) *thread { return h.stepping(into).halt(held) },
		actions{rc.ReleaseBound{}, rc.Resume{}}},
	{"a pause request does not survive a hold",
		func(h *thread) *thread { return h.on(rc.PauseRequested{}).halt(notEntry) },
		actions{rc.Interrupt{}, rc.ReleaseBound{}, rc.Resume{}}},
	{"a hold comes before a script's first statement, where nothing can be evaluated",
		func(h *thread) *thread {
			return h.halt(rc.Stop{Reasons: backend.Held, Answers: answers{rc.HoldsEntry: rc.Yes}})
		},
		actions{rc.MarkEntry{}, rc.Resume{}}},
	{"so the entry pause is at a marker",
		func(h *thread) *thread {
			return h.halt(rc.Stop{Reasons: backend.Held, Answers: answers{rc.HoldsEntry: rc.Yes}}).halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, AtMarker: true})
		},
		actions{rc.ClearMarkers{}, rc.Show{Cause: rc.CauseEntry}}},
	{"CommonJS is held in the loader",
		func(h *thread) *thread {
			return h.halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, Hook: &rc.Hook{}, Answers: answers{rc.LoaderHoldsEntry: rc.Yes}})
		},
		actions{rc.MarkEntry{InLoader: true}, rc.Resume{}}},
	{"Node 20's loader takes a breakpoint only at a function's start",
		func(h *thread) *thread { return h.halt(earlyHook) },
		actions{rc.Step{Kind: over}}},
	{"from where a callee is left",
		func(h *thread) *thread {
			return h.halt(earlyHook).halt(rc.Stop{Reasons: backend.Other, URL: "node:vm", Stack: stack("compile", "f", "main")})
		},
		actions{rc.Step{Kind: out}}},
	{"until the module is compiled",
		func(h *thread) *thread {
			return h.halt(earlyHook).halt(rc.Stop{Reasons: backend.Other, URL: "node:loader", Line: 20, Answers: answers{rc.LoaderHoldsEntry: rc.No}})
		},
		actions{rc.Resume{}}},
	{"a write on that way looks like the end of one of those steps",
		func(h *thread) *thread {
			return h.halt(earlyHook).halt(rc.Stop{Reasons: backend.Other, Signal: true, Write: true})
		},
		actions{rc.Show{Cause: rc.CauseWrite}}},
	{"a worker that was held stops as under --inspect-brk",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Started}) },
		actions{rc.Resume{}}},
	{"a breakpoint that is set at the entry pause's own place is never hit",
		func(h *thread) *thread { return h.atEntry().on(rc.ResumeRequested{From: h.from()}) },
		actions{rc.Hide{}, rc.ReplayEntry{}}},
	{"so it gets a second pause at the same halt",
		func(h *thread) *thread {
			return h.atEntry().on(rc.ResumeRequested{From: h.from()}).on(rc.Replayed{Halt: 1, Hit: true})
		},
		actions{rc.Show{Cause: rc.CauseBreakpoint}}},
	{"unless the client steps",
		func(h *thread) *thread {
			return h.atEntry().step(rc.StepRequested{Kind: over}).on(rc.Replayed{Halt: 1, Hit: true})
		},
		nil},

	{"an interrupt can be dropped",
		func(h *thread) *thread { return h.on(rc.PauseRequested{}).on(rc.PauseOverdue{Request: 1}) },
		actions{rc.Interrupt{Request: 1}}},
	{"and two give two halts",
		func(h *thread) *thread {
			return h.on(rc.PauseRequested{}).halt(rc.Stop{Reasons: backend.Other}).on(rc.PauseOverdue{Request: 1})
		},
		nil},
	{"an interrupt is ignored in the code that a step passes over",
		func(h *thread) *thread { return h.stepping(over).on(rc.PauseRequested{}) },
		actions{rc.Interrupt{Request: 1, Wake: true}}},
	{"so Node is made to forget those ranges, and the halt in them is the pause",
		func(h *thread) *thread {
			return h.stepping(over).on(rc.PauseRequested{}).halt(rc.Stop{Reasons: backend.Other, Stack: stack("callback", "f", "main")})
		},
		actions{rc.ClearMarkers{}, rc.Show{Cause: rc.CauseRequest}}},
	{"and elsewhere a halt of our own replaces that step",
		func(h *thread) *thread {
			return h.stepping(over).on(rc.PauseRequested{}).halt(rc.Stop{Reasons: backend.Other, URL: backend.WakeURL})
		},
		actions{rc.Step{Kind: into}}},
	{"Node 20's own scripts cannot be skipped",
		func(h *thread) *thread {
			return h.on(rc.PauseRequested{}).halt(rc.Stop{Reasons: backend.Other, Internal: true})
		},
		actions{rc.Step{Kind: into}}},
	{"and may be all that ever runs",
		func(h *thread) *thread {
			h.on(rc.PauseRequested{})
			for range 1001 {
				h.halt(rc.Stop{Reasons: backend.Other, Internal: true})
			}
			return h
		},
		actions{rc.Show{Cause: rc.CauseRequest}}},
	{"skipped code hides its exceptions, so skipping ends with a resume",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Stepped, Place: nextLine}).on(rc.ResumeRequested{From: h.from()})
		},
		actions{rc.Hide{}, rc.ReleaseValues{}, rc.Skip{}, rc.Resume{}}},

	{"the last skip list is kept, and would hide a restarted frame's first statement",
		func(h *thread) *thread { return h.stepping(over) },
		actions{rc.Hide{}, rc.ReleaseValues{}, rc.Skip{On: true}, rc.Step{Kind: over, Over: rc.LineButStart}}},
	{"one original line has many stops",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Stepped, Place: &rc.Place{SameSource: true, SameLine: true}})
		},
		actions{rc.Step{Kind: over, Over: rc.Line}}},
	{"minified code without a map is all one line",
		func(h *thread) *thread {
			return h.paused().step(rc.StepRequested{Kind: over}).halt(rc.Stop{Reasons: backend.Stepped, Place: &rc.Place{SameSource: true, SameLine: true}})
		},
		stepEnds},
	{"Node 20 gives the end of a step no reason of its own",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Other, Place: nextLine})
		},
		stepEnds},
	{"later ones give it also to a breakpoint on the way, which cancels the step",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Stepped, AtBreakpoint: true, Stack: stack("g", "f", "main")})
		},
		actions{rc.MarkCaller{From: 1}, rc.Step{Kind: out}}},
	{"a throw that nobody wants cancels it too",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Threw, OwnThrows: true, Answers: unwanted})
		},
		actions{rc.Step{Kind: over, Over: rc.Line}}},
	{"the way back up stops in each frame",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Threw, OwnThrows: true, Answers: unwanted, Stack: stack("h", "g", "f", "main")}).
				halt(rc.Stop{Reasons: backend.Stepped, Stack: stack("g", "f", "main"), Answers: noDebugger})
		},
		actions{rc.Step{Kind: out}}},
	{"and a debugger statement on that way looks like one of those stops",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Threw, OwnThrows: true, Answers: unwanted, Stack: stack("h", "g", "f", "main")}).
				halt(rc.Stop{Reasons: backend.Other, Stack: stack("g", "f", "main"), Answers: atDebugger, Place: nextLine})
		},
		stepEnds},
	{"a step over an await waits for its frame, unless we step elsewhere",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, Internal: true, Stack: stack("timer")})
		},
		actions{rc.Resume{}}},
	{"a step is lost when it returns through a finally block",
		func(h *thread) *thread { return h.paused().step(rc.StepRequested{Kind: over, HasFinally: true}) },
		actions{rc.Hide{}, rc.ReleaseValues{}, rc.Skip{On: true}, rc.MarkCaller{From: 1}, rc.Step{Kind: over}}},
	{"so it ends at a marker in the caller",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, AtMarker: true, Stack: stack("main"), Place: nextLine})
		},
		stepReturns},
	{"a return value shows only at the return",
		func(h *thread) *thread { return h.stepping(out) },
		actions{rc.Hide{}, rc.ReleaseValues{}, rc.Skip{On: true}, rc.MarkReturns{}, rc.Step{Kind: out}}},
	{"and is gone with that halt",
		func(h *thread) *thread {
			return h.stepping(out).halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, AtMarker: true, Returning: true})
		},
		actions{rc.KeepReturn{}, rc.ClearMarkers{}, rc.Step{Kind: out}}},
	{"a recursive call reaches those markers first",
		func(h *thread) *thread {
			return h.stepping(out).halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, AtMarker: true, Returning: true, Stack: stack("f", "f", "main")})
		},
		actions{rc.Step{Kind: out}}},
	{"a return from a skipped function goes unnoticed",
		func(h *thread) *thread {
			return h.stepping(into).halt(rc.Stop{Reasons: backend.Stepped, Stack: stack("library", "f", "main"), Place: skipped})
		},
		actions{rc.MarkCaller{From: 1}, rc.Step{Kind: into, Over: rc.Line, ThroughSkipped: true}}},
	{"a compiler's helper code lies inside the user's functions",
		func(h *thread) *thread {
			return h.stepping(over).halt(rc.Stop{Reasons: backend.Stepped, Place: &rc.Place{Skipped: true, Helper: true, SameSource: true}})
		},
		actions{rc.Step{Kind: over, Over: rc.Line, ThroughSkipped: true}}},
	{"and returns to the function that it wraps, so a step into meets a marker on its way in",
		func(h *thread) *thread {
			return h.stepping(into).halt(rc.Stop{Reasons: backend.Other, AtBreakpoint: true, AtMarker: true, Stack: stack("wrapper", "f", "main"), Place: nextLine})
		},
		stepEnds},
	{"a step out that lands in a library with none of the user's code below follows it to a callback",
		func(h *thread) *thread {
			return h.stepping(out).halt(rc.Stop{Reasons: backend.Stepped, Stack: stack("main"), Place: skipped, Answers: answers{rc.HasOwnCaller: rc.No}})
		},
		actions{rc.MarkCaller{From: 1}, rc.Step{Kind: into, ThroughSkipped: true}}},
	{"but not through Node 20's own scripts for ever",
		func(h *thread) *thread {
			h.stepping(into)
			for range 151 {
				h.halt(rc.Stop{Reasons: backend.Other, Internal: true, Stack: stack("emit", "f", "main"), Place: skipped})
			}
			return h
		},
		actions{rc.MarkCaller{From: 1}, rc.Step{Kind: out, ThroughSkipped: true}}},
	{"where a debugger statement looks like the end of one of those steps",
		func(h *thread) *thread {
			return h.stepping(into).halt(rc.Stop{Reasons: backend.Other, Internal: true, Stack: stack("emit", "f", "main"), Place: skipped}).
				halt(rc.Stop{Reasons: backend.Other, Stack: stack("listener", "emit", "f", "main"), Place: nextLine, Answers: atDebugger})
		},
		actions{rc.ClearMarkers{}, rc.Show{Cause: rc.CauseStatement}}},

	{"there are no watchpoints, so a write halts in a setter of ours",
		func(h *thread) *thread { return h.halt(rc.Stop{Reasons: backend.Other, Signal: true, Write: true}) },
		actions{rc.Show{Cause: rc.CauseWrite}}},
	{"which a step must leave first",
		func(h *thread) *thread {
			return h.paused().step(rc.StepRequested{Kind: over, ByLine: true, Signal: true})
		},
		actions{rc.Hide{}, rc.ReleaseValues{}, rc.Skip{On: true}, rc.Step{Kind: out}}},
	{"also when it only runs into one",
		func(h *thread) *thread { return h.stepping(over).halt(rc.Stop{Reasons: backend.Other, Signal: true}) },
		actions{rc.Step{Kind: out}}},
	{"a restart ends like a step",
		func(h *thread) *thread {
			return h.paused().on(rc.RestartRequested{From: h.from()}).halt(rc.Stop{Reasons: backend.Stepped})
		},
		actions{rc.ClearMarkers{}, rc.Show{Cause: rc.CauseRestart}}},
	{"a restart that is refused leaves the thread where it was",
		func(h *thread) *thread {
			return h.paused().on(rc.RestartRequested{From: h.from()}).on(rc.RestartFailed{Halt: 1})
		},
		actions{rc.ClearMarkers{}, rc.Show{Cause: rc.CauseBreakpoint, Again: true}}},
}

func TestQuirks(t *testing.T) {
	for _, quirk := range quirks {
		t.Run(quirk.name, func(t *testing.T) {
			if got := quirk.play(&thread{t: t}).last; !reflect.DeepEqual(got, quirk.want) {
				t.Errorf("got  %#v\nwant %#v", got, quirk.want)
			}
		})
	}
}
