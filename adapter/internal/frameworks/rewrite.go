package frameworks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// UnreadableError says why an expression cannot be evaluated at a place in a component.
type UnreadableError struct{ Name, Reason string }

func (e *UnreadableError) Error() string {
	return fmt.Sprintf("%s cannot be read here: %s", e.Name, e.Reason)
}

// edit puts code in the place of an expression's bytes from start up to end.
type edit struct {
	start, end int32
	code       string
}

// rewriting is the work on one expression. Generated code goes into it behind
// placeholders, so that package names sees only what is still the author's.
type rewriting struct {
	*Place
	text    string
	tokens  []jssyntax.Token
	peek    bool
	rest    func(string) (string, error)
	prefix  string // of the placeholders
	hidden  []string
	edits   []edit
	problem error
}

// Rewrite turns the author's expression into one that evaluates at the place.
// With peek, it changes nothing in the framework, and fails rather than compute a lazy variable.
// The names that the framework leaves alone go through rest, whose error it passes on.
func (p *Place) Rewrite(expression string, peek bool, rest func(string) (string, error)) (string, error) {
	text := expression
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "{") && closing(trimmed, 0) == int32(len(trimmed)-1) {
		// A console takes this for an object.
		if flat, _ := flatten(trimmed[1 : len(trimmed)-1]); !strings.Contains(flat, ";") {
			text = "(" + text + ")"
		}
	}
	outline, ok := jssyntax.Parse(text, jssyntax.Authored)
	if !ok {
		return rest(expression)
	}
	r := &rewriting{Place: p, text: text, peek: peek, rest: rest, prefix: "$$framework"}
	r.tokens, _ = jssyntax.Tokenize(text, jssyntax.Authored)
	if p.refuse != nil {
		if reason := p.refuse(text, r.tokens); reason != "" {
			return "", &UnreadableError{strings.TrimSpace(expression), reason}
		}
	}
	for strings.Contains(text, r.prefix) {
		r.prefix += "$"
	}
	for i, token := range r.tokens {
		r.replace(outline, i, token)
	}
	if r.problem != nil {
		return "", r.problem
	}
	if len(r.edits) == 0 {
		return rest(expression)
	}
	r.freeNames(outline)
	rewritten, err := rest(r.edited())
	return strings.NewReplacer(r.hidden...).Replace(rewritten), err
}

// replace handles the token at an index, if it starts something that the framework reads its own way.
func (r *rewriting) replace(outline *jssyntax.Outline, index int, token jssyntax.Token) {
	use, isUse := outline.UseAt(token.Start)
	name := token.In(r.text)
	isThis := token.Kind == jssyntax.Constant && name == "this"
	if r.field != nil && strings.HasPrefix(name, "#") && index >= 2 && r.tokens[index-2].In(r.text) != "this" {
		if v, ok := r.field("this", name); ok {
			r.code(v.member(name, "").lost("it is reactive, and so can be read only as a member of this"), index, index)
		}
	}
	if !isThis && (!isUse || use.Binding != none) {
		return
	}
	if r.field != nil && isThis && strings.HasPrefix(r.text[token.End():], ".#") {
		private := r.tokens[index+2]
		if v, ok := r.field(name, private.In(r.text)); ok {
			r.edits = append(r.edits, edit{token.Start, private.End(), r.code(v, index, index+2)})
		}
		return
	}
	var code string
	switch v, declared := r.variable(name); {
	case declared && !v.leftToNames():
		code = r.code(v, index, index)
	case declared && v.unwrap != "" && !r.assigned(index, index):
		code = r.startingWithWord("("+r.hide(v.unwrap)+"("+name+"))", index)
	case !isThis && r.instance != nil:
		code = r.member(name, index)
	}
	if code == "" {
		return
	}
	if use.Shorthand {
		code = name + ":" + code
	}
	r.edits = append(r.edits, edit{token.Start, token.End(), code})
}

// code returns a placeholder for a variable that stands from one token to another.
func (r *rewriting) code(v Variable, first, last int) string {
	read := v.read
	if r.peek {
		read = cmp.Or(v.peek, read)
	}
	switch {
	case v.problem != "":
		if r.problem == nil {
			r.problem = &UnreadableError{v.Name, v.problem}
		}
	case v.write != "" && r.assigned(first, last):
		// The arrows keep the meaning of this.
		read = fmt.Sprintf("new Object({r:()=>%s,w:%s=>%s,get v(){return this.r()},set v(v){this.w(v)}}).v", read, newValue, v.write)
	case first > 0 && r.tokens[first-1].In(r.text) == "new":
		read = "(" + read + ")"
	}
	return r.hide(r.startingWithWord(read, first))
}

