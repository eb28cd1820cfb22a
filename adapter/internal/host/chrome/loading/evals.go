package loading

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/jssyntax"
)

// evaluatedScripts returns the named scripts that a bundle holds as strings for eval, as webpack's
// do in development. Without any, it returns the script itself.
func (s *Script) evaluatedScripts() (parts []*Script) {
	if !strings.Contains(s.Text, `\n//# sourceURL=`) {
		return []*Script{s}
	}
	tokens, _ := jssyntax.Tokenize(s.Text, jssyntax.JavaScript)
	for i, token := range tokens {
		if token.Kind != jssyntax.String || !isEvaluated(s.Text, tokens, i) {
			continue
		}
		literal, text := token.In(s.Text), ""
		// Half of a surrogate pair has no place in a string of Go's.
		if json.Unmarshal([]byte(literal), &text) != nil || rewrite.SourceURLIn(text) == "" || hasSurrogate(literal) {
			continue
		}
		part := newScript("", text, s.frame)
		part.inResponse = func(edits instrument.Edits) (instrument.Edits, error) {
			return inLiteral(edits, literal, int(token.Start)), nil
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return []*Script{s}
	}
	return parts
}

// isEvaluated reports whether a token is the whole argument in eval("…"), or in eval(a.b("…")) as for Trusted Types.
func isEvaluated(text string, tokens []jssyntax.Token, at int) bool {
	is := func(i int, word string) bool { return i >= 0 && i < len(tokens) && tokens[i].In(text) == word }
	return is(at-1, "(") && is(at+1, ")") && (is(at-2, "eval") || is(at-3, ".") && is(at-5, "(") && is(at-6, "eval"))
}

// nextInLiteral returns the length of the first character of a JSON string's inside, as it is written and as it is read.
// For half of a surrogate pair, the latter is negative.
func nextInLiteral(inside string) (written, read int) {
	switch {
	case inside[0] != '\\':
		return 1, 1
	case inside[1] != 'u':
		return 2, 1
	}
	code, _ := strconv.ParseUint(inside[2:6], 16, 16)
	return 6, utf8.RuneLen(rune(code))
}

func hasSurrogate(literal string) bool {
	for literal != "" {
		written, read := nextInLiteral(literal)
		if read < 0 {
			return true
		}
		literal = literal[written:]
	}
	return false
}

// inLiteral turns the edits of a string into those of the text that has its literal at start.
func inLiteral(edits instrument.Edits, literal string, start int) (outer instrument.Edits) {
	at, offset := len(`"`), 0
	seek := func(to int) int {
		for offset < to {
			written, read := nextInLiteral(literal[at:])
			at, offset = at+written, offset+read
		}
		return at
	}
	for _, edit := range edits {
		from := seek(edit.At)
		quoted, _ := json.Marshal(edit.Text) //nolint:errchkjson // Strings always encode.
		outer = append(outer, instrument.Edit{At: start + from, Removed: seek(edit.At+edit.Removed) - from, Text: string(quoted[1 : len(quoted)-1])})
	}
	return outer
}
