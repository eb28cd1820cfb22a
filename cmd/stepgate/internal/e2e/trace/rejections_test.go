package trace_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestALibrarysRejectionIsFoundOrSaidToBeInDoubt(t *testing.T) {
	debugtest.EachNode(t, "cart", func(t *testing.T, project *debugtest.Project) {
		project.Write("reads.mjs", "import { readFile } from 'node:fs/promises';\ntry {\n  await readFile('no-such-file');\n} catch {}\n")
		report := project.MCP().Call("trace", running("reads.mjs", args{"exceptions": "mine"})).Get("probes.0")
		if project.Node.CapturesStacks() {
			report.WantContains("rows.0.1", "ENOENT")
		} else {
			report.WantContains("message", "may have been missed")
		}
	})
}
