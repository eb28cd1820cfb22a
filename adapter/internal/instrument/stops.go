package instrument

import (
	"slices"
	"sort"

	"stepgate/adapter/internal/jssyntax"
)

// Inside a statement, V8 stops before each call, at each return, and at the start of each
// clause: a declared variable, a part of a loop's head, an arrow's expression or an operand
// after a comma. It names a clause by any of its tokens, such as the < of a condition.

// asExpression makes statements an expression whose value is undefined.
func asExpression(code string) string { return "(()=>{" + code + "})()" }

// beforeStatement keeps the result of a script, which a try statement would replace.
func (r *rewriting) beforeStatement(statement jssyntax.Statement, layer int, code string) error {
	if statement.Sole && !r.endsSurely(statement) {
		return ErrUnsafe
	}
	r.before(statement, layer, r.withoutResult(statement, code))
	return nil
}

func (s *Script) withoutResult(near jssyntax.Statement, code string) string {
	if s.goal == Classic && s.FunctionScope(near.Scope) == 0 {
		return "var{}=[" + asExpression(code) + "];"
	}
	return code
}

// prefix puts a piece of code before a token, with nothing to close.
func (r *rewriting) prefix(token int32, code string) {
	r.open(r.gapBefore(token), r.Tokens[token].Start, layerLine, code)
}

// afterValue runs code once the expression in some tokens has its value.
func (r *rewriting) afterValue(first, end int32, code string) {
	opening, closing := "[(", "),"+asExpression(code)+"][0]"
	if r.isFunction(first, end) {
		// V8 would name the function after the next assignment.
		opening, closing = "("+asExpression(code)+",", ")"
	}
	r.around(r.Tokens[first].Start, r.Tokens[end-1].End(), layerValue, opening, closing)
}

func (s *Script) isFunction(first, end int32) bool {
	start := s.Tokens[first].Start
	i := sort.Search(len(s.Functions), func(i int) bool { return s.Functions[i].Start >= start })
	return i < len(s.Functions) && s.Functions[i].Head == start && s.Functions[i].End == s.Tokens[end-1].End()
}

// statementAround returns the innermost statement that has a token.
func (s *Script) statementAround(token int32) (jssyntax.Statement, bool) {
	for _, statement := range slices.Backward(s.statementsIn(0, s.Tokens[token].Start+1)) {
		if token < statement.End {
			return statement, true
		}
	}
	return jssyntax.Statement{}, false
}

// functionAt returns the index of the function that a halt at an offset is in, or None.
func (s *Script) functionAt(offset int32) int32 {
	return s.Scopes[s.FunctionScope(s.ScopeAt(offset))].Function
}

// atReturn runs code where a function is left at an offset: past a return statement
// or an arrow's expression, or at its last brace. It reports whether there is such a place.
func (r *rewriting) atReturn(function, at int32, code string) (found bool) {
	last := r.tokenFrom(at) - 1
	if last < 0 {
		return false
	}
	if function != jssyntax.None {
		switch f := &r.Functions[function]; {
		case f.Concise && at == f.End && r.canSurround(f):
			r.afterValue(r.tokenFrom(f.Body), last+1, code)
			return true
		case !f.Concise && at == f.End-1:
			r.endings[function], found = r.endings[function]+code, true
		}
	}
	statement, ok := r.statementAround(last)
	if !ok || r.word(statement.First) != "return" || r.end(statement) != at || !r.endsSurely(statement) || r.Scopes[r.FunctionScope(statement.Scope)].Function != function {
		return found
	}
	if end := r.valueEnd(statement); end > statement.First+1 {
		r.afterValue(statement.First+1, end, code)
	} else {
		r.before(statement, layerLine, code)
	}
	return true
}

// clause is a run of tokens between commas or semicolons.
type clause struct {
	first, end int32
	// opener is the bracket that it is in, or None at the top of a statement or of an arrow's expression.
	opener int32
}

// clauseAround looks no further than the tokens from floor to ceiling.
func (s *Script) clauseAround(token, floor, ceiling int32) clause {
	separates := func(i int32) bool {
		return s.Tokens[i].Kind == jssyntax.Comma || s.Tokens[i].Kind == jssyntax.Semicolon
	}
	c := clause{first: jssyntax.None, end: token}
	for c.opener = token - 1; c.opener >= floor && !s.Tokens[c.opener].Kind.Opens(); c.opener-- {
		if s.Tokens[c.opener].Kind == jssyntax.Close {
			c.opener = s.partners()[c.opener]
		} else if c.first == jssyntax.None && separates(c.opener) {
			c.first = c.opener + 1
		}
	}
	if c.first == jssyntax.None {
		c.first = c.opener + 1
	}
	if c.opener < floor {
		c.opener = jssyntax.None
	}
	for c.end < ceiling && s.Tokens[c.end].Kind != jssyntax.Close && !separates(c.end) {
		c.end = s.after(c.end)
	}
	return c
}

