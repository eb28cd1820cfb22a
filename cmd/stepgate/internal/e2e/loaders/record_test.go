// Package loaders_test checks what Deno and Bun run in place of a program's texts: recordings and compiled probes.
package loaders_test

import (
	"regexp"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// programs has the command that runs main.ts in each runtime.
var programs = map[string]string{"deno": "deno run --allow-read main.ts", "bun": "bun main.ts"}

func open(t *testing.T, runtime string) (project *debugtest.Project, executable string) {
	t.Helper()
	t.Parallel()
	project = debugtest.Fixture(t, "loaders")
	project.Env = append(project.Env, "NO_COLOR=1")
	return project, project.Install(runtime)
}

func command(line string) args {
	words := strings.Fields(line)
	return args{"command": words[0], "args": words[1:]}
}

var denoFrames = regexp.MustCompile(`(?m)^ +at .*\(ext:core/.*\n`)

// wantSameOutput runs a command alone and under stepgate, whose own output must come last.
// main.ts prints stacks, a function's text and a message that quotes code, and ends with an uncaught error.
func wantSameOutput(t *testing.T, project *debugtest.Project, executable, line string, stepgate ...string) (stdout string) {
	t.Helper()
	words := strings.Fields(line)
	alone, watched := project.Start(executable, words[1:]...), project.Stepgate(append(append(stepgate, "--"), words...)...)
	watched.WantExit(alone.Wait())
	for _, pair := range [][2]string{{alone.Stdout(), watched.Stdout()}, {alone.Stderr(), watched.Stderr()}} {
		want, got := denoFrames.ReplaceAllString(pair[0], ""), denoFrames.ReplaceAllString(pair[1], "")
		if !strings.Contains(want, "cart.ts:") || !strings.HasPrefix(got, want) {
			t.Errorf("alone it prints:\n%s\nand under stepgate:\n%s", want, got)
		}
	}
	return watched.Stdout()
}

func TestRecordAProgram(t *testing.T) {
	for runtime, line := range programs {
		t.Run(runtime, func(t *testing.T) {
			project, executable := open(t, runtime)
			wantSameOutput(t, project, executable, line, "record")

			agent := project.MCP()
			agent.Call("record", command(line)).Want("exit_code", 1).WantAbsent("dropped").Want("failures.0.at", project.Place("cart.ts", "label"))
			passes := func(file, marker, value string) debugtest.JSON {
				return agent.Call("recall", project.At(file, marker).With("ask", "line").With("values", []string{value}))
			}
			passes("cart.ts", "add", "sum").Want("rows", [][]int{{1, 0}, {2, 6}})
			passes("legacy.cjs", "triple", "n * factor").Want("rows", [][]int{{1, 6}})
			passes("late.js", "late", "due").Want("rows.-1", []int{500, 506})
			agent.Call("recall", project.At("main.ts", "log").With("ask", "origin").With("name", "due")).Find("steps", "at", project.Place("cart.ts", "add"))
		})
	}
}

func TestRecordDenoTests(t *testing.T) {
	project, _ := open(t, "deno")
	project.Write("deno.json", `{"tasks": {"test": "deno test --no-check cart_test.ts"}}`)
	agent := project.MCP()
	// "by options" fails if a timer of ours is left.
	summary := agent.Call("record", command("deno task test")).Want("exit_code", 1).Want("tests", args{"passed": 5, "failed": 2}).WantContains("output", "4 passed")
	summary.Find("failures", "test", "with steps > bad").Want("at", project.Place("cart_test.ts", "bad")).Want("expected", "11").Want("got", "10")
	for name, price := range map[string]int{"by name": 1, "byFunction": 2, "row 3": 3, "with steps > good": 4} {
		agent.Call("recall", project.At("cart.ts", "add").With("ask", "line").With("values", []string{"item.price"}).With("test", name)).Want("rows.0.1", price)
	}
}

func TestRecordBunTests(t *testing.T) {
	project, _ := open(t, "bun")
	agent := project.MCP()
	summary := agent.Call("record", command("bun test ./cart.test.ts")).Want("exit_code", 1).Want("tests", args{"passed": 3, "failed": 2}).WantContains("output", "3 pass")
	summary.Find("failures", "test", "cart > bad").Want("at", project.Place("cart.test.ts", "bad"))
	summary.Find("failures", "test", "called back").Want("error", "Error: late")
	agent.Call("record", command("bun test --isolate ./cart.test.ts")).WantContains("dropped", "only the first test file")
}

func TestDenoGainsNoPermission(t *testing.T) {
	project, _ := open(t, "deno")
	agent := project.MCP()
	agent.Call("record", command("deno run --allow-read=worker.ts,cart.ts locked.ts")).Want("exit_code", 0).WantContains("output", "42"+strings.Repeat(" prompt", 6))
	agent.Call("recall", project.At("worker.ts", "post").With("ask", "line").With("values", []string{"total"})).Want("rows", [][]int{{1, 42}})
	project.Write("secret.ts", "console.log('was read');")
	project.Write("computed.ts", "await import(['./secret', 'ts'].join('.'));")
	if output := agent.Call("record", command("deno run computed.ts")).Want("exit_code", 1).Str("output"); strings.Contains(output, "was read") {
		t.Errorf("a module was loaded without the permission: %s", output)
	}
}

func TestWhatDenoCannotRewriteIsNamed(t *testing.T) {
	project, _ := open(t, "deno")
	agent := project.MCP()
	project.Write("deno.json", `{"compilerOptions": {"jsx": "react-jsx", "jsxImportSource": "ui"}, "imports": {"ui/jsx-runtime": "./ui.js"}}`)
	project.Write("ui.js", "export const jsx = (tag) => tag;")
	project.Write("bare.tsx", "console.log('made', <hr />);")
	agent.Call("record", command("deno run bare.tsx")).Want("exit_code", 0).WantContains("output", "made hr").WantContains("dropped", "bare.tsx", "export {}")

	project.Write("hooks.ts", `import { registerHooks } from "node:module";
registerHooks({ load(url, context, next) { const loaded = next(url, context); return { ...loaded, source: loaded.source.replace("due += 1", "due += 2") }; } });
await import("./ui.js");
console.log((await (await import("./late.js")).late(0))[0]);`)
	agent.Call("record", command("deno run hooks.ts")).WantContains("output", "1000").WantContains("dropped", "ui.js", "hook of its own")
	agent.Call("recall", project.At("late.js", "late").With("ask", "line").With("values", []string{"due"})).Want("rows.-1", []int{500, 998})

	project.Write("unchecked.ts", "const n: number = 'one';")
	agent.Fail("record", command("deno run --check unchecked.ts"), "launch_failed").WantContains("message", "TS2322")
}

func TestBunsOwnPluginsGoFirst(t *testing.T) {
	project, _ := open(t, "bun")
	project.Write("plugin.ts", `Bun.plugin({ name: "late", setup: (build) => void build.onLoad({ filter: /late\.js$/ }, () => ({ contents: "export const late = () => 'plugged'", loader: "js" })) });`)
	project.MCP().Call("record", command("bun --preload ./plugin.ts main.ts")).WantContains("output", "plugged").WantContains("dropped", "late.js", "plugin")
}

func TestBunRunsEachModuleOnce(t *testing.T) {
	project, _ := open(t, "bun")
	project.Write("old/package.json", `{"type": "commonjs"}`)
	project.Write("old/sloppy.js", "console.log('sloppy', (function () { return this === globalThis; })());")
	project.Write("early.cjs", "exports.ran = console.log('early');\nreturn;")
	project.Write("node_modules/dep/index.js", "exports.ran = console.log('dep');")
	project.Write("barrel.ts", "export { ran } from 'dep';")
	project.Write("text.js", "no code")
	project.Write("once.ts", "import './old/sloppy.js'; import './early.cjs'; import './barrel.ts'; import text from './text.js' with { type: 'text' }; console.log(text);\nfor (let i = 0; i < 900_000; i++) {\n  Math.abs(i); // @many\n}\n")
	agent := project.MCP()
	agent.Call("record", command("bun once.ts")).WantContains("dropped.0", "text.js").WantAbsent("dropped.1").Want("output", "sloppy true\nearly\ndep\nno code")
	// That fills more than one file of reports.
	agent.Call("recall", project.At("once.ts", "many").With("ask", "line").With("values", []string{"i"})).Want("rows.-1.1", 899_999)
}
