package jssyntax

func (p *parser) expression() {
	for p.assignment(); p.accept(Comma); {
		p.assignment()
	}
}

// assignment reads an expression up to a comma. Precedence decides no scope,
// so it only alternates between values and what joins them.
func (p *parser) assignment() {
	if !p.descend() {
		return
	}
	conditionals := 0 // those still waiting for their colon
	for more := true; more; {
		more = p.value(conditionals > 0) && p.suffixes() && p.infix(&conditionals)
	}
	p.ascend()
}

// value reads prefix operators and one operand. It reports whether an
// operator may follow.
func (p *parser) value(inConditional bool) bool {
	for ; ; p.skip() {
		switch p.kind() {
		case Name, Paren:
			p.nameOrGroup(inConditional)
		case Constant, Number, String, Regex, Property:
			p.skip()
		case Bracket, Template, Markup, Embed:
			p.inside(p.assignment)
		case Brace:
			p.object()
		case At:
			p.decorators()
			return p.word() == "class" && p.keywordValue()
		case Keyword:
			switch p.word() {
			case "await", "delete", "new", "typeof", "void", "yield":
				continue
			}
			return p.keywordValue()
		case Less: // a cast, or the type parameters of an arrow
			if end, ok := p.typeArgumentsEnd(p.at); ok && p.typed {
				if p.label.valueAt == p.at {
					p.label.valueAt = end
				}
				p.passTypes(end)
				p.at--
			}
			continue
		case Operator, Bang, Step, Spread, Greater, Assign, Dot:
			continue
		default:
			return inConditional && p.kind() == Colon // after a bare yield
		}
		return true
	}
}

func (p *parser) keywordValue() bool {
	switch p.word() {
	case "function":
		p.function(nil)
	case "class":
		p.class(nil)
	case "import":
		p.skip()
	default:
		return false
	}
	return true
}

func (p *parser) nameOrGroup(inConditional bool) {
	switch {
	case p.atArrow(p.at, inConditional):
		p.arrow(false)
	case p.kind() == Paren:
		if p.label.valueAt == p.at {
			p.label.valueAt++
		}
		p.inside(p.assignment)
	case p.word() != "async" || p.peek().Newline:
		p.use()
	case p.atFunction():
		p.function(nil)
	case p.atArrow(p.at+1, inConditional):
		p.arrow(true)
	default:
		p.use()
	}
}

// suffixes reads member accesses, calls and postfix operators.
func (p *parser) suffixes() bool {
	for !p.tooDeep {
		token := p.token()
		switch token.Kind {
		case Dot, Property:
			if token.Kind == Property && p.tokens[p.at-1].Kind != Dot {
				return false // the next member of a class
			}
			p.skip()
		case Paren, Bracket, Template:
			p.inside(p.assignment)
		case Step, Bang:
			if token.Newline {
				return false
			}
			if token.Kind == Bang {
				p.passTypes(p.at + 1)
			} else {
				p.skip()
			}
		default:
			if !p.typed || !p.typeSuffix() {
				return true
			}
		}
	}
	return false
}

// infix reads an operator between two values, if there is one.
func (p *parser) infix(conditionals *int) bool {
	switch p.kind() {
	case Assign:
		p.skip()
		p.labelNext(p.at-2, p.ownerOf(p.at-2))
		return true
	case Operator, Less, Greater:
	case Question:
		*conditionals++
	case Colon:
		if *conditionals == 0 {
			return false
		}
		*conditionals--
	case Keyword:
		if word := p.word(); word != "in" && word != "instanceof" {
			return false
		}
	default:
		return false
	}
	p.skip()
	return true
}

// ownerOf returns Cart for the last token of Cart.add or Cart.prototype.add.
func (p *parser) ownerOf(index int) string {
	for ; index >= 2 && p.tokens[index-1].Kind == Dot; index -= 2 {
		owner := p.tokens[index-2]
		if owner.Kind != Name && owner.Kind != Property {
			break
		}
		if name := owner.In(p.text); name != "prototype" {
			return name
		}
	}
	return ""
}

func (p *parser) object() {
	owner := p.labelHere().name
	p.inside(func() {
		switch next := p.peek().Kind; {
		case p.kind() == Comma:
		case p.kind() == Spread:
			p.assignment()
		case p.kind() == Name && (next == Comma || next == Close || next == Assign):
			p.use().Shorthand = true
			p.initializer(p.at-1, "")
		default:
			if key, isMethod := p.method(owner); !isMethod && p.accept(Colon) {
				p.labelNext(key, owner)
				p.assignment()
			}
		}
	})
}

// key reads the name of a property.
func (p *parser) key() {
	if p.kind() == Bracket {
		p.inside(p.assignment)
		return
	}
	p.skip()
}
