package jssyntax

// Statement is a statement or a declaration, with its labels. The "case x:" of a
// switch counts as one, and the second if of an "else if" as part of the first.
type Statement struct {
	// First is the index of its first token, and End that of the token after its last.
	First, End int32
	Scope      int32
	// Sole is set for the body of an if, a loop or a with, and for the blocks of a try
	// or a switch: a place where the grammar has room for just one statement.
	Sole bool
}

// Listing is an outline with what it takes to edit the text.
type Listing struct {
	*Outline
	Tokens     []Token
	Statements []Statement // by First
}

type listing struct {
	statements []Statement
	// depth is the parser's at the innermost statement that is being read.
	depth int
}

// List is Parse for JavaScript, and also keeps the tokens and the statements.
func List(text string) (*Listing, bool) {
	tokens, ok := Tokenize(text, JavaScript)
	if !ok {
		return nil, false
	}
	p := newParser(text, tokens, JavaScript)
	p.listing = &listing{depth: None}
	p.statements()
	if p.tooDeep {
		return nil, false
	}
	p.out.bind(p.declarations)
	return &Listing{p.out, tokens, p.listing.statements}, true
}

// list notes the statement that starts here. Call the result where it ends.
func (p *parser) list() (ended func()) {
	l := p.listing
	index, outer := len(l.statements), l.depth
	// Entering a pair of braces is a level of its own.
	l.statements, l.depth = append(l.statements, Statement{First: int32(p.at), Scope: p.scope, Sole: p.depth == outer+1}), p.depth
	return func() { l.statements[index].End, l.depth = int32(p.at), outer }
}

// Opens reports whether a token of this kind starts a group, which a Close ends.
func (k Kind) Opens() bool { return k.opens() }
