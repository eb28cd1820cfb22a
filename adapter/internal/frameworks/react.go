package frameworks

import (
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/names"
	"stepgate/sourcemaps"
)

// react is the React Compiler; React without it needs nothing. It starts a component with a cache and
// takes the props apart after that, and moves a callback that uses no variable of the component out of it.
// All of this maps to the component's head, and a declaration to its keyword or its pattern.
type react struct{}

var reactCache = pattern(`^\s*=\s*(\(0,\s*[\w$.]+\)|[\w$.]+)\(\d+\)$`)

// mayBeIn looks for the cache's module, or for a test of its first slot. For development, that slot has a hash.
func (react) mayBeIn(text string, _ *sourcemaps.Map) bool {
	return slices.ContainsFunc([]string{"compiler-runtime", "[0]!==", "[0] !== ", "memo_cache_sentinel", "function _temp"}, func(mark string) bool {
		return strings.Contains(text, mark)
	}) || strings.Contains(text, "[0]===") && strings.Contains(text, ".c(")
}

func (react) compiled(s *Script) (sources []int) {
	for i := range s.code.Functions {
		if g := &s.code.Functions[i]; s.isMemoized(g) || strings.HasPrefix(g.Name, "_temp") {
			if o, ok := s.originOf(g.Start + 1); ok {
				sources = append(sources, o.source)
			} else if o, ok := s.originOf(g.Head); ok {
				sources = append(sources, o.source)
			}
		}
	}
	return sources
}

// isMemoized recognizes "const $ = _c(3)", which is only ever indexed and maps to where the function's parameters do.
// A component with nothing to cache has t0 for its props all the same.
func (s *Script) isMemoized(g *jssyntax.Function) bool {
	if g.Concise {
		return false
	}
	if strings.HasPrefix(s.code.Text[g.Start:], "(t0)") {
		return true
	}
	const lookahead = 3 // Fast Refresh may put a call and a variable of its own first.
	uses := s.code.UsesBetween(g.Body, g.End)
	return slices.ContainsFunc(uses[:min(len(uses), lookahead)], func(use jssyntax.Use) bool {
		if !use.Declares || use.Binding == none || s.code.Bindings[use.Binding].Scope != g.Scope {
			return false
		}
		indexed := 0
		for at := range s.reads(use.Binding) {
			if indexed++; !strings.HasPrefix(afterWord(s.code.Text, at), "[") {
				return false
			}
		}
		if indexed < 2 || !reactCache().MatchString(declarator(s.code, use.Binding)) {
			return false
		}
		declared, _ := s.originOf(use.Start)
		called, _ := s.originOf(s.code.Bindings[use.Binding].Ready - int32(len("1)")))
		return declared == called
	})
}

// authorOf returns the function that a generated one was made from, or nil. moved says that it was inside another.
func (s *Script) authorOf(f *file, g *jssyntax.Function) (author *jssyntax.Function, moved bool) {
	var inner *jssyntax.Function
	for at, mapping := range s.mappings(g.Head, g.End) {
		if mapping.Source != f.index {
			continue
		}
		offset := f.offset(mapping.Original)
		if author == nil {
			if author = headedAt(f.script, offset); author == nil && at > g.Body {
				return nil, false
			}
			continue
		}
		if offset < author.Body || offset >= author.End || wordAt(s.code.Text, at) == "" && s.code.Text[at] != '(' {
			continue
		}
		around := functionAt(f.script, offset)
		if around == author || around == nil {
			return author, false
		}
		if inner == nil || f.script.Encloses(around.Scope, inner.Scope) {
			inner = around
		}
	}
	if author == nil || s.isMemoized(g) {
		return author, false
	}
	if next := functionFrom(f.script, author.Body); next == nil || next.Start >= author.End {
		return author, false
	}
	return inner, true
}

// headedAt returns the function whose keyword, name or parameters are at an offset, or nil.
func headedAt(o *jssyntax.Outline, offset int32) *jssyntax.Function {
	if next := functionFrom(o, offset); next != nil && next.Head <= offset {
		return next
	}
	if around := functionAt(o, offset); around != nil && offset < around.Body {
		return around
	}
	return nil
}

// entryOf returns the offset in a memoized function after which its props have their names.
func (s *Script) entryOf(f *file, g, author *jssyntax.Function) int32 {
	entry := g.Body
	for _, binding := range s.code.Declared(g.Scope) {
		b := s.code.Bindings[binding]
		if at := s.originIn(f, b.Start); at != none && at < author.Body {
			entry = max(entry, b.Ready)
		}
	}
	return entry
}

func (react) function(s *Script, f *file, found names.Function) (names.Function, bool) {
	g := functionFrom(s.code, s.index.Offset(found.Start))
	author, moved := s.authorOf(f, g)
	switch {
	case moved && author == nil:
		return found, false
	case moved:
		found.Name, found.Qualified, found.Params = strings.Clone(author.Name), strings.Clone(author.Name), nil
		found.Original = f.lines.At(int(author.Head))
		for _, binding := range f.script.Declared(author.Scope) {
			if f.script.Bindings[binding].Role == jssyntax.Parameter {
				found.Params = append(found.Params, strings.Clone(f.script.Name(binding)))
			}
		}
	case author != nil && s.isMemoized(g):
		found.Body = s.index.PositionOf(s.entryOf(f, g, author))
	}
	return found, true
}

