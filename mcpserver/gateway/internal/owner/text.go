package owner

import (
	"fmt"
	"strings"
	"unicode"
)

// blankBraille is a symbol that draws nothing.
const blankBraille = '\u2800'

// Visible reports whether a reader sees r for what it is. Some letters and marks draw nothing, and other spaces pass for the plain one.
func Visible(r rune) bool {
	return unicode.IsPrint(r) && r != blankBraille && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Printable spells out the characters with which a client's text could steer a terminal or hide from its reader.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if Visible(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u{%x}`, r)
		}
	}
	return out.String()
}
