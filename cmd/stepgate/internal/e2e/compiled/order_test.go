package compiled_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestABreakpointsHitDoesNotOvertakeABatch(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("late.cjs", "exports.late = function (n) {\n  return n; // @late\n};\n")
	project.Write("main.cjs", `const { late } = require("./late.cjs");
function early(i) {
  return i; // @early
}
for (let i = 0; i < 1000; i++) early(i);
late(1);
early(-1);
`)
	project.MCP().Call("trace", args{
		"command": "node", "args": []string{"main.cjs"}, "max_rows": 4, "timeout_ms": 45000,
		"probes": []args{
			project.At("main.cjs", "early").With("values", []string{"i"}),
			// An expression with eval is never compiled in.
			project.At("late.cjs", "late").With("values", []string{"n"}).With("when", "eval('n')"),
		},
	}).Want("probes.0.rows.2", []any{1000, 999, 3}).Want("probes.1.rows", [][]any{{1, 1, 4}}).Want("probes.0.rows.3", []any{1001, -1, 5})
}
