package jssyntax

// Kind says what a token is, as finely as scope analysis needs it.
type Kind uint8

// The kinds of token. Words that are reserved only in some places, such as
// let, async and type, are Names.
const (
	End      Kind = iota // follows the last token
	Name                 // a word that may be a variable
	Property             // a word after a dot, or a #private name
	Keyword              // a reserved word that is no value
	Constant             // this, super, null, true, false
	Number
	String
	Chunk // literal text inside a template
	Regex

	Paren
	Bracket
	Brace
	Template // a whole template literal, holding Chunks and Embeds
	Markup   // a whole JSX element, holding component Names and Embeds
	Embed    // code inside a Template or Markup
	Close    // ends any of the six kinds above

	Semicolon
	Comma
	Colon
	Question
	Dot // also ?.
	Spread
	Arrow
	Assign
	Less
	Greater // always one character, since it may close type arguments
	Bang
	Step // ++ and --
	At
	Operator
)

// Token is one token of a text. Offsets are in bytes.
type Token struct {
	Start int32
	// extent is the offset after the token or, where it opens a group, the
	// index of its Close. Sharing the field saves a quarter of the memory.
	extent  int32
	Kind    Kind
	Newline bool // a line ends between the previous token and this one
}

func (k Kind) opens() bool { return k >= Paren && k <= Embed }

// IsWord reports whether tokens of this kind are spelled like identifiers.
func (k Kind) IsWord() bool { return k >= Name && k <= Constant }

// End returns the offset after the token.
func (t Token) End() int32 {
	if t.Kind.opens() {
		return t.Start + 1
	}
	return t.extent
}

// In returns the token's spelling in the text that it was read from.
func (t Token) In(text string) string { return text[t.Start:t.End()] }

func wordKind(word string) Kind {
	switch word {
	case "this", "super", "null", "true", "false":
		return Constant
	case "await", "break", "case", "catch", "class", "const", "continue", "debugger", "default",
		"delete", "do", "else", "enum", "export", "extends", "finally", "for", "function", "if",
		"import", "in", "instanceof", "new", "return", "switch", "throw", "try", "typeof", "var",
		"void", "while", "with", "yield":
		return Keyword
	}
	return Name
}

// punctuation returns the kind and length of the punctuator that starts text.
func punctuation(text string) (Kind, int) {
	first, second, third := text[0], byteAt(text, 1), byteAt(text, 2)
	switch first {
	case ';':
		return Semicolon, 1
	case ',':
		return Comma, 1
	case ':':
		return Colon, 1
	case '@':
		return At, 1
	case '>':
		return Greater, 1
	case '.':
		if second == '.' && third == '.' {
			return Spread, 3
		}
		return Dot, 1
	case '?':
		if second == '.' && !isDigit(third) {
			return Dot, 2
		}
		if second != '?' {
			return Question, 1
		}
	case '=':
		if second == '>' {
			return Arrow, 2
		}
		if second != '=' {
			return Assign, 1
		}
	case '!':
		if second != '=' {
			return Bang, 1
		}
		if third == '=' {
			return Operator, 3
		}
	case '<':
		if second != '<' && second != '=' {
			return Less, 1
		}
	case '+', '-':
		if second == first {
			return Step, 2
		}
	}
	length := 1
	if second == first && first != '~' {
		length++
	}
	if byteAt(text, length) == '=' {
		length++
	}
	return Operator, length
}

// OperandStart returns the index of the first token of the chain of members and calls whose last token is at index.
func OperandStart(text string, tokens []Token, index int) int {
	for {
		if tokens[index].Kind == Close {
			end := int32(index)
			for !tokens[index].Kind.opens() || tokens[index].extent != end {
				index--
			}
		}
		if index == 0 {
			return 0
		}
		kind, before := tokens[index].Kind, tokens[index-1]
		follows := (kind == Paren || kind == Bracket || kind == Template) && (before.Kind == Name || before.Kind == Property || before.Kind == Constant || before.Kind == Close)
		switch {
		case before.Kind == Dot && index >= 2:
			index -= 2
		case follows:
			index--
		case before.In(text) == "new":
			return index - 1
		default:
			return index
		}
	}
}
