package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/cost"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/engine/stepping"
	"stepgate/adapter/internal/engine/unedited"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// TypeWorker is the Type of a thread that has no document, and belongs to its Parent.
const TypeWorker = "worker"

// TargetSpec describes a thread that a host has found.
type TargetSpec struct {
	Backend backend.Backend
	Host    ThreadHost
	// Name is the id by which clients address the target, unless it is the root.
	Name string
	// Type is a label for clients, such as "page" or "worker".
	Type string
	// RuntimeID is the runtime's own id of the target.
	RuntimeID string
	// Parent is the target that a worker or an iframe belongs to.
	Parent *Target
	// Process is set for the main thread of a process.
	Process bool
	// Tool is set for a launched process that only serves the program, as wrangler serves a Worker.
	// Its debugger stays off until a point may be in it. Its Host must be a TextWatcher.
	Tool bool
	// Traits is for a thread of another runtime than the session's. Adopt fills it in otherwise.
	Traits *Traits
}

// Target is one thread of JavaScript: a page, an iframe, a worker or a process.
type Target struct {
	TargetSpec
	Session *Session
	Scripts *scripts.Set
	Realm   *values.Realm
	// Thread is the target's number in its session, from 1.
	Thread int
	// Ready is closed once the target's debugger is set up.
	Ready chan struct{}

	// ctx ends with the target.
	ctx        context.Context
	cancel     context.CancelFunc
	isRoot     atomic.Bool
	finishing  atomic.Bool
	binder     *binding.Binder
	guide      *stepping.Guide
	reconciler reconciler
	// startDebugger turns the debugger on, once, unless the session has NoDebugger. Call it before anything else of the debugger.
	startDebugger func() backend.Pending
	// bill is what the current halt costs the points that looked at it.
	bill atomic.Pointer[cost.Bill[*Point]]
	// lateRecord hands over the record of a condition that is evaluated during a halt.
	lateRecord atomic.Pointer[Record]

	// The rest is guarded by Session.mu.
	url, title string
	control    control
	waiting    waiting
	throws     throws
	compiling  compiling
	watch      watch
	// modulesHeld estimates how many ES modules are parsed, and will be held when they run.
	modulesHeld int
	// printing belongs to the last console entry with objects. Only the reader uses it.
	printing *values.Printed
	// signalling holds the breakpoints that were given to SignalAt. They stay, since a halt may follow their removal.
	signalling map[backend.BreakpointID]bool
	// pinnedLogs counts the console calls whose arguments the runtime keeps alive for us.
	pinnedLogs int
	// freeingLogs is set while their release is due.
	freeingLogs bool
	// bindings holds the handlers that NewBinding has named.
	bindings map[string]func(payload string)
}

// ID returns the name by which clients address the target, which is empty for the root.
func (t *Target) ID() protocol.TargetID {
	if t.isRoot.Load() {
		return ""
	}
	return protocol.TargetID(t.Name)
}

// IsWorker reports whether the target is any kind of worker or worklet, and so has no document.
func (t *Target) IsWorker() bool { return strings.Contains(t.Type, "work") }

// Describe returns the target's current URL and title.
func (t *Target) Describe() (url, title string) {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	return t.url, t.title
}

// Redescribe changes what Describe returns.
func (t *Target) Redescribe(url, title string) {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	t.url, t.title = url, title
}

// Context ends when the target does.
func (t *Target) Context() context.Context { return t.ctx }

// Adopt makes a target of a thread and starts its debugger. A thread that waits for
// one stays held until LetRun. Adopt may run on a reader, and returns nil once the session is closing.
func (s *Session) Adopt(spec TargetSpec, url, title string, root bool) *Target {
	front := unedited.Over(spec.Backend)
	spec.Backend = front
	spec.Traits = cmp.Or(spec.Traits, &s.Traits)
	t := &Target{
		TargetSpec: spec, Session: s, Realm: values.NewRealm(spec.Backend, s.global), Ready: make(chan struct{}),
		reconciler: reconciler{jobs: make(chan func())}, url: url, title: title, bindings: map[string]func(string){},
	}
	if t.startDebugger = sync.OnceValue(spec.Backend.EnableDebugger); s.options.NoDebugger {
		t.startDebugger = sync.OnceValue(spec.Backend.Enable)
	}
	t.compiling.unedited = front
	t.Realm.Strict = t.Traits.InheritsStrictMode
	t.Scripts = s.Project.NewSet(thread{spec.Backend, t}, &t.Traits.Traits)
	s.mu.Lock()
	if s.closing || s.end != nil {
		s.mu.Unlock()
		return nil
	}
	t.ctx, t.cancel = context.WithCancel(s.ctx)
	s.lastThread++
	t.Thread = s.lastThread
	t.binder = s.binding.NewBinder(thread{spec.Backend, t}, t.Thread)
	t.guide = stepping.NewGuide(spec.Backend, t.Traits.Internal, func(script *scripts.Script) iter.Seq[scripts.Position] { return maps.Keys(t.binder.In(script)) })
	if s.targets = append(s.targets, t); !t.Tool {
		s.runtimes[t.Traits.Runtime.Name] = t.Traits.Runtime
	}
	if root {
		s.dethrone()
		s.root = t
		t.isRoot.Store(true)
	}
	s.events.Add(TargetStarted{t})
	follower := s.follower
	s.unlockAndAnnounce()

	stopListening := t.Backend.Listen(t.apply)
	if s.options.Prepare != nil {
		s.options.Prepare(t)
	}
	enabled := t.Backend.Enable()
	settle := t.Host.Adopted(t)
	if _, watches := t.Host.(TextWatcher); !s.options.NoDebugger && (!watches || !s.options.LazyDebugger) && !t.Tool {
		enabled = t.startDebugger()
	}
	s.Spawn(func() {
		if settle != nil {
			settle()
		}
		t.serve()
	})
	if follower != nil {
		follower.Starting(t)
	}
	s.Spawn(func() {
		_ = enabled.Wait(t.ctx)
		close(t.Ready)
		select {
		case <-t.Backend.Done():
		case <-t.ctx.Done():
		}
		stopListening()
		t.Forget()
	})
	return t
}

