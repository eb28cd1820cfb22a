package probes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/internal/values"
)

// compiler is a listener that can be compiled in.
type compiler interface {
	compile(context.Context, *scripts.Source) (captures []engine.Compiled, problem string, err error)
}

// skim counts the hits before a record's own that were left out of its batch, and returns their number. It needs Run.mu.
func (p *probe) skim(record engine.Record) int {
	r, hits := p.run, max(record.Passes-1, 0)
	if r.options.MaxHits > 0 {
		hits = min(hits, r.options.MaxHits-r.hits)
	}
	r.hits += hits
	p.table.Skim(hits)
	return hits
}

// compiledCaveats returns what a report must say of its compiled captures. It needs Run.mu.
func (p *probe) compiledCaveats() (sentences []string) {
	if p.table.MayMissOddity() {
		sentences = append(sentences, fmt.Sprintf("all hits are counted, but after the first %d an odd member of an object may go unnoticed", rewrite.ExaminedHits))
	}
	if p.run.lostRecords {
		sentences = append(sentences, "a thread was killed or blocked while passes came fast, so the last ones may be missing")
	}
	return sentences
}

// flush fetches the records that programs still keep in batches.
func (r *Run) flush(ctx context.Context) {
	for _, s := range r.options.Sessions {
		if !s.FlushRecords(ctx) {
			r.mu.Lock()
			r.lostRecords, r.doubtful = true, true
			r.mu.Unlock()
		}
	}
}

// guardWorker has a worker's last batch fetched as it exits. A process still answers after that.
func (r *Run) guardWorker(script *scripts.Script) {
	if t := engine.TargetOf(script); !t.Process {
		r.leaveBeforeExit(t)
	}
}

func (p *lineProbe) compile(ctx context.Context, source *scripts.Source) (compiled []engine.Compiled, _ string, _ error) {
	captures, err := p.plan(ctx, p.armed[engine.TargetOf(source.Script).Session], source, true)
	if err == nil && len(captures) == 0 {
		return nil, "", errNeedsHalts
	}
	for _, c := range captures {
		compiled = append(compiled, engine.Compiled{Capture: c, Loaded: p.run.guardWorker})
	}
	return compiled, "", err
}

// maxUnendedCalls bounds the compiled calls whose end is waited for, apart from those in the table.
const maxUnendedCalls = 50_000

// callKey names a call of a compiled function.
type callKey struct {
	target *engine.Target
	number int64
}

// compiledFunction is one copy of a function that tells of each call's start and end itself, so nothing is guessed.
type compiledFunction struct {
	*functionProbe
	drafted *traced
	// loaded has the script that runs.
	loaded atomic.Pointer[traced]
}

var errNeedsHalts = errors.New("only the debugger can serve this probe")

func (p *functionProbe) compile(ctx context.Context, source *scripts.Source) (compiled []engine.Compiled, _ string, _ error) {
	_, problem, err := p.planEach(ctx, source, func(f *traced, all []names.Function) ([]engine.Capture, error) {
		stops, err := f.ownStops(ctx)
		if err != nil {
			return nil, err
		}
		if len(stops) == 0 {
			return nil, errNeedsHalts
		}
		c, first := &compiledFunction{functionProbe: p, drafted: f}, scripts.Spot{Script: f.script, At: stops[0].At}
		caller, detailed := rewrite.Caller(engine.TargetOf(source.Script).Session.Global(), p.number)
		start := engine.Capture{At: first.At, When: debuggee.Generated(ctx, first, p.When)[0], Values: p.readsAtStart(ctx, f, first, caller, detailed), Sink: c.started}
		function, call := f.Function, &engine.CompiledCall{Body: f.Body, Async: f.Async && !f.Generator, Ended: c.ended, Signal: c.lookAtPromise}
		lowered := p.Lines && isLowered(ctx, source, f, stops, all)
		if p.Lines {
			call.Steps = c.steps(ctx, f, p.stations(ctx, source, f, stops))
		}
		compiled = append(compiled, engine.Compiled{
			Capture: start, Call: call,
			Loaded: func(script *scripts.Script) {
				c.loaded.Store(&traced{Function: function, script: script})
				p.run.leaveBeforeExit(engine.TargetOf(script))
				p.run.mu.Lock()
				defer p.run.mu.Unlock()
				p.lowered = p.lowered || lowered
			},
		})
		return []engine.Capture{start}, nil
	})
	return compiled, problem, err
}

