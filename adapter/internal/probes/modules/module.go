// Package modules reads the top-level variables of a module that has run, without pausing the program.
package modules

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/snippet"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
	"stepgate/logpoints"
	"stepgate/sourcemaps"
)

// Module is a file that has run in one target.
type Module struct {
	debuggee.Realm
	// source is nil for a CommonJS module whose script V8 has collected, as it does with one that makes no function.
	source *scripts.Source
	// path is then the module's key in Node's cache.
	path string
}

// Permit returns why owner may not run code in the module, or nil.
func (m Module) Permit(ctx context.Context, owner engine.Owner) error {
	if m.source == nil {
		return nil
	}
	return engine.Permit(ctx, m.source.Script, owner)
}

// Of returns the module that a source is.
func Of(source *scripts.Source) Module {
	return Module{Realm: debuggee.RealmOf(source.Script), source: source}
}

// Loaded returns the newest copy in each target of a file that FindFile gave.
func Loaded(ctx context.Context, s *engine.Session, file string) (modules []Module) {
	sources := s.Project.SourcesOf(ctx, file)
	for _, t := range s.Targets() {
		inTarget := slices.DeleteFunc(slices.Clone(sources), func(source *scripts.Source) bool { return engine.TargetOf(source.Script) != t })
		if len(inTarget) > 0 {
			modules = append(modules, Of(inTarget[len(inTarget)-1]))
		} else if len(sources) == 0 && t.Traits.CommonJS {
			modules = append(modules, collectedModule(ctx, t, file)...)
		}
	}
	return modules
}

// collectedModule goes by the names in Node's cache, since the map that led to the file went with the script.
func collectedModule(ctx context.Context, t *engine.Target, file string) []Module {
	r, name := debuggee.Realm{Target: t}, sourcemaps.Normalize(file)
	if r.Install(ctx) != nil {
		return nil
	}
	found, err := r.Evaluate(ctx, r.Kit()+".cachedPaths("+values.Literal(sourcemaps.Stem(name))+")", "")
	if err != nil {
		return nil
	}
	var best []Module
	bestShared, wanted := 0, strings.Split(strings.TrimSuffix(name, filepath.Ext(name)), "/")
	for cached := range strings.SplitSeq(debuggee.TextOf(found), "\n") {
		normal := sourcemaps.Normalize(cached)
		shared, segments := 0, strings.Split(strings.TrimSuffix(normal, filepath.Ext(normal)), "/")
		for shared < min(len(wanted), len(segments)) && wanted[len(wanted)-1-shared] == segments[len(segments)-1-shared] {
			shared++
		}
		switch {
		case shared == 0 || shared < bestShared || slices.Contains(segments, "node_modules") != slices.Contains(wanted, "node_modules"):
		case shared == bestShared:
			best = nil
		default:
			best, bestShared = []Module{{Realm: r, path: cached}}, shared
		}
	}
	return best
}

// Top returns a place among a source's top-level lines at which all its variables are in scope.
func Top(ctx context.Context, source *scripts.Source, starts []scripts.Position) scripts.Spot {
	top := scripts.Spot{Script: source.Script}
	for _, at := range starts {
		// An indented line may lie in a block, with variables of its own.
		if line := source.Place(ctx, at).Text(); line == strings.TrimLeft(line, " \t}])") || top.At == (scripts.Position{}) {
			top.At = at
		}
	}
	return top
}

// Enclose turns the author's script into an expression that runs in the global
// scope of the module's context, but reads its top-level variables. Nothing is paused.
func (m Module) Enclose(ctx context.Context, script string) (code string, release func(), err error) {
	if err := m.Install(ctx); err != nil {
		return "", nil, err
	}
	var id *backend.Value
	if m.source == nil {
		id, err = m.Evaluate(ctx, fmt.Sprintf("%s.holdScope(%[1]s.wrapperOf(%s),{})", m.Kit(), values.Literal(m.path)), "")
	} else {
		id, script, err = m.holdScope(ctx, script)
	}
	if err != nil {
		return "", nil, err
	}
	held := fmt.Sprintf("%s.held[%s]", m.Kit(), id.Value)
	body, kind := script, ""
	if statements, expression, ok := logpoints.SplitResult(script); ok {
		body = statements + "return" + expression
	}
	if slices.Contains(snippet.Mentioned(script), "await") {
		kind = "async"
	}
	return fmt.Sprintf("(%s()=>{with(%s){%s\n}})()", kind, held, body), func() { m.Send("void delete "+held, "") }, nil
}

// holdScope also returns the script in generated names. V8 shows a module's scope
// only as part of a function that was made in it, so one is looked for on the heap.
func (m Module) holdScope(ctx context.Context, script string) (id *backend.Value, rewritten string, err error) {
	top := Top(ctx, m.source, m.source.TopLevel(ctx))
	if rewritten, err = top.GeneratedLater(ctx, script); err != nil {
		return nil, "", protocol.Errorf(protocol.CodeNoScope, "%v", err)
	}
	group := fmt.Sprint("stepgate-module-", debuggee.NewKey())
	defer m.Release(group)
	scopes, err := m.scopesOf(ctx, group)
	if err != nil {
		return nil, "", err
	}
	// A classic script's variables are global. Any other that is missing must not be mistaken for a global of its name.
	declared, visible := map[string]string{}, top.NamesInScope(ctx)
	for _, name := range snippet.Mentioned(script) {
		own, _ := top.GeneratedLater(ctx, name)
		if roots := snippet.Mentioned(own); len(roots) > 0 && slices.Contains(visible, name) && !m.source.Script.Classic() {
			declared[roots[0]] = name
		}
	}
	id, err = m.CallOn(ctx, scopes, fmt.Sprintf("%s.holdScope(this,%s)", m.Kit(), values.Literal(declared)))
	return id, rewritten, err
}
