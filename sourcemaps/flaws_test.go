package sourcemaps_test

import (
	"path/filepath"
	"testing"

	"stepgate/sourcemaps"
)

func TestProblemIsOnlyWhereItMayMoveAMapping(t *testing.T) {
	for mappings, want := range map[string][3]bool{
		"AAAA;AACA;AACA":    {},
		"AAAAK;AACA,;AACA":  {},
		"AAAA;AACA,!;AACA":  {false, true, true},
		"AAAA;AACA;AACA,CA": {false, false, true},
	} {
		m := parse(t, plain(mappings))
		for line, flawed := range want {
			if problem := m.ProblemIn(at(line, 0), at(line, 0)); (problem != "") != flawed {
				t.Errorf("%s has the problem %q on line %d", mappings, problem, line)
			}
		}
	}
	// The outer map's second line leads to the inner one's flawed second line.
	composed := compose(parse(t, plain("AAAA;AACA")), parse(t, plain("AAAA;AACA,!")))
	if composed.ProblemIn(at(0, 0), at(0, 9)) != "" || composed.ProblemIn(at(1, 0), at(1, 0)) == "" {
		t.Error("a composed map does not have its inner map's flaw in the right place")
	}
}

func TestVirtualFolderLeadsToTheRealFile(t *testing.T) {
	for name, want := range map[string]string{
		"/app/.yarn/__virtual__/ui-virtual-1a2b/1/packages/ui/a.js":         "/app/packages/ui/a.js",
		"file:///app/.yarn/__virtual__/ui-virtual-1a2b/0/cache/ui.zip/a.js": "/app/.yarn/cache/ui.zip/a.js",
		"/app/__virtual__/routes/home/a.js":                                 "/app/__virtual__/routes/home/a.js",
	} {
		if got := sourcemaps.Resolve("", name); got != filepath.FromSlash(want) {
			t.Errorf("%s resolves to %s, want %s", name, got, want)
		}
	}
}
