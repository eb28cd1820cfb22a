package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"stepgate/logpoints"
)

// point is a line or a function to trace.
type point struct {
	// word is as the user typed it, and file its first part: a path, or the end of one.
	word, file string
	// line and column count from 1. line is 0 for a function, and column where none was given.
	line, column int
	function     string
	// template is nil where none follows the line.
	template *string
}

func (p point) String() string { return p.file + ":" + strconv.Itoa(p.line) }

// source returns the name to give the adapter, the same for each spelling of a file that exists.
func (p point) source() string {
	if info, err := os.Stat(p.file); err == nil && !info.IsDir() {
		if path, err := filepath.Abs(p.file); err == nil {
			return path
		}
	}
	return p.file
}

// columns returns the expressions of a template, which a table has a column for.
func (p point) columns() ([]string, error) {
	if !strings.Contains(*p.template, "{") {
		return nil, errNoPlace(*p.template)
	}
	template, err := logpoints.Parse(*p.template)
	return template.Expressions(), err
}

var place = regexp.MustCompile(`^(.+?):([1-9]\d{0,8})(?::([1-9]\d{0,8}))?$`)

// NamesFunction reports whether a word of the command line is FILE#function.
func NamesFunction(word string) bool {
	return strings.Contains(word, "#") && !strings.ContainsAny(word, "{ ") && !place.MatchString(word)
}

// parsePoints reads FILE#function, and FILE:LINE[:COLUMN] with or without a template.
func parsePoints(words []string) (points []point, err error) {
	for ; len(words) > 0; words = words[1:] {
		p := point{word: words[0]}
		if NamesFunction(p.word) {
			p.file, p.function, _ = strings.Cut(p.word, "#")
			points = append(points, p)
			continue
		}
		parts := place.FindStringSubmatch(strings.TrimSpace(p.word))
		if parts == nil {
			return nil, errNoPlace(p.word)
		}
		p.file = parts[1]
		// The pattern admits only numbers, and a missing column is 0.
		p.line, _ = strconv.Atoi(parts[2])
		p.column, _ = strconv.Atoi(parts[3])
		if len(words) > 1 && isTemplate(words[1]) {
			p.template, words = &words[1], words[1:]
		}
		points = append(points, p)
	}
	return points, nil
}

func isTemplate(word string) bool {
	return strings.Contains(word, "{") || !place.MatchString(word) && !NamesFunction(word)
}

func errNoPlace(word string) error {
	return fmt.Errorf("%q is not a place: write FILE:LINE, such as src/cart.ts:11, or FILE#function, and put -- before a command to run", word)
}
