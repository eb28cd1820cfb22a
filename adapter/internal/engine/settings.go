package engine

import (
	"context"
	"slices"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/rewrite"
)

// settings is what a target's debugger has been told, besides breakpoints.
// Each slows the program down, so each is on only while something needs it.
type settings struct {
	throws      backend.Throws
	asyncStacks bool
	// asyncPutOff is set while async stacks wait for the first halt.
	asyncPutOff bool
	// hold is the call that has each new script held, or nil.
	hold         backend.Reply[backend.BreakpointID]
	preinstalled bool
	intercepting bool
	// words is what the points' scripts have in them, and wordsVersion what that was made from.
	words        []string
	wordsVersion int
	// hooked is what a ModuleHolder looks for.
	hooked []string
	// watched is what a TextWatcher has been told. watching says that it stands in for the hold and the hooks.
	watched  TextWish
	watching bool
	// tooEarly is set while the ModuleHolder has yet to take its words.
	tooEarly bool
}

const (
	// asyncStackDepth is how many awaits, timers and callbacks a stack continues across.
	asyncStackDepth = 32
	// settingsWait bounds the wait for a target that is blocked, as a parent in
	// spawnSync is. It applies the settings, in order, when it can.
	settingsWait = 500 * time.Millisecond
)

// wantedWords fills in words, and returns those of the entry. It needs Session.mu.
func (t *Target) wantedWords(want *settings) (entry []string) {
	s := t.Session
	// An override may give any source the name of a breakpoint's file.
	widened := func(words []string) []string {
		if len(words) > 0 && len(s.options.Files.Overrides) > 0 {
			return []string{""}
		}
		return words
	}
	if version := s.binding.Version(); version != want.wordsVersion {
		want.words, want.wordsVersion = widened(s.binding.Words()), version
	}
	return widened(s.entryFor(t).words())
}

// wantedSettings returns what the settings should be, and whether new scripts should be held and the debugger be on.
func (t *Target) wantedSettings(have settings) (want settings, hold, debugger bool) {
	s := t.Session
	s.mu.Lock()
	defer s.mu.Unlock()
	want = have
	if want.watched.OwnOnly = t.Tool && s.entryFor(t) == nil && !s.binding.InDependency(); t.rests(want) {
		t.wantedWords(&want)
		return want, false, false
	}
	if want.throws = s.throwsWanted(); want.throws == backend.UncaughtThrows && t.throws.left > 0 {
		want.throws = backend.AllThrows
	}
	t.throws.everWatched = t.throws.everWatched || want.throws != backend.NoThrows
	entry := s.entryFor(t)
	if want.hooked = t.wantedWords(&want); !have.watching {
		want.hooked = slices.Concat(want.words, want.hooked)
	}

	// In Node, async stacks turn on async_hooks, which slows every promise.
	state := t.control.state
	want.asyncStacks = t.Traits.CheapAsyncStacks || s.points.stopping > 0 || len(s.exceptions) > 0 || entry != nil || state.Pause > 0
	// Loading a graph of ES modules is all promises, and all the runtime's own. So a
	// process that has run nothing yet is held at its first script, and pays from there.
	untouched := have.asyncPutOff || s.Launched && t.Scripts.Newest() == nil && (len(have.words)+len(have.hooked) == 0 || have.tooEarly)
	want.asyncPutOff = want.asyncStacks && !have.asyncStacks && t.Process && untouched && state.Halt == 0 && !t.watch.ranCode && len(want.words)+len(want.hooked) > 0
	want.asyncStacks = want.asyncStacks && !want.asyncPutOff

	hold = !s.binding.Empty() && (!have.watching || want.asyncPutOff || t.watch.holdsNext || t.watch.holdsAll) || entry != nil
	// A module is also held until its throws are watched.
	hold = hold || want.throws == backend.UncaughtThrows && t.Traits.LoaderCatchesThrows
	debugger = hold || want.asyncStacks || want.throws != backend.NoThrows || !have.watching || s.eager || s.points.all > s.points.compilers
	return want, hold, debugger
}

