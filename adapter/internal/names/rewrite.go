package names

import (
	"slices"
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
// to refuse. The only error is an *UnavailableError.
func (x *Index) Rewrite(at Position, expression string) (string, error) {
	return x.rewrite(at, expression, false)
}

// RewriteLater is Rewrite for a time when the whole script has run.
func (x *Index) RewriteLater(at Position, expression string) (string, error) {
	return x.rewrite(at, expression, true)
}

func (x *Index) rewrite(at Position, expression string, afterwards bool) (string, error) {
	outline, ok := parseExpression(expression)
	if !ok {
		return expression, nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.placeAt(at)
	p.afterwards = afterwards
	replacements, err := x.replaceNames(p, outline)
	if err != nil {
		return "", err
	}
	if x.m == nil {
		return expression, nil
	}
	edits, stores, err := x.replacePrivates(p, outline)
	if err != nil {
		return "", err
	}
	return spliced(outline.Text, append(edits, replacementEdits(outline, replacements, stores)...)), nil
}

// replaceNames resolves each variable and each this that an expression takes from its surroundings.
func (x *Index) replaceNames(p place, expression *jssyntax.Outline) (_ map[int32]replacement, err error) {
	replacements := map[int32]replacement{}
	outermost := func(offset int32) bool { return expression.ReceiverAt(offset).End == 0 }
	for _, use := range expression.Uses {
		if use.Binding == none && (expression.WordAt(use.Start) != argumentsWord || outermost(use.Start)) {
			if replacements[use.Start], err = x.replace(p, expression, use); err != nil {
				return nil, err
			}
		}
	}
	for _, offset := range expression.This {
		if outermost(offset) && !isKey(expression.Text, offset) {
			found, err := x.resolveShared(p, thisWord)
			if err != nil {
				return nil, err
			}
			replacements[offset] = replacement{found, int(offset) + len(thisWord)}
		}
	}
	return replacements, nil
}

// isKey reports whether the word at offset is a key in an object literal.
func isKey(text string, offset int32) bool {
	before, after := strings.TrimSpace(text[:offset]), strings.TrimSpace(text[jssyntax.WordEnd(text, int(offset)):])
	return strings.HasPrefix(after, ":") && (strings.HasSuffix(before, "{") || strings.HasSuffix(before, ","))
}

// replacePrivates translates each ".#name" that the expression does not declare. It also returns the variables that it brings in.
func (x *Index) replacePrivates(p place, expression *jssyntax.Outline) (edits []splice, stores []string, err error) {
	text := expression.Text
	if !strings.Contains(text, "#") {
		return nil, nil, nil
	}
	tokens, _ := jssyntax.Tokenize(text, jssyntax.JavaScript)
	// In a.#b.#c both wrappers open before a, the outer one first.
	for i, token := range slices.Backward(tokens) {
		name := privateAt(text, token.Start)
		if token.Kind != jssyntax.Property || name == "" || declaringClass(expression, token.Start, name) != nil {
			continue
		}
		member, err := x.resolvePrivate(p, name)
		switch {
		case err != nil:
			return nil, nil, err
		case member.storage == inPlace:
			edits = append(edits, splice{token.Start, token.End(), member.root})
		case i < 2 || tokens[i-1].Kind != jssyntax.Dot:
			return nil, nil, x.unavailable(p, name, Removed)
		default:
			start := tokens[jssyntax.OperandStart(text, tokens, i-2)].Start
			before, after := member.wrap(name, strings.Contains(text[start:token.Start], "?."), isCalled(text[token.End():]))
			// A box is read without its class, which V8 may not have kept.
			if member.storage == inBox && text[start:tokens[i-1].Start] == member.class {
				before += "1||"
			}
			edits = append(edits, splice{start, start, before}, splice{tokens[i-1].Start, token.End(), after})
			stores = append(stores, member.root)
		}
	}
	return edits, stores, nil
}

// IsJavaScript reports whether an engine would take a script.
func IsJavaScript(script string) bool {
	_, ok := parseExpression(script)
	return ok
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
		found, ok := x.resolveMember(p, name, member)
		if !ok {
			found, ok = x.inlinedMember(p, name, member)
		}
		if ok {
			return replacement{found, end + len(".") + len(member)}, nil
		}
	}
	return replacement{found, end}, err
}

// replacementEdits also renames those of the expression's own variables that
// would capture a replacement, or one of the stores.
func replacementEdits(expression *jssyntax.Outline, replacements map[int32]replacement, stores []string) (edits []splice) {
	introduced := map[string]bool{}
	for _, name := range stores {
		introduced[name] = true
	}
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
	for _, offset := range expression.This {
		if r, ok := replacements[offset]; ok {
			edits = append(edits, splice{offset, int32(r.end), r.root})
		}
	}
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
		edits = append(edits, splice{use.Start, int32(end), code})
	}
	return edits
}
