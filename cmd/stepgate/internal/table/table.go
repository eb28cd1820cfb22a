// Package table prints tables for a person to read, with colour on a terminal.
package table

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The styles, as parameters of the terminal's SGR sequence.
const (
	bold   = "1"
	dim    = "2"
	cyan   = "36"
	yellow = "33"
)

// maxCellWidth keeps one long cell from pushing every other row's columns apart.
const maxCellWidth = 60

// Printer writes to one output. A failed write is dropped, as after "| head".
type Printer struct {
	out    io.Writer
	colour bool
}

// New returns a printer that uses colour if out is a terminal and NO_COLOR is not set.
func New(out *os.File) *Printer {
	info, err := out.Stat()
	isTerminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	return &Printer{out: out, colour: isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (p *Printer) line(style, text string) {
	if p.colour && style != "" {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	_, _ = fmt.Fprintln(p.out, text)
}

// Title starts a section.
func (p *Printer) Title(format string, args ...any) {
	p.line("", "")
	p.line(bold, Printable(fmt.Sprintf(format, args...)))
}

// Text prints one plain line.
func (p *Printer) Text(format string, args ...any) {
	p.line("", Printable(fmt.Sprintf(format, args...)))
}

// Note prints a remark.
func (p *Printer) Note(format string, args ...any) {
	p.line(dim, Printable(fmt.Sprintf(format, args...)))
}

// Table prints rows under a header. The rows whose indexes are in marked stand out.
// A long cell goes on in the lines below, unless it is in the last column.
func (p *Printer) Table(header []string, rows [][]string, marked ...int) {
	all := append([][]string{header}, rows...)
	widths := map[int]int{}
	for _, row := range all {
		for i, cell := range row {
			widths[i] = max(widths[i], min(utf8.RuneCountInString(Printable(cell)), maxCellWidth))
		}
	}
	styles := map[int]string{0: cyan}
	for _, index := range marked {
		styles[index+1] = yellow
	}
	for number, row := range all {
		rest := make([][]rune, len(row))
		for i, cell := range row {
			rest[i] = []rune(strings.ReplaceAll(Printable(cell), "\t", " "))
		}
		for more := true; more; {
			var text strings.Builder
			more = false
			for i, cell := range rest {
				end := len(cell)
				if i < len(widths)-1 {
					end = breakAt(cell)
				}
				fmt.Fprintf(&text, "%-*s  ", widths[i], string(cell[:end]))
				rest[i], more = cell[end:], more || end < len(cell)
			}
			p.line(styles[number], strings.TrimRight(text.String(), " "))
		}
	}
}

// breakAt returns how much of a cell goes on one line: up to a space or a comma, if there is one near the end.
func breakAt(cell []rune) int {
	if len(cell) <= maxCellWidth {
		return len(cell)
	}
	for end := maxCellWidth; end > maxCellWidth/2; end-- {
		if cell[end-1] == ' ' || cell[end-1] == ',' {
			return end
		}
	}
	return maxCellWidth
}

// Printable escapes control characters: a value may come from anyone, and must not drive the terminal.
func Printable(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\t' {
			shown.WriteString(strings.Trim(fmt.Sprintf("%q", r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
