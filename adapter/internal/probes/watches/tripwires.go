package watches

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/debuggee"
)

// A tripwire is a breakpoint at the entry of a built-in that would make a watch's
// getter permanent. Its condition puts the data properties back, and never halts.
// guards.js does the same for less, but misses code that took the built-in before the watch began.
var tripwired = []string{"freeze", "seal", "defineProperty"}

const (
	// Each call of such a built-in costs about 60 µs, whatever its object. A tripwire that
	// is passed more than maxTrips times in a tripInterval, 2% of the program's time, is removed.
	tripInterval = 250 * time.Millisecond
	maxTrips     = 80
	// tripwirePatience is how long a busy target gets to confirm a removal, which it does in any case.
	tripwirePatience = 2 * time.Second
)

// tripwires are those of one target. V8 allows a built-in one breakpoint, so its watches share them.
type tripwires struct {
	realm debuggee.Realm
	users int
	stop  context.CancelFunc
	// set and removed are closed once V8 has the tripwires, and once it no longer has.
	set, removed chan struct{}
}

var (
	tripwiresMu sync.Mutex
	tripwiresOf = map[*engine.Target]*tripwires{}
)

// setTripwires starts setting them in a target whose helper is installed. remove may be called twice.
func setTripwires(r debuggee.Realm) (set <-chan struct{}, remove func()) {
	tripwiresMu.Lock()
	defer tripwiresMu.Unlock()
	w := tripwiresOf[r.Target]
	if w == nil || w.users == 0 {
		ctx, stop := context.WithCancel(r.Target.Context())
		earlier := w
		w = &tripwires{realm: r, stop: stop, set: make(chan struct{}), removed: make(chan struct{})}
		tripwiresOf[r.Target] = w
		go w.keep(ctx, earlier)
	}
	w.users++
	return w.set, sync.OnceFunc(func() {
		tripwiresMu.Lock()
		w.users--
		last := w.users == 0
		tripwiresMu.Unlock()
		if last {
			w.stop()
			select {
			case <-w.removed:
			case <-time.After(tripwirePatience):
			}
		}
	})
}

// awaitTripwires waits for what setTripwires began, except in Chrome, which answers nothing while it holds a script.
func awaitTripwires(ctx context.Context, r debuggee.Realm, set <-chan struct{}) {
	if set != nil && r.Target.Traits.EvaluatesWhileHeld {
		select {
		case <-set:
		case <-ctx.Done():
		}
	}
}

// keep sets the tripwires, and removes each when it costs too much or ctx ends.
func (w *tripwires) keep(ctx context.Context, earlier *tripwires) {
	t := w.realm.Target
	if earlier != nil {
		<-earlier.removed
	}
	ids := map[string]backend.BreakpointID{}
	for _, name := range tripwired {
		if id := w.place(t.Context(), name); id != "" {
			ids[name] = id
		}
	}
	close(w.set)
	remove := func(name string) {
		_ = t.Backend.RemoveBreakpoint(ids[name]).Wait(t.Context())
		delete(ids, name)
	}
	for len(ids) > 0 {
		var trips map[string]int
		since := time.Now()
		select {
		case <-ctx.Done():
		case <-time.After(tripInterval):
			debuggee.AwaitQuiet(ctx, t)
			if counts, err := w.realm.Evaluate(ctx, w.realm.Kit()+".takeTrips()", ""); err == nil {
				_ = json.Unmarshal([]byte(debuggee.TextOf(counts)), &trips)
			}
		}
		for name := range ids {
			if ctx.Err() != nil || trips[name] > maxTrips*int(time.Since(since)/tripInterval) {
				remove(name)
			}
		}
	}
	tripwiresMu.Lock()
	defer tripwiresMu.Unlock()
	if tripwiresOf[t] == w {
		delete(tripwiresOf, t)
	}
	close(w.removed)
}

// place returns the id of a new tripwire, or "" if the program has replaced the built-in.
func (w *tripwires) place(ctx context.Context, name string) backend.BreakpointID {
	const group = "tripwire"
	r := w.realm
	defer r.Release(group)
	builtIn, err := r.Evaluate(ctx, fmt.Sprintf("%s.unguarded(%q)", r.Kit(), name), group)
	if err != nil || builtIn.Description != "function "+name+"() { [native code] }" {
		return ""
	}
	id, _ := r.Target.Backend.BreakOnCall(builtIn.ObjectID, fmt.Sprintf("%s.tripped(%q,arguments[0],arguments[1])", r.Kit(), name)).Result(ctx)
	return id
}

// signalSource is the function that halts the program in a watched property's setter.
const signalSource = "(function " + engine.SignalName + "(){debugger})"

// sendSignal gives an installed helper its signal. It does not wait, since Chrome may be holding a script.
func sendSignal(r debuggee.Realm) {
	r.Target.Backend.Evaluate(backend.Evaluation{Context: r.ID, Code: r.Kit() + ".useSignal(" + signalSource + ")"})
}
