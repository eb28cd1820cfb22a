// Package probes records what a running program does, without leaving it paused:
// the values at a line, the calls of a function, exceptions, and writes to an object.
//
// A Run arms a trace's probes in any number of sessions, and turns their hits
// into tables of bounded size. Watch stops at writes for an editor, and
// a Module reads a module's variables from outside.
package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/protocol"
	"stepgate/logpoints"
	"stepgate/sourcemaps"
)

// Options configures a Run.
type Options struct {
	Owner    engine.Owner
	Sessions []*engine.Session
	// Disposable says that the program was started for this run, so that slowing it harms nobody.
	Disposable bool
	// MaxHits counts the hits of all probes together; 0 is no limit.
	MaxHits int
	// MaxRows is how many rows each probe keeps.
	MaxRows int
}

// Run is the probes of one trace.
type Run struct {
	options Options
	probes  []*probe
	// turningOff counts the removals of probes that were too hot.
	turningOff sync.WaitGroup

	// mu guards the rest, and every probe's state. It is never held across I/O.
	mu      sync.Mutex
	hits    int
	active  time.Time
	stopped bool
	// doubtful is set by Doubt.
	doubtful bool
	// exits holds the watch of each target that a probe must read before it exits.
	exits map[*engine.Target]engine.Undo
}

// listener is the part of a probe that differs by its kind.
type listener interface {
	// arm describes the probe to one session.
	arm(s *engine.Session, armed *engine.Probe)
}

// probe is one of a trace's probes, in all its sessions.
type probe struct {
	protocol.Probe
	run      *Run
	listener listener
	armed    map[*engine.Session]*engine.Probe

	table table
	heat  heat
	// off says why the probe turned itself off.
	off string
	// misses and failures count the times that When was false, and that it threw.
	misses, failures int
	lastFailure      string
	// cutShort says that a program crashed or was killed, and may have taken hits with it.
	cutShort bool
}

// Arm sets probes that have passed Check. The caller must Stop the run.
func Arm(ctx context.Context, specs []protocol.Probe, options Options) (*Run, error) {
	run := &Run{options: options, exits: map[*engine.Target]engine.Undo{}}
	for _, spec := range specs {
		p := &probe{Probe: spec, run: run, armed: map[*engine.Session]*engine.Probe{}, heat: newHeat(options.Disposable)}
		p.table = table{maxRows: options.MaxRows, kinds: map[string]string{}, memberKinds: map[string]map[string]string{}}
		switch {
		case spec.Line != 0:
			p.listener = &lineProbe{probe: p}
		case spec.Function != "":
			p.listener = newFunctionProbe(p)
		case spec.Exceptions != "":
			p.listener = newExceptionProbe(p)
		default:
			p.listener = newWriteProbe(p)
		}
		if err := p.describe(ctx); err != nil {
			return nil, err
		}
		run.probes = append(run.probes, p)
	}
	// Those that want exceptions go first, since that decides how the others are placed.
	for _, throws := range []bool{true, false} {
		for _, p := range run.probes {
			for s, armed := range p.armed {
				if (armed.Thrown != nil) == throws {
					s.AddProbe(armed)
				}
			}
		}
	}
	for _, s := range options.Sessions {
		s.Sync(ctx)
	}
	return run, nil
}

// describe makes the probe's description for each session that knows its file.
func (p *probe) describe(ctx context.Context) error {
	var failure error
	for _, s := range p.run.options.Sessions {
		file := ""
		if p.File != "" {
			var err error
			var known *protocol.Error
			file, err = s.FindFile(ctx, p.File)
			if errors.As(err, &known) && known.Code == protocol.CodeNoMapping && s.Kind == protocol.KindBrowser && p.run.options.Disposable {
				// The page has not loaded yet, and its sources need not be on this machine.
				file, err = sourcemaps.Normalize(p.File), nil
			}
			if err != nil {
				failure = cmp.Or(failure, err)
				continue
			}
		}
		armed := &engine.Probe{Owner: p.run.options.Owner}
		armed.Wish.File = file
		p.listener.arm(s, armed)
		p.armed[s] = armed
	}
	if len(p.armed) == 0 {
		return failure
	}
	return nil
}

// Prepare does what needs the program to have loaded. Call it before the trigger.
func (r *Run) Prepare(ctx context.Context) {
	for _, p := range r.probes {
		if writes, ok := p.listener.(*writeProbe); ok {
			writes.reach(ctx)
		}
	}
}

// note runs change with the run locked, unless the probe no longer records. cost is what the hit took from the program.
func (p *probe) note(cost int, change func()) {
	r := p.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.off != "" || r.stopped {
		return
	}
	change()
	if !p.heat.bear(cost, time.Now()) {
		p.off = fmt.Sprintf("turned itself off after %d hits: it was hit too often, and slowed the program. Probe a colder place, or shorten the run", p.table.hits)
		r.turningOff.Go(func() { p.remove(context.Background()) })
	}
}

// newRow returns nil once the run has all the hits that it wants. It needs Run.mu.
func (p *probe) newRow() *row {
	r := p.run
	if r.full() {
		return nil
	}
	r.hits++
	r.active = time.Now()
	return p.table.add()
}

func (r *Run) full() bool { return r.options.MaxHits > 0 && r.hits >= r.options.MaxHits }

// missed counts a pass at which When did not hold. It needs Run.mu.
func (p *probe) missed(report logpoints.Report) {
	if report.Error == "" {
		p.misses++
	} else {
		p.failures, p.lastFailure = p.failures+1, report.Error
	}
}

func (p *probe) remove(ctx context.Context) {
	for s, armed := range p.armed {
		s.RemoveProbe(ctx, armed)
	}
}

// State is how far a run has come.
type State struct {
	Hits int
	// Active is the time of the latest hit, or of the latest step of a traced call.
	Active time.Time
	// Full says that MaxHits is reached, and Busy that a traced call has not returned.
	Full, Busy bool
	// Deaf says that no probe can be hit any more.
	Deaf bool
}

// State returns how far the run has come.
func (r *Run) State() State {
	hopeless := make([]bool, len(r.probes))
	for i, p := range r.probes {
		hopeless[i] = p.Writes == "" && p.status().Reason == engine.ReasonNoCode
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	state := State{Hits: r.hits, Active: r.active, Full: r.full(), Deaf: true}
	for i, p := range r.probes {
		state.Deaf = state.Deaf && (p.off != "" || hopeless[i])
		if calls, ok := p.listener.(*functionProbe); ok && p.off == "" {
			state.Busy = state.Busy || slices.ContainsFunc(calls.open, func(c *call) bool { return !c.returning })
		}
	}
	return state
}

// status returns the best of the probe's statuses in its sessions.
func (p *probe) status() (best engine.Status) {
	for s, armed := range p.armed {
		if armed.Plan == nil {
			continue
		}
		status := s.ProbeStatus(armed)
		if status.Verified() {
			return status
		}
		if status.Reason >= best.Reason {
			best = status
		}
	}
	return best
}

// Stop takes the probes out of the programs, and puts watched objects back as they were.
func (r *Run) Stop(ctx context.Context) {
	r.mu.Lock()
	r.stopped = true
	r.mu.Unlock()
	var removals sync.WaitGroup
	for _, p := range r.probes {
		removals.Go(func() { p.remove(ctx) })
	}
	removals.Wait()
	r.turningOff.Wait()
	r.forgetExits(ctx)
}
