package engine

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/rewrite"
)

// compiledRealm is an execution context that has had a rewritten script.
type compiledRealm struct {
	context int
	// open is set while it may be keeping records back.
	open bool
}

var errNoHooks = errors.New("the program did not let the probes' code in")

// prepareRealm runs on the reconciler.
func (t *Target) prepareRealm(ctx context.Context, id int, followPromises bool) error {
	s := t.Session
	if err := t.Realm.Install(ctx, id); err != nil {
		return err
	}
	var steps []string
	s.mu.Lock()
	if !slices.ContainsFunc(t.compiling.realms, func(r compiledRealm) bool { return r.context == id }) {
		t.compiling.realms = append(t.compiling.realms, compiledRealm{context: id})
		steps = append(steps, rewrite.Start(s.global, len(t.compiling.realms))+backend.OwnScript, rewrite.Signal(s.global, SignalName))
		for _, p := range s.points.placed {
			if p.resting {
				steps = append(steps, rewrite.Rest(s.global, p.number, true)+backend.OwnScript)
			}
		}
	}
	s.mu.Unlock()
	if followPromises {
		steps = append(steps, rewrite.FollowPromises(s.global)+backend.OwnScript)
	}
	for _, code := range steps {
		if outcome, err := t.Backend.Evaluate(backend.Evaluation{Context: id, Code: code}).Result(ctx); err != nil || outcome.Exception != nil {
			return errors.Join(err, errNoHooks)
		}
	}
	return nil
}

// batchReported takes the records of compiled captures. It runs on the reader.
func (t *Target) batchReported(payload string) {
	s := t.Session
	batch, err := rewrite.Decode(payload)
	if err != nil {
		s.options.Logger.Warn("undecodable batch of reports", zap.Error(err))
	}
	// A record with a ticket waits for its signal. If another batch comes first, halts were off.
	s.mu.Lock()
	records := t.waiting.signals
	t.waiting.signals = nil
	for _, report := range batch.Reports {
		record := Record{Report: report.Report, Target: t, Size: 2 * len(payload) / len(batch.Reports), Passes: report.Passes, Call: report.Call}
		if report.Ticket == 0 {
			records = append(records, record)
		} else {
			t.waiting.signals = append(t.waiting.signals, record)
		}
	}
	s.mu.Unlock()
	for _, record := range records {
		s.mu.Lock()
		from := s.points.captures[record.ID]
		s.mu.Unlock()
		if from == nil {
			continue
		}
		if from.Sink(t.ctx, record); record.Passed {
			from.point.spend(record.Took, false)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if realms := t.compiling.realms; batch.Realm >= 1 && batch.Realm <= len(realms) {
		realms[batch.Realm-1].open = batch.Open
	}
}

func (t *Target) compiledRealms() []compiledRealm {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	return slices.Clone(t.compiling.realms)
}

// FlushRecords returns when the sinks have what compiled captures have recorded so far, or ctx ends. It reports whether they have.
func (t *Target) FlushRecords(ctx context.Context) (complete bool) {
	const attempts = 3 // The program may be in the middle of sending a batch.
	complete = true
	for _, r := range t.compiledRealms() {
		flushed := !r.open
		for i := 0; i < attempts && !flushed; i++ {
			outcome, _ := t.Backend.Evaluate(backend.Evaluation{Context: r.context, Code: rewrite.Flush(t.Session.global) + backend.OwnScript}).Result(ctx)
			flushed = string(outcome.Value.Value) == "true"
		}
		complete = complete && flushed
	}
	return complete
}

// FlushRecords is that of every target. It also reports false if one has ended with records unsent, as when it was killed.
func (s *Session) FlushRecords(ctx context.Context) (complete bool) {
	ctx, cancel := context.WithTimeout(ctx, stuckAfter)
	defer cancel()
	complete = true
	for _, t := range s.Targets() {
		complete = t.FlushRecords(ctx) && complete
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return complete && !s.points.lostRecords
}

// noteUnsent is for a target that has ended. It needs Session.mu.
func (t *Target) noteUnsent() {
	set := &t.Session.points
	set.lostRecords = set.lostRecords || slices.ContainsFunc(t.compiling.realms, func(r compiledRealm) bool { return r.open })
}

// restCompiled does not wait.
func (s *Session) restCompiled(p *Point, resting bool) {
	for _, t := range s.Targets() {
		for _, r := range t.compiledRealms() {
			t.Backend.Evaluate(backend.Evaluation{Context: r.context, Code: rewrite.Rest(s.global, p.number, resting) + backend.OwnScript})
		}
	}
}
