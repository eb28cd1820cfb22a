package jsc

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/jssyntax"
)

const (
	resume   = "Debugger.resume"
	stepOver = "Debugger.stepOver"
	stepInto = "Debugger.stepInto"
	stepOut  = "Debugger.stepOut"
)

var stepMethods = map[backend.StepKind]string{backend.StepOver: stepOver, backend.StepInto: stepInto, backend.StepOut: stepOut}

// step is the engine's step that is under way. The zero value is none.
type step struct {
	method string
	// from is where it began, and depth how many frames there were.
	from  place
	depth int
	// awaits is set while breakpoints wait for the call to go on after an await.
	awaits bool
	// left is that of the halt at which it began.
	left hit
}

// passes reports whether a halt is at no place of its own: at an export, past a module's last statement, or at the closing brace that a return statement leads to.
func (s step) passes(h *halt) bool {
	top := h.places[0]
	if s.method == "" || h.Throw != nil || top.outline == nil {
		return false
	}
	if top.function == nil {
		return top.onlyExports() || len(top.Tokens) < 2 || top.offset >= top.Tokens[len(top.Tokens)-2].End()
	}
	return len(h.Frames) == s.depth && top.function == s.from.function && top.atEnd() && s.from.startsWith("return")
}

// passOver leaves a halt that the engine is not told of, and keeps up its step. It needs t.mu.
// alone says that the halt is in an async function that nothing called, whose end leads to whatever runs next.
func (t *Thread) passOver(alone bool) {
	switch {
	case t.step.method == "" || t.step.awaits:
		t.conn.send(resume, nil)
	case alone:
		t.conn.send(stepInto, nil)
	default:
		t.conn.send(t.step.method, nil)
	}
}

// endStep needs t.mu.
func (t *Thread) endStep() {
	if t.step.awaits {
		t.removeAll(forStep)
		t.Evaluate(backend.Evaluation{Code: "delete globalThis." + steppedCall + backend.OwnScript})
	}
	t.step = step{}
}

// Interrupt implements backend.Debugger. The runtime takes it only between the program's tasks.
func (t *Thread) Interrupt() backend.Pending { return t.conn.send("Debugger.pause", nil) }

// Wake has nothing to do, since no step here passes over code without halting.
func (t *Thread) Wake() {}

// RestartFrame is refused.
func (t *Thread) RestartFrame(string) backend.Pending {
	return settled(t.lacks(ability.RestartFrame))
}

// Resume implements backend.Debugger.
func (t *Thread) Resume() backend.Pending { return t.leave(resume) }

// Step implements backend.Debugger. The runtime takes no ranges, so the engine steps again where one ends in them.
func (t *Thread) Step(kind backend.StepKind, _ []backend.Range) backend.Pending {
	return t.leave(stepMethods[kind])
}

func (t *Thread) leave(method string) backend.Pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.halt
	if h == nil {
		return t.conn.send(method, nil)
	}
	var missed []*breakpoint
	if h.held {
		missed = slices.DeleteFunc(slices.Clone(t.sites.byName[t.siteName(h.Frames[0].Location)]), func(b *breakpoint) bool { return b.since < t.halts })
	}
	top := h.places[0]
	awaits := (method == stepOver || method == stepInto) && top.awaits()
	// The runtime makes no stop at the end of a function that has gone on after an await.
	returns := method != resume && h.resumed() && len(h.Async) > 0 && h.Async[0].Boundary == awaitBoundary && (method == stepOut || top.mayBeLast())
	if len(missed) == 0 && !awaits && !returns {
		return t.goOn(h, method, false, false)
	}
	return t.conn.later(func(ctx context.Context) error {
		if len(missed) > 0 && t.replay(ctx, h, missed) {
			return nil
		}
		awaits = awaits && t.waitIn(ctx, h.Frames[0].Location, t.sameCall(ctx, h))
		returns = returns && t.waitIn(ctx, h.Async[0].Location, "")
		t.mu.Lock()
		sent := t.goOn(h, method, awaits, returns)
		t.mu.Unlock()
		return sent.Wait(ctx)
	})
}

// goOn needs t.mu. awaits says that breakpoints wait in the top frame, and returns that they do in the call that awaits it.
func (t *Thread) goOn(h *halt, method string, awaits, returns bool) *call {
	t.syncHolds()
	top := h.places[0]
	if method != resume {
		t.step = step{method, top, len(h.Frames), awaits || returns, h.hit}
	}
	if awaits && method == stepOver || returns && method == stepOut {
		method = resume
	}
	// The runtime can lose a step over a chain of tail calls altogether. A step out ends at the same place.
	if method == stepOver && len(h.Frames) > 1 && top.onlyReturns() {
		method = stepOut
	}
	t.halted.Store(false)
	sent := t.conn.send(method, nil)
	// The runtime reports no end of a halt that a step leaves.
	go func() {
		if sent.Wait(context.Background()) == nil {
			t.conn.inbox.add(func() { t.left(h) })
		}
	}()
	return sent
}

// left runs on the reader.
func (t *Thread) left(h *halt) {
	t.mu.Lock()
	current := t.halt == h
	t.mu.Unlock()
	if current {
		t.resumed()
	}
}

