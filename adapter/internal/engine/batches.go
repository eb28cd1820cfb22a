package engine

import (
	"context"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/engine/rewrite"
)

// flushPatience is how long a blocked thread's last batch is waited for.
const flushPatience = 1500 * time.Millisecond

// prepareRealm runs on the reconciler.
func (t *Target) prepareRealm(ctx context.Context, id int, followPromises bool) error {
	if _, ahead := t.Host.(Interceptor); ahead {
		return nil
	}
	if err := t.installHelper(ctx, id); err != nil {
		return err
	}
	return t.compiling.realms.Prepare(ctx, t.Backend, rewrite.Names{Global: t.Session.global, Signal: SignalName}, id, followPromises)
}

// batchReported takes the records of compiled captures. It runs on the reader.
func (t *Target) batchReported(payload string, contextID int) {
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
		if from == nil || t.compiling.realms.Bars(contextID, from.point.number) {
			continue
		}
		if from.Sink(t.ctx, record); record.Passed {
			from.point.spend(record.Took, false)
		}
	}
	t.compiling.realms.Note(batch, contextID)
}

// FlushRecords returns when the sinks have what compiled captures have recorded so far, or ctx ends. It reports whether they have.
func (t *Target) FlushRecords(ctx context.Context) (complete bool) {
	return t.compiling.realms.Flush(ctx, t.Backend, t.Session.global)
}

// FlushRecords is that of every target. It also reports false if one has ended with records unsent, as when it was killed.
func (s *Session) FlushRecords(ctx context.Context) (complete bool) {
	ctx, cancel := context.WithTimeout(ctx, flushPatience)
	defer cancel()
	complete = true
	for _, t := range s.Targets() {
		complete = t.FlushRecords(ctx) && complete
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return complete && !s.points.lostRecords
}
