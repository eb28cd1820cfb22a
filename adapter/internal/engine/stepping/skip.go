package stepping

import (
	"context"
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
)

// The runtime steps through skipped code by itself, which is far quicker than a round trip for each statement.

// SetSkipping turns that on or off.
func (g *Guide) SetSkipping(on bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if on {
		g.debugger.SkipScripts(g.internal)
		return
	}
	g.debugger.SkipScripts(nil)
	for _, script := range g.skipped {
		g.debugger.SkipRanges(script.ID, nil)
	}
	g.skipped = nil
}

// skipAround has the runtime step through the skipped parts of the script that a
// step has landed in, but for the source that the step began in. It returns what
// the step that leaves the spot is to pass over.
func (g *Guide) skipAround(ctx context.Context, spot scripts.Spot, except *scripts.Source) (over []backend.Range) {
	script := spot.Script
	if script.Internal() {
		return nil
	}
	g.mu.Lock()
	if !slices.Contains(g.skipped, script) {
		g.skipped = append(g.skipped, script)
	}
	g.mu.Unlock()

	edges := script.SkipEdges(ctx, except)
	next, exact := slices.BinarySearchFunc(edges, spot.At, scripts.Position.Compare)
	if exact {
		next++
	}
	if next%2 == 1 {
		end := script.PastEnd()
		if next < len(edges) {
			end = edges[next]
		}
		over = g.withoutBreakpoints(script, edges[next-1], end)
		// V8 does not notice a return from a function that it skips, so the
		// current one is kept out, by a gap. The step passes over it instead.
		gap := []scripts.Position{spot.At, {Line: spot.At.Line, Column: spot.At.Column + 1}}
		if !exact && gap[1].Compare(end) < 0 {
			edges = slices.Insert(slices.Clone(edges), next, gap...)
		} else {
			edges = slices.Delete(slices.Clone(edges), next-1, min(next+1, len(edges)))
		}
	}
	g.debugger.SkipRanges(script.ID, edges)
	return over
}

// withoutBreakpoints returns a range for a step to pass over, less the gaps and the places
// of breakpoints. V8 would pass over those too, and take the step up in their frame.
func (g *Guide) withoutBreakpoints(script *scripts.Script, from, to scripts.Position, gaps ...scripts.Position) (ranges []backend.Range) {
	add := func(start, end scripts.Position) {
		if start.Compare(end) < 0 {
			ranges = append(ranges, backend.Range{ScriptID: script.ID, Start: start, End: end})
		}
	}
	gaps = slices.AppendSeq(gaps, g.breakpoints(script))
	slices.SortFunc(gaps, scripts.Position.Compare)
	for _, at := range gaps {
		if from.Compare(at) <= 0 && at.Compare(to) < 0 {
			add(from, at)
			from = scripts.Position{Line: at.Line, Column: at.Column + 1}
		}
	}
	add(from, to)
	return ranges
}
