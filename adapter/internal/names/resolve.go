package names

import (
	"cmp"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// shortName is the longest name that a minifier's own variable is likely to
// share with one of the author's.
const shortName = 2

// access is generated code that reads a variable of the author's.
type access struct {
	root    string
	binding int32  // what root must mean; none for a global
	suffix  string // such as ".total"
}

// isVariable reports whether the access is just a variable of the script.
func (a access) isVariable() bool { return a.root != "" && a.binding != none && a.suffix == "" }

func (x *Index) direct(binding int32) access {
	return access{root: x.code.Name(binding), binding: binding}
}

// resolve returns the code for one of the author's names. A variable that
// does not hold the author's value at p comes with the error that says so.
func (x *Index) resolve(p place, name string) (access, error) {
	same := access{root: name, binding: x.code.Lookup(p.scope, name)}
	if name == argumentsWord && same.binding == none {
		return x.resolveShared(p, name)
	}
	if x.m == nil && x.holdsLastTurn(p, same.binding) {
		return same, x.unavailable(p, name, NotSet)
	}
	if p.source == nil {
		return same, nil
	}
	if found, ok := x.inTemplate(p, name); ok {
		return found, nil
	}
	if p.authorScope != none {
		if binding := p.source.outline.Lookup(p.authorScope, name); binding != none {
			return x.resolveBinding(p, binding, same)
		}
	}
	if p.source.outline == nil || p.source.markup || !p.inScope {
		if candidates := x.byName(p, name); len(candidates) > 0 {
			return x.firstUsable(p, name, candidates)
		}
	}
	return x.resolveUndeclared(p, same)
}

// resolveBinding returns the code for a variable that the author declares.
func (x *Index) resolveBinding(p place, binding int32, same access) (access, error) {
	found, err := x.resolveDeclared(p, binding, same)
	// An enum whose members were put in place of their uses is gone, or V8 has let go of it.
	if code, ok := enumCode(p.source.outline, binding); ok && (err != nil || !x.kept(p, found)) {
		return access{root: code, binding: none}, nil
	}
	if err != nil {
		return found, err
	}
	if p.source.outline.Bindings[binding].Role == jssyntax.Definition && found.isVariable() && !x.kept(p, found) {
		return x.keptCopy(p, found), nil
	}
	return found, x.checkCurrent(p, binding, found)
}

func (x *Index) resolveDeclared(p place, binding int32, same access) (access, error) {
	want := p.source.origin(binding)
	var namesake origin
	if same.binding != none {
		namesake = x.originOf(same.binding)
		// A coarse map can hide that the pause is in an inner scope.
		inner := !p.inScope && x.declaredWithin(p, namesake, binding)
		if namesake == want && (x.kept(p, same) || p.source.outline.Bindings[binding].Role != jssyntax.Definition) || inner && namesake != want || namesake == (origin{want.name, want.source, none}) {
			return same, nil
		}
	}
	found, err := x.firstUsable(p, want.name, x.accesses(p.source, binding))
	if err != nil && (namesake == want || x.unclaimed(p.source, binding, same, namesake)) {
		return same, nil
	}
	if reasonOf(err) == Removed && p.source.outline.Bindings[binding].Role == jssyntax.Imported && !x.minified(p.source) {
		err = x.unavailable(p, want.name, UnusedImport)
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
		if own := p.source.bindingOf(namesake); p.inScope && !p.source.markup && own != none && x.leftItsBlock(p.source.outline, own, same.binding) {
			return access{}, x.unavailable(p, same.root, OutOfScope)
		}
		return same, nil
	}
	used, global := x.mentions(p.source, same.root)
	switch {
	case !used, namesake.name == "" && (global || p.source.outline == nil || !p.inScope || len(same.root) > shortName):
		return same, nil
	case global && x.code.Lookup(p.scope, "globalThis") == none:
		return access{root: "globalThis", binding: none, suffix: "." + same.root}, nil
	default:
		return access{}, x.unavailable(p, same.root, OutOfScope)
	}
}

// firstUsable picks the innermost candidate that means at p what it should, and of those one that V8 has kept.
func (x *Index) firstUsable(p place, name string, candidates []access) (access, error) {
	best, reason := none, Removed
	for i, candidate := range candidates {
		switch {
		case x.code.Lookup(p.scope, candidate.root) != candidate.binding:
			if candidate.binding != none && x.code.Encloses(x.code.Bindings[candidate.binding].Scope, p.scope) {
				reason = Hidden
			}
		case best == none:
			best = i
		case candidate.suffix != "" || candidates[best].suffix != "" || candidate.binding == candidates[best].binding:
		case x.kept(p, candidate) != x.kept(p, candidates[best]):
			if x.kept(p, candidate) {
				best = i
			}
		case candidate.binding > candidates[best].binding:
			best = i
		}
	}
	if best == none {
		return access{}, x.unavailable(p, name, reason)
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
