package trace_test

import (
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestAColumnPicksOneStatementOfALine(t *testing.T) {
	project := debugtest.NewProject(t)
	const line = "let n = 1; n += 10; n += 100; console.log(n);"
	project.Write("dense.cjs", line+"\n")
	project.MCP().Call("trace", args{
		"command": "node", "args": []string{"dense.cjs"}, "timeout_ms": patientMS,
		"probes": []args{{"file": "dense.cjs", "line": 1, "column": strings.Index(line, "n += 100"), "values": []string{"n"}}},
	}).Want("probes.0.rows", raw(`[[1,11]]`))
}
