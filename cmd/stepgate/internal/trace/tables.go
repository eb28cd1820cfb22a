package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/table"
)

func printTraced(out *table.Printer, probes []protocol.Probe, traced protocol.Traced) {
	if traced.Crash != "" {
		out.Title("%s", traced.Crash)
	}
	if traced.Stuck != "" {
		out.Title("%s", traced.Stuck)
	}
	for i, report := range traced.Probes {
		count := fmt.Sprintf("%d hit%s", report.Hits, map[bool]string{false: "s"}[report.Hits == 1])
		if report.Missed != nil {
			count += " seen (" + report.Missed.How + ")"
		}
		out.Title("%s: %s", title(probes[i]), count)
		if len(report.Rows) > 0 {
			printRows(out, probes[i], report)
		}
		for _, change := range report.Unseen {
			out.Note("%s was %s: %s", change.Path, change.Change, cmp.Or(show(change.New), show(change.Old)))
		}
		if report.Message != "" {
			out.Note("%s", strings.NewReplacer("max_rows or when", "--max-rows or --when", "max_rows", "--max-rows", "deep also", "--deep also", "give file, and line", "give --file, and --line").Replace(report.Message))
		}
	}
	if trigger := traced.Trigger; trigger != nil {
		out.Title("trigger: %s", outcome(trigger))
		for _, request := range trigger.Requests {
			out.Note("%s", request)
		}
	}
	if traced.Waiting != nil {
		PrintWaiting(out, *traced.Waiting)
	}
	if traced.Note != "" {
		out.Note("%s", traced.Note)
	}
}

func outcome(trigger *protocol.Triggered) string {
	switch {
	case trigger.Error != "" || trigger.Value != "":
		return cmp.Or(trigger.Error, trigger.Value)
	case trigger.Steps > 0:
		return fmt.Sprintf("%d step%s done", trigger.Steps, map[bool]string{false: "s"}[trigger.Steps == 1])
	case trigger.Clicked:
		return "clicked"
	}
	return "status " + strconv.Itoa(trigger.Status)
}

func title(probe protocol.Probe) string {
	switch {
	case probe.Function != "":
		return probe.File + "#" + probe.Function
	case probe.Requests:
		return "requests"
	case probe.Exceptions != "":
		return "exceptions (" + probe.Exceptions + ")"
	case probe.Writes != "":
		return "writes to " + probe.Writes
	}
	return probe.File + ":" + strconv.Itoa(probe.Line)
}

func numberOf(row protocol.Row) int {
	number, _ := strconv.Atoi(string(row[0]))
	return number
}

// printRows puts the odd rows in their places, and gives each frame or line of a hit a line of its own.
func printRows(out *table.Printer, probe protocol.Probe, report protocol.ProbeReport) {
	if probe.Exceptions != "" {
		printExceptions(out, report.Columns, report.Rows)
		return
	}
	hits := slices.DeleteFunc(append(slices.Clone(report.Rows), report.BeforeOdd, report.Odd), func(row protocol.Row) bool { return row == nil })
	slices.SortStableFunc(hits, func(a, b protocol.Row) int { return numberOf(a) - numberOf(b) })
	hits = slices.CompactFunc(hits, func(a, b protocol.Row) bool { return numberOf(a) == numberOf(b) })
	var rows [][]string
	var marked []int
	for i, hit := range hits {
		if i > 0 && numberOf(hit) > numberOf(hits[i-1])+1 {
			rows = append(rows, []string{"…"})
		}
		if report.Odd != nil && numberOf(hit) == numberOf(report.Odd) {
			marked = append(marked, len(rows))
		}
		rows = append(rows, linesOf(probe, report.Columns, hit)...)
	}
	out.Table(report.Columns, rows, marked...)
}

// PrintPasses prints the rows of a line.
func PrintPasses(out *table.Printer, columns []string, rows []protocol.Row) {
	printRows(out, protocol.Probe{}, protocol.ProbeReport{Columns: columns, Rows: rows})
}

// ownWords are the columns that hold text of ours, which has no quotes, or null for nothing.
var ownWords = []string{"throw", "in", "by", "caller", "side"}

