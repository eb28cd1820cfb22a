package sourcemaps

import (
	"sort"
	"strings"
	"unicode/utf16"
)

const byteOrderMark = "\uFEFF"

// Text converts between the ways of counting places in one file. An editor
// ends a line at LF or CRLF. An engine (V8, or a compiler) also ends one at a
// lone CR, U+2028 and U+2029. Byte offsets count from after a byte-order mark.
type Text struct {
	content        string
	editor, engine lineStarts
}

// lineStarts holds the byte offset at which each line begins.
type lineStarts []int

// NewText indexes content, without its byte-order mark.
func NewText(content string) *Text {
	content = strings.TrimPrefix(content, byteOrderMark)
	t := &Text{content: content, editor: lineStarts{0}, engine: lineStarts{0}}
	for i := range len(content) {
		switch content[i] {
		case '\n':
			t.editor, t.engine = append(t.editor, i+1), append(t.engine, i+1)
		case '\r':
			if !strings.HasPrefix(content[i:], "\r\n") {
				t.engine = append(t.engine, i+1)
			}
		case "\u2028"[0]:
			if strings.HasPrefix(content[i:], "\u2028") || strings.HasPrefix(content[i:], "\u2029") {
				t.engine = append(t.engine, i+len("\u2028"))
			}
		}
	}
	return t
}

// ToEngine converts an editor's position to an engine's.
func (t *Text) ToEngine(editor Position) Position { return t.convert(editor, t.editor, t.engine) }

// ToEditor converts an engine's position to an editor's.
func (t *Text) ToEditor(engine Position) Position { return t.convert(engine, t.engine, t.editor) }

// LineCount is the number of lines that an editor shows, counting the empty
// one after a final newline.
func (t *Text) LineCount() int { return len(t.editor) }

// Line returns an editor's line, counted from 0, without its ending. It is
// empty outside the text.
func (t *Text) Line(editorLine int) string {
	if editorLine < 0 || editorLine >= len(t.editor) {
		return ""
	}
	return t.line(t.editor, editorLine)
}

// Offset returns the byte offset of an engine's position. One past the end of
// its line, or of the text, gives that end.
func (t *Text) Offset(engine Position) int { return t.offset(t.engine, engine) }

// At returns the engine's position of a byte offset.
func (t *Text) At(byteOffset int) Position {
	return t.position(t.engine, max(0, min(byteOffset, len(t.content))))
}

// convert keeps the distance of a line past the end, so that it stays past it.
func (t *Text) convert(p Position, from, to lineStarts) Position {
	if len(from) == len(to) || p.Line < 0 {
		return p
	}
	if p.Line >= len(from) {
		return Position{p.Line - len(from) + len(to), p.Column}
	}
	return t.position(to, t.offset(from, p))
}

func (t *Text) line(starts lineStarts, line int) string {
	if line == len(starts)-1 {
		return t.content[starts[line]:]
	}
	text := t.content[starts[line]:starts[line+1]]
	for _, ending := range [...]string{"\r\n", "\n", "\r", "\u2028", "\u2029"} {
		if bare, ok := strings.CutSuffix(text, ending); ok {
			return bare
		}
	}
	return text
}

func (t *Text) offset(starts lineStarts, p Position) int {
	if p.Line < 0 {
		return 0
	}
	if p.Line >= len(starts) {
		return len(t.content)
	}
	line, column := t.line(starts, p.Line), 0
	for i, r := range line {
		if column += utf16.RuneLen(r); column > p.Column {
			return starts[p.Line] + i
		}
	}
	return starts[p.Line] + len(line)
}

func (t *Text) position(starts lineStarts, offset int) Position {
	p := Position{Line: sort.SearchInts(starts, offset+1) - 1}
	for _, r := range t.content[starts[p.Line]:offset] {
		p.Column += utf16.RuneLen(r)
	}
	return p
}

// SameText reports whether two texts differ at most in a byte-order mark, the
// style of their line endings, and trailing space or sourceMappingURL comments.
func SameText(a, b string) bool { return a == b || normalised(a) == normalised(b) }

// normalised is what SameText compares.
func normalised(text string) string {
	text = strings.TrimPrefix(text, byteOrderMark)
	for {
		text = strings.TrimRight(text, " \t\r\n")
		lastLine := strings.LastIndexAny(text, "\r\n") + 1
		comment := max(strings.LastIndex(text[lastLine:], "//# "+mapURLKey), strings.LastIndex(text[lastLine:], "//# sourceURL="))
		if comment < 0 {
			return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
		}
		text = text[:lastLine+comment]
	}
}
