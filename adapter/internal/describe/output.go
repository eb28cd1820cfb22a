package describe

import (
	"context"
	"strings"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// MaxLogTextChars bounds the text of a console entry in a list.
const MaxLogTextChars = 1000

// Hit returns a logpoint's hit with its values.
func Hit(entry journal.Entry[engine.Hit]) protocol.Hit {
	hit := entry.Value
	described := protocol.Hit{
		Stamp: entry.Stamp(), BreakpointID: BreakpointID(hit.Breakpoint), SessionID: hit.Target.ID(),
		File: hit.Target.Session.Project.Display(hit.Breakpoint.File), Line: hit.Line + 1, Message: hit.Message(),
	}
	described.Vars, described.Errors = hit.Vars()
	return described
}

// Thrown returns an evaluation's error with the program's own frames below it.
func Thrown(ctx context.Context, t *engine.Target, thrown *values.Thrown) string {
	lines := []string{strings.TrimSuffix(thrown.Message+" "+thrown.Details, " ")}
	for line := range strings.Lines(t.Scripts.MapStack(ctx, thrown.Stack)) {
		if strings.HasPrefix(line, "    at ") && !strings.Contains(line, "node:") {
			lines = append(lines, strings.TrimRight(line, "\n"))
		}
	}
	return values.Truncate(strings.Join(lines, "\n"), maxStackTextChars)
}

const (
	failureOutputLines = 30
	failureOutputChars = 4000
)

// LastOutput returns a sentence, after a space, with the end of what a program printed. It is for a launch that failed.
func LastOutput(s *session.Session) string {
	var lines []string
	for _, entry := range s.Journal.Output.Between(0, s.Registry.Sequence.Last()) {
		lines = append(lines, policy.RedactText(entry.Value.Text))
	}
	if len(lines) == 0 && s.Output == session.ConsoleOnly {
		return " Anything that it printed is in the terminal."
	} else if len(lines) == 0 {
		return " It printed nothing."
	}
	return " Its output:\n" + values.Truncate(strings.Join(lines[max(len(lines)-failureOutputLines, 0):], "\n"), failureOutputChars)
}
