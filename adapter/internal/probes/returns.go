package probes

import (
	"context"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/snippet"
	"stepgate/adapter/internal/probes/table"
)

// V8 makes no stop for a return that must first run a finally block or close
// the iterator of a for…of, and so never shows its value. The probe halts at
// such a statement's start, and works its expression out ahead of the program.

const (
	// aheadTimeout bounds the work that is done twice.
	aheadTimeout = 200 * time.Millisecond
)

var (
	cleansUp    = snippet.Pattern(`\b(finally|of|using)\b`)
	returnStart = snippet.Pattern(`^return(?:$|[^\pL\pN$_])`)
)

// hidesReturns reports whether that is so of every return in a target. Its last stop in a function then only tells that the call has ended.
func hidesReturns(t *engine.Target) bool { return !t.Traits.Runtime.Can(ability.ShowReturns) }

// silentReturns gives the expression of each return statement of a function that may have no stop of its own.
func silentReturns(ctx context.Context, f *traced, stops []backend.Stop) map[scripts.Position]string {
	body, hidesAll := f.script.Between(ctx, f.Body, f.End, 0), hidesReturns(engine.TargetOf(f.script))
	if hidesAll && !strings.HasPrefix(body, "{") {
		return map[scripts.Position]string{stops[0].At: body}
	}
	if !hidesAll && !cleansUp().MatchString(body) {
		return nil
	}
	found := map[scripts.Position]string{}
	for i, stop := range stops {
		rest := f.script.Between(ctx, stop.At, f.End, 0)
		if stop.Return || !returnStart().MatchString(rest[:min(len(rest), 16)]) {
			continue
		}
		expression, known := snippet.Returned(rest[len("return"):])
		if next := slices.IndexFunc(stops[i:], func(later backend.Stop) bool { return later.Return }); known && next >= 0 && !hidesAll {
			// The stop at the closing brace may as well be that of the function's end.
			statement := f.script.Between(ctx, stop.At, stops[i+next].At, 0)
			if len(statement) <= len("return;")+len(expression) && len(statement) < len(rest)-len("}") {
				continue
			}
		}
		if known && strings.TrimSpace(expression) == "" {
			expression = "void 0"
		}
		found[stop.At] = expression
	}
	return found
}

// returnedAhead gives what a return statement is about to return. Its value is nil if that would take a side effect to learn.
func returnedAhead(ctx context.Context, r debuggee.Realm, frame *engine.Frame, expression string) result {
	if expression == "" {
		return result{}
	}
	const group = "stepgate-ahead"
	defer r.Release(group)
	object, err := debuggee.Outcome(ctx, r.Target.Backend.Evaluate(backend.Evaluation{
		FrameID: frame.Where().FrameID, Code: frame.GuardUnset(ctx, "("+expression+"\n)") + backend.OwnScript,
		Group: group, NoSideEffects: true, Timeout: aheadTimeout,
	}))
	// A promise from a call is not the one that the program will make.
	if err != nil || object.Subtype == "promise" && strings.Contains(expression, "(") {
		return result{}
	}
	return resultOf(ctx, r, object)
}

// returning takes a pass through a silent return. The call stays open, for its finally block. It needs Run.mu.
func (p *functionProbe) returning(c *call, at station, ahead result) {
	c.returning, c.threw = true, ""
	if !c.of.suspends() || c.promise == "" {
		c.promise = ahead.promise
	}
	switch {
	case c.row == nil:
	case ahead.pending || c.of.Async && c.promise != "" && ahead.promise == "":
		p.await(c)
	case ahead.value != nil || ahead.threw != "":
		p.settle(c, ahead.value, ahead.threw)
		p.noteRecomputed(c, strings.Contains(at.returns, "("))
	default:
		c.row.Cells[returnColumn] = table.Fixed(table.Tagged("unseen", true))
		p.noteRecomputed(c, true)
	}
}

func (p *functionProbe) noteRecomputed(c *call, is bool) {
	if c.recomputed {
		p.recomputed--
	}
	if c.recomputed = is; is {
		p.recomputed++
	}
}

// firstCatcher returns the index of the innermost frame that catches a throw, or depth.
func firstCatcher(ctx context.Context, stop *engine.Pause, depth int) int {
	if at := slices.IndexFunc(stop.Frames[:depth], func(frame *engine.Frame) bool { return frame.Catches(ctx) }); at >= 0 {
		return at
	}
	return depth
}
