package engine

import (
	"context"
	"slices"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/protocol"
)

// ContextID returns the execution context that the script runs in.
func (c *Script) ContextID() int { return c.contextID }

// Module reports whether the script is an ES module.
func (c *Script) Module() bool { return c.isModule }

// Classic reports whether the script is a page's classic one without a map, whose top-level variables are global.
func (c *Script) Classic() bool {
	return !c.isModule && c.MapURL == "" && c.Target.Session.Kind == protocol.KindBrowser
}

// Place returns a place of the script as a location. A script's own source keeps the generated position.
func (o *Source) Place(ctx context.Context, at Position) Location {
	spot := Spot{o.Script, at}
	if o.Mapped() {
		return spot.Locate(ctx)
	}
	return Location{Spot: spot, Source: o, engine: at, Position: o.toEditor(at)}
}

// OwnText returns the text of a source that the project's author wrote, and else "".
func (o *Source) OwnText() string {
	if !(&Breakpoint{key: anySource}).mayBeIn(o) {
		return ""
	}
	text, _ := o.Content()
	return text
}

// LineStops returns the generated places of an editor line, or of the next that has any.
func (o *Source) LineStops(ctx context.Context, line int) ([]Position, error) {
	return o.lineStops(ctx, Position{Line: line}, true)
}

// Functions returns the functions that the author wrote in the source, in V8's positions.
func (o *Source) Functions(ctx context.Context) (functions []names.Function) {
	index := o.Script.Names(ctx)
	if index == nil {
		return nil
	}
	for _, f := range index.Functions() {
		if f.Source == o.index {
			f.Start, f.Body, f.End = o.Script.global(f.Start), o.Script.global(f.Body), o.Script.global(f.End)
			functions = append(functions, f)
		}
	}
	return functions
}

// Stop is a place at which V8 can stop.
type Stop struct {
	At Position
	// Call is set before a call, and Return as a function is left.
	Call, Return bool
}

// StopsBetween returns the stops in [from, to) in order: with oneFunction, only
// those of the function at from. Without it, V8 gives at most a thousand.
func (c *Script) StopsBetween(ctx context.Context, from, to Position, oneFunction bool) ([]Stop, error) {
	params := cdp.Params{"start": c.location(from), "restrictToFunction": oneFunction}
	// A module returns at its very end, which no range includes.
	if to != c.End() {
		params["end"] = c.location(to)
	}
	locations, err := c.breakLocations(ctx, params)
	var stops []Stop
	for _, location := range locations {
		at := Position{Line: int(location.LineNumber), Column: int(location.ColumnNumber)}
		stops = append(stops, Stop{At: at, Call: location.Type == "call", Return: location.Type == "return"})
	}
	slices.SortStableFunc(stops, func(a, b Stop) int { return a.At.Compare(b.At) })
	return stops, err
}

// End returns the position just past the script's text.
func (c *Script) End() Position { return Position{Line: c.end.Line + 1} }

// Between returns the generated text from one of V8's positions to another, and lead characters before it.
func (c *Script) Between(ctx context.Context, from, to Position, lead int) string {
	if index := c.Names(ctx); index != nil {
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
	index := p.Script.Names(ctx)
	return index != nil && Inside(index.Functions(), p.Script.local(p.At))
}

// Generated turns the author's expression into one that evaluates at the spot.
// Its only error is a *names.OptimizedAwayError.
func (p Spot) Generated(ctx context.Context, expression string) (string, error) {
	expression, err := p.rewrite(ctx, expression)
	return p.boundLoops(expression), err
}

// GeneratedLater is Generated for a time when the whole script has run.
func (p Spot) GeneratedLater(ctx context.Context, expression string) (string, error) {
	if index := p.Script.renames(ctx); index != nil {
		return index.Rewrite(p.Script.local(p.At), expression)
	}
	return expression, nil
}

// LocalNames returns the author's names for the variables of the function that are set at the spot.
func (p Spot) LocalNames(ctx context.Context) []string {
	if index := p.Script.Names(ctx); index != nil {
		return index.Locals(p.Script.local(p.At))
	}
	return nil
}

// NamesInScope returns all the author's names that can be read at the spot, globals apart.
func (p Spot) NamesInScope(ctx context.Context) []string {
	if index := p.Script.Names(ctx); index != nil {
		return index.Visible(p.Script.local(p.At))
	}
	return nil
}

// Catches reports whether the spot's function has a catch clause for what is thrown there.
func (p Spot) Catches(ctx context.Context) bool {
	index := p.Script.Names(ctx)
	return index != nil && index.Catches(p.Script.local(p.At))
}

// Text returns the location's line, or "".
func (l Location) Text() string {
	if lines := l.Source.Lines(); lines != nil && l.Position.Line < lines.LineCount() {
		return lines.Line(l.Position.Line)
	}
	return ""
}
