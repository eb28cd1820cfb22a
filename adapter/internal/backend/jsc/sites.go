package jsc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/backend"
)

// The runtime takes one breakpoint at a place, where the engine may want one and a
// marker, and this package one of its own. So those of one place, its site, share one.

// purpose says who a breakpoint is for.
type purpose int

const (
	forEngine purpose = iota
	// forHold stops a module before its first statement.
	forHold
	// forStep ends a step after an await.
	forStep
)

type breakpoint struct {
	id        backend.BreakpointID
	at        backend.Location
	condition string
	purpose   purpose
	// since is the number of the latest halt when it was set.
	since int
}

type sites struct {
	last int
	byID map[backend.BreakpointID]*breakpoint
	// byName is keyed by the runtime's id of a site's breakpoint.
	byName map[string][]*breakpoint
}

func newSites() sites {
	return sites{byID: map[backend.BreakpointID]*breakpoint{}, byName: map[string][]*breakpoint{}}
}

// siteName returns the id that the runtime gives a breakpoint at a place. Knowing it, a call need not wait for the one before.
// It needs t.mu.
func (t *Thread) siteName(at backend.Location) string {
	at = t.runtimePlace(at)
	return fmt.Sprintf("%s:%d:%d", at.ScriptID, at.At.Line, max(at.At.Column, 0))
}

// conditionOf returns code that evaluates every condition, and holds if any does.
func conditionOf(sharing []*breakpoint) string {
	if len(sharing) == 1 {
		return sharing[0].condition
	}
	if !slices.ContainsFunc(sharing, func(b *breakpoint) bool { return b.condition != "" }) {
		return ""
	}
	terms := make([]string, len(sharing))
	for i, b := range sharing {
		if terms[i] = "1"; b.condition != "" {
			terms[i] = "!!eval(" + literal(b.condition) + ")"
		}
	}
	return "!!(" + strings.Join(terms, "|") + ")"
}

// hitAmong returns the engine's breakpoints that a halt at their site is known to be for.
// A condition that shares its site tells the engine by its report.
func hitAmong(sharing []*breakpoint) (ids []backend.BreakpointID) {
	for _, b := range sharing {
		if b.purpose == forEngine && (b.condition == "" || len(sharing) == 1) {
			ids = append(ids, b.id)
		}
	}
	return ids
}

// add needs t.mu.
func (t *Thread) add(at backend.Location, condition string, why purpose) backend.Reply[backend.BreakpointID] {
	// A rung of a hold may be on that very place.
	t.syncHolds()
	s := &t.sites
	s.last++
	b := &breakpoint{backend.BreakpointID(strconv.Itoa(s.last)), at, condition, why, t.halts}
	s.byID[b.id] = b
	return replyWith(t.changeSite(at, append(slices.Clone(s.byName[t.siteName(at)]), b)), b.id)
}

// remove needs t.mu.
func (t *Thread) remove(id backend.BreakpointID) *call {
	b := t.sites.byID[id]
	if b == nil {
		return settled(nil)
	}
	delete(t.sites.byID, id)
	return t.changeSite(b.at, slices.DeleteFunc(slices.Clone(t.sites.byName[t.siteName(b.at)]), func(other *breakpoint) bool { return other == b }))
}

// removeAll needs t.mu.
func (t *Thread) removeAll(why purpose) {
	for id, b := range t.sites.byID {
		if b.purpose == why {
			t.remove(id)
		}
	}
}

func (t *Thread) changeSite(at backend.Location, sharing []*breakpoint) (last *call) {
	name := t.siteName(at)
	if len(t.sites.byName[name]) > 0 {
		last = t.conn.send("Debugger.removeBreakpoint", params{"breakpointId": name})
	}
	if len(sharing) == 0 {
		delete(t.sites.byName, name)
		return last
	}
	t.sites.byName[name] = sharing
	return t.conn.send("Debugger.setBreakpoint", params{"location": locationOf(t.runtimePlace(at)), "options": params{"condition": conditionOf(sharing)}})
}

// SetBreakpoint implements backend.Debugger.
func (t *Thread) SetBreakpoint(at backend.Location, condition string) backend.Reply[backend.BreakpointID] {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.add(at, condition, forEngine)
}

// SetMarker implements backend.Debugger.
func (t *Thread) SetMarker(scriptHash string, at backend.Position, condition string) backend.Reply[backend.BreakpointID] {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.add(backend.Location{ScriptID: t.ids[scriptHash], At: at}, condition, forEngine)
}

// BreakOnCall is refused: the runtime finds a function only by its name.
func (t *Thread) BreakOnCall(string, string) backend.Reply[backend.BreakpointID] {
	return replyWith[backend.BreakpointID](settled(t.lacks("stop at the calls of a function object")), "")
}

// RemoveBreakpoint implements backend.Debugger.
func (t *Thread) RemoveBreakpoint(id backend.BreakpointID) backend.Pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id == holdID {
		t.holds.on = false
		return t.holdsChanged()
	}
	return t.remove(id)
}
