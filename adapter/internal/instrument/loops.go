package instrument

import (
	"slices"
	"strconv"

	"stepgate/adapter/internal/jssyntax"
)

// inForEach runs code at one of the two stops in the head of a for…of or a for…in.
//
// That in the subject is passed once. That at the variable is passed before each turn and, in a
// V8 that calls it a call, also before the loop finds that there is none. The variable is not set there.
func (r *rewriting) inForEach(l Line, loop jssyntax.Statement, head int32, code string) error {
	closer := r.partners()[head]
	word := r.among(head+2, closer, "of", "in")
	if word == jssyntax.None || !r.endsSurely(loop) {
		return ErrNoPlace
	}
	if int32(l.At) > r.Tokens[word].Start {
		return r.beforeStatement(loop, layerLine, code)
	}
	// Nothing tells the two ways apart for a for…in. A variable from outside is set before the body starts.
	if r.word(word) == "in" || !l.AtCall && r.word(head+1) != "let" && r.word(head+1) != "const" {
		return ErrNoPlace
	}
	body, _ := r.statementAround(closer + 1)
	name := result + "n" + strconv.Itoa(len(r.edits))
	turn, opening := r.withoutResult(loop, name+"();"), "{const "+name+"=()=>{"+code+"};"
	if !l.AtCall {
		r.around(r.gapBefore(loop.First), r.end(loop), layerLoop, opening, "}")
		r.around(r.gapBefore(body.First), r.end(body), layerTurn, "{"+turn, "}")
		return nil
	}
	continues := r.continuesOf(loop, body)
	hasFinally := slices.ContainsFunc(r.Finallies, func(at int32) bool { return r.start(body) <= at && at < r.end(body) })
	if len(continues) > 0 && hasFinally || r.touchesWith(r.start(body), r.end(body)) {
		return ErrUnsafe
	}
	r.around(r.gapBefore(loop.First), r.end(loop), layerLoop, opening+turn, "}")
	r.around(r.gapBefore(body.First), r.end(body), layerTurn, "{", ";"+turn+"}")
	for _, statement := range continues {
		r.before(statement, layerReturn, turn)
	}
	return nil
}

// continuesOf returns the continue statements that lead to a loop's next turn.
func (s *Script) continuesOf(loop, body jssyntax.Statement) (found []jssyntax.Statement) {
	var innerEnd int32
	for _, statement := range s.statementsIn(s.start(body), s.end(body)) {
		if s.FunctionScope(statement.Scope) != s.FunctionScope(loop.Scope) {
			continue
		}
		switch keyword := s.afterLabels(statement); s.word(keyword) {
		case "for", "while", "do":
			innerEnd = max(innerEnd, statement.End)
		case "continue":
			labelled := s.valueEnd(statement) > keyword+1
			if labelled && s.among(loop.First, s.afterLabels(loop), s.word(keyword+1)) != jssyntax.None || !labelled && keyword >= innerEnd {
				found = append(found, statement)
			}
		}
	}
	return found
}
