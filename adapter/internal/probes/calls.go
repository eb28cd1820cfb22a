package probes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/protocol"
)

// maxOpenCalls bounds the calls whose end is waited for. The debuggee keeps as many promises.
const maxOpenCalls = 2000

// call is one call of a traced function. It is guarded by Run.mu.
type call struct {
	of *traced
	// row is nil for a call that came after the last wanted hit.
	row *table.Row
	// depth tells a call that cannot suspend from the others. One that can has its
	// promise where the runtime tells it, and else only the identity of its arguments.
	depth    int
	promise  string
	identity []string
	// threw is the latest error that may have ended the call. A later sign of life clears it.
	threw string
	// doubtful is set when that error may as well have been another call's, and mixed when several were.
	doubtful, mixed bool
	// returning is set past a return statement that has no stop. Nothing tells when the call then ends.
	returning bool
	// recomputed is set where its result came from a call of our own, or not at all.
	recomputed bool
	lastEvent  int
	path       path
}

func depthOf(stop *engine.Pause) int {
	if async := slices.IndexFunc(stop.Frames, (*engine.Frame).Async); async >= 0 {
		return async
	}
	return len(stop.Frames)
}

func identityOf(read table.Value) []string {
	return strings.Split(strings.TrimSuffix(read.Text, "\n"), "\n")
}

// entered takes a pass through a function's first statement.
func (p *functionProbe) entered(f *traced, record engine.Record) {
	p.note(func() {
		if record.Halt == nil {
			p.missed(record)
			p.end(func(c *call) bool { return c.of == f && !f.suspends() && (c.threw != "" || c.returning) })
			return
		}
		read := table.ValuesOf(record.Report)
		c := &call{of: f, depth: depthOf(record.Halt), identity: identityOf(read[0]), promise: strings.TrimPrefix(read[1].Preview, "0")}
		if f.loops && p.continues(c, record.Halt) {
			return
		}
		p.end(func(other *call) bool { return other.over(record.Target, c.depth-1) })
		// After a rest, a turn of the opening loop may belong to a call that began unseen.
		if !f.loops || p.rests == 0 || p.inStep[f] {
			c.row = p.newRow(record)
		}
		if c.row != nil {
			p.begin(c.row, f, read[3:], record.Target, record.Halt.Frames[1:])
			if p.Lines {
				c.row.Cells[linesColumn] = &c.path
			}
		}
		p.open = append(p.open[max(len(p.open)-maxOpenCalls, 0):], c)
		p.touch(c)
	})
}

// continues tells another turn of a function's opening loop from a new call.
func (p *functionProbe) continues(c *call, stop *engine.Pause) bool {
	// What resumes after an await has no caller but the runtime.
	resumed := c.of.Async && !slices.ContainsFunc(stop.Frames[1:c.depth], func(frame *engine.Frame) bool { return !frame.Script.Internal() })
	return resumed && p.rests > 0 || slices.ContainsFunc(p.open, func(other *call) bool {
		switch {
		case other.of != c.of || other.returning:
			return false
		case !c.of.suspends():
			return other.depth == c.depth && other.threw == ""
		}
		return resumed || c.of.Generator && slices.Equal(other.identity, c.identity)
	})
}

// over reports whether the call has left a stack that has that depth now.
func (c *call) over(t *engine.Target, depth int) bool {
	return engine.TargetOf(c.of.script) == t && !c.of.suspends() && c.depth > depth
}

func (p *functionProbe) touch(c *call) {
	p.end(func(other *call) bool {
		return other != c && other.returning && other.of.suspends() && other.threw == ""
	})
	p.events++
	c.lastEvent, p.running[engine.TargetOf(c.of.script)] = p.events, c
	if c.row != nil {
		p.run.active = time.Now()
	}
}

// end closes the open calls that fit. One that did not return has thrown.
func (p *functionProbe) end(fits func(*call) bool) {
	p.open = slices.DeleteFunc(p.open, func(c *call) bool {
		if fits(c) && c.threw != "" {
			p.settle(c, nil, c.threw)
		}
		return fits(c)
	})
}

