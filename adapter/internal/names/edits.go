package names

import (
	"strconv"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// maxRun is how many tokens after a mapping are compared. Compilers map few
// operators, so these are reached from the operand before them.
const maxRun = 8

// pair is a token of the script and the author's token that it comes from.
type pair struct {
	generated, author side
	g, a              int
}

func (s side) token(i int) jssyntax.Token {
	if i < 0 || i >= len(s.tokens) {
		return s.tokens[len(s.tokens)-1]
	}
	return s.tokens[i]
}

// value returns a token's spelling, less what compilers feel free to change.
func (s side) value(i int) string {
	token := s.token(i)
	spelling := token.In(s.text)
	switch token.Kind {
	case jssyntax.Number:
		spelling = strings.ReplaceAll(spelling, "_", "")
		if n, err := strconv.ParseUint(strings.TrimSuffix(spelling, "n"), 0, 64); err == nil {
			return strconv.FormatFloat(float64(n), 'g', -1, 64)
		}
		if n, err := strconv.ParseFloat(spelling, 64); err == nil {
			return strconv.FormatFloat(n, 'g', -1, 64)
		}
	case jssyntax.String:
		return `"` + spelling[1:len(spelling)-1]
	case jssyntax.Chunk:
		return strings.ReplaceAll(spelling, "\r", "")
	case jssyntax.Keyword, jssyntax.Name:
		if spelling == "const" || spelling == "let" {
			return "var"
		}
	default:
	}
	return spelling
}

func (p pair) same(shift int) bool {
	return p.generated.value(p.g+shift) == p.author.value(p.a+shift)
}

// sameOrEnds also accepts a semicolon that only one side writes.
func (p pair) sameOrEnds(shift int) bool {
	g, a := p.generated.token(p.g+shift), p.author.token(p.a+shift)
	return p.same(shift) || g.Kind == jssyntax.Semicolon && (a.Newline && a.Kind != jssyntax.Operator || a.Kind == jssyntax.Close || a.Kind == jssyntax.End) ||
		g.Kind == jssyntax.Close && a.Kind == jssyntax.Comma
}

func (s side) spaced(i int) bool { return s.token(i-1).End() != s.token(i).Start }

// compareRun walks both texts from a mapping up to the first difference.
func (x *Index) compareRun(c *comparison, p pair, compared map[int]bool) {
	for steps := 0; steps < maxRun && p.generated.token(p.g).Kind != jssyntax.End; steps, p.g, p.a = steps+1, p.g+1, p.a+1 {
		if !p.same(0) {
			x.judge(c, p, steps == 0)
			return
		}
		if compared[p.g] {
			return
		}
		compared[p.g] = true
		if p.author.spaced(p.a) && p.same(-1) {
			if c.pairs++; !p.generated.spaced(p.g) {
				c.respaced++
			}
		}
	}
}

// judge decides whether a difference is an edit, or may be a compiler's work.
// mapped says that the tokens have a mapping of their own.
func (x *Index) judge(c *comparison, p pair, mapped bool) {
	g, a := p.generated.token(p.g), p.author.token(p.a)
	was, is := p.generated.value(p.g), p.author.value(p.a)
	if g.Kind == jssyntax.Name && a.Kind == jssyntax.Name && len(was) <= shortName && len(is) > shortName {
		c.renamed++
	}
	switch {
	case isLiteral(g.Kind) && g.Kind == a.Kind:
		if p.alone() && isPlain(was) && isPlain(is) && was != "this" && is != "this" && !p.isSpecifier() {
			c.edits++
		}
	case g.Kind == jssyntax.Property && a.Kind == jssyntax.Property:
		// Compilers move field initializers into constructors.
		if p.alone() && p.same(-2) && p.author.value(p.a+1) != "=" && !strings.HasPrefix(is, "#") && len(was) > shortName {
			c.edits++
		}
	case g.Kind == jssyntax.Name && a.Kind == jssyntax.Name:
		if mapped && p.alone() && !x.mayBeRenamed(g, is) {
			c.edits++
		}
	case p.operatorChanged() || p.expressionResized():
		c.edits++
	}
}

// alone reports whether the tokens around a difference agree.
func (p pair) alone() bool {
	if !p.same(-1) || !p.sameOrEnds(1) {
		return false
	}
	next := p.generated.token(p.g + 1).Kind
	if p.generated.token(p.g).Kind == jssyntax.Chunk { // adjacent templates get joined
		return p.sameOrEnds(2) && p.same(-2)
	}
	return next == jssyntax.Semicolon || next == jssyntax.Close || p.sameOrEnds(2) && (next != jssyntax.Dot || p.sameOrEnds(3))
}

func (p pair) operatorChanged() bool {
	was, is := p.generated.value(p.g), p.author.value(p.a)
	if was == "=" && p.generated.value(p.g-1) == ">" || is == "=" && p.author.value(p.a-1) == ">" && !p.author.spaced(p.a) {
		// > and >= differ by a token. The operand follows on one side.
		return p.same(-1) && p.same(-2) && (p.generated.value(p.g+1) == is || p.author.value(p.a+1) == was)
	}
	loosened := strings.HasSuffix(was, "=") && was+"=" == is
	return isOperator(was) && isOperator(is) && !isLowered(is) && !loosened && p.same(-1) && p.same(1)
}

// expressionResized reports arithmetic where the other side ends a statement.
func (p pair) expressionResized() bool {
	was, is := p.generated.value(p.g), p.author.value(p.a)
	return (was == ";" && isArithmetic(is) || is == ";" && isArithmetic(was)) && p.same(-1) && p.same(-2)
}

func isArithmetic(spelling string) bool {
	return len(spelling) == 1 && strings.ContainsAny(spelling, "+-*/%")
}

// mayBeRenamed reports whether a compiler could have given the author's name
// that generated spelling.
func (x *Index) mayBeRenamed(generated jssyntax.Token, name string) bool {
	spelling := generated.In(x.code.Text)
	if strings.HasPrefix(spelling, "_") || strings.Contains(spelling, name) || !isPlain(name) {
		return true
	}
	use, ok := x.code.UseAt(generated.Start)
	if !ok || use.Binding == none {
		return false
	}
	here, _ := x.m.Original(x.lines.position(generated.Start))
	declared, ok := x.m.Original(x.lines.position(x.code.Bindings[use.Binding].Start))
	return !ok || declared.Source != here.Source || here.Name == name || x.code.Bindings[use.Binding].Role == jssyntax.Imported
}

// isSpecifier reports whether the token may name a module, which a build
// resolves.
func (p pair) isSpecifier() bool {
	before := p.author.value(p.a - 1)
	if before == "(" {
		before = p.author.value(p.a - 2)
	}
	return before == "from" || before == "import" || before == "require" || before == "URL"
}

func isLiteral(kind jssyntax.Kind) bool {
	return kind == jssyntax.Number || kind == jssyntax.String || kind == jssyntax.Chunk || kind == jssyntax.Constant
}

// isPlain reports that a compiler has no other way to spell the value.
func isPlain(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return r == '\\' || r > '~' })
}

func isOperator(spelling string) bool {
	switch spelling {
	case "+", "-", "*", "/", "%", "**", "<", ">", "<=", "==", "!=", "===", "!==", "&&", "||", "??",
		"=", "+=", "-=", "*=", "/=", "++", "--":
		return true
	}
	return false
}

// isLowered reports whether older targets need the operator rewritten.
func isLowered(operator string) bool { return operator == "**" || operator == "??" }
