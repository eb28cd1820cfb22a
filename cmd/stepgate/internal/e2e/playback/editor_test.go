// Package playback_test checks recordings as people meet them: in an editor, and in a terminal.
package playback_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// viewer is an editor that has a recording.
type viewer struct {
	*debugtest.Editor
	t       *testing.T
	project *debugtest.Project
	// file is the one that markers are in.
	file string
}

// to makes moves, each given with the marker of the line where it must end, and returns the last stack.
func (v viewer) to(movesAndMarkers ...string) (stack debugtest.JSON) {
	v.t.Helper()
	for i := 0; i < len(movesAndMarkers); i += 2 {
		v.Move(movesAndMarkers[i])
		stack = v.WantPause(v.file, movesAndMarkers[i+1])
	}
	return stack
}

func (v viewer) stop() debugtest.JSON { return v.Events("stopped").Get("-1") }

func (v viewer) at(marker string) args { return v.project.At(v.file, marker) }

func (v viewer) wantConsole(texts ...string) {
	v.t.Helper()
	for _, text := range texts {
		if console := v.Console(); !strings.Contains(console, text) {
			v.t.Errorf("the console lacks %q:\n%s", text, console)
		}
	}
}

const program = `const cart = { total: 0, long: Array(80).fill(1) }; // @first
function add(cart, price) {
  const before = cart.total; // @before
  cart.total = before + price; // @write
  return cart.total; // @return
}
function depth(n) {
  const below = n > 0 ? depth(n - 1) : 0; // @recurse
  return below + 1; // @unwind
}
function careful(text) {
  try {
    return JSON.parse(text); // @parse
  } catch (error) {
    throw new RangeError('bad ' + text); // @throw
  }
}
function never() {
  return 0; // @never
}
for (const price of [3, 5, 7, 9]) { // @loop
  add(cart, price); // @call
}
depth(2); // @depth
try { careful('{'); } catch {}
setTimeout(function late() { // @timer
  console.log('total', cart.total, process.env.WORD); // @last
});
`

func TestStepsInBothDirections(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", "\ufeff"+strings.ReplaceAll(program, "\n", "\r\n"))
	project.Write("other/main.js", program)
	v := viewer{project.DAP(), t, project, "main.js"}
	v.Fail("reverseContinue", args{"threadId": 1}, "unsupported_request").WantContains("message", `"record": true`)
	// This one is set before the adapter knows of any recording.
	early := v.Break("main.js", v.at("write").With("condition", "price > 4")).Int("0.id")
	v.Start("launch", args{"program": "main.js", "record": true, "env": args{"WORD": "kept"}})
	v.WantPause("main.js", "first")
	v.stop().Want("reason", "entry")
	v.Event("capabilities").Want("capabilities.supportsStepBack", true).Want("capabilities.supportsSetVariable", false)
	v.Events("breakpoint").Get("-1.breakpoint").Want("id", early).Want("verified", true)
	v.wantConsole("total 24 kept\n", "exited with code 0")

	v.to("stepBack", "first")
	v.stop().WantContains("description", "start of the recording")
	v.to("next", "loop", "next", "call", "stepIn", "before", "next", "write", "stepBack", "before", "stepBack", "call", "next", "call")
	v.WantValue("price", "5")
	stack := v.to("next", "write").Want("stackFrames.0.name", "add").Want("stackFrames.1.line", project.Line("main.js", "call"))
	v.stop().Want("reason", "breakpoint").Want("hitBreakpointIds", []int{early})
	cart := v.Expand(v.Scope("Local")).Find("", "name", "cart").WantContains("value", "#", "total: 3")
	v.Expand(v.Expand(cart).Find("", "name", "long")).Want("-1.value", "<30 more not kept>")
	v.Call("evaluate", args{"expression": "cart", "frameId": stack.Int("stackFrames.1.id"), "context": "hover"}).Want("result", cart.Str("value"))
	v.WantValue("cart.long[70]", "<not kept>")
	v.Call("completions", args{"text": "cart.to", "column": 8, "frameId": v.Frame}).Pluck("targets", "label").Want("", []string{"total"})
	v.Fail("evaluate", args{"expression": "add(cart, 1)", "frameId": v.Frame}, "invalid_arg").WantContains("message", "runs no code")
	v.Fail("evaluate", args{"expression": "process", "frameId": v.Frame}, "not_found").WantContains("message", "not a recorded variable")
	v.Fail("setVariable", args{"variablesReference": cart.Int("variablesReference"), "name": "total", "value": "1"}, "unsupported_request").WantContains("message", "setVariable", "recording")
	v.to("continue", "write", "continue", "write", "reverseContinue", "write")
	v.WantValue("cart.total + price", "15")
	v.Fail("variables", args{"variablesReference": cart.Int("variablesReference")}, "not_found")
	v.Call("restartFrame", args{"frameId": v.Frame})
	v.WantPause("main.js", "before")

	// A hit count means the same pass from either side.
	v.Break("main.js", v.at("return").With("hitCondition", "2"), v.at("before").With("logMessage", "{price} on {cart.total}"), v.at("never"), v.at("loop").With("condition", "nothing")).
		WantContains("2.message", "never ran").Want("3.verified", false).WantContains("3.message", "nothing is not a recorded variable")
	v.Break("other/main.js", v.at("call")).Want("0.verified", false).WantContains("0.message", "not in the recording")
	v.to("continue", "last").Pluck("stackFrames", "line").Want("", []int{project.Line("main.js", "last"), 0, project.Line("main.js", "timer")})
	v.stop().WantContains("description", "end of the recording")
	v.to("next", "last", "reverseContinue", "return")
	v.WantValue("price", "5")
	v.wantConsole("9 on 15\nstepgate: reached the end", "9 on 15\n7 on 8\n")
	v.to("stepOut", "call")
	v.WantValue("price", "7")

	v.Break("main.js")
	v.Call("setFunctionBreakpoints", args{"breakpoints": []args{{"name": "depth", "condition": "n === 1"}}}).Want("breakpoints.0.verified", true)
	v.to("continue", "recurse", "next", "unwind")
	v.WantValue("n * 10 + below", "11")
	v.Call("setFunctionBreakpoints", args{"breakpoints": []args{}})
	v.Call("setExceptionBreakpoints", args{"filters": []string{"all"}})
	v.to("continue", "parse")
	v.Call("exceptionInfo", args{"threadId": v.Thread}).Want("exceptionId", "SyntaxError").Want("breakMode", "always")
	v.to("continue", "throw")
	v.stop().Want("text", "RangeError: bad {")
	v.to("continue", "last", "reverseContinue", "throw", "reverseContinue", "parse", "reverseContinue", "first")

	// Without record, a restart gives a running program again.
	v.Call("restart", args{"arguments": args{"program": "main.js", "stopOnEntry": true}})
	v.Event("stopped")
	v.Event("capabilities").Want("capabilities.supportsStepBack", false)
	v.Fail("stepBack", args{"threadId": v.Thread}, "unsupported_request")
}

