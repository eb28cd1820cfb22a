package trail

import (
	"slices"
	"strconv"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
)

// inputs finds the operands of a site that was passed at a moment. It leaves out constants, and what did not run.
func (t Tracer) inputs(m recording.Moment, operands []format.Operand) (inputs []Input) {
	for _, operand := range operands {
		inputs = append(inputs, t.operand(m, operand)...)
	}
	return inputs
}

// Inputs returns all that a site's value was made of at one moment.
func (t Tracer) Inputs(m recording.Moment) []Input { return t.inputs(m, m.Site.From) }

// Arguments is Inputs for a call, without its receiver.
func (t Tracer) Arguments(m recording.Moment) []Input {
	return t.inputs(m, slices.DeleteFunc(slices.Clone(m.Site.From), func(o format.Operand) bool { return o.Role == format.Receiver }))
}

// operand gives one input, or for a call that has no event of its own perhaps those of that call.
func (t Tracer) operand(m recording.Moment, operand format.Operand) []Input {
	var step *Step
	switch operand.Kind {
	case format.OfVariable:
		step = t.Variable(m.Site.VariableOf(operand), m)
	case format.OfThis:
		step = t.Receiver(m)
	case format.OfSite:
		site, inCall := m.Site.SiteOf(operand), func(e *recording.Event) bool { return e.Call == m.Call }
		start := t.statementStart(m)
		if site.Silent {
			if step = t.silentResult(m, site, start); step == nil {
				return append([]Input{{Name: operand.Name}}, t.inputs(m, site.From)...)
			}
		} else if e := t.Last([]*recording.Site{site}, start, m.At, inCall); e != nil {
			step = t.At(e)
		} else {
			return nil
		}
	default:
		return nil
	}
	if step == nil {
		return []Input{{Name: operand.Name}}
	}
	value, step := t.Along(step, operand.Path, m.At)
	return []Input{{operand.Name, value, step}}
}

// Along goes from an object's step to a member of it, as that was at a time.
func (t Tracer) Along(step *Step, path []string, at recording.Time) (recording.Value, *Step) {
	value := step.Value.When(at)
	for _, key := range path {
		holder, before := value, step
		value, _ = t.Object(holder).Member(key)
		if step = t.Member(holder, key, value); step == nil && before != nil {
			step = t.lacking(before, holder, key, value)
		}
	}
	return value, step
}

func (t Tracer) statementStart(m recording.Moment) recording.Time {
	entered := t.Call(m.Call).Enter
	if e := t.Last([]*recording.Site{m.Site.Statement}, entered, m.At, func(e *recording.Event) bool { return e.Call == m.Call }); e != nil {
		return e.At
	}
	return entered
}

// Variable returns the step at which a variable got the value that it has at a moment, or nil.
func (t Tracer) Variable(v *recording.Variable, m recording.Moment) *Step {
	value, e := t.Recording.Variable(v, m)
	switch {
	case e == nil:
		return nil
	case e.Site.Kind == format.Enter:
		return &Step{Moment: e.Moment(), Value: value.When(e.At), What: "the parameter " + v.Name, event: e, param: v}
	}
	return t.At(e)
}

// this stands for a call's receiver where a parameter could be.
var this = &recording.Variable{}

// Receiver returns the step at which a call got its this, or nil.
func (t Tracer) Receiver(m recording.Moment) *Step {
	value, e := t.This(m)
	if e == nil {
		return nil
	}
	return &Step{Moment: e.Moment(), Value: value.When(e.At), What: "this", event: e, param: this}
}

// callsBetween returns the calls that a call itself made between two times, newest first.
func (t Tracer) callsBetween(parent recording.CallID, from, to recording.Time) (calls []recording.CallID) {
	for id := t.LastCallBefore(to); id > 0 && t.Call(id).Enter > from && len(calls) < maxSteps; id-- {
		if call := t.Call(id); call.Parent == parent && !call.Later {
			calls = append(calls, id)
		}
	}
	return calls
}

// Returned returns the step at which a call returned, or nil if it threw or has not ended.
func (t Tracer) Returned(id recording.CallID) *Step {
	call := t.Call(id)
	if e := t.Event(call.Result); e != nil && e.Site != nil {
		return t.At(e)
	}
	if call.Exit == 0 || call.Threw {
		return nil
	}
	value := recording.Value{Value: format.Value{Kind: format.Undefined}}
	return &Step{Moment: recording.Moment{Site: t.LastSite(id), Call: id, At: call.Exit}, Value: value, What: "the function ended after this line, without returning a value", last: true}
}

func (t Tracer) silentResult(m recording.Moment, site *recording.Site, start recording.Time) *Step {
	for _, id := range t.callsBetween(m.Call, start, m.At) {
		if function := t.FunctionOf(id); !function.Async && (function.ShortName() == site.Key || t.CalledFrom(id).Site == site && function.Name != "") {
			return t.Returned(id)
		}
	}
	return nil
}

