package failures

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// leastBytes is the room without which a failure is only counted.
	leastBytes = 250
	// maxLineRunes keeps one long line from crowding out the others.
	maxLineRunes = 200
)

// Summary writes each failure's name, error, differing values and place, in about maxBytes. rewrite is given each stack frame.
func Summary(found []Failure, tally string, maxBytes int, rewrite func(frame string) string) string {
	var lines []string
	shown := min(len(found), max(maxBytes/leastBytes, 1))
	for i, failure := range found[:shown] {
		kept := failure.within(maxBytes/(shown-i), rewrite)
		lines, maxBytes = append(lines, kept...), maxBytes-size(kept)
	}
	if shown < len(found) {
		lines = append(lines, fmt.Sprintf("… (%d more failed tests left out; run fewer to see them)", len(found)-shown))
	}
	return strings.Join(append(lines, strings.TrimSpace(tally+" (other output left out)")), "\n")
}

func size(lines []string) int { return len(strings.Join(lines, `\n`)) }

func clipped(line string) string {
	if runes := []rune(line); len(runes) > maxLineRunes {
		return string(runes[:maxLineRunes]) + "…"
	}
	return line
}

// within leaves out what is equal in a diff first, and then the later differences.
func (f Failure) within(maxBytes int, rewrite func(string) string) []string {
	// The name, the error, the heading of a diff, and both sides of its first difference.
	const leastLines = 6
	lines, place := []string{clipped("FAIL " + f.Test)}, []string{}
	for _, line := range f.Lines {
		switch line = strings.TrimSpace(line); {
		case known().frame.MatchString(line):
			if len(place) == 0 && !strings.Contains(line, "node:") && !strings.Contains(line, "node_modules") && strings.Contains(line, ":") {
				line = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(line, "❯ "), "at "), " {")
				place = append(place, clipped(strings.TrimSpace(rewrite(" at "+line))))
			}
		case !known().noise.MatchString(line):
			lines = append(lines, clipped(line))
		}
	}
	maxBytes -= size(place)
	total, cut := size(lines), false
	drop := func(i int) { total, cut, lines = total-len(lines[i])-len(`\n`), true, slices.Delete(lines, i, i+1) }
	for i := len(lines) - 1; i > 1 && total > maxBytes; i-- {
		if !known().important.MatchString(lines[i]) {
			drop(i)
		}
	}
	for len(lines) > leastLines && total > maxBytes {
		drop(len(lines) - 1)
	}
	if cut {
		lines = append(lines, "…")
	}
	return append(lines, place...)
}
