package binding

import (
	"context"
	"maps"
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
)

// Reconcile returns when the thread has every point that was added, in every
// script that was noted, before the call. ctx should last as long as the thread.
func (b *Binder) Reconcile(ctx context.Context) {
	s := b.points
	s.mu.Lock()
	changed, dropped := b.changedKeys, b.dropped
	b.changedKeys, b.dropped = map[string]bool{}, nil
	var unseen []*scripts.Script
	// With no point to place, no map is read.
	if len(s.all) > 0 {
		unseen, b.unseen = b.unseen, nil
	}
	s.mu.Unlock()

	b.unindex(ctx, dropped)
	affected := b.index(ctx, unseen)
	for key := range changed {
		affected = append(affected, b.sourcesWithKey(key)...)
	}
	resolved := map[*Point]bool{}
	bound := map[*scripts.Script]bool{}
	for _, source := range affected {
		if !bound[source.Script] {
			bound[source.Script] = true
			b.bind(ctx, source.Script, resolved)
		}
	}
	if len(changed) > 0 {
		// Any script may explain a new point.
		unseen = s.project.Scripts(false)
	}
	s.refreshStatuses(resolved, unseen)
}

// index files the sources of new scripts, and returns those that a point may be in.
func (b *Binder) index(ctx context.Context, unseen []*scripts.Script) (wanted []*scripts.Source) {
	for _, script := range unseen {
		script.ReadMapAhead()
	}
	for _, script := range unseen {
		for _, source := range script.Files(ctx) {
			stem := source.Stem()
			b.byStem[stem] = append(b.byStem[stem], source)
			if len(b.points.candidates(stem)) > 0 {
				wanted = append(wanted, source)
			}
		}
	}
	return wanted
}

func (b *Binder) unindex(ctx context.Context, dropped []*scripts.Script) {
	if len(dropped) == 0 {
		return
	}
	gone := map[*scripts.Script]bool{}
	for _, script := range dropped {
		gone[script] = true
		had := b.In(script)
		b.apply(ctx, script, nil)
		for _, physical := range had {
			b.thread.Retire(physical.IDs)
		}
	}
	for stem, sources := range b.byStem {
		b.byStem[stem] = slices.DeleteFunc(sources, func(source *scripts.Source) bool { return gone[source.Script] })
	}
	maps.DeleteFunc(b.byStem, func(_ string, sources []*scripts.Source) bool { return len(sources) == 0 })
}

func (b *Binder) sourcesWithKey(key string) []*scripts.Source {
	if key == anySource {
		return slices.Concat(slices.Collect(maps.Values(b.byStem))...)
	}
	return b.byStem[key]
}

// bind plans one script's breakpoints and sets them. It adds the points that it resolved anew to resolved.
func (b *Binder) bind(ctx context.Context, script *scripts.Script, resolved map[*Point]bool) {
	s := b.points
	type arrival struct {
		point  *Point
		source *scripts.Source
		resolution
	}
	var arrivals []arrival
	var claims []Claim
	guarded := map[scripts.Position]bool{}
	for _, source := range script.Files(ctx) {
		for _, p := range s.candidates(source.Stem()) {
			if !p.mayBeIn(source) {
				continue
			}
			s.mu.Lock()
			result, known := p.resolutions[source]
			resting, guards := p.resting, b.guards(p)
			s.mu.Unlock()
			if err := p.Permit(ctx, script); err != nil {
				result = resolution{reason: ReasonRefused, problem: err.Error(), barred: true}
				arrivals = append(arrivals, arrival{p, source, result})
			} else if !known || result.barred {
				result = p.resolve(ctx, source)
				arrivals = append(arrivals, arrival{p, source, result})
			}
			if !resting {
				claims = append(claims, result.claims...)
				for _, claim := range result.claims {
					guarded[claim.At] = guarded[claim.At] || guards
				}
			}
		}
	}
	failures := b.apply(ctx, script, plan(s.global, claims, guarded))

	s.mu.Lock()
	defer s.mu.Unlock()
	if script.Dropped() || !s.binders[b] || ctx.Err() != nil {
		return
	}
	for _, a := range arrivals {
		for _, claim := range a.claims {
			if err := failures[claim.At]; err != nil {
				a.resolution = refused(err)
			}
		}
		a.binder = b
		a.point.resolutions[a.source] = a.resolution
		resolved[a.point] = true
	}
}

// apply makes the runtime's breakpoints in a script equal to a plan, and returns the failures by place.
func (b *Binder) apply(ctx context.Context, script *scripts.Script, planned map[scripts.Position]Merged) map[scripts.Position]error {
	failures := map[scripts.Position]error{}
	for at, wanted := range planned {
		if wanted.Condition != "" {
			if err := b.thread.InstallHelper(ctx, script); err != nil {
				failures[at] = err
			}
		}
	}
	before := b.In(script)
	remove, set := difference(before, planned)
	if len(remove)+len(set) == 0 {
		return failures
	}

	var leaving []scripts.Position
	for at, old := range before {
		if slices.Contains(remove, old) {
			leaving = append(leaving, at)
		}
	}
	release := b.anchor(ctx, script, leaving)
	defer release()

	// Removals and additions go out together, so that a place whose breakpoint changes is without one for as short as can be.
	var removals []backend.Pending
	for _, old := range remove {
		removals = append(removals, b.thread.RemoveBreakpoint(old.ID))
	}
	additions := map[scripts.Position]backend.Reply[backend.BreakpointID]{}
	for _, at := range set {
		if failures[at] == nil {
			additions[at] = b.thread.SetBreakpoint(script.Location(at), planned[at].Condition)
		}
	}
	_ = backend.WaitAll(ctx, removals...)
	after := map[scripts.Position]*PhysicalBreakpoint{}
	for at := range planned {
		after[at] = before[at]
	}
	for _, at := range set {
		delete(after, at)
	}
	for at, reply := range additions {
		if id, err := reply.Result(ctx); err != nil {
			failures[at] = err
		} else {
			after[at] = &PhysicalBreakpoint{planned[at], id}
		}
	}

	b.points.mu.Lock()
	defer b.points.mu.Unlock()
	for _, old := range remove {
		delete(b.byID, old.ID)
	}
	for _, physical := range after {
		b.byID[physical.ID] = physical
	}
	if b.byPlace[script] = after; len(after) == 0 {
		delete(b.byPlace, script)
	}
	return failures
}
