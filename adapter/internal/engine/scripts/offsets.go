package scripts

import (
	"context"
	"slices"
	"strings"
)

// Offsets converts between V8's positions in a script and its offsets, which count UTF-16 code units.
type Offsets struct {
	script     *Script
	lineStarts []int
}

// Offsets reads the script's text.
func (c *Script) Offsets(ctx context.Context) (Offsets, error) {
	text, err := c.Text(ctx)
	starts, offset := []int{0}, 0
	for i, r := range text {
		if offset++; r > 0xFFFF {
			offset++
		}
		if r == '\n' || r == '\u2028' || r == '\u2029' || r == '\r' && !strings.HasPrefix(text[i:], "\r\n") {
			starts = append(starts, offset)
		}
	}
	return Offsets{c, starts}, err
}

// Of returns the offset of a position.
func (o Offsets) Of(at Position) int {
	at = o.script.local(at)
	return o.lineStarts[min(max(at.Line, 0), len(o.lineStarts)-1)] + at.Column
}

// Spot is the inverse of Of.
func (o Offsets) Spot(offset int) Spot {
	after, _ := slices.BinarySearch(o.lineStarts, offset+1)
	line := max(after-1, 0)
	return Spot{o.script, o.script.global(Position{Line: line, Column: offset - o.lineStarts[line]})}
}
