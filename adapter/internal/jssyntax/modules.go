package jssyntax

func (p *parser) importStatement() {
	statement := p.token().Start
	p.skip()
	declare := func(name string) {
		if p.kind() == Name {
			p.out.Imports[p.token().Start] = Import{Name: name, Statement: statement}
			p.declare(declaration{scope: p.scope, role: Imported})
		}
	}
	next := p.peek()
	if p.word() == "type" && next.Kind != Comma && next.Kind != Assign && next.In(p.text) != "from" {
		p.skip()
		declare = func(string) { p.accept(Name) }
	}
	if p.kind() == Name && p.peek().Kind == Assign { // import fs = require("fs")
		declare(Namespace)
		if p.skip(); p.peek().Kind == Paren {
			p.skip()
		}
		p.expression()
		return
	}
	if p.peek().In(p.text) == "*" { // import defer * as
		p.accept(Name)
	}
	declare("default")
	p.accept(Comma)
	if p.acceptWord("*") && p.acceptWord("as") {
		declare(Namespace)
	}
	if p.kind() == Brace {
		p.inside(func() { p.importSpecifier(declare) })
	}
	p.moduleSpecifier()
}

func (p *parser) importSpecifier(declare func(name string)) {
	next := p.peek()
	switch name := p.labelFrom(p.at, "").name; {
	case p.kind() == Comma:
	case next.In(p.text) == "as":
		p.skip()
		p.skip()
		declare(name)
	case name == "type" && next.Kind.IsWord():
		p.skipToComma()
	default:
		declare(name)
	}
}

func (p *parser) skipToComma() {
	for !p.done() && p.kind() != Comma {
		p.skip()
	}
}

// moduleSpecifier reads `from "./cart" with {type: "json"};`.
func (p *parser) moduleSpecifier() {
	p.acceptWord("from")
	if p.accept(String) && p.peek().Kind == Brace && (p.acceptWord("with") || p.acceptWord("assert")) {
		p.skip()
	}
	p.accept(Semicolon)
}

func (p *parser) exportStatement() {
	p.skip()
	if next := p.peek(); p.word() == "type" && (next.Kind == Brace || next.In(p.text) == "*") {
		p.skip()
		if p.accept(Brace) {
			p.moduleSpecifier()
			return
		}
	}
	switch {
	case p.acceptWord("default"):
		p.labelNext(p.at-1, "")
		if p.word() == "class" {
			p.out.ExportList = append(p.out.ExportList, p.peek().In(p.text))
		}
		if !p.declarationStatement(false) {
			p.assignment()
		}
	case p.acceptWord("as"): // export as namespace React
		p.skip()
		p.skip()
	case p.acceptWord("*"):
		if p.acceptWord("as") {
			p.skip()
		}
		p.moduleSpecifier()
	case p.kind() == Brace && p.peek().In(p.text) == "from":
		p.skip()
		p.moduleSpecifier()
	case p.kind() == Brace:
		p.inside(func() {
			if next := p.peek(); p.word() == "type" && next.Kind.IsWord() && next.In(p.text) != "as" {
				p.skipToComma()
			} else if p.kind() == Name {
				p.out.ExportList = append(p.out.ExportList, p.word())
				if p.use(); p.acceptWord("as") {
					p.skip()
				}
			}
		})
	default:
		p.declarationStatement(true)
	}
}
