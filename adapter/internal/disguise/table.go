package disguise

import (
	"sort"
	"strings"
	"unicode/utf16"

	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

// Table translates between the places in a text and those in its edited form. It never changes.
type Table struct{ shifts []shift }

// shift is one edit, in UTF-16 code units.
type shift struct {
	// from and to are the columns at which it starts in the original and in the edited text.
	line, from, to    int
	removed, inserted int
}

// NewTable takes edits that neither add nor remove a line break.
func NewTable(text string, edits instrument.Edits) *Table {
	t := &Table{make([]shift, 0, len(edits))}
	var line, column, grown, read int
	for _, edit := range edits {
		for i, c := range text[read:edit.At] {
			switch {
			case c == '\n', c == '\u2028', c == '\u2029', c == '\r' && !strings.HasPrefix(text[read+i:], "\r\n"):
				line, column, grown = line+1, 0, 0
			default:
				column += utf16.RuneLen(c)
			}
		}
		s := shift{line, column, column + grown, Units(text[edit.At : edit.At+edit.Removed]), Units(edit.Text)}
		t.shifts, read, grown = append(t.shifts, s), edit.At, grown+s.inserted-s.removed
	}
	return t
}

// Units returns the length of a text as JavaScript counts it.
func Units(text string) (count int) {
	for _, c := range text {
		count += utf16.RuneLen(c)
	}
	return count
}

// before returns the last edit on a line whose start is not past a column.
func (t *Table) before(at sourcemaps.Position, start func(*shift) int) *shift {
	i := sort.Search(len(t.shifts), func(i int) bool {
		s := &t.shifts[i]
		return s.line > at.Line || s.line == at.Line && start(s) > at.Column
	})
	if i == 0 || t.shifts[i-1].line != at.Line {
		return nil
	}
	return &t.shifts[i-1]
}

// Edited returns the new place of the character at a place of the original. One that was removed gives the start of that edit.
func (t *Table) Edited(at sourcemaps.Position) sourcemaps.Position {
	switch s := t.before(at, func(s *shift) int { return s.from }); {
	case s == nil:
	case at.Column < s.from+s.removed:
		at.Column = s.to
	default:
		at.Column += s.to + s.inserted - s.from - s.removed
	}
	return at
}

// Original is the inverse of Edited. For added code it gives the place of the edit.
func (t *Table) Original(at sourcemaps.Position) (_ sourcemaps.Position, added bool) {
	switch s := t.before(at, func(s *shift) int { return s.to }); {
	case s == nil:
	case at.Column < s.to+s.inserted:
		at.Column, added = s.from, true
	default:
		at.Column -= s.to + s.inserted - s.from - s.removed
	}
	return at, added
}

// encode writes four numbers for each edit: the lines and the columns from the end of the one before it,
// and the lengths that it inserts and removes. Their digits are in base 32: see decodeTable in stacks.js.
func (t *Table) encode() []byte {
	var out []byte
	line, column := t.shifts[0].line, t.shifts[0].from
	for _, s := range t.shifts {
		if s.line != line {
			column = 0
		}
		for _, number := range [...]int{s.line - line, s.from - column, s.inserted, s.removed} {
			for ; number >= 32; number /= 32 {
				out = append(out, ']'+byte(number%32))
			}
			out = append(out, '0'+byte(number))
		}
		line, column = s.line, s.from+s.removed
	}
	return out
}
