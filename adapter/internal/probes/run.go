// Package probes records what a running program does, without leaving it paused:
// the values at a line, the calls of a function, exceptions, and writes to an object.
//
// A Run arms a trace's probes in any number of sessions, and turns their hits
// into tables of bounded size. A probe that takes too much of a program's time
// rests, as package budget decides, and so samples its hits.
package probes

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/probes/account"
	"stepgate/adapter/internal/probes/budget"
	"stepgate/adapter/internal/probes/sent"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

// Options configures a Run.
type Options struct {
	Owner    engine.Owner
	Sessions []*engine.Session
	// Labels has one for each session.
	Labels map[*engine.Session]Label
	// Disposable says that the program was started for this run, so that slowing it harms nobody.
	Disposable bool
	// Private says that the sessions exist for this run alone.
	Private bool
	// Compile lets probes be compiled into the scripts that have yet to load. The programs must end with the run, and have no other client.
	Compile bool
	// MaxHits counts the hits of all probes together; 0 is no limit.
	MaxHits int
	// MaxRows is how many rows each probe keeps.
	MaxRows int
	// FirstColumn is the number that the client gives a line's first column.
	FirstColumn int
	// Requests is for the probes of requests.
	Requests sent.Feed
	// Stream may be nil.
	Stream *Stream
}

// Run is the probes of one trace.
type Run struct {
	options Options
	probes  []*probe
	// accounts holds the budget of each session's program.
	accounts map[*engine.Session]*account.Account
	// lifetime ends with Stop, which then waits for background: the work of keeping to the budgets.
	lifetime   context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	// mu guards the rest, and every probe's state. It is never held across I/O.
	mu      sync.Mutex
	hits    int
	active  time.Time
	stopped bool
	// turns is the latest moment's, and halts has each target's latest halt that gave a row.
	turns int
	halts map[*engine.Target]haltTurn
	// doubtful is set by Doubt.
	doubtful bool
	// timeUp and timeSetting are set by TimeUp.
	timeUp      time.Duration
	timeSetting string
	// lostRecords says that a batch of compiled probes may not have arrived.
	lostRecords bool
	// armedAt and stoppedAt bound the time for which the probes were wanted.
	armedAt, stoppedAt time.Time
	// shortStacks says that a program was too busy for async stacks.
	shortStacks bool
	// stackless says that a throw was passed over in a runtime whose stacks cannot show whether the project awaits it.
	stackless atomic.Bool
	// exits holds the watch of each target that a probe must read before it exits.
	exits map[*engine.Target]engine.Undo
	// unreadExits counts the targets that began to exit, and that the probes have not been seen to read.
	unreadExits int
}

// listener is the part of a probe that differs by its kind.
type listener interface {
	// arm describes the probe to one session.
	arm(s *engine.Session, armed *engine.Point)
}

// probe is one of a trace's probes, in all its sessions.
type probe struct {
	protocol.Probe
	run      *Run
	listener listener
	armed    map[*engine.Session]*engine.Point

	table table.Table
	sampling
	// misses and failures count the times that When was false, and that it threw.
	misses, failures int
	lastFailure      string
	// cutShort says that a program crashed or was killed, and may have taken hits with it.
	cutShort bool
	// unknownFile says why File was not found, for a probe that waits for it all the same.
	unknownFile string
}

