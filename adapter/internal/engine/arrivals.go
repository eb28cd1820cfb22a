package engine

import (
	"context"
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/instrument"
)

// Interceptor is a Preinstaller that can change scripts on their way to the thread.
type Interceptor interface {
	// InterceptScripts runs the prelude's scripts in every execution context after the helper,
	// and from then on offers each new text to Target.CompileInto. It does not wait.
	InterceptScripts(prelude []string) []backend.Pending
}

// CompileInto returns the edits that compile the points into a text, if that can be done for all of them. It waits for the thread.
func (t *Target) CompileInto(ctx context.Context, arriving rewrite.Arriving) (instrument.Edits, error) {
	s := t.Session
	// The map tells whether the runtime need see the text at all.
	done := &rewriting{original: arriving.Text, plans: map[planKey]compiledPlan{}}
	draft := t.Scripts.Ahead(arriving.Script(), done)
	if !slices.ContainsFunc(draft.Files(ctx), func(source *scripts.Source) bool { return len(s.binding.Naming(source)) > 0 }) {
		return nil, nil
	}
	_ = t.startDebugger().Wait(ctx) // Without it there is no draft.
	return s.arrivals.Rewrite(ctx, arriving, s.global, func(compiled backend.Script, _ string) ([]rewrite.Site, rewrite.Note, error) {
		draft.ID, draft.Module = compiled.ID, compiled.Module
		sites, err := t.planDraft(draft, done)
		return sites, done, err
	})
}

// permit is Permit for a point. Where the answer changes in a script that it is compiled into, its captures are turned off or on.
func (p *Point) permit(ctx context.Context, script *scripts.Script) error {
	err := Permit(ctx, script, p.Owner)
	if t := TargetOf(script); p.Compiler != nil && script.Rewriting != nil {
		t.compiling.realms.Bar(t.Backend, t.Session.global, script.Context, p.number, err != nil)
	}
	return err
}

// contextsGone notes whether they took records with them. It runs on the reader.
func (t *Target) contextsGone(gone func(id int) bool) {
	t.binder.ScriptsDropped(t.Scripts.Drop(func(script *scripts.Script) bool { return gone(script.Context) }))
	if t.compiling.realms.Forget(gone) {
		t.Session.mu.Lock()
		defer t.Session.mu.Unlock()
		t.Session.points.lostRecords = true
	}
}

// AwaitRecords waits a while for what compiled captures have gathered in the target and, with descendants, in those that would end with it.
func (t *Target) AwaitRecords(descendants bool) {
	ctx, cancel := context.WithTimeout(t.ctx, flushPatience)
	defer cancel()
	for _, other := range t.Session.Targets() {
		ancestor := other
		for descendants && ancestor != t && ancestor.Parent != nil {
			ancestor = ancestor.Parent
		}
		if ancestor == t {
			other.compiling.realms.AwaitRecords(ctx)
		}
	}
}
