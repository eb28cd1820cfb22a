package binding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/engine/scripts"
)

// Reason says why a point is not bound. A greater one tells the user more.
type Reason int

// The reasons.
const (
	ReasonNone Reason = iota
	ReasonNotLoaded
	ReasonNoMap
	ReasonBadMap
	ReasonRefused
	ReasonNoCode
)

// Status says where a point is bound, or why it is not. It does not change once made.
type Status struct {
	// Places holds a location for each claim, best first.
	Places []scripts.Location
	Reason Reason
	// Message explains Reason.
	Message string
	// Warning says that a bound point moved, or that its build is stale.
	Warning string
	// Moved says that a bound point is on a later line than was asked for.
	Moved bool
	// MissesLoad, if set, says why a bound point does not see the calls that a module's top level makes.
	MissesLoad string
	// Sought and Suspicion are the parts of the Message of a point that no script fits so far: what a script
	// would have to be, as in "comes from src/cart.ts", and a sentence on one that may hold it unseen, or "".
	Sought, Suspicion string
}

// Verified reports whether the runtime has accepted a place.
func (s Status) Verified() bool { return len(s.Places) > 0 }

func (s Status) differs(other Status) bool {
	return s.Verified() != other.Verified() || s.Message != other.Message || s.Warning != other.Warning ||
		s.Verified() && s.Places[0].Position != other.Places[0].Position
}

func (s *Points) notLoaded(p *Point, suspicion string) Status {
	sought := "comes from " + s.project.Display(p.Spec.File)
	if p.key == anySource {
		sought = "has a function called " + p.Spec.Function
	}
	return awaiting(sought, suspicion)
}

func awaiting(sought, suspicion string) Status {
	message := strings.TrimSuffix(fmt.Sprintf("not loaded yet: no script so far %s. It binds when one does. %s", sought, suspicion), ". ")
	return Status{Reason: ReasonNotLoaded, Message: message, Sought: sought, Suspicion: suspicion}
}

// refreshStatuses brings up to date the points that were resolved anew, and the unbound ones that a loaded script may explain.
func (s *Points) refreshStatuses(resolved map[*Point]bool, loaded []*scripts.Script) {
	if len(resolved)+len(loaded) == 0 || s.Empty() {
		return
	}
	var suspects []*scripts.Script
	for _, script := range loaded {
		if lacks, _ := script.LacksMap(); lacks && script.URL != "" && !scripts.InDependency(script.Self().Name) {
			suspects = append(suspects, script)
		}
	}

	unbound := map[*Point]Status{}
	if len(suspects) > 0 {
		s.mu.Lock()
		for p := range s.all {
			if p.status.Reason == ReasonNotLoaded && p.key != anySource && !resolved[p] {
				unbound[p] = p.status
			}
		}
		s.mu.Unlock()
	}
	for p, before := range unbound {
		if status, ok := s.blame(p, before, suspects); ok {
			s.mu.Lock()
			if len(p.resolutions) == 0 && !p.status.Verified() {
				s.setStatus(p, status)
			}
			s.mu.Unlock()
		}
	}
	for p := range resolved {
		s.summarise(p)
	}
}

// setStatus needs mu.
func (s *Points) setStatus(p *Point, status Status) {
	if p.status.differs(status) && s.all[p] {
		s.changed = append(s.changed, p)
	}
	p.status = status
}

// blame looks, among scripts without a usable map, for the one that a point's file was built into.
func (s *Points) blame(p *Point, before Status, suspects []*scripts.Script) (Status, bool) {
	file := s.project.Display(p.Spec.File)
	var fallback *Status
	for _, script := range suspects {
		loaded := script.Self().Name
		_, mapErr := script.LacksMap()
		name := s.project.Display(loaded)
		namesake := scripts.Stem(loaded) == p.key && scripts.BaseName(loaded) != scripts.BaseName(p.Spec.File)
		switch {
		case mapErr != nil && scripts.Stem(loaded) == p.key:
			return Status{Reason: ReasonBadMap, Message: fmt.Sprintf("%s is loaded, but %v. Rebuild it, or set the breakpoint in %[1]s", name, mapErr)}, true
		case namesake && scripts.IsJavaScript(loaded):
			return Status{Reason: ReasonNoMap, Message: fmt.Sprintf("%s is loaded with no source map, so %s cannot be found in it. Build with source maps, or set the breakpoint in %[1]s", name, file)}, true
		case mapErr != nil:
			fallback = new(s.notLoaded(p, fmt.Sprintf("It may be part of %s, but %v", name, mapErr)))
		case fallback == nil && !scripts.IsJavaScript(p.Spec.File) && scripts.IsJavaScript(loaded) && before.Suspicion == "":
			fallback = new(s.notLoaded(p, fmt.Sprintf("It may be part of %s, which is loaded with no source map", name)))
		}
	}
	if fallback == nil {
		return Status{}, false
	}
	return *fallback, true
}

// summarise makes a point's status from its resolutions in every thread.
func (s *Points) summarise(p *Point) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var status Status
	stale, mapProblem, missesLoad, anyFresh, onLine := "", "", "", false, false
	order := map[*scripts.Script]int{}
	for source, result := range p.resolutions {
		order[source.Script] = result.binder.order
		status.Places, onLine = append(status.Places, result.places...), onLine || result.byChoice
		if result.reason > status.Reason && result.problem != "" {
			status.Reason, status.Message = result.reason, result.problem
		}
		mapProblem, missesLoad = cmp.Or(mapProblem, result.mapProblem), cmp.Or(missesLoad, result.missesLoad)
		// After a hot update the old copy is still loaded, and no cause for alarm.
		stale, anyFresh = cmp.Or(result.stale, stale), anyFresh || result.stale == "" && len(result.places) > 0
	}
	if anyFresh {
		stale = ""
	}
	if !status.Verified() {
		if status.Reason == ReasonNotLoaded && status.Message != "" {
			s.setStatus(p, awaiting(fmt.Sprintf("has the code of %s:%d", s.project.Display(p.Spec.File), p.Spec.At.Line+1), status.Message))
		} else if status.Message != "" {
			status.Message = joinSentences(status.Message, stale)
			s.setStatus(p, status)
		}
		return
	}
	slices.SortFunc(status.Places, func(x, y scripts.Location) int {
		return cmp.Or(x.Position.Compare(y.Position), order[x.Script]-order[y.Script], strings.Compare(x.Script.ID, y.Script.ID))
	})
	moved := ""
	if line := status.Places[0].Position.Line; p.Spec.Function == "" && line != p.Spec.At.Line {
		moved = fmt.Sprintf("moved to line %d, since line %d has no place to stop at", line+1, p.Spec.At.Line+1)
		if onLine {
			moved = fmt.Sprintf("moved to line %d, into the function whose names it uses", line+1)
		}
	}
	s.setStatus(p, Status{Places: status.Places, Moved: moved != "", MissesLoad: missesLoad, Warning: joinSentences(moved, stale, mapProblem, p.throwWarning())})
}

func joinSentences(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" }), "; ")
}