// replay gives their turn to the breakpoints that were set during a hold at its very place. It reports whether they halt.
func (t *Thread) replay(ctx context.Context, held *halt, missed []*breakpoint) bool {
	if condition := conditionOf(missed); condition != "" {
		result, err := t.Evaluate(backend.Evaluation{Code: condition + backend.OwnScript, FrameID: held.Frames[0].ID}).Result(ctx)
		if err != nil || string(result.Value.Value) != "true" {
			return false
		}
	}
	again := *held
	again.held, again.Reasons, again.Reason, again.Breakpoints = false, backend.Other, "other", append(hitAmong(missed), holdID)
	t.conn.inbox.add(func() { t.announce(&again) })
	return true
}

const (
	// steppedCall names the global that tells the call in which a step awaits from other calls of its function.
	steppedCall = backend.GlobalPrefix + "Call"
	// maxAwaitStops bounds the places at which such a step waits, of which the next ones come first.
	maxAwaitStops = 100
)

// sameCall returns a condition that holds only in the call of a halt's top frame, or "" if any will do.
func (t *Thread) sameCall(ctx context.Context, h *halt) string {
	if h.places[0].function == nil {
		return ""
	}
	identity := h.places[0].identity()
	code := fmt.Sprintf("void globalThis.Object.defineProperty(globalThis,%q,{configurable:true,value:%s})", steppedCall, identity)
	if kept, err := t.Evaluate(backend.Evaluation{Code: code + backend.OwnScript, FrameID: h.Frames[0].ID}).Result(ctx); err != nil || kept.Exception != nil {
		return ""
	}
	return fmt.Sprintf("%s.every((value,i)=>globalThis.Object.is(value,%s[i]))", identity, steppedCall)
}

// waitIn sets breakpoints where a function may go on after an await, since no step of the runtime's lasts that long.
func (t *Thread) waitIn(ctx context.Context, await backend.Location, condition string) bool {
	from := backend.Location{ScriptID: await.ScriptID}
	if here := t.placeOf(ctx, await); here.function != nil {
		from.At = here.lines.At(int(here.function.Body))
	}
	stops, _ := t.Stops(ctx, backend.StopQuery{From: from, OneFunction: true})
	next, _ := slices.BinarySearchFunc(stops, await.At, func(stop backend.Stop, at backend.Position) int { return stop.At.Compare(at) })
	stops = slices.Concat(stops[next:], stops[:next])
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, stop := range stops[:min(len(stops), maxAwaitStops)] {
		t.add(backend.Location{ScriptID: await.ScriptID, At: stop.At}, condition, forStep)
	}
	return len(stops) > 0
}

// onlyReturns reports whether the place's function neither suspends nor catches, and ends with the statement there.
func (p place) onlyReturns() bool {
	f := p.function
	return f != nil && !f.Async && !f.Generator && (f.Concise || p.startsWith("return")) && !strings.Contains(p.Text[f.Body:f.End], "try {")
}

// mayBeLast reports whether the place's function can end with the statement there.
func (p place) mayBeLast() bool {
	start, text := p.statement()
	return text == "" || p.startsWith("return") || strings.Trim(p.Text[start+int32(len(text)):p.function.End], "}; \n") == ""
}

// identity returns code for an array of values that tell a call of the place's function from others.
// An arrow has only its parameters for that, and of those only the ones that are never assigned or hidden.
func (p place) identity() string {
	f := p.function
	if !f.Arrow {
		return "[arguments]"
	}
	var names []string
	for _, binding := range p.Declared(f.Scope) {
		name := p.Name(binding)
		changes := regexp.MustCompile(`(^|[^.\w$])` + regexp.QuoteMeta(name) + `\s*([-+*/|&?]*=[^=>]|\+\+|--|\bof\b|\bin\b)`)
		if p.Bindings[binding].Role == jssyntax.Parameter && !changes.MatchString(p.Text[f.Body:f.End]) {
			names = append(names, name)
		}
	}
	return "[" + strings.Join(names, ",") + "]"
}

func prefixPattern(prefixes []string) string {
	quoted := make([]string, len(prefixes))
	for i, prefix := range prefixes {
		quoted[i] = regexp.QuoteMeta(prefix)
	}
	return "^(?:" + strings.Join(quoted, "|") + ")"
}

// skip needs t.mu.
func (t *Thread) skip(pattern string, on bool) {
	if t.skipped[pattern] != on {
		t.skipped[pattern] = on
		t.conn.send("Debugger.setShouldBlackboxURL", params{"url": pattern, "shouldBlackbox": on, "isRegex": true, "caseSensitive": true})
	}
}

// SkipScripts implements backend.Debugger.
func (t *Thread) SkipScripts(prefixes []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for pattern := range t.skipped {
		t.skip(pattern, false)
	}
	if len(prefixes) > 0 {
		t.skip(prefixPattern(prefixes), true)
	}
}

// SkipRanges skips a script that is to be skipped whole, but for at most one gap. The engine steps through parts of any other.
func (t *Thread) SkipRanges(scriptID string, edges []backend.Position) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c := t.scripts[scriptID]; c != nil && c.url != "" {
		oneGap := len(edges) == 3 && edges[2] == backend.Position{Line: edges[1].Line, Column: edges[1].Column + 1}
		t.skip("^"+regexp.QuoteMeta(c.url)+"$", (len(edges) == 1 || oneGap) && edges[0] == backend.Position{})
	}
}
