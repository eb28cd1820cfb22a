package toolchains_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const (
	steps = "src/steps.ts"
	later = "src/later.ts"
)

func TestStepsKeepToTheProjectsOwnLines(t *testing.T) {
	debugtest.EachNode(t, "toolchains", func(t *testing.T, project *debugtest.Project) {
		agent := project.MCP()
		agent.Launch(args{"script": "out/tsc-cjs/steps.js"}, project.At(steps, "emit"))

		// Node's own code lies between each of these three stops and the last.
		agent.WantAt(agent.Call("step_into", nil), steps, "listener")
		agent.Call("step_into", nil).Want("call_stack.0.file", steps)
		agent.WantAt(agent.Call("step_out", nil), steps, "library")

		agent.WantAt(agent.Call("step_over", nil), steps, "crowded")
		agent.WantAt(agent.Call("step_over", nil), steps, "last").Want("locals.a", "3")
	})
}

func TestStepInMinifiedCodeEndsOnTheNextOriginalLine(t *testing.T) {
	project := toolchains(t)
	agent := project.MCP()
	agent.Launch(args{"script": "out/esbuild-minified/main.js"}, project.At(price, "stop"))
	agent.WantAt(agent.Call("step_over", nil), price, "return")
	agent.WantAt(agent.Call("step_into", nil), "src/rates.ts", "tax").Want("call_stack.0.function_name", "withTax").Want("locals.net", "21")
}

func TestStepsSkipIgnoreListedSources(t *testing.T) {
	project := toolchains(t)
	editMap(t, project, "out/tsc-cjs/rates.js.map", args{"ignoreList": []int{0}})
	agent := project.MCP()
	agent.Launch(args{"script": "out/tsc-cjs/steps.js"}, project.At(steps, "library"))
	agent.WantAt(agent.Call("step_into", nil), steps, "crowded")
}

func TestStepsSkipSkipFiles(t *testing.T) {
	project := toolchains(t)
	editor := project.DAP()
	editor.Start("launch", args{
		"type": "node", "cwd": project.Dir, "program": "out/tsc-cjs/steps.js", "skipFiles": []string{"<node_internals>/**", "**/rates.ts"},
	}, project.At(steps, "library"))
	editor.WantPause(steps, "library")
	editor.Move("stepIn")
	editor.WantPause(steps, "crowded")
}

func TestStepsSkipACompilersHelpers(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.ts", "const base = { a: 1 };\nconst copy = { ...base, b: 2 }; // @spread\nconsole.log(copy); // @next\n")
	// For this target the spread becomes calls of helpers that have no mappings.
	bundle(project, "main.ts", "out/main.js", "--target=es2015")
	agent := project.MCP()
	agent.Launch(args{"script": "out/main.js"}, project.At("main.ts", "spread"))
	agent.WantAt(agent.Call("step_into", nil), "main.ts", "next")
}

func TestStepOverAnAwait(t *testing.T) {
	project := toolchains(t)
	agent := project.MCP()
	agent.Launch(args{"script": "out/tsc-esm/later.js"}, project.At(later, "await"))
	agent.WantAt(agent.Call("step_over", nil), later, "back")
}

func TestStacksContinueAcrossAwaitsAndTimers(t *testing.T) {
	debugtest.EachNode(t, "toolchains", func(t *testing.T, project *debugtest.Project) {
		agent := project.MCP()
		pause := agent.Launch(args{"script": "out/tsc-esm/later.js"}, project.At(later, "arrive")).Get("pause")
		pause.Want("call_stack.1.line", project.Line(later, "after-await")).WantAbsent("call_stack.1.async")
		if !project.Node.CapturesStacks() {
			pause.Pluck("call_stack", "async").Want("", []bool{})
			return
		}
		pause.Find("call_stack", "function_name", "outer").Want("async", true).Want("file", later).Want("line", project.Line(later, "await"))

		agent.Call("resume", nil)
		agent.WantPause(later, "arrive").Find("call_stack", "function_name", "schedule").
			Want("async", true).Want("file", later).Want("line", project.Line(later, "timer"))
	})
}

func TestEntryPauseInAnIgnoreListedScript(t *testing.T) {
	project := toolchains(t)
	for _, name := range []string{"main", "price", "rates"} {
		editMap(t, project, "out/tsc-cjs/"+name+".js.map", args{"ignoreList": []int{0}})
	}
	agent := project.MCP()
	agent.Launch(args{"script": mainScript})
	agent.Call("wait_for_pause", args{"timeout_ms": 1}).Want("call_stack.0.file", "src/main.ts")
}