// lastNamed returns the index of one of our columns, which follow any variable of the same name, or -1.
func lastNamed(columns []string, name string) int {
	if at := slices.Index(columns, "#"+name); at >= 0 {
		return at
	}
	return slices.Index(columns, name)
}

// linesOf returns the lines of one hit in a table.
func linesOf(probe protocol.Probe, columns []string, hit protocol.Row) [][]string {
	row := make([]string, len(hit))
	for i, cell := range hit {
		if row[i] = show(cell); probe.Requests && (cell[0] == '"' || row[i] == "null") {
			row[i] = words(cell)
		}
	}
	for _, name := range ownWords {
		if at := lastNamed(columns, name); at >= 0 && (hit[at][0] == '"' || row[at] == "null") {
			row[at] = words(hit[at])
		}
	}
	if throw := slices.Index(columns, "throw"); probe.Function != "" && throw > 0 && row[throw] != "" {
		row[throw-1] = ""
	}
	list := -1
	if probe.Writes != "" {
		row[1], list = words(hit[1]), slices.Index(columns, "stack")
	} else if probe.Lines {
		list = slices.Index(columns, "lines")
	}
	lines := [][]string{row}
	if list < 0 {
		return lines
	}
	row[list] = ""
	for i, item := range listed(hit[list]) {
		if i > 0 {
			lines = append(lines, make([]string, len(hit)))
		}
		lines[i][list] = item
	}
	return lines
}

// printExceptions gives each a table of its own, since one line cannot hold it.
func printExceptions(out *table.Printer, columns []string, hits []protocol.Row) {
	const stack = 5
	for _, hit := range hits {
		var rows [][]string
		for i := stack + 1; i < len(hit); i++ {
			if string(hit[i]) != "null" {
				rows = append(rows, []string{columns[i], cmp.Or(words(hit[i]), show(hit[i]))})
			}
		}
		rows = append(rows, []string{"at", words(hit[2]) + "  " + words(hit[3])})
		if string(hit[4]) != "null" {
			rows = append(rows, []string{"locals", show(hit[4])})
		}
		for i, frame := range listed(hit[stack]) {
			rows = append(rows, []string{map[bool]string{true: "stack"}[i == 0], frame})
		}
		out.Table([]string{"#" + string(hit[0]), strings.Join(strings.Fields(words(hit[1])), " ")}, rows)
	}
}

// words returns a cell that holds text of ours without its quotes, and "" for null.
func words(cell json.RawMessage) (text string) {
	_ = json.Unmarshal(cell, &text)
	return text
}

// listed returns the frames of a stack, or the steps of a call.
func listed(cell json.RawMessage) (lines []string) {
	var items []json.RawMessage
	_ = json.Unmarshal(cell, &items)
	for _, item := range items {
		var step []json.RawMessage
		if json.Unmarshal(item, &step) == nil && len(step) == 2 {
			lines = append(lines, fmt.Sprintf("%s %s", step[0], show(step[1])))
		} else {
			lines = append(lines, cmp.Or(words(item), show(item)))
		}
	}
	return lines
}

// show writes a value as JavaScript would, where JSON had to tag it.
func show(cell json.RawMessage) string {
	var tagged map[string]json.RawMessage
	if json.Unmarshal(cell, &tagged) == nil && len(tagged) == 1 {
		for _, tag := range []string{"$cut", "$number", "$bigint", "$symbol", "$date"} {
			if text := words(tagged[tag]); text != "" {
				return text
			}
		}
		if remark := cmp.Or(words(tagged["$threw"]), words(tagged["$note"])); remark != "" {
			return "(" + remark + ")"
		}
	}
	return strings.NewReplacer(`{"$undefined":true}`, "undefined", `{"$pending":true}`, "(pending)", `{"$unseen":true}`, "(unseen)", `{"$same":true}`, "(same)",
		`{"$missed":true}`, "(missed)", `{"$unknown":true}`, "(not kept)", `{"$unset":"<unavailable>"}`, "<unavailable>").Replace(string(cell))
}
