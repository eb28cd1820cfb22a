package names

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// OptimizedAwayError says that a variable of the author's cannot be read at a
// place in the generated code.
type OptimizedAwayError struct {
	Name string
	// Hidden is set when the variable still exists, but an inner one has been
	// given its generated name. It then shows in its own scope's variables.
	Hidden bool
}

func (e *OptimizedAwayError) Error() string {
	if e.Hidden {
		return fmt.Sprintf("%s was optimized away here: the build gave its name to an inner variable. Read it from an outer scope or frame, or build without minifying", e.Name)
	}
	return fmt.Sprintf("%s was optimized away: the build left no such variable here. Evaluate what it was computed from, or build without minifying", e.Name)
}

// shortName is the longest name that a minifier's own variable is likely to
// share with one of the author's.
const shortName = 2

// access is generated code that reads a variable of the author's.
type access struct {
	root    string
	binding int32  // what root must mean; none for a global
	suffix  string // such as ".total"
}

func (x *Index) direct(binding int32) access {
	return access{root: x.code.Name(binding), binding: binding}
}

// resolve returns the code for one of the author's names.
func (x *Index) resolve(p place, name string) (access, error) {
	same := access{root: name, binding: x.code.Lookup(p.scope, name)}
	if p.source == nil {
		return same, nil
	}
	if found, ok := x.inTemplate(p, name); ok {
		return found, nil
	}
	if p.authorScope != none {
		if binding := p.source.outline.Lookup(p.authorScope, name); binding != none {
			return x.resolveDeclared(p, binding, same)
		}
	}
	if p.source.outline == nil || p.source.markup || !p.inScope {
		if candidates := x.byName(p, name); len(candidates) > 0 {
			return x.firstUsable(p, name, candidates)
		}
	}
	return x.resolveUndeclared(p, same)
}

func (x *Index) resolveDeclared(p place, binding int32, same access) (access, error) {
	want := p.source.origin(binding)
	var namesake origin
	if same.binding != none {
		namesake = x.originOf(same.binding)
		// A coarse map can hide that the pause is in an inner scope.
		inner := !p.inScope && x.declaredWithin(p, namesake, binding)
		if namesake == want || inner || namesake == (origin{want.name, want.source, none}) {
			return same, nil
		}
	}
	found, err := x.firstUsable(p, want.name, x.accesses(p.source, binding))
	if err != nil && x.unclaimed(p.source, binding, same, namesake) {
		return same, nil
	}
	return found, err
}

// declaredWithin reports whether o has the name of the author's binding and is
// declared in a scope inside that binding's.
func (x *Index) declaredWithin(p place, o origin, binding int32) bool {
	outline := p.source.outline
	if o.source != p.source.index || o.declared == none || o.name != outline.Name(binding) {
		return false
	}
	use, ok := outline.UseAt(o.declared)
	return ok && use.Binding != none && outline.Encloses(outline.Bindings[binding].Scope, outline.Bindings[use.Binding].Scope)
}

// unclaimed reports whether the generated variable of the same name is the
// author's, although the map is too coarse to say so.
func (x *Index) unclaimed(s *source, binding int32, same access, namesake origin) bool {
	if same.binding == none {
		return false
	}
	declared := s.outline.Bindings[binding]
	if namesake.name != "" {
		// An import that no code uses, from a file in the same bundle.
		return namesake.source != s.index && namesake.name == s.outline.Imports[declared.Start].Name
	}
	generated := x.code.Bindings[same.binding].Start
	mapping, mapped := x.m.Original(x.lines.position(generated))
	if mapped && mapping.Source != s.index {
		return declared.Role == jssyntax.Imported && len(same.root) > shortName
	}
	if len(same.root) > shortName {
		return true
	}
	return mapped && mapping.Original.Line == s.lines.position(declared.Start).Line &&
		mapping.Name == "" && len(x.offsetPairsOf(s, declared.Start)) == 0 && x.lines.position(generated).Column <= maxReadableColumn
}

// maxReadableColumn is where a line stops looking like one that a person wrote.
const maxReadableColumn = 200

