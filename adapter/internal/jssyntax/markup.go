package jssyntax

import (
	"bytes"
	"strings"
)

// IsMarkup reports whether text is a page or a single-file component, of
// which only the Parts are code.
func IsMarkup(text string) bool {
	_, headed := frontMatter(text)
	return headed || strings.HasPrefix(strings.TrimLeft(text, "\uFEFF \t\r\n"), "<") && strings.Contains(text, "</script")
}

// embeddedScripts blanks all of a markup text but its scripts, so that
// offsets stay as they are.
func embeddedScripts(text string) (string, bool) {
	if !IsMarkup(text) {
		return "", false
	}
	scripts := bytes.Repeat([]byte{'\n'}, len(text))
	for _, part := range Parts(text) {
		copy(scripts[part.Start:], text[part.Start:part.End])
	}
	return string(scripts), true
}

// tagEnd returns the offset after the first > outside an attribute's value.
func tagEnd(text string) int {
	var quote byte
	for i := range len(text) {
		switch c := text[i]; {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			return i + 1
		}
	}
	return len(text)
}

// atElement tells a JSX element from the type parameters of a function.
func (l *lexer) atElement() bool {
	start := l.offset + 1
	end := WordEnd(l.text, start)
	if end == start {
		return byteAt(l.text, start) == '>'
	}
	next, _ := SkipSpace(l.text, end)
	rest := l.text[next:]
	if strings.HasPrefix(rest, ">(") {
		const reach = 1 << 14 // bounds the search, which would else be quadratic
		return strings.Contains(rest[:min(len(rest), reach)], "</"+l.text[start:end])
	}
	return l.text[start:end] != "const" && !strings.HasPrefix(rest, ",") &&
		!strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "extends ")
}

// element reads a < and the name after it. Only a component's name is code.
func (l *lexer) element() {
	l.open(Markup, inTag, false)
	end := WordEnd(l.text, l.offset)
	first := byteAt(l.text, l.offset)
	if end == l.offset || first >= 'a' && first <= 'z' && byteAt(l.text, end) != '.' {
		return
	}
	l.emit(Name, end)
	for depth := 0; l.offset < len(l.text) && (depth > 0 || l.text[l.offset] == '<'); l.offset++ {
		switch l.text[l.offset] { // type arguments
		case '<':
			depth++
		case '>':
			depth--
		}
	}
}

func (l *lexer) tag() {
	if l.offset, _ = SkipSpace(l.text, l.offset); l.offset == len(l.text) {
		return
	}
	switch c := l.text[l.offset]; {
	case c == '{':
		l.open(Embed, inCode, false)
	case c == '"' || c == '\'':
		length := strings.IndexByte(l.text[l.offset+1:], c)
		l.failed = length < 0
		l.offset += length + len(`""`)
	case c == '/' && byteAt(l.text, l.offset+1) == '>':
		l.offset++
		l.close()
	case c == '>':
		l.offset++
		l.groups[len(l.groups)-1].mode = inChildren
	default:
		l.offset++
	}
}

func (l *lexer) children() {
	length := strings.IndexAny(l.text[l.offset:], "{<")
	if l.failed = length < 0; l.failed {
		return
	}
	l.offset += length
	switch {
	case l.text[l.offset] == '{':
		l.open(Embed, inCode, false)
	case byteAt(l.text, l.offset+1) == '/':
		l.offset += tagEnd(l.text[l.offset:]) - 1
		l.close()
	default:
		l.element()
	}
}
