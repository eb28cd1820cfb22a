package engine

import (
	"context"
	"slices"
	"time"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/protocol"
)

// settings is what a target's debugger has been told, besides breakpoints.
// Each slows the program down, so each is on only while something needs it.
type settings struct {
	exceptions  string
	asyncStacks bool
	// asyncPutOff is set while async stacks wait for the first halt.
	asyncPutOff bool
	// holdID names the instrumentation breakpoint that holds each new script.
	holdID         *cdp.Reply
	installedAhead bool
	// words is what the module filter looks for, and wordsVersion what it was made from.
	words        []string
	wordsVersion wordsVersion
	hooks        moduleHooks
}

type wordsVersion struct {
	breakpoints int
	entry       *Entry
}

const (
	// asyncStackDepth is how many awaits, timers and callbacks a stack continues across.
	asyncStackDepth = 32
	// settingsWait bounds the wait for a target that is blocked, as a parent in
	// spawnSync is. It applies the settings, in order, when it can.
	settingsWait = 500 * time.Millisecond
)

// applySettings needs the binder's turn.
func (t *Target) applySettings() {
	s, have := t.Session, &t.binder.settings
	s.mu.Lock()
	exceptions := s.exceptionState()
	if exceptions == exceptionsUncaught && t.watchesModules() {
		exceptions = exceptionsAll
	}
	t.watchedThrows = t.watchedThrows || exceptions != ""
	entry := s.entryFor(t)
	// A module is also held until its throws are watched.
	hold := !s.breakpoints.empty() || entry != nil || exceptions == exceptionsUncaught && s.Kind == protocol.KindNode
	// In Node, async stacks turn on async_hooks, which slows every promise.
	asyncStacks := s.Kind == protocol.KindBrowser || s.breakpoints.pausing > 0 || len(s.exceptions) > 0 || entry != nil || t.everPaused
	version := wordsVersion{s.breakpoints.version, entry}
	words := have.words
	if version != have.wordsVersion {
		words = append(s.breakpoints.words(), entry.words()...)
		if len(words) > 0 && len(s.options.Files.Overrides) > 0 {
			// An override may give any source the name of a breakpoint's file.
			words = []string{""}
		}
	}
	// Loading a graph of ES modules is all promises, and all Node's own. So a
	// process that has run nothing yet is held at its first script, and pays from there.
	untouched := have.asyncPutOff || s.Launched && len(t.scripts.inOrder) == 0 && have.hooks.set == nil
	have.asyncPutOff = asyncStacks && !have.asyncStacks && t.Type == TypeProcess && untouched && !t.everHalted && len(words) > 0
	asyncStacks = asyncStacks && !have.asyncPutOff
	s.mu.Unlock()

	var replies []*cdp.Reply
	if exceptions != have.exceptions {
		state := exceptions
		if state == "" {
			state = "none"
		}
		reply := t.CDP.Send("Debugger.setPauseOnExceptions", cdp.Params{"state": state})
		t.exceptionsSet.Store(reply)
		replies = append(replies, reply)
	}
	if asyncStacks != have.asyncStacks {
		depth := 0
		if asyncStacks {
			depth = asyncStackDepth
		}
		replies = append(replies, t.CDP.Send("Debugger.setAsyncCallStackDepth", cdp.Params{"maxDepth": depth}))
	}
	if hold {
		replies = append(replies, t.installAhead()...)
	}
	switch {
	case hold && have.holdID == nil:
		have.holdID = t.holdNewScripts()
		replies = append(replies, have.holdID)
	case !hold && have.holdID != nil:
		replies = append(replies, t.removeBreakpointOf(have.holdID))
		have.holdID = nil
	}
	if s.Kind == protocol.KindNode && (have.hooks.tooEarly || !slices.Equal(words, have.words)) {
		replies = append(replies, t.holdModules(words)...)
	}
	have.exceptions, have.asyncStacks, have.words, have.wordsVersion = exceptions, asyncStacks, words, version

	if len(replies) > 0 {
		ctx, cancel := context.WithTimeout(t.ctx, settingsWait)
		defer cancel()
		_ = cdp.WaitAll(ctx, replies...)
	}
}

func (t *Target) holdNewScripts() *cdp.Reply {
	return t.CDP.Send("Debugger.setInstrumentationBreakpoint", cdp.Params{"instrumentation": "beforeScriptExecution"})
}

// releaseBound spares the modules that are parsed, and so were bound during
// this hold, a hold of their own. Node parses a whole graph of ES modules before
// it runs the first, and V8 marks each for a hold as it is parsed: setting the
// breakpoint anew drops those marks, and still catches every later script.
// A browser would not take the call until it runs again, too late for the next one.
func (t *Target) releaseBound(h *halt) {
	s := t.Session
	if s.Kind != protocol.KindNode || h.modulesHeld < 2 || !t.binder.acquire(t.ctx) {
		return
	}
	defer t.binder.release()
	have := &t.binder.settings
	s.mu.Lock()
	// The entry is found by holding each module in turn.
	release := have.holdID != nil && s.entryFor(t) == nil && (t.scripts.unseen == 0 || s.breakpoints.empty())
	if release {
		t.scripts.modulesHeld = 0
	}
	s.mu.Unlock()
	if release {
		t.removeBreakpointOf(have.holdID)
		have.holdID = t.holdNewScripts()
	}
}

// removeBreakpointOf removes the V8 breakpoint that an earlier call set.
func (t *Target) removeBreakpointOf(set *cdp.Reply) *cdp.Reply {
	return t.CDP.Send("Debugger.removeBreakpoint", cdp.Params{"breakpointId": t.breakpointID(set)})
}

// breakpointID returns "" if the call failed.
func (t *Target) breakpointID(set *cdp.Reply) string {
	var result struct{ BreakpointID string }
	_ = set.Wait(t.ctx, &result)
	return result.BreakpointID
}
