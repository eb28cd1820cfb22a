package compiled_test

import (
	"strconv"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const twiceText = "function twice(n) {\n  n *= 2; // @twice\n  return n; // @placement\n}\ntwice(4);\n"

func TestOnlyAThreadWithAProbeHasItsDebuggerOn(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("twice.cjs", twiceText)
	project.Write("main.cjs", "debugger;\nrequire('node:child_process').fork(`twi${'ce'}.cjs`);\n")
	agent, probe := project.MCP(), project.At("twice.cjs", "twice")
	trace(agent, "node main.cjs", probe).Want("probes.0.hits", 1).WantAbsent("note")
	project.Write("twice.cjs", twiceText+"debugger;\n")
	trace(agent, "node main.cjs", probe).Want("probes.0.hits", 1).WantContains("note", "debugger statement")
}

func TestRequiredModulesAndEvalBundlesAreCompiledInto(t *testing.T) {
	debugtest.EveryNode(t, "compiled", func(t *testing.T, project *debugtest.Project) {
		project.Write("twice.mjs", twiceText)
		project.Write("requires.cjs", "require('./twice.mjs');\n")
		project.Write("twice.js", twiceText)
		project.Write("bundle.cjs", "eval("+strconv.Quote(twiceText+"//# sourceURL=webpack://app/./twice.js\n")+");\n")
		agent := project.MCP()
		for command, file := range map[string]string{"node requires.cjs": "twice.mjs", "node bundle.cjs": "twice.js"} {
			answer := trace(agent, command, project.At(file, "twice"), project.At(file, "placement").With("values", []string{inCondition}))
			wantPlacement(t, answer.Want("probes.0.rows", [][]int{{1, 4}}), false)
		}
	})
}

func TestCodeFromAStringIsFound(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("twice.js", twiceText)
	const text = "const text = `${require('node:fs').readFileSync(process.argv[2])}//# source${'URL'}=${require('node:path').resolve(process.argv[2])}`;\n"
	project.Write("evaluates.cjs", text+"eval(text);\n")
	project.Write("lib/node_modules/runner.cjs", text+"(0, eval)(text); // It adds a sourceURL= comment.\n")
	project.Write("lib/node_modules/async.cjs", text+"const AsyncFunction = (async () => {}).constructor;\nnew AsyncFunction(text)();\nAsyncFunction('return import(\"node:os\")')();\n")
	project.Write("hides.cjs", text+"globalThis['ev' + 'al'](text);\n")
	agent, probe := project.MCP(), project.At("twice.js", "twice")
	trace(agent, "node evaluates.cjs twice.js", probe).Want("probes.0.hits", 1)
	trace(agent, "node lib/node_modules/runner.cjs twice.js", probe).Want("probes.0.hits", 1)
	// The constructor puts two lines above the text.
	trace(agent, "node lib/node_modules/async.cjs twice.js", args{"file": "twice.js", "function": "twice"}).Want("probes.0.hits", 1).Want("exit_code", 0)
	trace(agent, "node hides.cjs twice.js", probe).Want("exit_code", 0).Want("probes.0.verified", false).WantContains("probes.0.message", "noticed only as the program ended")
}

func TestAnEvaluationThatLoadsAWantedFileDoesNotWait(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("twice.cjs", twiceText+"module.exports = twice;\n")
	project.Write("main.cjs", "let loaded; // @before\nloaded(1);\nmodule.exports = () => require;\n")
	agent := project.MCP()
	agent.Launch(args{"script": "main.cjs"}, project.At("main.cjs", "before"), project.At("twice.cjs", "twice"))
	agent.WantPause("main.cjs", "before")
	agent.Call("step_over", args{})
	agent.WantValue("(loaded = require('./twice.cjs'))(21)", "42")
	agent.Call("resume", args{})
	agent.WantPause("twice.cjs", "twice")
}

func TestASyntaxErrorEndsTheProgramAsItWouldAlone(t *testing.T) {
	debugtest.EveryNode(t, "compiled", func(t *testing.T, project *debugtest.Project) {
		for _, file := range []string{"invalid.cjs", "invalid.mjs"} {
			project.Write(file, twiceText+"let let;\n")
			alone, traced := project.Start("node", file), project.Stepgate("trace", project.Place(file, "twice"), "--", "node", file)
			if traced.WantExit(alone.Wait()); traced.Stderr() != alone.Stderr() {
				t.Errorf("%s prints alone:\n%s\nand under stepgate:\n%s", file, alone.Stderr(), traced.Stderr())
			}
		}
	})
}

func TestACommandThatKeepsPrintingOutlastsTheDefaultTime(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("twice.cjs", twiceText)
	project.Write("main.cjs", "const ticks = setInterval(() => console.log('working'), 100);\nsetTimeout(() => (clearInterval(ticks), require('./twice.cjs')), 11000);\n")
	project.MCP().Call("trace", args{"command": "node", "args": []string{"main.cjs"}, "probes": []args{project.At("twice.cjs", "twice")}}).
		Want("ended", "exit").Want("probes.0.hits", 1)
}
