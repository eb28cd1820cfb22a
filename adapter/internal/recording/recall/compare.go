package recall

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/trail"
	"stepgate/adapter/protocol"
)

// side is one of two runs that are compared: a recording, or some of its tests.
type side struct {
	Run
	tests []*recording.Test
	label string
}

func (q *question) compare(open func(string) (Run, error)) (answer protocol.Recalled, _ error) {
	ours, theirs, err := q.sides(open)
	if err != nil {
		return answer, err
	}
	a, b, agreed := part(ours, theirs, isDecision)
	if a == nil && b == nil {
		q.note("both took the same %d branches and calls", agreed)
		if a, b, _ = part(ours, theirs, isValue); a == nil || b == nil {
			q.note("no value that the project's own files read, assigned or returned differs, apart from objects, ids, times and random numbers")
			return answer, nil
		}
		q.note("this is the first value that differs")
	}
	answer.Parting = &protocol.Parting{Agreed: agreed, Sides: []protocol.PartingSide{ours.describe(a), theirs.describe(b)}}
	return answer, nil
}

// sides reads with as a test's name if one has it, and else as a recording.
func (q *question) sides(open func(string) (Run, error)) (ours, theirs side, err error) {
	if q.With == "" {
		return ours, theirs, protocol.Errorf(protocol.CodeMissingArg, "compare needs with: another recording, or another test's name")
	}
	ours = side{q.Run, q.tests, q.Run.Name}
	other, notOpened := open(q.With)
	if notOpened == nil {
		theirs = side{Run: other, label: other.Name}
		theirs.tests, err = testsNamed(other, q.Test)
		return ours, theirs, err
	}
	tests, err := testsNamed(q.Run, q.With)
	if err != nil && len(q.Tests) == 0 {
		return ours, theirs, notOpened
	} else if err != nil {
		return ours, theirs, protocol.Errorf(protocol.CodeNotFound, "with is neither a recording nor a test. %v. %v", notOpened, err)
	}
	if ours.tests == nil {
		ours.tests = slices.DeleteFunc(slices.Clone(q.Tests), func(test *recording.Test) bool { return test.Outcome != format.Failed })
	}
	first := slices.IndexFunc(ours.tests, func(test *recording.Test) bool { return test != tests[0] })
	if first < 0 {
		return ours, theirs, protocol.Errorf(protocol.CodeMissingArg, "give test as well, to say which other test %.80q is to be compared with", tests[0].Name)
	}
	ours.tests, ours.label = ours.tests[first:first+1], ours.tests[first].Name
	return ours, side{q.Run, tests[:1], tests[0].Name}, nil
}

// isDecision picks the events that make up a run's path, and isValue those that carry its data.
func isDecision(site *recording.Site) bool {
	return site.Branch != format.NoBranch || site.Kind == format.Enter && !site.Function.Part && site.Function.Outer != nil || site.Kind == format.Throw
}

func isValue(site *recording.Site) bool {
	return site.Kind == format.Assign || site.Kind == format.Return || site.Kind == format.Write || site.Kind == format.Read
}

// events yields a side's events of one sort, thread by thread. Two tests differ in their own code, so that is left out.
func (s side) events(sort func(*recording.Site) bool) iter.Seq[*recording.Event] {
	from := recording.Time(0)
	if len(s.tests) > 0 {
		from = s.tests[0].Start
	}
	return func(yield func(*recording.Event) bool) {
		for _, thread := range s.Threads {
			for e := range s.Forward(thread, from, recording.Never) {
				if e.Site != nil && sort(e.Site) && !e.Site.File.Test && (s.tests == nil || slices.Contains(s.tests, s.TestOf(e.Call))) && !yield(e) {
					return
				}
			}
		}
	}
}

// part returns the first events that differ. One is nil if its side has ended.
func part(ours, theirs side, sort func(*recording.Site) bool) (a, b *recording.Event, agreed int) {
	next, stop := iter.Pull(theirs.events(sort))
	defer stop()
	for a := range ours.events(sort) {
		if b, _ = next(); b == nil || !agree(ours, theirs, a, b) {
			return new(*a), clone(b), agreed
		}
		agreed++
	}
	b, _ = next()
	return nil, clone(b), agreed
}

func clone(e *recording.Event) *recording.Event {
	if e == nil {
		return nil
	}
	return new(*e)
}

func agree(ours, theirs side, a, b *recording.Event) bool {
	x, y := a.Site, b.Site
	// A fix moves lines, so a site is known by its function and its text.
	if x != y && (x.Kind != y.Kind || x.Name != y.Name || x.File.Path != y.File.Path || x.Function.Author.Name != y.Function.Author.Name) {
		return false
	}
	switch v, w := a.Value(0), b.Value(0); {
	case x.Kind == format.Enter, x.Kind == format.Throw:
		return true
	case x.Branch == format.Truthy:
		return expression.IsTruthy(v) == expression.IsTruthy(w)
	case x.Branch == format.Nullish:
		return expression.IsNullish(v) == expression.IsNullish(w)
	default:
		return v.Same(w) || v.IsObject() && w.IsObject() || isNoise(ours, a) && isNoise(theirs, b)
	}
}

// noisy matches the calls whose results differ from run to run.
var noisy = regexp.MustCompile(`(?i)\b(date|now|hrtime|uptime|random\w*|uuid\w*|nanoid|pid|mkdtemp\w*|address|port)\b`)

// isNoise reports whether a value was made from a time, a random number or the like.
func isNoise(s side, e *recording.Event) bool {
	const mostSteps = 50
	tracer := trail.Tracer{Recording: s.Recording}
	queue := []*trail.Step{tracer.At(e)}
	for i := 0; i < len(queue) && i < mostSteps; i++ {
		step := queue[i]
		next := tracer.Back(step)
		if kind := step.Site.Kind; next == nil && (kind == format.Call || kind == format.Read) && noisy.MatchString(step.Site.Name) {
			return true
		}
		for _, in := range append(step.Inputs, trail.Input{Step: next}) {
			if in.Step != nil {
				queue = append(queue, in.Step)
			} else if noisy.MatchString(in.Name) {
				return true
			}
		}
	}
	return false
}

func (s side) describe(e *recording.Event) protocol.PartingSide {
	told := protocol.PartingSide{Run: recording.Brief(s.label, codeRoom)}
	if e == nil {
		told.What = "did nothing more"
		return told
	}
	q := question{Run: s.Run, trail: trail.Tracer{Recording: s.Recording}}
	d, tree := describer{s.Recording, s.TestOf(e.Call)}, callTree{Recording: s.Recording, valueRoom: valueRoom}
	what := fmt.Sprintf("%s was %s", cmp.Or(e.Site.Name, "the value"), s.Preview(e.Value(0), valueRoom))
	if e.Site.Kind == format.Enter {
		what = "called " + tree.signature(e.Call)
	} else {
		what += ", in " + tree.signature(s.Whole(e.Call))
	}
	told.RecalledStep = d.step(e.Moment(), e.Thread, what)
	told.Caller = caller(s.Recording, e.Call)
	inputs := q.trail.Inputs(e.Moment())
	for _, in := range inputs[:min(len(inputs), maxInputs)] {
		told.Inputs = append(told.Inputs, q.wordInput(in))
	}
	return told
}
