package engine

import (
	"path/filepath"
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
)

// Entry asks for a pause at the start of a launched program.
type Entry struct {
	// File is the script or source to stop in, in whichever process runs it.
	// Without it, the pause is in the first process that runs a script: in that
	// script, or in a module of the project's that it imports, which runs earlier.
	File string

	// target and script are guarded by Session.mu, and set once the process is known.
	target *Target
	script string
}

// PauseAtEntry asks for that pause. Call it before the first target is adopted.
func (s *Session) PauseAtEntry(entry *Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entry = entry
}

// entryFor returns the entry that may be in a target, or nil. It needs Session.mu.
func (s *Session) entryFor(t *Target) *Entry {
	e := s.entry
	if e != nil && t.Process && (e.target == t || e.target == nil && e.File != "") {
		return e
	}
	return nil
}

// OfferEntry tells the session of a process's main script.
func (s *Session) OfferEntry(t *Target, script string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entry; e != nil && e.File == "" && e.target == nil && script != "" {
		e.target, e.script = t, script
	}
}

// words returns what a ModuleHolder must hold for the entry. The empty word is in every module.
func (e *Entry) words() []string {
	switch {
	case e == nil:
		return nil
	case e.File == "":
		return []string{""}
	}
	return []string{binding.FileWord(e.File)}
}

func (t *Target) awaitsEntry() bool {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	return t.Session.entryFor(t) != nil
}

// isEntry reports whether the program's entry is in a script that is held.
func (t *Target) isEntry(h *halt, script *scripts.Script) bool {
	// A module that only declares things is held at its end, with nothing to show.
	return t.hasEntry(script, h.Frames[0].Returned == nil)
}

func (t *Target) hasEntry(script *scripts.Script, hasStatements bool) bool {
	s := t.Session
	s.mu.Lock()
	entry := s.entryFor(t)
	var main string
	if entry != nil {
		main = entry.File + entry.script
	}
	s.mu.Unlock()
	if entry == nil || script == nil || script.URL == "" {
		return false
	}
	self := script.Self()
	runsFirst := entry.File == "" && hasStatements && filepath.IsAbs(self.Name) && !scripts.InDependency(self.Name) && !self.Skipped()
	return runsFirst || script.ComesFrom(t.ctx, main)
}

func (t *Target) markEntry(h *halt, how runcontrol.MarkEntry) {
	s := t.Session
	s.mu.Lock()
	if s.entry != nil {
		s.entry.target = t
	}
	s.mu.Unlock()
	switch {
	case how.InLoader:
		t.guide.AddMarker(t.Host.(ModuleHolder).BreakInModule(t.ctx, h.Frames[0].ID))
	case how.Parsed:
		for _, spot := range h.entries {
			t.guide.Mark(spot.Script, spot.At)
		}
	default:
		t.guide.Mark(h.spots[0].Script, h.spots[0].At)
	}
}

// parsedEntries returns the first statement of each module so far that may have the entry.
func (t *Target) parsedEntries() (found []scripts.Spot) {
	for _, script := range t.Session.Project.Scripts(false) {
		if TargetOf(script) != t || !t.hasEntry(script, true) {
			continue
		}
		stops, _ := script.StopsBetween(t.ctx, script.Start, script.PastEnd(), false) // Without them there is nothing to mark.
		first := slices.IndexFunc(stops, func(stop backend.Stop) bool { return !scripts.Spot{Script: script, At: stop.At}.InAnyFunction(t.ctx) })
		if first >= 0 && t.hasEntry(script, !stops[first].Return) {
			found = append(found, scripts.Spot{Script: script, At: stops[first].At})
		}
	}
	return found
}

// replayEntry gives the points that were set during the entry pause, on the very
// statement it is at, their turn. It notes in the halt the pauses that they ask for.
func (t *Target) replayEntry(h *halt) {
	physical := t.binder.In(h.spots[0].Script)[h.spots[0].At]
	if physical == nil || h.atEntry != nil && physical.ID == h.atEntry.ID {
		return
	}
	if physical.Condition != "" {
		result, err := t.Backend.Evaluate(backend.Evaluation{Code: physical.Condition + backend.OwnScript, FrameID: h.Frames[0].ID, Timeout: patience}).Result(t.ctx)
		if err != nil || string(result.Value.Value) != "true" {
			return
		}
	}
	t.Session.mu.Lock()
	reports := t.takeWaiting()
	t.Session.mu.Unlock()
	t.showPoints(h, reports, []backend.BreakpointID{physical.ID})
}
