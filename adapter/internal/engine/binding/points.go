// Package binding keeps a runtime's breakpoints equal to what a session's points
// ask for, while scripts come and go. It says where each point is bound, or why it is not.
//
// A new point, a reload, a hot update and a restarted child are all the same to it:
// a plan for some script that the runtime does not match yet.
package binding

import (
	"context"
	"maps"
	"slices"
	"sync"

	"stepgate/adapter/internal/engine/scripts"
)

// Point is something to be placed in every source that its Spec names.
type Point struct {
	// Spec names the sources by its File, or without one all of the project's. Its line or function is for messages.
	Spec BreakpointSpec
	// Plan returns the point's claims in one source. Where there are none, it may say why.
	// It is called once for each source, before that code runs if that is still to come.
	Plan func(context.Context, *scripts.Source) (claims []Claim, problem string, err error)
	// Permit returns why the point may not be placed in a script, or nil. The answer may change.
	Permit func(context.Context, *scripts.Script) error
	// ShowsThrows asks that its places halt while throws are watched: see [Binder.WatchThrows].
	ShowsThrows bool

	// key is the stem of the names of the sources that it may be in, or anySource.
	key string

	// The rest is guarded by Points.mu.
	resolutions map[*scripts.Source]resolution
	status      Status
	resting     bool
	// guardHalts counts the halts that only ShowsThrows asked for.
	guardHalts int
}

// anySource is the key of a point that names no file. No stem has a slash.
const anySource = "/"

func (p *Point) mayBeIn(source *scripts.Source) bool {
	if p.key == anySource {
		return source.Authored()
	}
	return source.Is(p.Spec.File)
}

// Points holds one session's points. It is safe for concurrent use.
type Points struct {
	project *scripts.Project
	// global names the helper in the debuggee.
	global string

	// mu also guards the state of the points and of the binders.
	mu      sync.Mutex
	all     map[*Point]bool
	byKey   map[string][]*Point
	binders map[*Binder]bool
	// version changes whenever all does.
	version int
	// changed holds the points whose status has changed since TakeChanged.
	changed []*Point
}

// NewPoints returns an empty set. Conditions report through the helper that is called global.
func NewPoints(project *scripts.Project, global string) *Points {
	return &Points{project: project, global: global, all: map[*Point]bool{}, byKey: map[string][]*Point{}, binders: map[*Binder]bool{}}
}

// Add records a point. It takes effect in a thread at that binder's next Reconcile, as Remove does.
func (s *Points) Add(p *Point) {
	p.key = anySource
	if p.Spec.File != "" {
		p.key = scripts.Stem(p.Spec.File)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.resolutions, p.status = map[*scripts.Source]resolution{}, s.notLoaded(p, "")
	s.all[p] = true
	s.byKey[p.key] = append(s.byKey[p.key], p)
	s.keyChanged(p.key)
}

// Remove forgets a point. Its status can still be read.
func (s *Points) Remove(p *Point) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.all, p)
	s.byKey[p.key] = slices.DeleteFunc(s.byKey[p.key], func(other *Point) bool { return other == p })
	if len(s.byKey[p.key]) == 0 {
		delete(s.byKey, p.key)
	}
	s.keyChanged(p.key)
}

// Rest takes a point's claims out of every thread, or puts them back. It keeps its plans and its status.
func (s *Points) Rest(p *Point, resting bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.resting = resting
	s.keyChanged(p.key)
}

func (s *Points) keyChanged(key string) {
	s.version++
	for b := range s.binders {
		b.changedKeys[key] = true
	}
}

// Empty reports whether there is nothing to place.
func (s *Points) Empty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.all) == 0
}

// Version returns a number that changes with each Add and Remove.
func (s *Points) Version() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version
}

// Status says where a point is bound, or why it is not. It stays as it was when
// the point's scripts go, so that it can still be read after the program's end.
func (s *Points) Status(p *Point) Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return p.status
}

// TakeChanged returns the points whose status has changed since the last call.
func (s *Points) TakeChanged() []*Point {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := s.changed
	s.changed = nil
	return changed
}

// candidates returns the points that may be in a source with that stem, oldest first.
func (s *Points) candidates(stem string) []*Point {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(s.byKey[stem], s.byKey[anySource])
}

// unresolve forgets what became of the points in scripts that are gone. It needs mu.
func (s *Points) unresolve(gone func(*scripts.Script, resolution) bool) {
	for p := range s.all {
		maps.DeleteFunc(p.resolutions, func(source *scripts.Source, r resolution) bool { return gone(source.Script, r) })
	}
}
