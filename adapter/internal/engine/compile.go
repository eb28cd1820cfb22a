package engine

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/engine/unedited"
)

// Compiler is the part of a point that lets its captures be compiled into scripts. Until
// one of them has had to be a breakpoint, the point's Thrown and Stops are not in force.
type Compiler struct {
	// Plan is the point's Plan for a source that has yet to be compiled. With an error, the script gets breakpoints.
	Plan func(context.Context, *scripts.Source) (captures []Compiled, problem string, err error)
	// AtOnce has every hit of a line sent as it happens, for a point that shows each.
	AtOnce bool
	// Between adds code only between statements, for a program that is likely to be stepped through.
	Between bool
}

// Compiled is a capture that is part of a script. It never stops, and its records may stand for several passes.
type Compiled struct {
	Capture
	// Call, if set, moves the capture from At to the start of a function.
	Call *CompiledCall
	// Loaded is given the rewritten script, before that runs.
	Loaded func(*scripts.Script)
}

// CompiledCall follows a function's calls to their ends: see rewrite.Call.
type CompiledCall struct {
	Body          scripts.Position
	Async         bool
	Ended, Signal Sink
	Steps         []CompiledStep
}

// CompiledStep is a capture inside that function: see rewrite.Step.
type CompiledStep struct {
	backend.Stop
	Values   []string
	Optional bool
	Sink     Sink
}

// rewriting is what was compiled into one text.
type rewriting struct {
	original string
	plans    map[planKey]compiledPlan
	table    *disguise.Table
}

// planKey names a source by its place in Script.Files.
type planKey struct {
	point  *Point
	source int
}

type compiledPlan struct {
	captures []Compiled
	problem  string
}

func (r *rewriting) OriginalText() string { return r.original }

func (r *rewriting) Edited(table *disguise.Table) { r.table = table }

// compiling is a target's share in that.
type compiling struct {
	texts  rewrite.Rewriter
	realms rewrite.Realms
	// unedited is the target's Backend.
	unedited *unedited.Backend
}

// Unedited corrects a place that has not come through the Backend: one from a profile, or from call sites that our own code has read.
func (t *Target) Unedited(spot scripts.Spot) scripts.Spot {
	spot.At = t.compiling.unedited.Original(spot.Script.Location(spot.At)).At
	return spot
}

// Compiles reports whether any point can be compiled into scripts.
func (s *Session) Compiles() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.points.compilers > 0
}

// Rewrite compiles the points into a text that the thread waits with, if it can do so for all of them.
func (t *Target) Rewrite(held rewrite.Held) {
	_ = t.startDebugger().Wait(t.ctx) // Without it there is no draft.
	url, err := t.compiling.texts.Rewrite(t.ctx, held, t.Session.global, func(draft backend.Script, original string) ([]rewrite.Site, rewrite.Note, error) {
		done := &rewriting{original: original, plans: map[planKey]compiledPlan{}}
		sites, err := t.planDraft(t.Scripts.Draft(draft, done), done)
		return sites, done, err
	})
	if logger := t.Session.options.Logger; err != nil {
		logger.Debug("a script gets breakpoints, since it was not rewritten", zap.Error(err))
	} else if url != "" {
		logger.Debug("points are compiled into a script", zap.String("url", url))
	}
}

var errNoCompiler = errors.New("a point in it must be a breakpoint")

// recognise takes an announced script if it is a draft, and else returns its rewriting, or nil. It runs on the reader.
func (t *Target) recognise(announced *backend.Script) (_ scripts.Rewriting, isDraft bool) {
	if t.Scripts.IsInternal(announced.URL) {
		return nil, false
	}
	if note := t.Session.arrivals.Recognise(announced); note != nil {
		return note, false
	}
	return t.compiling.texts.Recognise(announced)
}

func (t *Target) planDraft(draft *scripts.Script, into *rewriting) (sites []rewrite.Site, err error) {
	s, haltsOnLine := t.Session, false
	for i, source := range draft.Files(t.ctx) {
		for _, placed := range s.binding.Naming(source) {
			s.mu.Lock()
			p := s.points.placed[placed]
			s.mu.Unlock()
			if p == nil || p.Compiler == nil && p.breakpoint != nil {
				return nil, errNoCompiler
			}
			// Any other point without a Compiler gets its breakpoints in the rewritten script.
			haltsOnLine = haltsOnLine || p.Compiler == nil && p.Spec.Function == ""
			if p.Compiler == nil || Permit(t.ctx, draft, p.Owner) != nil {
				continue
			}
			var plan compiledPlan
			if plan.captures, plan.problem, err = p.Compiler.Plan(t.ctx, source); err != nil {
				return nil, err
			}
			into.plans[planKey{p, i}] = plan
			for _, c := range plan.captures {
				sites = append(sites, s.siteOf(t.ctx, p, draft, c))
			}
		}
	}
	// It may need a stop at a return, and a function whose calls are followed has none.
	if haltsOnLine && slices.ContainsFunc(sites, func(site rewrite.Site) bool { return site.Call != nil }) {
		return nil, errNoCompiler
	}
	return sites, nil
}

func (s *Session) siteOf(ctx context.Context, p *Point, draft *scripts.Script, c Compiled) rewrite.Site {
	add := func(sink Sink) int { return s.addCapture(&capture{Capture: Capture{Sink: sink}, point: p}) }
	site := rewrite.Site{At: draft.Local(c.At), ID: add(c.Sink), Point: p.number, When: c.When, Values: c.Values, AtOnce: p.Compiler.AtOnce, Between: p.Compiler.Between}
	call := c.Call
	if call == nil {
		stops, _ := draft.StopsBetween(ctx, c.At, scripts.Position{Line: c.At.Line, Column: c.At.Column + 1}, false)
		site.AtCall = len(stops) > 0 && stops[0].Call
		return site
	}
	site.At, site.Call = draft.Local(call.Body), &rewrite.Call{Async: call.Async, EndID: add(call.Ended), SignalID: s.AddSignal(p, call.Signal)}
	for _, step := range call.Steps {
		inner := rewrite.Site{At: draft.Local(step.At), AtCall: step.Call, ID: add(step.Sink), Point: p.number, Values: step.Values}
		site.Call.Steps = append(site.Call.Steps, rewrite.Step{Site: inner, Returns: step.Return, Optional: step.Optional})
	}
	return site
}

// claimCompiled is a point's plan for a source that it was compiled into. It runs before the script does.
func (p *Point) claimCompiled(ctx context.Context, source *scripts.Source) (claims []binding.Claim, problem string, compiled bool, err error) {
	script := source.Script
	done, rewritten := script.Rewriting.(*rewriting)
	if !rewritten {
		return nil, "", false, nil
	}
	plan, compiled := done.plans[planKey{p, slices.Index(script.Files(ctx), source)}]
	for _, c := range plan.captures {
		if err := TargetOf(script).prepareRealm(ctx, script.Context, c.Call != nil && c.Call.Async); err != nil {
			return nil, "", true, err
		}
		c.Loaded(script)
		claims = append(claims, binding.Claim{At: c.At, Compiled: true})
	}
	return claims, plan.problem, compiled, nil
}

// wake puts a point's Thrown and Stops in force, now that it has a breakpoint. It runs on the reconciler.
func (t *Target) wake(p *Point) {
	s := t.Session
	s.mu.Lock()
	woken := p.dormant && p.captures != nil
	if woken {
		if p.dormant, p.Stops = false, p.stopsAwake; p.Stops {
			s.points.stopping++
		}
	}
	s.mu.Unlock()
	if p.Compiler != nil {
		t.applySettings()
	}
}
