// Package places_test checks that a line is watched where it was meant, and
// that what an answer says about a line without hits is true.
package places_test

import (
	"encoding/json"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

func raw(text string) json.RawMessage { return json.RawMessage(text) }

func running(script string, probes ...args) args {
	return args{"command": "node", "args": []string{script}, "probes": probes, "timeout_ms": 45_000}
}

func wantWithout(t *testing.T, text string, claims ...string) {
	t.Helper()
	for _, claim := range claims {
		if strings.Contains(text, claim) {
			t.Errorf("%q is claimed in: %s", claim, text)
		}
	}
}

func wantWith(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %s", part, text)
		}
	}
}

// eachBuild runs a test on main.js as it is written, and bundled and minified.
func eachBuild(t *testing.T, source string, test func(t *testing.T, project *debugtest.Project, script string)) {
	t.Helper()
	project := debugtest.NewProject(t)
	project.Write("main.js", source)
	project.Run("esbuild", "main.js", "--bundle", "--platform=node", "--sourcemap", "--minify-identifiers", "--minify-whitespace", "--outfile=out/min.js")
	for name, script := range map[string]string{"plain": "main.js", "minified": "out/min.js"} {
		t.Run(name, func(t *testing.T) { test(t, project.For(t), script) })
	}
}

const chain = `function load(fail) {
  return (fail ? Promise.reject(new Error("nope")) : Promise.resolve(3))
    .then((n) => n * 2) // @then
    .catch((err) => String(err)); // @catch
}
function sum(items) {
  return items.reduce((total, item) => total + item, 0); // @reduce
}
const events = new (require("node:events"))();
let clicks = 0;
events.on("click", () => clicks++); // @handler
events.on("key", (key) => { // @header
  sum([key.length, 2]);
});
globalThis.press = () => events.emit("click");
events.emit("key", "a");
load(false).then(() => load(true)).then(console.log);
if (process.argv[2]) setInterval(() => {}, 1000);
`

func TestLineThatHoldsAFunction(t *testing.T) {
	eachBuild(t, chain, func(t *testing.T, project *debugtest.Project, script string) {
		at := func(marker string, values ...string) args {
			return project.At("main.js", marker).With("values", append([]string{}, values...))
		}
		agent := project.MCP()
		agent.Call("trace", running(script, at("catch", "err.message"), at("then").With("when", "n === 3"), at("catch"),
			at("reduce", "items"), at("reduce", "total", "item"), at("header", "key"), at("header"))).
			Want("probes.0.rows", raw(`[[1,"nope"]]`)).WantAbsent("probes.0.message").
			Want("probes.1.rows", raw(`[[1,3]]`)).
			Want("probes.2.hits", 3).Want("probes.2.columns", raw(`["#","fail","err","in"]`)).WantAbsent("probes.2.odd").
			WantContains("probes.2.message", "2 in line 4, 1 in the function at column").
			Want("probes.3.rows", raw(`[[1,[1,2]]]`)).
			Want("probes.4.rows", raw(`[[1,0,1],[2,1,2]]`)).
			Want("probes.5.rows", raw(`[[1,"a"]]`)).WantContains("probes.5.message", "moved to line 13, into the function").
			Want("probes.6.hits", 1)

		// In a program that is running, only the handler is still to run.
		agent.Launch(args{"script": script, "args": []string{"stay"}}, project.At("main.js", "catch").With("condition", "err"))
		agent.WantValue("err.message", `"nope"`)
		agent.Call("resume", nil)
		press := args{"evaluate": "press()"}
		agent.Call("trace", args{"probes": []args{at("handler"), at("handler", "clicks")}, "trigger": press}).
			Want("probes.0.hits", 1).Want("probes.1.rows", raw(`[[1,0]]`))
		agent.Break("main.js", "handler")
		agent.Call("evaluate", args{"expression": "press()"})
		silence := agent.Fail("wait_for_pause", args{"timeout_ms": 1}, "pause_timeout").WantContains("message", "another function at column")
		wantWithout(t, silence.Text, "never ran", "line has not run")
		column := agent.Call("list_breakpoints", nil).Int("1.other_columns.0")
		agent.Call("set_breakpoint", project.At("main.js", "handler").With("column", column))
		agent.Call("evaluate", args{"expression": "setTimeout(press)"})
		agent.WantPause("main.js", "handler")
		agent.WantValue("clicks", "2")
	})
}

func TestLineThatHoldsAFunctionInTheTerminalAndAnEditor(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", chain)
	trace := project.Stepgate("trace", project.Place("main.js", "catch"), "caught {err.message}", "--", "node", "main.js")
	trace.WantExit(0)
	wantWith(t, trace.Stdout(), "caught nope")

	editor := project.DAP()
	editor.Start("launch", args{"type": "node", "cwd": project.Dir, "program": "main.js"}, project.At("main.js", "handler").With("condition", "clicks < 0"))
	editor.WantOutput("main.js:11 did not stop; the line also has code of another function at column")
}

