package jssyntax

import (
	"math"
	"strings"
)

// Dialect says what a text may hold besides JavaScript.
type Dialect uint8

const (
	// JavaScript is what an engine runs.
	JavaScript Dialect = iota
	// Authored also allows TypeScript, JSX, and scripts embedded in markup.
	Authored
)

// maxText keeps every offset within an int32.
const maxText = math.MaxInt32 - 8

// mode says how the characters inside a group are read.
type mode uint8

const (
	inCode mode = iota
	inTemplate
	inTag
	inChildren
)

type group struct {
	opener int
	mode   mode
	// statementFollows is set for a block and for the head of an if or a
	// loop, after which a slash starts a regular expression.
	statementFollows bool
}

type lexer struct {
	text    string
	offset  int
	tokens  []Token
	groups  []group
	jsx     bool
	newline bool
	// afterValue is set where a slash divides and a < compares.
	afterValue bool
	failed     bool
	// closingBrace, if set, is called before a brace is closed, with the index of its opener.
	closingBrace func(*lexer, int)
}

// Tokenize splits text into tokens, the last of which is End. It fails on an
// unfinished literal and on brackets that do not pair.
func Tokenize(text string, dialect Dialect) ([]Token, bool) {
	if len(text) > maxText {
		return nil, false
	}
	if dialect == JavaScript {
		return tokenize(text, false)
	}
	if scripts, ok := embeddedScripts(text); ok {
		text = scripts
	}
	// A cast such as <T>x reads as an element that is never closed.
	if tokens, ok := tokenize(text, true); ok {
		return tokens, true
	}
	return tokenize(text, false)
}

func tokenize(text string, jsx bool) ([]Token, bool) {
	const bytesPerToken = 3 // about what minified code has
	l := lexer{text: text, jsx: jsx, tokens: make([]Token, 0, len(text)/bytesPerToken+2)}
	return l.run()
}

func (l *lexer) run() ([]Token, bool) {
	text := l.text
	if strings.HasPrefix(strings.TrimPrefix(text, "\uFEFF"), "#!") {
		l.offset = lineEnd(text, 0)
	}
	for l.offset < len(text) && !l.failed {
		current := inCode
		if len(l.groups) > 0 {
			current = l.groups[len(l.groups)-1].mode
		}
		switch current {
		case inCode:
			l.code()
		case inTemplate:
			l.template()
		case inTag:
			l.tag()
		case inChildren:
			l.children()
		}
	}
	if l.failed || len(l.groups) > 0 {
		return nil, false
	}
	l.emit(End, len(text))
	return l.tokens, true
}

// emit adds the token that runs from the current offset to end.
func (l *lexer) emit(kind Kind, end int) {
	l.tokens = append(l.tokens, Token{Start: int32(l.offset), extent: int32(end), Kind: kind, Newline: l.newline})
	l.offset, l.newline = end, false
	l.afterValue = kind >= Name && kind <= Regex && kind != Keyword
}

func (l *lexer) open(kind Kind, inside mode, statementFollows bool) {
	l.groups = append(l.groups, group{len(l.tokens), inside, statementFollows})
	l.emit(kind, l.offset+1)
}

func (l *lexer) close() {
	closed := l.groups[len(l.groups)-1]
	l.groups = l.groups[:len(l.groups)-1]
	l.tokens[closed.opener].extent = int32(len(l.tokens))
	l.emit(Close, l.offset+1)
	l.afterValue = !closed.statementFollows
}

// previous returns the kind and spelling of the nth last token.
func (l *lexer) previous(n int) (Kind, string) {
	if n > len(l.tokens) {
		return Semicolon, ""
	}
	token := l.tokens[len(l.tokens)-n]
	return token.Kind, token.In(l.text)
}

func (l *lexer) code() {
	if l.offset, l.newline = SkipSpace(l.text, l.offset); l.offset == len(l.text) {
		return
	}
	switch c := l.text[l.offset]; c {
	case '(':
		l.open(Paren, inCode, l.atStatementHead())
	case '[':
		l.open(Bracket, inCode, false)
	case '{':
		l.open(Brace, inCode, l.atBlock())
	case '`':
		l.open(Template, inTemplate, false)
	case ')', ']', '}':
		if l.failed = !l.closedBy(c); l.failed {
			return
		}
		if opener := l.groups[len(l.groups)-1].opener; l.closingBrace != nil && l.tokens[opener].Kind == Brace {
			l.closingBrace(l, opener)
		}
		l.close()
	case '"', '\'':
		l.literal(String, stringEnd(l.text, l.offset))
	case '#':
		l.emit(Property, WordEnd(l.text, l.offset+1))
	default:
		l.wordOrOperator(c)
	}
}

func (l *lexer) literal(kind Kind, end int) {
	if l.failed = end < 0; !l.failed {
		l.emit(kind, end)
	}
}

func (l *lexer) wordOrOperator(c byte) {
	if isDigit(c) || c == '.' && isDigit(byteAt(l.text, l.offset+1)) {
		l.emit(Number, numberEnd(l.text, l.offset))
		return
	}
	if end := WordEnd(l.text, l.offset); end > l.offset {
		l.word(end)
		return
	}
	if c == '/' && !l.afterValue {
		l.literal(Regex, regexEnd(l.text, l.offset))
		return
	}
	if c == '<' && l.jsx && !l.afterValue && l.atElement() {
		l.element()
		return
	}
	kind, length := punctuation(l.text[l.offset:])
	postfix := (kind == Step || kind == Bang) && l.afterValue && !l.newline
	l.emit(kind, l.offset+length)
	l.afterValue = postfix
}

func (l *lexer) word(end int) {
	if n := len(l.tokens); n > 0 && l.tokens[n-1].Kind == Dot {
		l.emit(Property, end)
		return
	}
	word := l.text[l.offset:end]
	loopKeyword := word == "of" && l.afterValue && !l.newline
	l.emit(wordKind(word), end)
	l.afterValue = l.afterValue && !loopKeyword
}

func (l *lexer) closedBy(c byte) bool {
	if len(l.groups) == 0 {
		return false
	}
	opener := l.tokens[l.groups[len(l.groups)-1].opener].Kind
	return c == ')' && opener == Paren || c == ']' && opener == Bracket || c == '}' && (opener == Brace || opener == Embed)
}

func (l *lexer) atStatementHead() bool {
	kind, word := l.previous(1)
	if word == "await" {
		kind, word = l.previous(2)
	}
	return kind == Keyword && (word == "if" || word == "for" || word == "while" || word == "with")
}

func (l *lexer) atBlock() bool {
	switch kind, word := l.previous(1); kind {
	case Close, Semicolon, Brace, Arrow, Name, Property:
		return true
	case Keyword:
		return word == "else" || word == "do" || word == "try" || word == "catch" || word == "finally"
	case Colon:
		// A case or a label, when it stands directly in a block.
		return len(l.groups) == 0 || l.groups[len(l.groups)-1].statementFollows
	default:
		return false
	}
}

func (l *lexer) template() {
	end := l.offset
	for end < len(l.text) && l.text[end] != '`' && (l.text[end] != '$' || byteAt(l.text, end+1) != '{') {
		if l.text[end] == '\\' {
			end++
		}
		end++
	}
	if l.failed = end >= len(l.text); l.failed {
		return
	}
	if end > l.offset {
		l.emit(Chunk, end)
	}
	if l.text[end] == '`' {
		l.close()
		return
	}
	l.offset++
	l.open(Embed, inCode, false)
}
