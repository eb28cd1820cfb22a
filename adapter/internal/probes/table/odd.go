package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const (
	// steadyRun is how many values of one kind in a row make a pattern, whatever comes later.
	steadyRun = 8
	// rareShare is one in how many values may be of another kind, and still be exceptions.
	rareShare = 10
	// maxSeries bounds the columns, members and watched properties that are followed.
	maxSeries = 2000
)

// oddities finds the first break in a steady pattern of a table's values. They may
// come in any order, as the results of recursive calls do. The zero value is ready.
type oddities struct {
	byKey map[[2]string]*series
	// all is in the order of first sight.
	all []*series
}

// Sighting is one value of a series.
type Sighting struct {
	// Before is the row before, which is kept only for a line.
	Row, Before *Row
	// Turn orders the series, and has no gaps where each row has a value.
	Turn int
}

// series is the kinds of one column's values, or of one member's.
type series struct {
	name   string
	member bool
	kinds  []*kindTally
}

type kindTally struct {
	kind            string
	first           Sighting
	count, lastTurn int
}

// see follows a value and its members. Columns of one name are followed apart in each group.
func (o *oddities) see(group, column string, at Sighting, read Value) {
	o.follow(group, column, false).add(read.kind(), at)
	members := read.memberKinds()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		o.follow(group, column+"."+name, true).add(members[name], at)
	}
}

// change follows a property from one kind to another. What it held before counts as steady.
func (o *oddities) change(path string, in *Row, was, is string) {
	s := o.follow("", path, false)
	if s == nil {
		return
	}
	if len(s.kinds) == 0 && was != "NaN" {
		s.add(was, Sighting{Turn: 0})
		s.add(was, Sighting{Turn: 1})
	}
	s.add(is, Sighting{Row: in, Turn: s.length()})
}

// follow returns nil past maxSeries.
func (o *oddities) follow(group, name string, member bool) *series {
	key := [2]string{group, name}
	if o.byKey[key] == nil && len(o.all) < maxSeries {
		if o.byKey == nil {
			o.byKey = map[[2]string]*series{}
		}
		o.byKey[key] = &series{name: name, member: member}
		o.all = append(o.all, o.byKey[key])
	}
	return o.byKey[key]
}

func (s *series) add(kind string, at Sighting) {
	if s == nil || kind == "" {
		return
	}
	i := slices.IndexFunc(s.kinds, func(tally *kindTally) bool { return tally.kind == kind })
	if i < 0 {
		s.kinds = append(s.kinds, &kindTally{kind: kind, first: at, count: 1, lastTurn: at.Turn})
		return
	}
	tally := s.kinds[i]
	tally.count, tally.lastTurn = tally.count+1, max(tally.lastTurn, at.Turn)
	if at.Turn < tally.first.Turn {
		tally.first = at
	}
}

func (s *series) length() (count int) {
	for _, tally := range s.kinds {
		count += tally.count
	}
	return count
}

// broken returns the kind that breaks the series' pattern, and the pattern's own if the break is the first change.
func (s *series) broken() (by *kindTally, was string) {
	slices.SortFunc(s.kinds, func(a, b *kindTally) int { return a.first.Turn - b.first.Turn })
	if len(s.kinds) > 1 && s.breaksAtFirstChange() {
		return s.kinds[1], s.kinds[0].kind
	}
	// No program means to have this one, but a member may be anybody's.
	if i := slices.IndexFunc(s.kinds, func(tally *kindTally) bool { return tally.kind == "NaN" }); i >= 0 && !s.member {
		return s.kinds[i], ""
	}
	return nil, ""
}

func (s *series) breaksAtFirstChange() bool {
	usual, other := s.kinds[0], s.kinds[1]
	kinds := len(slices.DeleteFunc(slices.Clone(s.kinds), func(tally *kindTally) bool { return tally.kind == "NaN" }))
	run := min(other.first.Turn-usual.first.Turn, usual.count)
	spoiledNumber := usual.kind == "number" && (other.kind == "string" || other.kind == "NaN")
	switch {
	case s.member && !spoiledNumber, usual.kind == "NaN":
		return false
	case other.kind == "NaN", run >= steadyRun && (kinds <= 2 || 2*run >= s.length()):
		return true
	case kinds > 2, usual.kind == "null", usual.kind == "undefined":
		// The last two are a variable that gets its value.
		return false
	}
	once := other.count == other.lastTurn-other.first.Turn+1
	return (once || other.count*rareShare <= s.length()) && (usual.count > 1 || spoiledNumber)
}

// first returns the earliest odd value, and a sentence about it, or the zero values. A column goes before any member.
func (o *oddities) first() (at Sighting, sentence string) {
	inMember := false
	for _, s := range o.all {
		by, was := s.broken()
		if by == nil || at.Row != nil && cmp.Or(rank(s.member)-rank(inMember), by.first.Row.number-at.Row.number) >= 0 {
			continue
		}
		at, inMember = by.first, s.member
		if sentence = fmt.Sprintf("odd: %s turns from %s to %s at hit %d", s.name, was, by.kind, at.Row.number); was == "" {
			sentence = fmt.Sprintf("odd: %s is NaN at hit %d", s.name, at.Row.number)
		}
	}
	return at, sentence
}

func rank(member bool) int {
	if member {
		return 1
	}
	return 0
}
