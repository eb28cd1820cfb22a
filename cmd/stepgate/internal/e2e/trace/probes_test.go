package trace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

var everyKindOfFunction = []args{
	calls("factorial"), calls("countdown"), calls("double"), calls("Basket.add"), calls("forward"),
	calls("fetchUser").With("lines", true), calls("factorial").With("when", "n === 3"), calls("fetchUser").With("when", "id === 1"),
}

func wantEveryKindOfFunction(project *debugtest.Project, answer debugtest.JSON) {
	line := func(marker string) int { return project.Line("src/calls.ts", marker) }
	answer.Want("probes.0.rows", raw(`[[1,4,24],[2,3,6],[3,2,2],[4,1,1]]`)).
		Want("probes.1.rows", raw(`[[1,3,0],[2,2,0]]`)).
		Want("probes.2.rows", raw(`[[1,1,2],[2,2,4]]`)).
		Want("probes.3.rows", raw(`[[1,"tea",1]]`)).
		Want("probes.4.rows", raw(`[[1,4,5]]`)).
		Want("probes.6.rows", raw(`[[1,3,6]]`)).
		Want("probes.7.rows", raw(`[[1,1,60,{"id":1,"name":"user 1"}]]`)).
		// The three calls overlap, and end in the opposite order.
		Get("probes.5.rows").Want("0.3.id", 1).Want("1.4", "Error: no user -2").Want("2.3.id", 3).
		Want("0.5", []int{line("wait"), line("check"), line("user")}).Want("1.5", []int{line("wait"), line("check")})
}

// placedBy has the project's later traces use breakpoints, if halts is set.
func placedBy(project *debugtest.Project, halts bool) *debugtest.Project {
	if halts {
		project.Env = append(slices.Clip(project.Env), "STEPGATE_NO_COMPILE=1")
	}
	return project
}

func TestEveryKindOfFunction(t *testing.T) {
	eachBuild(t, func(_ *testing.T, project *debugtest.Project, dist string) {
		for _, halts := range []bool{false, true} {
			wantEveryKindOfFunction(project, placedBy(project, halts).MCP().Call("trace", running(dist+"calls.js", everyKindOfFunction...)))
		}
	})
}

func TestProbesInAPage(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")
	debugtest.Chromium(t)
	probes := slices.Concat(everyKindOfFunction, []args{{"writes": "state", "file": "web/page.ts"}, project.At("web/page.ts", "ready").With("values", []string{"state.ready"})})
	answer := project.MCP().Call("trace", args{
		"url": project.Serve("dist/site"), "probes": probes, "trigger": args{"click": args{"text": "Exercise"}}, "settle_ms": 1500, "timeout_ms": patientMS,
	})
	wantEveryKindOfFunction(project, answer)
	answer.Want("ended", "settled").Want("probes.9.rows", raw(`[[1,false]]`)).
		Want("probes.8.rows", []any{[]any{1, "state.ready", false, true, []string{project.Place("web/page.ts", "ready")}}})
}

func TestAProbeSaysWhyItSawNothing(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")
	add := project.At("src/ledger.ts", "add")
	answer := project.MCP().Call("trace", running("dist/cjs/ledger.js",
		add.With("when", "total < 0"), add.With("when", "idx === 1"), project.At("src/orders.ts", "price"),
		args{"file": "src/ledger.ts", "function": "summ"}, args{"writes": "nothing"}, add.With("values", []string{"nope"}).With("when", "entry.id === 0")))
	for i, why := range []string{"200 times, and when was false", "idx is not defined", "never loaded", "It has load, sum", "could not be watched"} {
		answer.Get(fmt.Sprint("probes.", i)).Want("hits", 0).Want("verified", i < 2).WantContains("message", why)
	}
	answer.WantContains("probes.5.rows.0.1.$threw", "nope is not defined")
}

