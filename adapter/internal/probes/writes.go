package probes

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
	"stepgate/adapter/internal/probes/snippet"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	// maxArmingCaptures bounds the statements of a loading module at which a watch tries to start.
	maxArmingCaptures = 50
	// maxSearchedModules bounds the loaded modules in which an expression without a file is tried.
	maxSearchedModules = 5
	// maxBlindPaths bounds the properties that are named as beyond a watch.
	maxBlindPaths = 5
)

// writeProbe records the writes to an object. It starts watching as soon as the
// object exists: between two statements of a module that is loading, or at once in one that has.
type writeProbe struct {
	*probe
	watched
	// signal returns the id of the watch in a session.
	signal map[*engine.Session]func() int

	// The rest is guarded by Run.mu.
	realms []realm
	// unwire holds what takes the tripwires out of each target.
	unwire   map[*engine.Target]func()
	watching map[*engine.Session]bool
	problem  string
	unseen   unseen
}

// watched is an expression as watches.js takes it: an object, and perhaps one key of it.
type watched struct{ object, key string }

var lastMember = pattern(`^([\pL$_][\pL\pN$_.\[\]"']*)\.([\pL$_][\pL\pN$_]*)$`)

// splitMember lets a.b.c stand for a property, whose value may be a primitive or be replaced.
func splitMember(expression string) watched {
	expression = strings.TrimSpace(expression)
	if parts := lastMember().FindStringSubmatch(expression); parts != nil {
		return watched{parts[1], parts[2]}
	}
	return watched{object: expression}
}

