// Package watches reports the writes to an object, for a trace or for an editor's data breakpoint.
package watches

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/modules"
	"stepgate/adapter/internal/probes/snippet"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	// maxArmingStops bounds the statements of a loading module at which a watch tries to start.
	maxArmingStops, capturesPerStop = 50, 2
	// maxSearchedModules bounds the loaded modules in which an expression without a file is tried.
	maxSearchedModules = 5
	// maxBlindPaths bounds the properties that are named as beyond a watch.
	maxBlindPaths = 5
)

// Listener is whoever a Watcher works for.
type Listener struct {
	// Wrote takes each write. Its values are the path, the old value, the new, and the name of the method that did it or "".
	Wrote engine.Sink
	// WroteEarlier takes a write to process.env, which is found afterwards. It runs on the reader.
	WroteEarlier func(engine.Record, Earlier)
	// Entered is told of each target that has something to be undone before it exits.
	Entered func(*engine.Target)
	// Over reports whether the points are being removed. It must not block.
	Over func() bool
}

// Watcher reports the writes to an object. It starts watching as soon as the
// object exists: between two statements of a module that is loading, or at once in one that has.
type Watcher struct {
	protocol.Probe
	watched
	listener Listener
	armed    map[*engine.Session]*engine.Point
	// root is the variable that the expression starts from.
	root string
	// signal returns the id of the watch in a session, and that of its late reports.
	signal map[*engine.Session]func() (id, late int)

	// mu guards the rest.
	mu     sync.Mutex
	realms []debuggee.Realm
	// unwire holds what takes the tripwires out of each target.
	unwire   map[*engine.Target]func()
	watching map[*engine.Session]bool
	problem  string
	unseen   unseen
}

// New returns the watcher of a probe that has Writes.
func New(probe protocol.Probe, listener Listener) *Watcher {
	return &Watcher{
		Probe: probe, watched: splitMember(probe.Writes), listener: listener,
		root: cmp.Or(append(snippet.Mentioned(probe.Writes), "this")...), armed: map[*engine.Session]*engine.Point{},
		signal: map[*engine.Session]func() (int, int){}, watching: map[*engine.Session]bool{}, unwire: map[*engine.Target]func(){},
	}
}

// Arm completes the point for one session. All calls come before any of the points is added.
func (p *Watcher) Arm(s *engine.Session, armed *engine.Point) {
	p.armed[s], p.signal[s] = armed, sync.OnceValues(func() (int, int) { return s.AddSignal(armed, p.wrote), s.AddReporter(armed, p.wroteEarlier) })
	armed.Stops, armed.Leaving = true, p.leaving
	if p.Line == 0 {
		armed.Spec.Function, armed.Plan = p.root, p.plan
	} else {
		armed.Spec.At, armed.Plan = scripts.Position{Line: p.Line - 1, Column: p.Column}, p.planLine
	}
}

func (p *Watcher) wrote(ctx context.Context, record engine.Record) {
	const path, opaque = 0, 4
	if record.Values[path].Text != "" {
		p.listener.Wrote(ctx, record)
	}
	if record.Values[opaque].Preview == "true" && record.Halt != nil {
		p.openProxies(ctx, debuggee.RealmOfFrame(record.Halt.Frames[0]), record.Halt.Frames[0].Where())
	}
}

// maxOpenings bounds the rounds in which a watch's proxies are opened. Each opens up to a hundred.
const maxOpenings = 10

// openProxies lets the watch go on behind the proxies that it has met, into which only the runtime can see.
func (p *Watcher) openProxies(ctx context.Context, r debuggee.Realm, where values.Where) {
	id, _ := p.signal[r.Target.Session]()
	for range maxOpenings {
		if !r.Redeem(ctx, where, fmt.Sprintf("%s.openProxies(%d)", r.Kit(), id)) {
			return
		}
	}
}

// attempts returns the captures that try to start the watch at a stop, if the code in provided holds there.
func (p *Watcher) attempts(s *engine.Session, at scripts.Position, provided, object string) []engine.Capture {
	id, late := p.signal[s]()
	kit := debuggee.KitOf(s)
	attempt := fmt.Sprintf("%s&&%s.useSignal(%s)&&%s", provided, kit, values.Literal(signalSource), p.start(s, id, late, object, p.Deep))
	return []engine.Capture{{
		At: at, Values: []string{attempt}, Stop: s.HaltsOnThrows(),
		Sink: func(_ context.Context, record engine.Record) {
			if outcome := record.Values[0]; outcome.Preview != "false" {
				p.attempted(s, outcome.Error)
			}
		},
	}, {
		At: at, When: fmt.Sprintf("%s.hasOpaque(%d)", kit, id), Stop: true,
		Sink: func(ctx context.Context, record engine.Record) {
			if record.Halt != nil {
				p.openProxies(ctx, debuggee.RealmOfFrame(record.Halt.Frames[0]), record.Halt.Frames[0].Where())
			}
		},
	}}
}

