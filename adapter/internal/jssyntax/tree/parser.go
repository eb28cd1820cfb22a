package tree

import "stepgate/adapter/internal/jssyntax"

// maxDepth bounds the nesting, and with it the recursion of whoever walks the tree.
const maxDepth = 2000

// stuck is the offset at which reading failed. It unwinds the parser as a panic.
type stuck int32

type parser struct {
	text   string
	tokens []jssyntax.Token
	// closers holds, for a token that opens a group, the index of its Close.
	closers   []int32
	at, depth int
	// noIn is set in the first part of a for statement, where "in" is no operator.
	noIn bool
}

func newParser(text string, tokens []jssyntax.Token) *parser {
	p := &parser{text: text, tokens: tokens, closers: make([]int32, len(tokens))}
	var open []int
	for i, token := range tokens {
		if token.Kind.Opens() {
			open = append(open, i)
		} else if token.Kind == jssyntax.Close {
			p.closers[open[len(open)-1]], open = int32(i), open[:len(open)-1]
		}
	}
	return p
}

func (p *parser) token() jssyntax.Token { return p.tokens[p.at] }
func (p *parser) kind() jssyntax.Kind   { return p.tokens[p.at].Kind }
func (p *parser) word() string          { return p.token().In(p.text) }
func (p *parser) fail()                 { panic(stuck(p.token().Start)) }
func (p *parser) done() bool            { return p.kind() == jssyntax.Close || p.kind() == jssyntax.End }

// after returns the token that follows the token or group at an index.
func (p *parser) after(index int) jssyntax.Token {
	return p.tokens[min(max(index, int(p.closers[index]))+1, len(p.tokens)-1)]
}

func (p *parser) peek() jssyntax.Token { return p.after(p.at) }

// take passes over one token, or a whole group, and returns its first word.
func (p *parser) take() string {
	if p.done() {
		p.fail()
	}
	word := p.word()
	p.at = max(p.at, int(p.closers[p.at])) + 1
	return word
}

func (p *parser) accept(word string) bool {
	found := p.word() == word
	if found {
		p.take()
	}
	return found
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.fail()
	}
}

func (p *parser) begin(kind Kind) *Node { return &Node{Kind: kind, Start: p.token().Start} }

// end closes a node after the last token read, and adds parts to it.
func (p *parser) end(n *Node, parts ...*Node) *Node {
	n.End, n.Parts = p.tokens[p.at-1].End(), append(n.Parts, parts...)
	return n
}

// descend must be followed by p.depth--.
func (p *parser) descend() {
	if p.depth++; p.depth > maxDepth {
		p.fail()
	}
}

// inside reads the content of the group that starts here.
func (p *parser) inside(opener jssyntax.Kind, content func()) {
	if p.kind() != opener {
		p.fail()
	}
	noIn := p.noIn
	p.at, p.noIn = p.at+1, false
	if content(); p.kind() != jssyntax.Close {
		p.fail()
	}
	p.at, p.noIn = p.at+1, noIn
}

// list reads a group of items between commas. A hole is nil.
func (p *parser) list(opener jssyntax.Kind, item func() *Node) (items []*Node) {
	p.inside(opener, func() {
		for !p.done() {
			if opener == jssyntax.Bracket && p.accept(",") {
				items = append(items, nil)
			} else if items = append(items, item()); !p.done() {
				p.expect(",")
			}
		}
	})
	return items
}

func (p *parser) enclosed(opener jssyntax.Kind) (n *Node) {
	p.inside(opener, func() { n = p.expression() })
	return n
}
