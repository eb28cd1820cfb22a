package tree

import "stepgate/adapter/internal/jssyntax"

func (p *parser) atFunction() bool {
	return p.word() == "function" || p.word() == "async" && !p.peek().Newline && p.peek().In(p.text) == "function"
}

func (p *parser) atArrow() bool {
	if p.word() == "async" && !p.peek().Newline && (p.peek().Kind == jssyntax.Name || p.peek().Kind == jssyntax.Paren) {
		return p.after(p.at+1).Kind == jssyntax.Arrow
	}
	return (p.kind() == jssyntax.Name || p.kind() == jssyntax.Paren) && p.peek().Kind == jssyntax.Arrow
}

func (p *parser) arrow() *Node {
	n := p.begin(Function)
	n.Arrow, n.Async = true, p.peek().Kind != jssyntax.Arrow && p.accept("async")
	if p.kind() == jssyntax.Paren {
		n.Parts = p.list(jssyntax.Paren, p.element)
	} else {
		n.Parts = []*Node{p.primary()}
	}
	if p.expect("=>"); p.kind() == jssyntax.Brace {
		return p.end(n, p.block())
	}
	return p.end(n, p.assignment())
}

func (p *parser) function() *Node {
	n := p.begin(Function)
	n.Async = p.accept("async")
	p.take()
	if p.accept("*"); p.kind() != jssyntax.Paren {
		n.Word = p.take()
	}
	return p.signatureAndBody(n)
}

func (p *parser) signatureAndBody(n *Node) *Node {
	n.Parts = p.list(jssyntax.Paren, p.element)
	return p.end(n, p.block())
}

func (p *parser) class() *Node {
	n := p.begin(Class)
	if p.take(); p.kind() == jssyntax.Name {
		n.Word = p.take()
	}
	p.descend()
	if n.Parts = []*Node{nil}; p.accept("extends") {
		n.Parts[0] = p.suffixes(p.primary(), true)
	}
	p.inside(jssyntax.Brace, func() {
		for !p.done() {
			switch {
			case p.accept(";"):
			case p.word() == "static" && p.peek().Kind == jssyntax.Brace:
				p.take()
				n.Parts = append(n.Parts, p.block())
			default:
				n.Parts = append(n.Parts, p.classMember(n.Parts[0] != nil))
			}
		}
	})
	p.depth--
	return p.end(n)
}

func (p *parser) classMember(derived bool) *Node {
	static := p.word() == "static"
	member := p.keyOrMethod()
	switch method := member.Parts[1]; {
	case method != nil:
		method.Constructor = member.Word == "constructor" && !static
		method.Derived = method.Constructor && derived
	case p.accept("="):
		member.Parts[1] = p.assignment()
	}
	return p.end(member)
}

func (p *parser) property() *Node {
	switch next := p.peek().Kind; {
	case p.kind() == jssyntax.Spread:
		return p.element()
	case p.kind() == jssyntax.Name && (next == jssyntax.Comma || next == jssyntax.Close || next == jssyntax.Assign):
		n := p.begin(Property)
		n.Word, n.Shorthand = p.word(), true
		return p.end(n, nil, p.assignment())
	}
	n := p.keyOrMethod()
	if n.Parts[1] == nil {
		p.expect(":")
		n.Parts[1] = p.assignment()
	}
	return p.end(n)
}

// keyOrMethod reads a Property, whose value stays nil unless it is a method.
func (p *parser) keyOrMethod() *Node {
	n, method := p.begin(Property), p.begin(Function)
	for p.atModifier() {
		method.Async = p.take() == "async" || method.Async
	}
	p.accept("*")
	switch n.Parts = []*Node{nil, nil}; p.kind() {
	case jssyntax.Bracket:
		n.Parts[0] = p.enclosed(jssyntax.Bracket)
	case jssyntax.String:
		quoted := p.take()
		n.Word = quoted[1 : len(quoted)-1]
	default:
		n.Word = p.take()
	}
	if p.kind() == jssyntax.Paren {
		n.Parts[1] = p.signatureAndBody(method)
	}
	return p.end(n)
}

func (p *parser) atModifier() bool {
	word, next := p.word(), p.peek()
	keyFollows := next.Kind.IsWord() || next.Kind == jssyntax.String || next.Kind == jssyntax.Number || next.Kind == jssyntax.Bracket || next.In(p.text) == "*"
	return keyFollows && (word == "static" || word == "get" || word == "set" || word == "async" && !next.Newline)
}
