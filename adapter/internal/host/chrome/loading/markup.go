package loading

import (
	"errors"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/html"

	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

// inlineScripts returns the scripts that are written in a document.
func (s *Script) inlineScripts() (parts []*Script) {
	input := parse.NewInputString(s.Text)
	lexer, lines := html.NewLexer(input), sourcemaps.NewText(s.Text)
	runs, isModule := false, false
	for {
		switch token, data := lexer.Next(); token {
		case html.ErrorToken:
			return parts
		case html.StartTagToken:
			runs, isModule = string(lexer.Text()) == "script", false
		case html.AttributeToken:
			name, value := string(lexer.AttrKey()), strings.ToLower(strings.Trim(string(lexer.AttrVal()), "\"' "))
			isModule = isModule || name == "type" && value == "module"
			runs = runs && name != "src" && (name != "type" || slices.Contains([]string{"", "module", "text/javascript", "application/javascript"}, value))
		case html.StartTagCloseToken:
		case html.TextToken:
			if start := input.Offset() - len(data); runs {
				part := newScript(s.URL, s.Text[start:input.Offset()], s.frame)
				if part.mayBeModule = isModule; part.URL == s.URL {
					part.Start = lines.At(start)
				}
				part.inResponse = func(edits instrument.Edits) (instrument.Edits, error) { return inMarkup(edits, start) }
				parts = append(parts, part)
			}
		default:
			runs = false
		}
	}
}

var errMarkup = errors.New("the added code would be read as markup")

func inMarkup(edits instrument.Edits, start int) (instrument.Edits, error) {
	edits = slices.Clone(edits)
	for i, edit := range edits {
		if text := strings.ToLower(edit.Text); strings.Contains(text, "</script") || strings.Contains(text, "<script") || strings.Contains(text, "<!--") {
			return nil, errMarkup
		}
		edits[i].At += start
	}
	return edits, nil
}