// after returns the token after one, or after the group that it opens.
func (s *Script) after(token int32) int32 {
	if s.Tokens[token].Kind.Opens() {
		token = s.partners()[token]
	}
	return token + 1
}

// among returns the first token with one of the spellings, outside any group, or None.
func (s *Script) among(first, end int32, words ...string) int32 {
	for at := first; at < end; at = s.after(at) {
		if s.Tokens[at].Kind != jssyntax.Property && slices.Contains(words, s.word(at)) {
			return at
		}
	}
	return jssyntax.None
}

// isArguments tells the parenthesis of a call from one that groups, or holds the head of a statement.
func (s *Script) isArguments(token, floor int32) bool {
	operands := []jssyntax.Kind{jssyntax.Name, jssyntax.Property, jssyntax.Constant, jssyntax.String, jssyntax.Dot, jssyntax.Close}
	return token > floor && s.Tokens[token].Kind == jssyntax.Paren && slices.Contains(operands, s.Tokens[token-1].Kind)
}

// argumentsOf returns the parenthesis of the call that V8 names by a token, or None.
func (s *Script) argumentsOf(token, floor int32) int32 {
	switch kind := s.Tokens[token].Kind; {
	case kind == jssyntax.Keyword && s.word(token) == "new":
		token = s.after(token + 1)
		for slices.Contains([]jssyntax.Kind{jssyntax.Dot, jssyntax.Property, jssyntax.Bracket}, s.Tokens[token].Kind) {
			token = s.after(token)
		}
	case kind.IsWord():
		token++
	}
	if !s.isArguments(token, floor) {
		return jssyntax.None
	}
	return token
}

// beforeCall runs code once the arguments in a parenthesis have their values.
func (r *rewriting) beforeCall(paren int32, code string) {
	closer := r.partners()[paren]
	var chosen clause
	for at, literals := paren+1, false; at < closer; {
		argument := r.clauseAround(at, at, closer)
		isLiteral := r.isFunction(argument.first, argument.end)
		if !isLiteral || !literals {
			chosen = argument
		}
		at, literals = argument.end+1, isLiteral
	}
	switch {
	case chosen.end == 0:
		r.prefix(closer, "...("+asExpression(code)+",[]),")
	case r.Tokens[chosen.first].Kind == jssyntax.Spread:
		r.afterValue(chosen.first+1, chosen.end, code)
	default:
		r.afterValue(chosen.first, chosen.end, code)
	}
}

// inStatement runs code at a stop that is neither a return nor the first of its statement.
func (r *rewriting) inStatement(l Line, code string) error {
	at := int32(l.At)
	token := r.tokenFrom(at)
	statement, ok := r.statementAround(token)
	if !ok || r.Tokens[token].Start != at {
		return ErrNoPlace
	}
	if r.Tokens[token].Kind == jssyntax.Close {
		// V8 names the pattern of a for…of by its end.
		if r.word(token+1) != "of" {
			return ErrNoPlace
		}
		token = r.partners()[token]
	}
	floor, ceiling, inArrow, hasClauses := statement.First, statement.End, false, true
	if function := r.functionAt(at); function != jssyntax.None && r.Functions[function].Start >= r.start(statement) {
		f := &r.Functions[function]
		if inArrow = at >= f.Body; inArrow {
			floor, ceiling = r.tokenFrom(f.Body), r.tokenFrom(f.End)
		}
		hasClauses = inArrow && r.endsSurely(jssyntax.Statement{First: floor, End: ceiling})
	}
	if classes := r.ClassesAround(at); len(classes) > 0 && classes[0].Start > r.Tokens[floor].Start {
		hasClauses = false
	}
	if r.word(token) == "if" && r.Tokens[token].Kind == jssyntax.Keyword {
		token += 2
	} else if l.AtCall && r.word(r.after(token)) != "of" {
		paren := r.argumentsOf(token, floor)
		if paren == jssyntax.None { // A tagged template, or a new without arguments.
			return ErrNoPlace
		}
		c := r.clauseAround(token, floor, ceiling)
		if !hasClauses || !r.namesClause(token, paren, c, statement, inArrow) || r.atClause(l, c, statement, inArrow, code) != nil {
			r.beforeCall(paren, code)
		}
		return nil
	}
	for hasClauses {
		c := r.clauseAround(token, floor, ceiling)
		if err := r.atClause(l, c, statement, inArrow, code); err != errNoClause { //nolint:errorlint // It is never wrapped.
			return err
		}
		// V8 moves a clause's stop on to the first thing that it does.
		outer := r.clauseAround(c.opener, floor, ceiling)
		groups := r.Tokens[c.opener].Kind == jssyntax.Paren && !r.isArguments(c.opener, floor)
		if !groups && !r.isIdle(c.opener, token) || !r.isIdle(outer.first, c.opener) {
			break
		}
		token = c.opener
	}
	return ErrNoPlace
}

