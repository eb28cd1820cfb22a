// Package platform_test checks what differs between operating systems: paths, command
// lines, pipes and processes. It runs on each of them, and `make test-windows` runs it under wine.
package platform_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// underWine marks the checks that wine 8 cannot make. Each says why.
var underWine = os.Getenv("STEPGATE_TEST_WINE") != ""

const price = `export function total(prices: number[]): number {
  let sum = 0; // @first
  for (const price of prices) sum += price;
  return sum; // @return
}
const due: number = total([20, 22]); // @call
console.log('due', due); // @print
`

// newProject lies in a folder whose name has to be quoted and escaped.
func newProject(t *testing.T) *debugtest.Project {
	project := debugtest.NewProject(t)
	project.Dir = filepath.Join(project.Dir, "My Shöp (1)")
	project.Write("package.json", `{"scripts": {"start": "node main.js"}}`)
	return project
}

// compile makes dist/price.js of src/price.ts, which has Windows' line ends.
func compile(project *debugtest.Project) {
	project.Write("src/price.ts", strings.ReplaceAll(price, "\n", "\r\n"))
	tsc := filepath.Join(debugtest.Root(), "testdata", "node_modules", "typescript", "bin", "tsc")
	project.Run("node", tsc, "--noCheck", "--lib", "es5", "--target", "es2022", "--module", "commonjs", "--sourceMap", "--outDir", "dist", "src/price.ts")
}

// respelled returns another name for a path: with the lower-case drive that VS Code sends, and in
// other letter case where the system ignores that.
func respelled(path string) string {
	if runtime.GOOS == "linux" {
		return path
	}
	drive := filepath.VolumeName(path)
	return strings.ToLower(drive) + strings.Replace(path[len(drive):], "My Sh", "my sh", 1)
}

func TestTypeScriptByAnotherSpellingOfItsPath(t *testing.T) {
	project := newProject(t)
	compile(project)
	source, dir := respelled(project.Path("src/price.ts")), respelled(project.Dir)
	at := func(marker string) args { return args{"file": source, "line": project.Line("src/price.ts", marker)} }

	t.Run("an editor launches and steps", func(t *testing.T) {
		editor := project.For(t).DAP()
		editor.Start("launch", args{"program": source, "cwd": dir}, at("call"))
		editor.WantPause(source, "call")
		editor.WantValue("require('node:path').basename(__filename)", `"price.js"`)
		editor.Move("stepIn")
		editor.WantPause(source, "first")
		editor.WantValue("prices.length", "2")
		editor.Move("stepOut")
		editor.Event("stopped")
		editor.Move("continue")
		editor.Event("terminated")
		if console := editor.Console(); strings.Count(console, "due 42") != 1 || strings.Contains(console, "Debugger") {
			t.Errorf("the console shows %q", console)
		}
	})
	t.Run("trace", func(t *testing.T) {
		trace := project.For(t).Stepgate("trace", project.Place(source, "return"), "sum={sum}", "--", "node", respelled(project.Path("dist/price.js")))
		trace.WantExit(0)
		if !strings.Contains(trace.Stdout(), "price.ts:4  sum=42") || strings.Contains(trace.Stderr(), "Debugger") {
			t.Errorf("it printed %q and %q", trace.Stdout(), trace.Stderr())
		}
	})
	t.Run("record", func(t *testing.T) {
		agent := project.For(t).MCP()
		agent.Call("record", args{"command": "node", "args": []string{respelled(project.Path("dist/price.js"))}, "cwd": dir})
		agent.Call("recall", project.At("src/price.ts", "return").With("ask", "line").With("values", []string{"sum"})).Want("rows.0.1", 42)
		agent.Call("recall", at("print").With("ask", "origin").With("name", "due")).Want("value", "42").Want("steps.2.at", project.Place("src/price.ts", "return"))
	})
}
