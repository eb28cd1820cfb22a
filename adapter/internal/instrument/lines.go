package instrument

import (
	"slices"

	"stepgate/adapter/internal/jssyntax"
)

// Line runs code whenever V8 would pass one of its stops, in the scope of that place.
type Line struct {
	// At is the stop's offset, and AtCall says that V8 calls it a call.
	At     int
	AtCall bool
	Code   string
	// Between has the code go only between statements, where it changes none of V8's own stops.
	Between bool
}

// Lines returns the offset at which V8 first stops in each plain statement.
func (s *Script) Lines() (offsets []int) {
	for _, statement := range s.Statements {
		if at, ok := s.firstStop(statement); ok && (!statement.Sole || s.endsSurely(statement)) && !s.touchesWith(at, at+1) {
			offsets = append(offsets, int(at))
		}
	}
	return offsets
}

// firstStop reports false for a statement without a stop that is passed exactly once each time, before all else.
func (s *Script) firstStop(statement jssyntax.Statement) (int32, bool) {
	at := statement.First
	if statement.End <= at || s.afterLabels(statement) != at {
		return 0, false
	}
	exported := s.word(at) == "export"
	if exported {
		at++
	}
	token, next := s.Tokens[at], s.Tokens[min(at+1, statement.End)]
	switch word := s.word(at); {
	case word == "var", word == "const", word == "let" && (next.Kind == jssyntax.Name || next.Kind == jssyntax.Brace || next.Kind == jssyntax.Bracket):
		return s.firstValue(at+1, statement.End)
	case exported, token.Kind == jssyntax.Brace, token.Kind == jssyntax.Semicolon:
		return 0, false
	case token.Kind == jssyntax.String: // It may be a directive.
		return 0, false
	case word == "import":
		return token.Start, next.Kind == jssyntax.Paren || next.Kind == jssyntax.Dot
	case word == "async", word == "using", word == "await":
		return token.Start, next.In(s.Text) != "function" && next.In(s.Text) != "using" && (word != "using" || next.Kind != jssyntax.Name)
	default:
		return token.Start, !slices.Contains([]string{"for", "while", "do", "try", "case", "default", "function", "class", "with", "else"}, word)
	}
}

// firstValue returns the start of the value that follows the name or pattern at a token.
func (s *Script) firstValue(at, end int32) (int32, bool) {
	for depth := 0; at < end; {
		if kind := s.Tokens[at].Kind; kind.Opens() {
			depth++
		} else if kind == jssyntax.Close {
			depth--
		}
		if at++; depth == 0 {
			break
		}
	}
	if at+1 >= end || s.Tokens[at].Kind != jssyntax.Assign {
		return 0, false
	}
	return s.Tokens[at+1].Start, true
}

// idleBetween reports whether a token starts at to, is always reached from the one at from, and nothing is done on the way.
func (s *Script) idleBetween(from, to int32) bool {
	at := s.tokenFrom(from)
	for first := at; s.Tokens[at].Start < to; at++ {
		switch word := s.word(at); s.Tokens[at].Kind {
		case jssyntax.Name, jssyntax.Constant, jssyntax.Number, jssyntax.String, jssyntax.Paren, jssyntax.Assign, jssyntax.Bang, jssyntax.Less, jssyntax.Greater:
			if at > first && s.Tokens[at].Newline {
				return false
			}
		case jssyntax.Dot:
			if word != "." || s.Tokens[at+1].Start != to {
				return false
			}
		case jssyntax.Comma:
			if at < first+2 || s.word(at-2)+s.word(at-1) != "(0" {
				return false
			}
		default:
			if !slices.Contains([]string{"await", "new", "+", "-", "*", "/", "%", "===", "!==", "<="}, word) && (at > first || !slices.Contains([]string{"return", "throw", "if"}, word)) {
				return false
			}
		}
	}
	return s.Tokens[at].Start == to && !s.Tokens[at].Newline && s.ScopeAt(to) == s.ScopeAt(from) || from == to
}

// maxInnerStatements bounds the search for a declaration whose pattern has functions in it.
const maxInnerStatements = 8

func (l Line) addTo(r *rewriting) error {
	code, err := guarded(l.Code)
	if err != nil {
		return err
	}
	at := int32(l.At)
	if r.touchesWith(at, at+1) {
		return ErrUnsafe
	}
	before := r.statementsIn(0, at+1)
	for _, statement := range slices.Backward(before[max(len(before)-maxInnerStatements, 0):]) {
		if first, ok := r.firstStop(statement); ok && (first == at || !l.AtCall && r.idleBetween(first, at)) {
			return r.beforeStatement(statement, layerLine, code)
		}
	}
	if l.Between {
		return ErrNoPlace
	}
	if r.atReturn(r.functionAt(at), at, code) {
		return nil
	}
	return r.inStatement(l, code)
}
