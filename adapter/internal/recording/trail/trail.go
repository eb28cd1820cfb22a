// Package trail follows a recorded value back to where it was made. It does no I/O.
//
// A site says what its value can come from, and the events say which of those had that value.
// Where they do not, as inside a dependency, a trail ends or its next step says that it is inferred.
package trail

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/format"
)

// Step is a value at one place on its way.
type Step struct {
	recording.Moment
	Value recording.Value
	// What says what happened to the value there.
	What string
	// Inferred says why the step is only likely to lead to the one before it.
	Inferred string
	// Inputs is set where the value was computed.
	Inputs []Input

	event *recording.Event
	// param is set where the value arrives as an argument.
	param *recording.Variable
	// holder is set where the value was first seen as its member key, in the event.
	holder recording.Value
	key    string
	// last is set where there is nothing further back, and next where the step before is already known.
	last bool
	next *Step
}

// Input is one operand of a computation. Its Step is nil if that was not kept.
type Input struct {
	Name  string
	Value recording.Value
	Step  *Step
}

// maxSteps bounds a trail, which a loop can make as long as the recording.
const maxSteps = 2000

// Tracer follows values in one recording.
type Tracer struct{ *recording.Recording }

// Follow returns the steps from one back to where its value was made. whole is false if it gave up before that.
func (t Tracer) Follow(first *Step) (steps []*Step, whole bool) {
	for step := first; step != nil; step = t.Back(step) {
		if steps = append(steps, step); len(steps) == maxSteps {
			return steps, false
		}
	}
	return steps, true
}

// At returns the step of a site's event, for its first value.
func (t Tracer) At(event *recording.Event) *Step {
	e := *event
	step, name := &Step{Moment: e.Moment(), Value: e.Value(0), event: &e}, e.Site.Name
	switch e.Site.Kind {
	case format.Return:
		step.What = "returned"
	case format.Throw:
		step.What = "thrown"
	case format.Assign, format.Captured:
		step.What = "assigned to " + e.Site.Variable.Name
	case format.Caught:
		step.What = "caught as " + name
	case format.Item:
		step.What = "the loop's " + name
	case format.Write:
		step.What = "written to " + name
	case format.Read:
		step.What = "read from " + name
	case format.Call:
		step.What = "the result of " + name
	case format.Awaited:
		step.What = "the result of " + strings.Replace(name, "…", "a yield", 1)
	case format.Yielded:
		step.What = "yielded"
	case format.Computed:
		step.What = strings.TrimPrefix(name, "…")
	}
	return step
}

// Back returns the step before one, or nil. It completes the step's What and Inputs.
func (t Tracer) Back(s *Step) *Step {
	if s.next = t.back(s); s.next == nil && !s.last && s.Value.IsObject() {
		// However an object came here, its identity tells where it was made.
		if birth := t.Birth(s.Value); birth != nil && birth.At < s.At && birth.Site.Line != s.Site.Line {
			s.next = birth
		}
	}
	s.last = s.next == nil
	return s.next
}

func (t Tracer) back(s *Step) *Step {
	switch {
	case s.last, s.next != nil:
		return s.next
	case s.holder.IsObject():
		return t.intoHolder(s)
	case s.param != nil:
		return t.toArgument(s)
	}
	switch s.Site.Kind {
	case format.Made:
		return s.end("made here")
	case format.Call:
		return t.intoCall(s)
	case format.Awaited:
		return t.acrossAwait(s)
	case format.Read:
		if !s.Site.Copy {
			return t.toMember(s)
		}
	case format.Item:
		return t.fromCollection(s)
	case format.Caught:
		return t.earlier(s, "thrown by the engine or a dependency", func(e *recording.Event) bool { return e.Site.Kind == format.Throw })
	case format.Captured:
		owner := t.Owner(s.Call, s.Site.Variable.Function)
		if e := t.Last(s.Site.Variable.Sites, 0, s.At, func(e *recording.Event) bool { return e.Call == owner && e.Value(0).Same(s.Value) }); e != nil {
			return t.At(e)
		}
		return s.end(notKept)
	}
	return t.throughOperands(s)
}

const notKept = "where it came from was not kept"

// end adds a last word to the step, and returns nil for the next.
func (s *Step) end(what string) *Step {
	s.say(what)
	return nil
}

func (s *Step) say(what string) { s.What = strings.TrimPrefix(s.What+"; "+what, "; ") }