// settle writes a call's outcome: a value, or else an error.
func (p *functionProbe) settle(c *call, returned *table.Value, threw string) {
	switch {
	case c.row == nil:
	case returned != nil:
		p.table.Record(c.row, returnColumn, *returned)
	default:
		c.row.Cells[returnColumn], c.row.Cells[throwColumn] = table.Fixed("null"), table.Text(threw)
	}
}

// find returns the open call that an event belongs to, or nil.
func (p *functionProbe) find(f *traced, depth int, identity []string, promise string, line int) *call {
	running := p.running[engine.TargetOf(f.script)]
	var best *call
	bestMisses, rivals := 0, false
	for _, c := range p.open {
		switch {
		case c.of != f:
		case !f.suspends():
			if c.depth == depth {
				best = c
			}
		case promise != "" && c.promise == promise:
			return c
		case c.returning:
			// Only its finally block, further down, is still to run.
			if c == running && slices.Equal(identity, c.identity) && (line == 0 || line >= c.path.line) {
				return c
			}
		case promise == "" && c == running && c.threw == "" && p.Lines && (!c.path.suspends || c.path.line == line && slices.Equal(identity, c.identity)):
			return c
		default:
			misses := 0
			for i := range min(len(identity), len(c.identity)) {
				if identity[i] != c.identity[i] {
					misses++
				}
			}
			if rivals = best != nil; best == nil || misses < bestMisses || misses == bestMisses && c.lastEvent < best.lastEvent {
				best, bestMisses = c, misses
			}
		}
	}
	if best == nil {
		return nil
	}
	// It may be a call that was not wanted, or one that began during a rest or before the probe came.
	otherPromise := promise != "" && best.promise != ""
	if otherPromise && bestMisses > 0 || (p.When != "" || p.rests > 0) && (otherPromise || bestMisses > 0) {
		return nil
	}
	if f.suspends() && (line > 0 || best.promise == "") {
		p.mayBeUnseen = p.mayBeUnseen || p.rests > 0 || bestMisses > 0 && !p.run.options.Disposable
	}
	p.guessed = p.guessed || bestMisses > 0 && rivals
	return best
}

// reached takes a pass through a line or a return.
func (p *functionProbe) reached(ctx context.Context, f *traced, at station, record engine.Record) {
	if record.Halt == nil {
		return
	}
	r := debuggee.RealmOf(f.script)
	var result, ahead result
	if at.Return {
		result = resultOf(ctx, r, record.Halt.Returned)
	} else if at.silent {
		ahead = returnedAhead(ctx, r, record.Halt.Frames[0], at.returns)
	}
	p.note(func() {
		read, depth := table.ValuesOf(record.Report), depthOf(record.Halt)
		p.end(func(c *call) bool { return c.over(record.Target, depth) })
		c := p.find(f, depth, identityOf(read[0]), result.promise, at.line)
		p.inStep[f] = p.inStep[f] || at.Return || at.silent
		if c == nil {
			p.closeGate(r)
			return
		}
		p.touch(c)
		c.identity = identityOf(read[0])
		c.path.pass(at, read[1:])
		if at.silent {
			p.returning(c, at, ahead)
		}
		if !at.Return {
			return
		}
		if c.returning && hidesReturns(record.Target) {
			p.end(func(other *call) bool { return other == c })
			p.closeGate(r)
			return
		}
		c.threw, c.promise = "", result.promise
		p.noteRecomputed(c, false)
		p.end(func(other *call) bool { return other == c })
		if result.pending {
			p.await(c)
		} else {
			p.settle(c, result.value, result.threw)
		}
		p.closeGate(r)
	})
}

// closeGate spares the calls that When does not want their halts, once no wanted one is under way.
func (p *functionProbe) closeGate(r debuggee.Realm) {
	if p.When != "" && len(p.open) == 0 {
		r.Send("delete "+r.Kit()+".open["+p.key+"]", "")
	}
}

