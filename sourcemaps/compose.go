package sourcemaps

import "slices"

// link says where one source of an outer map went in the composed map.
type link struct {
	inner                  *table // nil if the source was kept
	firstSource, firstName int32
}

// Compose chains maps, for code that went through several tools of which the
// last did not read its input's maps. For each source of outer, inner gives
// that file's own map, or nil to keep the source, and a function (or nil) that
// rewrites the inner map's refs so that they resolve as outer's do.
//
// Where the inner map has no name for a position, the outer one's is kept: a
// minifier records names, and the compiler before it often does not.
func Compose(outer *Map, inner func(source int) (*Map, func(ref string) string)) *Map {
	from := outer.table()
	m := &Map{problems: outer.Problems()}
	t := table{names: append([]jsonValue(nil), from.names...), flaws: slices.Clone(from.flaws)}
	// The composed map points into the text of the others, and so keeps it alive.
	held := outer.textSize
	links, chained := make([]link, len(outer.sources)), false
	for i, source := range outer.sources {
		links[i] = link{firstSource: int32(len(m.sources)), firstName: int32(len(t.names))}
		next, rewrite := inner(i)
		if next == nil {
			m.sources, m.contents = append(m.sources, source), append(m.contents, outer.contents[i])
			continue
		}
		chained, links[i].inner = true, next.table()
		held += next.textSize
		t.names = append(t.names, links[i].inner.names...)
		m.adoptSources(next, source, rewrite)
	}
	if !chained {
		return outer
	}
	t.segments = newSegmentList(from.segments.len())
	for i := range from.segments.len() {
		s := from.segments.at(i)
		if s.source != none {
			if through := links[s.source].inner; through != nil {
				if problem := through.problemIn(s.original(), s.original()); problem != "" {
					t.addFlaw(flaw{s.generated(), from.endOf(i), problem})
				}
			}
			s = links[s.source].follow(s)
		}
		t.segments.add(s)
	}
	m.decodeOnce.Do(func() { m.decoded = t })
	m.textSize = held
	m.size.Store(int64(held) + t.size())
	return m
}

// adoptSources adds the sources of inner, which is the map of parent.
func (m *Map) adoptSources(inner *Map, parent Source, rewrite func(ref string) string) {
	for _, source := range inner.sources {
		if rewrite != nil && source.Ref != "" {
			source.Ref = rewrite(source.Ref)
		}
		source.Ignored = source.Ignored || parent.Ignored
		m.sources = append(m.sources, source)
	}
	m.contents = append(m.contents, inner.contents...)
	for _, problem := range inner.Problems() {
		m.problems.addf("in the map of %s: %s", parent.Ref, problem)
	}
}

func (l link) follow(s segment) segment {
	if l.inner == nil {
		s.source = l.firstSource
		return s
	}
	origin, ok := l.inner.covering(s.original())
	if !ok {
		return segment{s.generatedLine, s.generatedColumn, none, 0, 0, none}
	}
	// An inner mapping that starts earlier names some other identifier.
	if origin.name != none && origin.generated() == s.original() {
		s.name = l.firstName + origin.name
	}
	s.source, s.line, s.column = l.firstSource+origin.source, origin.line, origin.column
	return s
}
