package deno

import (
	"strings"
	"testing"
)

func TestObstacle(t *testing.T) {
	for line, want := range map[string]string{
		"deno run -A main.ts serve":      "",
		"deno test --frozen --check=all": "",
		"deno -q serve main.ts":          "`deno serve`",
		"deno test --coverage=out":       "coverage",
		"deno run --watch-hmr main.ts":   "--watch-hmr",
		"deno run --frozen main.ts test": "--frozen",
	} {
		if got := obstacle(strings.Fields(line), true, true); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want it to name %q", line, got, want)
		}
	}
}