// rests reports whether a Tool still needs nothing of a debugger. Once it has, it always does. It needs Session.mu.
func (t *Target) rests(want settings) bool {
	unseen := !want.watching && !t.Session.binding.Empty()
	t.watch.woken = t.watch.woken || !want.watched.OwnOnly || unseen || t.control.state.Pause > 0
	return !t.watch.woken
}

// applySettings runs on the reconciler.
func (t *Target) applySettings() {
	t.startWatching()
	have := t.reconciler.settings
	want, hold, debugger := t.wantedSettings(have)

	var calls []backend.Pending
	if debugger {
		t.startDebugger()
	}
	want.watched = TextWish{Words: want.words, First: want.asyncPutOff, Rewrites: t.Session.Compiles(), OwnOnly: want.watched.OwnOnly}
	if host, ok := t.Host.(TextWatcher); ok && !want.watched.equal(have.watched) {
		calls = append(calls, host.WatchTexts(want.watched)...)
	}
	if want.throws != have.throws {
		call := t.Backend.HaltOnThrows(want.throws)
		t.throws.lastCall.Store(&call)
		calls = append(calls, call)
	}
	if want.asyncStacks != have.asyncStacks {
		depth := 0
		if want.asyncStacks {
			depth = asyncStackDepth
		}
		calls = append(calls, t.Backend.SetAsyncDepth(depth))
	}
	if host, ok := t.Host.(Preinstaller); ok && hold && !have.preinstalled {
		want.preinstalled = true
		calls = append(calls, host.Preinstall())
	}
	if host, ok := t.Host.(Interceptor); ok && want.preinstalled && !have.intercepting && t.Session.Compiles() {
		want.intercepting = true
		calls = append(calls, host.InterceptScripts(rewrite.Prelude(rewrite.Names{Global: t.Session.global, Signal: SignalName}))...)
	}
	switch {
	case hold && have.hold == nil:
		want.hold = t.Backend.HoldScripts()
		calls = append(calls, want.hold)
	case !hold && have.hold != nil:
		want.hold = nil
		calls = append(calls, t.removeBreakpointOf(have.hold))
	}
	if host, ok := t.Host.(ModuleHolder); ok && (have.tooEarly || !slices.Equal(want.hooked, have.hooked)) {
		var more []backend.Pending
		more, want.tooEarly = host.HoldModules(t.ctx, want.hooked, want.asyncPutOff)
		calls = append(calls, more...)
	}
	if host, ok := t.Host.(NameHolder); ok && !slices.Equal(want.hooked, have.hooked) {
		calls = append(calls, host.HoldNamed(want.hooked))
	}
	t.reconciler.settings = want

	if len(calls) > 0 {
		ctx, cancel := context.WithTimeout(t.ctx, settingsWait)
		defer cancel()
		_ = backend.WaitAll(ctx, calls...)
	}
}

// releaseBound spares the modules that are parsed, and so were bound during
// this hold, a hold of their own. Node parses a whole graph of ES modules before
// it runs the first, and V8 marks each for a hold as it is parsed: setting the
// breakpoint anew drops those marks, and still catches every later script.
// A runtime that took the call only once it runs again would miss the next one.
func (t *Target) releaseBound(h *halt) {
	s := t.Session
	if !t.Traits.EvaluatesWhileHeld || h.modulesHeld < 2 {
		return
	}
	t.inTurn(t.ctx, func() {
		have := &t.reconciler.settings
		s.mu.Lock()
		// The entry is found by holding each module in turn.
		release := have.hold != nil && s.entryFor(t) == nil && !t.binder.HasUnboundScripts()
		if release {
			t.modulesHeld = 0
		}
		s.mu.Unlock()
		if release {
			t.removeBreakpointOf(have.hold)
			have.hold = t.Backend.HoldScripts()
		}
	})
}

// removeBreakpointOf removes the breakpoint that an earlier call set.
func (t *Target) removeBreakpointOf(set backend.Reply[backend.BreakpointID]) backend.Pending {
	id, _ := set.Result(t.ctx) // Removing none does nothing.
	return t.Backend.RemoveBreakpoint(id)
}
