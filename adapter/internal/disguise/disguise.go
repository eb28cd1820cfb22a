// Package disguise keeps a program from noticing that its scripts were edited. The text of
// functions, the places in stacks and the line that Node prints above a crash stay the original ones.
//
// It needs no debugger. Wrap prepares a script's edits, and Runtime is the part in the program.
package disguise

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/jssyntax"
)

// Global is the one name that Runtime adds to a realm. Code that catches a
// value and throws it again should first assign it to that object's rethrown.
const Global = "__stepgateDisguise"

const (
	// opening and closing surround the text of each edit. They are white space that no source has.
	opening, closing = "\v\v\f", "\v\f\f"
	// replaces follows opening with a comment that holds what the edit has removed.
	replaces = "/*="
	// silencer is on each edited line, so that Node does not print that above an uncaught error.
	silencer = "/*node-do-not-add-exception-line*/"

	// announcement is a statement that has no result, and does nothing without Runtime.
	announcement = ";var{}=typeof " + Global + `=="function"&&`
	lineBreaks   = "\n\r\u2028\u2029"
)

var (
	//go:embed disguise.js
	disguiseSource string
	//go:embed stacks.js
	stacksSource string
	//go:embed crash.js
	crashSource string
)

// Runtime is a script. It must run in a thread's main realm, and then in each other realm
// that is to run a wrapped script, such as a vm context. It may run again. Its
// result is false if the realm's built-ins are frozen, and no script should then be edited.
var Runtime = func() string {
	marks, _ := json.Marshal(map[string]string{"name": Global, "opening": opening, "closing": closing, "replaces": replaces, "silencer": silencer}) //nolint:errchkjson // Strings always encode.
	return fmt.Sprintf("(function(){'use strict';%s\nreturn disguise})()(this,%s)", disguiseSource+stacksSource+crashSource, marks)
}()

// Wrap returns edits that have the same effect, and tell Runtime how to undo them. Each given edit must
// lie between tokens and after the script's directives, and must neither add nor remove a line break.
func Wrap(text string, edits instrument.Edits) (instrument.Edits, error) {
	if len(edits) == 0 {
		return nil, nil
	}
	if strings.Contains(text, opening) {
		return nil, instrument.ErrUnsafe
	}
	first := instrument.Edit{At: afterDirectives(text), Text: opening + silencer + announcement}
	wrapped, lineEnd := append(make(instrument.Edits, 0, len(edits)+1), first), endOfLine(text, first.At)
	escape := strings.NewReplacer("%", "%25", "*", "%2A", "\v", "%0B", "/", "%2F")
	for _, edit := range edits {
		removed, last := text[edit.At:edit.At+edit.Removed], wrapped[len(wrapped)-1]
		if edit.At < last.At+last.Removed || strings.ContainsAny(edit.Text, lineBreaks+"\v") || strings.ContainsAny(removed, lineBreaks) {
			return nil, instrument.ErrUnsafe
		}
		lead := opening
		if removed != "" {
			lead += replaces + escape.Replace(removed) + "*/"
		}
		if edit.At > lineEnd {
			lead, lineEnd = lead+silencer, endOfLine(text, edit.At)
		}
		edit.Text = lead + edit.Text + closing
		wrapped = append(wrapped, edit)
	}
	table := NewTable(text, wrapped)
	start := &table.shifts[0]
	// The table has its own length in it.
	for length := 0; length != len(wrapped[0].Text); {
		length = len(wrapped[0].Text)
		start.inserted = length
		wrapped[0].Text = fmt.Sprintf(`%s%s(%d,%d,%d,"%s");%s`, first.Text, Global, start.line+1, start.from+1, len(first.Text), table.encode(), closing)
	}
	return wrapped, nil
}

func endOfLine(text string, offset int) int {
	if length := strings.IndexAny(text[offset:], lineBreaks); length >= 0 {
		return offset + length
	}
	return len(text)
}

var (
	stringLiteral = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)
	// continuation matches what makes a string on the line before it part of an expression.
	continuation = regexp.MustCompile("^(?:[(\\[`*/%,?=<>&|^]|\\.\\D|!=|\\+[^+]|-[^-]|in(?:stanceof)?[^\\w$])")
)

// afterDirectives returns the first offset at which a statement may be added.
func afterDirectives(text string) (offset int) {
	offset = len(text) - len(strings.TrimPrefix(text, "\ufeff"))
	if strings.HasPrefix(text[offset:], "#!") {
		offset, _ = jssyntax.SkipSpace(text, endOfLine(text, offset))
	}
	for {
		start, _ := jssyntax.SkipSpace(text, offset)
		end := start + len(stringLiteral.FindString(text[start:]))
		switch next, newline := jssyntax.SkipSpace(text, end); {
		case end == start:
			return offset
		case strings.HasPrefix(text[next:], ";"):
			offset = next + 1
		case next == len(text) || newline && !continuation.MatchString(text[next:]):
			offset = end
		default:
			return offset
		}
	}
}
