package names

import "strings"

// Between returns the script's text from one position to another, and about lead bytes before it.
func (x *Index) Between(from, to Position, lead int) string {
	start, end := max(int(x.lines.offset(from))-lead, 0), int(x.lines.offset(to))
	return strings.ToValidUTF8(x.code.Text[min(start, end):end], "")
}
