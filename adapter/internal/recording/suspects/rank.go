package suspects

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/protocol"
)

// signal is one kind of evidence against a function. They are in the order in which they are told.
type signal int

const (
	// made: the wrong value was made in it.
	made signal = iota
	// threw: the error was thrown in it, or in what it called.
	threw
	// differed: one of its branches or values goes with failure more than reaching that place does.
	differed
	// covered: one of its lines or branches ran mostly in failing tests. called: the same for the function.
	covered
	called
	// carried: the wrong value passed through it.
	carried
	// worded: it shares rare words with the failing test.
	worded
	// first: of the functions that differed most, it did so early. The others may only have been handed its result.
	first
	// large: much of it ran, and a bug has more room there.
	large
	signals
)

// weights are rounded from a fit to real bugs: see docs/recording.md. Each signal counts as a share of its highest score.
var weights = [signals]float64{made: 0.5, threw: 1, differed: 1.5, covered: 0.5, called: 1.5, carried: 1, worded: 1, first: 1, large: 1}

// candidate is a function that ran on the way to a failure, with the callbacks in it.
type candidate struct {
	function *recording.Function
	evidence [signals]evidence
	lines    map[int32]bool
	total    float64
}

type evidence struct {
	score float64
	site  *recording.Site
	// why may be nil.
	why func() string
}

type ranking struct {
	*recording.Recording
	candidates map[*recording.Function]*candidate
}

// add keeps the strongest evidence of each signal, and of equals the first in the text.
func (k *ranking) add(site *recording.Site, kind signal, score float64, why func() string) {
	if site == nil || site.File.Test || score <= 0 {
		return
	}
	function := site.Function.Named()
	c := k.candidates[function]
	if c == nil {
		c = &candidate{function: function, lines: map[int32]bool{}}
		k.candidates[function] = c
	}
	c.lines[site.Line] = true
	if known := c.evidence[kind]; score > known.score || score == known.score && site.Number < known.site.Number {
		c.evidence[kind] = evidence{score, site, why}
	}
}

const maxSuspects = 5

// Rank returns the likeliest functions, best first.
func Rank(r *recording.Recording, failures []Failure) (suspects []protocol.Suspect) {
	if len(failures) == 0 {
		return nil
	}
	k := &ranking{r, map[*recording.Function]*candidate{}}
	k.addSpectrum(newSpectrum(r, failures))
	for _, f := range failures {
		k.addFailure(f)
	}
	k.addWords(failures)
	all := k.sorted()
	for _, c := range all[:min(len(all), maxSuspects)] {
		suspects = append(suspects, c.describe())
	}
	return suspects
}

func (k *ranking) sorted() (all []*candidate) {
	const largeLines = 40
	var highest [signals]float64
	for _, c := range k.candidates {
		c.evidence[large].score = min(math.Log(float64(len(c.lines))), math.Log(largeLines))
		for kind, e := range c.evidence {
			highest[kind] = max(highest[kind], e.score)
		}
		all = append(all, c)
	}
	for _, c := range all {
		for kind, e := range c.evidence {
			if e.score > 0 {
				c.total += weights[kind] * e.score / highest[kind]
			}
		}
	}
	slices.SortFunc(all, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.total, a.total), cmp.Compare(a.function.File.Path, b.function.File.Path), cmp.Compare(a.function.Line, b.function.Line))
	})
	return all
}

func (c *candidate) describe() protocol.Suspect {
	const mostReasons = 2
	suspect := protocol.Suspect{Function: c.function.Label(), File: c.function.File.Path, Line: int(c.function.Line)}
	var why []string
	for kind, e := range c.evidence {
		// That a line ran says no more than that its function did, unless it ran more rarely.
		if e.why == nil || len(why) == mostReasons || signal(kind) == covered && e.score <= c.evidence[called].score {
			continue
		}
		if len(why) == 0 && e.site != nil && e.site.File == c.function.File {
			suspect.Line = int(e.site.Line)
		}
		why = append(why, e.why())
	}
	suspect.Why = strings.Join(why, "; ")
	return suspect
}

// earlierShare is what a fact counts for that was true in a failed test only before its last stretch.
const earlierShare = 0.3