// toArgument goes from a parameter to the call.
func (t Tracer) toArgument(s *Step) *Step {
	if t.Call(s.Call).Later {
		if next := t.settler(s); next != nil {
			return next
		}
		return t.outside(s, "given by the runtime or a dependency, which called this function")
	}
	from := t.CalledFrom(s.Call)
	if from.Site == nil || from.Site.Kind != format.Call {
		return s.end("given by code that was not recorded")
	}
	role, passed := format.Receiver, &Step{Moment: from, Value: s.Value, What: "passed to " + from.Site.Name, last: true}
	if s.param != this {
		role = strconv.Itoa(s.param.Argument - 1)
	}
	direct := from.Site.Key == t.FunctionOf(s.Call).ShortName() || !t.passesFunction(from, s.Call)
	if direct {
		own := slices.DeleteFunc(slices.Clone(from.Site.From), func(o format.Operand) bool { return o.Role != role })
		for i := range own {
			own[i].Path = slices.Concat(own[i].Path, s.param.Path)
		}
		inputs := t.inputs(from, own)
		if next := sameAs(inputs, s.Value); next != nil {
			return passed.then(next)
		}
		switch {
		case s.param == this && len(own) == 0:
			passed.What = "made by " + from.Site.Name
			return passed
		case len(own) == 0 && !slices.ContainsFunc(from.Site.From, func(o format.Operand) bool { return o.Role != format.Receiver && o.Name == "" }):
			passed.What = "not passed to " + from.Site.Name + ", or passed as a function"
			if s.Value.Kind != format.Undefined && !s.Value.IsObject() {
				return s.end("its default, since " + from.Site.Name + " passed none")
			}
			return passed
		case len(own) == 1 && own[0].Kind == format.OfConstant:
			passed.say("written here")
			return passed
		case len(inputs) == 1 && inputs[0].Value.Kind == format.Undefined:
			return s.end("its default, since " + inputs[0].Name + " was undefined")
		}
	}
	if next := t.among(t.inputs(from, from.Site.From), s.Value, "", from.At); next != nil {
		return passed.then(next)
	}
	if next := t.fromSibling(s, from); next != nil {
		return next
	}
	passed.What = "given by " + from.Site.Name + ", inside which nothing was recorded"
	return passed
}

// passesFunction reports whether a call site was given the function of a call, as a callback.
func (t Tracer) passesFunction(from recording.Moment, id recording.CallID) bool {
	function := t.FunctionOf(id)
	return function.Name == "" && function.Outer == from.Site.Function && t.Call(id).Outer == from.Call || len(from.Site.Hands) > 0
}

// fromSibling serves reduce, which hands each callback the result of the one before.
func (t Tracer) fromSibling(s *Step, from recording.Moment) *Step {
	if previous := t.Call(s.Call).Previous; previous != 0 && t.Call(previous).Enter > t.statementStart(from) {
		if returned := t.Returned(previous); returned != nil && returned.Value.Same(s.Value) {
			return returned
		}
	}
	return nil
}

// then makes a step lead to one that is already known.
func (s *Step) then(next *Step) *Step {
	s.last, s.next = false, next
	return s
}

// intoCall goes from a call's result to the return that gave it.
func (t Tracer) intoCall(s *Step) *Step {
	for _, id := range t.callsBetween(s.Call, t.statementStart(s.Moment), s.At) {
		if t.CalledFrom(id).Site.Number < s.Site.Number && t.FunctionOf(id).ShortName() != s.Site.Key {
			continue
		}
		if returned := t.Returned(id); returned != nil && returned.Value.Same(s.Value) {
			return returned
		}
		if t.FunctionOf(id).ShortName() == s.Site.Key {
			return s.end("made by that call")
		}
	}
	inputs := t.Inputs(s.Moment)
	if s.Value.IsObject() || slices.Contains(takers, s.Site.Key) {
		var key string
		if s.Site.Key == "get" || s.Site.Key == "at" {
			key = t.keyGiven(s.Moment)
		}
		if next := t.among(inputs, s.Value, key, t.JustBefore(s.event)); next != nil {
			return next
		}
	}
	if s.Value.IsObject() && len(s.Value.When(t.JustBefore(s.event)).History()) == 0 {
		s.Inputs = inputs
		return t.outside(s, "made inside that call, where nothing was recorded")
	}
	return t.computed(s, inputs, "computed inside that call, where nothing was recorded")
}

// takers are the built-in methods whose result is a value that they were given, or a member of one.
var takers = []string{"get", "at", "find", "findLast", "pop", "shift", "min", "max", "valueOf", "resolve"}

// among finds a value in some inputs, or in the members of those that are objects. key is the name that it has now, if any.
func (t Tracer) among(inputs []Input, value recording.Value, key string, at recording.Time) *Step {
	if next := sameAs(inputs, value); next != nil {
		return next
	}
	for _, in := range inputs {
		if next, found := t.within(in.Value.When(at), value, key); found {
			return next
		}
	}
	return nil
}

// StatementInputs returns what the statement that was running at a moment had used by then: first the arguments of its calls.
func (t Tracer) StatementInputs(m recording.Moment) (inputs []Input) {
	statement := m.Site.Statement
	var others []format.Operand
	for _, site := range statement.File.Sites {
		if site.Statement != statement {
			continue
		}
		for _, operand := range site.From {
			if site.Kind == format.Call && operand.Role != format.Receiver {
				inputs = append(inputs, t.operand(m, operand)...)
			} else {
				others = append(others, operand)
			}
		}
	}
	return append(inputs, t.inputs(m, others)...)
}
