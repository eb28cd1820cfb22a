package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"stepgate/adapter/internal/breakpoints"
	"stepgate/adapter/internal/cdp"
)

// binder makes one target's V8 breakpoints match the session's wishes. A new
// wish, a reload, a hot update and a restarted child are all the same to it.
type binder struct {
	// turn is held by the one reconciliation that is under way, and guards the next fields.
	turn chan struct{}
	// byStem indexes the sources of the scripts that were looked at.
	byStem map[string][]*Source
	// sites holds the breakpoints that V8 has.
	sites    map[*Script]map[Position]*site
	settings settings

	// The rest is guarded by Session.mu.
	// changedKeys holds the keys of the breakpoints that were added or removed since the last turn.
	changedKeys map[string]bool
	// dropped holds scripts that are gone but still in byStem.
	dropped []*Script
	// byV8ID finds the site of a hit.
	byV8ID    map[string]*site
	scheduled bool
}

// site is one V8 breakpoint. It does not change once it is set.
type site struct {
	breakpoints.Site
	Spot
	v8ID string
}

func newBinder() binder {
	return binder{
		turn:        make(chan struct{}, 1),
		byStem:      map[string][]*Source{},
		sites:       map[*Script]map[Position]*site{},
		changedKeys: map[string]bool{},
		byV8ID:      map[string]*site{},
	}
}

