package node_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestPauseEndsAStepOverAnEndlessLine(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("spin.js", "let n = 0;\nwhile (true) { n++; }\n")
	agent := project.MCP()
	agent.Launch(args{"script": "spin.js"}, args{"file": "spin.js", "line": 1})
	agent.Call("step_over", nil).Want("call_stack.0.line", 2)
	agent.Call("step_over", args{"timeout_ms": 100}).Want("paused", false)
	agent.Call("pause", nil)
	agent.Call("wait_for_pause", nil).Want("call_stack.0.file", "spin.js").Want("call_stack.0.line", 2)
}

func TestVariableThatV8DiscardedIsReportedAsSuch(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("a.js", "const limit = 5;\nfunction f() {\n  return 1;\n}\nf(limit);\n")
	agent := project.MCP()
	agent.Launch(args{"script": "a.js"}, args{"file": "a.js", "line": 3})
	for _, name := range []string{"limit", "exports"} {
		agent.Call("evaluate", args{"expression": name}).WantContains("message", name+" is not defined", "optimized it away")
	}
	agent.Call("evaluate", args{"expression": "limt"}).WantContains("message", "limt is not defined\n")
	agent.Call("evaluate", args{"expression": "limit", "frame_index": 1}).Want("value", 5)
	agent.WantValue("require('node:path').basename('/x/y')", `"y"`)
}

func TestCommentInAFileThatIsNotLoadedIsWarnedOf(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("a.js", "require('./b');\n")
	project.Write("b.js", "// nothing\nMath.abs(1);\n")
	agent := project.MCP()
	agent.Launch(args{"script": "a.js"})
	agent.Call("set_breakpoint", args{"file": "b.js", "line": 1}).WantContains("warning", "has no executable code")
	agent.Call("set_breakpoint", args{"file": "b.js", "line": 2}).WantAbsent("warning")
}

func TestSourceThatExistsOnlyInAMapOnDisk(t *testing.T) {
	project := debugtest.NewProject(t)
	sourceMap := func(name string) string {
		return `{"version":3,"sources":["../src/` + name + `.ts"],"sourcesContent":["\nMath.abs(1);"],"mappings":"AACA"}`
	}
	project.Write("dist/a.js", "Math.abs(1);\nrequire('./b');\n//# sourceMappingURL=a.js.map")
	project.Write("dist/a.js.map", sourceMap("first"))
	project.Write("dist/b.js", "Math.abs(1);\n//# sourceMappingURL=data:application/json;base64,"+base64.StdEncoding.EncodeToString([]byte(sourceMap("second"))))
	agent := project.MCP()
	agent.Launch(args{"script": "dist/a.js"}, args{"file": "src/first.ts", "line": 2}, args{"file": "second.ts", "line": 2}).
		Want("pause.call_stack.0.file", "src/first.ts")
	agent.Call("resume", nil)
	agent.Call("wait_for_pause", nil).Want("call_stack.0.file", "src/second.ts").Want("call_stack.0.line", 2)
}

func TestFilesAreAbsoluteWhenTheWorkingFolderIsTheRoot(t *testing.T) {
	debugtest.NeedUnix(t, "folder that holds all others")
	project := debugtest.NewProject(t)
	project.Write("a.js", "Math.abs(1);\n")
	file := project.Path("a.js")
	project.MCP().Launch(args{"script": file, "cwd": "/"}, args{"file": file, "line": 1}).Want("pause.call_stack.0.file", file)
}

func TestFailedAssertionIsLoggedAndNoException(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", "console.assert(false, 'no tea');\nconsole.assert(false);\ndebugger; // @end\n")
	agent := project.MCP()
	agent.Call("launch_node", args{"script": "main.js"})
	agent.Call("set_pause_on_exceptions", args{"state": "all"})
	agent.Call("resume", nil)
	agent.WantPause("main.js", "end")
	agent.Call("get_console_logs", args{"level": "error"}).Pluck("items", "text").Want("", []string{"Assertion failed: no tea", "Assertion failed"})
}

func TestStepOutOfAVeryLongFunctionShowsItsValue(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", "function long(sum) {\n  sum++; // @first\n"+strings.Repeat("  sum++;\n", 2500)+"  return sum;\n}\nlong(0);\nlong; // @after\n")
	editor := project.DAP()
	editor.Start("launch", args{"program": "main.js"}, project.At("main.js", "first"))
	editor.WantPause("main.js", "first")
	editor.Move("stepOut")
	editor.WantPause("main.js", "after")
	editor.Expand(editor.Scope("Local")).WantContains("", "2501")
}

func TestPauseRightAfterResumeIsNotLost(t *testing.T) {
	debugtest.EachNode(t, "cart", func(_ *testing.T, project *debugtest.Project) {
		editor := project.DAP()
		editor.Start("launch", args{"program": project.Path("dist/loop.js"), "args": []string{"1e15"}, "runtimeArgs": []string{debugtest.Interruptible}, "stopOnEntry": true})
		thread := args{"threadId": editor.Event("stopped").Int("threadId")}
		for range 60 {
			editor.Call("continue", thread)
			editor.Call("pause", thread)
			editor.Event("stopped").Want("reason", "pause")
		}
	})
}
