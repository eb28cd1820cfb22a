// Package waiting finds what keeps Node programs alive, and which of their async functions are suspended.
//
// A look at any moment costs the program nothing beforehand. A Watch that began
// earlier adds what V8 and Node do not keep: where a handle was made, and every await.
package waiting

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/taps"
	"stepgate/adapter/protocol"
)

const (
	// maxWatchedAwaits bounds the suspended calls that a watch keeps alive in one thread.
	maxWatchedAwaits = 100_000
	// tapPatience is how long a busy thread gets to confirm that a watch has begun or ended, which it does in any case.
	tapPatience = 3 * time.Second
)

// Watch follows the threads of some sessions. It must be closed.
type Watch struct {
	sessions []*engine.Session

	mu      sync.Mutex
	tracks  map[*engine.Target]*track
	stopped bool
}

// track is one thread's part of a watch.
type track struct {
	tap *taps.Tap
	// whole says that the thread ran nothing before it.
	whole bool
	// atExit is set, under Watch.mu, once the thread has told of its exit.
	atExit *findings
}

// Start begins to watch every Node thread of the sessions, present and future. held says that those present have run nothing yet.
func Start(ctx context.Context, sessions []*engine.Session, held bool) (*Watch, error) {
	w := &Watch{tracks: map[*engine.Target]*track{}}
	ctx, cancel := context.WithTimeout(ctx, tapPatience)
	defer cancel()
	for _, s := range sessions {
		present, ok := s.Follow(w)
		if !ok {
			w.Close()
			return nil, protocol.Errorf(protocol.CodeLimitExceeded, "a session is being profiled already, and takes one profile at a time. Wait for that one, or cancel it")
		}
		w.sessions = append(w.sessions, s)
		for _, t := range present {
			if k := w.add(t, held); k != nil {
				_ = k.tap.Opened(ctx) // The look says what could not be seen.
			}
		}
	}
	return w, nil
}

func (w *Watch) add(t *engine.Target, whole bool) *track {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped || !t.Traits.HasNodeHooks {
		return nil
	}
	k := &track{whole: whole}
	k.tap = taps.Waiting.Open(t, "watchWaiting", maxWatchedAwaits, func(message string) {
		found := &findings{target: t, exited: true}
		if json.Unmarshal([]byte(message), &found.Awaits) == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			k.atExit = found
		}
	})
	w.tracks[t] = k
	return k
}

// Starting implements engine.Follower.
func (w *Watch) Starting(t *engine.Target) { w.add(t, t.Session.Launched || !t.Process) }

// Leaving implements engine.Follower. The thread has sent its awaits by then.
func (*Watch) Leaving(*engine.Target) {}

// Look is a look at sessions that were not watched. limit bounds each of the answer's lists.
func Look(ctx context.Context, sessions []*engine.Session, limit int) protocol.Waiting {
	return new(Watch).Look(ctx, sessions, limit)
}

// Look says what the threads wait for now, and what those that have exited were left waiting for.
func (w *Watch) Look(ctx context.Context, sessions []*engine.Session, limit int) protocol.Waiting {
	w.mu.Lock()
	tracks := maps.Clone(w.tracks)
	w.mu.Unlock()
	byTarget := map[*engine.Target]*findings{}
	var looks sync.WaitGroup
	for _, s := range sessions {
		// Places can be mapped only in the scripts that a debugger has announced.
		s.NeedDebuggers()
		for _, t := range slices.DeleteFunc(s.Targets(), func(t *engine.Target) bool { return !t.Traits.HasNodeHooks }) {
			found := &findings{target: t}
			byTarget[t] = found
			looks.Go(func() { found.err = found.look(ctx, tracks[t]) })
		}
	}
	looks.Wait()
	w.mu.Lock()
	for t, k := range w.tracks {
		if k.atExit != nil {
			byTarget[t] = k.atExit
			k.atExit.whole = k.whole
		}
	}
	w.mu.Unlock()
	return report(ctx, slices.SortedFunc(maps.Values(byTarget), func(a, b *findings) int { return a.target.Thread - b.target.Thread }), limit)
}

// Close takes the hooks out of the threads.
func (w *Watch) Close() {
	w.mu.Lock()
	w.stopped = true
	tracks := slices.Collect(maps.Values(w.tracks))
	w.mu.Unlock()
	var closing []backend.Pending
	for _, k := range tracks {
		closing = append(closing, k.tap.Close())
	}
	ctx, cancel := context.WithTimeout(context.Background(), tapPatience)
	defer cancel()
	_ = backend.WaitAll(ctx, closing...) // A thread that has gone has nothing left to remove.
	for _, s := range w.sessions {
		s.Unfollow()
	}
}
