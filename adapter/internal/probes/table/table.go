// Package table keeps the hits of a probe as rows of values, finds the odd one, and writes them into a given number of bytes.
package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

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

// Row is one hit. Its cells may be filled in later, as a call's result is.
type Row struct {
	// turn counts the rows of its group, and so leaves out the hits that got none.
	number, turn int
	group        string
	Cells        map[string]Cell
	// Moment is when and where the hit was.
	Moment Moment
}

// Table keeps the first and last rows of any number of hits, and the first odd one.
type Table struct {
	Columns []string
	// Trailing columns follow the others, and appear only if a row has them.
	Trailing []string
	// Added columns come last, on the same terms. Each is a name after the sign #, which
	// no variable has. The sign is shown only where one of the other columns has that name.
	Added       []string
	MaxRows     int
	Hits        int
	first, last []*Row
	oddities    oddities
	// skimmed counts the hits that got no row.
	skimmed int
	// turns counts the rows of each group.
	turns map[string]int
	// digest may be nil, and remark says what it did to the rows.
	digest *Digest
	remark string
}

// Add counts a hit, and returns its empty row.
func (t *Table) Add(at Moment) *Row {
	t.Hits++
	added := &Row{number: t.Hits, Cells: map[string]Cell{}, Moment: at}
	if len(t.first) < (t.MaxRows+1)/2 {
		t.first = append(t.first, added)
	} else if t.last = append(t.last, added); len(t.last) > t.MaxRows/2 {
		t.last = t.last[1:]
	}
	return added
}

// Assign has a new row's values weighed only against those of its group.
func (t *Table) Assign(r *Row, group string) {
	if t.turns == nil {
		t.turns = map[string]int{}
	}
	t.turns[group]++
	r.group, r.turn = group, t.turns[group]
}

// Set fills a cell, and adds its column if that is new.
func (t *Table) Set(in *Row, column string, to Cell) {
	if !slices.Contains(t.Columns, column) && !slices.Contains(t.Trailing, column) {
		t.Columns = append(t.Columns, column)
	}
	in.Cells[column] = to
}

// Record sets a value, and weighs it against the column's others.
func (t *Table) Record(in *Row, column string, to Value) {
	t.Set(in, column, to)
	t.oddities.see(in.group, column, Sighting{Row: in, Turn: in.turn}, to)
}

// Rows returns all that may be written, in the order of their hits.
func (t *Table) Rows() []*Row {
	odd, _ := t.oddities.first()
	rows := slices.DeleteFunc(slices.Concat(t.first, t.last, []*Row{odd.Row, odd.Before}), func(r *Row) bool { return r == nil })
	if t.digest != nil {
		for _, group := range t.digest.Groups {
			rows = append(rows, group.Row)
		}
	}
	slices.SortFunc(rows, func(a, b *Row) int { return a.number - b.number })
	return slices.Compact(rows)
}

// Fill writes the table into about budget bytes. It cuts large values first,
// then leaves out rows from the middle, and cuts further only for the last two. It returns a sentence on the odd row or the digest, or "".
func (t *Table) Fill(report *protocol.ProbeReport, budget int) (oddity string) {
	odd, oddity := t.oddities.first()
	if t.digest == nil || !t.fillDigest(report, budget) {
		t.fillEnds(report, odd, budget)
	}
	for i, column := range report.Columns {
		if name := strings.TrimPrefix(column, "#"); slices.Contains(t.Added, column) && !slices.Contains(report.Columns, name) {
			report.Columns[i] = name
		}
	}
	report.Hits, report.Omitted = t.Hits, t.Hits-len(report.Rows)
	return cmp.Or(t.remark, oddity)
}

func (t *Table) columnsOf(rows []*Row) []string {
	columns := append([]string{numberColumn}, t.Columns...)
	for _, column := range slices.Concat(t.Trailing, t.Added) {
		if slices.ContainsFunc(rows, func(r *Row) bool { return r != nil && r.Cells[column] != nil }) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (t *Table) fillEnds(report *protocol.ProbeReport, odd Sighting, budget int) {
	rows := slices.Concat(t.first, t.last)
	report.Columns = t.columnsOf(append(rows, odd.Row))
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
		if ReportBytes(report) <= budget {
			break
		}
	}
}

// write returns the size of what it wrote.
func (t *Table) write(report *protocol.ProbeReport, rows []*Row, odd Sighting, limit int) int {
	written := func(r *Row) (cells protocol.Row) {
		if r == nil {
			return nil
		}
		cells = protocol.Row{Encode(r.number)}
		for _, column := range report.Columns[1:] {
			cells = append(cells, json.RawMessage("null"))
			if c := r.Cells[column]; c != nil {
				cells[len(cells)-1] = c.Within(limit)
			}
		}
		return cells
	}
	report.Rows, report.Odd, report.BeforeOdd = make([]protocol.Row, len(rows)), written(odd.Row), written(odd.Before)
	var above protocol.Row
	for i, r := range rows {
		whole := written(r)
		report.Rows[i] = slices.Clone(whole)
		for j := range above {
			// A preview can be the same where the values are not.
			column := report.Columns[j]
			now, isValue := r.Cells[column].(Value)
			was, _ := rows[i-1].Cells[column].(Value)
			if len(whole[j]) > repeatedCellBytes && bytes.Equal(whole[j], above[j]) && (!isValue || now.Equals(was)) {
				report.Rows[i][j] = Tagged("same", true)
			}
		}
		above = whole
	}
	return ReportBytes(report)
}

// ReportBytes returns the size of a report's rows.
func ReportBytes(report *protocol.ProbeReport) int {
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

// Shows reports whether a row may still be among those that are kept.
func (t *Table) Shows(r *Row) bool {
	return r.number <= t.MaxRows || r.number > t.Hits-t.MaxRows
}

// Weigh follows a value that is set already. Columns of one name are followed apart in each group.
func (t *Table) Weigh(group, column string, at Sighting, read Value) {
	t.oddities.see(group, column, at, read)
}

// NoteChange weighs a write to a property against the others.
func (t *Table) NoteChange(path string, in *Row, was, is Value) {
	t.oddities.change(path, in, was.kind(), is.kind())
}

// Skim counts hits that get no row.
func (t *Table) Skim(count int) { t.Hits, t.skimmed = t.Hits+count, t.skimmed+count }

// MayMissOddity reports whether no row is odd, though a hit that got none may have been.
func (t *Table) MayMissOddity() bool {
	odd, _ := t.oddities.first()
	return t.skimmed > 0 && odd.Row == nil
}
