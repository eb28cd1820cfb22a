package runcontrol_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"stepgate/adapter/internal/backend"
	rc "stepgate/adapter/internal/engine/runcontrol"
)

// world is a runtime, another debugger and several clients, all acting in any
// order. It keeps its own account of what they have seen, apart from the State.
type world struct {
	state rc.State
	// halt numbers the runtime's halts, and halted says that it is at one.
	halt   int
	halted bool
	// released says that the runtime has been told to leave this halt.
	released bool
	// replies holds what the engine still owes run control, which arrives at any later time.
	replies []reply
	// showing is the pause that clients see, or 0. shown counts all pauses, and shownHere those of this halt.
	showing, shown, shownHere int
	// entry says that the last pause was at the entry.
	entry bool
	// wanted says that a client's pause request has not been met.
	wanted, ended bool
}

type reply struct {
	halt  int
	event rc.Event
}

func (w *world) give(t *rapid.T, event rc.Event) actions {
	var did actions
	w.state, did = rc.Next(w.state, event)
	for _, action := range did {
		w.carryOut(t, event, action)
	}
	return did
}

func (w *world) carryOut(t *rapid.T, event rc.Event, action rc.Action) {
	switch action := action.(type) {
	case rc.Show:
		_, replayed := event.(rc.Replayed)
		switch {
		case w.showing != 0:
			t.Fatalf("a pause is shown while pause %d still is", w.showing)
		case !w.halted || w.released:
			t.Fatal("a pause is shown of a thread that runs")
		case w.shownHere > 0 && !action.Again && !(replayed && w.entry):
			t.Fatal("one halt is shown twice")
		}
		w.shown++
		w.shownHere++
		w.showing, w.entry, w.wanted = w.shown, action.Cause == rc.CauseEntry, false
	case rc.Hide:
		if w.showing == 0 {
			t.Fatal("a pause is hidden that nobody sees")
		}
		w.showing = 0
	case rc.Resume, rc.Step, rc.RestartFrame:
		if !w.halted || w.released || w.showing != 0 {
			t.Fatalf("%T is sent to a thread that is halted: %t, released: %t, shown as pause %d", action, w.halted, w.released, w.showing)
		}
		if _, restart := action.(rc.RestartFrame); restart && rapid.Bool().Draw(t, "restart fails") {
			w.owe(rc.RestartFailed{Halt: w.halt})
		} else {
			w.released = true
		}
	case rc.Watch:
		w.owe(rc.Lasted(action))
	case rc.ReplayEntry:
		w.owe(rc.Replayed{Halt: w.halt, Hit: rapid.Bool().Draw(t, "replay hits")})
	case rc.Interrupt:
		if action.Request != 0 {
			w.replies = append(w.replies, reply{event: rc.PauseOverdue{Request: action.Request}})
		}
	}
}

func (w *world) owe(event rc.Event) { w.replies = append(w.replies, reply{w.halt, event}) }

var anyStack = rapid.SliceOfN(rapid.SampledFrom(stack("f", "g", "main")), 1, 4)

func (w *world) anyStop(t *rapid.T) rc.Stop {
	sometimes := func(what string) bool { return rapid.IntRange(0, 3).Draw(t, what) == 3 }
	stop := rc.Stop{
		Halt: w.halt, Stack: anyStack.Draw(t, "stack"), Answers: answers{}, Line: rapid.IntRange(0, 2).Draw(t, "line"),
		Reasons:  rapid.SampledFrom([]backend.Reasons{backend.Other, backend.Stepped, backend.Held, backend.Threw, backend.Asserted, backend.Started, backend.Stepped | backend.Held, 0}).Draw(t, "reasons"),
		URL:      rapid.SampledFrom([]string{"app.js", "node:loader", backend.WakeURL}).Draw(t, "url"),
		Internal: sometimes("internal"), Returning: sometimes("returning"), OwnThrows: !sometimes("foreign throws"), ShowsStart: !sometimes("hides start"),
	}
	switch rapid.SampledFrom([]string{"nothing", "hit", "probe", "marker", "hook", "signal"}).Draw(t, "at") {
	case "hit":
		stop.AtBreakpoint, stop.Hit, stop.URL = true, true, "app.js"
	case "probe":
		stop.AtBreakpoint = true
	case "marker":
		stop.AtBreakpoint, stop.AtMarker = true, true
	case "hook":
		stop.AtBreakpoint, stop.Hook = true, &rc.Hook{Early: sometimes("early"), URL: "node:loader", Line: 1}
	case "signal":
		stop.Signal, stop.Write, stop.URL, stop.Reasons = true, !sometimes("unwanted"), "app.js", backend.Other
	}
	return stop
}