func TestASavedRecordingOpensAtItsFailure(t *testing.T) {
	const test, prices = "test/invoice.test.js", "src/prices.js"
	project := debugtest.Fixture(t, "recorded")
	project.Stepgate("record", "--save", "run.recording", "--", "node", "--test", test).WantExit(1)
	config := args{"recording": "run.recording"}
	project.DAP("--mode", "read-write").Fail("attach", config, "denied")

	v := viewer{project.DAP(), t, project, test}
	v.Fail("attach", args{"recording": "rec_7"}, "not_found")
	v.Fail("attach", args{"recording": "share.js"}, "invalid_arg").WantContains("message", "not a stepgate recording")
	v.Start("attach", config, project.At(prices, "amount"))
	v.WantPause(test, "gross")
	v.stop().Want("reason", "exception").WantContains("description", "adds a whole order").WantContains("text", "47.5")
	v.Call("exceptionInfo", args{"threadId": v.Thread}).Want("breakMode", "unhandled")
	v.WantValue("bill.gross", "NaN")
	v.wantConsole("2 passed, 1 failed", "suspect: lineTotal")

	v.file = prices
	stack := v.to("reverseContinue", "amount", "reverseContinue", "amount")
	v.WantValue("product.price", "undefined")
	stack.Pluck("stackFrames", "name").Want("", []string{"lineTotal", "priceLine", "await", "subtotal", "await", "invoice", "(anonymous)"})
	v.Call("evaluate", args{"expression": "sum", "frameId": stack.Int("stackFrames.3.id")}).Want("result", "4")
	v.to("stepOut", "sum")
	v.WantValue("priced.total", "NaN")

	// The text that ran is served once the file has another, or is gone.
	ran := project.Read(prices)
	project.Write(prices, "\n"+ran)
	source := v.Call("stackTrace", args{"threadId": v.Thread, "levels": 1}).Get("stackFrames.0.source")
	v.Call("source", args{"sourceReference": source.Int("sourceReference")}).Want("content", ran)
	v.Break(prices, args{"line": 13}).WantContains("0.message", "has changed")
	if err := os.Remove(project.Path(prices)); err != nil {
		t.Fatal(err)
	}
	v.Call("loadedSources", nil).Find("sources", "name", "prices.js").Want("sourceReference", source.Int("sourceReference"))
	v.Call("setBreakpoints", args{"source": args{"path": prices, "sourceReference": source.Int("sourceReference")}, "lines": []int{13}}).
		Get("breakpoints.0").Want("verified", true).WantAbsent("message")
	v.Call("disconnect", nil)
	v.Event("terminated")
}

