package debugtest

import (
	"maps"
	"slices"
	"strconv"
)

// contextColumns say where and when a hit was. They end a table in this order, and a test about its other cells need not spell them out.
var contextColumns = []string{"this", "caller", "order", "side"}

// withoutContext returns a copy of a trace's answer without those columns, and any other value as it is.
func withoutContext(value any) any {
	answer, _ := value.(map[string]any)
	reports, isTrace := answer["probes"].([]any)
	if !isTrace {
		return value
	}
	answer, reports = maps.Clone(answer), slices.Clone(reports)
	for i, report := range reports {
		if report, ok := report.(map[string]any); ok {
			reports[i] = narrowed(report)
		}
	}
	answer["probes"] = reports
	return answer
}

func narrowed(report map[string]any) map[string]any {
	columns, _ := report["columns"].([]any)
	width := len(columns)
	for _, name := range slices.Backward(contextColumns) {
		if width > 0 && (columns[width-1] == name || columns[width-1] == "#"+name) {
			width--
		}
	}
	// That of a function's table names the function, where it has several of one name.
	if width > 0 && columns[width-1] == "in" && slices.Contains(columns, "return") {
		width--
	}
	cut := func(row any) any {
		if cells, ok := row.([]any); ok && len(cells) == len(columns) {
			return cells[:width]
		}
		return row
	}
	report = maps.Clone(report)
	for _, field := range []string{"columns", "odd", "before_odd"} {
		report[field] = cut(report[field])
	}
	rows, _ := report["rows"].([]any)
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i] = cut(rows[i])
	}
	report["rows"] = rows
	return report
}

// Column returns the cells under one name in the rows of a probe's report.
func (j JSON) Column(name string) JSON {
	j.t.Helper()
	at := slices.Index(part[[]any](j, "columns"), any(name))
	if at < 0 {
		j.t.Fatalf("no column %q in %.3000s", name, j.Text)
	}
	return j.Pluck("rows", strconv.Itoa(at))
}
