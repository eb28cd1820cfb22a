package launch

import (
	"slices"
	"testing"
)

func TestOnlyBannersThatAreDueAreDropped(t *testing.T) {
	const (
		launch    = "stepgate-node-1-abcdefghij"
		url       = "ws://127.0.0.1:1/0f2c936f-b1cd-4ac9-aab3-f63b0f33d55e"
		help      = "For help, see: https://nodejs.org/en/docs/inspector\n"
		listening = "Debugger listening on " + url + "\n" + help
		attached  = "Debugger attached.\n"
		waiting   = "Waiting for the debugger to disconnect...\n"
		foreign   = "stepgate-node-2-abcdefghij: {\"restricted\":\"a\"}\n"
	)
	for name, c := range map[string]struct {
		written, kept string
		letters       []letter
	}{
		"no inspector":    {attached + help + waiting, attached + help + waiting, nil},
		"one inspector":   {launch + ": opened\n" + listening + attached + "a" + attached + "b" + waiting + waiting, "a" + attached + "b" + waiting, []letter{{Listening: url}}},
		"--inspect":       {listening + launch + ": joined\n" + attached + attached, attached, []letter{{Listening: url}}},
		"--inspect-brk":   {listening + attached + "Debugger ending on " + url + "\n" + help + launch + ": joined\n" + attached, "", []letter{{Listening: url}}},
		"a letter":        {"a" + launch + ": {\"running\":\"b\"}\n", "a", []letter{{Running: "b"}}},
		"another's lines": {foreign, foreign, nil},
	} {
		var letters []letter
		filter := bannerFilter{launch: launch, post: func(got letter) { letters = append(letters, got) }}
		if kept := string(filter.strip([]byte(c.written))); kept != c.kept || !slices.Equal(letters, c.letters) {
			t.Errorf("%s: kept %q and posted %v, want %q and %v", name, kept, letters, c.kept, c.letters)
		}
	}
}
