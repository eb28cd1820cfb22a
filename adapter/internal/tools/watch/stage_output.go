package watch

import (
	"context"
	"slices"
	"strings"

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

// output returns about maxBytes from the end of what the programs have printed since the stage opened.
func (st *stage) output(ctx context.Context, maxBytes int) string {
	var lines []string
	last := st.r.Registry.Sequence.Last()
	for _, s := range st.sessions {
		var printed []string
		if s.Traits.HasStreams {
			for _, entry := range s.Journal.Output.Between(st.since, last) {
				printed = append(printed, entry.Value.Text)
			}
		} else {
			for _, entry := range s.Journal.Console.Between(st.since, last) {
				printed = append(printed, strings.Split(entry.Value.Text(ctx), "\n")...)
			}
		}
		lines = append(lines, lastLines(ctx, s, printed, maxBytes/len(st.sessions))...)
	}
	return strings.Join(lines, "\n")
}

// lastLines passes over blank lines, and stack frames that are not the project's.
func lastLines(ctx context.Context, s *session.Session, printed []string, maxBytes int) (kept []string) {
	for _, line := range slices.Backward(printed) {
		line = values.WithoutColour(line)
		text := strings.TrimSpace(line)
		isFrame := strings.HasPrefix(text, "at ")
		if text == "" || isFrame && (strings.Contains(text, "node:") || strings.Contains(text, "node_modules")) {
			continue
		}
		if root := s.Root(); root != nil && isFrame {
			line = root.Scripts.MapStack(ctx, line)
		}
		line = values.Truncate(line, maxOutputLineChars)
		if maxBytes -= len(line) + len(`\n`); maxBytes < 0 {
			kept = append(kept, "… (earlier lines left out)")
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
