package playback_test

import (
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestRecordAndRecallInATerminal(t *testing.T) {
	project := debugtest.Fixture(t, "recorded")
	run := func(code int, words string, texts ...string) *debugtest.Process {
		t.Helper()
		process := project.Stepgate(strings.Fields(words)...)
		process.WantExit(code)
		for _, text := range texts {
			if !strings.Contains(process.Stdout()+process.Stderr(), text) {
				t.Errorf("stepgate %s does not print %q:\n%s%s", words, text, process.Stdout(), process.Stderr())
			}
		}
		return process
	}
	const prices = "src/prices.js"
	run(1, "record --save tests.recording -- node --test test/invoice.test.js",
		"adds a cup", "2 tests passed, 1 failed", "failed: an invoice > adds a whole order", "expected  47.5", "\n   │  └─ [", "1. lineTotal  "+project.Place(prices, "amount"))
	const recall = "recall -r tests.recording "
	run(0, recall+"origin "+project.Place("test/invoice.test.js", "gross")+" bill.gross", "bill.gross = NaN", "product.price was already undefined", project.Place(prices, "pot"))
	run(0, recall+"line "+project.Place(prices, "sum")+" line.sku sum --test whole", "3 passes", `"cup"     NaN`)
	run(0, recall+"calls #lineTotal --when quantity===4", "1 call\n", "→ 36")
	run(0, recall+"changes "+project.Place(prices, "amount")+" product --hit 4", "pass 4 of 5", project.Place(prices, "pot"))
	debugtest.ParseJSON(t, run(0, recall+"calls prices.js#lookUp --json").Stdout()).Want("matched", 5)

	// With --json, standard output holds nothing else.
	quote := run(0, "record --json --save good.recording -- node quote.js NO", "7\n")
	debugtest.ParseJSON(t, quote.Stdout()).Want("calls", 2).Want("exit_code", 0)
	run(1, "record --save bad.recording -- node quote.js no", "uncaught error\nRangeError: 22 is too dear")
	run(0, "recall -r bad.recording compare --with good.recording", project.Place("src/shipping.js", "near"), `country = "no"`, `country = "NO"`)
	project.Write("exits.js", "function paint(text) { return text }\npaint(require('node:fs').readFileSync(__filename, 'utf8'));\nprocess.exitCode = 7; // \x1b[2J\nthrow new Error('\\x07'); // \x1b[2J\n")
	if shown := run(1, "record --exclude src -- node exits.js", "--save FILE").Stdout(); strings.ContainsAny(shown, "\x1b\x07") {
		t.Errorf("the program's text drives the terminal: %q", shown)
	}
	project.Write("exits.js", "process.exitCode = 7;\n")
	run(7, "record -- node exits.js", "recorded 0 calls")

	run(1, "record", "a command after --")
	run(1, "recall calls", "stepgate record --save FILE")
	run(1, "recall -r missing calls", "no file missing", "--save")
	run(1, recall+"origin prices.js:13", "FILE:LINE and one name")
	run(1, recall+"line prises.js:13", "src/prices.js")
	run(0, "complete-words -- recall or", "origin\n")
}
