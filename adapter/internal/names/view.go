package names

import (
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// Outline returns the outline of the generated text, for a reader that knows more of one compiler.
func (x *Index) Outline() *jssyntax.Outline { return x.code }

// Map returns the script's map, or nil if there is nothing to translate.
func (x *Index) Map() *sourcemaps.Map { return x.m }

// Offset returns the byte offset of a position in the generated text.
func (x *Index) Offset(at Position) int32 { return x.lines.offset(at) }

// PositionOf is the inverse of Offset.
func (x *Index) PositionOf(offset int32) Position { return x.lines.position(offset) }

// SourceText returns the text that a source had when it was compiled, without a byte-order mark.
func (x *Index) SourceText(source int) (string, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	text, ok := x.textOf(source)
	return strings.TrimPrefix(text, byteOrderMark), ok
}

// BindingShown is like Variable, but returns the binding in Outline, or jssyntax.None.
func (x *Index) BindingShown(scopeStart, scopeEnd, at Position, generatedName string) int32 {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.shownAs(x.scopesWithin(scopeStart, scopeEnd, at), generatedName)
}
