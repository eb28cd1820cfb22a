package disguise

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stepgate/adapter/internal/instrument"
	"stepgate/adapter/internal/jssyntax"
	"stepgate/sourcemaps"
)

// padded returns edits that change nothing but columns: a comment before each name, and another spelling of each 2.
func padded(text string) (edits instrument.Edits) {
	tokens, _ := jssyntax.Tokenize(text, jssyntax.JavaScript)
	for _, token := range tokens {
		switch {
		case token.Kind == jssyntax.Name:
			edits = append(edits, instrument.Edit{At: int(token.Start), Text: "/*é" + strings.Repeat("-", len(edits)%70) + "*/"})
		case token.In(text) == "2":
			edits = append(edits, instrument.Edit{At: int(token.Start), Removed: 1, Text: "(1+1)"})
		}
	}
	return edits
}

func wrapped(t *testing.T, text string) string {
	t.Helper()
	edits, err := Wrap(text, padded(text))
	if err != nil {
		t.Fatal(err)
	}
	return edits.Apply(text)
}

func eachNode(t *testing.T, test func(t *testing.T, run func(runtime, text, where string) string)) {
	for _, node := range append([]string{"node"}, filepath.SplitList(os.Getenv("STEPGATE_TEST_NODES"))...) {
		t.Run(node, func(t *testing.T) {
			test(t, func(runtime, text, where string) string { return runIn(t, node, runtime, text, where) })
		})
	}
}

// runIn returns all that a text prints, whether it fails or not.
func runIn(t *testing.T, node, runtime, text, where string) string {
	input, _ := json.Marshal(map[string]string{"runtime": runtime, "text": text, "where": where})
	command := exec.CommandContext(t.Context(), node, "testdata/load.cjs")
	command.Stdin = bytes.NewReader(input)
	output, _ := command.CombinedOutput()
	return string(output)
}

func TestAProgramSeesItsOriginalText(t *testing.T) {
	file, err := os.ReadFile("testdata/program.cjs")
	if err != nil {
		t.Fatal(err)
	}
	body := string(file[max(bytes.Index(file, []byte("const vm")), 0):])
	eachNode(t, func(t *testing.T, run func(runtime, text, where string) string) {
		for where, text := range map[string]string{
			"main":    strings.ReplaceAll(string(file), "\n", "\r\n"),
			"context": strings.Replace(body, ";\n", ";", 4),
		} {
			want := run("", text, where)
			if got := run(Runtime, wrapped(t, text), where); got != want || strings.Count(want, "\n") != 8 {
				t.Errorf("in the realm %q it prints alone:\n%s\nand edited:\n%s", where, want, got)
			}
		}
	})
}

func TestAHundredThousandEdits(t *testing.T) {
	text := "let z;" + strings.Repeat("z;z;z;z;z;z;z;z;z;z;\n", 10_000) + "z;console.log(new Error().stack.split('\\n')[1]);"
	if got, want := runIn(t, "node", Runtime, wrapped(t, text), "main"), "    at /program.cjs:10001:15\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACrashShowsTheOriginalLine(t *testing.T) {
	// The map leads the start of the second line, and its throw, to another file.
	sourceMap := `{"version":3,"sources":["/a.ts"],"sourcesContent":["first\n  second"],"names":[],"mappings":";AAAA,SACE"}`
	text := "const two = 2;\nif (two) throw new Error('the end');\n//# sourceMappingURL=data:application/json;base64," + base64.StdEncoding.EncodeToString([]byte(sourceMap))
	eachNode(t, func(t *testing.T, run func(runtime, text, where string) string) {
		for where, line := range map[string]string{"main": "if (two)", "mapped": "  second"} {
			want := run("", text, where)
			if got := run(Runtime, wrapped(t, text), where); got != want || !strings.Contains(want, "\n"+line) {
				t.Errorf("it prints alone:\n%s\nand edited:\n%s", want, got)
			}
		}
	})
}

func TestTheAnnouncementFollowsTheDirectives(t *testing.T) {
	for _, marked := range []string{
		"‸a", "\ufeff‸a", "#!x\r\n‸a", "‸// c\na", "'a';‸b", "'a'‸\nb", "/**/ \"a\\\"\" ; 'b'‸ // c\n++d", "'a'‸",
		"‸'a'.b", "‸'a'\n.b", "'a';‸'b'\n(c)", "‸'a'\nin b", "'a'‸\ninner",
	} {
		before, after, _ := strings.Cut(marked, "‸")
		if got := afterDirectives(before + after); got != len(before) {
			t.Errorf("%q: got offset %d", marked, got)
		}
	}
}

func TestEditsThatCannotBeHidden(t *testing.T) {
	for text, edit := range map[string]instrument.Edit{
		"a": {Text: "\n"}, "a\nb": {Removed: 2}, "'use strict';a": {Text: ";"}, "a" + opening: {Text: ";"},
	} {
		if _, err := Wrap(text, instrument.Edits{edit}); !errors.Is(err, instrument.ErrUnsafe) {
			t.Errorf("%q with %+v: got %v", text, edit, err)
		}
	}
}

func TestTableTranslatesBothWays(t *testing.T) {
	const text = "a\r\n😀bcd\u2028e"
	table := NewTable(text, instrument.Edits{{At: 7, Text: "12"}, {At: 7, Text: "3"}, {At: 8, Removed: 1, Text: "éé"}})
	for _, c := range []struct{ line, original, edited int }{{0, 0, 0}, {1, 0, 0}, {1, 2, 5}, {1, 4, 8}, {2, 0, 0}} {
		original, edited := sourcemaps.Position{Line: c.line, Column: c.original}, sourcemaps.Position{Line: c.line, Column: c.edited}
		if back, added := table.Original(edited); table.Edited(original) != edited || back != original || added {
			t.Errorf("%v goes to %v, and %v back to %v", original, table.Edited(original), edited, back)
		}
	}
	if at, added := table.Original(sourcemaps.Position{Line: 1, Column: 7}); at.Column != 3 || !added {
		t.Errorf("added code is at %v, %t", at, added)
	}
}

func BenchmarkWrap(b *testing.B) {
	text := strings.Repeat("a(b, c, d, e);\n", 20_000)
	edits := padded(text)
	for b.Loop() {
		if _, err := Wrap(text, edits); err != nil {
			b.Fatal(err)
		}
	}
}
