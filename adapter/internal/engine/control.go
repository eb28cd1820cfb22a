package engine

import (
	"context"
	"fmt"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/runcontrol"
)

// This file carries out what runcontrol decides, and decides nothing itself.

// control is a target's run control. It is guarded by Session.mu.
type control struct {
	state runcontrol.State
	// halt is the runtime's latest, and pause is set while clients are shown one.
	halt  *halt
	pause *Pause
	// move belongs to the client's step or restart that is under way.
	move *move
}

// outcome is what came of one event.
type outcome struct {
	// sent is the call that lets the thread go on, or that asks it to halt.
	sent backend.Pending
	// request is the pause request that sent is for.
	request int
	refused bool
	asked   runcontrol.Question
	// waking holds the calls that turn compiled sites on again.
	waking []backend.Pending
}

// drive gives an event to run control, and does what it decides. before, if
// set, runs with the session locked just ahead of the decision.
func (t *Target) drive(event runcontrol.Event, before func()) (result outcome) {
	s := t.Session
	s.mu.Lock()
	if before != nil {
		before()
	}
	h, m := t.control.halt, t.control.move
	later := t.decide(event, &result)
	s.unlockAndAnnounce()
	for _, action := range later {
		t.actLater(action, h, m, &result)
	}
	return result
}

// decide takes the actions that must be one with the change of state, and
// returns those that may wait for the runtime. It needs Session.mu.
func (t *Target) decide(event runcontrol.Event, result *outcome) (later []runcontrol.Action) {
	c := &t.control
	var actions []runcontrol.Action
	c.state, actions = runcontrol.Next(c.state, event)
	for _, action := range actions {
		switch action := action.(type) {
		case runcontrol.Show:
			t.compiling.realms.Still(t.Backend, t.Session.global, true)
			t.show(action)
		case runcontrol.Hide:
			result.waking = t.compiling.realms.Still(t.Backend, t.Session.global, false)
			t.Session.events.Add(Continued{c.pause})
			c.pause = nil
		case runcontrol.ClearMarkers:
			t.guide.ClearMarkers()
		case runcontrol.Skip:
			t.guide.SetSkipping(action.On)
		case runcontrol.Interrupt:
			result.sent, result.request = t.Backend.Interrupt(), action.Request
			if action.Wake {
				t.Backend.Wake()
			}
		case runcontrol.Refuse:
			result.refused = true
		case runcontrol.Ask:
			result.asked = action.About
		default:
			later = append(later, action)
		}
	}
	return later
}

// foreignHaltWait is how long a halt that we did not ask for must last to be shown.
const foreignHaltWait = 1500 * time.Millisecond

// wakingWait keeps a resume from waiting behind a client's long evaluation.
const wakingWait = 2 * time.Second

func (t *Target) actLater(action runcontrol.Action, h *halt, m *move, result *outcome) {
	switch action := action.(type) {
	case runcontrol.Resume:
		// Chrome lets a resume overtake evaluations, and the sites would stay off until the task has ended.
		ctx, cancel := context.WithTimeout(t.ctx, wakingWait)
		_ = backend.WaitAll(ctx, result.waking...)
		cancel()
		result.sent = t.Backend.Resume()
	case runcontrol.Step:
		if t.Traits.ForgetsSteps && m != nil && m.start == h && action.Kind != backend.StepOut {
			t.guide.MarkPastAwait(t.ctx, h.stack(), m.from)
		}
		result.sent = t.Backend.Step(action.Kind, t.guide.PassOver(t.ctx, action, h.spots[0], m.origin()))
	case runcontrol.RestartFrame:
		result.sent = t.Backend.RestartFrame(m.restart)
	case runcontrol.ReleaseValues:
		t.Realm.ReleasePause()
	case runcontrol.ReleaseBound:
		t.releaseBound(h)
	case runcontrol.MarkEntry:
		t.markEntry(h, action)
	case runcontrol.MarkReturns:
		t.guide.MarkReturns(t.ctx, h.stack())
	case runcontrol.MarkCaller:
		t.guide.MarkCaller(t.ctx, h.stack(), action.From)
	case runcontrol.KeepReturn:
		t.keepReturn(h, m)
	case runcontrol.ReplayEntry:
		t.replayEntry(h)
		result.sent = t.drive(runcontrol.Replayed{Halt: h.number, Hit: len(h.hits) > 0}, nil).sent
	case runcontrol.Watch:
		time.AfterFunc(foreignHaltWait, func() {
			defer t.Session.survivePanic()
			t.drive(runcontrol.Lasted(action), nil)
		})
	default:
		panic(fmt.Sprintf("run control asked for %T, which nothing carries out", action))
	}
}