// watched is an expression as watches.js takes it: an object, and perhaps one key of it.
type watched struct{ object, key string }

var lastMember = snippet.Pattern(`^([\pL$_][\pL\pN$_.\[\]"']*)\.([\pL$_][\pL\pN$_]*)$`)

// splitMember lets a.b.c stand for a property, whose value may be a primitive or be replaced.
func splitMember(expression string) watched {
	expression = strings.TrimSpace(expression)
	if parts := lastMember().FindStringSubmatch(expression); parts != nil {
		return watched{parts[1], parts[2]}
	}
	return watched{object: expression}
}

// start returns the code that starts a watch, given code for the object.
func (w watched) start(s *engine.Session, id, late int, object string, deep bool) string {
	return fmt.Sprintf("%s.watch(%d,%d,%s,(%s\n),%t,%s)", debuggee.KitOf(s), id, late, values.Literal(w.object), object, deep, w.keyCode())
}

func (w watched) keyCode() string {
	if w.key == "" {
		return "void 0"
	}
	return values.Literal(w.key)
}

// unseen is what watches.js says when a watch ends.
type unseen struct {
	Changes []protocol.Change
	Count   int
	Blind   []string
	// Slow counts the objects that V8 may keep slower than they were.
	Slow int
}

func unwatch(ctx context.Context, r debuggee.Realm, id int) (found unseen) {
	if ended, err := r.Evaluate(ctx, fmt.Sprintf("%s.unwatch(%d)", r.Kit(), id), ""); err == nil {
		_ = json.Unmarshal([]byte(debuggee.TextOf(ended)), &found)
	}
	return found
}

// enter readies a context for the watch, and remembers to look there at the end.
func (p *Watcher) enter(ctx context.Context, r debuggee.Realm) {
	p.mu.Lock()
	if !slices.Contains(p.realms, r) {
		p.realms = append(p.realms, r)
	}
	var wired <-chan struct{}
	if p.unwire[r.Target] == nil && !p.listener.Over() {
		wired, p.unwire[r.Target] = setTripwires(r)
	}
	p.mu.Unlock()
	awaitTripwires(ctx, r, wired)
	sendSignal(r)
	p.listener.Entered(r.Target)
}

func (p *Watcher) attempted(s *engine.Session, failure string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watching[s], p.problem = p.watching[s] || failure == "", cmp.Or(failure, p.problem)
}

// plan puts a capture at each top-level statement from the one that names the object, and one after the last.
func (p *Watcher) plan(ctx context.Context, source *scripts.Source) (captures []engine.Capture, _ string, err error) {
	script, s := source.Script, engine.TargetOf(source.Script).Session
	starts, global := source.TopLevel(ctx), p.root == "process"
	from := slices.IndexFunc(starts, func(at scripts.Position) bool {
		return global || strings.Contains(source.Place(ctx, at).Text(), p.root)
	})
	// In a cycle of imports, reading a name that another module has yet to set would crash V8.
	if from < 0 || p.File == "" && !global && strings.HasPrefix(source.Place(ctx, starts[from]).Text(), "import ") {
		return nil, "", nil
	}
	stops, err := script.StopsBetween(ctx, starts[from], script.PastEnd(), false)
	engine.TargetOf(script).Realm.StartInstall(script.Context)
	p.enter(ctx, debuggee.RealmOf(script))
	id, _ := p.signal[s]()
	top := modules.Top(ctx, source, starts)
	for _, stop := range stops {
		if (scripts.Spot{Script: script, At: stop.At}).InAnyFunction(ctx) {
			continue
		}
		place := source.Place(ctx, stop.At)
		beyond := place.Source != source && stop.At.Compare(starts[len(starts)-1]) > 0
		if place.Source != source && !beyond {
			continue
		}
		object := p.objectAt(ctx, place.Spot)
		if global {
			// An import of that name may not be set yet.
			object = "globalThis." + p.object
		} else if beyond {
			if object, _ = top.GeneratedLater(ctx, p.object); object == "" {
				break
			}
			object = place.GuardUnset(ctx, object)
		}
		captures = append(captures, p.attempts(s, stop.At, fmt.Sprintf("%s.awaits(%d)", debuggee.KitOf(s), id), object)...)
		if global || beyond && place.Source.Mapped() {
			break
		}
	}
	if last := len(captures) - capturesPerStop; last >= maxArmingStops*capturesPerStop {
		captures = slices.Delete(captures, (maxArmingStops-1)*capturesPerStop, last)
	}
	return captures, "", err
}

