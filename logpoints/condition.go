package logpoints

import (
	"fmt"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"stepgate/logpoints/internal/tokens"
)

// Part is what one breakpoint or logpoint wants at a place. V8 allows one breakpoint there, so parts share its condition.
type Part struct {
	// ID comes back in each [Report].
	ID int
	// When is an expression that must hold; empty always does.
	When string
	// Values are the expressions to report when it holds.
	Values []string
	// Pause stops the program when it holds.
	Pause bool
	// Timed has each [Report] tell how long the part took.
	Timed bool
	// Completes lets the program stop for a [Report] that has a Ticket, a few times a second at most.
	Completes bool
}

// Condition returns a V8 breakpoint condition that is true when a part that
// pauses holds. Each time it runs, every part sends one [Report], in order,
// through the helper of that global name. Where the helper is missing nothing is
// reported, but parts still pause. No part's failure touches another.
func Condition(global string, parts []Part) string {
	var code strings.Builder
	// Our names that the user's expressions can see all start with the global's, and so are not theirs.
	pauses := global + "p"
	result := "false"
	for _, part := range parts {
		if part.Timed {
			fmt.Fprintf(&code, "try{%s.s()}catch{}", global)
		}
		hit := ""
		if part.Pause {
			hit, result = pauses+"=true;", pauses
		}
		if part.Completes && len(part.Values) > 0 {
			result = pauses
		}
		hit += reportHit(global, part)
		if strings.TrimSpace(part.When) == "" {
			fmt.Fprintf(&code, "try{%s}catch{}", hit)
			continue
		}
		when, err := embeddable(part.When)
		if err != nil {
			fmt.Fprintf(&code, "try{%s.t(%d,%s)}catch{}", global, part.ID, syntaxError(err))
			continue
		}
		fmt.Fprintf(&code, "try{if%[1]s{%[2]s}else %[3]s.f(%[4]d)}catch(e){try{%[3]s.t(%[4]d,e)}catch{}}", when, hit, global, part.ID)
	}
	if result == pauses {
		return "let " + pauses + "=false;" + code.String() + result
	}
	return code.String() + result
}

// reportHit gives each expression a try of its own. A closure would be shorter, but V8 would compile it apart.
func reportHit(global string, part Part) string {
	var code strings.Builder
	helper := global
	if len(part.Values) > 0 {
		// Each use of a global searches all of the frame's scopes, for about 5 µs.
		helper += "h"
		fmt.Fprintf(&code, "let %s=%s;", helper, global)
	}
	for i, source := range part.Values {
		if expression, err := embeddable(source); err != nil {
			fmt.Fprintf(&code, "%s.x(%d,%s);", helper, i, syntaxError(err))
		} else {
			fmt.Fprintf(&code, "try{%[1]s.v(%[2]d,%[3]s)}catch(e){%[1]s.x(%[2]d,e)}", helper, i, expression)
		}
	}
	switch {
	case !part.Completes || len(part.Values) == 0:
		fmt.Fprintf(&code, "%s.r(%d)", helper, part.ID)
	case part.Pause:
		fmt.Fprintf(&code, "%s.r(%d,2)", helper, part.ID)
	default:
		fmt.Fprintf(&code, "if(%s.r(%d,1))%sp=true", helper, part.ID, global)
	}
	return code.String()
}

func syntaxError(err error) string { return literal("SyntaxError: " + err.Error()) }

// embeddable returns an expression, in parentheses, that cannot keep the whole
// condition from compiling. What only V8 can judge, such as whether a private
// name is in scope, goes through eval.
func embeddable(source string) (string, error) {
	plain, doubtful, err := checked(withoutChecks(source), false)
	if err != nil {
		return "", err
	}
	source = trimmed(source)
	if doubtful || hasDoubtfulToken(plain) {
		return "(eval(" + literal(parenthesised(source)) + "))", nil
	}
	var code strings.Builder
	copied := 0
	for token := range tokens.Scan(source) {
		text := source[token.Start:token.End]
		// Patterns are too common to go through eval, which a page may forbid.
		if token.Type == js.RegExpToken {
			end := strings.LastIndexByte(text, '/')
			fmt.Fprintf(&code, "%s /./.constructor(%s,%s)", source[copied:token.Start], literal(text[1:end]), literal(text[end+1:]))
			copied = token.End
		}
	}
	return parenthesised(code.String() + source[copied:]), nil
}

func hasDoubtfulToken(source string) bool {
	var beforeLast, last tokens.Token
	for token := range tokens.Scan(source) {
		if doubtfulToken(token, source[token.Start:token.End]) || lacksSeparator(beforeLast, last, token) {
			return true
		}
		beforeLast, last = last, token
	}
	return false
}
