package watch

import (
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/failures"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
)

// note tells of the pauses that the stage met, and of processes that it could not watch.
func (st *stage) note() string {
	var notes []string
	if st.resumed.Load() > 0 {
		notes = append(notes, "the program paused at a breakpoint or a debugger statement, and was resumed")
	}
	for _, s := range st.sessions {
		if s.Pause() != nil && s.SharedBeyond(st.r.Client) {
			notes = append(notes, s.ID+" is paused for another client, and was left so")
		}
		if s.OpenDialog() != nil {
			notes = append(notes, "a dialog blocks the page")
		}
		if why := s.Undebugged(); why != "" {
			notes = append(notes, why)
		}
	}
	return strings.Join(notes, "; ")
}

// maxOutputLineChars keeps one long line from crowding out the others.
const maxOutputLineChars = 200

// printed returns the lines that a program has printed since the stage opened, without colour.
// The second result has one stream after the other, so that neither interrupts a report on the other.
func (st *stage) printed(ctx context.Context, s *session.Session) (lines, byStream []string) {
	last := st.r.Registry.Sequence.Last()
	if !s.Traits.HasStreams {
		for _, entry := range s.Journal.Console.Between(st.since, last) {
			// A runtime that is attached to repeats what it has logged before.
			if st.fresh() || !entry.Time.Before(st.opened) {
				lines = append(lines, strings.Split(values.WithoutColour(entry.Value.Text(ctx)), "\n")...)
			}
		}
		return lines, lines
	}
	streams := map[string][]string{}
	for _, entry := range s.Journal.Output.Between(st.since, last) {
		line := strings.TrimSuffix(values.WithoutColour(entry.Value.Text), "\r")
		lines, streams[entry.Value.Stream] = append(lines, line), append(streams[entry.Value.Stream], line)
	}
	return lines, slices.Concat(streams["stdout"], streams["stderr"])
}

// failuresBytes is the least room for the output of a run in which tests failed.
const failuresBytes = 1000

// output returns about maxBytes from the end of what the programs have printed since
// the stage opened. Where that would cut the report of a test run, it gives the failures.
func (st *stage) output(ctx context.Context, maxBytes int) string {
	var lines []string
	for _, s := range st.sessions {
		printed, byStream := st.printed(ctx, s)
		kept := lastLines(ctx, s, printed, maxBytes/len(st.sessions))
		if len(kept) > 0 && kept[0] == earlierLeftOut {
			if failed, tally := failures.Find(byStream); len(failed) > 0 {
				kept = []string{failures.Summary(failed, tally, max(maxBytes, failuresBytes), func(frame string) string { return mapFrame(ctx, s, frame) })}
			}
		}
		lines = append(lines, kept...)
	}
	return strings.Join(lines, "\n")
}

// failuresOf returns the tests that failed in a program. If it failed without any, there is one without a name, with its last lines.
func (st *stage) failuresOf(ctx context.Context, s *session.Session) []failures.Failure {
	const lastWords = 60
	printed, byStream := st.printed(ctx, s)
	failed, _ := failures.Find(byStream)
	if end := s.Ended(); len(failed) == 0 && end != nil && end.ExitCode != nil && *end.ExitCode != 0 {
		return []failures.Failure{{Lines: printed[max(len(printed)-lastWords, 0):]}}
	}
	return failed
}

func mapFrame(ctx context.Context, s *session.Session, frame string) string {
	if root := s.Root(); root != nil {
		return root.Scripts.MapStack(ctx, frame)
	}
	return frame
}

const earlierLeftOut = "… (earlier lines left out)"

// lastLines passes over blank lines, and stack frames that are not the project's.
func lastLines(ctx context.Context, s *session.Session, printed []string, maxBytes int) (kept []string) {
	for _, line := range slices.Backward(printed) {
		text := strings.TrimSpace(line)
		isFrame := strings.HasPrefix(text, "at ")
		if text == "" || isFrame && (strings.Contains(text, "node:") || strings.Contains(text, "node_modules")) {
			continue
		}
		if isFrame {
			line = mapFrame(ctx, s, line)
		}
		line = values.Truncate(line, maxOutputLineChars)
		if maxBytes -= len(line) + len(`\n`); maxBytes < 0 {
			kept = append(kept, earlierLeftOut)
			break
		}
		kept = append(kept, line)
	}
	slices.Reverse(kept)
	return kept
}

// terminalBytes is the room in an answer that is printed for a person, who pays for no bytes.
const terminalBytes = 1 << 20

// answerBytes returns the room for the request's answer.
func (st *stage) answerBytes() int {
	if st.r.Registry.Options.Terminal != nil {
		return terminalBytes
	}
	return journal.AnswerBytes
}
