package engine

import (
	"context"
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
)

// TextWatcher is a ThreadHost that sees texts on their way to the compiler, with no debugger. For one that is
// wanted, the thread waits while the host calls Rewrite, Announced or Running. So no other script has to be held.
type TextWatcher interface {
	// StartWatching is called at most once, before the thread runs. It reports
	// whether each text will be seen, apart from those that Evaluates is called for.
	StartWatching(context.Context) bool
	// WatchTexts says which are wanted. It does nothing unless the watch has started, and does not wait.
	WatchTexts(TextWish) []backend.Pending
}

// TextWish says which texts a TextWatcher is to tell of.
type TextWish struct {
	// Words are those of ModuleHolder.HoldModules.
	Words []string `json:"words"`
	// First also asks for the next text that is no ES module.
	First bool `json:"first"`
	// Rewrites asks for the wanted texts before they are compiled.
	Rewrites bool `json:"rewrites"`
	// OwnOnly passes over every text of a dependency.
	OwnOnly bool `json:"ownOnly"`
}

func (w TextWish) equal(other TextWish) bool {
	return w.First == other.First && w.Rewrites == other.Rewrites && w.OwnOnly == other.OwnOnly && slices.Equal(w.Words, other.Words)
}

// watch is what a target's TextWatcher has told it. It is guarded by Session.mu.
type watch struct {
	// holdsNext asks for the runtime's hold of the next script, and holdsAll for that of every later one.
	holdsNext, holdsAll bool
	// ranCode is set once a script is about to run, and printedStack once the console has had a stack.
	ranCode, printedStack bool
	// woken is set once a Tool has needed its debugger.
	woken bool
}

// startWatching does so in a launched thread that has a point before it runs. It runs on the reconciler.
func (t *Target) startWatching() {
	s, r := t.Session, &t.reconciler
	host, ok := t.Host.(TextWatcher)
	if !ok || !s.Launched || r.started || r.triedWatching {
		return
	}
	s.mu.Lock()
	r.triedWatching = !s.binding.Empty() || s.entryFor(t) != nil
	s.mu.Unlock()
	if r.triedWatching {
		r.settings.watching = host.StartWatching(t.ctx)
	}
}

// Announced returns when the points are bound in the scripts so far. The newest runs next, unless it is an ES module.
func (t *Target) Announced(isModule bool) {
	t.noteText(func(w *watch) { w.ranCode = w.ranCode || !isModule })
}

// Running is Announced for a script that the runtime announces only as it starts to run.
func (t *Target) Running() {
	t.noteText(func(w *watch) { w.holdsNext = true })
}

// Evaluates is told of a script that may compile code where no TextWatcher sees it.
func (t *Target) Evaluates() {
	t.noteText(func(w *watch) { w.holdsAll = true })
}

func (t *Target) noteText(note func(*watch)) {
	t.Session.mu.Lock()
	note(&t.watch)
	t.watch.woken = true
	t.Session.mu.Unlock()
	_ = t.startDebugger().Wait(t.ctx) // It announces the scripts so far.
	t.reconcile()
}

// noteEvaluated has later scripts held, once one with a name or a map has come from an eval unforeseen. It runs on the reader.
func (t *Target) noteEvaluated(script *scripts.Script) {
	if script.EvaluatedBy != "" && script.URL+script.MapURL != "" {
		t.Session.mu.Lock()
		defer t.Session.mu.Unlock()
		t.watch.holdsAll = true
	}
}

// NeedDebuggers ends a session's LazyDebugger, and returns when the scripts so far are known.
// It does not wait long for a target that is blocked.
func (s *Session) NeedDebuggers() { s.needDebuggers(s.ctx) }

func (s *Session) needDebuggers(ctx context.Context) {
	s.mu.Lock()
	lazy := s.options.LazyDebugger && !s.eager
	s.eager = true
	s.mu.Unlock()
	if lazy {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		s.Each(ctx, func(t *Target) { t.noteText(func(*watch) {}) })
	}
}

// needsExplaining reports whether scripts that a LazyDebugger has not seen may say
// why a point is not bound, or map a stack that a target has printed.
func (s *Session) needsExplaining(targets ...*Target) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.options.LazyDebugger || s.eager {
		return false
	}
	for placed := range s.points.placed {
		if !s.binding.Status(placed).Verified() {
			return true
		}
	}
	return slices.ContainsFunc(targets, func(t *Target) bool { return t == s.root && t.watch.printedStack })
}

// explainLate comes before a point is removed.
func (s *Session) explainLate(ctx context.Context) {
	if s.needsExplaining(s.Targets()...) {
		s.needDebuggers(ctx)
	}
}

// explainLate comes before the target ends.
func (t *Target) explainLate() {
	if t.Session.needsExplaining(t) {
		_ = t.startDebugger().Wait(t.ctx)
	}
}
