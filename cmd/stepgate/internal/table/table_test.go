package table

import (
	"strings"
	"testing"
)

func TestALongCellKeepsTheColumnsInLine(t *testing.T) {
	var out strings.Builder
	x, y := strings.Repeat("x", 49)+",", strings.Repeat("é", 70)
	(&Printer{out: &out}).Table([]string{"#", "value", "last"}, [][]string{{"1", x + y, y}, {"2", "a\tb", "c"}})
	gap := func(width int) string { return strings.Repeat(" ", maxCellWidth+2-width) }
	want := "#  value" + gap(5) + "last\n1  " + x + gap(50) + y + "\n   " + strings.Repeat("é", 60) + "\n   " + strings.Repeat("é", 10) + "\n2  a b" + gap(3) + "c\n"
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}