func (t *tally) failures() float64  { return float64(t.failing) + earlierShare*float64(t.earlier) }
func (t *tally) precision() float64 { return t.failures() / (t.failures() + float64(t.passing)) }

func (k *ranking) addSpectrum(s *spectrum) {
	var differences []difference
	for f, t := range s.facts {
		if t.failures() == 0 {
			continue
		}
		site, share := k.Site(f.site), t.failures()/float64(s.all.failing)
		why := func() string {
			if len(k.Tests) == 0 {
				return describeFact(site, f) + " before the error"
			}
			return fmt.Sprintf("%s in %d of %d failing and %d of %d passing tests", describeFact(site, f), t.failing+t.earlier, s.all.failing, t.passingTests, s.all.passingTests)
		}
		// This is the Ochiai coefficient.
		ochiai := math.Sqrt(t.precision() * share)
		if f.class == 0 && site.Kind == format.Enter && site.Function == site.Function.Named() {
			k.add(site, called, ochiai, why)
		}
		if f.class == 0 || f.value == branchValue {
			k.add(site, covered, ochiai, why)
		}
		if f.class != 0 {
			rise := math.Sqrt(max(t.precision()-s.facts[fact{site: f.site}].precision(), 0) * share)
			k.add(site, differed, rise, why)
			differences = append(differences, difference{site, rise, t.first})
		}
	}
	k.addFirst(differences)
}

func describeFact(site *recording.Site, f fact) string {
	name := strings.TrimPrefix(site.Name, "…")
	switch {
	case f.class == 0 && site.Kind == format.Enter && site.Function == site.Function.Named():
		return "ran"
	case f.class == 0:
		return fmt.Sprintf("line %d ran", site.Line)
	case site.Kind == format.Enter && int(f.value) < len(site.Function.Params):
		name = site.Function.Params[f.value].Name
	case f.value == branchValue && site.Branch == format.Nullish:
		return fmt.Sprintf("%s was %s", cmp.Or(name, "a value"), map[class]string{isTrue: "set", isFalse: "null or undefined"}[f.class])
	case f.value == branchValue:
		return fmt.Sprintf("the test %s was %s", cmp.Or(name, fmt.Sprint("on line ", site.Line)), classNames[f.class])
	}
	return fmt.Sprintf("%s was %s", cmp.Or(name, fmt.Sprint("a value on line ", site.Line)), classNames[f.class])
}

// difference is a fact that goes with failure, and when it was first true in a failed test.
type difference struct {
	site  *recording.Site
	score float64
	at    recording.Time
}

func (k *ranking) addFirst(differences []difference) {
	const strong, decay = 0.7, 0.6
	if len(differences) == 0 {
		return
	}
	best := slices.MaxFunc(differences, func(a, b difference) int { return cmp.Compare(a.score, b.score) }).score
	slices.SortFunc(differences, func(a, b difference) int { return cmp.Compare(a.at, b.at) })
	score, seen := 1.0, map[*recording.Function]bool{}
	for _, d := range differences {
		if function := d.site.Function.Named(); d.score > strong*best && d.at != 0 && !seen[function] {
			k.add(d.site, first, score, nil)
			seen[function], score = true, score*decay
		}
	}
}

func (k *ranking) addFailure(f Failure) {
	if origin := f.origin(); origin != nil {
		k.add(origin.Site, made, 1, func() string {
			return fmt.Sprintf("the failure's value, %s, was made at line %d", k.Preview(origin.Value, 40), origin.Site.Line)
		})
	}
	for _, step := range f.Trail {
		k.add(step.Site, carried, 1, func() string { return "the failure's value passed through it" })
	}
	k.add(f.Place.Site, threw, 1, func() string { return fmt.Sprintf("the error was thrown at line %d", f.Place.Site.Line) })
	if f.Place.Site == nil || f.Place.Site.File.Test {
		return
	}
	const callers, decay = 5, 0.7
	for i, id, score := 0, f.Place.Call, 0.5; id != 0 && i < callers; i, id, score = i+1, k.Call(id).Parent, score*decay {
		k.add(k.CalledFrom(id).Site, threw, score, func() string { return "it was on the way to the throw" })
	}
}
