package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/table"
	"stepgate/cmd/stepgate/internal/trace"
)

func printProfile(out *table.Printer, kind protocol.ProfileKind, result protocol.ProfileResult) {
	if result.Crash != "" {
		out.Title("%s", result.Crash)
	}
	var rows [][]string
	header := []string{"CALLS", "FUNCTION", "PLACE"}
	for _, entry := range result.Top {
		place := placeOf(entry.File, entry.Line)
		switch kind {
		case protocol.ProfileCPU, protocol.ProfileLoad:
			header = []string{"SELF", "TOTAL", "FUNCTION", "PLACE", "MOSTLY IN", "CALLER"}
			if entry.HotLine > 0 {
				entry.MostlyIn = "line " + strconv.Itoa(entry.HotLine)
			}
			rows = append(rows, []string{fmt.Sprintf("%.1f ms", entry.SelfMS), fmt.Sprintf("%.1f ms", max(entry.TotalMS, entry.SelfMS)), entry.Function, place, entry.MostlyIn, entry.Caller})
		case protocol.ProfileMemory:
			header = []string{"ALIVE", "ALLOCATED BY", "PLACE", "MOSTLY IN", "CALLER"}
			rows = append(rows, []string{sizeOf(entry.Bytes), entry.Function, place, entry.MostlyIn, entry.Caller})
		case protocol.ProfileCoverage:
			rows = append(rows, []string{strconv.FormatInt(entry.Calls, 10), entry.Function, place})
		}
	}
	switch kind {
	case protocol.ProfileCPU:
		out.Title("%.1f ms of JavaScript in %d ms", result.BusyMS, result.DurationMS)
	case protocol.ProfileLoad:
		printLoad(out, result.PageLoad)
		out.Title("%.1f ms of JavaScript in long tasks", result.BusyMS)
	case protocol.ProfileMemory:
		out.Title("%s allocated in %d ms is still alive", sizeOf(result.AliveBytes), result.DurationMS)
	case protocol.ProfileCoverage:
		out.Title("functions that ran in %d ms", result.DurationMS)
	}
	if len(rows) > 0 {
		out.Table(header, rows)
	}
	if result.Waiting != nil {
		trace.PrintWaiting(out, *result.Waiting)
	}
	printHolders(out, result.Held)
	printLines(out, result)
	if trigger := result.Trigger; trigger != nil && trigger.Status != 0 {
		out.Note("the last request got status %d in %d ms", trigger.Status, trigger.MS)
	}
	if result.Path != "" {
		out.Note("saved %s", result.Path)
	}
	if result.Note != "" {
		out.Note("%s", strings.NewReplacer("raise limit", "raise --limit", "a higher limit", "a higher --limit", "give file", "name a file").Replace(result.Note))
	}
}

// printLoad takes nil for a page that could not be read.
func printLoad(out *table.Printer, load *protocol.PageLoad) {
	if load == nil {
		return
	}
	at := func(ms float64) string {
		if ms == 0 {
			return "none"
		}
		return fmt.Sprintf("%.0f ms", ms)
	}
	rows := [][]string{
		{"first byte", at(load.TTFBMS), ""}, {"FCP", at(load.FCPMS), ""}, {"LCP", at(load.LCPMS), load.LCPElement}, {"CLS", fmt.Sprint(load.CLS), load.Shifted},
	}
	for _, task := range load.LongTasks {
		rows = append(rows, []string{fmt.Sprintf("long task at %.0f ms", task.StartMS), at(task.DurationMS), task.MostlyIn})
	}
	out.Title("the load had %d long tasks", load.LongTaskCount)
	out.Table([]string{"MEASURE", "VALUE", "OF"}, rows)
}

func printHolders(out *table.Printer, holders []protocol.Holder) {
	if len(holders) == 0 {
		return
	}
	var rows [][]string
	for _, holder := range holders {
		rows = append(rows, []string{sizeOf(holder.Bytes), holder.Path, holder.Type, placeOf(holder.File, holder.Line), holder.Of})
	}
	out.Title("held by")
	out.Table([]string{"SIZE", "PATH", "TYPE", "DECLARED", "CONTENTS"}, rows)
}

// printLines marks the lines that did not run.
func printLines(out *table.Printer, result protocol.ProfileResult) {
	ranges := slices.Concat(result.Ran, result.NotRun)
	if len(ranges) == 0 {
		return
	}
	slices.SortFunc(ranges, func(a, b protocol.LineRange) int { return a.Line - b.Line })
	var rows [][]string
	var missed []int
	for i, lines := range ranges {
		row := []string{strconv.Itoa(lines.Line), strconv.FormatInt(lines.Count, 10)}
		if lines.To > 0 {
			row[0] += "-" + strconv.Itoa(lines.To)
		}
		if lines.AtLeast {
			row[1] += " or more"
		}
		if lines.Count == 0 {
			row[1], missed = "never", append(missed, i)
		}
		rows = append(rows, row)
	}
	out.Title("%s", result.File)
	out.Table([]string{"LINES", "RAN"}, rows, missed...)
}

func placeOf(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

func sizeOf(bytes int64) string {
	if bytes >= 1e6 {
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	}
	return fmt.Sprintf("%.1f KB", float64(bytes)/1e3)
}
