package node_test

import (
	"fmt"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// Only the first module of a graph is held. The others must be bound by then, and a later graph held again.
func TestEveryModuleOfAGraphIsBoundInTime(t *testing.T) {
	debugtest.EveryNode(t, "cart", func(t *testing.T, project *debugtest.Project) {
		var breakpoints []debugtest.Args
		var files []string
		for _, graph := range []string{"first", "later"} {
			imports := ""
			for i := range 4 {
				file := fmt.Sprintf("%s%d.mjs", graph, i)
				project.Write(file, "globalThis.loaded = import.meta.url; // @load\n")
				imports += fmt.Sprintf("import './%s';\n", file)
				if i%2 == 1 {
					breakpoints, files = append(breakpoints, project.At(file, "load")), append(files, file)
				}
			}
			project.Write(graph+".mjs", imports)
		}
		project.Write("graphs.mjs", "import './first.mjs';\nawait import('./later.mjs');\n")
		editor := project.DAP()
		editor.Start("launch", debugtest.Args{"program": project.Path("graphs.mjs"), "cwd": project.Path(".")}, breakpoints...)
		for _, file := range files {
			editor.WantPause(file, "load")
			editor.Move("continue")
		}
	})
}

// Async stacks start at the program's first script, also when that has no breakpoint.
func TestAsyncStackReachesTheFirstStatement(t *testing.T) {
	debugtest.EveryNode(t, "cart", func(t *testing.T, project *debugtest.Project) {
		project.Write("wanted.cjs", "globalThis.loaded = true; // @load\n")
		const schedule = "setTimeout(() => require('./wan' + 'ted.cjs'));\n"
		project.Write("early.cjs", schedule)
		project.Write("imports.mjs", "import './early.cjs';\n")
		project.Write("early.mjs", "import { createRequire } from 'node:module';\nconst require = createRequire(import.meta.url);\n"+schedule)
		for program, scheduler := range map[string]string{"early.cjs": "early.cjs", "imports.mjs": "early.cjs", "early.mjs": "early.mjs"} {
			editor := project.DAP()
			editor.Start("launch", debugtest.Args{"program": project.Path(program), "cwd": project.Path(".")}, project.At("wanted.cjs", "load"))
			editor.WantPause("wanted.cjs", "load")
			stack := editor.Call("stackTrace", debugtest.Args{"threadId": 1}).Text
			if _, before, _ := strings.Cut(stack, `"Timeout"`); strings.Contains(before, scheduler) != project.Node.CapturesStacks() {
				t.Errorf("%s: want %s beyond the timer where stacks are captured, got %s", program, scheduler, stack)
			}
		}
	})
}
