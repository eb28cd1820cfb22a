package engine

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"github.com/chromedp/cdproto/runtime"
	"go.uber.org/zap"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// The types of Node's targets. A browser's have CDP's names.
const (
	TypeProcess = "node"
	TypeWorker  = "worker"
)

// Target is one thread of JavaScript: a page, an iframe, a worker or a Node process.
type Target struct {
	Session *Session
	CDP     *cdp.Session
	Realm   *values.Realm
	// Thread is the target's number in its session, from 1.
	Thread int
	// Type is CDP's, such as "page" or "service_worker".
	Type string
	// RuntimeID is the runtime's own id of the target.
	RuntimeID string
	// Parent is the target that a worker or an iframe belongs to.
	Parent *Target
	// Ready is closed once the target's debugger is set up.
	Ready chan struct{}

	name   string
	isRoot atomic.Bool
	// exceptionsSet is the last call that told V8 which throws to halt at.
	exceptionsSet atomic.Pointer[cdp.Reply]
	// ctx ends with the target.
	ctx    context.Context
	cancel context.CancelFunc
	binder binder

	// The rest is guarded by Session.mu.
	url, title string
	scripts    scriptSet
	documents  documents
	// halt is V8's current pause, and pause its public face if clients were told of it.
	halt  *halt
	pause *Pause
	// passed holds the breakpoints whose condition was true since the last halt.
	passed []int
	// heard holds the reports of probes that halt, since the last halt.
	heard []heard
	step  *step
	// approach is set on the way from an early module hook to its place.
	approach *approach
	// throwsLeft counts down from maxCaughtThrows.
	throwsLeft int
	// watchedThrows stays set once V8 was asked to halt at throws, since such a halt may be under way when that ends.
	watchedThrows bool
	// lastUncaught is the text of the last error that was judged uncaught.
	lastUncaught string
	// pauseWanted is set from a client's pause request until the next visible pause.
	pauseWanted bool
	// pauseRequests numbers those requests.
	pauseRequests int
	// pauseDetours counts the steps that were taken to get such a pause out of Node's internals.
	pauseDetours int
	everPaused   bool
	everHalted   bool
	skipping     skipping
	// pinnedLogs counts the console calls whose arguments V8 keeps alive for us.
	pinnedLogs int
	// freeingLogs is set while their release is due.
	freeingLogs bool

	// These belong to the connection's reader: see isRepeat.
	awaitsNodesText bool
	nodeRepeatsAs   string
}

// targetInfo describes a target that is about to be adopted.
type targetInfo struct {
	name, kind, runtimeID, url, title string
	parent                            *Target
}

// ID returns the name by which clients address the target, which is empty for the root.
func (t *Target) ID() protocol.TargetID {
	if t.isRoot.Load() {
		return ""
	}
	return protocol.TargetID(t.name)
}

// Describe returns the target's current URL and title.
func (t *Target) Describe() (url, title string) {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	return t.url, t.title
}

// Context ends when the target does.
func (t *Target) Context() context.Context { return t.ctx }

// maxScriptCacheBytes bounds the text of collected scripts that V8 keeps for us in the debuggee.
const maxScriptCacheBytes = 1 << 20

// adopt makes a target of a CDP session and starts its debugger. It may run on
// a connection's reader. It returns nil once the session is closing.
func (s *Session) adopt(session *cdp.Session, info targetInfo, root bool) *Target {
	t := &Target{
		Session: s, CDP: session, Realm: values.NewRealm(session, s.global),
		Type: info.kind, RuntimeID: info.runtimeID, Parent: info.parent, Ready: make(chan struct{}),
		name: info.name, url: info.url, title: info.title, scripts: newScriptSet(), binder: newBinder(),
		documents: documents{byFrame: map[string]document{}},
	}
	s.mu.Lock()
	if s.closing || s.end != nil {
		s.mu.Unlock()
		return nil
	}
	t.ctx, t.cancel = context.WithCancel(s.ctx)
	s.lastThread++
	t.Thread = s.lastThread
	s.targets = append(s.targets, t)
	if root {
		s.setRoot(t)
	}
	s.options.Observe(TargetStarted{t})
	follower := s.follower
	s.mu.Unlock()

	stopListening := session.Listen(t.apply)
	if s.options.Prepare != nil {
		s.options.Prepare(t)
	}
	t.followDocuments()
	// V8 passes over a script only if every debugger that is on says so, and another stepgate may be running one of ours.
	t.sendBlackboxPatterns(false)
	enabled := session.Send("Runtime.enable", nil)
	settleStacks := t.guardStacks()
	if !s.options.NoDebugger {
		enabled = session.Send("Debugger.enable", cdp.Params{"maxScriptsCacheSize": maxScriptCacheBytes})
	}
	if follower != nil {
		follower.Starting(t)
	}
	s.spawn(func() {
		settleStacks()
		_ = enabled.Wait(t.ctx, nil)
		close(t.Ready)
		select {
		case <-session.Done():
		case <-t.ctx.Done():
		}
		stopListening()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.forget(t)
	})
	return t
}

