package jssyntax

func (p *parser) atFunction() bool {
	word, next := p.word(), p.peek()
	return word == "function" || word == "async" && !next.Newline && next.In(p.text) == "function"
}

// atArrow reports whether the parameters of an arrow start at index.
func (p *parser) atArrow(index int, inConditional bool) bool {
	if p.typed && p.tokens[index].Kind == Less {
		index, _ = p.typeArgumentsEnd(index)
	}
	kind, next := p.tokens[index].Kind, p.after(index)
	if kind != Name && kind != Paren {
		return false
	}
	if !p.typed || kind != Paren || p.tokens[next].Kind != Colon {
		return p.tokens[next].Kind == Arrow
	}
	// In a ? (b) : c => d, the colon belongs to the conditional.
	if inConditional && p.tokens[index+1].Kind != Close && p.tokens[p.after(index+1)].Kind != Colon {
		return false
	}
	return p.tokens[p.typeEnd(next+1)].Kind == Arrow
}

func (p *parser) newFunction(name label) Function {
	return Function{Name: name.name, Owner: name.owner, NameAt: name.nameAt, Head: p.token().Start}
}

func (p *parser) arrow(async bool) {
	f := p.newFunction(p.labelHere())
	f.Arrow, f.Async = true, async
	p.signatureAndBody(f)
}

// function reads a declaration, or an expression if how is nil.
func (p *parser) function(how *declaration) {
	f := p.newFunction(p.labelHere())
	f.Async = p.acceptWord("async")
	p.skip()
	f.Generator = p.acceptWord("*")
	if p.kind() == Name {
		f.Name, f.NameAt = p.word(), p.token().Start
		if how == nil {
			p.openScope()
			defer p.closeScope()
			how = &declaration{scope: p.scope, role: Definition}
		}
		p.declare(*how)
	}
	p.typeArguments()
	p.signatureAndBody(f)
}

func (p *parser) signatureAndBody(f Function) {
	f.Start = p.token().Start
	p.openScope()
	outer := p.varScope
	p.varScope, f.Scope = p.scope, p.scope
	if f.Arrow && f.Async {
		p.skip()
		p.typeArguments()
	}
	// The place is taken now to keep Functions in the order of the text.
	index := len(p.out.Functions)
	p.out.Functions = append(p.out.Functions, f)
	if p.kind() == Paren {
		p.parameters()
	} else if p.kind() == Name {
		p.declare(declaration{scope: p.scope, role: Parameter})
	}
	p.annotation()
	p.accept(Arrow)
	f.Body, f.Concise = p.token().Start, p.kind() != Brace
	switch {
	case !f.Concise:
		p.inside(p.statement)
	case f.Arrow:
		p.assignment()
	}
	f.End = p.consumed()
	if f.Concise && !f.Arrow && index == len(p.out.Functions)-1 { // an overload, or an abstract method
		p.out.Functions = p.out.Functions[:index]
	} else {
		p.out.Functions[index] = f
		p.out.Scopes[p.scope].Function = int32(index)
	}
	p.varScope = outer
	p.closeScope()
}

func (p *parser) parameters() {
	how := declaration{scope: p.scope, role: Parameter}
	p.inside(func() {
		p.decorators()
		for p.kind() == Name && p.peek().Kind == Name { // private readonly
			p.skip()
		}
		p.element(how)
	})
}

// class reads a declaration, or an expression if how is nil.
func (p *parser) class(how *declaration) {
	name := p.labelHere().name
	p.skip()
	if p.kind() == Name && p.word() != "implements" {
		name = p.word()
		if how == nil {
			p.openScope()
			defer p.closeScope()
			how = &declaration{scope: p.scope, role: Definition}
		}
		p.declare(*how)
	}
	p.typeArguments()
	derived := p.acceptWord("extends")
	if derived && p.descend() {
		if p.value(false) {
			p.suffixes()
		}
		p.typeArguments()
		p.ascend()
	}
	for p.acceptWord("implements") || p.typed && p.accept(Comma) {
		p.at = p.typeEnd(p.at)
	}
	if p.kind() == Brace {
		index := len(p.out.Classes)
		p.out.Classes = append(p.out.Classes, Class{Range: Range{Start: p.token().Start}, Name: name, Derived: derived})
		p.inside(func() { p.member(name, index) })
		p.out.Classes[index].End = p.consumed()
	}
}

// member reads one member of the class with that name and index.
func (p *parser) member(class string, index int) {
	p.decorators()
	start := p.token().Start
	switch {
	case p.kind() == Semicolon:
		return
	case p.word() == "static" && p.peek().Kind == Brace:
		p.skip()
		p.varBlock()
	default:
		key, isMethod := p.method(class)
		if at := p.tokens[key].Start; byteAt(p.text, int(at)) == '#' {
			p.out.Classes[index].Privates = append(p.out.Classes[index].Privates, at)
		}
		if isMethod {
			return
		}
		if p.annotation(); p.kind() != Assign {
			return
		}
		p.initializer(key, class)
	}
	p.out.Initializers = append(p.out.Initializers, Range{start, p.consumed()})
}

// varBlock reads a block that var does not escape.
func (p *parser) varBlock() {
	outer := p.varScope
	p.varScope = int32(len(p.out.Scopes))
	p.block()
	p.varScope = outer
}

// method reads the modifiers and the key of a member, and the rest of it if
// it is a method. It returns the index of the key.
func (p *parser) method(owner string) (key int, isMethod bool) {
	head := p.token().Start
	async := false
	for p.atModifier() {
		async = async || p.word() == "async"
		p.skip()
	}
	generator := p.acceptWord("*")
	key = p.at
	p.key()
	if p.typed {
		p.accept(Question)
		p.typeArguments()
	}
	if p.kind() != Paren {
		return key, false
	}
	f := p.newFunction(p.labelFrom(key, owner))
	f.Head, f.Async, f.Generator = head, async, generator
	p.signatureAndBody(f)
	return key, true
}

func (p *parser) atModifier() bool {
	switch p.word() {
	case "static", "async", "get", "set", "accessor",
		"public", "private", "protected", "readonly", "abstract", "override", "declare":
		next := p.peek()
		return next.Kind.IsWord() || next.Kind == String || next.Kind == Number || next.Kind == Bracket || next.In(p.text) == "*"
	}
	return false
}

func (p *parser) decorators() {
	for p.accept(At) {
		if p.kind() == Name {
			p.use()
		}
		for p.accept(Dot) {
			p.accept(Property)
		}
		if p.typeArguments(); p.kind() == Paren {
			p.inside(p.assignment)
		}
	}
}
