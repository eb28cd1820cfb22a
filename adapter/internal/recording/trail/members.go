package trail

import (
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
)

// toMember goes from the read of a member to its write.
func (t Tracer) toMember(s *Step) *Step {
	holder, key := s.event.Value(1), s.event.Key()
	// A getter of the project's has just returned it.
	if id := t.LastCallBefore(s.At); t.Call(id).Parent == s.Call && t.FunctionOf(id).ShortName() == key {
		if returned := t.Returned(id); returned != nil && returned.Value.Same(s.Value) {
			return returned
		}
	}
	if next := t.Member(holder, key, s.Value); next != nil {
		return next
	}
	inputs := t.Inputs(s.Moment)
	if len(inputs) > 0 && inputs[0].Step != nil {
		if next := t.lacking(inputs[0].Step, holder, key, s.Value); next != nil {
			s.Inputs = inputs[1:]
			return next
		}
	}
	if next := t.export(s, key); next != nil {
		return next
	}
	if object := t.Object(holder); key == "length" || key == "size" || object.Shape == format.Opaque && object.Class != "Proxy" || !holder.IsObject() && len(inputs) > 0 {
		return t.computed(s, inputs, "a property of the built-in")
	}
	return s.end("it was set by code that was not recorded")
}

// lacking serves a member that is undefined because its object has none. The trail goes on with the object.
func (t Tracer) lacking(object *Step, holder recording.Value, key string, value recording.Value) *Step {
	known := t.Object(holder)
	if _, found := known.Member(key); found || value.Kind != format.Undefined || known.Shape == format.Unread {
		return nil
	}
	step := *object
	step.What = fmt.Sprintf("%s has no %s. That object was %s", t.Preview(holder, 120), key, step.What)
	return &step
}

// export finds an imported value in the module that exports it.
func (t Tracer) export(s *Step, name string) *Step {
	var sites []*recording.Site
	for _, file := range t.Files {
		for _, site := range file.Sites {
			if site.Variable != nil && site.Variable.Name == name && site.Variable.Function.Author.Outer == nil {
				sites = append(sites, site)
			}
		}
	}
	if e := t.Last(sites, 0, s.At, func(e *recording.Event) bool { return e.Thread == s.event.Thread && e.Value(0).Same(s.Value) }); e != nil {
		return t.At(e)
	}
	return nil
}

// Member returns the step at which an object's member got a value, which it has at the object's time. It is nil if that is not known.
func (t Tracer) Member(holder recording.Value, key string, value recording.Value) *Step {
	var first *recording.Event
	// moved is set once a call may have given a list's element another index.
	moved := false
	history := holder.History()
search:
	for i := len(history) - 1; i >= 0 && len(history)-i < maxSearch; i-- {
		switch e := t.Event(history.At(i)); {
		case e == nil:
		case e.Site == nil:
			object := recording.SnapshotOf(e, e.At)
			// Equal numbers under two keys are two values, unless one has been moved.
			loose := key == "" || value.IsObject() || object.Shape == format.Set || moved && object.Shape == format.Array
			if name, has := memberWith(object, value, key); has && (loose || name == key) {
				first = e
			} else if _, listed := object.Member(key); first != nil && object.Shape != format.Unread || listed {
				break search
			}
		case e.Site.Kind == format.Write && e.Value(0).Same(value) && (e.Key() == key || moved && t.isList(holder)):
			return t.At(e)
		case e.Site.Kind == format.Call && t.leaves(e, holder, key, value):
		case e.Site.Kind == format.Call:
			moved = moved || e.Site.Key != "push" && e.Site.Key != "pop"
			if first != nil {
				continue
			}
			// A long list's snapshot does not show what was added.
			if next := t.added(e, value); next != nil {
				return next
			}
		case e.Site.Kind != format.Call && e.Key() == key:
			break search
		}
	}
	if first == nil {
		return nil
	}
	seen := t.Sighting(first)
	if seen == nil || seen.Site == nil {
		return nil
	}
	e := *seen
	return &Step{Moment: e.Moment(), Value: value.When(e.At), event: &e, holder: holder.When(e.At), key: key}
}

// leaves reports whether a call on a collection is known not to have put a value under a key.
func (t Tracer) leaves(call *recording.Event, holder recording.Value, key string, value recording.Value) bool {
	if call.Site.Key == "set" && key != "" {
		if other := t.keyGiven(call.Moment()); other != "" {
			return other != key
		}
	}
	before, had := t.Object(holder.When(t.JustBefore(call))).Member(key)
	return had && before.Same(value) && call.Site.Key != "fill"
}

// keyGiven returns the key that a call's first argument is, or "".
func (t Tracer) keyGiven(m recording.Moment) string {
	for _, operand := range m.Site.From {
		if operand.Role != "0" {
			continue
		}
		if operand.Kind == format.OfConstant {
			return strings.Trim(operand.Name, `'"`)
		}
		if inputs := t.operand(m, operand); len(inputs) == 1 {
			return recording.KeyName(inputs[0].Value)
		}
	}
	return ""
}

func (t Tracer) isList(holder recording.Value) bool { return t.Object(holder).Shape == format.Array }

