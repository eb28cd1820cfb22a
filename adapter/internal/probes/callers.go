package probes

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/snippet"
	"stepgate/adapter/internal/probes/table"
)

// These columns follow a function's own.
const (
	thisColumn   = "#this"
	callerColumn = "#caller"
)

const (
	// maxCallerFrames is how far below a call the project's own code is looked for. hooks.js has the same number.
	maxCallerFrames = 10
	// maxKnownStacks bounds the texts of compiled calls' stacks that are kept read.
	maxKnownStacks = 1000
)

// usesThis also matches the name that a compiler gives it in an arrow.
var usesThis = snippet.Pattern(`(^|[^\w$.])_?this\d*\b`)

// callers is a cell that locate has yet to turn into a place.
type callers scripts.Trace

func (callers) Within(int) json.RawMessage { return json.RawMessage("null") }

// receiver is a cell that gets less room than an argument, since nobody has asked for it.
type receiver struct{ table.Value }

func (r receiver) Within(limit int) json.RawMessage { return r.Value.Within(limit / 2) }

// stackKey is the text of a stack in one thread.
type stackKey struct {
	target *engine.Target
	text   string
}

// introduce gives a copy of the function what tells it from others of its name.
func (p *functionProbe) introduce(ctx context.Context, f *traced, source *scripts.Source) {
	f.label = fmt.Sprintf("%s %s:%d", f.Qualified, source.Project().Display(source.File()), f.Original.Line+1)
	f.hasThis = usesThis().MatchString(f.script.Between(ctx, f.Body, f.End, 0))
	p.defined.Store(true)
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	p.labels[f.label] = true
}

// readsAtStart returns the code for a call's arguments, the probe's values, the caller, and this where detailed holds.
func (p *functionProbe) readsAtStart(ctx context.Context, f *traced, first scripts.Spot, caller, detailed string) []string {
	reads := append(debuggee.Generated(ctx, first, slices.Concat(f.Params, p.Values)...), caller)
	if f.hasThis {
		reads = append(reads, fmt.Sprintf("%s?(%s):1", detailed, debuggee.Generated(ctx, first, "this")[0]))
	}
	return reads
}

// begin fills the row of a call with what readsAtStart gave. from is nil where the caller is among that. It needs Run.mu.
func (p *functionProbe) begin(row *table.Row, f *traced, read []table.Value, t *engine.Target, from []*engine.Frame) {
	columns := slices.Concat(f.Params, p.Values)
	p.table.Assign(row, f.label)
	row.Cells[placeColumn], row.Cells[returnColumn] = table.Text(f.label), table.Fixed(table.Tagged("pending", true))
	for i, value := range read[:min(len(columns), len(read))] {
		if !slices.Contains(columns[:i], columns[i]) {
			p.table.Record(row, columns[i], value)
		}
	}
	if len(read) <= len(columns) {
		return
	}
	var trace scripts.Trace
	switch stack := read[len(columns)]; {
	case from != nil:
		for _, frame := range from[:min(len(from), maxCallerFrames)] {
			if !frame.Async() && !frame.Script.Internal() && frame.Script.URL != "" {
				frame.Script.ReadMapAhead()
				trace = append(trace, frame.Spot)
			}
		}
	case stack.Type == "string":
		trace = p.traceOf(stackKey{t, stack.Text})
	default:
		if row.Cells[callerColumn] = missedCell(); f.hasThis {
			row.Cells[thisColumn] = missedCell()
		}
		return
	}
	if len(trace) > 0 {
		row.Cells[callerColumn] = callers(trace)
	}
	// A derived class's constructor has none yet.
	if this := read[len(read)-1]; f.hasThis && this.Error == "" {
		row.Cells[thisColumn] = receiver{this}
	}
}

func (p *functionProbe) traceOf(stack stackKey) scripts.Trace {
	trace, known := p.stacks[stack]
	if known {
		return trace
	}
	trace = debuggee.TraceOf(stack.target, stack.text)
	if len(p.stacks) >= maxKnownStacks {
		clear(p.stacks)
	}
	p.stacks[stack] = trace
	return trace
}

func (p *functionProbe) locate(ctx context.Context) {
	for _, row := range p.table.Rows() {
		if trace, ok := row.Cells[callerColumn].(callers); ok {
			place, _ := scripts.Trace(trace).Caller(ctx, true)
			row.Cells[callerColumn] = table.Text(place.String())
		}
	}
}
