package names

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"stepgate/adapter/internal/jssyntax"
)

// ConditionLoopLimit is how long a loop may run in a condition, a logpoint or a probe.
const ConditionLoopLimit = time.Second

// lastCondition numbers the conditions that have a loop.
var lastCondition atomic.Int64

// BoundCondition makes each loop in an expression throw after ConditionLoopLimit,
// since V8 has no timeout for a breakpoint's condition. After that its loops throw at
// once, or the program would stall again at every hit. global names the helper in the debuggee.
func BoundCondition(global, expression string) string {
	outline, ok := parseLoops("(" + expression + "\n)")
	if !ok {
		return expression
	}
	clock := fmt.Sprintf("conditionClock(%d,%d)", ConditionLoopLimit.Milliseconds(), lastCondition.Add(1))
	stop := fmt.Sprintf(`throw new RangeError("a loop in this expression ran for %v and was stopped, and does not run again")`, ConditionLoopLimit)
	return bounded(global, outline, func(*jssyntax.Function) (string, string) { return clock, stop })
}

// BoundScript ends each loop in a script that keeps the program from its event
// loop for longer than limit. V8's own timeout does not reach past an await or
// into a callback. It reports whether the script has a loop.
//
// A loop in a function must not throw: nothing may be there to catch it, and
// Node would end the program. So its function returns, or if it is async waits for good.
func BoundScript(global, script string, limit time.Duration) (string, bool) {
	outline, ok := parseLoops(script)
	if !ok {
		return script, false
	}
	return bounded(global, outline, func(in *jssyntax.Function) (clock, stop string) {
		suspends := strings.Contains(script, "await") || in != nil && in.Generator
		clock = fmt.Sprintf("loopClock(%d,%t)", limit.Milliseconds(), suspends)
		switch {
		case in == nil:
			return clock, fmt.Sprintf(`throw new RangeError("a loop ran for %v and was stopped")`, limit)
		case in.Async:
			return clock, "await{then(){}}"
		default:
			return clock, "return"
		}
	}), true
}

// parseLoops outlines a text if it has a loop.
func parseLoops(text string) (*jssyntax.Outline, bool) {
	if !strings.Contains(text, "for") && !strings.Contains(text, "while") {
		return nil, false
	}
	outline, ok := jssyntax.Parse(text, jssyntax.JavaScript)
	return outline, ok && len(outline.Loops) > 0
}

// bounded gives each loop a clock, which it asks before every turn. choose returns, for
// a loop in that function, the helper's call that makes the clock and the statement that ends the loop.
func bounded(global string, outline *jssyntax.Outline, choose func(in *jssyntax.Function) (clock, stop string)) string {
	var edits []splice
	for _, loop := range outline.Loops {
		var in *jssyntax.Function
		if function := outline.Scopes[outline.FunctionScope(loop.Scope)].Function; function != none {
			in = &outline.Functions[function]
		}
		clock, stop := choose(in)
		// Both are prefixes of a statement, so neither needs to know where it ends.
		// A function that the script defines may outlive the helper.
		edits = append(edits,
			splice{loop.Start, loop.Start, fmt.Sprintf(`for(let %[1]sl=typeof %[1]s=="object"?%[1]s.%[2]s:()=>false;%[1]sl;%[1]sl=0)`, global, clock)},
			splice{loop.Body, loop.Body, fmt.Sprintf("if(%sl())%s;else ", global, stop)})
	}
	return spliced(outline.Text, edits)
}

// AwaitsAtTopLevel reports whether a script may await outside its functions. It errs toward yes.
func AwaitsAtTopLevel(script string) bool {
	outline, ok := jssyntax.Parse(script, jssyntax.JavaScript)
	tokens, _ := jssyntax.Tokenize(script, jssyntax.JavaScript)
	return !ok || slices.ContainsFunc(tokens, func(token jssyntax.Token) bool {
		return token.Kind == jssyntax.Keyword && token.In(script) == "await" && outline.FunctionScope(outline.ScopeAt(token.Start)) == 0
	})
}