const fees = `const extra = "outer", base = "outer";
function fee(order) {
  if (order) {
    const base = order.size;
    const extra = Object({ cents: base * 2 });
    return extra; // @block
  }
  return [extra, base];
}
function Price({ net }) {
  const gross = net * 2;
  return gross; // @pattern
}
globalThis.kept = [fee({ size: 1 }), fee({ size: 2 }), fee(), Price({ net: 4 })];
`

func TestReturnThatEndsABlock(t *testing.T) {
	eachBuild(t, fees, func(t *testing.T, project *debugtest.Project, script string) {
		// A probe that is compiled in comes before the return, and can read every variable.
		project.Env = append(project.Env, "STEPGATE_NO_COMPILE=1")
		block, agent := project.At("main.js", "block"), project.MCP()
		agent.Call("trace", running(script, block.With("values", []string{"extra.cents", "order.size"}), block.With("when", "extra.cents > 2"),
			block.With("values", []string{"base"}), project.At("main.js", "pattern"))).
			Want("probes.0.rows", raw(`[[1,2,1],[2,4,2]]`)).
			Want("probes.1.rows", raw(`[[1,{"cents":4},{"size":2}]]`)).WantContains("probes.1.message", "base cannot be read").
			WantContains("probes.2.rows.0.1.$threw", "base cannot be read").
			Want("probes.3.rows", raw(`[[1,4,8]]`))
		wantWithout(t, agent.Call("trace", running(script, args{"function": "fee", "lines": true})).Get("probes.0.rows.0").Text, "outer")

		agent.Launch(args{"script": script}, block.With("condition", "extra.cents === 4"), project.At("main.js", "pattern").With("log_message", "{gross}")).
			Want("pause.locals.extra", "{cents: 4}")
		agent.WantValue("extra.cents", "4")
		agent.Call("evaluate", args{"expression": "base"}).WantContains("message", "base cannot be read")
		agent.Call("resume", nil)
		agent.WantEnd(0)
		agent.Call("get_logpoint_hits", nil).Pluck("items", "message").Want("", []string{"8"})
	})
}

func TestPointThatDoesNotStopHidesNoThrow(t *testing.T) {
	debugtest.EachNode(t, "cart", func(_ *testing.T, project *debugtest.Project) {
		project.Write("main.js", `function name(user) {
  return user.name.trim(); // @throws
}
for (let i = 0; i < Number(process.argv[2] ?? 1); i++) name({ name: "a" });
try { name({}); } catch {}
`)
		line, throws := project.At("main.js", "throws"), args{"exceptions": "mine"}
		project.MCP().Call("trace", running("main.js", line.With("when", "false"), throws).With("args", []string{"main.js", "1100"})).
			Want("probes.0.message", "it ran 1101 times, and when was false").Want("probes.1.hits", 1)

		project.Env = append(project.Env, "STEPGATE_NO_COMPILE=1")
		agent := project.MCP()
		agent.Call("trace", running("main.js", line.With("when", "false"), throws)).
			WantContains("probes.0.message", "it ran 2 times").Want("probes.1.hits", 1)
		agent.Call("trace", running("main.js", args{"function": "name", "when": "false"}, throws)).Want("probes.1.hits", 1)

		agent.Launch(args{"script": "main.js"})
		agent.Call("set_breakpoint", line.With("log_message", "{user.name}"))
		agent.Call("set_pause_on_exceptions", args{"state": "all"})
		agent.Call("resume", nil)
		agent.WantPause("main.js", "throws").Want("reason", "exception")
		agent.Call("get_logpoint_hits", nil).Pluck("items", "message").Want("", []string{"a", "undefined"})
		agent.Call("list_breakpoints", nil).WantAbsent("0.warning")
		if project.Node.Major == 20 {
			agent.Call("trace", running("main.js", line.With("when", "false"), throws).With("args", []string{"main.js", "1100"})).
				WantContains("probes.0.message", "a throw in this very statement may be missed")
		}
	})
}

func TestOddRowOfARecursiveFunction(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", `function join(n) { return n === 0 ? "" : n === 1 ? join(0) + 1 : Number(join(n - 1)) + 1; }
function walk(value) { if (value && typeof value === "object") Object.values(value).forEach((one) => walk(one)); }
join(3);
walk({ a: 1, b: "two", c: [null, true] });
`)
	project.MCP().Call("trace", running("main.js", args{"function": "join"}, args{"function": "walk"})).
		Want("probes.0.odd", raw(`[3,1,"1"]`)).WantContains("probes.0.message", "return turns from number to string at hit 3").
		Want("probes.1.hits", 6).WantAbsent("probes.1.odd").WantAbsent("probes.1.message")
}