// resolveUndeclared handles a name that is no variable of the author's here.
func (x *Index) resolveUndeclared(p place, same access) (access, error) {
	if same.binding == none {
		return same, nil
	}
	namesake := x.originOf(same.binding)
	if namesake.name == same.root && namesake.source == p.source.index {
		return same, nil
	}
	used, global := x.mentions(p.source, same.root)
	switch {
	case !used, namesake.name == "" && (global || p.source.outline == nil || !p.inScope || len(same.root) > shortName):
		return same, nil
	case global && x.code.Lookup(p.scope, "globalThis") == none:
		return access{root: "globalThis", binding: none, suffix: "." + same.root}, nil
	default:
		return access{}, &OptimizedAwayError{Name: same.root}
	}
}

// firstUsable picks the innermost candidate that means at p what it should.
func (x *Index) firstUsable(p place, name string, candidates []access) (access, error) {
	best, hidden := none, false
	for i, candidate := range candidates {
		switch {
		case x.code.Lookup(p.scope, candidate.root) != candidate.binding:
			hidden = hidden || candidate.binding != none && x.code.Encloses(x.code.Bindings[candidate.binding].Scope, p.scope)
		case best == none, candidate.suffix == "" && candidates[best].suffix == "" && candidate.binding > candidates[best].binding:
			best = i
		}
	}
	if best == none {
		return access{}, &OptimizedAwayError{Name: name, Hidden: hidden}
	}
	return candidates[best], nil
}

// accesses returns the ways in which the generated code reaches a binding of
// the author's, the best first.
func (x *Index) accesses(s *source, binding int32) []access {
	want := s.origin(binding)
	imported, isImport := s.outline.Imports[want.declared]
	exported := memberSuffix(cmp.Or(imported.Name, want.name))
	var variables, members, others []access
	x.eachLanding(s, binding, func(use jssyntax.Use, generated int32) {
		found, ok := x.code.UseAt(generated)
		isVariable := ok && found.Binding != none
		if isVariable && x.originOf(found.Binding) == want {
			variables = append(variables, x.direct(found.Binding))
		} else if path, ok := x.moduleAccess(s, use, generated); ok && path.suffix == exported {
			members = append(members, path)
		} else if ok {
			others = append(others, path)
		} else if isVariable && !isImport && x.standsIn(found.Binding, want.name) {
			others = append(others, x.direct(found.Binding))
		}
	})
	switch {
	case len(variables)+len(members) > 0:
		return slices.Concat(variables, members)
	case len(others) > 0:
		return others
	default:
		return slices.Concat(x.besideOtherImports(s, binding), x.importOnLines(s, binding))
	}
}

// standsIn recognizes, by its name, a variable that is used in place of the
// author's but declared otherwise: one var that serves the lets of several
// blocks, or a numbered copy of a catch parameter.
func (x *Index) standsIn(binding int32, name string) bool {
	if o := x.originOf(binding); o.name != "" {
		return o.name == name && x.code.Name(binding) == name
	}
	number, ok := strings.CutPrefix(x.code.Name(binding), name+"_")
	return ok && strings.Trim(number, "0123456789") == ""
}

// eachLanding visits the generated offsets of a binding's uses. Of several for
// one use, the last comes first: it is the innermost.
func (x *Index) eachLanding(s *source, binding int32, visit func(use jssyntax.Use, generated int32)) {
	count := 0
	for use := range s.outline.UsesOf(binding) {
		for _, pair := range slices.Backward(x.offsetPairsOf(s, use.Start)) {
			visit(use, x.pastKey(pair.generated))
		}
		if count++; count == maxUses {
			return
		}
	}
}

// byName finds a variable through the map's names alone.
func (x *Index) byName(p place, name string) []access {
	var variables, paths []access
	for _, offset := range x.namedIn(p.source, name) {
		generated := readChain(x.code.Text, x.pastKey(offset))
		use, ok := x.code.UseAt(generated.root)
		if !ok || use.Binding != none && !x.code.Encloses(x.code.Bindings[use.Binding].Scope, p.scope) {
			continue
		}
		var root origin
		if use.Binding != none {
			root = x.originOf(use.Binding)
		}
		switch {
		case root.name == name, root.name != "" && root.source != p.source.index:
			variables = append(variables, x.direct(use.Binding))
		case generated.member(0) == name, generated.member(0) == "default":
			paths = append(paths, generated.access(x.code, use, 1))
		}
	}
	return slices.Concat(variables, paths)
}
