// Package names relates the names in generated JavaScript to those that its
// author wrote.
//
// It outlines the generated text and each original text on their own, then
// joins them through the source map: a generated variable is the author's
// variable whose declaration its own declaration maps to. So it needs neither
// a map's "names" nor any knowledge of the compiler. Where an original text is
// missing, stale or in another language, it falls back on "names".
//
// Every Position is in the generated script, as the engine counts, unless it
// says otherwise.
package names

import (
	"sync"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// Position is a place in a text: from 0, with columns in UTF-16 code units.
type Position = sourcemaps.Position

const none = jssyntax.None

// Index answers questions about one script. It is safe for concurrent use.
type Index struct {
	code    *jssyntax.Outline // empty if the script could not be read
	lines   *lines
	m       *sourcemaps.Map // nil if there is nothing to translate
	content func(source int) (string, bool)

	spareTokens sync.Pool

	mu          sync.Mutex // guards what follows, which is filled on demand
	sources     map[int]*source
	sourceBytes int
	origins     map[int32]origin // by generated binding
	functions   []Function
	stores      []store
	lastLocals  *locals
}

// Analyze indexes a script. m is nil for plain JavaScript. content gives the
// text of a source that m does not embed; it is called only when that text is
// first needed, must not call the Index, and may be nil.
//
// A script that cannot be read gives an Index that changes nothing.
func Analyze(generated string, m *sourcemaps.Map, content func(source int) (string, bool)) *Index {
	code, ok := jssyntax.Parse(generated, jssyntax.JavaScript)
	if !ok {
		code, _ = jssyntax.Parse("", jssyntax.JavaScript)
		m = nil
	}
	return newIndex(code, newLines(code.Text), m, content)
}

func newIndex(code *jssyntax.Outline, lines *lines, m *sourcemaps.Map, content func(source int) (string, bool)) *Index {
	return &Index{code: code, lines: lines, m: m, content: content, sources: map[int]*source{}, origins: map[int32]origin{}}
}

// Size estimates the bytes held now, with the script's text but not its map.
func (x *Index) Size() int {
	const perOrigin, perFunction = 64, 192
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.code.Size() + x.lines.size() + x.sourceBytes + perOrigin*len(x.origins) + perFunction*len(x.functions)
}

// mappingsAt returns the mappings that start exactly at a generated offset,
// the last first: a compiler writes the innermost node's last.
func (x *Index) mappingsAt(offset int32) []sourcemaps.Mapping {
	at := x.lines.position(offset)
	var found []sourcemaps.Mapping
	for mapping := range x.m.Mappings(at, Position{Line: at.Line, Column: at.Column + 1}) {
		if mapping.Source != none {
			found = append([]sourcemaps.Mapping{mapping}, found...)
		}
	}
	return found
}