// namesClause reports whether the stop at a call is also that of the clause that it is in, and so comes before its arguments.
func (s *Script) namesClause(token, paren int32, c clause, statement jssyntax.Statement, inArrow bool) bool {
	if value := s.among(c.first, c.end, "=") + 1; value == token && !inArrow {
		return s.declares(statement.First) != jssyntax.None && c.opener == jssyntax.None || s.word(s.afterLabels(statement)) == "for" && s.declares(c.opener+1) != jssyntax.None
	}
	if !inArrow && c.opener == jssyntax.None && c.first == statement.First {
		return false
	}
	if token == c.first && s.among(c.first, c.end, "?") != jssyntax.None {
		return true
	}
	for at := c.first; at < token; at = s.after(at) {
		if kind := s.Tokens[at].Kind; kind == jssyntax.Keyword || !kind.IsWord() && !kind.Opens() && s.word(at) != "." {
			return false
		}
	}
	return s.after(paren) == c.end
}

// isIdle reports whether the end of some tokens is reached whenever their start is, with no call on the way.
func (s *Script) isIdle(first, end int32) bool {
	for at := first; at < end; at++ {
		if s.Tokens[at].Kind == jssyntax.Close || slices.Contains([]string{"&&", "||", "??", "?", "?.", "++", "--"}, s.word(at)) {
			return false
		}
	}
	return true
}

// declares returns the first token of the variables that a var, a let or a const declares, or None.
func (s *Script) declares(token int32) int32 {
	if s.word(token) == "export" {
		token++
	}
	next := s.Tokens[token+1].Kind
	if word := s.word(token); word == "var" || word == "const" || word == "let" && (next == jssyntax.Name || next == jssyntax.Brace || next == jssyntax.Bracket) {
		return token + 1
	}
	return jssyntax.None
}

// atClause runs code at the start of a clause. It gives errNoClause for one at which V8 has no stop, such as an argument.
func (r *rewriting) atClause(l Line, c clause, statement jssyntax.Statement, inArrow bool, code string) error {
	expression, keyword := asExpression(code), r.afterLabels(statement)
	follows := c.first > 0 && r.Tokens[c.first-1].Kind == jssyntax.Comma
	head := c.opener
	if c.opener == jssyntax.None {
		head = keyword - 1
	}
	isHead := !inArrow && c.opener > keyword && r.Tokens[c.opener-1].Kind == jssyntax.Keyword && r.Tokens[c.opener].Kind == jssyntax.Paren &&
		(slices.Contains([]string{"if", "while", "for", "switch"}, r.word(c.opener-1)) || c.opener == keyword+2 && r.word(keyword) == "for")
	switch {
	case c.opener == jssyntax.None && inArrow:
		r.around(r.Tokens[c.first].Start, r.Tokens[c.end-1].End(), layerLine, "("+expression+",", ")")
	case isHead && r.word(keyword) == "for" && r.among(head+1, r.partners()[head], ";") == jssyntax.None:
		return r.inForEach(l, statement, head, code)
	case (isHead || c.opener == jssyntax.None) && r.declares(head+1) != jssyntax.None && r.among(head+1, c.first, ";") == jssyntax.None:
		r.prefix(max(c.first, r.declares(head+1)), "{}=["+expression+"],")
	case c.opener == jssyntax.None && r.word(keyword) != "case" && r.among(keyword, min(keyword+2, statement.End), "using", "function") == jssyntax.None:
		if !follows || c.first == statement.First {
			return r.beforeStatement(statement, layerLine, code)
		}
		r.prefix(c.first, expression+",")
	case c.opener == jssyntax.None:
		return ErrNoPlace
	case isHead:
		r.prefix(c.first, expression+",")
	case !follows || r.Tokens[c.opener].Kind != jssyntax.Paren || r.isArguments(c.opener, statement.First):
		return errNoClause
	case r.isArguments(c.end+1, 0) && c.first == c.opener+3 && r.word(c.opener+1) == "0":
		// An error would quote what is put into the callee, as in "(0, cart.add) is not a function".
		r.beforeArguments(c.end+1, expression)
	default:
		r.prefix(c.first, expression+",")
	}
	return nil
}

func (r *rewriting) beforeArguments(paren int32, expression string) {
	if kind := r.Tokens[paren+1].Kind; kind == jssyntax.Close || kind == jssyntax.Spread {
		r.open(r.Tokens[paren].End(), r.Tokens[r.partners()[paren]].End(), layerLine, "...("+expression+",[]),")
	} else {
		r.open(r.Tokens[paren].End(), r.Tokens[r.partners()[paren]].End(), layerLine, expression+"?0:")
	}
}
