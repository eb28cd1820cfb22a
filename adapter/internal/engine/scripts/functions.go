package scripts

import (
	"cmp"
	"context"
	"slices"

	"stepgate/adapter/internal/names"
)

// Functions returns the functions that the author wrote in the source, in V8's positions.
func (o *Source) Functions(ctx context.Context) (functions []names.Function) {
	index := o.names(ctx)
	if index == nil {
		return nil
	}
	for _, f := range o.Script.functions(ctx, index) {
		if f.Source == o.index {
			f.Start, f.Body, f.End = o.Script.global(f.Start), o.Script.global(f.Body), o.Script.global(f.End)
			functions = append(functions, f)
		}
	}
	return functions
}

// Between returns the generated text from one of V8's positions to another, and lead characters before it.
func (c *Script) Between(ctx context.Context, from, to Position, lead int) string {
	if index := c.namesCovering(ctx, func() (_, _ Position) { return c.local(from), c.local(from) }); index != nil {
		return index.Between(c.local(from), c.local(to), lead)
	}
	return ""
}

// TopLevel returns, in generated order, where the source's lines that start outside its functions begin.
func (o *Source) TopLevel(ctx context.Context) (starts []Position) {
	lines, functions := o.Lines(), o.Functions(ctx)
	if lines == nil {
		return nil
	}
	for line := range lines.LineCount() {
		if o.isBlankOrComment(line) {
			continue
		}
		if spans := o.spans(ctx, o.toEngine(Position{Line: line}).Line, 0); len(spans) > 0 {
			if at := spans[len(spans)-1].Start; !Inside(functions, spans[0].Start) {
				starts = append(starts, spans[0].Start)
			} else if !Inside(functions, at) {
				starts = append(starts, at)
			}
		}
	}
	slices.SortFunc(starts, Position.Compare)
	return starts
}

// Inside reports whether a position lies in one of the functions.
func Inside(functions []names.Function, at Position) bool {
	return slices.ContainsFunc(functions, func(f names.Function) bool {
		// An arrow without braces returns just past its end.
		return f.Start.Compare(at) <= 0 && (at.Compare(f.End) < 0 || f.Arrow && at == f.End)
	})
}

// InAnyFunction reports whether the spot lies in a function of any author of the script.
func (p Spot) InAnyFunction(ctx context.Context) bool {
	index := p.names(ctx)
	return index != nil && Inside(index.Functions(), p.Script.local(p.At))
}

// InAsyncFunction reports whether any function around the spot is async.
func (p Spot) InAsyncFunction(ctx context.Context) bool {
	index := p.names(ctx)
	return index != nil && slices.ContainsFunc(index.Functions(), func(f names.Function) bool {
		return f.Async && Inside([]names.Function{f}, p.Script.local(p.At))
	})
}

// MissesLoad says why no breakpoint is hit while the script's top level runs, or is empty.
func (c *Script) MissesLoad() string { return c.traits().MissesLoad }

// Unreachable says why the runtime never stops at the spot for a debugger, or is empty.
func (p Spot) Unreachable(ctx context.Context) string {
	if why := p.Script.MissesLoad(); why != "" && p.Script.Names(ctx) != nil && !p.InAnyFunction(ctx) {
		return why
	}
	return ""
}

// Function returns the author's name and place of the function that starts at the spot.
func (p Spot) Function(ctx context.Context, generatedName string) (string, Location) {
	if generatedName == "" && p.At == p.Script.Start {
		return "(top level)", p.NextMapped(ctx).Locate(ctx)
	}
	name, location := generatedName, p.Locate(ctx)
	if location.Own() {
		if f, ok := p.nextFunction(ctx); ok && f.Start == p.Script.local(p.At) {
			// V8's name for a callback in minified code is a guess from generated names.
			name = f.Qualified
		}
	}
	return cmp.Or(name, "(anonymous)"), location
}

// nextFunction returns the first function of the author's that starts at the spot or after it.
func (p Spot) nextFunction(ctx context.Context) (names.Function, bool) {
	index := p.names(ctx)
	if index == nil {
		return names.Function{}, false
	}
	functions := p.Script.functions(ctx, index)
	at, _ := slices.BinarySearchFunc(functions, p.Script.local(p.At), func(f names.Function, start Position) int { return f.Start.Compare(start) })
	if at == len(functions) {
		return names.Function{}, false
	}
	return functions[at], true
}

// Parameters returns the spot of the parameters of the function whose text
// reaches from p to end. It reports false unless an author wrote one there.
func (p Spot) Parameters(ctx context.Context, end Position) (Spot, bool) {
	f, ok := p.nextFunction(ctx)
	return Spot{p.Script, p.Script.global(f.Start)}, ok && f.End == p.Script.local(end)
}

// Catches reports whether the spot's function has a catch clause for what is thrown there.
func (p Spot) Catches(ctx context.Context) bool {
	index := p.names(ctx)
	return index != nil && index.Catches(p.Script.local(p.At))
}

// HasFinally reports whether the spot's function has a finally block.
func (p Spot) HasFinally(ctx context.Context) bool {
	index := p.names(ctx)
	return index != nil && index.HasFinally(p.Script.local(p.At))
}

// FunctionName returns the author's name of the function that the spot is in, given the runtime's.
func (p Spot) FunctionName(ctx context.Context, generatedName string) string {
	if index := p.renames(ctx); index != nil {
		return index.FunctionName(p.Script.local(p.At), generatedName)
	}
	return generatedName
}
