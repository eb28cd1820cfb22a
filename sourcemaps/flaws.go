package sourcemaps

import (
	"fmt"
	"math"
)

// maxFlaws bounds the flaws that are kept apart. The last one takes in the rest.
const maxFlaws = 256

// pastAll is beyond any generated position.
var pastAll = Position{Line: math.MaxInt32}

// flaw is generated code, from one position up to and including another, whose mappings may be wrong or lost.
type flaw struct {
	from, to Position
	problem  string
}

// ProblemIn returns one of [Map.Problems] that may have displaced or lost a mapping
// between two generated positions, both included, or "". Most problems are of one
// small part of a map, and some, such as a wrong name, move nothing.
func (m *Map) ProblemIn(from, to Position) string { return m.table().problemIn(from, to) }

func (t *table) problemIn(from, to Position) string {
	for _, f := range t.flaws {
		if f.from.Compare(to) <= 0 && from.Compare(f.to) <= 0 {
			return f.problem
		}
	}
	return ""
}

func (t *table) addFlaw(f flaw) {
	if len(t.flaws) < maxFlaws {
		t.flaws = append(t.flaws, f)
		return
	}
	last := &t.flaws[maxFlaws-1]
	if f.from.Compare(last.from) < 0 {
		last.from = f.from
	}
	if f.to.Compare(last.to) > 0 {
		last.to = f.to
	}
}

// spoil notes a problem after which no mapping of the section can be trusted, since each counts from the one before.
func (d *decoder) spoil(format string, args ...any) {
	d.problems.addf(format, args...)
	if d.spoiled {
		return
	}
	from := d.section
	if n := d.segments.len(); n > 0 && d.segments.at(n-1).generated().Compare(from) > 0 {
		from = d.segments.at(n - 1).generated()
	}
	d.spoiled = true
	d.addFlaw(flaw{from, d.sectionEnd, fmt.Sprintf(format, args...)})
}
