package jssyntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// byteAt returns 0 past the end of text.
func byteAt(text string, offset int) byte {
	if offset < len(text) {
		return text[offset]
	}
	return 0
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$'
}

func isWideSpace(r rune) bool { return r == '\uFEFF' || unicode.IsSpace(r) }

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

// WordEnd returns the offset after the identifier characters at offset.
func WordEnd(text string, offset int) int {
	for offset < len(text) {
		c := text[offset]
		switch {
		case isWordByte(c):
			offset++
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(text[offset:])
			if isWideSpace(r) {
				return offset
			}
			offset += size
		case c == '\\' && byteAt(text, offset+1) == 'u':
			offset += 2
			if byteAt(text, offset) == '{' {
				for offset++; isWordByte(byteAt(text, offset)); {
					offset++
				}
				offset = min(offset+1, len(text))
			}
		default:
			return offset
		}
	}
	return offset
}

// IsIdentifier reports whether word can name a variable.
func IsIdentifier(word string) bool {
	return word != "" && !isDigit(word[0]) && WordEnd(word, 0) == len(word) && wordKind(word) == Name
}

// SkipSpace returns the first offset from offset on that is in neither white
// space nor a comment, and whether a line ended on the way.
func SkipSpace(text string, offset int) (next int, newline bool) {
	for offset < len(text) {
		switch c := text[offset]; {
		case c == '\n' || c == '\r':
			newline = true
			offset++
		case c <= ' ':
			offset++
		case c == '/' && byteAt(text, offset+1) == '/':
			offset = lineEnd(text, offset)
		case c == '/' && byteAt(text, offset+1) == '*':
			comment, _, _ := strings.Cut(text[offset+2:], "*/")
			newline = newline || strings.Contains(comment, "\n")
			offset = min(offset+len(comment)+len("/**/"), len(text))
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(text[offset:])
			if !isWideSpace(r) {
				return offset, newline
			}
			newline = newline || isLineEnd(r)
			offset += size
		default:
			return offset, newline
		}
	}
	return offset, newline
}

func lineEnd(text string, offset int) int {
	if length := strings.IndexFunc(text[offset:], isLineEnd); length >= 0 {
		return offset + length
	}
	return len(text)
}

// stringEnd returns the offset after the string literal at offset, or -1.
func stringEnd(text string, offset int) int {
	quote := text[offset]
	for offset++; offset < len(text); offset++ {
		switch text[offset] {
		case quote:
			return offset + 1
		case '\n':
			return -1
		case '\\':
			if offset++; byteAt(text, offset) == '\r' && byteAt(text, offset+1) == '\n' {
				offset++
			}
		}
	}
	return -1
}

// regexEnd returns the offset after the regular expression at offset, or -1.
func regexEnd(text string, offset int) int {
	inClass := false
	for offset++; offset < len(text); offset++ {
		switch text[offset] {
		case '\n':
			return -1
		case '\\':
			offset++
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '/':
			if !inClass {
				return WordEnd(text, offset+1)
			}
		}
	}
	return -1
}

func numberEnd(text string, offset int) int {
	hex := byteAt(text, offset+1)|0x20 == 'x'
	fraction := hex
	for ; offset < len(text); offset++ {
		switch c := text[offset]; {
		case c == '.' && !fraction:
			fraction = true
		case c|0x20 == 'e' && !hex:
			fraction = true
			if sign := byteAt(text, offset+1); sign == '+' || sign == '-' {
				offset++
			}
		case !isWordByte(c):
			return offset
		}
	}
	return offset
}
