package probes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/probes/builtins"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/snippet"
)

// The trailing columns of a function's table. The first two are reserved words, which no parameter can be called.
const (
	returnColumn = "return"
	throwColumn  = "throw"
	linesColumn  = "lines"
)

// maxNamedFunctions bounds the functions that are listed when the wanted one is not found.
const maxNamedFunctions = 15

// functionProbe records each call of the functions of one name. It halts at
// their first statement and their returns, since only there V8 tells the stack's
// depth and the returned value.
type functionProbe struct {
	*probe
	name string
	// key names the probe's state in the debuggee, as a JavaScript string.
	key string
	// number names it in compiled code.
	number int64
	// builtIn is nil unless the name may be a built-in's, and defined is set once a source has a function of that name.
	builtIn *builtInPart
	defined atomic.Bool

	// The rest is guarded by Run.mu.
	// open holds the calls that have not been seen to end, oldest first, and promised those that returned a pending promise.
	open, promised []*call
	// unended holds the compiled calls that are under way.
	unended map[callKey]*call
	// running holds the call of each target's latest event.
	running map[*engine.Target]*call
	realms  []debuggee.Realm
	// events counts them all, and asyncThrows those throws that an unknown one of several calls was waiting for.
	events, asyncThrows int
	guessed, lowered    bool
	// inStep holds the functions that have returned since the last rest.
	inStep map[*traced]bool
	// mayBeUnseen is set once an event was given to a call that could not be told from one whose start was not seen.
	mayBeUnseen bool
	// recomputed counts the calls that are so.
	recomputed int
	// hiddenReturns says why they are.
	hiddenReturns string
	// labels holds those of the functions that were found, and stacks the callers of compiled calls.
	labels map[string]bool
	stacks map[stackKey]scripts.Trace
}

// traced is one generated copy of the function.
type traced struct {
	names.Function
	script *scripts.Script
	// loops says that its first statement is a loop's, and so is passed more than once in a call.
	loops bool
	// identity is the code that tells calls apart by their arguments, at the first statement.
	identity string
	// label is its name and place, and hasThis says that its code uses this.
	label   string
	hasThis bool
}

// suspends reports whether calls can overlap without nesting.
func (f *traced) suspends() bool { return f.Async || f.Generator }

func (f *traced) ownStops(ctx context.Context) ([]backend.Stop, error) {
	return f.script.StopsBetween(ctx, f.Body, scripts.Position{Line: f.End.Line, Column: f.End.Column + 1}, true)
}

func (f *traced) holds(frame *engine.Frame) bool {
	return frame.Script == f.script && scripts.Inside([]names.Function{f.Function}, frame.At)
}

func newFunctionProbe(p *probe) *functionProbe {
	p.table.Trailing, p.table.Added = []string{returnColumn, throwColumn, linesColumn}, []string{thisColumn, callerColumn}
	var builtIn *builtInPart
	if name := strings.TrimSuffix(strings.TrimSpace(p.Function), "()"); builtins.Names(name) {
		builtIn = &builtInPart{tap: builtins.New(p.Probe, name)}
		for i := range builtins.MaxArguments {
			p.table.Trailing = append(p.table.Trailing, argumentColumn(i))
		}
	}
	for _, value := range p.Values {
		if !slices.Contains(p.table.Trailing, value) {
			p.table.Trailing = append(p.table.Trailing, value)
		}
	}
	number := debuggee.NewKey()
	return &functionProbe{
		number: number, builtIn: builtIn, labels: map[string]bool{}, stacks: map[stackKey]scripts.Trace{},
		probe: p, name: strings.NewReplacer(".prototype.", ".", "()", "").Replace(strings.TrimSpace(p.Function)),
		key: fmt.Sprintf(`"%d"`, number), running: map[*engine.Target]*call{}, inStep: map[*traced]bool{}, unended: map[callKey]*call{},
	}
}

func (p *functionProbe) arm(s *engine.Session, armed *engine.Point) {
	armed.Spec.Function, armed.Stops = p.name, true
	armed.Plan, armed.Thrown, armed.Leaving = p.plan, p.thrown, p.leaving
	if p.builtIn != nil {
		p.armBuiltIn(s, armed)
	}
}

func (p *functionProbe) plan(ctx context.Context, source *scripts.Source) ([]engine.Capture, string, error) {
	return p.planEach(ctx, source, func(f *traced, all []names.Function) ([]engine.Capture, error) {
		return p.planFunction(ctx, source, f, all)
	})
}

// planEach plans each function of the wanted name, among all those of the source.
func (p *functionProbe) planEach(ctx context.Context, source *scripts.Source, plan func(*traced, []names.Function) ([]engine.Capture, error)) (captures []engine.Capture, problem string, err error) {
	functions := source.Functions(ctx)
	var others []string
	for _, f := range functions {
		if !f.IsCalled(p.name) && f.Qualified != p.name+".constructor" {
			if f.Name != "" && len(others) <= maxNamedFunctions && !slices.Contains(others, f.Qualified) {
				others = append(others, f.Qualified)
			}
			continue
		}
		copied := &traced{Function: f, script: source.Script}
		p.introduce(ctx, copied, source)
		more, err := plan(copied, functions)
		if err != nil {
			return nil, "", err
		}
		captures = append(captures, more...)
	}
	if len(others) > maxNamedFunctions {
		others[maxNamedFunctions] = "and more"
	}
	if len(captures) == 0 && p.File != "" && len(others) > 0 {
		problem = fmt.Sprintf("%s has no function called %s (a minifier may inline one). It has %s; for a callback, use line",
			engine.TargetOf(source.Script).Session.Project.Display(source.File()), p.name, strings.Join(others, ", "))
	}
	return captures, problem, nil
}