// forget gives up the open calls, whose ends would be mistaken for those of
// later ones. One whose promise is known still gets its result from that.
func (p *functionProbe) forget() {
	for _, c := range p.open {
		if c.row == nil {
			continue
		}
		if p.Lines {
			c.row.Cells[linesColumn] = brokenOff{&c.path}
		}
		if c.returning {
			continue
		}
		if c.row.Cells[returnColumn] = missedCell(); c.promise != "" {
			p.await(c)
		}
	}
	p.open = nil
	clear(p.running)
	clear(p.inStep)
}

// missedCell stands for what happened while the probe rested.
func missedCell() table.Fixed { return table.Fixed(table.Tagged("missed", true)) }

// brokenOff is a cell with the lines of a call that went on into a rest.
type brokenOff struct{ *path }

// Within implements Cell.
func (b brokenOff) Within(limit int) json.RawMessage {
	var steps []json.RawMessage
	_ = json.Unmarshal(b.path.Within(limit), &steps)
	return table.Encode(append(steps, json.RawMessage(missedCell())))
}

// await has the call's promise read when the probe leaves.
func (p *functionProbe) await(c *call) {
	p.promised = append(p.promised[max(len(p.promised)-maxOpenCalls, 0):], c)
}

// result is what a function gave, or what became of the promise that it gave.
type result struct {
	value   *table.Value
	threw   string
	promise string
	pending bool
}

// resultOf looks into a promise through the debugger, since a then would keep its rejection from going unhandled.
func resultOf(ctx context.Context, r debuggee.Realm, returned *backend.Value) (outcome result) {
	if returned == nil {
		returned = &backend.Value{Type: "undefined"}
	}
	if returned.Subtype == "promise" {
		if id, err := r.CallOn(ctx, returned, r.Kit()+".hold(this)"); err == nil {
			outcome.promise = string(id.Value)
		}
		slots, _ := r.Members(ctx, returned)
		switch returned = slots.Slot("[[PromiseResult]]"); debuggee.TextOf(slots.Slot("[[PromiseState]]")) {
		case "fulfilled":
		case "rejected":
			outcome.threw = r.Failure(ctx, returned)
			return outcome
		default:
			outcome.pending = true
			return outcome
		}
	}
	outcome.value = new(r.Capture(ctx, returned))
	return outcome
}

// thrown marks the calls that a throw may end. V8 does not stop as it leaves a function.
func (p *functionProbe) thrown(ctx context.Context, stop *engine.Pause) {
	if stop.ThrownAgain() {
		return
	}
	p.run.mu.Lock()
	open := slices.DeleteFunc(slices.Clone(p.open), func(c *call) bool { return engine.TargetOf(c.of.script) != stop.Target })
	anyReturning := slices.ContainsFunc(open, func(c *call) bool { return c.returning })
	p.run.mu.Unlock()
	depth, message := depthOf(stop), debuggee.Headline(stop.Exception)
	if len(open) > 0 {
		message = debuggee.Realm{Target: stop.Target}.Failure(ctx, stop.Exception)
	}
	// An async call is told from its peers only while it is on the stack.
	var f *traced
	var identity []string
	for _, c := range open {
		if at := slices.IndexFunc(stop.Frames, c.of.holds); at >= 0 && c.of.suspends() {
			if f = c.of; at < depth {
				if read, _ := debuggee.ReadIn(ctx, stop.Frames[at], []string{f.identity}); len(read) > 0 {
					identity = identityOf(read[0])
				}
			}
			break
		}
	}
	// No later stop would tell a call that is returning from one that the throw has ended.
	catcher := depth
	if anyReturning {
		catcher = firstCatcher(ctx, stop, depth)
	}
	p.note(func() {
		p.end(func(c *call) bool {
			return c.over(stop.Target, depth) || c.over(stop.Target, 0) && !c.of.holds(stop.Frames[depth-c.depth])
		})
		for _, c := range p.open {
			switch {
			case c.returning && (c.of.suspends() || catcher < depth-c.depth):
			case c.over(stop.Target, 0):
				c.threw, c.returning = message, c.returning && catcher > depth-c.depth
			case c.of == f && identity == nil && (c.threw == "" || c.doubtful):
				c.threw, c.doubtful, c.mixed = message, true, c.mixed || c.threw != "" && c.threw != message
			}
		}
		if identity == nil && f != nil {
			p.asyncThrows++
		} else if f != nil {
			if c := p.find(f, depth, identity, "", 0); c != nil {
				c.threw, c.doubtful, c.mixed = message, false, false
			}
		}
	})
}

