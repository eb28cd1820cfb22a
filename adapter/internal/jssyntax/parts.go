package jssyntax

import "strings"

// Part is code that a page or a component holds, from one byte offset up to another.
type Part struct{ Start, End int }

// Parts returns the code of a markup text: what stands between two lines of three dashes at its top, and each script element.
func Parts(text string) (parts []Part) {
	rest := text
	if head, ok := frontMatter(text); ok {
		parts, rest = append(parts, head), text[head.End:]
	}
	for found := true; found; {
		if _, rest, found = strings.Cut(rest, "<script"); !found {
			break
		}
		rest = rest[tagEnd(rest):]
		start := len(text) - len(rest)
		if strings.HasSuffix(text[:start], "/>") {
			continue
		}
		var script string
		script, rest, found = strings.Cut(rest, "</script")
		parts = append(parts, Part{start, start + len(script)})
	}
	return parts
}

func frontMatter(text string) (Part, bool) {
	rest, ok := strings.CutPrefix(strings.TrimLeft(text, "\uFEFF \t\r\n"), "---")
	length := strings.Index(rest, "\n---")
	start := len(text) - len(rest)
	return Part{start, start + length}, ok && length >= 0
}