// start returns the code that starts a watch, given code for the object.
func (w watched) start(s *engine.Session, id int, object string, deep bool) string {
	return fmt.Sprintf("%s.watch(%d,%s,(%s\n),%t,%s)", kitOf(s), id, values.Literal(w.object), object, deep, w.keyCode())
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

func (r realm) unwatch(ctx context.Context, id int) (found unseen) {
	if ended, err := r.evaluate(ctx, fmt.Sprintf("%s.unwatch(%d)", r.kit(), id), ""); err == nil {
		_ = json.Unmarshal([]byte(textOf(ended)), &found)
	}
	return found
}

func newWriteProbe(p *probe) *writeProbe {
	p.table.columns = []string{"path", "old", "new", "stack"}
	return &writeProbe{probe: p, watched: splitMember(p.Writes), signal: map[*engine.Session]func() int{}, watching: map[*engine.Session]bool{}, unwire: map[*engine.Target]func(){}}
}

func (p *writeProbe) arm(s *engine.Session, armed *engine.Point) {
	p.signal[s] = sync.OnceValue(func() int { return s.AddSignal(armed, p.wrote) })
	armed.Spec.Function = cmp.Or(append(snippet.Mentioned(p.object), "this")...)
	armed.Stops, armed.Plan, armed.Leaving = true, p.plan, p.leaving
}

// enter readies a context for the watch, and remembers to look there at the end.
func (p *writeProbe) enter(ctx context.Context, r realm) {
	p.run.mu.Lock()
	if !slices.Contains(p.realms, r) {
		p.realms = append(p.realms, r)
	}
	var wired <-chan struct{}
	if p.unwire[r.target] == nil && !p.run.stopped {
		wired, p.unwire[r.target] = r.setTripwires()
	}
	p.run.mu.Unlock()
	r.awaitTripwires(ctx, wired)
	r.sendSignal()
	p.run.leaveBeforeExit(r.target)
}

func (p *writeProbe) attempted(s *engine.Session, failure string) {
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	p.watching[s], p.problem = p.watching[s] || failure == "", cmp.Or(failure, p.problem)
}

// plan puts a capture at each top-level statement from the one that names the object, and one after the last.
func (p *writeProbe) plan(ctx context.Context, source *scripts.Source) (captures []engine.Capture, _ string, err error) {
	script, s := source.Script, engine.TargetOf(source.Script).Session
	root, starts := p.armed[s].Spec.Function, source.TopLevel(ctx)
	from := slices.IndexFunc(starts, func(at scripts.Position) bool { return strings.Contains(source.Place(ctx, at).Text(), root) })
	// In a cycle of imports, reading a name that another module has yet to set would crash V8.
	if from < 0 || p.File == "" && strings.HasPrefix(source.Place(ctx, starts[from]).Text(), "import ") {
		return nil, "", nil
	}
	stops, err := script.StopsBetween(ctx, starts[from], script.PastEnd(), false)
	engine.TargetOf(script).Realm.StartInstall(script.Context)
	p.enter(ctx, realmOf(script))
	id, top := p.signal[s](), moduleTop(ctx, source, starts)
	for _, stop := range stops {
		if (scripts.Spot{Script: script, At: stop.At}).InAnyFunction(ctx) {
			continue
		}
		place := source.Place(ctx, stop.At)
		beyond := place.Source != source && stop.At.Compare(starts[len(starts)-1]) > 0
		if place.Source != source && !beyond {
			continue
		}
		object := generated(ctx, place.Spot, p.object)[0]
		if beyond {
			if object, _ = top.GeneratedLater(ctx, p.object); object == "" {
				break
			}
			object = place.GuardUnset(ctx, object)
		}
		attempt := fmt.Sprintf("%s.awaits(%d)&&%[1]s.useSignal(%[3]s)&&%[4]s", kitOf(s), id, values.Literal(signalSource), p.start(s, id, object, p.Deep))
		captures = append(captures, engine.Capture{
			At: stop.At, Values: []string{attempt}, Stop: s.HaltsOnThrows(),
			Sink: func(_ context.Context, record engine.Record) {
				if outcome := record.Values[0]; outcome.Preview != "false" {
					p.attempted(s, outcome.Error)
				}
			},
		})
		if beyond && place.Source.Mapped() {
			break
		}
	}
	if len(captures) > maxArmingCaptures {
		captures = slices.Delete(captures, maxArmingCaptures-1, len(captures)-1)
	}
	return captures, "", err
}

// reach starts the watch in the sessions whose module has already run.
func (p *writeProbe) reach(ctx context.Context) {
	for s, armed := range p.armed {
		p.run.mu.Lock()
		done := p.watching[s]
		p.run.mu.Unlock()
		if done {
			continue
		}
		id := p.signal[s]()
		for _, module := range p.modules(ctx, s, armed) {
			p.try(ctx, module.realm, id, func() (string, func(), error) {
				if err := module.Permit(ctx, armed.Owner); err != nil {
					return "", nil, err
				}
				return module.Enclose(ctx, p.object)
			})
		}
		p.run.mu.Lock()
		done = p.watching[s]
		p.run.mu.Unlock()
		if t, err := s.Target(""); err == nil && p.File == "" && !done {
			p.try(ctx, realm{t, 0}, id, func() (string, func(), error) { return p.object, func() {}, nil })
		}
	}
}

// modules returns the newest copy in each target of the probe's file, or of those that have the object in scope.
func (p *writeProbe) modules(ctx context.Context, s *engine.Session, armed *engine.Point) (modules []Module) {
	if p.File != "" {
		return Modules(ctx, s, armed.Spec.File)
	}
	for _, source := range s.Project.LoadedSources(ctx) {
		if len(modules) == maxSearchedModules {
			break
		}
		if text := source.OwnText(); strings.Contains(text, armed.Spec.Function) &&
			slices.Contains(moduleTop(ctx, source, source.TopLevel(ctx)).NamesInScope(ctx), armed.Spec.Function) {
			modules = append(modules, moduleOf(source))
		}
	}
	return modules
}

func (p *writeProbe) try(ctx context.Context, r realm, id int, object func() (code string, release func(), err error)) {
	s := r.target.Session
	code, release, err := object()
	if err == nil {
		defer release()
		err = r.install(ctx)
	}
	if err == nil {
		p.enter(ctx, r)
		_, err = outcome(ctx, r.target.Backend.Evaluate(backend.Evaluation{Context: r.id, Code: p.start(s, id, code, p.Deep), Timeout: frameReadTimeout, ConsoleAPI: true}))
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

func (p *writeProbe) wrote(ctx context.Context, record engine.Record) {
	frames := stack{}
	if record.Halt != nil {
		frames = stackOf(ctx, record.Halt)
	}
	p.note(func() {
		read := valuesOf(record.Report)
		if added := p.newRow(); added != nil {
			added.cells = map[string]cell{"path": text(read[0].Text), "old": read[1], "new": read[2], "stack": frames}
			p.table.oddities.change(read[0].Text, added, read[1].kind(), read[2].kind())
		}
	})
}

func (p *writeProbe) leaving(ctx context.Context, t *engine.Target) {
	p.run.mu.Lock()
	realms := slices.DeleteFunc(slices.Clone(p.realms), func(r realm) bool { return r.target != t })
	if unwire := p.unwire[t]; unwire != nil {
		defer unwire()
	}
	p.run.mu.Unlock()
	for _, r := range realms {
		found := r.unwatch(ctx, p.signal[t.Session]())
		p.run.mu.Lock()
		p.unseen = unseen{append(p.unseen.Changes, found.Changes...), p.unseen.Count + found.Count, append(p.unseen.Blind, found.Blind...), p.unseen.Slow + found.Slow}
		p.run.mu.Unlock()
	}
}

// maxUnseenChanges bounds the changes that are listed from comparing before and after.
const maxUnseenChanges = 10

func (p *writeProbe) conclude(report *protocol.ProbeReport) []string {
	report.Verified = false
	for _, watching := range p.watching {
		report.Verified = report.Verified || watching
	}
	if !report.Verified {
		if _, problem, isVariable := strings.Cut(p.problem, "TypeError: "); isVariable && strings.Contains(problem, "cannot watch a variable") {
			return []string{problem}
		}
		where := "a module's top level or the global scope; give file"
		if p.File != "" {
			where = "the top level of " + p.File + "; check that it loads, and declares the object"
		}
		return []string{p.Writes + " could not be watched from " + where, p.problem}
	}
	sentences := []string{"new keys, deletes, push and Map or Set changes leave no stack; unseen lists any found by comparing before and after"}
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
	if p.table.hits == 0 && !p.Deep {
		sentences = append(sentences, "deep also watches nested objects")
	}
	return sentences
}
