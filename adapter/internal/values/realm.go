// Package values evaluates expressions in a debuggee and reads its values, at a
// cost that does not grow with their size.
//
// The runtime's own previews and property lists send strings whole and walk entire
// collections. So a helper in each execution context writes bounded answers and
// keeps objects under handles; the runtime is asked only for what JavaScript cannot see.
package values

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/probes/script"
	"stepgate/logpoints"
)

var (
	// ErrStale is the result of using a Ref whose pause or context has ended.
	ErrStale = errors.New("the object is gone, since the program resumed or the page was replaced: evaluate or list it again")
	// ErrTimeout is the result of code that did not end, or a promise that did not settle, in time.
	ErrTimeout = errors.New("the evaluation did not finish in time")
)

//go:embed inspect.js
var inspectorSource string

// Runtime is what a Realm needs of a backend.
type Runtime interface {
	backend.Runtime
	SetVariable(frameID string, scope int, name string, value *backend.Value) backend.Pending
}

// Realm reads the values of one thread. It is safe for concurrent use.
type Realm struct {
	// Strict says that code may be strict in a frame. Set it before the first use.
	Strict  bool
	runtime Runtime
	global  string
	// installer is the script that installs the helper.
	installer func() string
	// serial numbers our handles and object groups.
	serial atomic.Int64

	mu      sync.Mutex
	helpers map[int]*helper
	// mainContext is where an evaluation without a place runs; 0 until known.
	mainContext int
	// pause counts pauses from 1, so that a Ref of an earlier one is known.
	pause int
	// declared has the names that evaluations have declared in each frame of this pause.
	declared map[string][]string
}

// helper is the helper's installation in one execution context.
type helper struct {
	context    int
	installing backend.Reply[backend.Outcome]
	installed  atomic.Bool
	// seesProxies says that reading a value here runs none of the program's code.
	seesProxies atomic.Bool
	// holding says that it keeps objects of the current pause.
	holding atomic.Bool
	// clocking says that a loop of a user's may be running against its clock.
	clocking atomic.Bool
}

// NewRealm returns the realm of a thread whose backend is enabled.
// global is the name of the helper in each context: an identifier that no program uses.
func NewRealm(runtime Runtime, global string) *Realm {
	r := &Realm{runtime: runtime, global: global, helpers: map[int]*helper{}, pause: 1, declared: map[string][]string{}}
	r.installer = sync.OnceValue(func() string {
		return logpoints.Helper(global, r.Binding(), inspectorSource, script.Extension()) + backend.OwnScript
	})
	return r
}

// Binding is the name in the BindingCalled events of our helper.
func (r *Realm) Binding() string { return r.global + "b" }

// Install puts the helper into an execution context, unless it is there.
// Context 0 is the target's main one.
func (r *Realm) Install(ctx context.Context, contextID int) error {
	_, err := r.helperIn(ctx, contextID)
	return err
}

// Has reports whether the helper has been sent to an execution context.
func (r *Realm) Has(contextID int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.helpers[contextID] != nil
}

// InstallScript returns code that installs the helper unless it is there, for a host that runs it in each new context. That needs Binding too.
func (r *Realm) InstallScript() string { return "this." + r.global + "||" + r.installer() }

// UninstallScript returns code that removes the helper, and the binding, which is still there if the helper failed to install.
func (r *Realm) UninstallScript() string {
	return "delete this." + r.global + ",delete this." + r.Binding() + backend.OwnScript
}

// StartInstall is Install without waiting, so a listener may call it. Calls
// that are sent afterwards find the helper in place.
func (r *Realm) StartInstall(contextID int) { r.startInstall(contextID) }

func (r *Realm) startInstall(contextID int) *helper {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h, ok := r.helpers[contextID]; ok {
		return h
	}
	// Without a context, the binding would appear in every later one, in the program's sight.
	r.runtime.AddBinding(r.Binding(), contextID)
	h := &helper{context: contextID, installing: r.runtime.Evaluate(backend.Evaluation{Code: r.installer(), Context: contextID, ConsoleAPI: true})}
	r.helpers[contextID] = h
	return h
}

