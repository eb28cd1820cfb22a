package jssyntax

// EraseTypes returns TypeScript code with spaces in place of its casts, annotations, type
// arguments and non-null assertions. Code that cannot be read comes back unchanged.
func EraseTypes(text string) string {
	tokens, ok := tokenize(text, false)
	if !ok || len(text) > maxText {
		return text
	}
	p := newParser(text, tokens, Authored)
	p.erased = []byte(text)
	if p.statements(); p.tooDeep {
		return text
	}
	return string(p.erased)
}

// passTypes moves on to the token at end, over tokens that JavaScript lacks.
func (p *parser) passTypes(end int) {
	if p.erased != nil && end > p.at {
		for i := p.token().Start; i < p.tokens[end-1].End(); i++ {
			p.erased[i] = ' '
		}
	}
	p.at = end
}
