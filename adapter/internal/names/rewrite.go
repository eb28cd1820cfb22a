package names

import (
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"stepgate/adapter/internal/jssyntax"
)

// replacement is what stands for the text from a use up to end.
type replacement struct {
	access
	end int
}

// Rewrite turns an expression in the author's names into one that evaluates
// at that place. One that does not parse comes back unchanged, for the engine
// to refuse. The only error is an *OptimizedAwayError.
func (x *Index) Rewrite(at Position, expression string) (string, error) {
	if x.m == nil {
		return expression, nil
	}
	outline, ok := parseExpression(expression)
	if !ok {
		return expression, nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.placeAt(at)
	replacements := map[int32]replacement{}
	for _, use := range outline.Uses {
		if use.Binding != none {
			continue
		}
		found, err := x.replace(p, outline, use)
		if err != nil {
			return "", err
		}
		replacements[use.Start] = found
	}
	return applyReplacements(outline, replacements), nil
}

// parseExpression reads what a console takes: statements, or an object
// literal, which it puts in parentheses lest the engine see a block.
func parseExpression(expression string) (*jssyntax.Outline, bool) {
	if strings.HasPrefix(strings.TrimSpace(expression), "{") {
		if outline, ok := parseValid("(" + expression + ")"); ok {
			return outline, true
		}
	}
	return parseValid(expression)
}

// parseValid adds the check of grammar that an outline does without.
func parseValid(text string) (*jssyntax.Outline, bool) {
	outline, ok := jssyntax.Parse(text, jssyntax.JavaScript)
	if !ok {
		return nil, false
	}
	_, err := js.Parse(parse.NewInputString(text), js.Options{Inline: true})
	return outline, err == nil
}

func (x *Index) replace(p place, expression *jssyntax.Outline, use jssyntax.Use) (replacement, error) {
	name := expression.WordAt(use.Start)
	end := int(use.Start) + len(name)
	found, err := x.resolve(p, name)
	if err != nil && strings.HasPrefix(expression.Text[end:], ".") {
		member := expression.WordAt(int32(end + 1))
		if found, ok := x.resolveMember(p, name, member); ok {
			return replacement{found, end + len(".") + len(member)}, nil
		}
	}
	return replacement{found, end}, err
}

// applyReplacements also renames those of the expression's own variables that
// would capture a replacement.
func applyReplacements(expression *jssyntax.Outline, replacements map[int32]replacement) string {
	introduced := map[string]bool{}
	for start, r := range replacements {
		introduced[r.root] = introduced[r.root] || r.root != expression.WordAt(start)
	}
	spare := "_"
	for taken := true; taken; {
		spare += "$"
		taken = strings.Contains(expression.Text, spare)
		for root := range introduced {
			taken = taken || strings.Contains(root, spare)
		}
	}
	var out strings.Builder
	copied := 0
	for _, use := range expression.Uses {
		name := expression.WordAt(use.Start)
		code, end := name, int(use.Start)+len(name)
		if r, ok := replacements[use.Start]; ok {
			if code, end = r.root+r.suffix, r.end; strings.HasSuffix(code, emptyCall) {
				code = "(" + code + ")" // or new would take the call for its own
			}
		} else if introduced[name] {
			code += spare
		}
		if use.Shorthand && code != name {
			code = name + ": " + code
		}
		out.WriteString(expression.Text[copied:use.Start])
		out.WriteString(code)
		copied = end
	}
	out.WriteString(expression.Text[copied:])
	return out.String()
}