// setRoot needs Session.mu.
func (s *Session) setRoot(t *Target) {
	if s.root != nil {
		s.root.isRoot.Store(false)
	}
	s.root = t
	t.isRoot.Store(true)
}

// letRun releases a target that waits for its debugger, once the clients are
// configured and their breakpoints can be caught.
func (t *Target) letRun() {
	select {
	case <-t.Session.released:
	case <-t.ctx.Done():
		return
	}
	<-t.Ready
	t.reconcile()
	t.CDP.Send("Runtime.runIfWaitingForDebugger", nil)
}

// forget removes a target that has ended. It needs Session.mu, and may be called twice.
func (s *Session) forget(t *Target) {
	at := slices.Index(s.targets, t)
	if at < 0 {
		return
	}
	s.targets = slices.Delete(s.targets, at, at+1)
	t.cancel()
	t.endPause()
	s.breakpoints.unbind(func(script *Script) bool { return script.Target == t })
	s.options.Observe(TargetEnded{t})
}

// withdraw leaves the target as we found it: running, without our breakpoints and globals.
func (t *Target) withdraw(ctx context.Context) {
	t.releaseProbes(ctx)
	// A reconciliation under way could install the helper again after it was removed.
	if t.binder.acquire(ctx) {
		defer t.binder.release()
	}
	t.cancel()
	t.CDP.Send("Debugger.disable", nil)
	t.CDP.Send("Runtime.runIfWaitingForDebugger", nil)
	if t.Session.Kind == protocol.KindNode {
		exitJS.call(t.CDP, "undoAll", t.Session.global)
	}
	t.uninstallAhead()
	t.Realm.Uninstall(ctx)
	_ = t.CDP.Call(ctx, "Runtime.disable", nil, nil)
}

// apply records one event. It runs on the connection's reader, in wire order,
// and must not wait for a reply.
func (t *Target) apply(event cdp.Event) {
	switch event.Method {
	case "Runtime.bindingCalled":
		on(t, event, t.bindingCalled)
	case "Debugger.scriptParsed":
		// Older runtimes give WebAssembly a field in a form that no longer decodes.
		if !bytes.Contains(event.Params, []byte(`"scriptLanguage":"WebAssembly"`)) {
			on(t, event, t.scriptParsed)
		}
	case "Debugger.paused":
		on(t, event, t.halted)
	case "Debugger.resumed":
		t.Session.mu.Lock()
		t.halt = nil
		t.endPause()
		t.Session.mu.Unlock()
	case "Page.frameNavigated", "Page.navigatedWithinDocument", "Page.frameDetached":
		t.documentChanged(event)
	case "Runtime.consoleAPICalled":
		on(t, event, t.consoleCalled)
	case "Runtime.exceptionThrown":
		on(t, event, t.exceptionThrown)
	case "Runtime.executionContextDestroyed":
		on(t, event, func(destroyed *struct{ ExecutionContextID runtime.ExecutionContextID }) {
			id := int(destroyed.ExecutionContextID)
			// CDP has deprecated this field. Without it, 0 would name the scripts that have no context.
			if id == 0 {
				return
			}
			t.Realm.ForgetContext(id)
			t.dropScripts(func(script *Script) bool { return script.contextID == id })
		})
	case "Runtime.executionContextsCleared":
		t.Realm.ForgetContexts()
		t.dropScripts(func(*Script) bool { return true })
	}
}

// on decodes an event for its handler.
func on[Params any](t *Target, event cdp.Event, handle func(*Params)) {
	var params Params
	if err := cdp.Decode(event.Params, &params); err != nil {
		t.Session.options.Logger.Warn("undecodable event", zap.String("method", event.Method), zap.Error(err))
		return
	}
	handle(&params)
}
