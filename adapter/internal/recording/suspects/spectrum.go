package suspects

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/format"
)

// fact is something that can be true of a stretch of a run: that a site was passed, or that one of its values was of some class.
type fact struct {
	site  int32
	value int8
	class class
}

// class is a kind of value that a bug can turn on. 0 stands for the mere passing of a site.
type class uint8

const (
	isTrue class = iota + 1
	isFalse
	isUndefined
	isNull
	isNaN
	isZero
	isNegative
	isFraction
	isPositive
	isEmpty
	isText
	isObject
	isOther
)

var classNames = [...]string{
	isTrue: "true", isFalse: "false", isUndefined: "undefined", isNull: "null", isNaN: "NaN", isZero: "0", isNegative: "negative",
	isFraction: "a fraction", isPositive: "a positive integer", isEmpty: "an empty string", isText: "a string", isObject: "an object", isOther: "a symbol or a bigint",
}

func classOf(v format.Value) class {
	switch n := v.Number; v.Kind {
	case format.Number:
		switch {
		case math.IsNaN(n):
			return isNaN
		case n == 0:
			return isZero
		case n < 0:
			return isNegative
		case n != math.Trunc(n):
			return isFraction
		}
		return isPositive
	case format.String:
		if n == 0 {
			return isEmpty
		}
		return isText
	case format.True:
		return isTrue
	case format.False:
		return isFalse
	case format.Undefined:
		return isUndefined
	case format.Null:
		return isNull
	case format.Ref:
		return isObject
	}
	return isOther
}

// branchValue is the value of a fact about which way a branch went.
const branchValue = -1

// tally counts where one fact was true.
type tally struct {
	// failing counts the failed tests in whose last stretch it was, and earlier those in which it was only before that.
	failing, earlier int
	// passing counts the stretches that ended well, and passingTests the passed tests.
	passing, passingTests int
	// first is when it was first true in a failed test's last stretch.
	first recording.Time
}

// spectrum says which facts go with failure. Its unit is a stretch of a test up to an assertion,
// since the assertions that passed before the one that failed are evidence too.
type spectrum struct {
	facts map[fact]*tally
	// all counts every stretch and test.
	all tally
}

// stretches follows one test.
type stretches struct {
	test *recording.Test
	// current holds the facts of the stretch under way with their first times, and before those of the test's earlier ones.
	current, before map[fact]recording.Time
	// last lists those of the latest stretch that ended well.
	last []fact
	// asserter is the call whose assertion the stretch has reached, or 0.
	asserter recording.CallID
	// starts holds the test's sites from which the stretch has called the project.
	starts map[*recording.Site]bool
}

var assertion = regexp.MustCompile(`(?i)expect|assert|should|equal|^t\.`)

// testsOfCalls is Recording.TestOf, with a failed test of its own for what led to each failure outside any.
func testsOfCalls(r *recording.Recording, failures []Failure) func(recording.CallID) *recording.Test {
	var outside []*recording.Test
	for _, f := range failures {
		if f.Test == nil && len(f.Calls) > 0 {
			if outside == nil {
				outside = make([]*recording.Test, r.CallCount()+1)
			}
			outside[f.Calls[0]] = &recording.Test{Outcome: format.Failed, Ended: f.at}
		}
	}
	if outside == nil {
		return r.TestOf
	}
	for id := range outside {
		outside[id] = cmp.Or(r.TestOf(recording.CallID(id)), outside[id], outside[r.Call(recording.CallID(id)).Parent])
	}
	return func(id recording.CallID) *recording.Test { return outside[id] }
}

