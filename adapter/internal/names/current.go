package names

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/jssyntax"
)

// checkCurrent fails where a generated variable does not hold, at p, what the author's binding does.
func (x *Index) checkCurrent(p place, binding int32, found access) error {
	if found.binding == none || found.suffix != "" || !p.inScope || p.afterwards || p.source.markup {
		return nil
	}
	name := p.source.outline.Name(binding)
	switch {
	case x.readsEarly(p, binding, found.binding):
		return x.unavailable(p, name, NotSet)
	case x.minified(p.source) && x.missesWrite(p, binding, found.binding):
		return x.unavailable(p, name, Outdated)
	}
	return nil
}

// holdsLastTurn reports whether p comes before a let or const in a loop, where V8 shows the value from the last turn.
func (x *Index) holdsLastTurn(p place, generated int32) bool {
	if generated == none || p.afterwards {
		return false
	}
	declared, home := x.code.Bindings[generated], x.code.FunctionScope(p.scope)
	return p.offset < declared.Ready && declared.Scope > home && slices.ContainsFunc(x.code.Loops, func(loop jssyntax.Loop) bool {
		return loop.Scope >= home && x.code.Encloses(loop.Scope, declared.Scope) && loop.Body <= x.code.Scopes[declared.Scope].Start
	})
}

// readsEarly reports whether p comes before a let or const that became a var. That
// holds undefined there, or its value from the last turn of a loop.
func (x *Index) readsEarly(p place, binding, generated int32) bool {
	outline := p.source.outline
	declared, lowered := outline.Bindings[binding], x.code.Bindings[generated]
	home := outline.FunctionScope(declared.Scope)
	if p.authorOffset >= declared.Ready || home != outline.FunctionScope(p.authorScope) {
		return false
	}
	if lowered.Ready > 0 {
		return x.holdsLastTurn(p, generated)
	}
	// The top level also has code that runs later, such as a field's initializer.
	return home > 0 || x.code.FunctionScope(lowered.Scope) == x.code.FunctionScope(p.scope) && x.code.ReceiverAt(p.offset) == x.code.ReceiverAt(lowered.Start)
}

// missesWrite reports whether an assignment of the author's that may have run by p has
// no counterpart that has. A minifier drops one that nothing reads, and delays others until they are read.
func (x *Index) missesWrite(p place, binding, generated int32) bool {
	outline, count := p.source.outline, 0
	here := outline.FunctionScope(p.authorScope)
	for use := range outline.UsesOf(binding) {
		if count++; count > maxUses {
			break
		}
		if !writes(outline, use) || use.Declares && outline.Bindings[binding].Role != jssyntax.Variable {
			continue
		}
		local := outline.FunctionScope(outline.ScopeAt(use.Start)) == here
		passed := local && use.Start < p.authorOffset
		if local && !passed && !repeats(outline, p.authorOffset, outline.Bindings[binding].Start) && outline.FunctionScope(outline.Bindings[binding].Scope) == here {
			continue
		}
		write, kept := x.counterpart(p.source, use, generated)
		kept = kept && (!passed || write.Start < p.offset || x.code.FunctionScope(x.code.ScopeAt(write.Start)) != x.code.FunctionScope(p.scope))
		if !kept && (!use.Declares || !x.setBefore(p, generated)) {
			return true
		}
	}
	return false
}

// counterpart finds the write to a generated variable that is mapped to a write of the author's.
// Failing that it takes one that is mapped to the same line, and to no variable.
func (x *Index) counterpart(s *source, written jssyntax.Use, generated int32) (jssyntax.Use, bool) {
	for _, pair := range x.offsetPairsOf(s, written.Start) {
		// Some minifiers map the space after a keyword, in place of the name that follows.
		start, _ := jssyntax.SkipSpace(x.code.Text, int(pair.generated))
		if write, ok := x.code.UseAt(x.pastKey(int32(start))); ok && write.Binding == generated && writes(x.code, write) {
			return write, true
		}
	}
	for write := range x.code.UsesOf(generated) {
		mapping, ok := x.m.Original(x.lines.position(write.Start))
		if !ok || mapping.Source != s.index || !writes(x.code, write) {
			continue
		}
		if _, other := s.useAt(mapping.Original); !other && mapping.Original.Line == s.lines.position(written.Start).Line {
			return write, true
		}
	}
	return jssyntax.Use{}, false
}

// setBefore reports whether a variable's first use gives it a value, and is not still to come at p.
// It serves declarations that a compiler took apart, and left without a mapping.
func (x *Index) setBefore(p place, generated int32) bool {
	for use := range x.code.UsesOf(generated) {
		if !use.Bare {
			return use.Declares && (use.Start < p.offset || x.code.FunctionScope(x.code.ScopeAt(use.Start)) != x.code.FunctionScope(p.scope))
		}
	}
	return false
}

// repeats reports whether a loop that starts after a declaration may hold offset.
func repeats(outline *jssyntax.Outline, offset, declared int32) bool {
	return slices.ContainsFunc(outline.Loops, func(loop jssyntax.Loop) bool {
		return declared < loop.Body && loop.Start <= offset && offset < outline.Scopes[loop.Scope].End
	})
}

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(\+\+|--|(\*\*|<<|>>>?|&&|\|\||\?\?|[-+*/%&|^])?=[^=>])`)
})

// writes reports whether a use gives its variable a value. It misses the targets of a destructuring assignment.
func writes(outline *jssyntax.Outline, use jssyntax.Use) bool {
	if use.Declares {
		return !use.Bare
	}
	before, after := outline.Text[:use.Start], outline.Text[jssyntax.WordEnd(outline.Text, int(use.Start)):]
	stepped := (strings.HasSuffix(before, "++") || strings.HasSuffix(before, "--")) && !strings.HasPrefix(after, ".") && !strings.HasPrefix(after, "[")
	const operatorRoom = 32
	return stepped || assignment().MatchString(after[:min(len(after), operatorRoom)])
}

// kept reports whether V8 is sure to have an access's variable at p. Of an outer function's, it keeps those that inner ones use.
func (x *Index) kept(p place, a access) bool {
	return a.binding == none || x.code.FunctionScope(x.code.Bindings[a.binding].Scope) == x.code.FunctionScope(p.scope) || x.captured(a.binding)
}

// keptCopy returns a variable that a compiler has set once to a class, as in "_a = Till", for
// the class's own code to use. Without one, it returns the class's variable.
func (x *Index) keptCopy(p place, class access) access {
	for use := range x.code.UsesOf(class.binding) {
		holder := x.assignedTo(use.Start)
		if holder == none || x.originOf(holder).name != "" || x.code.Lookup(p.scope, x.code.Name(holder)) != holder || strings.IndexAny(x.after(use), ",;\r\n") != 0 {
			continue
		}
		assignments := slices.DeleteFunc(slices.Collect(x.code.UsesOf(holder)), func(use jssyntax.Use) bool { return !writes(x.code, use) })
		if len(assignments) == 1 && x.captured(holder) {
			return x.direct(holder)
		}
	}
	return class
}

// assignedTo returns the variable that the value at offset is assigned to, or none.
func (x *Index) assignedTo(offset int32) int32 {
	if before := x.code.UsesBetween(0, offset); len(before) > 0 {
		last := before[len(before)-1]
		if end := jssyntax.WordEnd(x.code.Text, int(last.Start)); strings.TrimSpace(x.code.Text[end:offset]) == "=" {
			return last.Binding
		}
	}
	return none
}
