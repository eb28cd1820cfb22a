package names

import (
	"slices"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// InScaffolding reports whether a place that has a mapping is a compiler's own code all the same: a helper
// that inherits the mapping before it, or what it puts around the statements of an async function or a generator.
func (x *Index) InScaffolding(at Position) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	generated, s, start := x.headOfFunctionAt(at)
	if generated == nil {
		return false
	}
	here, mapped := x.m.Original(at)
	if !mapped || here.Source != s.index {
		return false
	}
	offset := s.lines.offset(here.Original)
	if !s.markup && x.isStray(s, generated) {
		return true
	}
	// A function that starts before the author's is the one around it, and here merely creates it.
	return slices.ContainsFunc(s.outline.Functions, func(author jssyntax.Function) bool {
		return author.Head <= start && start <= author.End && wasLowered(&author, generated) &&
			(atEdge(&author, offset) || x.wrapsAnother(s, generated, author.Start))
	})
}

// wrapsAnother reports whether the first function inside a generated one also comes from the author's function with that Start.
func (x *Index) wrapsAnother(s *source, generated *jssyntax.Function, start int32) bool {
	next := firstFunctionFrom(x.code, generated.Body)
	if next == len(x.code.Functions) || x.code.Functions[next].Start >= generated.End {
		return false
	}
	head, ok := x.m.Original(x.lines.position(x.code.Functions[next].Start))
	if !ok || head.Source != s.index {
		return false
	}
	author := functionHeadedAt(s.outline, s.lines.offset(head.Original))
	return author != nil && author.Start == start
}

// headOfFunctionAt returns the generated function around a place, and where in which source its start is mapped to. It is nil without that.
func (x *Index) headOfFunctionAt(at Position) (generated *jssyntax.Function, s *source, start int32) {
	if generated = functionOf(x.code, x.code.ScopeAt(x.lines.offset(at))); generated == nil || x.m == nil {
		return nil, nil, 0
	}
	head, ok := x.m.Original(x.lines.position(generated.Start))
	if !ok || x.source(head.Source).outline == nil {
		return nil, nil, 0
	}
	s = x.source(head.Source)
	return generated, s, s.lines.offset(head.Original)
}

// isStray reports whether a generated function is mapped only to gaps between the author's top-level statements.
func (x *Index) isStray(s *source, f *jssyntax.Function) bool {
	first, _ := x.m.Original(x.lines.position(f.Start))
	if !s.isGap(first) {
		return false
	}
	for mapping := range x.m.Mappings(x.lines.position(f.Start), x.lines.position(f.End)) {
		if mapping.Source != none && !s.isGap(mapping) {
			return false
		}
	}
	return true
}

// isGap is false on the line of a function, since a map of whole lines points at its indentation.
func (s *source) isGap(mapping sourcemaps.Mapping) bool {
	outline, offset, line := s.outline, s.lines.offset(mapping.Original), mapping.Original.Line
	code, _ := jssyntax.SkipSpace(outline.Text, int(offset))
	next := firstFunctionFrom(outline, s.lines.offset(Position{Line: line}))
	return mapping.Source == s.index && (code > int(offset) || code == len(outline.Text)) && outline.FunctionScope(outline.ScopeAt(offset)) == 0 &&
		(next == len(outline.Functions) || s.lines.position(outline.Functions[next].Start).Line > line)
}

// maxFirstLines is how many of a function's first lines WrappedStatements covers, since some hold only comments or declarations.
const maxFirstLines = 12

// WrappedStatements returns where the first lines of an async function or a generator begin, for a place
// in the function that a compiler has wrapped around them. Elsewhere it returns none.
func (x *Index) WrappedStatements(at Position) (starts []Position) {
	x.mu.Lock()
	defer x.mu.Unlock()
	wrapper, s, start := x.headOfFunctionAt(at)
	if wrapper == nil {
		return nil
	}
	author := functionHeadedAt(s.outline, start)
	if author == nil || !wasLowered(author, wrapper) {
		return nil
	}
	lastLine, lines := -1, 0
	for offset := author.Body; offset < author.End && lines < maxFirstLines; offset++ {
		pairs, line := x.offsetPairsOf(s, offset), s.lines.position(offset).Line
		if len(pairs) == 0 || line == lastLine || atEdge(author, offset) || functionOf(s.outline, s.outline.ScopeAt(offset)) != author {
			continue
		}
		lastLine, lines = line, lines+1
		for _, pair := range pairs {
			starts = append(starts, x.lines.position(pair.generated))
		}
	}
	return starts
}

// InStateMachine reports whether a place is in the body of an async function or a generator that became a plain function.
func (x *Index) InStateMachine(at Position) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.placeAt(at)
	if p.authorScope == none {
		return false
	}
	author, generated := functionOf(p.source.outline, p.authorScope), functionOf(x.code, p.scope)
	return author != nil && generated != nil && wasLowered(author, generated) && !generated.Async && !generated.Generator && !atEdge(author, p.authorOffset)
}

// atEdge reports whether offset is in a function's head, or at one of its braces.
func atEdge(f *jssyntax.Function, offset int32) bool {
	return f.Head <= offset && offset < f.Body || offset == f.End || !f.Concise && (offset == f.Body || offset == f.End-1)
}

// wasLowered reports whether an async function or a generator became another kind of function.
func wasLowered(author, generated *jssyntax.Function) bool {
	return (author.Async || author.Generator) && (author.Async != generated.Async || author.Generator != generated.Generator)
}
