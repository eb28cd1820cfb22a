package jssyntax

// maxDepth bounds recursion. V8 overflows its own stack on less.
const maxDepth = 20_000

// parser walks tokens and records what they declare and use. No method moves
// past the Close of a group that it did not enter, so a misreading stays
// within one pair of brackets.
type parser struct {
	text         string
	tokens       []Token
	at           int
	typed        bool
	out          *Outline
	declarations []Binding
	scope        int32
	varScope     int32 // where var declares
	label        label
	depth        int
	tooDeep      bool
	erased       []byte   // the text without its types; nil unless that is wanted
	listing      *listing // nil unless statements are wanted
}

// label is the name that a function, class or object takes if it starts at
// the token valueAt.
type label struct {
	valueAt     int
	name, owner string
	nameAt      int32
}

// declaration says how the names of a pattern are declared.
type declaration struct {
	scope    int32
	role     Role
	exported bool
}

func newParser(text string, tokens []Token, dialect Dialect) *parser {
	names := 0
	var this []int32
	for _, token := range tokens {
		if token.Kind == Name {
			names++
		} else if token.Kind == Constant && token.In(text) == "this" {
			this = append(this, token.Start)
		}
	}
	out := &Outline{
		Text:    text,
		Scopes:  []Scope{{End: int32(len(text)), Parent: None, Function: None}},
		Uses:    make([]Use, 0, names),
		This:    this,
		Imports: map[int32]Import{},
	}
	return &parser{text: text, tokens: tokens, typed: dialect == Authored, out: out, label: label{valueAt: None}}
}

func (p *parser) token() Token { return p.tokens[p.at] }
func (p *parser) kind() Kind   { return p.tokens[p.at].Kind }
func (p *parser) word() string { return p.token().In(p.text) }
func (p *parser) done() bool   { return p.kind() == Close || p.kind() == End }

// after returns the index of what follows the token or group at index.
func (p *parser) after(index int) int {
	switch token := p.tokens[index]; {
	case token.Kind.opens():
		return int(token.extent) + 1
	case token.Kind == Close || token.Kind == End:
		return index
	default:
		return index + 1
	}
}

func (p *parser) peek() Token { return p.tokens[p.after(p.at)] }
func (p *parser) skip()       { p.at = p.after(p.at) }

func (p *parser) accept(kind Kind) bool {
	found := p.kind() == kind
	if found {
		p.skip()
	}
	return found
}

func (p *parser) acceptWord(word string) bool {
	found := p.word() == word
	if found {
		p.skip()
	}
	return found
}

// consumed returns the offset after the last token read.
func (p *parser) consumed() int32 { return p.tokens[max(p.at-1, 0)].End() }

// descend must be paired with ascend when it returns true.
func (p *parser) descend() bool {
	if p.tooDeep = p.tooDeep || p.depth >= maxDepth; p.tooDeep {
		return false
	}
	p.depth++
	return true
}

func (p *parser) ascend() { p.depth-- }

// repeat calls item until the group ends, passing over what it leaves.
func (p *parser) repeat(item func()) {
	for !p.done() && !p.tooDeep {
		before := p.at
		if item(); p.at == before {
			p.skip()
		}
	}
}

// inside reads the group at the current token as a list of items.
func (p *parser) inside(item func()) {
	next := p.after(p.at)
	if p.descend() {
		p.at++
		p.repeat(item)
		p.ascend()
	}
	p.at = next
}

func (p *parser) openScope() {
	p.out.Scopes = append(p.out.Scopes, Scope{Start: p.token().Start, Parent: p.scope, Function: None})
	p.scope = int32(len(p.out.Scopes) - 1)
}

func (p *parser) closeScope() {
	scope := &p.out.Scopes[p.scope]
	scope.End = max(scope.Start, p.consumed())
	p.scope = scope.Parent
}

// use reads the current token as a variable.
func (p *parser) use() *Use {
	p.out.Uses = append(p.out.Uses, Use{Start: p.token().Start, Binding: None, Next: None})
	p.skip()
	return &p.out.Uses[len(p.out.Uses)-1]
}

// declare reads the current token as a new variable.
func (p *parser) declare(how declaration) *Use {
	token := p.token()
	p.declarations = append(p.declarations, Binding{
		Start: token.Start, End: token.End(), Scope: how.scope, FirstUse: None, Role: how.role, Exported: how.exported,
	})
	use := p.use()
	use.Declares = true
	return use
}

// labelNext gives the value at the current token the name in the token at index.
func (p *parser) labelNext(index int, owner string) {
	p.label = p.labelFrom(index, owner)
	p.label.valueAt = p.at
}

func (p *parser) labelFrom(index int, owner string) label {
	token := p.tokens[index]
	switch name := token.In(p.text); {
	case token.Kind == String:
		return label{name: name[1 : len(name)-1], owner: owner, nameAt: token.Start}
	case token.Kind.IsWord() || token.Kind == Number:
		return label{name: name, owner: owner, nameAt: token.Start}
	default:
		return label{nameAt: None}
	}
}

// labelHere returns the label of the value at the current token.
func (p *parser) labelHere() label {
	if p.label.valueAt == p.at {
		return p.label
	}
	return label{nameAt: None}
}
