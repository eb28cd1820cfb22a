package browser

import (
	"cmp"
	"context"
	"time"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/protocol"
)

// Follow is Add for one of the engine's targets. record is its Recorder, with the engine's form of a stack.
func (ps *Pages) Follow(t *engine.Target, record func(*engine.Target, protocol.NetworkEntry, scripts.Trace) (update func(func(*protocol.NetworkEntry)))) {
	ps.Add(Target{
		Session: v8.SessionOf(t.Backend), ID: t.ID(), ChromeID: t.RuntimeID, Type: t.Type, Engine: t,
		Record: func(entry protocol.NetworkEntry, initiator []backend.StackFrame) func(func(*protocol.NetworkEntry)) {
			return record(t, entry, t.Scripts.Trace(initiator))
		},
	})
}

// Of returns a target's page. A worker has none.
func (ps *Pages) Of(t *engine.Target) (*Page, error) { return ps.Page(v8.SessionOf(t.Backend)) }

const (
	// urlTimeout bounds a question that the browser's own process answers, however busy the page is.
	urlTimeout    = 2 * time.Second
	urlRetryDelay = 5 * time.Millisecond
	blankURLTries = 40
)

// CurrentURL asks the browser, since the event that reports a redirect may still be on its way. The
// browser has no address between the commit of a document and hearing of it, so that is waited out.
// If no answer comes in time, the last address that was reported stands.
func CurrentURL(ctx context.Context, t *engine.Target) string {
	ctx, cancel := context.WithTimeout(ctx, urlTimeout)
	defer cancel()
	for tries := 1; ; tries++ {
		var reply struct{ TargetInfo struct{ URL string } }
		err := v8.SessionOf(t.Backend).Call(ctx, "Target.getTargetInfo", nil, &reply)
		known, _ := t.Describe()
		// A new, blank target may go without one for good.
		if err != nil || reply.TargetInfo.URL != "" || known == "" && tries >= blankURLTries {
			return cmp.Or(reply.TargetInfo.URL, known)
		}
		select {
		case <-time.After(urlRetryDelay):
		case <-ctx.Done():
			return known
		}
	}
}
