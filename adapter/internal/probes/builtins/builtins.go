// Package builtins hears of the calls of a runtime's own functions, such as fetch, through a
// breakpoint at their start. Nothing is wrapped, so the program cannot tell, and no result is seen.
package builtins

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/snippet"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
	"stepgate/logpoints"
)

// MaxArguments bounds those that are read of a call.
const MaxArguments = 6

// builtIn matches the global functions that programs call, the methods of well-known globals, and those of Node's modules.
var builtIn = snippet.Pattern(`^(fetch|(set|clear)(Timeout|Interval|Immediate)|queueMicrotask|(request|cancel)(AnimationFrame|IdleCallback)|structuredClone|alert|confirm|prompt|atob|btoa` +
	`|(globalThis|window|document|history|navigator|localStorage|sessionStorage|console|process|crypto|performance|JSON|Math|Date|Object|Promise|Buffer` +
	`|(EventTarget|XMLHttpRequest|WebSocket|Element|Storage)\.prototype|node:[a-z_/]+)(\.[A-Za-z_$][\w$]*)+)$`)

// Names reports whether a function's name may be a built-in's.
func Names(name string) bool { return builtIn().MatchString(name) }

// Tap is one probe's breakpoints on a built-in.
type Tap struct {
	probe protocol.Probe
	name  string
	// key names the mark of a realm that has the breakpoint, as a JavaScript string.
	key string

	// mu guards the rest.
	mu sync.Mutex
	// ids has each session's signal, and the id under which the runtime's own calls are counted.
	ids     map[*engine.Session]func() (call, ignored int)
	realms  []debuggee.Realm
	set     map[*engine.Target][]backend.BreakpointID
	left    bool
	placed  bool
	problem string
}

// New returns the tap for a probe whose function has that name, for which Names holds.
func New(probe protocol.Probe, name string) *Tap {
	return &Tap{
		probe: probe, name: name, key: fmt.Sprintf(`"%d"`, debuggee.NewKey()),
		ids: map[*engine.Session]func() (int, int){}, set: map[*engine.Target][]backend.BreakpointID{},
	}
}

// Arm has a point's sink given each call. The values are the number of arguments, MaxArguments of them, and the probe's own.
func (t *Tap) Arm(s *engine.Session, point *engine.Point, called engine.Sink) {
	t.ids[s] = sync.OnceValues(func() (int, int) {
		return s.AddSignal(point, called), s.AddReporter(point, func(context.Context, engine.Record) {})
	})
}

// Plan returns a capture at the start of a source, which sets the breakpoint. Chrome could not while it holds the script.
func (t *Tap) Plan(ctx context.Context, source *scripts.Source) ([]engine.Capture, error) {
	starts, r := source.TopLevel(ctx), debuggee.RealmOf(source.Script)
	if len(starts) == 0 {
		return nil, nil
	}
	stops, err := source.Script.StopsBetween(ctx, starts[0], source.Script.PastEnd(), false)
	first := slices.IndexFunc(stops, func(stop backend.Stop) bool {
		return !(scripts.Spot{Script: source.Script, At: stop.At}).InAnyFunction(ctx)
	})
	if first < 0 {
		return nil, err
	}
	r.Target.Realm.StartInstall(r.ID)
	return []engine.Capture{{At: stops[first].At, When: "!" + t.mark(r), Stop: true, Sink: func(ctx context.Context, record engine.Record) {
		if record.Halt != nil {
			t.Place(ctx, r)
		}
	}}}, nil
}

func (t *Tap) mark(r debuggee.Realm) string { return r.Kit() + ".open[" + t.key + "]" }

func (t *Tap) function(r debuggee.Realm) string {
	switch root, member, _ := strings.Cut(t.name, "."); {
	case strings.HasPrefix(root, "node:"):
		return fmt.Sprintf("%s.builtin(%s).%s", r.Kit(), values.Literal(root), member)
	case root == "localStorage":
		// Node prints a warning when its own is read.
		return "globalThis.document&&" + t.name
	}
	return "globalThis." + t.name
}

// condition holds only in a realm that is marked, and so only once the engine knows the breakpoint.
func (t *Tap) condition(r debuggee.Realm, native bool) string {
	global := r.Target.Session.Global()
	call, ignored := t.ids[r.Target.Session]()
	reads, frames := []string{"arguments.length"}, 2
	for i := range MaxArguments {
		reads = append(reads, fmt.Sprintf("arguments[%d]", i))
	}
	if native {
		frames = 1
	}
	hit := logpoints.Condition(global, []logpoints.Part{{ID: call, When: t.probe.When, Values: append(reads, t.probe.Values...), Pause: true, Timed: true, Completes: true}})
	return fmt.Sprintf("if(typeof %[1]s==='undefined'||!%[2]s)false;else if(!%[3]s.calledByProgram(%[4]d)){%[1]s.s();%[1]s.f(%[5]d);false}else{%[6]s}", global, t.mark(r), r.Kit(), frames, ignored, hit)
}

// Place sets the breakpoint on a realm's function.
func (t *Tap) Place(ctx context.Context, r debuggee.Realm) {
	group := "stepgate-builtin-" + t.key
	defer r.Release(group)
	// A test runner's context borrows the main one's functions, and a condition runs where its function was made.
	realms := []debuggee.Realm{r, {Target: r.Target}}
	for _, one := range realms {
		if one.Install(ctx) != nil {
			return
		}
	}
	var id backend.BreakpointID
	function, err := r.Evaluate(ctx, t.function(r), group)
	if err == nil && function.Type != "function" {
		err = fmt.Errorf("it is %s", values.Preview(function))
	} else if err == nil {
		id, err = r.Target.Backend.BreakOnCall(function.ObjectID, t.condition(r, strings.Contains(function.Description, "[native code]"))).Result(ctx)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case err != nil:
		t.problem = fmt.Sprintf("the built-in %s cannot be traced: %v", t.name, err)
	case t.left:
		r.Target.Backend.RemoveBreakpoint(id)
	default:
		r.Target.SignalAt(id)
		t.set[r.Target], t.placed = append(t.set[r.Target], id), true
	}
	for _, one := range realms {
		if !t.left {
			one.Send(t.mark(one)+"=true", "")
		}
		if !slices.Contains(t.realms, one) {
			t.realms = append(t.realms, one)
		}
	}
}

// Placed reports whether the breakpoint has been set anywhere, and if not why, where that was tried.
func (t *Tap) Placed() (placed bool, problem string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.placed, t.problem
}

// Close keeps any more breakpoints from being set.
func (t *Tap) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.left = true
}

// Leave takes the breakpoints out of a target.
func (t *Tap) Leave(ctx context.Context, target *engine.Target) {
	var replies []backend.Pending
	t.mu.Lock()
	for _, id := range t.set[target] {
		replies = append(replies, target.Backend.RemoveBreakpoint(id))
	}
	delete(t.set, target)
	for _, r := range t.realms {
		if r.Target == target {
			replies = append(replies, r.Send("delete "+t.mark(r), ""))
		}
	}
	t.mu.Unlock()
	// A realm that has gone has nothing left to remove.
	_ = backend.WaitAll(ctx, replies...)
}
