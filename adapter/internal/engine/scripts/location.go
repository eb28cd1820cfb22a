package scripts

import (
	"context"
	"fmt"

	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

// Spot is a place in generated code, in V8's positions. Its Script may be nil.
type Spot struct {
	Script *Script
	At     Position
}

// Location is a place in the file that a user would open.
type Location struct {
	Spot
	// Source is the script itself where no map covers the spot.
	Source *Source
	// Position is in editor lines.
	Position Position
	// Helper is set in the unmapped code of a script that has a map.
	Helper bool

	// engine is Position as compilers count lines.
	engine Position
}

// Locate maps the spot to its original place.
func (p Spot) Locate(ctx context.Context) Location {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	location := Location{Spot: p, Source: p.Script.self, engine: p.At}
	if m := p.Script.Map(ctx); m != nil {
		mapping, ok := m.Original(p.Script.local(p.At))
		if ok {
			location.Source, location.engine = p.Script.sources[mapping.Source], mapping.Original
		}
		location.Helper = !ok
	}
	location.Position = location.Source.toEditor(location.engine)
	return location
}

// NextMapped returns the first mapped spot at or after p, or p if there is none.
func (p Spot) NextMapped(ctx context.Context) Spot {
	if m := p.Script.Map(ctx); m != nil {
		for mapping := range m.Mappings(p.Script.local(p.At), p.Script.local(p.Script.End)) {
			if mapping.Source >= 0 {
				return Spot{p.Script, p.Script.global(mapping.Generated)}
			}
		}
	}
	return p
}

// Protocol returns the location as custom requests report it.
func (l Location) Protocol() protocol.Location {
	return protocol.Location{File: l.Source.Project().Display(l.Source.File()), Line: l.Position.Line + 1, Column: l.Position.Column}
}

// String returns the location as "src/cart.ts:11".
func (l Location) String() string {
	place := l.Protocol()
	return fmt.Sprintf("%s:%d", place.File, place.Line)
}

// Place returns a place of the script as a location. A script's own source keeps the generated position.
func (o *Source) Place(ctx context.Context, at Position) Location {
	spot := Spot{o.Script, at}
	if o.Mapped() {
		return spot.Locate(ctx)
	}
	return Location{Spot: spot, Source: o, engine: at, Position: o.toEditor(at)}
}

// Text returns the location's line, or "".
func (l Location) Text() string {
	if lines := l.Source.Lines(); lines != nil && l.Position.Line < lines.LineCount() {
		return lines.Line(l.Position.Line)
	}
	return ""
}

// LocateLine returns the original line of a whole generated one, unless it comes from several.
func (c *Script) LocateLine(ctx context.Context, line int) (Location, bool) {
	m := c.Map(ctx)
	if m == nil {
		return Spot{c, Position{Line: line}}.Locate(ctx), true
	}
	var first *sourcemaps.Mapping
	line -= c.Start.Line
	for mapping := range m.Mappings(Position{Line: line}, Position{Line: line + 1}) {
		switch {
		case mapping.Source < 0:
		case first == nil:
			first = &mapping
		case mapping.Source != first.Source || mapping.Original.Line != first.Original.Line:
			return Location{}, false
		}
	}
	if first == nil {
		return Location{}, false
	}
	return Spot{c, c.global(first.Generated)}.Locate(ctx), true
}
