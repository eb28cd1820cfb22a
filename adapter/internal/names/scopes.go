package names

import (
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// Variable returns the author's name for a variable of the V8 scope with those
// bounds, in a frame that is paused at at. A scope without bounds, both zero,
// is the global one. An unknown name comes back unchanged.
//
// The name is empty for a variable that is not to be shown: a compiler's own, or one of
// a block that at is not in. current is false where its value is not that of the author's variable.
func (x *Index) Variable(scopeStart, scopeEnd, at Position, generatedName string) (name string, current bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if binding := x.shownAs(x.scopesWithin(scopeStart, scopeEnd, at), generatedName); binding != none {
		return x.shownName(x.localsAt(at), binding)
	}
	return generatedName, true
}

// Generated is the inverse of Variable.
func (x *Index) Generated(scopeStart, scopeEnd, at Position, originalName string) string {
	if x.m == nil {
		return originalName
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	// In a bundle, several files may each have a variable of that name.
	if found, _ := x.resolve(x.placeAt(at), originalName); found.isVariable() &&
		x.shownAs(x.scopesWithin(scopeStart, scopeEnd, at), found.root) == found.binding &&
		(x.authorName(found.binding) == originalName || x.localsAt(at).names[found.binding] == originalName) {
		return found.root
	}
	for _, scope := range x.scopesWithin(scopeStart, scopeEnd, at).scopes {
		for _, binding := range x.code.Declared(scope) {
			if x.authorName(binding) == originalName {
				return x.code.Name(binding)
			}
		}
	}
	return originalName
}

// shownScope holds the scopes that a V8 scope may be, the likeliest first.
type shownScope struct {
	scopes []int32
	// closure is set for a scope outside the paused function, of which V8 keeps
	// only the variables that inner functions use.
	closure bool
}

// scopesWithin finds the scope around at that best fits V8's bounds. Outside
// the paused function, V8 gives a block the bounds of its function, so the
// blocks of that function are candidates too.
func (x *Index) scopesWithin(scopeStart, scopeEnd, at Position) shownScope {
	if scopeStart == (Position{}) && scopeEnd == (Position{}) {
		return shownScope{scopes: []int32{0}}
	}
	start, end := x.lines.offset(scopeStart), x.lines.offset(scopeEnd)
	innermost := x.code.ScopeAt(x.lines.offset(at))
	distance := func(scope int32) int {
		s := x.code.Scopes[scope]
		return int(max(s.Start-start, start-s.Start)) + int(max(s.End-end, end-s.End))
	}
	best := innermost
	for scope := innermost; scope != none; scope = x.code.Scopes[scope].Parent {
		if distance(scope) < distance(best) {
			best = scope
		}
	}
	shown := shownScope{scopes: []int32{best}, closure: best < x.code.FunctionScope(innermost)}
	for scope := innermost; scope != best; scope = x.code.Scopes[scope].Parent {
		if x.code.FunctionScope(scope) == x.code.FunctionScope(best) {
			shown.scopes = append(shown.scopes, scope)
		}
	}
	// The name of a function expression, and a catch clause's parameter.
	if parent := x.code.Scopes[best].Parent; parent > 0 && x.code.Scopes[parent].End == x.code.Scopes[best].End {
		shown.scopes = append(shown.scopes, parent)
	}
	return shown
}

// shownAs returns the binding behind a name in a V8 scope, or none where it
// could as well be another.
func (x *Index) shownAs(shown shownScope, name string) int32 {
	found := int32(none)
	for _, scope := range shown.scopes {
		binding := x.code.Own(scope, name)
		switch {
		case binding == none:
		case !shown.closure:
			return binding
		case found == none || !x.captured(found):
			found = binding
		case x.captured(binding):
			return none
		}
	}
	return found
}

// captured reports whether an inner function uses the binding.
func (x *Index) captured(binding int32) bool {
	home := x.code.FunctionScope(x.code.Bindings[binding].Scope)
	for use := range x.code.UsesOf(binding) {
		if !use.Declares && x.code.FunctionScope(x.code.ScopeAt(use.Start)) != home {
			return true
		}
	}
	return false
}

// Visible returns the author's names that Rewrite can serve at that place,
// innermost first. Globals are not among them.
func (x *Index) Visible(at Position) []string { return x.namesAt(at, false) }

// Locals returns the author's names for the parameters and variables of the
// function or module that can be read at that place, innermost first. It leaves
// out functions, classes, imports, and a let or const that is not yet set.
func (x *Index) Locals(at Position) []string { return x.namesAt(at, true) }

func (x *Index) namesAt(at Position, localsOnly bool) []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.placeAt(at)
	p.afterwards = !localsOnly
	outline, scope, nameOf := x.code, p.scope, x.authorName
	if p.authorScope != none && p.inScope {
		outline, scope, nameOf = p.source.outline, p.authorScope, p.source.outline.Name
	}
	outermost := int32(0)
	if localsOnly {
		outermost = outline.FunctionScope(scope)
	}
	var names []string
	seen := map[string]bool{}
	for ; scope >= outermost; scope = outline.Scopes[scope].Parent {
		for _, binding := range outline.Declared(scope) {
			name, role := nameOf(binding), outline.Bindings[binding].Role
			if seen[name] {
				continue
			}
			seen[name] = true
			if localsOnly && role != jssyntax.Variable && role != jssyntax.Parameter {
				continue
			}
			if found, err := x.resolve(p, name); err == nil && (!localsOnly || x.isSet(p, found)) {
				names = append(names, strings.Clone(name))
			}
		}
	}
	return names
}

func (x *Index) isSet(p place, a access) bool {
	if a.binding == none {
		return true
	}
	binding := x.code.Bindings[a.binding]
	return binding.Ready <= p.offset || x.code.FunctionScope(binding.Scope) != x.code.FunctionScope(p.scope)
}
