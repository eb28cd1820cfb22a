package jssyntax

// maxTypeArguments bounds, in tokens, the search for the > that would close a
// <. Without it a long run of comparisons would take quadratic time.
const maxTypeArguments = 500

// annotation passes over "?: Type" or "!: Type".
func (p *parser) annotation() {
	if !p.typed {
		return
	}
	if p.kind() == Question || p.kind() == Bang && p.peek().Kind == Colon {
		p.passTypes(p.at + 1)
	}
	if p.kind() == Colon {
		p.passTypes(p.typeEnd(p.at + 1))
	}
}

func (p *parser) typeArguments() {
	if p.typed && p.kind() == Less {
		end, _ := p.typeArgumentsEnd(p.at)
		p.passTypes(end)
	}
}

// typeArgumentsEnd returns the index after the <...> at start. Where that is
// no list of types, it returns start and false.
func (p *parser) typeArgumentsEnd(start int) (int, bool) {
	depth := 0
	for index, steps := start, 0; steps < maxTypeArguments; index, steps = p.after(index), steps+1 {
		switch token := p.tokens[index]; token.Kind {
		case Less:
			depth++
		case Greater:
			if depth--; depth == 0 {
				return index + 1, true
			}
		case Operator:
			if operator := token.In(p.text); operator != "|" && operator != "&" && operator != "-" {
				return start, false
			}
		case Close, End, Semicolon, Bang, Step:
			return start, false
		default:
		}
	}
	return start, false
}

// typeSuffix passes over "as Type" or the type arguments of a call.
func (p *parser) typeSuffix() bool {
	if word := p.word(); (word == "as" || word == "satisfies") && !p.token().Newline {
		p.passTypes(p.typeEnd(p.at + 1))
		return true
	}
	if p.kind() != Less {
		return false
	}
	end, ok := p.typeArgumentsEnd(p.at)
	next := p.tokens[end]
	switch next.Kind {
	case Paren, Template, Semicolon, Comma, Close, End:
	default:
		ok = ok && next.Newline
	}
	if ok {
		p.passTypes(end)
	}
	return ok
}

// typeEnd returns the index after the type that starts at index.
func (p *parser) typeEnd(index int) int {
	conditionals := 0
	for {
		operand := p.typePrefixesEnd(index)
		if kind := p.tokens[operand].Kind; kind == End || kind > Template {
			return operand
		}
		index = p.typeSuffixesEnd(p.after(operand))
		token := p.tokens[index]
		switch word := token.In(p.text); {
		case word == "|" || word == "&" || word == "is" && !token.Newline:
		case word == "extends" && !token.Newline:
			conditionals++
		case token.Kind == Question && conditionals > 0:
		case token.Kind == Colon && conditionals > 0:
			conditionals--
		case token.Kind == Arrow && p.atParameterTypes(operand):
		default:
			return index
		}
		index++
	}
}

func (p *parser) typePrefixesEnd(index int) int {
	for {
		switch p.tokens[index].In(p.text) {
		case "|", "&", "-", "typeof", "new", "import":
			index++
		case "keyof", "readonly", "infer", "unique", "abstract", "asserts":
			if next := p.tokens[index+1]; next.Newline || next.Kind == End || next.Kind > Template {
				return index
			}
			index++
		case "<":
			end, ok := p.typeArgumentsEnd(index)
			if !ok {
				return index
			}
			index = end
		default:
			return index
		}
	}
}

func (p *parser) typeSuffixesEnd(index int) int {
	for {
		switch token := p.tokens[index]; {
		case token.Kind == Dot, token.Kind == Property && !token.Newline, token.Kind == Bracket && !token.Newline:
			index = p.after(index)
		case token.Kind == Less && !token.Newline:
			end, ok := p.typeArgumentsEnd(index)
			if !ok {
				return index
			}
			index = end
		default:
			return index
		}
	}
}

// atParameterTypes tells the parameters of a function type from a type in
// parentheses.
func (p *parser) atParameterTypes(index int) bool {
	if p.tokens[index].Kind != Paren {
		return false
	}
	switch p.tokens[p.after(index+1)].Kind {
	case Close, Colon, Comma, Question:
		return true
	default:
		return p.tokens[index+1].Kind == Spread
	}
}

// typeScriptStatement reads a declaration that JavaScript lacks, if one
// starts here.
func (p *parser) typeScriptStatement(how declaration) bool {
	next := p.peek()
	if !next.Kind.IsWord() || next.Newline {
		return false
	}
	switch word := p.word(); {
	case word == "abstract" && next.In(p.text) == "class":
		p.skip()
		p.class(&how)
	case word == "declare":
		p.ambient()
	case word == "const" && next.In(p.text) == "enum":
		p.skip()
		p.enum(how)
	case next.Kind != Name:
		return false
	case word == "enum":
		p.enum(how)
	case word == "interface":
		p.skipThroughBraces()
	case word == "type":
		p.at += 2
		if p.typeArguments(); p.accept(Assign) {
			p.at = p.typeEnd(p.at)
		}
	case word == "namespace" || word == "module":
		p.skip()
		for p.declare(how); p.accept(Dot); {
			p.accept(Property)
		}
		if p.kind() == Brace {
			p.varBlock()
		}
	default:
		return false
	}
	return true
}

func (p *parser) enum(how declaration) {
	p.skip()
	found := Enum{NameAt: p.token().Start}
	if p.kind() == Name {
		p.declare(how)
	}
	if p.kind() != Brace {
		return
	}
	// Within the braces, the members are variables.
	p.openScope()
	p.inside(func() {
		if p.kind() == Comma {
			return
		}
		member := EnumMember{Name: p.labelFrom(p.at, "").name}
		if p.kind() == Name {
			p.declare(declaration{scope: p.scope, role: Definition})
		} else {
			p.skip()
		}
		if p.accept(Assign) {
			member.Value.Start = p.token().Start
			p.assignment()
			member.Value.End = max(member.Value.Start, p.consumed())
		}
		found.Members = append(found.Members, member)
	})
	found.Scope = p.scope
	p.closeScope()
	p.out.Enums = append(p.out.Enums, found)
}

func (p *parser) skipThroughBraces() {
	for !p.done() && !p.accept(Semicolon) && !p.accept(Brace) {
		p.skip()
		p.typeArguments()
	}
}

// ambient passes over a declare statement, which makes no variable.
func (p *parser) ambient() {
	p.skip()
	switch p.word() {
	case "const", "let", "var", "function":
		for p.kind().IsWord() && !p.token().Newline {
			p.skip()
		}
		p.typeArguments()
		p.accept(Paren)
		if !p.accept(Brace) {
			p.annotation()
		}
	case "type":
	default:
		p.skipThroughBraces()
	}
}