// evaluating keeps a breakpoint on a component's head out of its moved callbacks, and lets its props be named first.
func (react) evaluating(s *Script, f *file, spans []sourcemaps.Span) (kept []sourcemaps.Span) {
	var entries []sourcemaps.Span
	for _, span := range spans {
		offset := s.index.Offset(span.Start)
		g, original := headedAt(s.code, offset), s.originIn(f, offset)
		if g == nil {
			g = functionAt(s.code, offset)
		}
		if g == nil || original == none {
			kept = append(kept, span)
			continue
		}
		switch author, moved := s.authorOf(f, g); {
		case moved && (author == nil || original < author.Head || original > author.End):
		case author != nil && s.isMemoized(g) && offset >= g.Head && original < author.Body:
			span.Start = s.index.PositionOf(s.entryOf(f, g, author))
			span.End = span.Start
			entries = append(entries, span)
		default:
			kept = append(kept, span)
		}
	}
	if len(entries) > 0 && !slices.ContainsFunc(kept, func(span sourcemaps.Span) bool { return span.Column > entries[0].Column }) {
		return entries[:1]
	}
	return kept
}

func (react) describe(p *Place) bool {
	script := p.file.script
	// generated holds the functions around the place, by the scopes of the author's.
	generated, compiled := map[int32]*jssyntax.Function{}, false
	scope := script.ScopeAt(p.original)
	for _, g := range p.s.functionsAround(p.scope) {
		author, moved := p.s.authorOf(p.file, g)
		if author == nil {
			continue
		}
		if len(generated) == 0 && !script.Encloses(author.Scope, scope) {
			scope = author.Scope
		}
		generated[author.Scope] = g
		if compiled = moved || p.s.isMemoized(g); compiled {
			break // What is around it now was not so in the source.
		}
	}
	if !compiled {
		return false
	}
	p.addScript(scope, func(binding int32) Variable {
		b, name := script.Bindings[binding], script.Name(binding)
		if b.Scope == 0 {
			return Variable{Name: name, holder: none}
		}
		holder := int32(none)
		if g := generated[b.Scope]; g != nil && b.Role == jssyntax.Parameter {
			author := &script.Functions[script.Scopes[b.Scope].Function]
			if n := positionOf(script, author, binding); n != none && !hasDefault(script, author, binding) {
				holder = parameter(p.s.code, g, n)
			}
		}
		if holder == none {
			holder = reactHolder(p, binding)
		}
		if holder == none {
			return p.heldBy(name, none).lost("the React Compiler inlined it, or computes it in a memoized block that this line is outside of. Stop on a line that uses it, or evaluate what it is computed from")
		}
		return p.heldBy(name, holder)
	})
	return true
}

// reactHolder picks, of the generated variables around the place, that with the best evidence of being the author's.
func reactHolder(p *Place, binding int32) (best int32) {
	const (
		soleDeclared = 1 << iota
		sameKey
		sameStart
		sameUse
		sameName
	)
	code, script := p.s.code, p.file.script
	b, name, m := script.Bindings[binding], script.Name(binding), memberOf(script, binding)
	best, bestScore := int32(none), 0
	for scope := p.scope; scope > 0; scope = code.Scopes[scope].Parent {
		for _, candidate := range code.Declared(scope) {
			score, at := 0, reactDeclaration(p, candidate, binding)
			if at == none {
				continue
			}
			if generated := code.Name(candidate); generated == name && len(name) > 1 || strings.HasPrefix(generated, name+"_") {
				score |= sameName
			}
			for use := range p.s.reads(candidate) {
				if written, ok := script.UseAt(p.s.originIn(p.file, use)); ok && written.Binding == binding && !written.Declares {
					score |= sameUse
				}
			}
			switch key := memberOf(code, candidate); {
			case at == b.Start && code.Bindings[candidate].Role != jssyntax.Parameter:
				score |= sameStart
			case script.Text[at] == '{' && !m.hasDefault && !m.rest && key.key == m.key && key.key != code.Name(candidate) && isDirectlyIn(script.Text, at, b.Start):
				score |= sameKey
			case m.whole && strings.TrimSpace(script.Text[at:b.Start]) == wordAt(script.Text, at) && len(p.s.declaredAt(p.file, at)) == 1:
				score |= soleDeclared
			}
			if score > 0 && score >= bestScore {
				best, bestScore = candidate, score
			}
		}
	}
	return best
}

// reactDeclaration returns where a generated variable's declaration, or an assignment that
// stands for it, maps: the name of the author's binding, a pattern around it, or its statement's keyword.
func reactDeclaration(p *Place, candidate, binding int32) int32 {
	script := p.file.script
	b := script.Bindings[binding]
	for use := range p.s.code.UsesOf(candidate) {
		at := p.s.originIn(p.file, use.Start)
		if at == none || at > b.Start || !use.Declares && !assignment().MatchString(afterWord(p.s.code.Text, use.Start)) {
			continue
		}
		if at == b.Start || hasAnyPrefix(script.Text[at:], "{", "[") && closing(script.Text, at) > b.Start {
			return at
		}
		if flat, open := flatten(script.Text[at:b.Start]); isDeclaring(wordAt(script.Text, at)) && !reactNextStatement().MatchString(flat[1:]) && (open == 0 || script.ScopeAt(at) == b.Scope) {
			return at
		}
	}
	return none
}

var reactNextStatement = pattern(`;|\b(const|let|var|function)\b`)

// isDirectlyIn reports whether no other bracket is open between one and an offset inside it.
func isDirectlyIn(text string, opener, offset int32) bool {
	_, open := flatten(text[opener:offset])
	return open == 1
}