func TestBadTraces(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")
	agent, mine := project.MCP(), args{"exceptions": "mine"}
	good := running("dist/cjs/ledger.js", mine)
	for _, bad := range []struct {
		args       args
		code, says string
	}{
		{args{"probes": []args{mine}}, "no_session", "command"},
		{good.With("pid", 1), "invalid_arg", "at most one"},
		{good.With("probes", []args{{"file": "src/ledger.ts"}}), "invalid_arg", "exactly one of"},
		{good.With("probes", []args{{"file": "src/ledger.ts", "line": 3, "values": []string{"a +"}}}), "invalid_condition", "a +"},
		{good.With("probes", []args{{"file": "src/ledgr.ts", "line": 3}}), "no_mapping", "src/ledger.ts"},
		{good.With("trigger", args{}), "invalid_arg", "exactly one of"},
		{good.With("trigger", args{"click": args{"text": "Go"}}), "unsupported_target", "page"},
		// The name is reserved and never resolves, and is refused before any look-up.
		{good.With("trigger", args{"http": args{"url": "http://stepgate.invalid/"}}), "remote_blocked", "--allow-remote"},
	} {
		agent.Fail("trace", bad.args, bad.code).WantContains("message", bad.says)
	}
}

func TestARequestWaitsForTheCommandsPort(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")
	port := debugtest.FreePort(t)
	order := args{"url": fmt.Sprintf("http://127.0.0.1:%d/orders", port), "body": args{"sku": "tea", "count": 2}, "repeat": 3}
	project.MCP().Call("trace", running("dist/cjs/server.js", args{"function": "priceOrder"}).With("env", args{"PORT": fmt.Sprint(port)}).With("trigger", args{"http": order})).
		Want("ended", "settled").Want("trigger.statuses.200", 3).Want("probes.0.hits", 3).Want("probes.0.rows.2.2.cents", 700)
}

func TestReadingAnExportTooEarlyThrowsAndDoesNotCrash(t *testing.T) {
	debugtest.EachNode(t, "mysteries", func(_ *testing.T, project *debugtest.Project) {
		project.MCP().Call("trace", running("dist/esm/startup.js", args{"file": "src/config.ts", "line": 1, "values": []string{"config.db"}})).
			Want("exit_code", 0).WantContains("probes.0.rows.0.1.$threw", "before initialization")
	})
}

func TestALiveServerIsSpared(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")
	live := serve(project, "dist/cjs/")
	agent := project.MCP()

	t.Run("by a probe that is too hot", func(t *testing.T) {
		// At a probe's cost, the three million passes would take many minutes.
		agent.For(t).Call("trace", args{"pid": live.PID, "probes": []args{project.At("src/server.ts", "spin").With("values", []string{"i"})}, "trigger": live.request("/spin"), "timeout_ms": patientMS}).
			Want("ended", "settled").Want("trigger.body", "4499998500000").WantContains("probes.0.message", "hits in that time were missed")
		live.wantUntouched(t, 10)
	})

	t.Run("by a trigger that never ends", func(t *testing.T) {
		agent.For(t).Call("trace", args{"pid": live.PID, "probes": []args{{"exceptions": "mine"}}, "trigger": args{"evaluate": "for (;;);"}, "timeout_ms": 200}).Want("ended", "timeout")
		live.wantUntouched(t, 10)
	})

	t.Run("by a trace that is cancelled", func(t *testing.T) {
		agent := agent.For(t)
		tracing := agent.Request("tools/call", args{"name": "trace", "_meta": args{"progressToken": "p"}, "arguments": args{
			"pid": live.PID, "probes": []args{{"writes": "config", "file": "src/config.ts", "deep": true}}, "timeout_ms": patientMS,
		}})
		debugtest.Eventually(t, "progress is sent", func() bool { return len(agent.Unasked()) > 0 })
		debugtest.Eventually(t, "the object is watched", func() bool { return debugtest.ParseJSON(t, get(t, live.url+"/self")).Bool("watched") })
		agent.Notify("notifications/cancelled", args{"requestId": tracing.ID})
		debugtest.Eventually(t, "the trace has left", func() bool { return debugtest.ParseJSON(t, get(t, live.url+"/self")).Is("globals", raw(`[]`)) })
		live.wantUntouched(t, 10)
	})

	t.Run("by evaluate with file", func(t *testing.T) {
		agent := agent.For(t)
		agent.Call("attach_node", args{"pid": live.PID})
		in := func(file, expression string) debugtest.JSON {
			return agent.Call("evaluate", args{"file": file, "expression": expression})
		}
		in("config.ts", "config.db.host").Want("value", "localhost")
		in("server.ts", "banner").WantContains("message", "V8 has discarded banner")
		in("server.ts", "visits = 1").WantContains("message", "cannot be assigned")
		agent.Fail("evaluate", args{"file": "ledger.ts", "expression": "1"}, "no_source")
		agent.Call("trace", args{"pid": live.PID, "probes": []args{{"function": "priceOrder"}}, "trigger": args{"file": "orders.ts", "evaluate": `priceOrder({sku: "gin"})`}}).
			WantContains("trigger.error", "TypeError").WantContains("probes.0.rows.0.3", "TypeError")
		agent.Call("close_session", args{})
		live.wantUntouched(t, 10)
	})
}