// throughOperands follows a copy to its original, and a computed value to an operand that was already odd.
func (t Tracer) throughOperands(s *Step) *Step {
	operands := slices.DeleteFunc(slices.Clone(s.Site.From), func(o format.Operand) bool { return o.Role == format.Receiver || o.Role == format.Key })
	inputs := t.inputs(s.Moment, operands)
	if s.Site.Updates {
		inputs = append(t.previousValue(s), inputs...)
	}
	if s.Site.Copy {
		if next := sameAs(inputs, s.Value); next != nil {
			return next
		}
		if slices.ContainsFunc(inputs, func(in Input) bool { return !in.Value.Known() }) {
			return s.end(notKept)
		}
	}
	if len(inputs) == 0 {
		return s.end("made here")
	}
	return t.computed(s, inputs, "computed here")
}

// previousValue is the input of object.key += x that the site does not list.
func (t Tracer) previousValue(s *Step) []Input {
	holder := s.event.Value(1).When(t.JustBefore(s.event))
	value, _ := t.Object(holder).Member(s.event.Key())
	return []Input{{s.Site.Name, value, t.Member(holder, s.event.Key(), value)}}
}

func (t Tracer) computed(s *Step, inputs []Input, what string) *Step {
	s.Inputs = inputs
	for _, in := range inputs {
		if in.Step != nil && t.isOdd(in.Value, s.Value, inputs) {
			s.say(fmt.Sprintf("%s, where %s was already %s", what, in.Name, t.Preview(in.Value, 40)))
			return in.Step
		}
	}
	return s.end(what)
}

// isOdd reports whether an operand is of the kind that spoils a result.
func (t Tracer) isOdd(v, result recording.Value, all []Input) bool {
	switch v.Kind {
	case format.Number:
		return math.IsNaN(v.Number) || math.IsInf(v.Number, 0)
	case format.String:
		if strings.Contains(v.Text, "undefined") || strings.Contains(v.Text, "NaN") || strings.Contains(v.Text, "[object Object]") {
			return true
		}
		// A number in a string turns a sum into a longer string, and other text turns a product into NaN.
		digits := v.Text != "" && strings.Trim(v.Text, "0123456789.") == "" && result.Kind == format.String && strings.Trim(result.Text, "0123456789.") == ""
		withNumber := slices.ContainsFunc(all, func(in Input) bool { return in.Value.Kind == format.Number })
		spoiled := slices.ContainsFunc(all, func(in Input) bool { return math.IsNaN(in.Value.Number) || in.Value.Kind == format.Undefined })
		return digits && (withNumber || len(all) > 1) || math.IsNaN(result.Number) && !spoiled && strings.Trim(v.Text, "0123456789.") != ""
	case format.Ref:
		class := t.Object(v)
		return class.Text == "Invalid Date" || (math.IsNaN(result.Number) || strings.Contains(result.Text, "[object ")) && class.Class == "Promise"
	}
	return expression.IsNullish(v)
}

func sameAs(inputs []Input, value recording.Value) *Step {
	var latest *Step
	for _, in := range inputs {
		// Of the arms of a condition, only the one that ran has an event in this statement.
		if in.Step != nil && in.Value.Same(value) && (latest == nil || in.Step.At > latest.At) {
			latest = in.Step
		}
	}
	return latest
}

// maxSearch bounds the events that are looked through for a link that no operand gives.
const maxSearch = 200_000

// search returns the newest event of a thread before a time that passes a test, or nil.
func (t Tracer) search(thread *recording.Thread, before recording.Time, test func(*recording.Event) bool) *recording.Event {
	count := 0
	for e := range t.Backward(thread, before) {
		if e.Site != nil && test(e) {
			return e
		}
		if count++; count == maxSearch {
			break
		}
	}
	return nil
}

// earlier goes to the newest event of some kind with the step's value, or else ends the trail.
func (t Tracer) earlier(s *Step, otherwise string, kind func(*recording.Event) bool) *Step {
	if e := t.search(s.Value.Thread, s.At, func(e *recording.Event) bool { return kind(e) && e.Value(0).Same(s.Value) }); e != nil {
		return t.At(e)
	}
	return s.end(otherwise)
}

// From returns a first step, for a name at a moment. before is where that got its value, or nil if that is not known.
func From(m recording.Moment, value recording.Value, name string, before *Step) *Step {
	if before == nil {
		return &Step{Moment: m, Value: value, What: name + "; " + notKept, last: true}
	}
	return &Step{Moment: m, Value: value, What: name, next: before}
}
