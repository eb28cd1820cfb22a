// Package stepping tells a runtime where one of its own steps may end: it sets the
// breakpoints that last for a step, and names the code to pass over. Run control says when.
package stepping

import (
	"context"
	"iter"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
)

// Guide steers the steps of one thread. It is safe for concurrent use, and its lock is a leaf.
type Guide struct {
	debugger backend.Debugger
	// internal has the prefixes of the runtime's own scripts, and breakpoints gives the places of a script that have one.
	internal    []string
	breakpoints func(*scripts.Script) iter.Seq[scripts.Position]

	mu      sync.Mutex
	markers markers
	// skipped holds the scripts of which the runtime has been told to skip parts.
	skipped []*scripts.Script
}

// NewGuide takes the prefixes of the runtime's own scripts, and a function that gives the places of a script's breakpoints.
func NewGuide(debugger backend.Debugger, internal []string, breakpoints func(*scripts.Script) iter.Seq[scripts.Position]) *Guide {
	return &Guide{debugger: debugger, internal: internal, breakpoints: breakpoints}
}

// Stack is the synchronous calls of a halt, innermost first, and where each is.
type Stack struct {
	Calls []backend.Frame
	Spots []scripts.Spot
}

// Origin is where a client's step began.
type Origin struct {
	scripts.Location
	// line is the code of that line, and lineButStart the same without that very place.
	line, lineButStart []backend.Range
}

// Origin describes a step that begins at a place of an original line.
func (g *Guide) Origin(ctx context.Context, line scripts.Location, at scripts.Position) Origin {
	from := Origin{Location: line}
	for _, code := range line.LineCode(ctx) {
		from.line = append(from.line, g.withoutBreakpoints(line.Script, code.Start, code.End)...)
		from.lineButStart = append(from.lineButStart, g.withoutBreakpoints(line.Script, code.Start, code.End, at)...)
	}
	return from
}

// HasLine reports whether the runtime can be told to pass over the line's code.
func (o Origin) HasLine() bool { return len(o.line) > 0 }

// Compare says how the place of a halt stands to the origin.
func (o Origin) Compare(ctx context.Context, spot scripts.Spot) runcontrol.Place {
	here := spot.Locate(ctx)
	here.Helper = here.Scaffolding(ctx)
	return runcontrol.Place{Skipped: here.Skipped(), Helper: here.Helper, SameSource: here.Source == o.Source, SameLine: here.SameLine(o.Location)}
}

// PassOver returns the code in which one of the runtime's steps, which leaves a spot, is not to end.
func (g *Guide) PassOver(ctx context.Context, step runcontrol.Step, spot scripts.Spot, from Origin) []backend.Range {
	if step.ThroughSkipped {
		if step.Kind == backend.StepInto {
			// V8 does not step into a generator that skipped code starts.
			for _, at := range spot.WrappedStatements(ctx) {
				g.Mark(spot.Script, at)
			}
		}
		if around := g.skipAround(ctx, spot, from.Source); around != nil && step.Kind != backend.StepOut {
			return around
		}
	}
	switch {
	case step.Over == runcontrol.Nothing:
		return nil
	case step.Over == runcontrol.LineButStart && from.lineButStart != nil:
		return from.lineButStart
	}
	return from.line
}
