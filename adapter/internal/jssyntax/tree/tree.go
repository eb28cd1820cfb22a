// Package tree reads JavaScript into a syntax tree with positions, for code that must know
// what each operand is. It expects a text that an engine accepts, and checks little grammar.
// Patterns and parameters are read as the expressions that they look like.
package tree

import (
	"errors"
	"fmt"

	"stepgate/adapter/internal/jssyntax"
)

// Kind says what a Node is. Its comment lists the node's Parts, of which those with a ? may be nil.
type Kind uint8

// The kinds of expression.
const (
	Name Kind = iota // Word is the name
	This
	Literal     // Word is its text; also super, import and new.target, and the #name before "in"
	Template    // its embedded expressions
	Tagged      // tag, template
	Array       // elements?
	Object      // properties and spreads
	Property    // computed key?, value?; Word is a plain key. Also a member of a class
	Spread      // operand
	Function    // parameters, and last the body: a Block or an expression
	Class       // base?, then properties and static blocks
	Member      // object, computed key?; Word is a plain key
	Call        // callee, arguments
	New         // callee, arguments
	Unary       // operand; Word is the operator, here and below
	Update      // operand
	Binary      // left, right
	Logical     // left, right
	Assign      // target, value
	Conditional // test, then, else
	Sequence    // expressions
	Group       // the expression in parentheses
	Await       // operand
	Yield       // operand?; Word is "*" if it delegates
)

// The kinds of statement.
const (
	Block      Kind = Yield + 1 + iota // statements
	Variables                          // declarators; Word is the keyword
	Declarator                         // target, value?
	Expression                         // expression
	Definition                         // a Function or a Class
	If                                 // test, then, else?
	For                                // start?, test?, update?, body
	ForEach                            // Variables or target, source, body; Word is "in" or "of"
	While                              // test, body
	DoWhile                            // body, test
	Switch                             // value, cases
	Case                               // test?, statements
	Return                             // value?
	Throw                              // value
	Try                                // block, parameter?, catch block?, finally block?
	Labeled                            // statement
	Export                             // a statement; Word is "default" for that export
	Jump                               // break, continue or debugger
	Inert                              // an empty statement, an import, or a list of exports
)

// Node is a piece of syntax, from the byte offset Start up to End.
type Node struct {
	Kind Kind
	// Optional is set for ?., Prefix for ++x, Shorthand for {x}, and Derived for the constructor of a class with a base.
	Optional, Prefix, Shorthand, Arrow, Async, Constructor, Derived bool
	Start, End                                                      int32
	Word                                                            string
	Parts                                                           []*Node
}

// Last returns the last part, such as a function's body.
func (n *Node) Last() *Node { return n.Parts[len(n.Parts)-1] }

// Bare returns the expression inside any parentheses.
func (n *Node) Bare() *Node {
	for n.Kind == Group {
		n = n.Parts[0]
	}
	return n
}

// Has reports whether the node, or one in it that is outside its functions, passes a test.
func (n *Node) Has(test func(*Node) bool) bool {
	if n == nil {
		return false
	}
	if test(n) {
		return true
	}
	if n.Kind != Function {
		for _, part := range n.Parts {
			if part.Has(test) {
				return true
			}
		}
	}
	return false
}

// ErrSyntax is what every failure to read wraps.
var ErrSyntax = errors.New("unexpected syntax")

// Program reads a whole script or module as a Block. tokens are those of the text.
func Program(text string, tokens []jssyntax.Token) (*Node, error) {
	return read(text, tokens, func(p *parser) *Node { return &Node{Kind: Block, End: int32(len(text)), Parts: p.statements()} })
}

// ReadExpression reads a text that is one expression.
func ReadExpression(text string) (*Node, error) {
	tokens, ok := jssyntax.Tokenize(text, jssyntax.JavaScript)
	if !ok {
		return nil, fmt.Errorf("%w: a bracket or a quote is not closed", ErrSyntax)
	}
	return read(text, tokens, (*parser).expression)
}

func read(text string, tokens []jssyntax.Token, whole func(*parser) *Node) (root *Node, err error) {
	p := newParser(text, tokens)
	defer func() {
		if failure := recover(); failure != nil {
			at, ok := failure.(stuck)
			if !ok {
				panic(failure)
			}
			root, err = nil, fmt.Errorf("%w at %.20q", ErrSyntax, text[at:])
		}
	}()
	if root = whole(p); p.kind() != jssyntax.End {
		p.fail()
	}
	return root, nil
}
