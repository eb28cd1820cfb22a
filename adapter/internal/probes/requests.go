package probes

import (
	"context"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/sent"
	"stepgate/adapter/protocol"
)

// requestProbe has no point in any session. Its hits come from Options.Requests.
type requestProbe struct {
	*probe
	stop func() (gap string)
	// unanswered counts the requests that have no status yet. It is guarded by Run.mu.
	unanswered int
	gap        string
}

func (*requestProbe) arm(*engine.Session, *engine.Point) {}

func (p *requestProbe) listen(ctx context.Context) {
	sent.Head(&p.table)
	p.stop = p.run.options.Requests(ctx, p.began)
}

func (p *requestProbe) began(t *engine.Target, entry protocol.NetworkEntry, initiator scripts.Trace) (changed func(protocol.NetworkEntry)) {
	if !sent.Wanted(entry) {
		return nil
	}
	at := time.Now()
	if entry.TS != 0 {
		at = time.UnixMilli(entry.TS)
	}
	p.note(func() {
		row, open := p.newRowAt(p.run.moment(t, at)), true
		if row == nil {
			return
		}
		sent.Begin(row, entry, initiator)
		p.unanswered++
		changed = func(entry protocol.NetworkEntry) {
			p.note(func() {
				if sent.Update(row, entry); open && (entry.Finished || entry.Status != 0) {
					open, p.unanswered, p.run.active = false, p.unanswered-1, time.Now()
				}
			})
		}
	})
	return changed
}

func (p *requestProbe) locate(ctx context.Context) { sent.Locate(ctx, &p.table) }

func (p *requestProbe) conclude(report *protocol.ProbeReport) []string {
	for _, s := range p.run.options.Sessions {
		if lacking, refusal := s.Lacking(ability.ListRequests); lacking != "" {
			report.Verified = refusal == nil || len(p.run.options.Sessions) > 1
			return []string{lacking, p.gap}
		}
	}
	if report.Verified = true; p.table.Hits == 0 && !p.run.full() {
		return []string{"no request was made through fetch, XHR or node:http while it was traced", p.gap}
	}
	return []string{p.gap}
}
