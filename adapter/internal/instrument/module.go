package instrument

import (
	"slices"
	"strings"
	"unicode/utf16"

	"stepgate/adapter/internal/jssyntax"
)

// ReadRewritten reads a module that has had points added, which is good only for AsFunctionBody.
func ReadRewritten(text string) (*Script, error) {
	listing, ok := jssyntax.List(text)
	if !ok {
		return nil, ErrUnreadable
	}
	return &Script{Listing: listing, goal: Module}, nil
}

// AsFunctionBody returns edits that blank out what only a module may say, and move nothing.
// The text can then be compiled without its imports, to learn where V8 stops in it. It must not be run.
func (s *Script) AsFunctionBody() (edits Edits) {
	if s.goal != Module {
		return nil
	}
	overwrite := func(first, end int32, with string) {
		from, to := s.Tokens[first].Start, s.Tokens[end-1].End()
		var blank strings.Builder
		for _, c := range s.Text[from:to] {
			if strings.ContainsRune(lineBreaks, c) {
				blank.WriteRune(c)
			} else {
				blank.WriteString("  "[:utf16.RuneLen(c)])
			}
		}
		edits = append(edits, Edit{int(from), int(to - from), with + blank.String()[len(with):]})
	}
	blanked := map[int32]int32{}
	for _, statement := range s.Statements {
		first := statement.First
		if statement.Scope != 0 || statement.End < first+2 {
			continue
		}
		switch word, next := s.word(first), s.word(first+1); {
		case word == "import" && next != "(" && next != ".", word == "export" && (next == "{" || next == "*"):
			overwrite(first, statement.End, ";")
			blanked[first] = statement.End
		case word == "export" && next == "default" && !s.namesDefinition(first+2):
			overwrite(first, first+2, ";0,")
		case word == "export" && next == "default":
			overwrite(first, first+2, ";")
		case word == "export":
			overwrite(first, first+1, ";")
		}
	}
	for i := int32(0); int(i) < len(s.Tokens); i = max(i+1, blanked[i]) {
		switch token := s.Tokens[i]; {
		case token.Kind != jssyntax.Keyword || blanked[i] > 0:
		case s.word(i) == "import" && s.word(i+1) == ".":
			overwrite(i, i+1, "module")
		case s.word(i) != "await" || s.FunctionScope(s.ScopeAt(token.Start)) != 0:
		case i > 0 && s.word(i-1) == "for":
			overwrite(i, i+1, "")
		default:
			overwrite(i, i+1, "void")
		}
	}
	slices.SortFunc(edits, func(a, b Edit) int { return a.At - b.At })
	return edits
}

// namesDefinition reports whether a function or class with a name of its own starts at a token.
func (s *Script) namesDefinition(at int32) bool {
	if s.word(at) == "async" {
		at++
	}
	if word := s.word(at); word != "function" && word != "class" {
		return false
	}
	if at++; s.word(at) == "*" {
		at++
	}
	return s.Tokens[at].Kind == jssyntax.Name
}
