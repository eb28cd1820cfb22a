package jssyntax

import (
	"cmp"
	"slices"
	"strings"
)

// bind turns declarations into bindings, and ties each use to its binding.
func (o *Outline) bind(declarations []Binding) {
	o.Bindings = o.groupByScope(declarations)
	o.resolveUses()
	for i := len(o.Uses) - 1; i >= 0; i-- {
		if use := &o.Uses[i]; use.Binding != None {
			binding := &o.Bindings[use.Binding]
			use.Next, binding.FirstUse = binding.FirstUse, int32(i)
		}
	}
}

// groupByScope sorts by scope and name, and keeps a name's first declaration.
func (o *Outline) groupByScope(declarations []Binding) []Binding {
	for _, declaration := range declarations {
		o.Scopes[declaration.Scope].end++
	}
	var total int32
	for i := range o.Scopes {
		scope := &o.Scopes[i]
		scope.first, scope.end, total = total, total, total+scope.end
	}
	sorted := make([]Binding, len(declarations))
	for _, declaration := range declarations {
		scope := &o.Scopes[declaration.Scope]
		sorted[scope.end] = declaration
		scope.end++
	}
	byName := func(a, b Binding) int { return strings.Compare(o.Text[a.Start:a.End], o.Text[b.Start:b.End]) }
	kept := sorted[:0]
	for i := range o.Scopes {
		scope := &o.Scopes[i]
		own := sorted[scope.first:scope.end]
		slices.SortFunc(own, func(a, b Binding) int { return cmp.Or(byName(a, b), cmp.Compare(a.Start, b.Start)) })
		own = slices.CompactFunc(own, func(a, b Binding) bool { return byName(a, b) == 0 })
		scope.first = int32(len(kept))
		kept = append(kept, own...)
		scope.end = int32(len(kept))
	}
	return kept
}

// resolveUses sweeps the text once, keeping what each name means at the place
// reached, so that the cost does not grow with the depth of nesting.
func (o *Outline) resolveUses() {
	type entry struct{ slot, hidden int32 }
	slots := map[string]int32{}
	var meanings []int32 // by slot
	entries := make([]entry, len(o.Bindings))
	current, next := int32(None), int32(0)

	leaveUntil := func(offset int32) {
		for ; current > 0 && o.Scopes[current].End <= offset; current = o.Scopes[current].Parent {
			for _, e := range entries[o.Scopes[current].first:o.Scopes[current].end] {
				meanings[e.slot] = e.hidden
			}
		}
	}
	enter := func(scope int32) {
		for binding := o.Scopes[scope].first; binding < o.Scopes[scope].end; binding++ {
			slot, known := slots[o.Name(binding)]
			if !known {
				slot = int32(len(meanings))
				slots[o.Name(binding)] = slot
				meanings = append(meanings, None)
			}
			entries[binding] = entry{slot, meanings[slot]}
			meanings[slot] = binding
		}
		current = scope
	}
	for i := range o.Uses {
		use := &o.Uses[i]
		for ; int(next) < len(o.Scopes) && o.Scopes[next].Start <= use.Start; next++ {
			leaveUntil(o.Scopes[next].Start)
			enter(next)
		}
		leaveUntil(use.Start)
		if slot, known := slots[o.WordAt(use.Start)]; known {
			use.Binding = meanings[slot]
		}
	}
}