func newSpectrum(r *recording.Recording, failures []Failure) *spectrum {
	testOf := testsOfCalls(r, failures)
	s := &spectrum{facts: map[fact]*tally{}}
	open, asserts := map[*recording.Test]*stretches{}, map[*recording.Site]bool{}
	var latest *stretches
	for e := range r.Forward(nil, 0, recording.Never) {
		test := testOf(e.Call)
		if e.Site == nil || test == nil || test.Outcome == format.Failed && e.At > test.Ended {
			continue
		}
		if latest == nil || latest.test != test {
			if latest = open[test]; latest == nil {
				s.closeEnded(open, e.At)
				latest = &stretches{test: test, current: map[fact]recording.Time{}, before: map[fact]recording.Time{}, starts: map[*recording.Site]bool{}}
				open[test] = latest
			}
		}
		if !e.Site.File.Test {
			s.noteCall(r, latest, e)
			latest.note(e)
		} else if e.Site.Kind == format.Step {
			if _, known := asserts[e.Site]; !known {
				asserts[e.Site] = slices.ContainsFunc(e.Site.Calls, func(call *recording.Site) bool { return assertion.MatchString(call.Name) })
			}
			// A callback that an assertion runs is part of that assertion.
			if latest.asserter != 0 && (e.Call == latest.asserter || !r.Descends(e.Call, latest.asserter)) {
				s.endStretch(latest)
			}
			if asserts[e.Site] && latest.asserter == 0 {
				latest.asserter = e.Call
			}
		}
	}
	s.closeEnded(open, recording.Never)
	return s
}

// noteCall ends a stretch where a test's loop calls the project again, as over a table of cases.
func (s *spectrum) noteCall(r *recording.Recording, t *stretches, e *recording.Event) {
	if e.Site.Kind != format.Enter || r.Call(e.Call).Later {
		return
	}
	if parent := r.FunctionOf(r.Call(e.Call).Parent); parent == nil || !parent.File.Test {
		return
	}
	from := r.CalledFrom(e.Call).Site
	if t.starts[from] && t.asserter == 0 {
		s.endStretch(t)
	}
	t.starts[from] = true
}

func (t *stretches) note(e *recording.Event) {
	site := e.Site
	t.add(fact{site: site.Number}, e.At)
	rest := e.Values
	switch site.Kind {
	case format.Step, format.Again, format.Captured, format.Made, format.Delete:
	case format.Enter:
		for i := 0; len(rest) > 0; i++ {
			var v format.Value
			if v, rest = rest.Next(); i >= format.EnterParams {
				t.add(fact{site.Number, int8(i - format.EnterParams), classOf(v)}, e.At)
			}
		}
	default:
		v := e.Value(0)
		t.add(fact{site.Number, 0, classOf(v.Value)}, e.At)
		if way := expression.IsTruthy(v); site.Branch == format.Truthy && way || site.Branch == format.Nullish && !expression.IsNullish(v) {
			t.add(fact{site.Number, branchValue, isTrue}, e.At)
		} else if site.Branch == format.Truthy || site.Branch == format.Nullish {
			t.add(fact{site.Number, branchValue, isFalse}, e.At)
		}
	}
}

func (t *stretches) add(f fact, at recording.Time) {
	if t.current[f] == 0 {
		t.current[f] = at
	}
}

func (s *spectrum) of(f fact) *tally {
	if s.facts[f] == nil {
		s.facts[f] = &tally{}
	}
	return s.facts[f]
}

// endStretch counts one that ended well.
func (s *spectrum) endStretch(t *stretches) {
	if len(t.current) > 0 {
		s.all.passing++
		t.last = t.last[:0]
	}
	for f, at := range t.current {
		s.of(f).passing++
		t.before[f], t.last = at, append(t.last, f)
	}
	clear(t.current)
	clear(t.starts)
	t.asserter = 0
}

func (s *spectrum) closeEnded(open map[*recording.Test]*stretches, now recording.Time) {
	for test, t := range open {
		if test.Ended > now {
			continue
		}
		delete(open, test)
		switch test.Outcome {
		case format.Failed:
			s.closeFailed(t)
		case format.Passed:
			s.endStretch(t)
			s.all.passingTests++
			for f := range t.before {
				s.of(f).passingTests++
			}
		}
	}
}

func (s *spectrum) closeFailed(t *stretches) {
	if len(t.current) == 0 && len(t.last) > 0 {
		// The failed assertion looked at what had run before an earlier one.
		s.all.passing--
		for _, f := range t.last {
			s.of(f).passing--
			t.current[f] = t.before[f]
		}
	}
	s.all.failing++
	for f, at := range t.current {
		counted := s.of(f)
		counted.failing, counted.first = counted.failing+1, min(at, cmp.Or(counted.first, at))
	}
	for f := range t.before {
		if t.current[f] == 0 {
			s.of(f).earlier++
		}
	}
}
