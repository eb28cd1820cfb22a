// Package instrument adds code to a script without changing what the script does. It does no I/O.
//
// It only inserts, and every line keeps its number. Where it can, it inserts at the
// end of a line, so that few columns move. Package disguise hides those that do.
//
// Each kind of Point turns itself into edits, so a new kind changes no other.
package instrument

import (
	"errors"
	"slices"
	"sort"
	"strings"
	"sync"

	"stepgate/adapter/internal/jssyntax"
)

// Goal says how a text is compiled.
type Goal int

// The goals.
const (
	// FunctionBody is that of a CommonJS module and of vm.compileFunction.
	FunctionBody Goal = iota
	// Classic is a script whose result is that of its last statement.
	Classic
	Module
)

// The reasons for leaving a script as it is.
var (
	ErrUnreadable = errors.New("the script could not be read")
	ErrNoPlace    = errors.New("code cannot be added at that stop")
	ErrUnsafe     = errors.New("added code could change what the script does there")

	errNoClause = errors.New("V8 has no stop for that clause")
)

// Script is a text that has been read. It never changes.
type Script struct {
	*jssyntax.Listing
	goal Goal
	// withs holds the extent of each with statement, whose object would be asked for our names.
	withs [][2]int32
	// partners gives, for each token that opens or closes a group, the other.
	partners func() []int32
}

// Read prepares a text that the runtime accepts.
func Read(text string, goal Goal) (*Script, error) {
	listing, ok := jssyntax.List(text)
	if !ok {
		return nil, ErrUnreadable
	}
	s := &Script{Listing: listing, goal: goal}
	s.partners = sync.OnceValue(s.pairTokens)
	for i, token := range s.Tokens {
		switch word := token.In(text); {
		case token.Kind == jssyntax.Name && strings.HasPrefix(word, result):
			return nil, ErrUnsafe
		case token.Kind == jssyntax.String && word[1:len(word)-1] == "use asm" && i > 0 && s.word(int32(i-1)) == "{":
			return nil, ErrUnsafe
		case token.Kind == jssyntax.Less && strings.HasPrefix(text[token.Start:], "<!--"),
			token.Kind == jssyntax.Step && (i == 0 || token.Newline) && strings.HasPrefix(text[token.Start:], "-->"):
			// These start comments that the reader takes for code.
			return nil, ErrUnreadable
		}
	}
	for _, statement := range s.Statements {
		if s.word(s.afterLabels(statement)) == "with" {
			s.withs = append(s.withs, [2]int32{s.start(statement), s.end(statement)})
		}
	}
	return s, nil
}

func (s *Script) pairTokens() []int32 {
	partners := make([]int32, len(s.Tokens))
	var open []int32
	for i, token := range s.Tokens {
		if last := len(open) - 1; token.Kind == jssyntax.Close {
			partners[i], partners[open[last]], open = open[last], int32(i), open[:last]
		} else if token.Kind.Opens() {
			open = append(open, int32(i))
		}
	}
	return partners
}

// Point is a place in a script, and the code to run there. That code must be on
// one line. Whatever it throws is dropped, and so is the rest of it.
type Point interface {
	addTo(*rewriting) error
}

// Rewrite adds the points to the script: all of them, or none.
func (s *Script) Rewrite(points []Point) (Edits, error) {
	r := &rewriting{Script: s, calls: map[int32][]Call{}, endings: map[int32]string{}}
	for _, point := range points {
		if err := point.addTo(r); err != nil {
			return nil, err
		}
	}
	for function, calls := range r.calls {
		if err := r.surround(function, calls); err != nil {
			return nil, err
		}
	}
	for function, code := range r.endings {
		if f := &r.Functions[function]; r.calls[function] == nil {
			r.close(r.gapBefore(r.tokenFrom(f.End)-1), f.Body, layerCall, ";"+code)
		}
	}
	return r.finish(), nil
}

// guarded makes one statement of a point's code, which cannot throw.
func guarded(code string) (string, error) {
	if strings.ContainsAny(code, lineBreaks) {
		return "", ErrUnsafe
	}
	return "try{" + code + "}catch{}", nil
}

const lineBreaks = "\n\r\u2028\u2029"

func (s *Script) word(token int32) string { return s.Tokens[token].In(s.Text) }

func (s *Script) start(statement jssyntax.Statement) int32 { return s.Tokens[statement.First].Start }

func (s *Script) end(statement jssyntax.Statement) int32 {
	return s.Tokens[max(statement.End-1, 0)].End()
}

// tokenFrom returns the first token that starts at or after an offset.
func (s *Script) tokenFrom(offset int32) int32 {
	return int32(sort.Search(len(s.Tokens)-1, func(i int) bool { return s.Tokens[i].Start >= offset }))
}

// statementsIn returns the statements that start at or after one offset and before another.
func (s *Script) statementsIn(from, to int32) []jssyntax.Statement {
	first := func(offset int32) int {
		return sort.Search(len(s.Statements), func(i int) bool { return s.start(s.Statements[i]) >= offset })
	}
	return s.Statements[first(from):first(to)]
}

func (s *Script) afterLabels(statement jssyntax.Statement) int32 {
	at := statement.First
	for s.Tokens[at].Kind == jssyntax.Name && s.Tokens[at+1].Kind == jssyntax.Colon {
		at += 2
	}
	return at
}

func (s *Script) touchesWith(from, to int32) bool {
	return slices.ContainsFunc(s.withs, func(with [2]int32) bool { return with[0] < to && from < with[1] })
}

// endsSurely is false where the reader may have run past a semicolon that was left out.
func (s *Script) endsSurely(statement jssyntax.Statement) bool {
	depth, arrowBody := 0, false
	for i := statement.First; i < statement.End-1; i++ {
		token, next := s.Tokens[i], s.Tokens[i+1]
		switch {
		case token.Kind.Opens():
			if depth++; depth == 1 {
				arrowBody = token.Kind == jssyntax.Brace && i > 0 && s.Tokens[i-1].Kind == jssyntax.Arrow
			}
			continue
		case token.Kind == jssyntax.Close:
			depth--
		}
		if depth > 0 || !next.Newline {
			continue
		}
		suffix := next.Kind == jssyntax.Paren || next.Kind == jssyntax.Bracket || next.Kind == jssyntax.Template
		switch word := s.word(i); {
		case word == "yield", word == "await", token.Kind == jssyntax.Step && suffix:
			return false
		case token.Kind == jssyntax.Close && arrowBody && (suffix || next.Kind == jssyntax.Operator):
			return false
		}
	}
	return true
}