var (
	loopHead   = snippet.Pattern(`\b(while|do|for)\b[^=]*$`)
	suspension = snippet.Pattern(`\b(await|yield)\b`)
)

func (p *functionProbe) planFunction(ctx context.Context, source *scripts.Source, f *traced, all []names.Function) ([]engine.Capture, error) {
	r := debuggee.RealmOf(f.script)
	stops, err := f.ownStops(ctx)
	if err != nil || len(stops) == 0 {
		return nil, err
	}
	first := scripts.Spot{Script: f.script, At: stops[0].At}
	f.loops = loopHead().MatchString(f.script.Between(ctx, f.Body, first.At, 0))
	ownPromise, hasPromise := "0", f.Async && !f.Generator
	if hasPromise {
		ownPromise = r.Kit() + ".ownPromise()"
	}
	r.Target.Realm.StartInstall(r.ID)
	r.Send(fmt.Sprintf("%s.followPromises(%s,%t)", r.Kit(), p.key, hasPromise), "")
	p.run.leaveBeforeExit(r.Target)
	lowered := p.Lines && isLowered(ctx, source, f, stops, all)
	p.run.mu.Lock()
	p.realms, p.lowered = append(p.realms, r), p.lowered || lowered
	if p.hiddenReturns = "V8 does not show a return from inside for…of or try/finally"; hidesReturns(r.Target) {
		p.hiddenReturns = r.Target.Traits.Runtime.Explain(ability.ShowReturns)
	}
	p.run.mu.Unlock()

	// Without when, every call is wanted. With it, the later captures halt only while a wanted call is under way.
	gate, opening := "", "0"
	if p.When != "" {
		gate = r.Kit() + ".open[" + p.key + "]"
		opening = gate + "=true"
	}
	identity := func(spot scripts.Spot) string {
		if !f.suspends() {
			return `""`
		}
		return r.Kit() + ".identify(" + strings.Join(debuggee.Generated(ctx, spot, f.Params...), ",") + ")"
	}
	f.identity = identity(first)
	captures := []engine.Capture{{
		At: first.At, When: debuggee.Generated(ctx, first, p.When)[0], Stop: true,
		Values: append([]string{f.identity, ownPromise, opening}, p.readsAtStart(ctx, f, first, "1", "true")...),
		Sink:   func(_ context.Context, record engine.Record) { p.entered(f, record) },
	}}
	for _, at := range p.stations(ctx, source, f, stops) {
		spot := scripts.Spot{Script: f.script, At: at.At}
		captures = append(captures, engine.Capture{
			At: at.At, When: gate, Stop: true, Values: append([]string{identity(spot)}, debuggee.Generated(ctx, spot, at.locals...)...),
			Sink: func(ctx context.Context, record engine.Record) { p.reached(ctx, f, at, record) },
		})
	}
	return captures, nil
}

// stations returns the stops that tell of a function's returns and, with Lines, of its lines.
func (p *functionProbe) stations(ctx context.Context, source *scripts.Source, f *traced, stops []backend.Stop) (stations []station) {
	lastLine, silent := -1, silentReturns(ctx, f, stops)
	for _, stop := range stops {
		spot, place := scripts.Spot{Script: f.script, At: stop.At}, source.Place(ctx, stop.At)
		at := station{Stop: stop, suspends: suspension().MatchString(place.Text())}
		at.returns, at.silent = silent[stop.At]
		closing := stop.Return && (place.Position.Line == lastLine || strings.HasPrefix(strings.TrimSpace(place.Text()), "}"))
		if p.Lines && place.Source == source && !closing && (!stop.Call || place.Position.Line != lastLine) {
			at.line, lastLine = place.Position.Line+1, place.Position.Line
		}
		if p.Lines {
			if at.locals = debuggee.LocalsAt(ctx, spot); stop.Return {
				at.locals, _ = withoutLeft(at.locals, names.Return{Left: spot.AsReturn(ctx).Left})
			}
		}
		if stop.Return || at.silent || at.line > 0 {
			stations = append(stations, at)
		}
	}
	return stations
}

// station is a capture inside a function.
type station struct {
	backend.Stop
	// line is the editor's, from 1, or 0 where the stop does not count as one.
	line     int
	suspends bool
	locals   []string
	// silent is set at the start of a return statement that has no stop, and returns is its expression if that is known.
	silent  bool
	returns string
}

// isLowered reports whether a compiler has moved the function's statements into one of its own, as for async before ES2017.
func isLowered(ctx context.Context, source *scripts.Source, f *traced, own []backend.Stop, all []names.Function) bool {
	nested := slices.DeleteFunc(slices.Clone(all), func(other names.Function) bool { return other.Start.Compare(f.Body) < 0 })
	stops, _ := f.script.StopsBetween(ctx, f.Body, f.End, false)
	return source.Mapped() && slices.ContainsFunc(stops, func(stop backend.Stop) bool {
		return !slices.Contains(own, stop) && !scripts.Inside(nested, stop.At) && source.Place(ctx, stop.At).Source == source
	})
}
