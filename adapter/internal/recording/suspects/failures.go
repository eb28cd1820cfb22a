// Package suspects finds a recording's failures, and ranks the functions that may have caused them. It does no I/O.
package suspects

import (
	"slices"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/trail"
)

// Failure is a failed test, or an uncaught error.
type Failure struct {
	// Test is nil for an error outside any test.
	Test  *recording.Test
	Error recording.Value
	// Place is where the error was thrown, or else the last thing that the test did. Its Site is nil if that is not known.
	Place recording.Moment
	// Calls are the roots of the calls that led there.
	Calls []recording.CallID
	// Trail leads back from the wrong value, if one is known.
	Trail []*trail.Step

	at recording.Time
}

// Made returns the call in which the wrong value was made, or 0.
func (f Failure) Made() recording.CallID {
	if origin := f.origin(); origin != nil {
		return origin.Call
	}
	return 0
}

// origin returns the oldest step at which the wrong value was computed, or else its oldest. It is nil without a trail.
func (f Failure) origin() *trail.Step {
	for _, step := range slices.Backward(f.Trail) {
		if len(step.Inputs) > 0 && step.Value.Same(f.Trail[0].Value) {
			return step
		}
	}
	if len(f.Trail) == 0 {
		return nil
	}
	return f.Trail[len(f.Trail)-1]
}

// maxStudied bounds the failures whose places and values are looked for.
const maxStudied = 30

// Failures lists a recording's failures in order.
func Failures(r *recording.Recording) (failures []Failure) {
	add := func(test *recording.Test, thrown recording.Value, thread *recording.Thread, at recording.Time) {
		f := Failure{Test: test, Error: thrown, at: at}
		if len(failures) < maxStudied {
			f.Place = place(r, f, thread, at)
			f.Calls, f.Trail = roots(r, f), wrongValue(r, f)
		}
		failures = append(failures, f)
	}
	for _, test := range r.Tests {
		if test.Outcome == format.Failed {
			add(test, test.Error, test.Thread, test.Ended)
		}
	}
	for _, e := range r.Uncaught {
		if !slices.ContainsFunc(r.Tests, func(test *recording.Test) bool { return test.Ended == e.At || test.Error.Same(e.Value(0)) }) {
			add(nil, e.Value(0), e.Thread, e.At)
		}
	}
	if code := r.End.ExitCode; len(failures) == 0 && code != nil && *code != 0 {
		if e := lastThrowOutsideTests(r); e != nil {
			add(nil, e.Value(0), e.Thread, e.At+1)
		}
	}
	return failures
}

// lastThrowOutsideTests serves a run that failed in a hook, in a group's function or as a file loaded, where the runner catches the error.
func lastThrowOutsideTests(r *recording.Recording) *recording.Event {
	for id := r.CallCount(); id > 0; id-- {
		call := r.Call(id)
		if parent := r.Call(call.Parent); call.Threw && r.TestOf(id) == nil && (r.FunctionOf(id).File.Test || call.Parent != 0 && parent.Exit == 0 && r.FunctionOf(call.Parent).Outer == nil) {
			return r.Event(call.Result)
		}
	}
	return nil
}

// maxLookBack bounds the events between a failure and the throw that began it.
const maxLookBack = 100_000

func place(r *recording.Recording, f Failure, thread *recording.Thread, at recording.Time) (found recording.Moment) {
	var thrower recording.CallID
	count := 0
	for e := range r.Backward(thread, at) {
		if count++; count > maxLookBack || f.Test != nil && e.At < f.Test.Start {
			break
		}
		switch {
		case e.Code == format.Threw && e.Value(0).Same(f.Error):
			thrower, found.Site = e.Call, nil
		case e.Site == nil || e.Site.Kind == format.Enter && e.Call != thrower:
		case e.Site.Kind == format.Throw && e.Value(0).Same(f.Error):
			thrower, found = e.Call, e.Moment()
			found.At++
		case found.Site == nil && (e.Call == thrower || thrower == 0 && (f.Test == nil && e.Site.Function.Author.Outer == nil && r.Call(e.Call).Exit == 0 || f.Test != nil && r.TestOf(e.Call) == f.Test && e.Site.File.Test)):
			found = e.Moment()
			found.At++
		}
	}
	return found
}

