package invoke

import (
	"context"
	"slices"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
)

const (
	// serverPatience is how long an action that is done waits for its requests, any of which may yet reach a server's breakpoint.
	serverPatience = 3 * time.Second
	// requestLag is how long the page may take to make a further request.
	requestLag  = 100 * time.Millisecond
	requestPoll = 20 * time.Millisecond
)

// servers watches the Node sessions that are open beside a page, for a pause that an action in the page leads to.
type servers struct {
	r *dispatch.Request
	// before holds the newest pause of each, or nil, and since the sequence number, from before the action.
	before map[*session.Session]*engine.Pause
	since  int64
}

func watchServers(r *dispatch.Request) servers {
	w := servers{r: r, before: map[*session.Session]*engine.Pause{}, since: r.Registry.Sequence.Last()}
	for _, s := range r.Visible() {
		if r.Session.Traits.HasPages && !s.Traits.HasPages && !r.IsStep() {
			w.before[s] = s.NewestPause(nil)
		}
	}
	return w
}

// paused returns a server's new pause, or nil.
func (w servers) paused() (*session.Session, *engine.Pause) {
	for s, old := range w.before {
		if newest := s.NewestPause(nil); newest != nil && (old == nil || newest.ID > old.ID) {
			return s, newest
		}
	}
	return nil, nil
}

// mayPause reports whether a server has a breakpoint or watches exceptions.
func (w servers) mayPause() bool {
	for s := range w.before {
		if slices.ContainsFunc(s.Targets(), (*engine.Target).MayPause) {
			return true
		}
	}
	return false
}

// settled returns a channel that is closed once the requests of an action that is done now have been answered.
func (w servers) settled(ctx context.Context) <-chan struct{} {
	s, settled := w.r.Session, make(chan struct{})
	unanswered := func(request journal.Entry[session.NetworkRequest]) bool {
		return !request.Value.Finished && request.Value.Status == 0
	}
	go func() {
		defer close(settled)
		ctx, cancel := context.WithTimeout(ctx, serverPatience)
		defer cancel()
		// The reply follows the announcement of every request that the page has made so far.
		_ = s.Root().Backend.Evaluate(backend.Evaluation{Code: "0" + backend.OwnScript}).Wait(ctx)
		for active := time.Now(); ctx.Err() == nil && time.Since(active) < requestLag; time.Sleep(requestPoll) {
			if slices.ContainsFunc(s.Requests.Between(w.since, w.r.Registry.Sequence.Last()), unanswered) {
				active = time.Now()
			}
		}
	}()
	return settled
}