// leaving reads the promises of the calls that have not been seen to end.
func (p *functionProbe) leaving(ctx context.Context, t *engine.Target) {
	p.run.mu.Lock()
	realms := slices.DeleteFunc(slices.Clone(p.realms), func(r debuggee.Realm) bool { return r.Target != t })
	waiting := map[*call]string{}
	unsettled := slices.DeleteFunc(slices.Concat(p.open, p.promised), func(c *call) bool { return engine.TargetOf(c.of.script) != t || c.promise == "" || c.row == nil })
	for _, c := range unsettled {
		waiting[c] = c.promise
	}
	p.run.mu.Unlock()
	group := "stepgate-promises-" + p.key
	for _, c := range unsettled {
		r := debuggee.RealmOf(c.of.script)
		promise, err := r.Evaluate(ctx, r.Kit()+".held["+waiting[c]+"]", group)
		if err != nil || promise.Subtype != "promise" {
			continue
		}
		result := resultOf(ctx, r, promise)
		p.run.mu.Lock()
		if c.threw = ""; !result.pending {
			p.settle(c, result.value, result.threw)
			isIt := func(other *call) bool { return other == c }
			p.open, p.promised = slices.DeleteFunc(p.open, isIt), slices.DeleteFunc(p.promised, isIt)
		}
		p.run.mu.Unlock()
	}
	for _, r := range realms {
		r.Release(group)
		_, _ = r.Evaluate(ctx, fmt.Sprintf("%s.leavePromises(%s),delete %[1]s.open[%[2]s]", r.Kit(), p.key), "")
	}
}

func (p *functionProbe) conclude(*protocol.ProbeReport) (sentences []string) {
	doubtful := len(slices.DeleteFunc(slices.Clone(p.open), func(c *call) bool { return !c.doubtful || c.threw == "" }))
	p.end(func(c *call) bool { return c.threw != "" && (!c.doubtful || !c.mixed && doubtful <= p.asyncThrows) })
	if slices.ContainsFunc(p.open, func(c *call) bool { return c.threw != "" }) {
		sentences = append(sentences, `a call shown as pending may have been rejected; add {"exceptions":"mine"} to see`)
	}
	if len(p.labels) > 1 {
		p.table.Trailing = append(p.table.Trailing, placeColumn)
	}
	if p.labels["built-in"] {
		sentences = append(sentences, "a built-in's result is not seen")
	}
	if p.builtIn != nil && p.builtIn.foreign > 0 {
		sentences = append(sentences, fmt.Sprintf("%d calls that did not come from %s are left out", p.builtIn.foreign, cmp.Or(p.File, "the project's code")))
	}
	if p.guessed {
		sentences = append(sentences, "overlapping calls changed their parameters, so a result or a line may stand in the wrong row")
	}
	if p.mayBeUnseen {
		sentences = append(sentences, "a result or a line may be that of a call whose start was not seen")
	}
	if p.recomputed > 0 {
		sentences = append(sentences, p.hiddenReturns+", so its expression was evaluated once more; $unseen marks one with side effects")
	}
	if p.lowered {
		sentences = append(sentences, "the compiler moved part of this function into another, whose lines are not listed; build for ES2017 or later, or use line")
	}
	return sentences
}
