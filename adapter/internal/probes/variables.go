package probes

import (
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/engine/scripts"
)

// generated rewrites the author's expressions for a spot. One that cannot be read there throws the reason.
func generated(ctx context.Context, spot scripts.Spot, expressions ...string) []string {
	rewritten := make([]string, len(expressions))
	for i, expression := range expressions {
		rewritten[i] = spot.Condition(ctx, expression)
	}
	return rewritten
}

// maxLocals bounds the variables that are read at each hit. The innermost are kept.
const maxLocals = 24

func localsAt(ctx context.Context, spot scripts.Spot) []string {
	names := spot.LocalNames(ctx)
	return slices.Clip(names[:min(len(names), maxLocals)])
}

// variablesAt returns that many locals of a line, and then the outer variables that it names.
func variablesAt(ctx context.Context, spot scripts.Spot, line string) (names []string, locals int) {
	names = localsAt(ctx, spot)
	locals = len(names)
	visible := append(spot.NamesInScope(ctx), "this")
	for _, word := range mentioned(line) {
		if slices.Contains(visible, word) && !slices.Contains(names, word) && len(names) < maxLocals {
			names = append(names, word)
		}
	}
	return names, locals
}

var identifier = pattern(`(^|[^.\pL\pN$_])([\pL$_][\pL\pN$_]*)`)

// mentioned returns the words of a piece of code that could be variables.
func mentioned(code string) (words []string) {
	for _, match := range identifier().FindAllStringSubmatch(strings.ReplaceAll(code, "...", " "), -1) {
		if !slices.Contains(words, match[2]) {
			words = append(words, match[2])
		}
	}
	return words
}
