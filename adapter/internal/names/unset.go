package names

import (
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/logpoints"
)

// GuardUnset makes a generated expression safe to evaluate in an ES module.
//
// V8's debugger crashes on an import or an export whose declaration has not run.
// Only the run can tell whether it has, so each such name gets a check that
// throws a ReferenceError, as the language does.
//
// x may be nil. Then, as for a module that could not be read, every name is checked.
func (x *Index) GuardUnset(expression string) string {
	outline, ok := parseExpression(expression)
	if !ok {
		// V8 may know syntax that the stricter reader does not.
		if outline, ok = jssyntax.Parse(expression, jssyntax.JavaScript); !ok {
			return expression
		}
	}
	var edits []splice
	for _, use := range outline.Uses {
		name := outline.WordAt(use.Start)
		end := use.Start + int32(len(name))
		switch {
		case use.Binding != none:
		case name == "eval":
			edits = append(edits, x.guardEval(outline.Text, end)...)
		case x.mayBeUnset(name):
			failure := fmt.Sprintf("Cannot access '%s' before initialization", name)
			if x.unread() {
				failure = name + " is not defined, or not set yet"
			} else if strings.Trim(expression, "; \t\r\n") == name {
				failure = name + logpoints.UnsetSuffix
			}
			code := logpoints.CheckedName(name, failure, isCalled(outline.Text[end:]))
			if use.Shorthand {
				code = name + ":" + code
			}
			edits = append(edits, splice{use.Start, end, code})
		}
	}
	if len(edits) == 0 {
		return expression
	}
	return spliced(outline.Text, edits)
}

// unread reports whether nothing is known of the module's variables.
func (x *Index) unread() bool { return x == nil || x.code.Text == "" }

// mayBeUnset ignores inner variables of the same name, since the check does them no harm.
func (x *Index) mayBeUnset(name string) bool {
	if x.unread() {
		return name != "arguments"
	}
	found := x.code.Own(0, name)
	if found == none {
		return false
	}
	binding := x.code.Bindings[found]
	if binding.Role == jssyntax.Imported {
		return x.code.Imports[binding.Start].Name != jssyntax.Namespace
	}
	hoisted := binding.Role == jssyntax.Definition && strings.HasSuffix(strings.TrimRight(x.code.Text[:binding.Start], "* \t\r\n"), "function")
	return !hoisted && (binding.Exported || slices.Contains(x.code.ExportList, name))
}

// isCalled reports whether the text after a name makes it a callee or a template's tag.
func isCalled(rest string) bool {
	rest = strings.TrimSpace(rest)
	return strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "`")
}

// guardEval checks, before a call of eval whose name ends at that offset, each name that its argument may spell out.
func (x *Index) guardEval(text string, end int32) (edits []splice) {
	if x.unread() || !strings.HasPrefix(text[end:], "(") {
		return nil
	}
	for _, binding := range x.code.Declared(0) {
		if name := x.code.Name(binding); x.mayBeUnset(name) && spells(text[end:], name) {
			edits = append(edits, splice{end + 1, end + 1, "void " + logpoints.CheckedName(name, name+" may be read before initialization", false) + "?0:"})
		}
	}
	return edits
}

// spells reports whether a text has one of the words.
func spells(text string, words ...string) bool {
	for at := 0; at < len(text); {
		end := max(jssyntax.WordEnd(text, at), at+1)
		if slices.Contains(words, text[at:end]) {
			return true
		}
		at = end
	}
	return false
}

// splice is code that takes the place of a text's bytes from start up to end.
type splice struct {
	start, end int32
	code       string
}

// spliced applies splices that do not overlap. Those at one offset keep their order.
func spliced(text string, edits []splice) string {
	slices.SortStableFunc(edits, func(a, b splice) int { return int(a.start - b.start) })
	var out strings.Builder
	var copied int32
	for _, edit := range edits {
		out.WriteString(text[copied:edit.start])
		out.WriteString(edit.code)
		copied = edit.end
	}
	return out.String() + text[copied:]
}
