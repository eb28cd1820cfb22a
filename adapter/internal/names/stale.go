package names

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"stepgate/adapter/internal/jssyntax"
)

// Disagrees reports whether text evidently is not what that source was when
// the script was compiled. It serves maps that do not embed their sources. An
// edit that leaves no trace in the script, or only one that a compiler might
// have made, goes unnoticed.
func (x *Index) Disagrees(source int, text string) bool {
	if x.m == nil || source < 0 || source >= len(x.m.Sources()) {
		return false
	}
	c := x.compare(source, text)
	return c.displaced() || c.edited()
}

// comparison counts the evidence on one original text.
type comparison struct {
	mappings int
	outside  int // mappings to a place that the text does not have
	astray   int // mappings of a word to where no token starts
	// pairs counts tokens that stand in the same context on both sides.
	pairs, respaced, renamed int
	edits                    int // lone differences, which mean nothing after a minifier
}

// displaced reports that code has moved, so that positions mean nothing.
func (c comparison) displaced() bool {
	const strayMappings = 200 // one in so many may be a compiler's slip
	return c.outside+c.astray > c.mappings/strayMappings
}

func (c comparison) edited() bool {
	minified := 4*c.respaced > c.pairs && c.respaced > 0 || c.renamed > 2+c.pairs/20
	return !minified && c.edits > 0
}

// side is one of the two texts, as tokens.
type side struct {
	text   string
	tokens []jssyntax.Token
}

// tokenFrom returns the index of the first token that starts at or after offset.
func (s side) tokenFrom(offset int32) int {
	return min(len(s.tokens)-1, sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].Start >= offset }))
}

func (x *Index) compare(source int, text string) comparison {
	text = strings.TrimPrefix(text, byteOrderMark)
	textLines := newLines(text)
	author, generated := side{text: text}, side{text: x.code.Text}
	if !jssyntax.IsMarkup(text) {
		author.tokens, _ = jssyntax.Tokenize(text, jssyntax.Authored)
	}
	if author.tokens != nil {
		generated.tokens = x.tokens()
	}
	var c comparison
	compared := map[int]bool{}
	var last int32
	x.eachSpan(source, func(original, at Position) {
		c.mappings++
		offset := textLines.offset(original)
		last = max(last, offset)
		// Compilers map the end of a token, and may count a byte-order mark.
		if reached := textLines.position(offset); original.Line > len(textLines.starts) ||
			original.Line == len(textLines.starts) && original.Column > 0 || original.Line == reached.Line && original.Column > reached.Column+2 {
			c.outside++
			return
		}
		if author.tokens == nil {
			return
		}
		start := x.lines.offset(at)
		g, a := generated.tokenFrom(start), author.tokenFrom(offset)
		if generated.tokens[g].Start == start && generated.tokens[g].Kind.IsWord() && original.Column > 0 &&
			!author.atBoundary(offset) && (original.Line > 0 || !author.atBoundary(offset-1)) {
			c.astray++
			return
		}
		if generated.atBoundary(start) {
			x.compareRun(&c, pair{generated, author, g, a}, compared)
		}
	})
	// A bundler drops what nothing uses.
	if len(x.m.Sources()) == 1 && c.mappings > 0 && author.runsCodeAfter(last) {
		c.edits++
	}
	return c
}

// keptStatement matches the start of a statement that a compiler cannot leave out: a call, or an exported value.
var keptStatement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[\w$.]+\(|export (?:(?:const|let|var) [\w$]+ ?[=:]|(?:async )?function |class ))`)
})

// runsCodeAfter reports whether a later line starts with a statement that must have left a mapping.
func (s side) runsCodeAfter(offset int32) bool {
	if s.tokens == nil {
		return false
	}
	return slices.ContainsFunc(s.tokens[s.tokenFrom(offset+1):], func(token jssyntax.Token) bool {
		return token.Kind.IsWord() && token.Start > 0 && s.text[token.Start-1] == '\n' && keptStatement().MatchString(s.text[token.Start:])
	})
}

// atBoundary reports whether offset may be mapped: it is neither inside a word
// nor in a comment or a run of spaces.
func (s side) atBoundary(offset int32) bool {
	i := s.tokenFrom(offset)
	if s.tokens[i].Start == offset || i == 0 && offset == 0 {
		return true
	}
	if i == 0 {
		return false
	}
	previous := s.tokens[i-1]
	if previous.End() == offset || previous.End() > offset && !previous.Kind.IsWord() {
		return true
	}
	return previous.End() < offset && s.inMarkup(i)
}

// inMarkup reports whether the gap before a token is part of a JSX element,
// whose tags and text are no tokens.
func (s side) inMarkup(index int) bool {
	const reach = 2000 // tokens; keeps a long stale file from taking quadratic time
	depth := 0
	for i := index - 1; i >= max(0, index-reach); i-- {
		switch kind := s.tokens[i].Kind; {
		case kind == jssyntax.Close:
			depth++
		case kind >= jssyntax.Paren && kind <= jssyntax.Embed:
			if depth--; depth < 0 {
				return kind == jssyntax.Markup
			}
		}
	}
	return false
}

// tokens reads the script again. The result is shared only until the next
// garbage collection, which serves a bundle whose sources are checked in a row.
func (x *Index) tokens() []jssyntax.Token {
	if kept, ok := x.spareTokens.Get().(*[]jssyntax.Token); ok {
		x.spareTokens.Put(kept)
		return *kept
	}
	tokens, _ := jssyntax.Tokenize(x.code.Text, jssyntax.JavaScript)
	x.spareTokens.Put(&tokens)
	return tokens
}
