package names

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// maxSourceBytes bounds what an Index keeps of original files. Showing the top
// scope of a bundle reads every one of them, once.
// Up to minSources stay whatever their size, or two huge files that refer to
// each other would be read again and again.
const (
	maxSourceBytes = 16 << 20
	minSources     = 8
)

const byteOrderMark = "\uFEFF"

// source is one original file.
type source struct {
	index   int
	outline *jssyntax.Outline // nil without a text that is readable and current
	lines   *lines
	markup  bool // it also holds code that the outline lacks

	// These are filled on demand.
	offsetPairs []offsetPair       // by original offset
	named       map[string][]int32 // generated offsets by the name that the map gives
	shortened   *bool              // whether it was minified
}

// offsetPair is a mapping, as byte offsets.
type offsetPair struct{ original, generated int32 }

func (x *Index) source(index int) *source {
	if s, ok := x.sources[index]; ok {
		return s
	}
	if x.sourceBytes > maxSourceBytes && len(x.sources) >= minSources {
		clear(x.sources)
		x.sourceBytes = 0
	}
	s := &source{index: index}
	if text, ok := x.textOf(index); ok {
		text = strings.TrimPrefix(text, byteOrderMark)
		if s.outline, ok = jssyntax.Parse(text, jssyntax.Authored); ok {
			s.lines, s.markup = newLines(text), jssyntax.IsMarkup(text)
			x.sourceBytes += s.outline.Size() + s.lines.size()
		}
	}
	x.sources[index] = s
	return s
}

// textOf refuses a file that was edited after the build, since it would lend
// its names to the wrong variables.
func (x *Index) textOf(index int) (string, bool) {
	if text, ok := x.m.Content(index); ok || x.content == nil {
		return text, ok
	}
	text, ok := x.content(index)
	return text, ok && !x.compare(index, text).displaced()
}

// useAt returns the author's variable at an original position.
func (s *source) useAt(at Position) (jssyntax.Use, bool) {
	offset := s.lines.offset(at)
	use, ok := s.outline.UseAt(offset)
	if !ok && at.Line == 0 { // some compilers count a byte-order mark
		return s.outline.UseAt(offset - 1)
	}
	return use, ok
}

// eachSpan visits every mapping of a source.
func (x *Index) eachSpan(index int, visit func(original, generated Position)) {
	for _, line := range x.m.Lines(index) {
		for _, span := range x.m.Spans(index, line) {
			visit(Position{Line: line, Column: span.Column}, span.Start)
		}
	}
}

// offsetPairsOf returns the mappings of an original offset, in generated order.
func (x *Index) offsetPairsOf(s *source, offset int32) []offsetPair {
	if s.offsetPairs == nil {
		s.offsetPairs = []offsetPair{}
		x.eachSpan(s.index, func(original, generated Position) {
			s.offsetPairs = append(s.offsetPairs, offsetPair{s.lines.offset(original), x.lines.offset(generated)})
		})
		slices.SortStableFunc(s.offsetPairs, func(a, b offsetPair) int { return cmp.Compare(a.original, b.original) })
		x.sourceBytes += 8 * cap(s.offsetPairs)
	}
	from := sort.Search(len(s.offsetPairs), func(i int) bool { return s.offsetPairs[i].original >= offset })
	to := sort.Search(len(s.offsetPairs), func(i int) bool { return s.offsetPairs[i].original > offset })
	return s.offsetPairs[from:to]
}

// namedIn returns the generated offsets to which the map gives that name.
func (x *Index) namedIn(s *source, name string) []int32 {
	if s.named == nil {
		s.named = map[string][]int32{}
		x.eachSpan(s.index, func(_, generated Position) {
			if mapping, ok := x.m.Original(generated); ok && mapping.Name != "" {
				s.named[mapping.Name] = append(s.named[mapping.Name], x.lines.offset(generated))
				x.sourceBytes += 16
			}
		})
	}
	return s.named[name]
}

// mentions reports whether the author's file has a variable of that name, and
// whether it uses the name as a global.
func (x *Index) mentions(s *source, name string) (used, global bool) {
	if s.outline == nil {
		return len(x.namedIn(s, name)) > 0, false
	}
	for _, use := range s.outline.Uses {
		if strings.HasPrefix(s.outline.Text[use.Start:], name) && s.outline.WordAt(use.Start) == name {
			used, global = true, global || use.Binding == none
		}
	}
	return used, global
}
