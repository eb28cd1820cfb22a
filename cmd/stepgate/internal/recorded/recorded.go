// Package recorded prints a recording's summary, and the answers to questions about one, for a person to read.
package recorded

import (
	"fmt"
	"strconv"
	"strings"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/table"
	"stepgate/cmd/stepgate/internal/trace"
)

func counted(count int, one, several string) string {
	if count == 1 {
		return "1 " + one
	}
	return strconv.Itoa(count) + " " + several
}

// PrintSummary prints what record returns.
func PrintSummary(out *table.Printer, summary protocol.Recorded) {
	facts := []string{"recorded " + counted(summary.Calls, "call", "calls")}
	if tests := summary.Tests; tests != nil {
		facts = append(facts, fmt.Sprintf("%s passed, %d failed", counted(tests.Passed, "test", "tests"), tests.Failed))
		if tests.Unfinished > 0 {
			facts = append(facts, fmt.Sprintf("%d unfinished", tests.Unfinished))
		}
	}
	if summary.Ended == protocol.EndedTimeout {
		facts = append(facts, "stopped by --for")
	}
	out.Title("%s", strings.Join(facts, "; "))
	// Only a page has any: a command's went to the terminal.
	for line := range strings.Lines(summary.Output) {
		out.Note("%s", strings.TrimSuffix(line, "\n"))
	}
	printLines(out, summary.Tree)
	for _, failure := range summary.Failures {
		printFailure(out, failure)
	}
	if summary.MoreFailures > 0 {
		out.Title("and %s", counted(summary.MoreFailures, "more failure", "more failures"))
	}
	if len(summary.Suspects) > 0 {
		out.Title("suspects")
	}
	for i, suspect := range summary.Suspects {
		out.Text("%d. %s  %s:%d", i+1, suspect.Function, suspect.File, suspect.Line)
		out.Note("   %s", suspect.Why)
	}
	if summary.Waiting != nil {
		trace.PrintWaiting(out, *summary.Waiting)
	}
	out.Text("")
	for _, dropped := range summary.Dropped {
		out.Note("not kept: %s", dropped)
	}
	printNotes(out, summary.Crash, summary.Note)
	if summary.Path == "" {
		out.Note("To ask it questions, record with --save FILE, and see stepgate recall --help")
	} else {
		out.Note("Saved. Ask it with stepgate recall --recording %s", summary.Path)
	}
}

func printFailure(out *table.Printer, failure protocol.Failure) {
	if failure.Test == "" {
		out.Title("uncaught error")
	} else {
		out.Title("failed: %s", failure.Test)
	}
	out.Text("%s", failure.Error)
	if failure.Expected != "" || failure.Got != "" {
		out.Text("  expected  %s", failure.Expected)
		out.Text("  got       %s", failure.Got)
	}
	if failure.At != "" {
		out.Text("  at        %s  %s", failure.At, failure.Code)
	}
	if len(failure.Calls) > 0 {
		out.Text("")
	}
	printLines(out, failure.Calls)
}

func printNotes(out *table.Printer, notes ...string) {
	for _, note := range notes {
		if note != "" {
			out.Note("%s", note)
		}
	}
}

// printLines draws a tree whose lines are indented by their depth.
func printLines(out *table.Printer, lines []string) {
	for _, line := range branches(lines) {
		out.Text("%s", line)
	}
}

// branches turns indentation into lines that join each call to its caller.
func branches(lines []string) []string {
	indent := func(i int) int { return len(lines[i]) - len(strings.TrimLeft(lines[i], " ")) }
	type level struct {
		indent int
		// below goes before the lines under it.
		below string
	}
	var open []level
	drawn := make([]string, len(lines))
	for i, line := range lines {
		for len(open) > 0 && open[len(open)-1].indent >= indent(i) {
			open = open[:len(open)-1]
		}
		own, below := "", ""
		if len(open) > 0 {
			parent, next := open[len(open)-1], i+1
			for next < len(lines) && indent(next) > indent(i) {
				next++
			}
			if own, below = parent.below+"└─ ", parent.below+"   "; next < len(lines) && indent(next) > parent.indent {
				own, below = parent.below+"├─ ", parent.below+"│  "
			}
		}
		drawn[i], open = own+line[indent(i):], append(open, level{indent(i), below})
	}
	return drawn
}

// PrintAnswer prints what recall returns.
func PrintAnswer(out *table.Printer, asked protocol.RecallArgs, answer protocol.Recalled) {
	place := fmt.Sprintf("%s:%d", asked.File, asked.Line)
	switch asked.Ask {
	case protocol.AskCalls:
		if answer.Matched != nil {
			out.Title("%s", counted(*answer.Matched, "call", "calls"))
		}
		printLines(out, answer.Tree)
		if len(answer.Order) > 0 {
			out.Title("in this order")
		}
		for _, line := range answer.Order {
			out.Text("%s", line)
		}
	case protocol.AskLine:
		if answer.Hits != nil {
			out.Title("%s: %s", place, counted(*answer.Hits, "pass", "passes"))
		}
		if len(answer.Rows) > 0 {
			trace.PrintPasses(out, answer.Columns, answer.Rows)
		}
	case protocol.AskCompare:
		if parting := answer.Parting; parting != nil {
			out.Title("the runs part after %s", counted(parting.Agreed, "branch or call", "branches and calls"))
			for _, side := range parting.Sides {
				out.Title("%s", side.Run)
				printStep(out, side.RecalledStep)
			}
		}
	default:
		if answer.Hits != nil && *answer.Hits > 1 {
			place += fmt.Sprintf(", pass %d of %d", answer.Hit, *answer.Hits)
		}
		out.Title("%s = %s at %s", asked.Name, answer.Value, place)
		for _, steps := range [][]protocol.RecalledStep{answer.Steps, answer.Changes} {
			for _, step := range steps {
				printStep(out, step)
			}
		}
	}
	if answer.Omitted > 0 {
		out.Note("%d between the first and the last are left out", answer.Omitted)
	}
	printNotes(out, answer.Note)
}

func printStep(out *table.Printer, step protocol.RecalledStep) {
	if step.At == "" {
		out.Text("%s", step.What)
	} else {
		out.Text("%s  %s: %s", step.At, step.In, step.What)
	}
	details := [][2]string{{"", step.Code}}
	for _, input := range step.Inputs {
		details = append(details, [2]string{"with ", input})
	}
	for _, detail := range append(details, [][2]string{{"called by ", step.Caller}, {"side: ", step.Side}, {"test: ", step.Test}, {"inferred: ", step.Inferred}}...) {
		if detail[1] != "" {
			out.Note("    %s%s", detail[0], detail[1])
		}
	}
}
