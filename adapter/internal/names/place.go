package names

import (
	"stepgate/sourcemaps"
)

// nearbyLines is how far from an unmapped line a mapping is sought.
const nearbyLines = 3

// place is a pause, as the generated code and as its author see it.
type place struct {
	offset, scope int32
	source        *source // nil in unmapped code
	authorScope   int32   // none without an outline
	authorOffset  int32
	afterwards    bool // the place's scope is meant as it is when the script has run
	inScope       bool // the mapping that led there lies in the same generated scope
}

func (x *Index) placeAt(at Position) place {
	p := place{offset: x.lines.offset(at), authorScope: none}
	p.scope = x.code.ScopeAt(p.offset)
	if x.m == nil {
		return p
	}
	mapping, ok := x.mappingBefore(p)
	if !ok {
		mapping, ok = x.mappingNear(p)
	}
	if p.inScope = ok; !ok {
		if mapping, ok = x.m.Original(at); !ok {
			return p
		}
	}
	p.source = x.source(mapping.Source)
	if p.source.outline != nil {
		p.authorOffset = p.source.lines.offset(mapping.Original)
		p.authorScope = p.source.outline.ScopeAt(p.authorOffset)
	}
	return p
}

// mappingBefore returns the last mapping on the line that lies in p's own
// scope. The very last may be inside a callback that has ended.
func (x *Index) mappingBefore(p place) (sourcemaps.Mapping, bool) {
	offset := p.offset
	if p.scope > 0 {
		offset = min(offset, x.code.Scopes[p.scope].End-1)
	}
	for {
		mapping, ok := x.m.Original(x.lines.position(offset))
		if !ok {
			return mapping, false
		}
		start := x.lines.offset(mapping.Generated)
		scope := x.code.ScopeAt(start)
		if scope == p.scope {
			return mapping, true
		}
		if !x.code.Encloses(p.scope, scope) || x.code.Scopes[scope].Start >= offset {
			return mapping, false
		}
		offset = x.code.Scopes[scope].Start
	}
}

// mappingNear returns the next mapping in p's own scope, or else the last.
func (x *Index) mappingNear(p place) (nearest sourcemaps.Mapping, found bool) {
	scope, at := x.code.Scopes[p.scope], x.lines.position(p.offset)
	from := max(scope.Start, x.lines.offset(Position{Line: at.Line - nearbyLines}))
	to := min(scope.End, x.lines.offset(Position{Line: at.Line + nearbyLines + 1}))
	for mapping := range x.m.Mappings(x.lines.position(from), x.lines.position(to)) {
		if mapping.Source == none || x.code.ScopeAt(x.lines.offset(mapping.Generated)) != p.scope {
			continue
		}
		if nearest, found = mapping, true; mapping.Generated.Compare(at) >= 0 {
			break
		}
	}
	return nearest, found
}

// DeclaredOutside reports whether a generated name, at that place, is a variable from
// outside the function around it. It also returns the author's name for it.
func (x *Index) DeclaredOutside(at Position, name string) (string, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	offset := x.lines.offset(at)
	binding := x.code.Lookup(x.code.ScopeAt(offset), name)
	if binding == none {
		return name, false
	}
	return x.authorName(binding), x.code.Scopes[x.code.Bindings[binding].Scope].Start < x.functionAround(offset)
}
