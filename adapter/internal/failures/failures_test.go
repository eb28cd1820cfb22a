package failures

import (
	"strings"
	"testing"
)

func TestSummaries(t *testing.T) {
	equal := strings.Repeat("        \"same\": 1,\n", 40)
	for name, c := range map[string]struct{ printed, want string }{
		"a long diff keeps what differs, and a repeated report counts once": {
			"  ● Console\n    hello\n" + strings.Repeat("  ● cart › sums\n    expect(received).toEqual(expected)\n"+equal+"    -   \"n\": 2,\n    +   \"n\": 3,\n"+
				"    > 2 |   expect(a)\n      at f (node_modules/x.js:1:1)\n      at a.js:2:3\nSummary of all failing tests\n", 2) + "Tests:       1 failed, 1 total",
			"FAIL cart › sums|expect(received).toEqual(expected)|- \"n\": 2,|+ \"n\": 3,|…|at a.js:2:3|Tests: 1 failed, 1 total (other output left out)",
		},
		"tests that failed alike share a report, and those that do not fit are counted": {
			"⎯⎯ Failed Tests 2 ⎯⎯\n FAIL  a.js > one\n FAIL  a.js > two\nError: no\n ❯ a.js:4:5\n⎯⎯⎯[1/2]⎯",
			"FAIL a.js > one|Error: no|at a.js:4:5|… (1 more failed tests left out; run fewer to see them)|(other output left out)",
		},
		"mocha names the suites": {
			"  1) not yet\n  1 failing\n  1) shop\n       cart\n         sums:\n     Error: no\n      at a.js:4:5",
			"FAIL shop cart sums|Error: no|at a.js:4:5|1 failing (other output left out)",
		},
	} {
		found, tally := Find(strings.Split(c.printed, "\n"))
		summary := Summary(found, tally, 100, func(frame string) string { return frame })
		if got := strings.Join(strings.Fields(strings.ReplaceAll(summary, "\n", "|")), " "); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
	if found, _ := Find([]string{"  1) buy milk", " FAIL to plan", "✖ no", "Tests: 3 failed"}); len(found) > 0 {
		t.Errorf("ordinary output has the failures %v", found)
	}
}