func (b *binder) acquire(ctx context.Context) bool {
	select {
	case b.turn <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (b *binder) release() { <-b.turn }

// lateBindingDelay gathers a burst of scripts into one turn. Nothing relies on
// it for being in time: a script that may hold a breakpoint is held until it is bound.
const lateBindingDelay = 50 * time.Millisecond

// reconcileSoon needs Session.mu.
func (t *Target) reconcileSoon() {
	if t.binder.scheduled {
		return
	}
	t.binder.scheduled = true
	time.AfterFunc(lateBindingDelay, func() {
		t.Session.mu.Lock()
		t.binder.scheduled = false
		t.Session.mu.Unlock()
		t.Session.spawn(t.reconcile)
	})
}

// reconcile returns when the target has every breakpoint that was wished for,
// in every script that was announced, before the call.
func (t *Target) reconcile() {
	if !t.binder.acquire(t.ctx) {
		return
	}
	defer t.binder.release()
	if t.ctx.Err() != nil {
		return
	}
	t.applySettings()

	s := t.Session
	s.mu.Lock()
	changed, dropped := t.binder.changedKeys, t.binder.dropped
	t.binder.changedKeys, t.binder.dropped = map[string]bool{}, nil
	var unseen []*Script
	// With no breakpoint to place, no map is read.
	if !s.breakpoints.empty() {
		unseen = slices.Clone(t.scripts.inOrder[len(t.scripts.inOrder)-t.scripts.unseen:])
		t.scripts.unseen = 0
	}
	s.mu.Unlock()

	t.unindex(dropped)
	affected := t.index(unseen)
	for key := range changed {
		affected = append(affected, t.sourcesWithKey(key)...)
	}
	touched := map[*Breakpoint]bool{}
	seen := map[*Script]bool{}
	for _, source := range affected {
		if !seen[source.Script] {
			seen[source.Script] = true
			t.bind(source.Script, touched)
		}
	}
	s.refreshStatuses(t.ctx, touched, changed, unseen)
}

// index files the sources of new scripts, and returns those that a breakpoint may be in.
func (t *Target) index(scripts []*Script) (wanted []*Source) {
	for _, script := range scripts {
		script.startIndexing()
	}
	s := t.Session
	for _, script := range scripts {
		for _, source := range script.files(t.ctx) {
			key := source.key()
			t.binder.byStem[key] = append(t.binder.byStem[key], source)
			s.mu.Lock()
			if len(s.breakpoints.byKey[key])+len(s.breakpoints.byKey[anySource]) > 0 {
				wanted = append(wanted, source)
			}
			s.mu.Unlock()
		}
	}
	return wanted
}

func (t *Target) unindex(scripts []*Script) {
	if len(scripts) == 0 {
		return
	}
	gone := map[*Script]bool{}
	for _, script := range scripts {
		gone[script] = true
		t.setSites(script, nil)
	}
	for key, sources := range t.binder.byStem {
		t.binder.byStem[key] = slices.DeleteFunc(sources, func(source *Source) bool { return gone[source.Script] })
	}
	maps.DeleteFunc(t.binder.byStem, func(_ string, sources []*Source) bool { return len(sources) == 0 })
}

func (t *Target) sourcesWithKey(key string) []*Source {
	if key == anySource {
		return slices.Concat(slices.Collect(maps.Values(t.binder.byStem))...)
	}
	return t.binder.byStem[key]
}

// bind plans one script's sites and sets them. It adds the breakpoints that landed anew to touched.
func (t *Target) bind(script *Script, touched map[*Breakpoint]bool) {
	s := t.Session
	type arrival struct {
		breakpoint *Breakpoint
		source     *Source
		landing    landing
	}
	var arrivals []arrival
	var claims []breakpoints.Claim
	for _, source := range script.files(t.ctx) {
		key := source.key()
		s.mu.Lock()
		candidates := slices.Concat(s.breakpoints.byKey[key], s.breakpoints.byKey[anySource])
		s.mu.Unlock()
		for _, b := range candidates {
			if !b.mayBeIn(source) {
				continue
			}
			s.mu.Lock()
			landed, known := b.landings[source]
			resting := b.probe != nil && b.probe.resting
			s.mu.Unlock()
			if err := script.Permit(t.ctx, b.Owner); err != nil {
				landed = landing{reason: ReasonRefused, problem: err.Error(), barred: true}
				arrivals = append(arrivals, arrival{b, source, landed})
			} else if !known || landed.barred {
				landed = land(t.ctx, b, source)
				arrivals = append(arrivals, arrival{b, source, landed})
			}
			if !resting {
				claims = append(claims, landed.claims...)
			}
		}
	}
	refused := t.setSites(script, breakpoints.Plan(s.global, claims))

	s.mu.Lock()
	defer s.mu.Unlock()
	if script.dropped || t.ctx.Err() != nil {
		return
	}
	for _, a := range arrivals {
		for _, claim := range a.landing.claims {
			if err := refused[claim.At]; err != nil {
				a.landing = refusedLanding(err)
			}
		}
		a.breakpoint.landings[a.source] = a.landing
		touched[a.breakpoint] = true
	}
}

func (b *Breakpoint) mayBeIn(source *Source) bool {
	if b.key == anySource {
		return !inDependency(source.Name) && !source.skipped() && (source.Mapped() || len(source.Script.sources) == 0)
	}
	return source.is(b.File)
}

// setSites makes V8's breakpoints in a script equal to plan, and returns the failures by place.
func (t *Target) setSites(script *Script, plan map[Position]breakpoints.Site) map[Position]error {
	s, current := t.Session, t.binder.sites[script]
	if current == nil {
		current = map[Position]*site{}
	}
	refused := map[Position]error{}
	for at, wanted := range plan {
		if wanted.Condition != "" {
			if err := t.installFor(script); err != nil {
				refused[at] = err
			}
		}
	}
	// Removals and additions go out together, so that a site which changes is without a breakpoint for as short as can be.
	var removals []*cdp.Reply
	var removed []*site
	for at, old := range current {
		if wanted, ok := plan[at]; !ok || wanted.Condition != old.Condition || !slices.Equal(wanted.IDs, old.IDs) {
			removals = append(removals, t.CDP.Send("Debugger.removeBreakpoint", cdp.Params{"breakpointId": old.v8ID}))
			removed = append(removed, old)
			delete(current, at)
		}
	}
	additions := map[Position]*cdp.Reply{}
	for at, wanted := range plan {
		if current[at] != nil || refused[at] != nil {
			continue
		}
		params := cdp.Params{"location": script.location(at)}
		if wanted.Condition != "" {
			params["condition"] = wanted.Condition + cdp.OwnScript
		}
		additions[at] = t.CDP.Send("Debugger.setBreakpoint", params)
	}
	_ = cdp.WaitAll(t.ctx, removals...)
	var added []*site
	for at, reply := range additions {
		var result struct{ BreakpointID string }
		if err := reply.Wait(t.ctx, &result); err != nil {
			refused[at] = err
			continue
		}
		current[at] = &site{Site: plan[at], Spot: Spot{script, at}, v8ID: result.BreakpointID}
		added = append(added, current[at])
	}

	t.binder.sites[script] = current
	if len(current) == 0 {
		delete(t.binder.sites, script)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, old := range removed {
		delete(t.binder.byV8ID, old.v8ID)
	}
	for _, fresh := range added {
		t.binder.byV8ID[fresh.v8ID] = fresh
	}
	return refused
}
