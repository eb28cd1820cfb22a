// Package playback moves through a recording as a debugger moves through a program, in either
// direction, and gives the stack and the variables at each stop. It runs no code, and opens no file.
package playback

import (
	"context"
	"math"
	"slices"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
)

// Player is one client's place in a recording. All threads share that one time.
// Only Recording and AtFunction are safe for concurrent use.
type Player struct {
	Recording *recording.Recording

	// statements lists the Step sites of the author's statements, and functions is keyed by the author's function.
	statements []*recording.Site
	functions  map[*recording.Function]*function
	failures   []place
	// throws is nil until an exception filter needs it.
	throws []place

	now place
	// stacks and handles end with the stop. usedHandles counts those of earlier ones.
	stacks      map[*recording.Thread][]Frame
	handles     []handle
	usedHandles int
}

// function has the sites of one of the author's functions, in all its scripts and parts.
type function struct {
	statements, resumptions []*recording.Site
	// lowered is set if a compiler split it, so that its parts may run after its own call has ended.
	lowered bool
}

// place is a point at which a player can stop. The zero place is none.
type place struct {
	recording.Moment
	thread *recording.Thread
	// exception is set for a place within a statement. Any other is at a statement's start.
	exception *exception
}

// order compares places. One within a statement comes just before any event at its own time.
type order int64

const beforeAll, afterAll order = -1, math.MaxInt64

func orderOf(at recording.Time) order { return 2 * order(at) }

func (at place) order() order {
	if at.exception != nil {
		return orderOf(at.At) - 1
	}
	return orderOf(at.At)
}

// after returns the first time that lies after the place.
func (at place) after() recording.Time { return recording.Time(at.order()/2 + 1) }

func (at place) found() bool { return at.Site != nil }

func placeOf(e *recording.Event) place { return place{Moment: e.Moment(), thread: e.Thread} }

// New returns a player, or nil for a recording in which no statement ran. Start comes first.
func New(r *recording.Recording) *Player {
	p := &Player{Recording: r, functions: map[*recording.Function]*function{}}
	for _, file := range r.Files {
		for _, site := range file.Sites {
			f := p.functions[site.Function.Author]
			if f == nil {
				f = &function{}
				p.functions[site.Function.Author] = f
			}
			switch f.lowered = f.lowered || site.Function.Part; site.Kind {
			case format.Step:
				f.statements = append(f.statements, site)
			case format.Awaited:
				f.resumptions = append(f.resumptions, site)
			}
		}
	}
	for author, f := range p.functions {
		// A lowered function starts with a statement of the compiler's, on the line of its name, that calls its parts.
		f.statements = slices.DeleteFunc(f.statements, func(site *recording.Site) bool {
			return f.lowered && author.Outer != nil && !site.Function.Part && site.Line == author.Line
		})
		p.statements = append(p.statements, f.statements...)
	}
	if !p.edge(nil, false).found() {
		return nil
	}
	p.failures = failuresOf(r)
	return p
}

func (p *Player) functionOf(call recording.CallID) *function {
	if f := p.Recording.FunctionOf(call); f != nil && p.functions[f.Author] != nil {
		return p.functions[f.Author]
	}
	return &function{}
}

// search returns the first event of some sites from one time up to another that passes a test, or with backwards the last.
func (p *Player) search(sites []*recording.Site, from, to recording.Time, backwards bool, test func(*recording.Event) bool) place {
	for e := range p.Recording.Between(sites, from, to, backwards) {
		if e.Call != 0 && test(e) {
			return placeOf(e)
		}
	}
	return place{}
}

// edge returns the first or the last statement of a thread, or with nil of all.
func (p *Player) edge(thread *recording.Thread, last bool) place {
	return p.search(p.statements, 0, recording.Never, last, func(e *recording.Event) bool { return thread == nil || e.Thread == thread })
}

// ThreadID returns the id that clients know a thread by. The first has 1.
func ThreadID(thread *recording.Thread) int { return thread.Number + 1 }

// Stop says where a move ended, and what it passed.
type Stop struct {
	Thread int
	// Reason, Description and Text are as in DAP's stopped event.
	Reason, Description, Text string
	Hits                      []*Mark
	// Lines are for the console: the messages of the logpoints that were passed, and remarks.
	Lines []Line
}

// Line is one line for the console. Site is nil for a remark of our own.
type Line struct {
	Text string
	Site *recording.Site
}

// Start goes to the first failure, or without one or with fromEntry to the first statement.
// The logpoints before that place speak, as they would have in a run that stopped there.
func (p *Player) Start(ctx context.Context, fromEntry bool, watch Watch) (Stop, error) {
	to, stop := p.edge(nil, false), Stop{Reason: "entry"}
	if len(p.failures) > 0 && !fromEntry {
		to = p.failures[0]
	}
	err := p.arrive(ctx, beforeAll, to, watch, &stop)
	return stop, err
}

// arrive ends a move.
func (p *Player) arrive(ctx context.Context, from order, to place, watch Watch, stop *Stop) error {
	if err := p.log(ctx, from, to.order(), watch.Marks, stop); err != nil {
		return err
	}
	if stop.Thread = ThreadID(to.thread); to.exception != nil && stop.Description == "" {
		stop.Reason, stop.Description, stop.Text = "exception", to.exception.description, p.errorText(to.exception)
	}
	p.now, p.stacks, p.handles, p.usedHandles = to, map[*recording.Thread][]Frame{}, nil, p.usedHandles+len(p.handles)
	return nil
}
