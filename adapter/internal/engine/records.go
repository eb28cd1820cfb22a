package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/cost"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/logpoints"
)

const (
	// SignalName is the name of the function whose debugger statement halts the program for a signal.
	SignalName = GlobalPrefix + "Signal"
	// signalFrames is how many frames of ours lie above the program's in a signal's halt.
	signalFrames = 2
	// maxWaitingSignals bounds the signals that wait for a halt which does not come, as during an evaluation.
	maxWaitingSignals = 64
)

// waiting holds the records of captures that stop, from their report until the halt that follows.
type waiting struct {
	// byCapture has the latest of each, since an earlier one's halt never came.
	byCapture map[int]Record
	signals   []Record
}

// reported takes one evaluation of a capture. It runs on the reader.
func (t *Target) reported(payload string, contextID int) {
	if rewrite.IsBatch(payload) {
		t.batchReported(payload, contextID)
		return
	}
	s := t.Session
	report, err := logpoints.Decode(payload)
	if err != nil {
		s.options.Logger.Warn("undecodable breakpoint report", zap.Error(err))
		return
	}
	var guarded bool
	report.ID, guarded = binding.Unguard(report.ID)
	record := Record{Report: report, Target: t, Size: 2 * len(payload)}
	s.mu.Lock()
	from, w := s.points.captures[report.ID], &t.waiting
	waits := from != nil && ((from.Stop || report.Ticket != 0) && report.Passed || guarded)
	// A record that waited only to be completed counts, even though its halt never came.
	incomplete := w.byCapture[report.ID]
	switch {
	case !waits:
		delete(w.byCapture, report.ID)
	case from.script == nil:
		w.signals = append(w.signals[max(len(w.signals)-maxWaitingSignals, 0):], record)
	case w.byCapture == nil:
		w.byCapture = map[int]Record{report.ID: record}
	default:
		w.byCapture[report.ID] = record
	}
	took := report.Took
	if from != nil && !waits {
		took += from.point.meter.Pass(time.Now())
	}
	s.mu.Unlock()
	if incomplete.Ticket != 0 && from != nil && !from.Stop {
		from.Sink(t.ctx, incomplete)
	}
	if from != nil && !waits {
		from.Sink(t.ctx, record)
		from.point.spend(took, false)
	}
}

// takeWaiting needs Session.mu.
func (t *Target) takeWaiting() waiting {
	taken := t.waiting
	t.waiting = waiting{}
	return taken
}

type delivery struct {
	to     *capture
	record Record
	// halted is false for a signal whose own halt never came, and for a record that did not ask for the halt.
	halted bool
}

// showPoints lets the points look at a halt, and notes in it the pauses that they ask for.
func (t *Target) showPoints(h *halt, reports waiting, hit []backend.BreakpointID) {
	var throwers []*Point
	var deliveries []delivery
	t.Session.mu.Lock()
	if h.Throw != nil {
		// V8 evaluates a statement's conditions again when it throws, and those reports are no passes.
		if !h.Throw.Ours {
			throwers = t.Session.points.throwers()
		}
	} else {
		deliveries = slices.DeleteFunc(t.deliveriesAt(h, reports, hit), func(d delivery) bool { return d.to.point.resting })
	}
	t.Session.mu.Unlock()
	if len(throwers)+len(deliveries) == 0 {
		h.hits, h.watched = nil, nil
		return
	}

	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	bill, unseen := cost.NewBill[*Point](len(h.Frames)), t.newPause(h)
	if h.Throw != nil {
		unseen.Cause, unseen.Exception, unseen.Uncaught = runcontrol.CauseException, h.Throw.Value, h.Throw.Uncaught
		unseen.Uncaught = unseen.Uncaught || t.Traits.CatchesEveryThrow && t.reachesReporter(h)
	}
	for _, p := range throwers {
		if Permit(ctx, h.spots[0].Script, p.Owner) == nil {
			p.Thrown(ctx, unseen)
		}
		bill.Add(p, p.Spent != nil, 0)
	}
	for _, d := range deliveries {
		if d.halted {
			d.record.Halt = unseen
		}
		if d.record.Ticket != 0 {
			d.record.Report = t.Realm.Complete(ctx, unseen.Frames[0].Where(), d.record.Report)
		}
		d.to.Sink(ctx, d.record)
		bill.Add(d.to.point, d.to.point.Spent != nil, d.record.Took)
	}
	h.hits, h.watched = unseen.Hits, unseen.Watched
	t.bill.Store(bill)
}

// deliveriesAt returns the records that belong to a halt. It needs Session.mu.
func (t *Target) deliveriesAt(h *halt, reports waiting, hit []backend.BreakpointID) (deliveries []delivery) {
	s := t.Session
	for i, record := range reports.signals {
		repeated := slices.ContainsFunc(reports.signals[i+1:], func(later Record) bool { return later.ID == record.ID })
		if to := s.points.captures[record.ID]; to != nil {
			deliveries = append(deliveries, delivery{to, record, h.signal && !repeated})
		}
	}
	if h.signal {
		return deliveries
	}

	here := map[int]Record{}
	for id, record := range reports.byCapture {
		if c := s.points.captures[id]; c != nil && h.spots[0] == (scripts.Spot{Script: c.script, At: c.At}) {
			here[id] = record
		}
	}
	for _, breakpoint := range hit {
		physical := t.binder.WithID(breakpoint)
		if physical == nil {
			continue
		}
		for _, id := range physical.IDs {
			c := s.points.captures[id]
			if record, reported := reports.byCapture[id]; reported && c != nil {
				here[id] = record
			} else if c != nil && c.Stop && len(c.Values) == 0 && (c.When == "" || len(physical.IDs) == 1) {
				// A plain breakpoint has no condition to report with, and a condition cannot report where the helper is missing.
				here[id] = Record{Report: logpoints.Report{ID: id, Passed: true, Time: time.Now()}, Target: t}
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(here)) {
		to := s.points.captures[id]
		wanted := to.Stop && here[id].Passed
		if !wanted && here[id].Ticket == 0 && s.binding.CountGuardHalt(to.point.placed) {
			t.reconcileSoon()
		}
		deliveries = append(deliveries, delivery{to, here[id], wanted})
	}
	return deliveries
}

// Vars returns a record's values and errors by the expressions that they were read with.
func (r Record) Vars(expressions []string) (vars map[string]json.RawMessage, errors map[string]string) {
	vars, errors = map[string]json.RawMessage{}, map[string]string{}
	for i, expression := range expressions {
		switch {
		case i >= len(r.Values):
		case r.Values[i].Error != "":
			errors[expression] = r.Values[i].Error
		case r.Values[i].JSON != nil:
			vars[expression] = r.Values[i].JSON
		}
	}
	return vars, errors
}