// helperIn returns a context's helper, once it is installed.
func (r *Realm) helperIn(ctx context.Context, contextID int) (*helper, error) {
	if contextID == 0 {
		var err error
		if contextID, err = r.findMainContext(ctx); err != nil {
			return nil, err
		}
	}
	h := r.startInstall(contextID)
	if h.installed.Load() {
		return h, nil
	}
	result, err := r.wait(ctx, h, h.installing)
	if err == nil && result.Exception != nil {
		err = fmt.Errorf("the program does not let the debugger's helper in: %s", messageOf(result.Exception))
	}
	if err != nil {
		if ctx.Err() == nil {
			r.forget(h)
		}
		return nil, err
	}
	h.seesProxies.Store(string(result.Value.Value) == "true")
	h.installed.Store(true)
	return h, nil
}

func (r *Realm) findMainContext(ctx context.Context) (int, error) {
	r.mu.Lock()
	known := r.mainContext
	r.mu.Unlock()
	if known != 0 {
		return known, nil
	}
	group, release := r.newGroup()
	reply := r.runtime.Evaluate(backend.Evaluation{Code: "[]" + backend.OwnScript, Group: group})
	release()
	probe, err := reply.Result(ctx)
	if err != nil {
		return 0, err
	}
	id := r.runtime.ContextOf(probe.Value.ObjectID)
	if id == 0 {
		return 0, fmt.Errorf("the runtime's object id %q names no context: this runtime is not supported", probe.Value.ObjectID)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mainContext = id
	return id, nil
}

// newGroup names an object group for one operation.
func (r *Realm) newGroup() (name string, release func()) {
	name = r.global + strconv.FormatInt(r.serial.Add(1), 10)
	return name, func() { r.runtime.ReleaseGroup(name) }
}

// ForgetContext notes that an execution context was destroyed.
func (r *Realm) ForgetContext(id int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetLocked(id)
}

// forget drops one installation, but not a later one in a context of the same id.
func (r *Realm) forget(h *helper) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.helpers[h.context] == h {
		r.forgetLocked(h.context)
	}
}

func (r *Realm) forgetLocked(id int) {
	delete(r.helpers, id)
	if r.mainContext == id {
		r.mainContext = 0
	}
}

// ForgetContexts notes that all execution contexts were destroyed.
func (r *Realm) ForgetContexts() { r.takeHelpers() }

func (r *Realm) takeHelpers() map[int]*helper {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.helpers
	r.helpers, r.mainContext = map[int]*helper{}, 0
	return taken
}

// Uninstall removes the helper, with all it holds, and the binding from every
// context. It waits until the runtime has done so, or ctx ends.
func (r *Realm) Uninstall(ctx context.Context) {
	helpers := r.takeHelpers()
	var replies []backend.Pending
	for id := range helpers {
		replies = append(replies, r.runtime.Evaluate(backend.Evaluation{Context: id, Code: r.UninstallScript()}))
	}
	replies = append(replies, r.runtime.RemoveBinding(r.Binding()))
	// A context that has gone meanwhile has nothing left to remove.
	_ = backend.WaitAll(ctx, replies...)
}

// ReleasePause frees what was obtained during the current pause, whose Refs are
// stale from now on. It does not wait, and sends nothing if nothing is held.
func (r *Realm) ReleasePause() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pause++
	clear(r.declared)
	for id, h := range r.helpers {
		if h.clocking.Load() {
			r.runtime.Evaluate(backend.Evaluation{Context: id, Code: r.global + ".resuming()" + backend.OwnScript})
		}
		if h.holding.Swap(false) {
			r.runtime.Evaluate(backend.Evaluation{Context: id, Code: r.global + ".release()" + backend.OwnScript})
		}
	}
}