// Arm sets probes that have passed check.Probes. The caller must Stop the run.
func Arm(ctx context.Context, specs []protocol.Probe, options Options) (*Run, error) {
	run := &Run{options: options, accounts: map[*engine.Session]*account.Account{}, exits: map[*engine.Target]engine.Undo{}, halts: map[*engine.Target]haltTurn{}}
	for _, spec := range specs {
		p := &probe{Probe: spec, run: run, armed: map[*engine.Session]*engine.Point{}}
		p.table = table.Table{MaxRows: options.MaxRows}
		switch {
		case spec.Requests:
			p.listener = &requestProbe{probe: p}
			run.probes = append(run.probes, p)
			continue
		case spec.Writes != "":
			p.listener = newWriteProbe(p)
		case spec.Line != 0:
			p.listener = &lineProbe{probe: p}
		case spec.Function != "":
			p.listener = newFunctionProbe(p)
		default:
			p.listener = newExceptionProbe(p)
		}
		if err := p.describe(ctx); err != nil {
			return nil, err
		}
		run.probes = append(run.probes, p)
	}
	for _, s := range options.Sessions {
		run.accounts[s] = account.Open(ctx, s, len(specs), options.Disposable)
		if run.accounts[s].Busy {
			run.shortStacks = true
			run.forgoErrorStacks(s)
		}
	}
	run.lifetime, run.end = context.WithCancel(context.WithoutCancel(ctx))
	run.armedAt = time.Now()
	// Those that want exceptions go first, since that decides how the others are placed.
	for _, throws := range []bool{true, false} {
		for _, p := range run.probes {
			for s, armed := range p.armed {
				if (armed.Thrown != nil) == throws {
					armed.Stops = armed.Stops && !run.accounts[s].Busy
					armed.ShowsThrows = armed.ShowsThrows || slices.ContainsFunc(specs, func(spec protocol.Probe) bool { return spec.Exceptions != "" })
					s.AddPoint(armed)
				}
			}
		}
	}
	for _, p := range run.probes {
		if requests, ok := p.listener.(*requestProbe); ok {
			requests.listen(ctx)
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
			file, err = findFile(ctx, s, p.File)
			if errors.As(err, &known) && known.Code == protocol.CodeNoMapping && !s.Traits.LocalFiles && p.run.options.Disposable {
				// The page has not loaded yet, and its sources need not be on this machine.
				file, err = sourcemaps.Normalize(p.File), nil
			}
			if err != nil && known != nil && known.Code == protocol.CodeNoMapping && p.streams() {
				// The other probes go on, and the file may still come with a script.
				file, p.unknownFile, err = sourcemaps.Normalize(p.File), known.Message, nil
			}
			if err != nil {
				failure = cmp.Or(failure, err)
				continue
			}
		}
		armed := &engine.Point{Owner: p.run.options.Owner}
		// A person who has a command's hits printed wants each of them.
		if !p.streams() || !s.Launched {
			armed.Spent = func(took time.Duration, halted bool) { p.spent(s, budget.Cost{Time: took, Halted: halted}) }
		}
		armed.Spec.File = file
		p.listener.arm(s, armed)
		if listener, ok := p.listener.(compiler); ok && p.run.options.Compile && p.tapOf() == nil {
			armed.Compiler = &engine.Compiler{Plan: listener.compile, AtOnce: p.streams()}
		}
		p.armed[s] = armed
	}
	if len(p.armed) == 0 {
		return failure
	}
	return nil
}

// findFile also takes the file of a dependency that has yet to load, named as an import would name it.
func findFile(ctx context.Context, s *engine.Session, name string) (string, error) {
	file, err := s.Project.FindFile(ctx, name)
	if known, ok := errors.AsType[*protocol.Error](err); !ok || known.Code != protocol.CodeNoMapping || !s.Traits.LocalFiles {
		return file, err
	}
	for dir, last := s.Project.Dir(), ""; dir != last; dir, last = filepath.Dir(dir), dir {
		installed := filepath.Join(dir, "node_modules", strings.TrimPrefix(name, "node_modules/"))
		if _, missing := os.Stat(installed); missing == nil {
			if file, refused := s.Project.FindFile(ctx, installed); refused == nil {
				return file, nil
			}
		}
	}
	return "", err
}