func roots(r *recording.Recording, f Failure) (calls []recording.CallID) {
	if f.Test != nil && f.Test.Body != 0 && r.FunctionOf(f.Test.Body).File.Test {
		return r.Children(f.Test.Body)
	}
	if f.Test != nil && f.Test.Body != 0 {
		// A dependency has the test's function.
		for id := f.Test.Body; id <= r.LastCallBefore(f.at); id++ {
			if r.TestOf(id) == f.Test && r.TestOf(r.Call(id).Parent) != f.Test {
				calls = append(calls, id)
			}
		}
		return calls
	}
	id := r.Whole(f.Place.Call)
	if id == 0 {
		return nil
	}
	// Far up a long chain of callbacks, nothing is to be learnt.
	const mostCallers = 8
	for i := 0; i < mostCallers && r.Caller(id) != 0 && !r.FunctionOf(id).File.Test; i++ {
		id = r.Caller(id)
	}
	return []recording.CallID{id}
}

// Comparison returns the two values of an assertion's error.
func Comparison(r *recording.Recording, thrown recording.Value) (expected, got recording.Value, ok bool) {
	object := r.Object(thrown)
	if result, has := object.Member("matcherResult"); has {
		object = r.Object(result)
	}
	expected, hasExpected := object.Member("expected")
	got, hasGot := object.Member("actual")
	return expected, got, hasExpected && hasGot && (expected.Kind != format.Undefined || got.Kind != format.Undefined)
}

// wrongValue follows what the failing statement was given: the part of it that differs from what was expected, or what is odd.
func wrongValue(r *recording.Recording, f Failure) []*trail.Step {
	if f.Place.Site == nil {
		return nil
	}
	tracer := trail.Tracer{Recording: r}
	inputs := tracer.StatementInputs(f.Place)
	expected, got, compared := Comparison(r, f.Error)
	at := slices.IndexFunc(inputs, func(in trail.Input) bool { return compared && in.Step != nil && in.Value.Same(got) })
	if at < 0 && !f.Place.Site.File.Test {
		at = slices.IndexFunc(inputs, func(in trail.Input) bool { return in.Step != nil && expression.IsNullish(in.Value) })
	}
	if at < 0 {
		at = slices.IndexFunc(inputs, func(in trail.Input) bool {
			steps, _ := tracer.Follow(in.Step)
			return slices.ContainsFunc(steps, func(s *trail.Step) bool { return !s.Site.File.Test })
		})
	}
	if at < 0 {
		return nil
	}
	first := inputs[at].Step
	if path := firstDifference(r, inputs[at].Value, expected, 0); compared && len(path) > 0 {
		if _, part := tracer.Along(first, path, f.Place.At); part != nil {
			first = part
		}
	}
	steps, _ := tracer.Follow(first)
	return steps
}

// firstDifference returns the path to the first member in which two objects differ. It is nil if they do not, as far as is known.
func firstDifference(r *recording.Recording, got, expected recording.Value, depth int) []string {
	const maxDepth = 4
	if !got.IsObject() || !expected.IsObject() {
		if got.Known() && expected.Known() && !got.Same(expected) {
			return []string{}
		}
		return nil
	}
	wanted := r.Object(expected)
	for _, member := range r.Object(got).Members {
		other, _ := wanted.Member(member.Name())
		if depth < maxDepth && !member.Value.Same(other) {
			if path := firstDifference(r, member.Value, other, depth+1); path != nil {
				return append([]string{member.Name()}, path...)
			}
		}
	}
	return nil
}
