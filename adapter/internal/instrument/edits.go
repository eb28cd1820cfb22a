package instrument

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// Opening and Closing surround everything that is inserted. With that
// comment on a line, Node does not print the line above an uncaught error.
const (
	Opening = "/*node-do-not-add-exception-line " + result + "*/"
	Closing = "/*" + result + "*/"
)

// Traces says how to get any whole function of a rewritten script back as it was written.
// Drop all from each Opening to the next Closing, and then replace the first text of each pair by the second.
func Traces() [][2]string {
	return [][2]string{
		{plain(result), "return"}, {unnamed(result), "return"}, {"{" + plain(spare), " return"}, {"{" + unnamed(spare), " return"}, {Opening, ""},
	}
}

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

// Result is a rewritten script, and the table between its offsets and the original's.
type Result struct {
	Edits Edits
	// Moved says that code which a stack can point at is no longer in its column.
	Moved bool
	// ends holds the offset after each edit in the new text.
	ends []int
}

// Rewritten returns the new offset of a byte of the original. One that was overwritten gives the start of that edit.
func (r *Result) Rewritten(offset int) int {
	i := sort.Search(len(r.Edits), func(i int) bool { return r.Edits[i].At > offset }) - 1
	if i < 0 {
		return offset
	}
	if past := offset - r.Edits[i].At - r.Edits[i].Removed; past >= 0 {
		return r.ends[i] + past
	}
	return r.ends[i] - len(r.Edits[i].Text)
}

// Original is the inverse of Rewritten. For added code it gives the place of the edit.
func (r *Result) Original(offset int) (_ int, added bool) {
	i := sort.Search(len(r.Edits), func(i int) bool { return r.ends[i]-len(r.Edits[i].Text) > offset }) - 1
	switch {
	case i < 0:
		return offset, false
	case offset < r.ends[i]:
		return r.Edits[i].At, true
	}
	return r.Edits[i].At + r.Edits[i].Removed + offset - r.ends[i], false
}

// At one offset, what ends there comes before what starts there.
const (
	phaseClose = iota
	phaseOpen
	phaseOverwrite
)

// Around one stretch of text, these lie from the outside in.
const (
	layerCall = iota
	layerBraces
	layerLine
	layerReturn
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
	// calls is keyed by a function's index, and enclosed by a statement's first token.
	calls    map[int32][]Call
	enclosed map[int32]bool
}

func (r *rewriting) open(at, end int32, layer int, code string) {
	r.edits = append(r.edits, edit{Edit{At: int(at), Text: code}, phaseOpen, int(end), layer})
}

func (r *rewriting) close(at, start int32, layer int, code string) {
	r.edits = append(r.edits, edit{Edit{At: int(at), Text: code}, phaseClose, int(start), -layer})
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
	r.open(r.gapBefore(statement.First), r.end(statement), layerBraces, "{")
	r.close(r.end(statement), r.start(statement), layerBraces, "}")
}

// gapBefore returns the earliest offset at which code comes right before a token.
func (s *Script) gapBefore(token int32) int32 {
	if token > 0 {
		return s.Tokens[token-1].End()
	}
	// A hashbang or a byte-order mark must stay first.
	head := s.Text[:s.Tokens[0].Start]
	if strings.HasPrefix(head, "#!") || strings.HasPrefix(head, "\ufeff") {
		return s.Tokens[0].Start
	}
	return 0
}

func (r *rewriting) finish() *Result {
	slices.SortStableFunc(r.edits, func(a, b edit) int {
		return cmp.Or(a.At-b.At, a.phase-b.phase, b.other-a.other, a.layer-b.layer)
	})
	done, grown := &Result{}, 0
	for _, e := range r.edits {
		if e.Removed == 0 {
			e.Text = Opening + e.Text + Closing
			done.Moved = done.Moved || r.codeFollows(int32(e.At))
		}
		grown += len(e.Text) - e.Removed
		done.Edits, done.ends = append(done.Edits, e.Edit), append(done.ends, e.At+e.Removed+grown)
	}
	return done
}

// codeFollows reports whether the rest of a line has anything that can throw or call.
func (s *Script) codeFollows(offset int32) bool {
	for _, token := range s.Tokens[s.tokenFrom(offset):] {
		if token.Kind == jssyntax.End || strings.ContainsAny(s.Text[offset:token.Start], lineBreaks) {
			return false
		}
		if token.Kind != jssyntax.Close && token.Kind != jssyntax.Semicolon && token.Kind != jssyntax.Comma {
			return true
		}
		offset = token.End()
	}
	return false
}
