package rewrite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/disguise"
)

// Names says what the helper is called in the debuggee, and what the function that halts it for a signal.
type Names struct{ Global, Signal string }

// signal returns code that defines that function. V8 would pass over its debugger statement in a script that has our name.
func (n Names) signal() string {
	return fmt.Sprintf("void(%s.c.signal=function %s(){debugger})", n.Global, n.Signal)
}

// Realms holds one thread's execution contexts that have had a rewritten script. It is safe for concurrent use.
type Realms struct {
	mu sync.Mutex
	// all numbers each by its place, from 1.
	all     []realm
	resting []int
	// closed is closed when any has sent all its reports. It is nil while nobody waits.
	closed chan struct{}
}

type realm struct {
	context int
	// open is set while it may be keeping reports back.
	open bool
	// ahead is set for one that was adopted, and barred holds the points that may not act in it.
	ahead  bool
	barred []int
}

var errNoHooks = errors.New("the program did not let the probes' code in")

// Prepare must come after the helper's installation, and before a rewritten script runs. followPromises is for one with a site in an async function.
func (r *Realms) Prepare(ctx context.Context, in backend.Runtime, names Names, id int, followPromises bool) error {
	var steps []string
	r.mu.Lock()
	if !slices.ContainsFunc(r.all, func(known realm) bool { return known.context == id }) {
		r.all = append(r.all, realm{context: id})
		steps = append(steps, start(names.Global, strconv.Itoa(len(r.all)))+backend.OwnScript, names.signal())
		for _, point := range r.resting {
			steps = append(steps, rest(names.Global, point, true))
		}
	}
	r.mu.Unlock()
	if len(steps) > 0 {
		// Other realms share the main one's disguise.
		in.Evaluate(backend.Evaluation{Code: disguise.Runtime + backend.OwnScript})
	}
	if followPromises {
		steps = append(steps, names.Global+".c.followPromises()"+backend.OwnScript)
	}
	for _, code := range steps {
		if outcome, err := in.Evaluate(backend.Evaluation{Context: id, Code: code}).Result(ctx); err != nil || outcome.Exception != nil {
			return errors.Join(err, errNoHooks)
		}
	}
	return nil
}

// Note takes a context's batch, whose reports have been delivered.
func (r *Realms) Note(batch Batch, id int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, one := range r.all {
		if one.ahead && one.context == id || !one.ahead && i+1 == batch.Realm {
			r.all[i].open = batch.Open
		}
	}
	if !batch.Open && r.closed != nil {
		close(r.closed)
		r.closed = nil
	}
}

func (r *Realms) open() []realm {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.all), func(one realm) bool { return !one.open })
}

// KeepRecords reports whether any may be keeping reports back.
func (r *Realms) KeepRecords() bool { return len(r.open()) > 0 }

// Flush has each send what it keeps, and reports whether all have before ctx ended.
func (r *Realms) Flush(ctx context.Context, in backend.Runtime, global string) (complete bool) {
	const attempts = 3 // The program may be in the middle of sending a batch.
	complete = true
	for _, one := range r.open() {
		flushed := false
		for i := 0; i < attempts && !flushed; i++ {
			outcome, _ := in.Evaluate(backend.Evaluation{Context: one.context, Code: global + ".c.flush()" + backend.OwnScript}).Result(ctx)
			flushed = string(outcome.Value.Value) == "true"
		}
		complete = complete && flushed
	}
	return complete
}

// Rest turns a point's sites off, or on again. It does not wait.
func (r *Realms) Rest(in backend.Runtime, global string, point int, resting bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.resting = slices.DeleteFunc(r.resting, func(other int) bool { return other == point }); resting {
		r.resting = append(r.resting, point)
	}
	for _, one := range r.all {
		in.Evaluate(backend.Evaluation{Context: one.context, Code: rest(global, point, resting || slices.Contains(one.barred, point))})
	}
}

// Still turns all sites off while the thread is paused, as the runtime does with breakpoints
// in an evaluation there. A site that is off has no side effect. It does not wait.
func (r *Realms) Still(in backend.Runtime, global string, paused bool) (sent []backend.Pending) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, one := range r.all {
		sent = append(sent, in.Evaluate(backend.Evaluation{Context: one.context, Code: fmt.Sprintf("%s.c.still=%t%s", global, paused, backend.OwnScript)}))
	}
	return sent
}

func rest(global string, point int, resting bool) string {
	return fmt.Sprintf("%s.c.resting[%d]=%t%s", global, point, resting, backend.OwnScript)
}
