package scripts

import (
	"context"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/frameworks"
	"stepgate/adapter/internal/names"
	"stepgate/sourcemaps"
)

// components returns nil for a script that no framework has compiled.
func (c *Script) components(ctx context.Context) *frameworks.Script {
	if len(c.Sources(ctx)) == 0 {
		return nil
	}
	script, _ := cached(c.set.project.cache, cacheKey{c, "components"}, (*frameworks.Script).Size, func() (*frameworks.Script, error) {
		if text, err := c.Text(ctx); err != nil || !frameworks.MayBeIn(text, c.Map(ctx)) {
			return nil, err
		}
		return frameworks.Open(c.Names(ctx)), ctx.Err()
	})
	return script
}

// Component returns what the author's names mean at a spot in a framework's component, and nil elsewhere.
func (p Spot) Component(ctx context.Context) *frameworks.Place {
	return p.Script.components(ctx).At(p.Script.local(p.At))
}

// rewrite applies one of the index's ways to rewrite an expression, to the names that no framework reads in its own way.
func (p Spot) rewrite(ctx context.Context, expression string, peek bool, ofIndex func(Position, string) (string, error)) (string, error) {
	rest := func(expression string) (string, error) { return ofIndex(p.Script.local(p.At), expression) }
	if component := p.Component(ctx); component != nil {
		return component.Rewrite(expression, peek, rest)
	}
	return rest(expression)
}

// Held is that of the Component, which must not be nil, for a scope of the runtime's.
func (p Spot) Held(component *frameworks.Place, scope backend.Scope, generatedName, shownName string) ([]frameworks.Variable, bool) {
	var start, end Position
	if scope.End != (Position{}) {
		start, end = p.Script.local(scope.Start), p.Script.local(scope.End)
	}
	return component.Held(start, end, generatedName, shownName)
}

// functions returns the functions that the script's authors wrote, in the index's positions.
func (c *Script) functions(ctx context.Context, index *names.Index) []names.Function {
	if components := c.components(ctx); components != nil {
		return components.Functions()
	}
	return index.Functions()
}

// evaluating narrows the spans of a line, in the map's positions, to where its own code runs.
func (o *Source) evaluating(ctx context.Context, spans []sourcemaps.Span) []sourcemaps.Span {
	// Most breakpoints are set without the script's text, which may be large.
	if text, _ := o.compiledText(); !frameworks.MayBeComponent(BaseName(o.Name), text) {
		return spans
	}
	if components := o.Script.components(ctx); components != nil {
		return components.Evaluating(o.index, spans)
	}
	return spans
}
