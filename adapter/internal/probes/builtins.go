package probes

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/builtins"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/table"
)

// builtInPart is what a function probe has if its name is also a built-in's. A file
// that has a function of that name means its own; any other file narrows the calls.
type builtInPart struct {
	tap *builtins.Tap
	// foreign counts the calls that came from none of the project's code. It is guarded by Run.mu.
	foreign int
}

func argumentColumn(index int) string { return fmt.Sprintf("arguments[%d]", index) }

// tapOf returns a probe's tap, or nil if it has none or is for its file's own function.
func (p *probe) tapOf() *builtins.Tap {
	calls, ok := p.listener.(*functionProbe)
	if !ok || calls.builtIn == nil || p.File != "" && calls.defined.Load() {
		return nil
	}
	return calls.builtIn.tap
}

func (p *functionProbe) armBuiltIn(s *engine.Session, armed *engine.Point) {
	p.builtIn.tap.Arm(s, armed, p.calledBuiltIn)
	armed.Plan = func(ctx context.Context, source *scripts.Source) ([]engine.Capture, string, error) {
		captures, problem, err := p.plan(ctx, source)
		if err != nil || p.tapOf() == nil {
			return captures, problem, err
		}
		more, err := p.builtIn.tap.Plan(ctx, source)
		return append(more, captures...), "", err
	}
	armed.Leaving = func(ctx context.Context, t *engine.Target) {
		p.builtIn.tap.Leave(ctx, t)
		p.leaving(ctx, t)
	}
}

// reachBuiltIn taps the threads whose scripts have already run.
func (p *probe) reachBuiltIn(ctx context.Context) {
	for s := range p.armed {
		s.Each(ctx, func(t *engine.Target) { p.tapOf().Place(ctx, debuggee.Realm{Target: t}) })
	}
}

// builtInStatus corrects a status that only tells of the captures which set the tap.
func (p *functionProbe) builtInStatus(status binding.Status) binding.Status {
	switch placed, problem := p.builtIn.tap.Placed(); {
	case placed && !status.Verified():
		return binding.Status{Places: []scripts.Location{{}}}
	case !placed && problem != "" && !p.defined.Load():
		return binding.Status{Reason: binding.ReasonNotLoaded, Message: problem}
	}
	return status
}

func (p *functionProbe) calledBuiltIn(ctx context.Context, record engine.Record) {
	caller := ""
	if record.Halt != nil {
		caller = p.projectsLine(ctx, record.Halt)
	}
	p.note(func() {
		if !record.Passed {
			p.missed(record)
			return
		}
		if caller == "" {
			p.builtIn.foreign++
			return
		}
		added := p.newRow(record)
		if added == nil {
			return
		}
		read := table.ValuesOf(record.Report)
		count, _ := strconv.Atoi(read[0].Preview)
		for i, argument := range read[1 : 1+min(count, builtins.MaxArguments)] {
			added.Cells[argumentColumn(i)] = argument
		}
		for i, value := range read[1+builtins.MaxArguments:] {
			added.Cells[p.Values[i]] = value
		}
		p.labels["built-in"] = true
		added.Cells[placeColumn], added.Cells[callerColumn] = table.Text("built-in"), table.Text(caller)
	})
}

// projectsLine returns the innermost place in the probe's file, or without one in the project, that led to a halt.
func (p *functionProbe) projectsLine(ctx context.Context, stop *engine.Pause) string {
	file := p.armed[stop.Target.Session].Spec.File
	at := slices.IndexFunc(stop.Frames, func(frame *engine.Frame) bool {
		place := frame.Location(ctx)
		return file == "" && place.Own() || file != "" && place.Source.Is(file)
	})
	switch {
	case at < 0:
		return ""
	case stop.Frames[at].Async():
		return "async " + stop.Frames[at].Location(ctx).String()
	}
	return stop.Frames[at].Location(ctx).String()
}
