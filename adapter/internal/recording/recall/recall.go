// Package recall answers questions about a recording, and sums one up. It does no I/O.
package recall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/trail"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
	"stepgate/sourcemaps"
)

// AnswerBytes is what an answer aims to stay under.
const AnswerBytes = 4000

// Run is a recording, and what clients call it.
type Run struct {
	*recording.Recording
	Name string
}

// question is one request about a run.
type question struct {
	Run
	protocol.RecallArgs
	trail trail.Tracer
	// tests is nil unless the question is about some of them.
	tests []*recording.Test
	// room is the size to aim for, in bytes.
	room  int
	notes []string
}

// Ask answers in about room bytes. open finds the other recording of a comparison.
func Ask(run Run, args protocol.RecallArgs, room int, open func(name string) (Run, error)) (answer protocol.Recalled, err error) {
	q := &question{Run: run, RecallArgs: args, trail: trail.Tracer{Recording: run.Recording}, room: room}
	if min(args.Line, args.Hit, args.Under, args.Depth) < 0 {
		return answer, protocol.Errorf(protocol.CodeInvalidArg, "line, hit, under and depth count from 1")
	}
	if q.tests, err = testsNamed(run, args.Test); err != nil {
		return answer, err
	}
	switch args.Ask {
	case protocol.AskCalls:
		answer, err = q.calls()
	case protocol.AskLine:
		answer, err = q.line()
	case protocol.AskOrigin:
		answer, err = q.origin()
	case protocol.AskChanges:
		answer, err = q.changes()
	case protocol.AskCompare:
		answer, err = q.compare(open)
	default:
		err = protocol.Errorf(protocol.CodeInvalidArg, "ask must be calls, line, origin, changes or compare, not %.40q", args.Ask)
	}
	if len(run.End.Thinned) > 0 {
		q.note("the recording passed its size, and lacks some calls of the functions that ran most often")
	}
	answer.Recording, answer.Note = run.Name, joinNotes(append(q.notes, run.Damage, staleNote(answer))...)
	return answer, err
}

func (q *question) note(format string, args ...any) {
	q.notes = append(q.notes, fmt.Sprintf(format, args...))
}

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}

// staleNote explains the mark, if an answer has it.
func staleNote(answer any) string {
	encoded, _ := wire.Encode(answer)
	if text := string(encoded); strings.Contains(text, recording.StaleMark+" {") || strings.Contains(text, recording.StaleMark+" [") {
		return "an object marked " + recording.StaleMark + " is shown as it was last read"
	}
	return ""
}

// size returns the bytes that a part of an answer takes.
func size(part any) int {
	encoded, _ := wire.Encode(part)
	return len(encoded) + len(",")
}

// ends keeps the first and the last of a list within room bytes, and counts the others. It always keeps the two outermost.
func ends[T any](list []T, room int) (kept []T, omitted int) {
	head, tail := 0, len(list)
	for head < tail {
		next := head
		if len(list)-tail < head {
			next = tail - 1
		}
		if room -= size(list[next]); room < 0 && head > 0 && tail < len(list) {
			break
		}
		if next == head {
			head++
		} else {
			tail--
		}
	}
	return slices.Concat(list[:head], list[tail:]), tail - head
}

// testsNamed prefers a test with just that name to those whose names contain it.
func testsNamed(run Run, name string) ([]*recording.Test, error) {
	if name == "" {
		return nil, nil
	}
	// Runners join a test's name to its groups' in their own ways.
	plain := func(text string) string {
		return strings.ToLower(strings.Join(strings.Fields(strings.NewReplacer(" > ", " ", " › ", " ").Replace(text)), " "))
	}
	var found, exact []*recording.Test
	var names []string
	for _, test := range run.Tests {
		if names = append(names, test.Name); strings.Contains(plain(test.Name), plain(name)) {
			found = append(found, test)
		}
		if test.Name == name {
			exact = append(exact, test)
		}
	}
	switch {
	case len(exact) > 0:
		return exact, nil
	case len(found) > 0:
		return found, nil
	case len(names) == 0:
		return nil, protocol.Errorf(protocol.CodeNotFound, "no test ran in recording %s. Leave test out", run.Name)
	}
	return nil, protocol.Errorf(protocol.CodeNotFound, "no test's name in recording %s contains %.80q. It has %s", run.Name, name, someOf(names))
}

func someOf(names []string) string {
	const most = 8
	listed := make([]string, 0, most)
	for _, name := range names[:min(len(names), most)] {
		listed = append(listed, recording.Brief(name, 80))
	}
	if len(names) > most {
		listed = append(listed, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(listed, ", ")
}

// covers reports whether a call ran in the tests that the question is about.
func (q *question) covers(call recording.CallID) bool {
	return q.tests == nil || slices.Contains(q.tests, q.TestOf(call))
}

func (q *question) file() (*recording.File, error) {
	if q.File == "" {
		return nil, protocol.Errorf(protocol.CodeMissingArg, "%s needs file and line", q.Ask)
	}
	found := q.FindFile(q.File)
	paths := func(files []*recording.File) (paths []string) {
		for _, file := range files {
			paths = append(paths, file.Path)
		}
		return paths
	}
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		known := paths(q.Files)
		if near := sourcemaps.Nearest(q.File, known, 3); len(near) > 0 {
			known = near
		}
		return nil, protocol.Errorf(protocol.CodeNoSource, "%.200q is not in recording %s: it was not loaded, or is a dependency's, which include adds. The recording has %s", q.File, q.Run.Name, cmp.Or(someOf(known), "no file"))
	}
	return nil, protocol.Errorf(protocol.CodeAmbiguousFile, "%.200q fits %s. Give more of its path", q.File, someOf(paths(found)))
}

func parse(argument, text string) (*expression.Expression, error) {
	parsed, err := expression.Parse(text)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeInvalidCondition, "%s: %v", argument, err)
	}
	return parsed, nil
}

// codeRoom bounds a line of source in an answer, and valueRoom a value.
const codeRoom, valueRoom = 160, 200

func code(site *recording.Site) string {
	return recording.Brief(strings.TrimSpace(site.File.Line(site.Line)), codeRoom)
}

// describer words steps, and says the test only where that changes.
type describer struct {
	*recording.Recording
	test *recording.Test
}

func (d *describer) step(m recording.Moment, thread *recording.Thread, what string) protocol.RecalledStep {
	step := protocol.RecalledStep{At: m.Site.Place(), In: m.Site.Function.Label(), What: what, Code: code(m.Site)}
	if thread != nil && slices.ContainsFunc(d.Threads, func(other *recording.Thread) bool { return other.Side != thread.Side }) {
		step.Side = thread.Side
	}
	if test := d.TestOf(m.Call); test != d.test {
		if step.Test, d.test = "(outside any test)", test; test != nil {
			step.Test = recording.Brief(test.Name, codeRoom)
		}
	}
	return step
}

// caller returns the function and the place from which a call was made, or "".
func caller(r *recording.Recording, call recording.CallID) string {
	if call = r.Whole(call); call == 0 {
		return ""
	}
	from := r.CalledFrom(call)
	switch {
	case from.Site == nil:
		return ""
	case r.Call(call).Later:
		return "later, for " + from.Site.Function.Label()
	}
	return from.Site.Function.Label() + " at " + from.Site.Place()
}