func TestATraceRunsOnFromItsOwnPauses(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")
	agent := project.MCP()
	agent.Call("launch_node", args{"script": "dist/esm/calls.js"})
	agent.Break("src/calls.ts", "half").Want("id", "bp_1")
	agent.Call("trace", args{"probes": []args{calls("discount")}, "timeout_ms": patientMS}).
		Want("ended", "exit").Want("probes.0.hits", 3).WantContains("note", "was resumed")
}

func TestPlainJavaScriptWithSeveralProbes(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", `const state = { nested: { a: 1 }, list: [1] };
function descend(n) {
  if (n === 0) throw new Error("bottom");
  try { return descend(n - 1); } catch (error) { if (n === 2) return "caught"; throw error; }
}
async function retry(n) { while (true) { await null; if (n-- === 0) return "ok"; } }
descend(2);
retry(2);
state.nested = { a: 2 };
state.nested.a = "3";
Object.create(state).nested = 0;
delete state.list;
try { throw { code: 5 }; } catch {}
debugger;
const path = require("node:path"), cart = { total: 0 };
let count = 0;
[1, "2", 3].forEach((price) => {
  count += path.basename(String(price)).length; cart.total += price;
});
`)
	project.MCP().Call("trace", running("main.js", args{"function": "descend"}, args{"function": "retry"}, args{"writes": "state", "deep": true}, args{"exceptions": "mine"},
		args{"file": "main.js", "line": 18}, args{"file": "main.js", "line": 18, "values": []string{"cart"}}, args{"writes": "count"})).
		Want("probes.4.columns", raw(`["#","price","count","cart"]`)).Want("probes.4.odd.0", 2).
		Want("probes.5.odd", raw(`[3,{"total":"12"}]`)).WantContains("probes.5.message", "cart.total turns from number to string").
		WantContains("probes.6.message", "cannot watch a variable").
		Want("exit_code", 0).
		Want("probes.0.rows", raw(`[[1,2,"caught",null],[2,1,null,"Error: bottom"],[3,0,null,"Error: bottom"]]`)).
		Want("probes.1.rows", raw(`[[1,2,"ok"]]`)).
		Want("probes.2.hits", 2).Want("probes.2.odd", raw(`[2,"state.nested.a",2,"3",["main.js:10"]]`)).Want("probes.2.unseen.0.change", "deleted").
		Want("probes.3.hits", 2).Want("probes.3.rows.1.1", "{code: 5}")
}

func TestTheWidestTraceFitsAnAnswer(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", `const seen = {};
for (const text of ["é".repeat(900), "ü".repeat(900), 7]) {
  for (let i = 0; i < 12; i++) seen[i + "k".repeat(50) + text] = text;
}
`)
	var columns []string
	for i := range 24 {
		columns = append(columns, fmt.Sprintf("[text, %d, %q][0]", i, strings.Repeat("long name ", 10)))
	}
	probes := append(slices.Repeat([]args{{"file": "main.js", "line": 3, "values": columns}}, 12), slices.Repeat([]args{{"writes": "seen"}}, 4)...)
	answer := project.MCP().Call("trace", running("main.js", probes...).With("max_rows", 200))
	if len(answer.Text) > 16<<10 {
		t.Errorf("the answer has %d bytes", len(answer.Text))
	}
	answer.Get("probes.11").Want("hits", 3).Want("odd.1", 7).WantContains("message", "fewer probes or values")
	answer.Want("probes.15.unseen.0.change", "added")
}

func TestReturnsThatV8MakesNoStopFor(t *testing.T) {
	debugtest.EachNode(t, "mysteries", func(_ *testing.T, project *debugtest.Project) {
		project.Write("returns.cjs", `let closed = 0
function find(wanted) {
  for (const n of [1, 2]) {
    if (n === wanted) return { n, text: "};" }
    closed++
  }
  return null
}
function check(n) { try { JSON.parse("{"); } catch {} if (n) throw new Error("bad"); return closed++; }
function guarded(n) { try { return check(n); } finally { closed++; } }
async function take(name) {
  await null;
  try {
    return name + "!";
  } finally {
    closed++;
  }
}
class Lock { constructor(n) { for (const m of [n]) if (m) return; } }
find(1); find(2); find(3); guarded(0); new Lock(1);
try { guarded(1); } catch {}
take("a"); take("b");
`)
		for _, halts := range []bool{false, true} {
			answer := placedBy(project, halts).MCP().Call("trace", running("returns.cjs", args{"function": "find"}, args{"function": "guarded"}, args{"function": "take", "lines": true}, args{"function": "Lock"})).
				Want("probes.0.rows", raw(`[[1,1,{"n":1,"text":"};"}],[2,2,{"n":2,"text":"};"}],[3,3,null]]`)).
				Want("probes.2.rows", raw(`[[1,"a","a!",[12,14,16]],[2,"b","b!",[12,14,16]]]`)).
				Want("probes.3.rows", raw(`[[1,1,{"$undefined":true}]]`))
			if halts {
				answer.Want("probes.1.rows", raw(`[[1,0,{"$unseen":true},null],[2,1,null,"Error: bad"]]`)).WantContains("probes.1.message", "side effects")
			} else {
				answer.Want("probes.1.rows", raw(`[[1,0,3,null],[2,1,null,"Error: bad"]]`)).WantAbsent("probes.1.message")
			}
		}
	})
}

func TestAnEvaluationWaitsUntilTheProgramIsIdle(t *testing.T) {
	debugtest.EachNode(t, "mysteries", func(_ *testing.T, project *debugtest.Project) {
		project.Write("busy.cjs", `let phase = "starting";
Error.stackTraceLimit = 0;
Error.prepareStackTrace = () => "no frames";
function report(n) { return [phase, n, Error.stackTraceLimit, new Error().stack].join(); }
function enter(i) { const kept = i; return () => kept; }
for (const end = Date.now() + 300; Date.now() < end; ) enter(1)();
phase = "idle";
setInterval(() => {}, 1000);
module.exports = { report };
`)
		project.MCP().Call("trace", running("busy.cjs", args{"function": "report"}).With("trigger", args{"evaluate": "report(1)", "file": "busy.cjs"})).
			Want("trigger.value", `"idle,1,0,no frames"`).Want("probes.0.rows", raw(`[[1,1,"idle,1,0,no frames"]]`))
	})
}

func TestAnEvaluationRunsOnceAndIsAwaited(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")
	project.Write("orders.cjs", `function record() { return 1; }
globalThis.record = record;
globalThis.placeOrder = () => record() + total;
globalThis.awaitReceipt = () => new Promise((done) => setTimeout(() => done(record() + 6), 20));
setTimeout(() => { globalThis.late = record; }, 300);
setInterval(() => {}, 1000);
console.error("ready");
`)
	agent := project.MCP()
	for code, want := range map[string]struct{ field, text string }{
		"placeOrder()":            {"error", "total is not defined"},
		"record(); nope()":        {"error", "nope is not defined"},
		"late() + 4":              {"value", "5"},
		"awaitReceipt()":          {"value", "7"},
		"await 0; awaitReceipt()": {"value", "7"},
	} {
		t.Run(code, func(t *testing.T) {
			agent.For(t).Call("trace", running("orders.cjs", args{"function": "record", "file": "orders.cjs"}).With("trigger", args{"evaluate": code})).
				WantContains("trigger."+want.field, want.text).Want("probes.0.hits", 1)
		})
	}

	// Node may serve the calls that read the error out of order, in a few rounds of a hundred.
	live := project.StartNode("orders.cjs")
	live.WaitOutput("ready")
	agent.Call("attach_node", args{"pid": live.PID})
	for range 40 {
		agent.Call("trace", args{"probes": []args{{"function": "record", "file": "orders.cjs"}}, "settle_ms": 0, "timeout_ms": patientMS, "trigger": args{"evaluate": "placeOrder()"}}).
			WantContains("trigger.error", "total is not defined")
	}
}
