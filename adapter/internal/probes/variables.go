package probes

import (
	"context"
	"slices"

	"stepgate/adapter/internal/probes/check"

	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/snippet"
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
const maxLocals = check.MaxValues

func localsAt(ctx context.Context, spot scripts.Spot) []string {
	names := spot.LocalNames(ctx)
	return slices.Clip(names[:min(len(names), maxLocals)])
}

// variablesAt returns that many locals of a line, and then the outer variables that it names.
func variablesAt(ctx context.Context, spot scripts.Spot, line string) (names []string, locals int) {
	names = localsAt(ctx, spot)
	locals = len(names)
	visible := append(spot.NamesInScope(ctx), "this")
	for _, word := range snippet.Mentioned(line) {
		if slices.Contains(visible, word) && !slices.Contains(names, word) && len(names) < maxLocals {
			names = append(names, word)
		}
	}
	return names, locals
}
