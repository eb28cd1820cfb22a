package probes

import (
	"cmp"
	"slices"
	"strings"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/failures"
	"stepgate/adapter/internal/probes/table"
)

// outcomeColumn says that a throw failed a test or ended the program.
const outcomeColumn = "#outcome"

const (
	// maxListedThrows bounds the throws that are kept to choose rows from.
	maxListedThrows = 1000
	// maxSuspects bounds those that lead a table where the output does not tell which is to blame.
	maxSuspects = 5
)

// tally is the throws at one place.
type tally struct {
	first *throw
	count int
}

// list keeps a throw that got a row. The ones that were caught at a known place are the first to go. It needs Run.mu.
func (p *exceptionProbe) list(seen *throw) {
	if p.places[seen.at] == nil {
		p.places[seen.at] = &tally{first: seen}
	}
	p.places[seen.at].count++
	if len(p.listed) >= maxListedThrows {
		spare := func(old *throw) bool { return p.places[old.at].first != old && !old.fatal }
		at := slices.IndexFunc(p.listed, func(old *throw) bool { return spare(old) && !old.escapes })
		if at < 0 {
			at = max(slices.IndexFunc(p.listed, spare), 0)
		}
		p.listed = slices.Delete(p.listed, at, at+1)
	}
	p.listed = append(p.listed, seen)
}

// Blame finds the throws of a stopped run that are behind a program's failures.
// A failure without a test is the program's own, and has its last output.
func (r *Run) Blame(s *engine.Session, find func() []failures.Failure) {
	if !slices.ContainsFunc(r.probes, func(p *probe) bool { return p.Exceptions != "" }) {
		return
	}
	failed := find()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.probes {
		// One throw alone needs no ranking.
		if exceptions, ok := p.listener.(*exceptionProbe); ok && p.table.Hits > 1 {
			blame(slices.DeleteFunc(slices.Clone(exceptions.listed), func(seen *throw) bool { return seen.target.Session != s }), failed)
		}
	}
}

func blame(throws []*throw, failed []failures.Failure) {
	ended := false
	for _, seen := range throws {
		if seen.fatal && seen.target.Process {
			seen.outcome, ended = "ended the program", true
		}
	}
	for _, failure := range failed {
		switch {
		case failure.Test != "":
			if seen := likeliest(throws, failure); seen != nil && seen.outcome == "" {
				seen.outcome = "failed the test " + failure.Test
			}
		case ended:
		case len(failure.Lines) > 0:
			// The program has caught the error, printed it and given up. The latest fits that best.
			slices.Reverse(throws)
			if seen := likeliest(throws, failure); seen != nil {
				seen.outcome = "was printed last, before the program failed"
				break
			}
			slices.Reverse(throws)
			fallthrough
		default:
			suspects := slices.DeleteFunc(slices.Clone(throws), func(seen *throw) bool { return !seen.escapes })
			for _, seen := range suspects[:min(len(suspects), maxSuspects)] {
				seen.outcome = "may have failed the run: it passed no try"
			}
		}
	}
}

// likeliest returns the throw whose message a failure has, or nil. Of several it prefers one that
// passed no try, then one with more of its stack in the report, then one that is not blamed yet.
func likeliest(throws []*throw, failure failures.Failure) (best *throw) {
	var bestScore []int
	told := map[string]bool{}
	for _, seen := range throws {
		if _, asked := told[seen.message]; !asked {
			told[seen.message] = failure.Tells(seen.message)
		}
		if !told[seen.message] {
			continue
		}
		named := len(slices.DeleteFunc(slices.Clone(seen.stack), func(frame string) bool {
			return !failure.Names(frame[strings.LastIndexByte(frame, ' ')+1:])
		}))
		score := []int{oneIf(seen.escapes), named, oneIf(seen.outcome == "")}
		if (named > 0 || seen.escapes && seen.message != "") && slices.Compare(score, bestScore) > 0 {
			best, bestScore = seen, score
		}
	}
	return best
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// summarise puts the throws that are to blame first, and then one of each place, the rarest first. It needs Run.mu.
func (p *exceptionProbe) summarise() {
	digest := table.Digest{By: "at its place", Spare: []string{"source", "locals", "stack"}}
	left := map[string]int{}
	for at, place := range p.places {
		left[at] = place.count
	}
	for _, seen := range p.listed {
		if seen.outcome != "" {
			seen.row.Cells[outcomeColumn] = table.Text(seen.outcome)
			digest.Groups = append(digest.Groups, table.Group{Row: seen.row, Count: 1})
			left[seen.at]--
		}
	}
	digest.Pinned = len(digest.Groups)
	for _, seen := range p.listed {
		if seen.outcome == "" && left[seen.at] > 0 {
			digest.Groups, left[seen.at] = append(digest.Groups, table.Group{Row: seen.row, Count: left[seen.at]}), 0
		}
	}
	slices.SortStableFunc(digest.Groups[digest.Pinned:], func(a, b table.Group) int { return cmp.Compare(a.Count, b.Count) })
	p.table.Summarise(digest)
}