// LetRun releases a target that waits for its debugger, once the clients are
// configured and their breakpoints can be caught. It does not wait.
func (t *Target) LetRun() {
	t.Session.Spawn(func() {
		select {
		case <-t.Session.released:
			// This must not wait for Ready: a sandboxed iframe answers nothing until it runs.
			t.reconcile()
			t.inTurn(t.ctx, func() { t.reconciler.started = true })
			t.Backend.Run()
		case <-t.ctx.Done():
		}
	})
}

// Restarted is LetRun for a thread that has been started anew on the same connection, without the helper.
func (t *Target) Restarted() {
	t.Session.Spawn(func() {
		t.inTurn(t.ctx, func() { t.reconciler.settings.preinstalled = false })
		t.LetRun()
	})
}

// Finishing is for a target whose code has ended, and that answers until its host hangs up.
func (t *Target) Finishing() {
	t.finishing.Store(true)
	// The last scripts may explain a breakpoint that never bound.
	t.explainLate()
	t.reconcile()
	t.releasePoints(t.ctx)
	t.Session.mu.Lock()
	f := t.Session.follower
	t.Session.mu.Unlock()
	if f != nil {
		f.Leaving(t)
	}
}

// Withdraw ends the target for us, and leaves it running without our breakpoints. It
// does not wait for that. The host then takes out the helper, and whatever it has put in itself.
func (t *Target) Withdraw(ctx context.Context) {
	t.releasePoints(ctx)
	// A job under way could install the helper again after it was removed.
	t.inTurn(ctx, func() { t.binder.RemoveFragile(ctx); t.cancel() })
	t.cancel()
	t.Backend.DisableDebugger()
	t.Backend.Run()
}

// Forget removes a target that has ended, as happens by itself soon after its connection has. It may be called twice.
func (t *Target) Forget() {
	t.Session.mu.Lock()
	defer t.Session.unlockAndAnnounce()
	t.forget()
}

// forget needs Session.mu.
func (t *Target) forget() {
	s := t.Session
	at := slices.Index(s.targets, t)
	if at < 0 {
		return
	}
	s.targets = slices.Delete(s.targets, at, at+1)
	t.cancel()
	s.points.lostRecords = s.points.lostRecords || t.compiling.realms.KeepRecords()
	t.decide(runcontrol.Ended{}, &outcome{})
	s.points.retire(t.binder.Close())
	s.events.Add(TargetEnded{t})
}

// apply records one event. It runs on the connection's reader, in wire order,
// and must not wait for a reply.
func (t *Target) apply(event backend.Event) {
	switch event := event.(type) {
	case *backend.BindingCalled:
		t.bindingCalled(event)
	case *backend.Script:
		t.scriptAnnounced(event)
	case *backend.Halt:
		t.halted(event)
	case *backend.Resumed:
		t.drive(runcontrol.Resumed{}, nil)
		if bill := t.bill.Swap(nil); bill != nil {
			bill.Charge(func(p *Point, took time.Duration) { p.spend(took, true) })
		}
	case *backend.ConsoleCall:
		t.consoleCalled(event)
	case *backend.Uncaught:
		t.uncaught(event)
	case *backend.ContextDestroyed:
		t.Realm.ForgetContext(event.Context)
		t.contextsGone(func(id int) bool { return id == event.Context })
	case *backend.ContextsCleared:
		t.Realm.ForgetContexts()
		t.contextsGone(func(int) bool { return true })
		t.drive(runcontrol.Resumed{}, nil)
	}
}

func (t *Target) scriptAnnounced(announced *backend.Script) {
	s := t.Session
	note, isDraft := t.recognise(announced)
	if isDraft {
		return
	}
	if done, ok := note.(*rewriting); ok {
		t.compiling.unedited.Add(announced, done.table)
		// This also turns off the points that have been removed since.
		if _, ahead := t.Host.(Interceptor); ahead {
			t.compiling.realms.Adopt(t.Backend, s.global, announced.Context)
		}
	}
	script, dropped := t.Scripts.AddRewritten(*announced, note)
	t.binder.ScriptsDropped(dropped)
	if script.Internal() {
		return
	}
	t.binder.ScriptAdded(script)
	t.noteEvaluated(script)
	if script.Module {
		s.mu.Lock()
		if t.modulesHeld++; t.Traits.LoaderCatchesThrows {
			t.throws.left = maxCaughtThrows
		}
		s.mu.Unlock()
	}
	if !s.binding.Empty() {
		t.reconcileSoon()
	}
}

// NewBinding names a binding for the caller to add to contexts. handle gets the payload of each call, on the reader.
func (t *Target) NewBinding(handle func(payload string)) (name string, unbind func()) {
	s := t.Session
	name = s.global + rand.Text()[:6]
	s.mu.Lock()
	defer s.mu.Unlock()
	t.bindings[name] = handle
	return name, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(t.bindings, name)
		t.Backend.RemoveBinding(name)
	}
}

func (t *Target) bindingCalled(call *backend.BindingCalled) {
	if call.Name == t.Realm.Binding() {
		t.reported(call.Payload, call.Context)
		return
	}
	t.Session.mu.Lock()
	handle := t.bindings[call.Name]
	t.Session.mu.Unlock()
	if handle != nil {
		handle(call.Payload)
	}
}