func (t Tracer) added(call *recording.Event, value recording.Value) *Step {
	if next := sameAs(t.Arguments(call.Moment()), value); next != nil {
		return (&Step{Moment: call.Moment(), Value: value, What: "added by " + call.Site.Name}).then(next)
	}
	return nil
}

// memberWith finds a value under a key. In a collection, where members move, and without a key, any will do.
func memberWith(object recording.Object, value recording.Value, key string) (name string, found bool) {
	anywhere := key == "" || object.Shape == format.Array || object.Shape == format.Map || object.Shape == format.Set
	for _, member := range object.Members {
		if member.Value.Same(value) && (anywhere && !found || member.Name() == key) {
			name, found = member.Name(), true
		}
	}
	return name, found
}

// within returns the step at which a value got into an object, or into one of its members.
func (t Tracer) within(v, value recording.Value, key string) (step *Step, found bool) {
	holder, name, found := t.holderOf(v, value, key, 1)
	if !found {
		return nil, false
	}
	step = t.Member(holder, name, value)
	hasTwin := slices.ContainsFunc(t.Object(holder).Members, func(m recording.Member) bool { return m.Name() != name && m.Value.Same(value) })
	if step != nil && name != key && hasTwin {
		step.Inferred = "the first of several members of " + holder.ID() + " with this value"
	}
	return step, true
}

// holderOf looks for a value in an object, and depth levels below it.
func (t Tracer) holderOf(v, value recording.Value, key string, depth int) (holder recording.Value, name string, found bool) {
	object := t.Object(v)
	if name, found = memberWith(object, value, key); found || depth == 0 {
		return v, name, found
	}
	for _, member := range object.Members {
		if member.Value.IsObject() {
			if holder, name, found = t.holderOf(member.Value, value, key, depth-1); found {
				break
			}
		}
	}
	return holder, name, found
}

// intoHolder explains a member that an object already had when an event showed it.
func (t Tracer) intoHolder(s *Step) *Step {
	site, before := s.Site, t.JustBefore(s.event)
	switch site.Kind {
	case format.Made:
		s.say("put in this literal as " + s.key)
		if s.event.Value(0).Same(s.holder) {
			own := slices.DeleteFunc(slices.Clone(site.From), func(o format.Operand) bool { return o.Role != s.key && o.Role != format.Spread && !t.isList(s.holder) })
			inputs := t.inputs(s.Moment, own)
			if next := t.among(inputs, s.Value, s.key, before); next != nil {
				return next
			}
			if slices.ContainsFunc(inputs, func(in Input) bool { return !in.Value.Known() }) {
				return s.end(notKept)
			}
		}
		return s.end("written here")
	case format.Call:
		inputs := t.Inputs(s.Moment)
		if s.say("put in " + s.holder.ID() + " by " + site.Name); site.Mutates && !slices.ContainsFunc(inputs, func(in Input) bool { return in.Value.Same(s.Value) }) {
			return s.end("written here")
		}
		for _, id := range t.callsBetween(s.Call, t.statementStart(s.Moment), s.At) {
			if returned := t.Returned(id); returned != nil && returned.Value.Same(s.Value) && !site.Mutates {
				return returned
			}
		}
		if next := t.among(inputs, s.Value, s.key, before); next != nil {
			return next
		}
		s.Inputs = inputs
		return t.outside(s, "nothing was recorded inside that call")
	case format.Awaited:
		// As in the list that Promise.all makes.
		if s.say("in the result of " + site.Name); t.isList(s.holder) {
			if next := t.settler(s); next != nil {
				return next
			}
		}
	default:
		s.say(fmt.Sprintf("%s of %s when that was first seen", s.key, s.holder.ID()))
	}
	return t.outside(s, "it was set by code that was not recorded")
}

// fromCollection goes from a loop's variable to the member that it is.
func (t Tracer) fromCollection(s *Step) *Step {
	inputs := t.Inputs(s.Moment)
	for _, in := range inputs {
		if next, found := t.within(in.Value.When(s.At), s.Value, ""); found {
			return next
		}
	}
	if e := t.search(s.Value.Thread, s.At, func(e *recording.Event) bool {
		return e.Site.Kind == format.Yielded || e.Call == s.Call && e.Site == s.Site
	}); e != nil && e.Site != s.Site && e.Value(0).Same(s.Value) {
		return t.At(e)
	}
	s.Inputs = inputs
	return s.end("taken from what the loop goes through")
}

// Birth returns the step at which an object was made, or else first seen. It is nil if that was not kept.
func (t Tracer) Birth(object recording.Value) *Step {
	var seen *recording.Event
	if history := object.History(); len(history) > 0 {
		if first := t.Event(history.At(0)); first != nil {
			seen = t.Sighting(first)
		}
	}
	if seen == nil || seen.Site == nil {
		return nil
	}
	step := &Step{Moment: seen.Moment(), Value: object.When(seen.At), What: "first seen here", last: true}
	switch site := seen.Site; {
	case site.Kind == format.Made, site.Kind == format.Call && seen.Value(0).Same(object):
		step.What = "made here"
	case site.Kind == format.Enter && seen.Value(format.EnterThis).Same(object):
		if from := t.CalledFrom(seen.Call); from.Site != nil && strings.HasPrefix(from.Site.Name, "new ") {
			step.Moment, step.What = from, "made here"
		}
	}
	return step
}
