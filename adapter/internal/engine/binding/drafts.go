package binding

import (
	"slices"

	"stepgate/adapter/internal/engine/scripts"
)

// Naming returns the points that would be planned in a source, oldest first.
func (s *Points) Naming(source *scripts.Source) []*Point {
	return slices.DeleteFunc(s.candidates(source.Stem()), func(p *Point) bool { return !p.mayBeIn(source) })
}
