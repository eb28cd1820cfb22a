package sourcemaps

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"sync"
)

// Original returns the mapping that covers a generated position. A mapping
// never reaches past the end of its line; of several at one place the last counts.
func (m *Map) Original(generated Position) (Mapping, bool) {
	t := m.table()
	s, ok := t.covering(generated)
	if !ok {
		return Mapping{Source: none}, false
	}
	return t.mapping(s), true
}

// Mappings yields the mappings that start at or after from and before to, in
// generated order.
func (m *Map) Mappings(from, to Position) iter.Seq[Mapping] {
	return func(yield func(Mapping) bool) {
		t := m.table()
		first := sort.Search(t.segments.len(), func(i int) bool { return t.segments.at(i).generated().Compare(from) >= 0 })
		for i := first; i < t.segments.len(); i++ {
			if s := t.segments.at(i); s.generated().Compare(to) >= 0 || !yield(t.mapping(s)) {
				return
			}
		}
	}
}

// Spans returns every generated range that comes from an original line, in
// generated order.
func (m *Map) Spans(source, line int) []Span {
	t, order := m.table(), m.segmentsOf(source)
	first := sort.Search(len(order), func(i int) bool { return int(t.segments.at(int(order[i])).line) >= line })
	var spans []Span
	for _, i := range order[first:] {
		s := t.segments.at(int(i))
		if int(s.line) != line {
			break
		}
		spans = append(spans, Span{Start: s.generated(), End: t.endOf(int(i)), Column: int(s.column)})
	}
	return spans
}

// Lines returns the original lines of a source that have a mapping, in order.
func (m *Map) Lines(source int) []int {
	t := m.table()
	var lines []int
	for _, i := range m.segmentsOf(source) {
		if line := int(t.segments.at(int(i)).line); len(lines) == 0 || lines[len(lines)-1] != line {
			lines = append(lines, line)
		}
	}
	return lines
}

// after returns the index of the first segment that starts after p.
func (t *table) after(p Position) int {
	return sort.Search(t.segments.len(), func(i int) bool { return t.segments.at(i).generated().Compare(p) > 0 })
}

func (t *table) covering(p Position) (segment, bool) {
	next := t.after(p)
	if next == 0 {
		return segment{}, false
	}
	s := t.segments.at(next - 1)
	return s, int(s.generatedLine) == p.Line && s.source != none
}

func (t *table) endOf(i int) Position {
	start, next := t.segments.at(i).generated(), i+1
	if next < t.segments.len() && t.segments.at(next).generated() == start {
		next = t.after(start)
	}
	if next < t.segments.len() && int(t.segments.at(next).generatedLine) == start.Line {
		return t.segments.at(next).generated()
	}
	return Position{Line: start.Line + 1}
}

func (t *table) mapping(s segment) Mapping {
	mapping := Mapping{Generated: s.generated(), Original: s.original(), Source: int(s.source)}
	if s.name != none {
		mapping.Name, _ = t.names[s.name].text()
	}
	return mapping
}

// sourceIndex lists the segments of one source. It is sorted on first need,
// since breakpoints are set in few of a bundle's sources.
type sourceIndex struct {
	sortOnce sync.Once
	order    []int32
}

// segmentsOf returns the indexes of a source's segments, by original line and
// then in generated order.
func (m *Map) segmentsOf(source int) []int32 {
	if source < 0 || source >= len(m.sources) {
		return nil
	}
	segments := &m.table().segments
	m.reverseOnce.Do(func() {
		m.bySource = groupBySource(segments, len(m.sources))
		const bytesPerSegment, bytesPerSource = 4, 40
		m.size.Add(int64(bytesPerSegment*segments.len() + bytesPerSource*len(m.sources)))
	})
	index := &m.bySource[source]
	index.sortOnce.Do(func() { sortByLine(index.order, segments) })
	return index.order
}

func groupBySource(segments *segmentList, sources int) []sourceIndex {
	counts := make([]int32, sources)
	for i := range segments.len() {
		if source := segments.at(i).source; source != none {
			counts[source]++
		}
	}
	groups, room := make([]sourceIndex, sources), make([]int32, segments.len())
	for source, count := range counts {
		groups[source].order, room = room[:0:count], room[count:]
	}
	for i := range segments.len() {
		if source := segments.at(i).source; source != none {
			groups[source].order = append(groups[source].order, int32(i))
		}
	}
	return groups
}

// sortByLine is a stable counting sort, unless the lines lie too far apart for one.
func sortByLine(order []int32, segments *segmentList) {
	last, sorted := int32(0), true
	for _, i := range order {
		sorted = sorted && segments.at(int(i)).line >= last
		last = max(last, segments.at(int(i)).line)
	}
	if sorted {
		return
	}
	if int(last) > 4*len(order) {
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(segments.at(int(a)).line, segments.at(int(b)).line) })
		return
	}
	next := make([]int32, last+2)
	for _, i := range order {
		next[segments.at(int(i)).line+1]++
	}
	for line := range last {
		next[line+1] += next[line]
	}
	for _, i := range slices.Clone(order) {
		line := segments.at(int(i)).line
		order[next[line]] = i
		next[line]++
	}
}