const typescript = `interface Item { price: number }

async function fetchPrice(item: Item): Promise<number> {
  await null; // @wait
  const price: number = item.price; // @price
  return price * 2; // @double
}

async function main(): Promise<void> {
  const item: Item = { price: 4 }; // @item
  const total = await fetchPrice(item); // @await
  throw new Error('total ' + total); // @fail
}

main();
`

// For ES2015 the compiler turns each async function into a generator within a function.
func TestTypeScriptInItsOwnLines(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.ts", typescript)
	for _, target := range []string{"es2022", "es2015"} {
		project.Run("node", "-e", `const { code, map } = require(process.argv[1]).transformSync(fs.readFileSync('main.ts', 'utf8'), { loader: 'ts', target: process.argv[2], sourcemap: true, sourcefile: 'main.ts' });
fs.writeFileSync('main.js', code + '//# sourceMappingURL=main.js.map');
fs.writeFileSync('main.js.map', map);`, filepath.Join(debugtest.Root(), "testdata", "node_modules", "esbuild"), target)
		v := viewer{project.DAP(), t, project, "main.ts"}
		v.Start("launch", args{"program": "main.ts", "record": true})
		v.WantPause("main.ts", "fail")
		v.WantValue("total", "8")
		v.to("stepBack", "fail", "stepBack", "await", "stepBack", "item", "next", "await", "stepIn", "wait", "next", "price", "next", "double").
			Want("stackFrames.0.name", "fetchPrice").Want("stackFrames.1.name", "await").Want("stackFrames.2.name", "main").Want("stackFrames.2.line", project.Line("main.ts", "await"))
		v.WantValue("price", "4")
		v.to("next", "fail")
	}
}

func TestPausingEndsARunThatWouldGoOn(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("worker.js", "const answer = 42; // @answer\nrequire('node:worker_threads').parentPort.postMessage(answer); // @post\n")
	project.Write("main.js", `const { Worker } = require('node:worker_threads'); // @first
setInterval(() => {}, 60000);
new Worker('./worker.js').on('exit', () => setTimeout(console.log, 100, 'pid ' + process.pid));`)
	launch := func() (viewer, int) {
		v := viewer{project.DAP(), t, project, "worker.js"}
		v.Start("launch", args{"program": "main.js", "record": true}, v.at("post"))
		v.WantOutput("pid ")
		return v, v.Event("process").Int("systemProcessId")
	}
	v, _ := launch()
	v.Fail("next", args{"threadId": 1}, "not_paused").WantContains("message", "pause")
	v.Call("pause", args{"threadId": v.Call("threads", nil).Int("threads.0.id")})
	v.WantPause("main.js", "first")
	v.to("continue", "post")
	v.WantValue("answer", "42")
	v.Call("threads", nil).Pluck("threads", "id").Want("", []int{1, 2})
	// The worker had not started at the main thread's first statement, so its next step is its first.
	v.Break("worker.js")
	v.Move("reverseContinue")
	v.WantPause("main.js", "first")
	v.Call("stackTrace", args{"threadId": 2}).Want("stackFrames", []any{})
	v.Call("next", args{"threadId": 2})
	v.WantPause("worker.js", "answer")

	v, pid := launch()
	v.Client.Close()
	debugtest.Eventually(t, "the end of a program whose editor has gone", func() bool { return !debugtest.Alive(pid) })

	v = viewer{project.DAP(), t, project, ""}
	v.Fail("launch", args{"program": "missing.js", "record": true}, "not_found").WantContains("message", "missing.js")
	v.Start("launch", args{"runtimeArgs": []string{"--version"}, "record": true})
	v.Event("terminated")
}

func TestAPageIsRecorded(t *testing.T) {
	debugtest.Chromium(t)
	project := debugtest.NewProject(t)
	project.Write("index.html", `<script src="page.js"></script>`)
	project.Write("page.js", "let count = 1; // @first\ncount += 2;\nsetTimeout(console.log, 100, 'count ' + count); // @last\n")
	v := viewer{project.DAP(), t, project, "page.js"}
	v.Start("launch", args{"url": project.Serve(".") + "/index.html", "runtimeArgs": []string{"--headless"}, "record": true})
	v.WantOutput("count 3")
	v.Call("pause", args{"threadId": 1})
	v.WantPause("page.js", "first")
	v.to("continue", "last")
	v.WantValue("count", "3")
}
