package table

import (
	"slices"
	"strings"

	"stepgate/adapter/protocol"
)

// Squeeze is the last resort for reports that are wide: many probes, each with
// many values. It takes from the largest until all have at most that many bytes.
func Squeeze(reports []protocol.ProbeReport, bytes int) {
	const mark = "part of this table is left out to fit the answer; trace fewer probes or values at a time"
	sizes, total := make([]int, len(reports)), 0
	for i := range reports {
		sizes[i] = len(Encode(reports[i]))
		total += sizes[i]
	}
	for total > bytes && slices.Max(sizes) > 0 {
		i := slices.Index(sizes, slices.Max(sizes))
		report, was := &reports[i], sizes[i]
		if sizes[i] = 0; !shrink(report) {
			continue
		}
		if !strings.HasSuffix(report.Message, mark) {
			report.Message = strings.TrimPrefix(report.Message+"; "+mark, "; ")
		}
		sizes[i] = len(Encode(report))
		total += sizes[i] - was
	}
}

// shrink leaves out the part of a report that says least, and reports false if there is none.
func shrink(report *protocol.ProbeReport) bool {
	switch width := len(report.Columns) - 1; {
	case len(report.Unseen) > 1:
		report.Unseen = report.Unseen[:len(report.Unseen)-1]
	case len(report.Rows) > 1 || len(report.Rows) == 1 && report.Odd != nil:
		report.Rows, report.Omitted = report.Rows[:len(report.Rows)-1], report.Omitted+1
	case report.BeforeOdd != nil:
		report.BeforeOdd = nil
	case width > 0:
		report.Columns, report.Odd = report.Columns[:width], report.Odd[:min(width, len(report.Odd))]
		for i, row := range report.Rows {
			report.Rows[i] = row[:width]
		}
	default:
		return false
	}
	return true
}