// startingWithWord keeps code that starts a line from continuing the line before it, which may have no semicolon.
func (r *rewriting) startingWithWord(code string, index int) string {
	if r.tokens[index].Newline && index > 0 && strings.HasPrefix(code, "(") {
		return "new Object({v:" + code + "}).v"
	}
	return code
}

// member returns the code for a name that may be a member of the component, or "" if it is none.
func (r *rewriting) member(name string, index int) string {
	object, sure := r.instance(name)
	if object.leftToNames() || object.problem != "" && !sure && (startsUpper(name) || slices.Contains(commonGlobals, name)) {
		return ""
	}
	object.Name = name
	owner := r.code(object, 0, 0)
	own := owner + suffix(name)
	if sure || r.assigned(index, index) {
		return own
	}
	if r.tokens[index+1].Kind == jssyntax.Paren {
		own += ".bind(" + owner + ")"
	}
	otherwise := name
	if _, err := r.rest(name); err != nil { // That must not fail an expression which means the member.
		otherwise = r.hide(throwing(err.Error()))
	}
	return r.startingWithWord(fmt.Sprintf("(%s in %s?%s:%s)", literal(name), owner, own, otherwise), index)
}

func startsUpper(name string) bool { return name[0] >= 'A' && name[0] <= 'Z' }

// commonGlobals are taken for globals where the component cannot be asked.
var commonGlobals = strings.Fields("console document globalThis isFinite isNaN parseFloat parseInt undefined window")

// windowMembers are globals of a page that a component is more likely to have a member of the same name as.
var windowMembers = strings.Fields("close closed event external find focus frames history length location name open origin parent print screen self status stop top")

// assigned reports whether what stands from one token to another is the target of an assignment, ++ or --.
func (r *rewriting) assigned(first, last int) bool {
	next := r.tokens[last+1]
	continues := next.Kind == jssyntax.Dot || next.Kind == jssyntax.Bracket || next.Kind == jssyntax.Paren
	if next.Kind == jssyntax.Step || first > 0 && r.tokens[first-1].Kind == jssyntax.Step && !continues {
		return true
	}
	return assignment().MatchString(r.text[next.Start:])
}

var assignment = pattern(`^(?:[-+*/%&|^]|\*\*|<<|>>>?|&&|\|\||\?\?)?=(?:[^=>]|$)`)

func (r *rewriting) hide(code string) string {
	placeholder := fmt.Sprintf("%s%d_", r.prefix, len(r.hidden))
	r.hidden = append(r.hidden, placeholder, code)
	return placeholder
}

// freeNames renames those of the expression's own variables that would capture a name in the generated code.
func (r *rewriting) freeNames(outline *jssyntax.Outline) {
	taken := map[string]bool{}
	for i := 1; i < len(r.hidden); i += 2 {
		if code, ok := jssyntax.Parse(r.hidden[i], jssyntax.JavaScript); ok {
			for _, use := range code.Uses {
				taken[code.WordAt(use.Start)] = taken[code.WordAt(use.Start)] || use.Binding == none
			}
		}
	}
	for _, use := range outline.Uses {
		if name := outline.WordAt(use.Start); use.Binding != none && taken[name] {
			code := name + r.prefix
			if use.Shorthand {
				code = name + ":" + code
			}
			r.edits = append(r.edits, edit{use.Start, use.Start + int32(len(name)), code})
		}
	}
}

func (r *rewriting) edited() string {
	slices.SortFunc(r.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	var copied int32
	for _, e := range r.edits {
		out.WriteString(r.text[copied:e.start] + e.code)
		copied = e.end
	}
	return out.String() + r.text[copied:]
}

// suffix returns the code that reads a member.
func suffix(key string) string {
	if jssyntax.IsIdentifier(key) {
		return "." + key
	}
	return "[" + literal(key) + "]"
}

func literal(text string) string {
	quoted, _ := json.Marshal(text) // A string always has JSON.
	return string(quoted)
}

// throwing returns an expression that throws an error.
func throwing(message string) string {
	return "(()=>{throw new TypeError(" + literal(message) + ")})()"
}
