package scripts

import (
	"context"
	"strings"
)

// Scaffolding reports whether the location is in a compiler's own code, with or without a mapping.
// It reads the script's text, which Helper does not.
func (l Location) Scaffolding(ctx context.Context) bool {
	if l.Skipped() {
		return l.Helper
	}
	index := l.renames(ctx)
	return index != nil && index.InScaffolding(l.Script.local(l.At))
}

// WrappedStatements returns where the first lines of an async function or a generator begin,
// if the spot is in the function that a compiler has wrapped around them.
func (p Spot) WrappedStatements(ctx context.Context) (starts []Position) {
	if p.Locate(ctx).Source.Skipped() {
		return nil
	}
	if index := p.renames(ctx); index != nil {
		for _, start := range index.WrappedStatements(p.Script.local(p.At)) {
			starts = append(starts, p.Script.global(start))
		}
	}
	return starts
}

// beforeSuspension returns the first of a whole line's stops, if the line awaits or yields in a function
// that was compiled to a switch. There the start of "const x = await f()" is the part that runs last.
func (o *Source) beforeSuspension(ctx context.Context, at Position, stops []Position) (Position, bool) {
	if len(stops) < 2 || at.Column > 0 || !o.Mapped() {
		return Position{}, false
	}
	if text := (Spot{o.Script, stops[0]}).Locate(ctx).Text(); !strings.Contains(text, "await") && !strings.Contains(text, "yield") {
		return Position{}, false
	}
	index := o.names(ctx)
	return stops[0], index != nil && index.InStateMachine(o.Script.local(stops[0]))
}
