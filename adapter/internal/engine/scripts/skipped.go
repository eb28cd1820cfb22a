package scripts

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"stepgate/adapter/internal/backend"
)

// Skipped reports whether steps pass over the location: Node's internals,
// ignore-listed sources, a compiler's helper code and skipFiles.
func (l Location) Skipped() bool { return l.Helper || l.Source.Skipped() }

// Own reports whether the location is in the project's own code.
func (l Location) Own() bool {
	return !l.Skipped() && l.Source.Name != "" && !InDependency(l.Source.File())
}

// Skipped reports whether steps pass over the whole source.
func (o *Source) Skipped() bool {
	if o.ignored || o.Script.internal {
		return true
	}
	skipped := slices.ContainsFunc(o.Script.traits().Skipped, func(part string) bool { return strings.Contains(filepath.ToSlash(o.File()), part) })
	for _, pattern := range o.Project().options.SkipFiles {
		glob, negated := strings.CutPrefix(pattern, "!")
		if matchesGlob(glob, o.File()) || matchesGlob(glob, o.Project().Display(o.File())) || matchesGlob(glob, o.Project().Spell(o.File())) || matchesGlob(glob, o.Script.self.Name) {
			skipped = !negated
		}
	}
	return skipped
}

func matchesGlob(glob, name string) bool {
	plain := func(text string) string { return strings.TrimPrefix(strings.ReplaceAll(text, `\`, "/"), "/") }
	matched, _ := doublestar.Match(plain(glob), plain(name))
	return matched
}

// SkipEdges returns the positions at which skipping turns on and off in turn. The source except is never skipped.
func (c *Script) SkipEdges(ctx context.Context, except *Source) []Position {
	edges, _ := cached(c.set.project.cache, cacheKey{[2]any{c, except}, "skipped"}, func(edges []Position) int { return 16 * len(edges) }, func() ([]Position, error) {
		edges := []Position{{}}
		m := c.Map(ctx)
		if m == nil {
			return edges, nil
		}
		skipped := make([]bool, len(c.sources))
		for i, source := range c.sources {
			skipped[i] = source != except && source.Skipped()
		}
		for mapping := range m.Mappings(Position{}, c.local(c.End)) {
			// Unmapped code between two mappings of the user's lies in their functions, which V8 judges whole.
			if mapping.Source < 0 || skipped[mapping.Source] == (len(edges)%2 == 1) {
				continue
			}
			if at := c.global(mapping.Generated); len(edges) > 0 && at == edges[len(edges)-1] {
				edges = edges[:len(edges)-1]
			} else {
				edges = append(edges, at)
			}
		}
		return edges, nil
	})
	return edges
}

// minifiedLineLength is the mean line length above which a script without a map is stepped by statement.
const minifiedLineLength = 500

// LineCode returns the generated code of the location's line, which a step passes over.
// It returns nothing where a step goes by statement.
func (l Location) LineCode(ctx context.Context) (code []backend.Range) {
	if c := l.Script; l.Source.Mapped() || c.Length/(c.End.Line-c.Start.Line+1) < minifiedLineLength {
		for _, run := range runsOf(l.Source.spans(ctx, l.engine.Line, 0)) {
			code = append(code, backend.Range{ScriptID: c.ID, Start: run.Start(), End: run.End()})
		}
	}
	return code
}

// SameLine reports whether two locations are on one line of one source.
func (l Location) SameLine(other Location) bool {
	return l.Source == other.Source && l.engine.Line == other.engine.Line
}
