package instrument

import (
	"cmp"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// Edit puts Text in the place of Removed bytes at an offset of the original.
type Edit struct {
	At, Removed int
	Text        string
}

// Edits are in order, and do not overlap.
type Edits []Edit

// Apply returns the edited text.
func (edits Edits) Apply(text string) string {
	var out strings.Builder
	copied := 0
	for _, e := range edits {
		out.WriteString(text[copied:e.At])
		out.WriteString(e.Text)
		copied = e.At + e.Removed
	}
	out.WriteString(text[copied:])
	return out.String()
}

// At one offset, what ends there comes before what starts there.
const (
	phaseClose = iota
	phaseOpen
)

// Around one stretch of text, these lie from the outside in.
const (
	layerCall = iota
	layerTurn
	layerBraces
	layerLine
	layerReturn
	layerLoop
	layerValue
)

type edit struct {
	Edit
	phase int
	// other is the offset of the other end of the stretch that the edit opens or closes.
	other, layer int
}

// rewriting collects the edits of one Rewrite.
type rewriting struct {
	*Script
	edits []edit
	// calls and endings, the code before a last brace, are keyed by a function's index, and enclosed by a statement's first token.
	calls    map[int32][]Call
	endings  map[int32]string
	enclosed map[int32]bool
}

func (r *rewriting) open(at, end int32, layer int, code string) {
	r.edits = append(r.edits, edit{Edit{At: int(at), Text: code}, phaseOpen, int(end), layer})
}

func (r *rewriting) close(at, start int32, layer int, code string) {
	r.edits = append(r.edits, edit{Edit{At: int(at), Text: code}, phaseClose, int(start), -layer})
}

func (r *rewriting) around(from, to int32, layer int, opening, closing string) {
	r.open(from, to, layer, opening)
	r.close(to, from, layer, closing)
}

// before puts whole statements in front of one.
func (r *rewriting) before(statement jssyntax.Statement, layer int, code string) {
	if statement.Sole {
		r.enclose(statement)
	}
	r.open(r.gapBefore(statement.First), r.end(statement), layer, ";"+code)
}

// enclose puts a statement in braces, once.
func (r *rewriting) enclose(statement jssyntax.Statement) {
	if r.enclosed[statement.First] {
		return
	}
	if r.enclosed == nil {
		r.enclosed = map[int32]bool{}
	}
	r.enclosed[statement.First] = true
	r.around(r.gapBefore(statement.First), r.end(statement), layerBraces, "{", "}")
}

// gapBefore returns the earliest offset at which code comes right before a token.
func (s *Script) gapBefore(token int32) int32 {
	if token > 0 {
		return s.Tokens[token-1].End()
	}
	// A hashbang or a byte-order mark must stay first.
	return s.Tokens[0].Start
}

func (r *rewriting) finish() Edits {
	slices.SortStableFunc(r.edits, func(a, b edit) int {
		return cmp.Or(a.At-b.At, a.phase-b.phase, b.other-a.other, a.layer-b.layer)
	})
	var edits Edits
	for _, e := range r.edits {
		if last := len(edits) - 1; last >= 0 && edits[last].At == e.At {
			edits[last].Text += e.Text
		} else {
			edits = append(edits, e.Edit)
		}
	}
	return edits
}
