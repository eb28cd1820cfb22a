package debuggee

import (
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/check"
	"stepgate/adapter/internal/probes/table"

	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/snippet"
)

// Generated rewrites the author's expressions for a spot. One that cannot be read there throws the reason.
func Generated(ctx context.Context, spot scripts.Spot, expressions ...string) []string {
	rewritten := make([]string, len(expressions))
	for i, expression := range expressions {
		rewritten[i] = spot.Condition(ctx, expression)
	}
	return rewritten
}

// maxLocals bounds the variables that are read at each hit. The innermost are kept.
const maxLocals = check.MaxValues

// LocalsAt returns the names of the innermost locals at a spot.
func LocalsAt(ctx context.Context, spot scripts.Spot) []string {
	names := spot.LocalNames(ctx)
	return slices.Clip(names[:min(len(names), maxLocals)])
}

// VariablesAt returns that many locals of a line, and then the outer variables that it names.
func VariablesAt(ctx context.Context, spot scripts.Spot, line string) (names []string, locals int) {
	names = LocalsAt(ctx, spot)
	locals = len(names)
	visible := append(spot.NamesInScope(ctx), "this")
	for _, word := range snippet.Mentioned(line) {
		if slices.Contains(visible, word) && !slices.Contains(names, word) && len(names) < maxLocals {
			names = append(names, word)
		}
	}
	return names, locals
}

// LocalsOf reads a frame's locals, and the outer variables that its line names.
func LocalsOf(ctx context.Context, frame *engine.Frame, place scripts.Location) table.Cell {
	names, own := VariablesAt(ctx, frame.Spot, place.Text())
	read, err := ReadIn(ctx, frame, Generated(ctx, frame.Spot, names...))
	if err != nil {
		return table.Value{Error: err.Error()}
	}
	var locals table.Variables
	for i, one := range read {
		if one.Error == "" && (i < own || one.IsData()) {
			locals.Add(names[i], one)
		}
	}
	return locals
}

// maxStackFrames bounds the frames that are kept of a stack.
const maxStackFrames = 20

// StackOf returns the project's frames as "total src/cart.ts:11", or without any the innermost.
func StackOf(ctx context.Context, stop *engine.Pause) (frames table.Stack) {
	describe := func(frame *engine.Frame) string {
		described := strings.TrimPrefix(frame.Name(ctx)+" ", "(anonymous) ") + frame.Location(ctx).String()
		if frame.Async() {
			return "async " + described
		}
		return described
	}
	for _, frame := range stop.Frames {
		if len(frames) > maxStackFrames {
			break
		}
		if frame.Location(ctx).Own() {
			frames = append(frames, describe(frame))
		}
	}
	if len(frames) == 0 {
		return table.Stack{describe(stop.Frames[0])}
	}
	return slices.Compact(frames)
}

// TraceOf returns the places in the text of a stack that our code in a debuggee has taken. It may run on the reader.
func TraceOf(t *engine.Target, stack string) scripts.Trace {
	if t.Traits.MapsCallSites {
		return t.Scripts.OriginalTraceOf(stack)
	}
	trace := t.Scripts.TraceOf(stack)
	for i, spot := range trace {
		trace[i] = t.Unedited(spot)
	}
	return trace
}
