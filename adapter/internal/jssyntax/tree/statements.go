package tree

import "stepgate/adapter/internal/jssyntax"

func (p *parser) statements() (all []*Node) {
	for !p.done() {
		all = append(all, p.statement())
	}
	return all
}

func (p *parser) block() *Node {
	n := p.begin(Block)
	p.inside(jssyntax.Brace, func() { n.Parts = p.statements() })
	return p.end(n)
}

// finish ends a statement, with its semicolon if it has one.
func (p *parser) finish(n *Node, parts ...*Node) *Node {
	if !p.accept(";") && !p.done() && !p.token().Newline {
		p.fail()
	}
	return p.end(n, parts...)
}

func (p *parser) statement() *Node {
	p.descend()
	defer func() { p.depth-- }()
	switch {
	case p.kind() == jssyntax.Brace:
		return p.block()
	case p.kind() == jssyntax.Semicolon:
		return p.finish(p.begin(Inert))
	case p.kind() == jssyntax.Name && p.peek().Kind == jssyntax.Colon:
		n := p.begin(Labeled)
		p.at += 2
		return p.end(n, p.statement())
	case p.atFunction() || p.word() == "class":
		return p.end(p.begin(Definition), p.primary())
	case p.atVariables():
		return p.finish(p.variables())
	case p.kind() == jssyntax.Keyword:
		if n := p.keywordStatement(); n != nil {
			return n
		}
	}
	return p.finish(p.begin(Expression), p.expression())
}

// keywordStatement returns nil where the keyword starts an expression.
func (p *parser) keywordStatement() *Node {
	n := p.begin(Inert)
	switch word := p.word(); {
	case p.accept("if"):
		n.Kind, n.Parts = If, []*Node{p.enclosed(jssyntax.Paren), p.statement(), nil}
		if p.accept("else") {
			n.Parts[2] = p.statement()
		}
	case p.accept("for"):
		p.forHead(n)
		n.Parts = append(n.Parts, p.statement())
	case p.accept("while"):
		n.Kind, n.Parts = While, []*Node{p.enclosed(jssyntax.Paren), p.statement()}
	case p.accept("do"):
		body := p.statement()
		p.expect("while")
		n.Kind, n.Parts = DoWhile, []*Node{body, p.enclosed(jssyntax.Paren)}
		p.accept(";")
	case p.accept("switch"):
		p.switchBody(n)
	case p.accept("try"):
		p.tryBlocks(n)
	case p.accept("throw"):
		n.Kind = Throw
		return p.finish(n, p.expression())
	case p.accept("return"):
		if n.Kind = Return; p.token().Newline || p.done() || p.kind() == jssyntax.Semicolon {
			return p.finish(n, nil)
		}
		return p.finish(n, p.expression())
	case word == "break" || word == "continue" || word == "debugger":
		if n.Kind, n.Word = Jump, p.take(); p.kind() == jssyntax.Name && !p.token().Newline {
			p.take()
		}
		return p.finish(n)
	case word == "import" && p.peek().Kind != jssyntax.Paren && p.peek().Kind != jssyntax.Dot:
		p.moduleClause()
		return p.finish(n)
	case p.accept("export"):
		return p.export(n)
	default:
		return nil
	}
	return p.end(n)
}

func (p *parser) forHead(n *Node) {
	n.Async = p.accept("await")
	p.inside(jssyntax.Paren, func() {
		var first *Node
		if p.noIn = true; p.atVariables() {
			first = p.variables()
		} else if p.kind() != jssyntax.Semicolon {
			first = p.expression()
		}
		if p.noIn = false; first != nil && !p.accept(";") {
			n.Kind, n.Word = ForEach, p.take()
			n.Parts = []*Node{first, p.expression()}
			return
		} else if first == nil {
			p.expect(";")
		}
		if n.Kind, n.Parts = For, []*Node{first, nil, nil}; p.kind() != jssyntax.Semicolon {
			n.Parts[1] = p.expression()
		}
		if p.expect(";"); !p.done() {
			n.Parts[2] = p.expression()
		}
	})
}

func (p *parser) switchBody(n *Node) {
	n.Kind, n.Parts = Switch, []*Node{p.enclosed(jssyntax.Paren)}
	p.inside(jssyntax.Brace, func() {
		for !p.done() {
			arm := p.begin(Case)
			if arm.Parts = []*Node{nil}; p.take() == "case" {
				arm.Parts[0] = p.expression()
			}
			for p.expect(":"); !p.done() && p.word() != "case" && p.word() != "default"; {
				arm.Parts = append(arm.Parts, p.statement())
			}
			n.Parts = append(n.Parts, p.end(arm))
		}
	})
}

func (p *parser) tryBlocks(n *Node) {
	n.Kind, n.Parts = Try, []*Node{p.block(), nil, nil, nil}
	if p.accept("catch") {
		if p.kind() == jssyntax.Paren {
			n.Parts[1] = p.enclosed(jssyntax.Paren)
		}
		n.Parts[2] = p.block()
	}
	if p.accept("finally") {
		n.Parts[3] = p.block()
	}
}

// moduleClause passes over all up to a module's name, and the attributes after it.
func (p *parser) moduleClause() {
	for p.kind() != jssyntax.String || p.tokens[p.at-1].In(p.text) == "as" {
		p.take()
	}
	if p.take(); (p.word() == "with" || p.word() == "assert") && p.peek().Kind == jssyntax.Brace {
		p.take()
		p.take()
	}
}

func (p *parser) export(n *Node) *Node {
	switch {
	case p.word() == "*", p.kind() == jssyntax.Brace && p.peek().In(p.text) == "from":
		p.moduleClause()
		return p.finish(n)
	case p.kind() == jssyntax.Brace:
		p.take()
		return p.finish(n)
	case p.accept("default"):
		if n.Word = "default"; !p.atFunction() && p.word() != "class" {
			n.Kind = Export
			return p.end(n, p.finish(p.begin(Expression), p.assignment()))
		}
	}
	n.Kind = Export
	return p.end(n, p.statement())
}

func (p *parser) atVariables() bool {
	switch next := p.peek(); p.word() {
	case "var", "const":
		return true
	case "let":
		return next.Kind == jssyntax.Name || next.Kind == jssyntax.Brace || next.Kind == jssyntax.Bracket
	case "using":
		return next.Kind == jssyntax.Name && !next.Newline && next.In(p.text) != "of"
	case "await":
		return next.In(p.text) == "using" && p.after(p.at+1).Kind == jssyntax.Name && !p.after(p.at+1).Newline
	}
	return false
}

func (p *parser) variables() *Node {
	n := p.begin(Variables)
	p.accept("await")
	for n.Word = p.take(); len(n.Parts) == 0 || p.accept(","); {
		declarator := p.begin(Declarator)
		if declarator.Parts = []*Node{p.primary(), nil}; p.accept("=") {
			declarator.Parts[1] = p.assignment()
		}
		n.Parts = append(n.Parts, p.end(declarator))
	}
	return p.end(n)
}
