package table

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"stepgate/adapter/protocol"
)

// CountColumn has the size of a row's group. A table with a Digest has it among its Added.
const CountColumn = "#count"

// Group is a row that stands for Count hits.
type Group struct {
	Row   *Row
	Count int
}

// Digest is what a table shows in place of its first and last rows, where not all fit.
type Digest struct {
	// Groups has the weightiest first. The first Pinned of them lead the table even where all rows fit, and are never left out.
	Groups []Group
	Pinned int
	// By says what a group's hits have in common.
	By string
	// Spare names the columns that a row gives up before another row is left out.
	Spare []string
}

// Summarise gives a table that has all its hits a digest.
func (t *Table) Summarise(digest Digest) { t.digest = &digest }

// fillDigest reports false if it has nothing to offer over the first and last rows.
func (t *Table) fillDigest(report *protocol.ProbeReport, budget int) bool {
	d := t.digest
	fits := func(rows []*Row, limits ...int) bool {
		report.Columns = t.columnsOf(rows)
		return slices.ContainsFunc(limits, func(limit int) bool { return t.write(report, rows, Sighting{}, limit) <= budget })
	}
	var pinned, grouped []*Row
	for i, group := range d.Groups[:min(len(d.Groups), max(t.MaxRows, d.Pinned))] {
		if i < d.Pinned {
			pinned = append(pinned, group.Row)
		}
		counted := *group.Row
		counted.Cells = maps.Clone(counted.Cells)
		counted.Cells[CountColumn] = Fixed(Encode(group.Count))
		grouped = append(grouped, &counted)
	}
	if t.Hits <= min(2, t.MaxRows) && d.Pinned == 0 {
		return false
	}
	others := slices.DeleteFunc(slices.Concat(t.first, t.last), func(r *Row) bool { return slices.Contains(pinned, r) })
	if t.Hits <= t.MaxRows && fits(append(pinned, others...), cellLimits[1], rowCellBytes) {
		return true
	}

	// The others give up their spare cells, and then their rows. The pinned ones follow with their cells.
	brief, short := len(grouped), cellLimits[len(cellLimits)-2]
	for more := !fits(grouped, cellLimits[1], rowCellBytes); more && !fits(grouped, short); {
		switch kept := max(d.Pinned, 1); {
		case brief <= kept && len(grouped) > kept:
			grouped = grouped[:len(grouped)-1]
		case brief > 1:
			brief--
			maps.DeleteFunc(grouped[brief].Cells, func(column string, _ Cell) bool { return slices.Contains(d.Spare, column) })
		default:
			more = false
		}
	}
	t.remark = "not all fit, so a row stands for count hits " + d.By
	if brief < len(grouped) {
		t.remark += fmt.Sprintf("; from row %d on, %s are left out", brief+1, strings.Join(d.Spare, ", "))
	}
	if more := len(d.Groups) - len(grouped); more > 0 {
		t.remark += fmt.Sprintf("; %d more such groups are left out", more)
	}
	return true
}
