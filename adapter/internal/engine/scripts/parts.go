package scripts

import (
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// A page or a component has several parts of code, which may be built into
// different scripts, and run in different programs.

// isExcerpt reports whether the text that a map gives for a file is only code, where the file is markup.
func isExcerpt(embedded, file string) bool {
	return jssyntax.IsMarkup(file) && !jssyntax.IsMarkup(embedded) && !strings.HasPrefix(strings.TrimSpace(embedded), "<")
}

// excerptMap leads from the text that a map gives for a source to the file of which that is
// one part, or is nil. A build may take a script element out of a file, and map no further back.
func (c *Script) excerptMap(outer sourcemaps.Loaded, source int) *sourcemaps.Map {
	s, name := c.set.project, outer.SourceName(source)
	if isCodeFile(name) || InDependency(name) {
		return nil
	}
	embedded, ok := outer.Content(source)
	if !ok || jssyntax.IsMarkup(embedded) {
		return nil
	}
	path, _ := s.finder.Find(name, nil)
	if path == "" || !c.traits().LocalFiles && !s.inProject(path) {
		return nil
	}
	data, err := s.readFile(path)
	if file := strings.TrimPrefix(string(data), byteOrderMark); err == nil && isExcerpt(embedded, file) {
		if mappings := alignWithPart(embedded, file); len(mappings) > 0 {
			return sourcemaps.New(name, file, mappings)
		}
	}
	return nil
}

// alignWithPart maps each token of an excerpt to the one part of a file that fits it best. The
// excerpt may have been printed anew, with other spaces, quotes and punctuation, but has the same words.
func alignWithPart(excerpt, file string) (mappings []sourcemaps.Mapping) {
	tokens, ok := jssyntax.Tokenize(excerpt, jssyntax.Authored)
	if !ok {
		return nil
	}
	from, to := sourcemaps.NewText(excerpt), sourcemaps.NewText(file)
	best := 0
	for _, part := range jssyntax.Parts(file) {
		switch pairs, same := align(excerpt, tokens, file[part.Start:part.End]); {
		case same == best:
			mappings = nil
		case same > best:
			best, mappings = same, nil
			for _, pair := range pairs {
				mappings = append(mappings, sourcemaps.Mapping{Generated: from.At(int(pair[0])), Original: to.At(part.Start + int(pair[1]))})
			}
		}
	}
	return mappings
}

// align pairs the offsets of two texts' tokens, and counts those that are spelled alike. It gives none unless their words are the same.
func align(excerpt string, tokens []jssyntax.Token, code string) (pairs [][2]int32, same int) {
	others, ok := jssyntax.Tokenize(code, jssyntax.Authored)
	if !ok {
		return nil, 0
	}
	isWord := func(token jssyntax.Token) bool { return token.Kind.IsWord() }
	for _, token := range tokens {
		// Punctuation is sought only as far as the next word.
		next := slices.IndexFunc(others, func(other jssyntax.Token) bool { return isWord(other) || other.Kind == token.Kind })
		if next < 0 || isWord(others[next]) != isWord(token) {
			if isWord(token) {
				return nil, 0
			}
			continue
		}
		if token.Kind == jssyntax.End {
			return pairs, same
		}
		if strings.Trim(token.In(excerpt), `"'`) == strings.Trim(others[next].In(code), `"'`) {
			same++
		} else if isWord(token) {
			return nil, 0
		}
		pairs, others = append(pairs, [2]int32{token.Start, others[next].Start}), others[next+1:]
	}
	// The code has more words.
	return nil, 0
}

// lostExcerpt reports whether the source is some part of its file, and we cannot tell which.
func (o *Source) lostExcerpt() bool {
	// A script without a map has its file's name, and a query that says which part it is.
	if isCodeFile(o.Name) || !o.Mapped() && (!strings.Contains(o.Script.URL, "?") || o.Script.Start != (Position{})) {
		return false
	}
	embedded, ok := o.embeddedText()
	if !ok || jssyntax.IsMarkup(embedded) {
		return false
	}
	file, ok := o.diskText()
	return ok && isExcerpt(embedded, file)
}

// LacksPart reports whether an editor line is in a part of a page or a component of which the script has no code.
func (o *Source) LacksPart(ctx context.Context, line int) bool {
	if o.lostExcerpt() {
		return true
	}
	if !o.Mapped() || isCodeFile(o.Name) {
		return false
	}
	text, _ := o.Content()
	m, lines := o.Script.Map(ctx), o.Lines()
	if m == nil || lines == nil || !jssyntax.IsMarkup(text) || o.isBlankOrComment(line) {
		return false
	}
	// What lies outside all parts counts as one more, with the index -1.
	parts := jssyntax.Parts(text)
	partAt := func(offset int) int {
		return slices.IndexFunc(parts, func(part jssyntax.Part) bool { return part.Start <= offset && offset < part.End })
	}
	start := lines.Offset(lines.ToEngine(Position{Line: line}))
	wanted := slices.IndexFunc(parts, func(part jssyntax.Part) bool {
		from, to := max(part.Start, start), min(part.End, start+len(lines.Line(line)))
		return from < to && strings.TrimSpace(text[from:to]) != ""
	})
	for _, mapped := range m.Lines(o.index) {
		for _, span := range m.Spans(o.index, mapped) {
			if partAt(lines.Offset(Position{Line: mapped, Column: span.Column})) == wanted {
				return false
			}
		}
	}
	return true
}
