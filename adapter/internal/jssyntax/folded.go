package jssyntax

import (
	"slices"
	"sort"
)

// maxFoldBytes bounds a body that is folded. A larger one, such as that around a whole bundle, has its inner functions folded.
const maxFoldBytes = 256 << 10

// Folded is a JavaScript text of which only some functions are to be outlined. Of the
// others it keeps the heads, and the uses of outer variables. So whatever is declared
// outside them has all its uses, as in the outline of the whole. It is not safe for concurrent use.
type Folded struct {
	text string
	// tokens has nothing between the braces of a fold.
	tokens []Token
	folds  []fold // by start
	// free holds the offsets of the uses of outer variables, and of this, in all folds in order.
	free []int32
}

// fold is the body of a function.
type fold struct {
	// head is the offset of its parameters. start and end are those of its braces.
	head, start, end int32
	arrow, open      bool
}

// Fold reads a text with all its functions folded. It fails where Tokenize does.
func Fold(text string) (*Folded, bool) {
	if len(text) > maxText {
		return nil, false
	}
	f := &Folded{text: text}
	l := lexer{text: text, closingBrace: f.foldBody}
	tokens, ok := l.run()
	if !ok {
		return nil, false
	}
	f.tokens = slices.Clone(tokens)
	for i := range f.folds {
		f.noteFree(&f.folds[i])
	}
	return f, true
}

// foldBody drops the tokens of a group that is about to be closed, if it is a function's body.
func (f *Folded) foldBody(l *lexer, brace int) {
	body := fold{start: l.tokens[brace].Start, end: int32(l.offset)}
	if brace < 2 || body.end-body.start > maxFoldBytes {
		return
	}
	last := brace - 1
	if body.arrow = l.tokens[last].Kind == Arrow; body.arrow {
		last--
	}
	first := last
	if l.tokens[last].Kind == Close {
		for first > 0 && (!l.tokens[first].Kind.opens() || int(l.tokens[first].extent) != last) {
			first--
		}
	}
	if !body.arrow && (l.tokens[first].Kind != Paren || !startsFunction(l.text, l.tokens[:first], l.tokens[brace].Newline)) {
		return
	}
	body.head = l.tokens[first].Start
	f.folds = append(f.folds[:f.firstFrom(body.start)], body)
	l.tokens = l.tokens[:brace+1]
}

// startsFunction reports whether parentheses and braces after these tokens are surely a function's or a method's.
func startsFunction(text string, before []Token, braceOnNewLine bool) bool {
	word := func(back int) string {
		if back > len(before) {
			return ""
		}
		return before[len(before)-back].In(text)
	}
	if word(1) == "function" || word(2) == "function" {
		return true
	}
	// A call may be followed by a block on the next line, or be what a class extends.
	return !braceOnNewLine && len(before) > 1 && before[len(before)-1].Kind == Name && slices.Contains([]string{"{", "}", ",", ";", "async", "static", "get", "set"}, word(2))
}

func (f *Folded) firstFrom(offset int32) int {
	return sort.Search(len(f.folds), func(i int) bool { return f.folds[i].start >= offset })
}

// noteFree outlines one function by itself. One that cannot be read so is left open.
func (f *Folded) noteFree(body *fold) {
	prefix := "0,function"
	if body.arrow {
		prefix = "0,"
	}
	alone, ok := Parse(prefix+f.text[body.head:body.end+1], JavaScript)
	if body.open = !ok; body.open {
		return
	}
	shift, first := body.head-int32(len(prefix)), len(f.free)
	for _, use := range alone.UsesBetween(body.start-shift, body.end-shift) {
		if use.Binding == None {
			f.free = append(f.free, use.Start+shift)
		}
	}
	for _, this := range alone.This {
		if body.arrow && this+shift > body.start && isOuterThis(alone, this) {
			f.free = append(f.free, this+shift)
		}
	}
	slices.Sort(f.free[first:])
}

// isOuterThis reports whether only arrows lie around an offset.
func isOuterThis(o *Outline, offset int32) bool {
	for scope := o.ScopeAt(offset); scope > 0; scope = o.Scopes[scope].Parent {
		if f := o.Scopes[scope].Function; f != None && !o.Functions[f].Arrow {
			return false
		}
	}
	return !slices.ContainsFunc(o.Initializers, func(r Range) bool { return r.Start <= offset && offset < r.End })
}

// Unfold opens the functions that touch a stretch of text, and reports whether any was folded.
func (f *Folded) Unfold(from, to int32) (changed bool) {
	for i := max(f.firstFrom(from)-1, 0); i < len(f.folds) && f.folds[i].head <= to; i++ {
		if body := &f.folds[i]; !body.open && body.end+1 >= from {
			body.open, changed = true, true
		}
	}
	return changed
}

// Outline is Parse for the text as it is folded now.
func (f *Folded) Outline() (*Outline, bool) {
	tokens, folds, free := make([]Token, 0, len(f.tokens)+len(f.free)), f.folds, f.free
	var openers []int
	add := func(token Token) {
		if token.Kind == Close {
			tokens[openers[len(openers)-1]].extent, openers = int32(len(tokens)), openers[:len(openers)-1]
		} else if token.Kind.opens() {
			openers = append(openers, len(tokens))
		}
		tokens = append(tokens, token)
	}
	for _, token := range f.tokens {
		if add(token); len(folds) == 0 || token.Start != folds[0].start {
			continue
		}
		body := folds[0]
		for folds = folds[1:]; len(free) > 0 && free[0] < body.end; free = free[1:] {
			if end := WordEnd(f.text, int(free[0])); !body.open {
				// Each is a statement of its own.
				add(Token{Start: free[0], extent: int32(end), Kind: wordKind(f.text[free[0]:end]), Newline: true})
			}
		}
		if body.open {
			inside, ok := tokenize(f.text[body.start:body.end+1], false)
			if !ok {
				return nil, false
			}
			for _, token := range inside[1 : len(inside)-2] {
				token.Start, token.extent = token.Start+body.start, token.extent+body.start
				add(token)
			}
		}
	}
	return outline(f.text, tokens, JavaScript)
}

// Size estimates the bytes held, without the text.
func (f *Folded) Size() int { return sizeOf(f.tokens) + sizeOf(f.folds) + sizeOf(f.free) }
