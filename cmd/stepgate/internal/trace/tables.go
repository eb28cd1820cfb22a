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
			out.Note("%s", strings.NewReplacer("max_rows or when", "--max-rows or --when", "max_rows", "--max-rows", "deep also", "--deep also", "give file", "give --file").Replace(report.Message))
		}
	}
	if trigger := traced.Trigger; trigger != nil {
		out.Title("trigger: %s", cmp.Or(trigger.Error, trigger.Value, map[bool]string{true: "clicked"}[trigger.Clicked], "status "+strconv.Itoa(trigger.Status)))
	}
	if traced.Waiting != nil {
		PrintWaiting(out, *traced.Waiting)
	}
	if traced.Note != "" {
		out.Note("%s", traced.Note)
	}
}

func title(probe protocol.Probe) string {
	switch {
	case probe.Function != "":
		return probe.File + "#" + probe.Function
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
	hits := slices.DeleteFunc(append(slices.Clone(report.Rows), report.BeforeOdd, report.Odd), func(row protocol.Row) bool { return row == nil })
	slices.SortStableFunc(hits, func(a, b protocol.Row) int { return numberOf(a) - numberOf(b) })
	hits = slices.CompactFunc(hits, func(a, b protocol.Row) bool { return numberOf(a) == numberOf(b) })
	if probe.Exceptions != "" {
		printExceptions(out, hits)
		return
	}
	var rows [][]string
	var marked []int
	for i, hit := range hits {
		if i > 0 && numberOf(hit) > numberOf(hits[i-1])+1 {
			rows = append(rows, []string{"…"})
		}
		if report.Odd != nil && numberOf(hit) == numberOf(report.Odd) {
			marked = append(marked, len(rows))
		}
		row, last := make([]string, len(hit)), len(hit)-1
		for j, cell := range hit {
			row[j] = show(cell)
		}
		if throw := slices.Index(report.Columns, "throw"); probe.Function != "" && throw > 0 {
			if row[throw] = words(hit[throw]); row[throw] != "" {
				row[throw-1] = ""
			}
		}
		var below []string
		if probe.Writes != "" || probe.Lines {
			below = append(listed(hit[last]), "")
			row[last], below = below[0], below[1:max(len(below)-1, 1)]
		}
		if probe.Writes != "" {
			row[1] = words(hit[1])
		}
		rows = append(rows, row)
		for _, more := range below {
			rows = append(rows, append(make([]string, last), more))
		}
	}
	out.Table(report.Columns, rows, marked...)
}

// printExceptions gives each a table of its own, since one line cannot hold it.
func printExceptions(out *table.Printer, hits []protocol.Row) {
	for _, hit := range hits {
		rows := [][]string{{"at", words(hit[2]) + "  " + words(hit[3])}, {"locals", show(hit[4])}}
		if len(hit) > 6 && words(hit[6]) != "" {
			rows = slices.Insert(rows, 0, []string{"details", words(hit[6])})
		}
		for i, frame := range listed(hit[5]) {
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
		`{"$missed":true}`, "(missed)", `{"$unset":"<unavailable>"}`, "<unavailable>").Replace(string(cell))
}
