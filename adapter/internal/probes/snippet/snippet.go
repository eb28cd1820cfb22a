// Package snippet reads pieces of code that need not parse by themselves.
package snippet

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/logpoints"
)

// maxReturnBytes bounds the text in which the end of a return statement is looked for.
const maxReturnBytes = 2000

// Returned finds the expression at the start of the code that follows the word return. Semicolons may be missing.
func Returned(code string) (expression string, found bool) {
	for end, c := range code[:min(len(code), maxReturnBytes)] {
		if c != ';' && c != '}' && c != '\n' {
			continue
		}
		if strings.TrimSpace(code[:end]) == "" {
			return "", true
		}
		if logpoints.CheckExpression(code[:end]) == nil {
			if expression, found = code[:end], true; c != '\n' {
				break
			}
		}
	}
	return expression, found
}

var identifier = Pattern(`(^|[^.\pL\pN$_])([\pL$_][\pL\pN$_]*)`)

// Mentioned returns the words of a piece of code that could be variables.
func Mentioned(code string) (words []string) {
	for _, match := range identifier().FindAllStringSubmatch(strings.ReplaceAll(code, "...", " "), -1) {
		if !slices.Contains(words, match[2]) {
			words = append(words, match[2])
		}
	}
	return words
}

// Pattern compiles a regular expression at first need, which keeps stepgate's start quick.
func Pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}
