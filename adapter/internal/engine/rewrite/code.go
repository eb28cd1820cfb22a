package rewrite

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/jssyntax"
	"stepgate/logpoints"
)

var errExpression = errors.New("an expression would not mean the same as part of the program")

// code reads the site's values where its filter holds, and then does what report gives.
// As in a breakpoint's condition, no other point sees what the expressions call.
func (s Site) code(global string, report func(hooks string) string) (string, error) {
	hooks := global + "c"
	var hit strings.Builder
	for _, source := range s.Values {
		value, err := inline(source)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&hit, "try{%[1]s.v(%[2]s)}catch(e){%[1]s.x(e)}", hooks, value)
	}
	code := fmt.Sprintf("%s.o();%s%s", hooks, &hit, report(hooks))
	if strings.TrimSpace(s.When) != "" {
		when, err := inline(s.When)
		if err != nil {
			return "", err
		}
		code = fmt.Sprintf("if%[2]s{%[3]s}else %[1]s.f(%[4]d)}catch(e){%[1]s.t(%[4]d,e)", hooks, when, code, s.ID)
	}
	// The flag is set without a call, which a full stack could refuse.
	return fmt.Sprintf("const %[1]s=%[2]s.c;if(!(%[1]s.b||%[1]s.still||%[1]s.resting[%[4]d])){%[1]s.b=true;try{%[3]s}finally{%[1]s.b=false}}", hooks, global, code, s.Point), nil
}

// Caller returns the code of a call's value that has the places it was called from, as in a stack, or 1 while a probe's
// calls come too fast. Only values that depend on detailed, which then says whether it has, may follow it.
func Caller(global string, probe int64) (code, detailed string) {
	return fmt.Sprintf("%s.c.w(%d)", global, probe), global + ".c.d"
}

// inline returns an expression on one line, in parentheses.
func inline(source string) (string, error) {
	tokens, ok := jssyntax.Tokenize(source, jssyntax.JavaScript)
	if !ok || logpoints.CheckExpression(source) != nil {
		return "", errExpression
	}
	var code strings.Builder
	groups, end := []jssyntax.Kind{jssyntax.Paren}, int32(0)
	for _, token := range tokens[:len(tokens)-1] {
		word, inside := token.In(source), groups[len(groups)-1]
		// The first two would suspend the program, and eval could declare a variable in it. In braces, a line's end may be a statement's.
		if token.Kind != jssyntax.Property && (word == "await" || word == "yield" || word == "eval") || token.Newline && inside == jssyntax.Brace {
			return "", errExpression
		}
		if token.Kind.Opens() {
			groups = append(groups, token.Kind)
		} else if token.Kind == jssyntax.Close {
			groups = groups[:len(groups)-1]
		}
		switch {
		case token.Kind == jssyntax.Embed:
			code.WriteByte('$')
		case token.Start > end:
			code.WriteByte(' ')
		}
		code.WriteString(word)
		end = token.End()
	}
	return "(" + strings.TrimRight(code.String(), "; ") + ")", nil
}

//go:embed hooks.js
var hooksSource string

// start returns the code that prepares an execution context for rewritten scripts, once it has the helper.
// realm is code that gives the context's number, from 1.
func start(global, realm string) string {
	return fmt.Sprintf("%s;(function(){'use strict';%s\nreturn startHooks})()(this,%s,%s,this.%s??{})", disguise.Runtime, hooksSource, global, realm, disguise.Global)
}
