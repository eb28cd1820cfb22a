package names

import "stepgate/adapter/internal/jssyntax"

// locals ties the variables of the author's function at one place to generated ones. A build for
// an old target merges the function's blocks into one scope, and spreads it over several functions.
type locals struct {
	at Position
	place
	// known is false where the map does not lead into the author's function.
	known bool
	names map[int32]string // by generated binding
	// outermost is the scope of the outermost generated function that holds any of them, or the place.
	outermost int32
}

// localsAt remembers its last answer, since a scope's variables are asked for one by one.
func (x *Index) localsAt(at Position) *locals {
	if x.lastLocals != nil && x.lastLocals.at == at {
		return x.lastLocals
	}
	p := x.placeAt(at)
	l := &locals{at: at, place: p, known: p.authorScope != none && p.inScope && !p.source.markup, names: map[int32]string{}, outermost: x.code.FunctionScope(p.scope)}
	if x.lastLocals = l; !l.known {
		return l
	}
	outline := p.source.outline
	home := outline.FunctionScope(p.authorScope)
	// At the top level, the variables of a module or a bundle are not those of the code in a block.
	for scope := p.authorScope; scope >= max(home, 1); scope = outline.Scopes[scope].Parent {
		for _, binding := range outline.Declared(scope) {
			name := outline.Name(binding)
			if found, _ := x.resolve(p, name); found.isVariable() {
				l.names[found.binding] = name
				l.outermost = min(l.outermost, x.code.FunctionScope(x.code.Bindings[found.binding].Scope))
			}
		}
	}
	return l
}

// LocalScopes returns how many of a frame's scopes, given innermost first by their ends, belong to
// the author's function. It returns 0 where that is the function which V8 has paused in.
func (x *Index) LocalScopes(at Position, ends []Position) (count int) {
	if x.m == nil {
		return 0
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	l := x.localsAt(at)
	if l.outermost == x.code.FunctionScope(l.scope) {
		return 0
	}
	for count < len(ends) && ends[count] != (Position{}) && x.lines.offset(ends[count]) <= x.code.Scopes[l.outermost].End {
		count++
	}
	return count
}

// shownName is Variable for a generated binding.
func (x *Index) shownName(l *locals, binding int32) (name string, current bool) {
	name, isLocal := l.names[binding]
	if !isLocal {
		name = x.authorName(binding)
	}
	if !l.known {
		return name, !x.holdsLastTurn(l.place, binding)
	}
	outline, generated, origin := l.source.outline, x.code.Bindings[binding], x.originOf(binding)
	own := l.source.bindingOf(origin)
	// Scopes are merged by name, so the variable must not pass for another one that the name means here.
	if meant := outline.Lookup(l.authorScope, name); meant != none {
		found, err := x.resolve(l.place, name)
		switch {
		case found.isVariable() && found.binding == binding:
			return name, err == nil
		case found.isVariable() && x.code.Bindings[found.binding].Scope > generated.Scope && origin.name != "":
			return name, true
		case own == meant && reasonOf(err) == Hidden:
			return name, !x.minified(l.source) || !x.missesWrite(l.place, own, binding)
		case own == meant && !found.isVariable():
			return name, true
		}
		return "", false
	}
	inFunction := outline.FunctionScope(l.authorScope) > 0 && generated.Scope >= l.outermost && l.outermost > 0
	if origin.name == "" && inFunction || own != none && x.leftItsBlock(outline, own, binding) {
		return "", false
	}
	return name, true
}

// leftItsBlock reports whether a variable of a block became one of the whole function.
func (x *Index) leftItsBlock(outline *jssyntax.Outline, own, generated int32) bool {
	declared, scope := outline.Bindings[own].Scope, x.code.Bindings[generated].Scope
	return declared != outline.FunctionScope(declared) && scope == x.code.FunctionScope(scope)
}