// Prepare does what needs the program to have loaded. Call it before the trigger.
func (r *Run) Prepare(ctx context.Context) {
	began := time.Now()
	for _, p := range r.probes {
		if writes, ok := p.listener.(*writeProbe); ok {
			writes.watcher.Reach(ctx)
		} else if p.tapOf() != nil {
			p.reachBuiltIn(ctx)
		}
	}
	wantsStacks := slices.ContainsFunc(r.probes, func(p *probe) bool { return p.Line == 0 && !p.Requests || p.Writes != "" })
	for s, paying := range r.accounts {
		paying.Spend(switchCost*time.Duration(len(r.probes)) + min(time.Since(began), longestSearch))
		if wantsStacks && !s.Traits.CheapAsyncStacks && !s.Launched && !paying.Busy {
			gauge := account.NewGauge(ctx, s)
			r.background.Go(func() { r.limitAsyncStacks(r.lifetime, s, gauge) })
		}
	}
}

// note runs change with the run locked, unless the probe is resting or the run has stopped.
func (p *probe) note(change func()) {
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	if !p.resting() && !p.run.stopped {
		change()
	}
}

// newRow returns nil once the run has all the hits that it wants. It needs Run.mu.
func (p *probe) newRow(record engine.Record) *table.Row {
	return p.newRowAt(p.momentOf(record))
}

func (p *probe) newRowAt(at table.Moment) *table.Row {
	r := p.run
	if r.full() {
		return nil
	}
	r.hits++
	r.active = time.Now()
	return p.table.Add(at)
}

func (r *Run) full() bool { return r.options.MaxHits > 0 && r.hits >= r.options.MaxHits }

// missed counts the passes at which When did not hold. It needs Run.mu.
func (p *probe) missed(record engine.Record) {
	if passes := max(record.Passes, 1); record.Error == "" {
		p.misses += passes
	} else {
		p.failures, p.lastFailure = p.failures+passes, record.Error
	}
}

func (p *probe) remove(ctx context.Context) {
	if tap := p.tapOf(); tap != nil {
		tap.Close()
	}
	if requests, ok := p.listener.(*requestProbe); ok {
		requests.gap = requests.stop()
	}
	for s, armed := range p.armed {
		s.RemovePoint(ctx, armed)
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
		hopeless[i] = p.Writes == "" && p.status().Reason == binding.ReasonNoCode
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	state := State{Hits: r.hits, Active: r.active, Full: r.full(), Deaf: true}
	for i, p := range r.probes {
		state.Deaf = state.Deaf && (hopeless[i] || p.over)
		if requests, ok := p.listener.(*requestProbe); ok {
			state.Busy = state.Busy || requests.unanswered > 0
		}
		if calls, ok := p.listener.(*functionProbe); ok {
			state.Busy = state.Busy || len(calls.unended) > 0 || slices.ContainsFunc(calls.open, func(c *call) bool { return !c.returning })
		}
	}
	return state
}

// status returns the best of the probe's statuses in its sessions.
func (p *probe) status() binding.Status {
	if calls, ok := p.listener.(*functionProbe); ok && p.tapOf() != nil {
		return calls.builtInStatus(p.bestStatus())
	}
	return p.bestStatus()
}

func (p *probe) bestStatus() (best binding.Status) {
	for s, armed := range p.armed {
		if armed.Plan == nil {
			continue
		}
		status := s.PointStatus(armed)
		if status.Verified() && !status.Moved {
			return status
		}
		if status.Verified() || !best.Verified() && status.Reason >= best.Reason {
			best = status
		}
	}
	if best.Reason == binding.ReasonNotLoaded {
		best.Message = cmp.Or(p.unknownFile, best.Message)
	}
	return best
}

// Stop takes the probes out of the programs, and puts watched objects back as they were.
func (r *Run) Stop(ctx context.Context) {
	r.flush(ctx)
	r.mu.Lock()
	r.stopped, r.stoppedAt = true, time.Now()
	r.mu.Unlock()
	r.end()
	r.background.Wait()
	var removals sync.WaitGroup
	for _, p := range r.probes {
		removals.Go(func() { p.remove(ctx) })
	}
	removals.Wait()
	for _, paid := range r.accounts {
		paid.Close(len(r.probes))
	}
	r.forgetExits(ctx)
}
