package describe

import (
	"strconv"
	"strings"
)

// OtherColumns tells of the code on a breakpoint's line that it does not watch. The client counts columns from first.
func OtherColumns(columns []int, first int) string {
	numbers := make([]string, len(columns))
	for i, column := range columns {
		numbers[i] = strconv.Itoa(column + first)
	}
	return "the line also has code of another function at column " + strings.Join(numbers, " and ") + ", which needs a breakpoint with that column"
}
