package tree

import (
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

var precedence = map[string]int{
	"??": 1, "||": 2, "&&": 3, "|": 4, "^": 5, "&": 6, "==": 7, "!=": 7, "===": 7, "!==": 7,
	"<": 8, ">": 8, "<=": 8, ">=": 8, "instanceof": 8, "in": 8,
	"<<": 9, ">>": 9, ">>>": 9, "+": 10, "-": 10, "*": 11, "/": 11, "%": 11, "**": 12,
}

func (p *parser) expression() *Node {
	first := p.assignment()
	if p.kind() != jssyntax.Comma {
		return first
	}
	n := &Node{Kind: Sequence, Start: first.Start, Parts: []*Node{first}}
	for p.accept(",") {
		n.Parts = append(n.Parts, p.assignment())
	}
	return p.end(n)
}

// operator returns the operator that starts here, and its length in tokens: each > is a token of its own.
func (p *parser) operator() (word string, length int) {
	if p.kind() != jssyntax.Greater {
		return p.word(), 1
	}
	for length = 1; p.tokens[p.at+length-1].Kind == jssyntax.Greater; length++ {
		next := p.tokens[p.at+length]
		if next.Start != p.tokens[p.at+length-1].End() || next.Kind != jssyntax.Greater && next.Kind != jssyntax.Assign {
			break
		}
	}
	return p.text[p.token().Start:p.tokens[p.at+length-1].End()], length
}

func (p *parser) assignment() *Node {
	p.descend()
	defer func() { p.depth-- }()
	if p.atArrow() {
		return p.arrow()
	}
	n := p.begin(Yield)
	if p.accept("yield") {
		switch kind := p.kind(); {
		case p.token().Newline, p.done(), kind == jssyntax.Comma, kind == jssyntax.Semicolon, kind == jssyntax.Colon:
			return p.end(n, nil)
		case p.accept("*"):
			n.Word = "*"
		}
		return p.end(n, p.assignment())
	}
	left := p.binary(0)
	if p.accept("?") {
		noIn := p.noIn
		p.noIn = false
		n.Kind, n.Parts = Conditional, []*Node{left, p.assignment()}
		p.noIn = noIn
		p.expect(":")
		return p.end(n, p.assignment())
	}
	if word, length := p.operator(); strings.HasSuffix(word, "=") && p.kind() != jssyntax.Regex {
		n.Kind, n.Word, p.at = Assign, word, p.at+length
		return p.end(n, left, p.assignment())
	}
	return left
}

// binary reads operands joined by operators that bind more tightly than above.
func (p *parser) binary(above int) *Node {
	left, depth := p.unary(), p.depth
	for {
		word, length := p.operator()
		level := precedence[word]
		if level <= above || word == "in" && p.noIn {
			p.depth = depth
			return left
		}
		n := &Node{Kind: Binary, Start: left.Start, Word: word}
		if level <= precedence["&&"] {
			n.Kind = Logical
		} else if word == "**" {
			level--
		}
		p.descend()
		p.at += length
		left = p.end(n, left, p.binary(level))
	}
}

func (p *parser) unary() *Node {
	n := p.begin(Unary)
	switch p.word() {
	case "await":
		n.Kind = Await
	case "++", "--":
		n.Kind, n.Prefix = Update, true
	case "!", "~", "+", "-", "typeof", "void", "delete":
	default:
		operand := p.suffixes(p.primary(), true)
		if p.kind() != jssyntax.Step || p.token().Newline {
			return operand
		}
		n.Kind, n.Word = Update, p.take()
		return p.end(n, operand)
	}
	p.descend()
	defer func() { p.depth-- }()
	n.Word = p.take()
	return p.end(n, p.unary())
}

// suffixes reads the members, and with calls the calls, that follow an operand.
func (p *parser) suffixes(left *Node, calls bool) *Node {
	for depth := p.depth; ; p.descend() {
		n := &Node{Kind: Member, Start: left.Start, Optional: p.word() == "?."}
		dotted := p.kind() == jssyntax.Dot
		if dotted {
			p.take()
		}
		switch kind := p.kind(); {
		case kind == jssyntax.Bracket:
			left = p.end(n, left, p.enclosed(kind))
		case kind == jssyntax.Paren && calls:
			n.Kind, n.Parts = Call, []*Node{left}
			left = p.end(n, p.list(kind, p.element)...)
		case kind == jssyntax.Template:
			n.Kind = Tagged
			left = p.end(n, left, p.primary())
		case dotted:
			n.Word = p.take()
			left = p.end(n, left, nil)
		default:
			p.depth = depth
			return left
		}
	}
}

// element reads an argument, a parameter or an item of an array.
func (p *parser) element() *Node {
	if n := p.begin(Spread); p.accept("...") {
		return p.end(n, p.assignment())
	}
	return p.assignment()
}

func (p *parser) primary() *Node {
	n := p.begin(Literal)
	switch kind := p.kind(); {
	case p.atFunction():
		return p.function()
	case p.word() == "class":
		return p.class()
	case p.word() == "new" && p.peek().Kind != jssyntax.Dot:
		p.take()
		p.descend()
		n.Kind, n.Parts = New, []*Node{p.suffixes(p.primary(), false)}
		if p.depth--; p.kind() == jssyntax.Paren {
			n.Parts = append(n.Parts, p.list(jssyntax.Paren, p.element)...)
		}
	case p.word() == "new", p.word() == "import" && p.peek().Kind == jssyntax.Dot:
		n.Word = p.take() + p.take() + p.take()
	case p.accept("this"):
		n.Kind = This
	case kind == jssyntax.Name:
		n.Kind, n.Word = Name, p.take()
	case kind == jssyntax.Constant, kind == jssyntax.Number, kind == jssyntax.String, kind == jssyntax.Regex, kind == jssyntax.Property, p.word() == "import":
		n.Word = p.take()
	case kind == jssyntax.Paren:
		n.Kind, n.Parts = Group, []*Node{p.enclosed(kind)}
	case kind == jssyntax.Bracket:
		n.Kind, n.Parts = Array, p.list(kind, p.element)
	case kind == jssyntax.Brace:
		n.Kind, n.Parts = Object, p.list(kind, p.property)
	default:
		n.Kind = Template
		p.inside(jssyntax.Template, func() {
			for !p.done() {
				if p.kind() == jssyntax.Chunk {
					p.take()
				} else {
					n.Parts = append(n.Parts, p.enclosed(jssyntax.Embed))
				}
			}
		})
	}
	return p.end(n)
}
