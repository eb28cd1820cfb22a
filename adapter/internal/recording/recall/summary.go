package recall

import (
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/suspects"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// maxFailures bounds the failures of a summary.
const maxFailures = 5

// Summarize fills in what a recording says of itself, in about room bytes.
func Summarize(run Run, into *protocol.Recorded, room int) {
	into.Recording, into.Calls = run.Name, 0
	for _, function := range run.Functions {
		if function.Outer != nil {
			into.Calls += function.Calls
		}
	}
	into.Tests, into.Dropped = countTests(run.Tests), dropped(run)
	failures := suspects.Failures(run.Recording)
	into.Suspects = suspects.Rank(run.Recording, failures)
	room -= size(into)
	shown := min(len(failures), maxFailures)
	for i, failure := range failures[:shown] {
		// The first failure gets the most room.
		worded := wordFailure(run.Recording, failure, room/min(shown-i, 2))
		if room -= size(worded); room < 0 && i > 0 {
			break
		}
		into.Failures = append(into.Failures, worded)
	}
	into.MoreFailures = len(failures) - len(into.Failures)
	if len(failures) == 0 && into.Tests == nil {
		q := question{Run: run}
		into.Tree = fitTree(run.Recording, q.roots(), nil, 0, min(room, AnswerBytes/2)).lines
	}
	into.Note = joinNotes(into.Note, run.Damage, staleNote(into))
}

func countTests(tests []*recording.Test) *protocol.TestCounts {
	if len(tests) == 0 {
		return nil
	}
	outcomes := map[format.Outcome]int{}
	for _, test := range tests {
		outcomes[test.Outcome]++
	}
	return &protocol.TestCounts{Passed: outcomes[format.Passed], Failed: outcomes[format.Failed], Unfinished: outcomes[format.Unfinished]}
}

func dropped(run Run) (said []string) {
	const most = 4
	thinned := slices.DeleteFunc(slices.Clone(run.Functions), func(f *recording.Function) bool { return f.Thinned == 0 })
	slices.SortStableFunc(thinned, func(a, b *recording.Function) int { return b.Thinned - a.Thinned })
	for _, f := range thinned[:min(len(thinned), most)] {
		said = append(said, fmt.Sprintf("%d of the %d calls of %s; its first and last are kept", f.Thinned, f.Calls, f.Label()))
	}
	if len(thinned) > most {
		said = append(said, fmt.Sprintf("some calls of %d more functions", len(thinned)-most))
	}
	for _, gap := range run.End.Gaps[:min(len(run.End.Gaps), most)] {
		said = append(said, recording.Brief(gap, 2*codeRoom))
	}
	if len(run.End.Gaps) > most {
		said = append(said, fmt.Sprintf("%d more scripts", len(run.End.Gaps)-most))
	}
	return said
}

func wordFailure(r *recording.Recording, f suspects.Failure, room int) (worded protocol.Failure) {
	if f.Test != nil {
		worded.Test = recording.Brief(f.Test.Name, codeRoom)
	}
	worded.Error = errorText(r, f.Error)
	if expected, got, ok := suspects.Comparison(r, f.Error); ok {
		worded.Expected, worded.Got = r.Preview(expected, valueRoom), r.Preview(got, valueRoom)
	}
	if f.Place.Site != nil {
		worded.At, worded.Code = f.Place.Site.Place(), code(f.Place.Site)
	}
	// The way to the throw, and to where the wrong value was made, is always shown.
	path := map[recording.CallID]bool{}
	for _, id := range []recording.CallID{f.Place.Call, f.Made()} {
		for steps := 0; id != 0 && steps < maxDepth*2; id, steps = r.Call(id).Parent, steps+1 {
			path[r.Whole(id)] = true
		}
	}
	worded.Calls = fitTree(r, f.Calls, path, 0, max(room-size(worded), codeRoom)).lines
	return worded
}

func errorText(r *recording.Recording, thrown recording.Value) string {
	const room = 400
	object := r.Object(thrown)
	if message, has := object.Member("message"); has && message.Kind == format.String {
		name, _ := object.Member("name")
		if name.Kind != format.String {
			name.Text = object.Class
		}
		return recording.Brief(name.Text+": "+strings.Join(strings.Fields(values.WithoutColour(message.Text)), " "), room)
	}
	if !thrown.Known() || thrown.Kind == format.Undefined {
		return "an assertion failed; the output has the runner's message"
	}
	return r.Preview(thrown, room)
}
