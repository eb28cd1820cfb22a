package binding

import (
	"maps"
	"slices"
	"strings"

	"stepgate/adapter/internal/engine/scripts"
)

// Words returns, for each point, a text that a script or its map must contain to hold it.
// Only plain characters count, since maps escape the others in several ways.
func (s *Points) Words() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	words := map[string]bool{}
	for p := range s.all {
		if name := p.Spec.Function; p.key == anySource {
			words[plainWord(name[strings.LastIndexByte(name, '.')+1:])] = true
		} else {
			words[FileWord(p.Spec.File)] = true
		}
	}
	return slices.Sorted(maps.Keys(words))
}

// InDependency reports whether any point names a file of a dependency.
func (s *Points) InDependency() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for p := range s.all {
		if scripts.InDependency(p.Spec.File) {
			return true
		}
	}
	return false
}

// FileWord returns such a text for a file.
func FileWord(file string) string {
	key := scripts.Stem(file)
	if word := plainWord(key); word != key || key == scripts.BaseName(file) {
		return word
	}
	return key + "."
}

func plainWord(text string) string {
	longest := ""
	for _, word := range strings.FieldsFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}
