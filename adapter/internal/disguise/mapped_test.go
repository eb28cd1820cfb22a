package disguise_test

import (
	"strings"
	"testing"

	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

func TestMapOfAnEditedText(t *testing.T) {
	const text, down = "const a = '😀' + first(b);\r\n\n  /* x */ second(`\n`, third)\u2028fourth", 2
	at := func(word string) int { return strings.Index(text, word) }
	edits := instrument.Edits{{At: 0, Text: "start;"}, {At: at("first"), Text: "wrap(" + strings.Repeat(" ", 2000)}, {At: at(";"), Text: ")"}, {At: at("third"), Text: "added,"}}
	edited := strings.Repeat("\n", down) + edits.Apply(text)
	loaded, err := sourcemaps.Load("/a.js", disguise.MapURL(disguise.OwnMap("/a.js", text), text, edits, down), nil)
	if err != nil || len(loaded.Problems()) > 0 {
		t.Fatal(err, loaded.Problems())
	}
	for word, origin := range map[string]string{"const": "const", "start": "const", "first": "first", "wrap": "first", "b)": "b)", "second": "second", "added": "third", "fourth": "fourth"} {
		got, _ := loaded.Original(sourcemaps.NewText(edited).At(strings.Index(edited, word)))
		if want := sourcemaps.NewText(text).At(at(origin)); got.Original != want {
			t.Errorf("%s leads to %v, want %v", word, got.Original, want)
		}
	}
}
