package names

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/jssyntax"
)

// FunctionAround returns the extent of the innermost generated function whose
// code runs at a stop, whoever wrote it. It reports false at the top level.
func (x *Index) FunctionAround(at Position) (start, end Position, ok bool) {
	f := functionOf(x.code, x.code.ScopeAt(x.lines.offset(at)))
	if f == nil {
		return start, end, false
	}
	return x.lines.position(f.Start), x.lines.position(f.End), true
}

// OutOfReach counts the names of a generated expression that are no variable at a
// stop, or one that V8 keeps from an inner function. Globals count, the same at every stop.
// globalTop says that the script's top-level variables are global, and so always kept.
func (x *Index) OutOfReach(at Position, expression string, globalTop bool) (count int) {
	outline, ok := jssyntax.Parse("("+expression+"\n)", jssyntax.JavaScript)
	if !ok {
		return 0
	}
	scope := x.code.ScopeAt(x.lines.offset(at))
	for _, use := range outline.Uses {
		if use.Binding != none {
			continue
		}
		found := x.code.Lookup(scope, outline.WordAt(use.Start))
		if found == none {
			count++
			continue
		}
		binding := x.code.Bindings[found]
		alwaysKept := binding.Exported || binding.Role == jssyntax.Imported || globalTop && binding.Scope == 0
		if !alwaysKept && x.code.FunctionScope(binding.Scope) != x.code.FunctionScope(scope) && !x.captured(found) {
			count++
		}
	}
	return count
}

// Return describes a stop at which a function returns. V8 shows only the function's
// outermost scope there: no block, and not the body either if the parameters have
// a pattern or a default. A statement such as "return total", just after total was
// assigned, has no other stop.
type Return struct {
	// Left has the author's name of each variable that V8 no longer shows, by its generated name.
	Left map[string]string
	// Variable is the generated name of the one among them that is being returned, or "".
	Variable string
}

var returnOfName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\S?)\s*\breturn\b[\s(]*([\pL$_][\pL\pN$_]*)[\s)]*;?$`)
})

// ReturnAt describes a stop that V8 calls a return.
func (x *Index) ReturnAt(at Position) Return {
	x.mu.Lock()
	defer x.mu.Unlock()
	offset := x.lines.offset(at)
	innermost := x.code.ScopeAt(offset)
	f := functionOf(x.code, innermost)
	if f == nil || f.Concise {
		return Return{}
	}
	r := Return{Left: map[string]string{}}
	bodyIsBlock := strings.ContainsAny(strings.TrimRight(x.code.Text[f.Start:f.Body], "=> \t\r\n"), "{[=.")
	for scope := innermost; scope >= f.Scope; scope = x.code.Scopes[scope].Parent {
		for _, binding := range x.code.Declared(scope) {
			name := x.code.Name(binding)
			if _, hidden := r.Left[name]; !hidden && (scope != f.Scope || bodyIsBlock && x.code.Bindings[binding].Role != jssyntax.Parameter) {
				r.Left[name] = name
				if x.m != nil {
					r.Left[name] = x.authorName(binding)
				}
			}
		}
	}
	const longestStatement = 200
	match := returnOfName().FindStringSubmatch(x.code.Text[max(f.Body, offset-longestStatement):offset])
	// An async function returns its promise. And in "if(a)return b}", falling off the end has the same stop.
	if match == nil || f.Async || f.Generator || offset == f.End-1 && !slices.Contains([]string{";", "{", "}"}, match[1]) {
		return r
	}
	if _, left := r.Left[match[2]]; left {
		r.Variable = match[2]
	}
	return r
}

// LeftBlockReason is why a variable of Return.Left cannot be read.
const LeftBlockReason = "V8 stops here only as the function returns, when it has let go of the block's variables"

// Rewrite makes a generated expression read the code returned for the Variable, and throw for
// the others that are Left, where it would else find nothing, or an outer variable of the same name.
func (r Return) Rewrite(expression, returned string) string {
	if len(r.Left) == 0 {
		return expression
	}
	outline, ok := parseExpression(expression)
	if !ok {
		return expression
	}
	var edits []splice
	for _, use := range outline.Uses {
		name := outline.WordAt(use.Start)
		authors, left := r.Left[name]
		if !left || use.Binding != none {
			continue
		}
		code := "(" + returned + ")"
		if name != r.Variable {
			message, _ := json.Marshal(fmt.Sprintf("%s cannot be read: %s. Read it on an earlier line", authors, LeftBlockReason))
			code = fmt.Sprintf("((()=>{throw new ReferenceError(%s)})())", message)
		}
		if use.Shorthand {
			code = name + ":" + code
		}
		edits = append(edits, splice{use.Start, use.Start + int32(len(name)), code})
	}
	if len(edits) == 0 {
		return expression
	}
	return spliced(outline.Text, edits)
}
