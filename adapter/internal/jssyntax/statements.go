package jssyntax

func (p *parser) statements() { p.repeat(p.statement) }

func (p *parser) statement() {
	if !p.descend() {
		return
	}
	defer p.ascend()
	if p.listing != nil {
		defer p.list()()
	}
	start := p.token().Start
	for p.kind() == Name && p.peek().Kind == Colon {
		p.at += 2
	}
	switch {
	case p.kind() == Brace:
		p.block()
	case p.declarationStatement(false):
	case p.kind() == Keyword && p.keywordStatement(start):
	default:
		p.expression()
		p.accept(Semicolon)
	}
}

func (p *parser) block() {
	p.openScope()
	p.inside(p.statement)
	p.closeScope()
}

// keywordStatement is given the offset of the statement's first label.
func (p *parser) keywordStatement(start int32) bool {
	switch p.word() {
	case "if":
		p.ifStatement()
	case "for":
		p.forStatement(start)
	case "while":
		p.head()
		p.loopBody(start)
	case "with", "switch":
		p.head()
		p.statement()
	case "do":
		p.skip()
		p.loopBody(start)
		if p.word() == "while" {
			p.head()
			p.accept(Semicolon)
		}
	case "try":
		p.tryStatement()
	case "case", "default":
		p.skip()
		p.expression()
		p.accept(Colon)
	case "return", "throw":
		if p.skip(); !p.token().Newline {
			p.expression()
		}
		p.accept(Semicolon)
	case "break", "continue", "debugger":
		if p.skip(); !p.token().Newline {
			p.accept(Name)
		}
		p.accept(Semicolon)
	case "import":
		if next := p.peek().Kind; next == Paren || next == Dot {
			return false
		}
		p.importStatement()
	case "export":
		p.exportStatement()
	default:
		return false
	}
	return true
}

// head reads a keyword and the parentheses after it.
func (p *parser) head() {
	if p.skip(); p.kind() == Paren {
		p.inside(p.assignment)
	}
}

// ifStatement loops over "else if", whose chains can be very long.
func (p *parser) ifStatement() {
	for p.word() == "if" {
		p.head()
		p.statement()
		if !p.acceptWord("else") {
			return
		}
	}
	p.statement()
}

func (p *parser) forStatement(start int32) {
	p.openScope()
	p.skip()
	p.acceptWord("await")
	if p.kind() == Paren {
		first := p.at + 1
		p.inside(func() {
			if p.at != first {
				p.assignment()
				return
			}
			if !p.variables(false) {
				p.assignment()
			}
			p.acceptWord("of")
		})
	}
	p.loopBody(start)
	p.closeScope()
}

func (p *parser) loopBody(start int32) {
	p.out.Loops = append(p.out.Loops, Loop{Start: start, Body: p.token().Start, Scope: p.scope})
	p.statement()
}

func (p *parser) tryStatement() {
	p.skip()
	start := p.token().Start
	p.statement()
	if p.word() == "catch" {
		p.out.Guarded = append(p.out.Guarded, [2]int32{start, p.token().Start})
		p.skip()
		p.openScope()
		if p.kind() == Paren {
			p.parameters()
		}
		p.statement()
		p.closeScope()
	}
	if p.acceptWord("finally") {
		p.out.Finallies = append(p.out.Finallies, start)
		p.statement()
	}
}

// declarationStatement reads a declaration if one starts here.
func (p *parser) declarationStatement(exported bool) bool {
	p.decorators()
	if !p.kind().IsWord() {
		return false
	}
	how := declaration{scope: p.scope, role: Definition, exported: exported}
	switch {
	case p.typed && p.typeScriptStatement(how):
	case p.atFunction():
		p.function(&how)
	case p.word() == "class":
		p.class(&how)
	case p.variables(exported):
		p.accept(Semicolon)
	default:
		return false
	}
	return true
}

// variables reads a var, let, const or using declaration if one starts here.
func (p *parser) variables(exported bool) bool {
	how := declaration{scope: p.scope, role: Variable, exported: exported}
	word, next := p.word(), p.peek()
	switch {
	case word == "var":
		how.scope = p.varScope
	case word == "const":
	case word == "let" && (next.Kind == Name || next.Kind == Brace || next.Kind == Bracket):
	case word == "using" && next.Kind == Name && !next.Newline && next.In(p.text) != "of":
	case word == "await" && next.In(p.text) == "using" && p.tokens[p.at+2].Kind == Name:
		p.skip()
	default:
		return false
	}
	for p.skip(); ; {
		first := len(p.declarations)
		target := p.at
		p.pattern(how)
		last := len(p.declarations)
		p.annotation()
		if next := p.word(); p.tokens[target].Kind == Name && next != "=" && next != "of" && next != "in" {
			p.out.Uses[len(p.out.Uses)-1].Bare = true
		}
		p.initializer(target, "")
		for i := first; i < last && word != "var"; i++ {
			if p.declarations[i].Scope == how.scope {
				p.declarations[i].Ready = p.consumed()
			}
		}
		if !p.accept(Comma) {
			return true
		}
	}
}

// initializer reads "= value" for the name in the token at index.
func (p *parser) initializer(index int, owner string) {
	if p.accept(Assign) {
		p.labelNext(index, owner)
		p.assignment()
	}
}

func (p *parser) pattern(how declaration) {
	switch p.kind() {
	case Name:
		p.declare(how)
	case Bracket:
		p.inside(func() { p.element(how) })
	case Brace:
		p.inside(func() { p.patternProperty(how) })
	default:
	}
}

// element reads a parameter, or an item of an array pattern.
func (p *parser) element(how declaration) {
	p.accept(Spread)
	target := p.at
	if !p.acceptWord("this") {
		p.pattern(how)
	}
	p.annotation()
	p.initializer(target, "")
}

func (p *parser) patternProperty(how declaration) {
	switch {
	case p.kind() == Spread:
		p.element(how)
	case p.kind() != Comma && p.peek().Kind == Colon:
		p.key()
		p.skip()
		p.element(how)
	case p.kind() == Name:
		p.declare(how).Shorthand = true
		p.initializer(p.at-1, "")
	}
}