// judge gives a Stop, and puts it back among the replies if run control has a question.
func (w *world) judge(t *rapid.T, stop rc.Stop) {
	before, current := w.state, w.halted && stop.Halt == w.halt && !w.ended
	did := w.give(t, stop)
	if !current && len(did) > 0 {
		t.Fatalf("a halt that is over causes %#v", did)
	}
	if len(did) == 1 {
		if ask, ok := did[0].(rc.Ask); ok {
			if _, known := stop.Answers[ask.About]; known || ask.About == rc.WherePlace && stop.Place != nil || w.state != before {
				t.Fatalf("question %d is asked twice, or changes the state", ask.About)
			}
			if ask.About == rc.WherePlace {
				stop.Place = new(rapid.Make[rc.Place]().Draw(t, "place"))
			} else {
				stop.Answers[ask.About] = rapid.SampledFrom([]rc.Answer{rc.No, rc.Yes, rc.Unsure}).Draw(t, "answer")
			}
			w.replies = append(w.replies, reply{stop.Halt, stop})
			return
		}
	}
	if wanted := stop.Hit || stop.Write || stop.Answers[rc.ThrowWanted] == rc.Yes; current && wanted && w.showing == 0 {
		t.Fatalf("a pause is lost: %+v gave %#v", stop, did)
	}
}

func (w *world) leave(t *rapid.T) {
	from := rc.From{Pause: max(w.shown-rapid.IntRange(0, 1).Draw(t, "pauses behind"), 0)}
	current := w.showing != 0 && from.Pause == w.showing
	did := w.give(t, rapid.SampledFrom([]rc.Event{
		rc.ResumeRequested{From: from}, rc.RestartRequested{From: from},
		rc.StepRequested{
			From: from, Kind: rapid.SampledFrom([]backend.StepKind{over, into, out}).Draw(t, "kind"), Stack: anyStack.Draw(t, "stack"),
			ByLine: rapid.Bool().Draw(t, "by line"), Signal: rapid.Bool().Draw(t, "signal"),
		},
	}).Draw(t, "request"))
	if refused := slices.Contains(did, rc.Action(rc.Refuse{})); refused == current || refused && len(did) > 1 {
		t.Fatalf("leaving pause %d while %d shows gave %#v", from.Pause, w.showing, did)
	}
}

func (w *world) check(t *rapid.T) {
	owed := slices.ContainsFunc(w.replies, func(r reply) bool { return r.halt == w.halt })
	switch {
	case (w.showing != 0) != (w.state.Phase == rc.Paused):
		t.Fatalf("clients see pause %d in phase %d", w.showing, w.state.Phase)
	case w.showing != 0 && (!w.halted || w.ended):
		t.Fatal("a pause outlasts its halt")
	case w.ended:
	case w.halted && !w.released && w.showing == 0 && !owed:
		t.Fatal("the thread stands still, and nobody will show or resume it")
	case w.wanted && !w.state.AboutToPause():
		t.Fatal("a pause request is forgotten")
	}
}

// A failure prints its seed, for -rapid.seed.
func TestAPauseIsNeverLostOrShownTwice(t *testing.T) {
	pauses := 0
	rapid.Check(t, func(t *rapid.T) {
		w := &world{}
		reply := func(t *rapid.T) {
			if len(w.replies) == 0 {
				t.Skip()
			}
			at := len(w.replies) - 1 - rapid.IntRange(0, len(w.replies)-1).Draw(t, "reply")
			event := w.replies[at].event
			w.replies = slices.Delete(w.replies, at, at+1)
			if stop, ok := event.(rc.Stop); ok {
				w.judge(t, stop)
			} else {
				w.give(t, event)
			}
		}
		run := func(t *rapid.T) {
			if w.halted {
				w.halted = false
				w.give(t, rc.Resumed{})
			}
		}
		halt := func(t *rapid.T) {
			if w.halted && !w.released {
				t.Skip()
			}
			run(t)
			w.halt++
			w.halted, w.released, w.shownHere = true, false, 0
			w.give(t, rc.Halted{})
			w.owe(w.anyStop(t))
		}
		moves := map[string]func(*rapid.T){
			"the runtime halts": halt, "it halts again": halt, "anyone resumes it": run,
			"the engine replies": reply, "it replies again": reply, "and again": reply,
			"a client leaves a pause": w.leave,
			"a client asks for one": func(t *rapid.T) {
				w.wanted = w.wanted || w.showing == 0
				w.give(t, rc.PauseRequested{})
			},
			"": w.check,
		}
		for range 10 {
			t.Repeat(moves)
		}
		w.ended = true
		w.give(t, rc.Ended{})
		t.Repeat(moves)
		pauses += w.shown
	})
	if pauses < 100 {
		t.Errorf("only %d pauses were shown, so the moves test too little", pauses)
	}
}
