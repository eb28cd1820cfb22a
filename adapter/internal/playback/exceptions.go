package playback

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/suspects"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// exception is a throw, or a failure.
type exception struct {
	value       recording.Value
	description string
	failure     bool
}

// Filter selects exceptions. In Condition, the thrown value is error.
type Filter struct {
	On        bool
	Condition string
}

func byOrder(a, b place) int { return cmp.Compare(a.order(), b.order()) }

func failuresOf(r *recording.Recording) (failures []place) {
	for _, f := range suspects.Failures(r) {
		description := "Paused on an uncaught error"
		if f.Test != nil {
			description = `Paused where "` + f.Test.Name + `" failed`
		}
		if f.Place.Site != nil && f.Place.Call != 0 {
			failures = append(failures, place{f.Place, r.ThreadOf(f.Place.Call), &exception{f.Error, description, true}})
		}
	}
	slices.SortStableFunc(failures, byOrder)
	return failures
}

// findThrows lists each throw statement, and the first sighting of each error that the engine or a
// dependency threw. The place of such a one has no Site until it is needed.
func (p *Player) findThrows() []place {
	r := p.Recording
	var sightings []place
	add := func(e *recording.Event) {
		at := place{recording.Moment{Call: e.Call, At: e.At + 1}, e.Thread, &exception{value: e.Value(0), description: "Paused on exception"}}
		if e.Site != nil && e.Site.Kind == format.Throw {
			at.Site = e.Site
		}
		if e.Call != 0 {
			sightings = append(sightings, at)
		}
	}
	var sites []*recording.Site
	for _, file := range r.Files {
		sites = append(sites, slices.DeleteFunc(slices.Clone(file.Sites), func(site *recording.Site) bool {
			return site.Kind != format.Throw && site.Kind != format.Caught
		})...)
	}
	for e := range r.Between(sites, 0, recording.Never, false) {
		add(e)
	}
	for id := r.CallCount(); id > 0; id-- {
		if call := r.Call(id); call.Threw {
			if e := r.Event(call.Result); e != nil {
				add(e)
			}
		}
	}
	slices.SortFunc(sightings, byOrder)

	type identity struct {
		thread *recording.Thread
		id     uint32
	}
	seen, latest, throws := map[identity]bool{}, map[*recording.Thread]recording.Value{}, []place{}
	for _, at := range sightings {
		value := at.exception.value
		again := value.Same(latest[at.thread])
		if latest[at.thread] = value; value.IsObject() {
			again, seen[identity{at.thread, value.Int()}] = seen[identity{at.thread, value.Int()}], true
		}
		fails := slices.ContainsFunc(p.failures, func(f place) bool { return f.At == at.At || !at.found() && f.exception.value.Same(value) })
		if !fails && (at.found() || !again) {
			throws = append(throws, at)
		}
	}
	return throws
}

// nextException returns the nearest one that a watch selects, past one place and up to another.
func (p *Player) nextException(from, to order, watch Watch) place {
	if watch.Caught.On && p.throws == nil {
		p.throws = p.findThrows()
	}
	failure := p.selected(p.failures, watch.Uncaught, from, to)
	if failure.found() {
		to = failure.order()
	}
	return cmp.Or(p.selected(p.throws, watch.Caught, from, to), failure)
}

// selected stops also where the condition gives no answer, since the exception may be the one that is looked for.
func (p *Player) selected(all []place, filter Filter, from, to order) place {
	if !filter.On {
		return place{}
	}
	condition, _ := parse(cmp.Or(filter.Condition, "true"))
	walk := slices.All[[]place]
	if to < from {
		walk = slices.Backward[[]place]
	}
	for _, at := range walk(passed(all, from, to, place.order)) {
		if !at.found() {
			if at.Site = p.statementOf(p.Recording.Whole(at.Call), 0, at.At, true).Site; at.Site == nil {
				continue
			}
		}
		if condition == nil {
			return at
		}
		value, err := condition.Evaluate(p.Recording, func(name string) recording.Value {
			if name == "error" {
				return at.exception.value
			}
			return p.Recording.Reader(at.Moment)(name)
		})
		if err != nil || expression.IsTruthy(value) {
			return at
		}
	}
	return place{}
}

// errorParts returns an error's class and message. Any other thrown value has only a message.
func (p *Player) errorParts(x *exception) (class, message string) {
	if !x.value.Known() || x.failure && x.value.Kind == format.Undefined {
		return "", "the error was not kept; the program's output has it"
	}
	object := p.Recording.Object(x.value)
	if text, _ := object.Member("message"); text.Kind == format.String {
		return object.Class, values.WithoutColour(text.Text)
	}
	return "", p.preview(x.value)
}

func (p *Player) errorText(x *exception) string {
	class, message := p.errorParts(x)
	return strings.TrimPrefix(class+": "+message, ": ")
}

// Exception describes the one that a thread has stopped at.
func (p *Player) Exception(threadID int) (body dap.ExceptionInfoResponseBody, _ error) {
	x := p.now.exception
	if x == nil || threadID != ThreadID(p.now.thread) {
		return body, protocol.Errorf(protocol.CodeNotFound, "thread %d is not paused at an exception", threadID)
	}
	class, message := p.errorParts(x)
	body = dap.ExceptionInfoResponseBody{
		ExceptionId: cmp.Or(class, "Error"), Description: p.errorText(x), BreakMode: "always", Details: &dap.ExceptionDetails{Message: message, TypeName: class},
	}
	if x.failure {
		body.BreakMode = "unhandled"
	}
	return body, nil
}