// Reach starts the watch in the sessions that are paused where the object is a local, or whose module has already run.
func (p *Watcher) Reach(ctx context.Context) {
	if p.reachPauses(ctx); p.Line != 0 {
		return
	}
	for s, armed := range p.armed {
		p.mu.Lock()
		done := p.watching[s]
		p.mu.Unlock()
		if done {
			continue
		}
		for _, module := range p.candidates(ctx, s, armed) {
			p.try(ctx, module.Realm, func() (string, func(), error) {
				if err := module.Permit(ctx, armed.Owner); err != nil {
					return "", nil, err
				}
				return module.Enclose(ctx, p.object)
			})
		}
		p.mu.Lock()
		done = p.watching[s]
		p.mu.Unlock()
		if t, err := s.Target(""); err == nil && p.File == "" && !done {
			p.try(ctx, debuggee.Realm{Target: t}, func() (string, func(), error) { return p.object, func() {}, nil })
		}
	}
}

// candidates returns the newest copy in each target of the probe's file, or of those that have the object in scope.
func (p *Watcher) candidates(ctx context.Context, s *engine.Session, armed *engine.Point) (found []modules.Module) {
	if p.File != "" {
		return modules.Loaded(ctx, s, armed.Spec.File)
	}
	for _, source := range s.Project.LoadedSources(ctx) {
		if len(found) == maxSearchedModules {
			break
		}
		if text := source.OwnText(); strings.Contains(text, p.root) &&
			slices.Contains(modules.Top(ctx, source, source.TopLevel(ctx)).NamesInScope(ctx), p.root) {
			found = append(found, modules.Of(source))
		}
	}
	return found
}

func (p *Watcher) try(ctx context.Context, r debuggee.Realm, object func() (code string, release func(), err error)) {
	s := r.Target.Session
	code, release, err := object()
	if err == nil {
		defer release()
		err = r.Install(ctx)
	}
	if err == nil {
		id, late := p.signal[s]()
		p.enter(ctx, r)
		_, err = debuggee.Outcome(ctx, r.Target.Backend.Evaluate(backend.Evaluation{Context: r.ID, Code: fmt.Sprintf("%s.awaits(%d)&&%s", r.Kit(), id, p.start(s, id, late, code, p.Deep)), Timeout: debuggee.ReadTimeout, ConsoleAPI: true}))
	}
	if err == nil {
		p.openProxies(ctx, r, values.Where{ContextID: r.ID})
	}
	var known *protocol.Error
	switch {
	case err == nil:
		p.attempted(s, "")
	case errors.As(err, &known):
		p.attempted(s, known.Message)
	default:
		p.attempted(s, err.Error())
	}
}

func (p *Watcher) leaving(ctx context.Context, t *engine.Target) {
	p.mu.Lock()
	realms := slices.DeleteFunc(slices.Clone(p.realms), func(r debuggee.Realm) bool { return r.Target != t })
	if unwire := p.unwire[t]; unwire != nil {
		defer unwire()
	}
	p.mu.Unlock()
	for _, r := range realms {
		id, _ := p.signal[t.Session]()
		found := unwatch(ctx, r, id)
		p.mu.Lock()
		p.unseen = unseen{append(p.unseen.Changes, found.Changes...), p.unseen.Count + found.Count, append(p.unseen.Blind, found.Blind...), p.unseen.Slow + found.Slow}
		p.mu.Unlock()
	}
}

// maxUnseenChanges bounds the changes that are listed from comparing before and after.
const maxUnseenChanges = 10

// Conclude completes the report of a watch that has ended with that many hits, and returns sentences for its message.
func (p *Watcher) Conclude(report *protocol.ProbeReport, hits int) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	report.Verified = false
	for _, watching := range p.watching {
		report.Verified = report.Verified || watching
	}
	if !report.Verified {
		if _, problem, isVariable := strings.Cut(p.problem, "TypeError: "); isVariable && strings.Contains(problem, "cannot watch a variable") {
			return []string{problem}
		}
		where := "a module's top level or the global scope; give file, and line for a local"
		if p.Line != 0 {
			where = fmt.Sprintf("%s:%d; check that the line runs, and has the object in scope", p.File, p.Line)
		} else if p.File != "" {
			where = "the top level of " + p.File + "; check that it loads, and declares the object"
		}
		return []string{p.Writes + " could not be watched from " + where, p.problem}
	}
	sentences := []string{"new keys and deletes of a plain object leave no stack; unseen lists any found by comparing before and after"}
	report.Unseen = p.unseen.Changes[:min(len(p.unseen.Changes), maxUnseenChanges)]
	if more := p.unseen.Count - len(report.Unseen); more > 0 {
		sentences = append(sentences, fmt.Sprintf("%d more of those are left out", more))
	}
	if blind := p.unseen.Blind; len(blind) > 0 {
		sentences = append(sentences, "not watched: "+strings.Join(blind[:min(len(blind), maxBlindPaths)], ", "))
	}
	if p.unseen.Slow > 0 {
		sentences = append(sentences, fmt.Sprintf("V8 may keep %d of the watched objects several times slower to read in a tight loop, until the program replaces them", p.unseen.Slow))
	}
	if hits == 0 && !p.Deep {
		sentences = append(sentences, "deep also watches nested objects")
	}
	return sentences
}
