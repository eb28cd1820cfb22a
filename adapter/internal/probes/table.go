package probes

import (
	"bytes"
	"encoding/json"
	"slices"

	"stepgate/adapter/protocol"
)

// numberColumn leads every table. No variable can have its name.
const numberColumn = "#"

// rowCellBytes is the size below which values are not cut to make room for more rows.
const rowCellBytes = 200

// repeatedCellBytes is the size above which a cell that repeats the one above is not written again.
const repeatedCellBytes = 150

// cellLimits are the sizes at which a table's values are tried, in bytes.
var cellLimits = []int{2500, 600, rowCellBytes, 60, 20}

// row is one hit. Its cells may be filled in later, as a call's result is.
type row struct {
	// turn is number without the hits that got no row.
	number, turn int
	cells        map[string]cell
}

// table keeps the first and last rows of any number of hits, and the first odd one.
type table struct {
	columns []string
	// trailing columns follow the others, and appear only if a row has them.
	trailing    []string
	maxRows     int
	hits        int
	first, last []*row
	oddities    oddities
	// skimmed counts the hits that got no row.
	skimmed int
}

func (t *table) add() *row {
	t.hits++
	added := &row{number: t.hits, turn: t.hits - t.skimmed, cells: map[string]cell{}}
	if len(t.first) < (t.maxRows+1)/2 {
		t.first = append(t.first, added)
	} else if t.last = append(t.last, added); len(t.last) > t.maxRows/2 {
		t.last = t.last[1:]
	}
	return added
}

func (t *table) set(in *row, column string, to cell) {
	if !slices.Contains(t.columns, column) && !slices.Contains(t.trailing, column) {
		t.columns = append(t.columns, column)
	}
	in.cells[column] = to
}

// record sets a value, and weighs it against the column's others.
func (t *table) record(in *row, column string, to value) {
	t.set(in, column, to)
	t.oddities.see("", column, sighting{row: in, turn: in.turn}, to)
}

// fill writes the table into about budget bytes. It cuts large values first,
// then leaves out rows from the middle, and cuts further only for the last two. It returns a sentence on the odd row, or "".
func (t *table) fill(report *protocol.ProbeReport, budget int) (oddity string) {
	odd, oddity := t.oddities.first()
	rows := slices.Concat(t.first, t.last)
	report.Hits, report.Columns = t.hits, append([]string{numberColumn}, t.columns...)
	for _, column := range t.trailing {
		if slices.ContainsFunc(append(rows, odd.row), func(r *row) bool { return r != nil && r.cells[column] != nil }) {
			report.Columns = append(report.Columns, column)
		}
	}
	for _, limit := range cellLimits {
		if len(rows) > 2 && limit == cellLimits[0] {
			continue
		}
		least := 2
		if limit == cellLimits[len(cellLimits)-1] {
			least = 1
		}
		kept := slices.Clone(rows)
		for t.write(report, kept, odd, limit) > budget && limit <= rowCellBytes && len(kept) > least {
			kept = slices.Delete(kept, len(kept)/2, len(kept)/2+1)
		}
		if reportBytes(report) <= budget {
			break
		}
	}
	report.Omitted = t.hits - len(report.Rows)
	return oddity
}

// write returns the size of what it wrote.
func (t *table) write(report *protocol.ProbeReport, rows []*row, odd sighting, limit int) int {
	written := func(r *row) (cells protocol.Row) {
		if r == nil {
			return nil
		}
		cells = protocol.Row{encode(r.number)}
		for _, column := range report.Columns[1:] {
			cells = append(cells, json.RawMessage("null"))
			if c := r.cells[column]; c != nil {
				cells[len(cells)-1] = c.within(limit)
			}
		}
		return cells
	}
	report.Rows, report.Odd, report.BeforeOdd = make([]protocol.Row, len(rows)), written(odd.row), written(odd.before)
	var above protocol.Row
	for i, r := range rows {
		whole := written(r)
		report.Rows[i] = slices.Clone(whole)
		for j := range above {
			// A preview can be the same where the values are not.
			column := report.Columns[j]
			now, isValue := r.cells[column].(value)
			was, _ := rows[i-1].cells[column].(value)
			if len(whole[j]) > repeatedCellBytes && bytes.Equal(whole[j], above[j]) && (!isValue || now.equals(was)) {
				report.Rows[i][j] = tagged("same", true)
			}
		}
		above = whole
	}
	return reportBytes(report)
}

func reportBytes(report *protocol.ProbeReport) int {
	size := rowBytes(report.Odd) + rowBytes(report.BeforeOdd)
	for _, written := range report.Rows {
		size += rowBytes(written)
	}
	return size
}

func rowBytes(written protocol.Row) int {
	size := len("[],")
	for _, one := range written {
		size += len(one) + 1
	}
	return size
}
