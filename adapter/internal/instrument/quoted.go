package instrument

import (
	"slices"
	"sort"
	"strings"

	"stepgate/adapter/internal/jssyntax"
)

// DisturbsAssertion reports whether edits move or enter a call of Node's assert that has no message.
// Node quotes such a call from its column, which it gets past any disguise.
func (s *Script) DisturbsAssertion(edits Edits) bool {
	if !slices.ContainsFunc(s.Tokens, func(token jssyntax.Token) bool {
		return token.Kind == jssyntax.String && slices.Contains([]string{"assert", "assert/strict", "test"}, strings.TrimPrefix(strings.Trim(token.In(s.Text), `"'`), "node:"))
	}) {
		return false
	}
	for i := range int32(len(s.Tokens)) - 1 {
		word, paren := s.word(i), i+1
		// A compiler writes an imported function as (0, import_assert.default).
		if s.word(paren) == ")" && i > 1 && strings.Contains(s.word(i-2), "assert") {
			paren++
		} else if word != "assert" && word != "ok" && word != "strict" {
			continue
		}
		if s.Tokens[paren].Kind != jssyntax.Paren || s.among(paren+1, s.partners()[paren]-1, ",") != jssyntax.None {
			continue
		}
		end := int(s.Tokens[s.partners()[paren]].Start)
		last := sort.Search(len(edits), func(j int) bool { return edits[j].At > end }) - 1
		if start := int(s.Tokens[i].Start); last >= 0 && (edits[last].At >= start || !strings.ContainsAny(s.Text[edits[last].At:start], lineBreaks)) {
			return true
		}
	}
	return false
}