func (f *compiledFunction) steps(ctx context.Context, of *traced, stations []station) (steps []engine.CompiledStep) {
	for i, at := range stations {
		steps = append(steps, engine.CompiledStep{
			Stop: at.Stop, Values: debuggee.Generated(ctx, scripts.Spot{Script: of.script, At: at.At}, at.locals...),
			// A line's first stop is enough to list it.
			Optional: i > 0 && at.line > 0 && at.line == stations[i-1].line,
			Sink: func(_ context.Context, record engine.Record) {
				f.run.mu.Lock()
				defer f.run.mu.Unlock()
				if c := f.unended[callKey{record.Target, record.Call}]; c != nil && !f.run.stopped {
					f.run.active = time.Now()
					c.path.pass(at, table.ValuesOf(record.Report))
				}
			},
		})
	}
	return steps
}

func (f *compiledFunction) started(_ context.Context, record engine.Record) {
	f.note(func() {
		if !record.Passed {
			f.missed(record)
			return
		}
		f.skim(record)
		added := f.newRow(record)
		if added == nil {
			return
		}
		f.begin(added, f.drafted, table.ValuesOf(record.Report), record.Target, nil)
		if len(f.unended) >= maxUnendedCalls {
			maps.DeleteFunc(f.unended, func(_ callKey, waiting *call) bool { return !f.table.Shows(waiting.row) })
		}
		c := &call{row: added}
		if f.unended[callKey{record.Target, record.Call}] = c; f.Lines {
			added.Cells[linesColumn] = &c.path
		}
	})
}

func (f *compiledFunction) ended(_ context.Context, record engine.Record) {
	f.run.mu.Lock()
	defer f.run.mu.Unlock()
	key := callKey{record.Target, record.Call}
	c := f.unended[key]
	if c == nil || f.run.stopped {
		return
	}
	c.of = f.loaded.Load()
	delete(f.unended, key)
	f.run.active = time.Now()
	switch read := table.ValuesOf(record.Report); {
	case !record.Passed:
		f.settle(c, nil, values.Truncate(values.WithoutColour(record.Error), debuggee.MaxErrorChars))
	case len(read) == 1:
		f.settle(c, &read[0], "")
	case len(read) == 2 && c.of != nil:
		if c.promise = read[1].Preview; len(f.promised) >= maxOpenCalls {
			f.promised = slices.DeleteFunc(f.promised, func(old *call) bool { return !f.table.Shows(old.row) })
		}
		f.await(c)
	}
}

// lookAtPromise takes the outcome of a promise that is settled when it is returned. Its thread may be gone by the end.
func (f *compiledFunction) lookAtPromise(ctx context.Context, record engine.Record) {
	if record.Halt == nil || len(record.Values) == 0 {
		return
	}
	r, key := debuggee.RealmOf(f.loaded.Load().script), record.Values[0].Preview
	promise, err := r.Evaluate(ctx, r.Kit()+".held["+key+"]", "backtrace")
	if err != nil || promise.Subtype != "promise" {
		return
	}
	result := resultOf(ctx, r, promise)
	f.run.mu.Lock()
	defer f.run.mu.Unlock()
	at := slices.IndexFunc(f.promised, func(c *call) bool { return c.promise == key && engine.TargetOf(c.of.script) == record.Target })
	if at >= 0 && !result.pending {
		f.settle(f.promised[at], result.value, result.threw)
		f.promised = slices.Delete(f.promised, at, at+1)
	}
}
