package batch

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWhichFilesAreBatchFiles(t *testing.T) {
	const padded = `a.cmd. ` // Windows ignores dots and spaces at the end of a name.
	for path, want := range map[string]bool{`C:\npm.cmd`: true, `RUN.BAT`: true, padded: true, `node.exe`: false, `a.cmd\b`: false, `cmd`: false} {
		if Is(path) != want {
			t.Errorf("Is(%q) is %v", path, !want)
		}
	}
}

func TestCommandLine(t *testing.T) {
	got, err := CommandLine(`C:\Program Files\npm.cmd`, []string{"start", "--", "add|remove", "", `a "b\"`, `c d\`, "5%"})
	want := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npm.cmd" start -- "add|remove" "" "a ""b\\""" "c d\\" "5%STEPGATE_PERCENT%""`
	if err != nil || got != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
	for arg, cause := range map[string]string{"a\nb": "line break", "a\r": "line break", strings.Repeat("x", maxLine): "8,191"} {
		if _, err := CommandLine("a.cmd", []string{arg}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.20q gave %v", arg, err)
		}
	}
}

// received reads a line as cmd.exe and then Microsoft's C library do. It fails where cmd.exe would see syntax.
func received(t *rapid.T, line string) (words []string) {
	_, line, _ = strings.Cut(strings.TrimSuffix(line, `"`), `/c "`)
	parts := strings.Split(line, "%")
	for i := 1; i < len(parts); i += 2 {
		if parts[i] != percentVariable {
			t.Fatalf("cmd.exe expands %q", parts[i])
		}
		parts[i] = "%"
	}
	line = strings.Join(parts, "")
	for i, part := range strings.Split(line, `"`) {
		if i%2 == 0 && strings.ContainsAny(part, "&|<>^()") {
			t.Fatalf("cmd.exe acts on %q", part)
		}
	}
	word, quoted := "", false
	for rest := line + " "; rest != ""; {
		run := len(rest) - len(strings.TrimLeft(rest, `\`))
		switch {
		case run > 0 && rest[run] == '"':
			word, rest = word+strings.Repeat(`\`, run/2)+strings.Repeat(`"`, run%2), rest[run+run%2:]
		case quoted && strings.HasPrefix(rest, `""`):
			word, rest = word+`"`, rest[2:]
		case rest[0] == '"':
			quoted, rest = !quoted, rest[1:]
		case !quoted && (rest[0] == ' ' || rest[0] == '\t'):
			words, word, rest = append(words, word), "", rest[1:]
		default:
			word, rest = word+rest[:1], rest[1:]
		}
	}
	return words
}

func TestAnyArgumentsArriveUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("\"\\% \t&|<>^()!=aé"))), 0, 4).Draw(t, "args")
		const path = `C:\R&D 100%\a.cmd`
		line, err := CommandLine(path, args)
		if err != nil {
			t.Skip("too long")
		}
		if got := received(t, line); !slices.Equal(got, append([]string{path}, args...)) {
			t.Fatalf("%s gives %q", line, got)
		}
	})
}
