// Package dap_test drives the real binary as editors do. The test driver holds
// every message to the protocol's rules.
package dap_test

import (
	"fmt"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

const (
	tour  = "src/tour.ts"
	ticks = "src/ticks.ts"
)

func chromeConfig(t *testing.T, p *debugtest.Project) args {
	return args{
		"type": "pwa-chrome", "url": p.Serve(".") + "/", "webRoot": p.Dir,
		"runtimeExecutable": debugtest.Chromium(t), "runtimeArgs": append(debugtest.ChromiumFlags(), "--headless"),
	}
}

// TestTour takes one run of one program through everything that an editor can do at a pause.
func TestTour(t *testing.T) {
	run := func(t *testing.T, p *debugtest.Project, config args) *debugtest.Editor {
		e := p.DAP()
		e.Start("launch", config, p.At(tour, "inspect"))
		e.WantPause(tour, "inspect").Want("stackFrames.0.name", "inspect").Want("stackFrames.1.name", "main")
		for _, stage := range []func(*testing.T, *debugtest.Project, *debugtest.Editor){
			consoleOutput, values, bigValues, evaluations, assignments, sources, breakpointKinds, frames, exceptions,
		} {
			stage(t, p, e)
		}
		e.Move("continue")
		e.WantOutput("the end").Want("category", "stderr")
		return e
	}
	debugtest.EachNode(t, "editor", func(t *testing.T, p *debugtest.Project) {
		e := run(t, p, args{"type": "pwa-node", "program": p.Path("dist/tour.js")})
		e.Event("exited").Want("exitCode", 1)
		e.Event("terminated")
		for _, text := range []string{"point is", "count is", "Uncaught SyntaxError: the end"} {
			if strings.Count(e.Console(), text) != 1 {
				t.Errorf("want %q once in:\n%s", text, e.Console())
			}
		}
		e.Call("threads", nil).Want("threads", []any{})
	})
	t.Run("chrome", func(t *testing.T) {
		p := debugtest.Fixture(t, "editor")
		e := run(t, p, chromeConfig(t, p))
		e.Call("restart", nil)
		e.Break(tour, p.At(tour, "inspect"))
		p.Write("free.html", "<script>debugger; console.log('went on')</script>")
		e.Call("restart", args{"arguments": chromeConfig(t, p).With("url", p.Serve(".")+"/free.html").With("noDebug", true)})
		e.WantOutput("went on")
		e.Call("terminate", nil)
		e.Event("terminated")
	})
}

func consoleOutput(t *testing.T, p *debugtest.Project, e *debugtest.Editor) {
	logged := e.WantOutput("point is").Want("category", "stdout")
	if p.Node.CapturesStacks() {
		logged.Want("source.path", p.Path(tour)).Want("line", p.Line(tour, "log"))
	}
	e.Expand(e.Expand(logged).Get("0")).Find("", "name", "y").Want("value", "2")

	e.Evaluate(`console.group("grouped"), console.count("counted"), console.assert(false, "asserted"), console.trace("traced"), console.table(["tabled"]), console.log("done")`)
	e.WantOutput("done")
	for _, text := range []string{"grouped", "counted", "asserted", "traced", "tabled"} {
		if strings.Count(e.Console(), text) != 1 {
			t.Errorf("want %q once in:\n%s", text, e.Console())
		}
	}

	// VS Code drops the text of an event that leads to more than one variable.
	e.Evaluate(`console.log("first", point, "then", [7])`)
	bundle := e.Expand(e.WantOutput("then")).WantAbsent("1")
	e.Expand(e.Expand(bundle.Get("0")).Get("1")).Want("0.value", "7")
}

func values(t *testing.T, _ *debugtest.Project, e *debugtest.Editor) {
	locals := e.Expand(e.Scope("Local"))
	locals.Find("", "name", "count").Want("value", "1").Want("variablesReference", 0)
	e.Expand(locals.Find("", "name", "point")).Find("", "name", "x").Want("evaluateName", "point.x")
	e.Scope("Global").Want("expensive", true)
	// This client has not said that it takes types.
	locals.Find("", "name", "point").WantAbsent("type")
	odd := e.Expand(e.Evaluate(`{ plain: 1, "#a": 2, "007": 3, "\x07\u{e0001}": 4, 5: 5 }`)).List("")
	for _, member := range odd {
		e.WantValue(member.Str("evaluateName"), member.Str("value"))
	}
	if len(odd) != 5 {
		t.Errorf("got %d members", len(odd))
	}
	e.Expand(e.Evaluate("new Set([4])")).Want("0.value", "4").WantAbsent("0.evaluateName")
	// VS Code asks for the named members beside elements only if it is told that there are some.
	match := e.Evaluate(`/b/.exec("ab")`).Want("indexedVariables", 1).Want("namedVariables", 1)
	e.Call("variables", args{"variablesReference": match.Int("variablesReference"), "filter": "named"}).Find("variables", "name", "index").Want("value", "1")

	account := e.Expand(locals.Find("", "name", "account"))
	account.Find("", "name", "#pin").Want("value", "1234")
	getter := account.Find("", "name", "balance").Want("presentationHint.lazy", true)
	e.WantValue("getterRuns", "0")
	e.Expand(getter).Want("0.value", "50")
	e.WantValue("getterRuns", "1")
}

func bigValues(_ *testing.T, _ *debugtest.Project, e *debugtest.Editor) {
	page := func(of debugtest.JSON, start int) debugtest.JSON {
		return e.Call("variables", args{"variablesReference": of.Int("variablesReference"), "filter": "indexed", "start": start, "count": 2}).Get("variables")
	}
	many := e.Evaluate("many").Want("indexedVariables", 25_000)
	page(many, 24_000).Pluck("", "value").Want("", []string{"72000", "72003"})
	page(e.Evaluate("table").Want("indexedVariables", 1500), 1499).WantContains("0", "k4497").WantAbsent("1")
	page(e.Evaluate("members").Want("indexedVariables", 1500), 1200).Want("0.value", "3600")

	// This client does not page, and reaches the last member by opening ranges.
	ranges := e.Expand(many)
	ranges.Pluck("", "name").Want("", []string{"[0..9999]", "[10000..19999]", "[20000..24999]", "length"})
	last := e.Expand(ranges.Get("2")).Get("-1").Want("name", "[24900..24999]")
	e.Expand(last).Want("99.name", "24999").Want("99.value", "74997").Want("99.evaluateName", "many[24999]")
	e.Call("setVariable", args{"variablesReference": last.Int("variablesReference"), "name": "24999", "value": "-1"})
	e.WantValue("many.at(-1)", "-1")
	e.Expand(e.Expand(e.Evaluate("table")).Find("", "name", "[1400..1499]")).WantContains("99", "k4497")
	e.Expand(e.Expand(e.Evaluate("wide")).Get("-1")).Want("-1.name", "k4497")
}

func evaluations(_ *testing.T, _ *debugtest.Project, e *debugtest.Editor) {
	in := func(context, expression string) args {
		return args{"expression": expression, "frameId": e.Frame, "context": context}
	}
	e.Call("evaluate", in("hover", "point.y")).Want("result", "2")
	e.Fail("evaluate", in("hover", "account.balance"), "evaluation_threw")
	e.Fail("evaluate", in("hover", "count++"), "evaluation_threw")
	e.WantValue("[count, getterRuns].join()", `"1,1"`)
	e.Fail("evaluate", in("watch", "missing"), "evaluation_threw").Want("message", "ReferenceError: missing is not defined")
	e.Fail("evaluate", in("repl", "missing"), "evaluation_threw").WantContains("message", "ReferenceError", "missing")
	e.Fail("evaluate", in("repl", "throw '{code} {_}'"), "evaluation_threw").WantContains("message", "{code} {_}")
	e.Call("evaluate", in("repl", `"ab".repeat(500)`)).Want("result", `"`+strings.Repeat("ab", 500)+`"`)
	e.Call("evaluate", in("clipboard", "point")).Want("result", `{"x":1,"y":2}`)
	e.Call("evaluate", args{"expression": "typeof point", "context": "repl"}).Want("result", `"undefined"`)

	complete := func(text string) debugtest.JSON {
		return e.Call("completions", args{"frameId": e.Frame, "text": text, "column": len(text) + 1}).Pluck("targets", "label")
	}
	complete("1 + acco").Want("", []string{"account"})
	complete("account.").WantContains("", `"owner"`, `"balance"`, `"deposit"`)
	complete("Math.fl").Want("", []string{"floor"})
	complete("[...acco").Want("", []string{"account"})
	complete("Object(point).cou").Want("", []string{})
	complete("account.balance.to")
	e.WantValue("getterRuns", "1")
}

func assignments(_ *testing.T, p *debugtest.Project, e *debugtest.Editor) {
	set := func(parent debugtest.JSON, name, value string) args {
		return args{"variablesReference": parent.Int("variablesReference"), "name": name, "value": value}
	}
	local := e.Scope("Local")
	e.Call("setVariable", set(local, "count", "point.y * 10")).Want("value", "20")
	e.Expand(local).Find("", "name", "count").Want("value", "20")
	e.Fail("setVariable", set(local, "count", "1 +"), "evaluation_threw")
	e.Call("setVariable", set(e.Evaluate("account"), "#pin", "7")).Want("value", "7")
	e.Call("evaluate", args{"frameId": e.Frame, "expression": "count += 4", "context": "repl"})
	e.Expand(local).Find("", "name", "count").Want("value", "24")
	e.Call("setExpression", args{"frameId": e.Frame, "expression": "count", "value": "count + 6"}).Want("value", "30")
	e.Call("setExpression", args{"frameId": e.Frame, "expression": "point.x", "value": "5"}).Want("value", "5")
	e.Call("setExpression", args{"frameId": e.Frame, "expression": "getterRuns", "value": "9"})
	e.Expand(e.Scope("Module")).Find("", "name", "getterRuns").Want("value", "9")

	e.Move("next")
	e.WantPause(tour, "warn")
	e.WantValue("count", "35")
	e.Fail("variables", set(local, "", ""), "stale_handle")
}

func sources(t *testing.T, p *debugtest.Project, e *debugtest.Editor) {
	e.Call("evaluate", args{"expression": "(0, eval)('globalThis.made = () => 1\\n//# sourceURL=made.js')", "frameId": e.Frame})
	loaded := e.Call("loadedSources", nil)
	loaded.Find("sources", "path", p.Path(tour)).WantAbsent("sourceReference")
	made := loaded.Find("sources", "name", "made.js")
	e.Call("source", args{"sourceReference": made.Int("sourceReference")}).WantContains("content", "globalThis.made")
	e.Fail("source", args{"sourceReference": 9999}, "no_source")

	// A source is the same by its path, whatever reference an earlier session left with the editor.
	e.Call("setBreakpoints", args{"source": args{"path": made.Str("path"), "sourceReference": 9999}, "breakpoints": []args{{"line": 1, "column": 25}}}).
		Want("breakpoints.0.verified", true).Want("breakpoints.0.source.name", "made.js")
	e.Call("setBreakpoints", args{"source": args{"path": made.Str("path"), "sourceReference": made.Int("sourceReference")}, "breakpoints": []args{}})

	// Should that breakpoint be left, this call would show as a stop out of turn.
	e.Evaluate("queueMicrotask(made), (0, eval)('globalThis.later = () => 1\\n//# sourceURL=virtual:later')")
	e.Move("next")
	e.Event("stopped")
	debugtest.Eventually(t, "the new script is announced", func() bool {
		return e.Event("loadedSource").Want("reason", "new").Is("source.path", "virtual:later")
	})
	e.Call("source", args{"source": args{"path": "virtual:later"}, "sourceReference": 0}).Want("mimeType", "text/javascript")
}

func breakpointKinds(t *testing.T, p *debugtest.Project, e *debugtest.Editor) {
	line := p.Line(tour, "columns")
	callback := strings.Index(strings.Split(p.Read(tour), "\n")[line-1], "n + 10")
	column := e.Call("breakpointLocations", args{"source": args{"path": p.Path(tour)}, "line": line, "column": callback + 1}).
		Want("breakpoints.0.line", line).Int("breakpoints.0.column")
	if column <= callback || column > callback+len("n + 10") {
		t.Fatalf("column %d is not in the callback", column)
	}

	loop := p.At(tour, "loop")
	set := e.Break(tour,
		loop.With("hitCondition", "3"), loop.With("logMessage", "pass {i}"), loop.With("condition", "i === 4"),
		args{"line": line, "column": column, "condition": "n === 2"}, loop.With("condition", "i ==="), loop.With("hitCondition", "often"))
	set.Pluck("", "verified").Want("", []bool{true, true, true, true, false, false})
	set.Want("3.column", column).Want("4.reason", "failed").Want("5.reason", "failed")
	for _, stop := range []struct {
		marker, expression, value string
		breakpoint                int
	}{{"loop", "i", "2", 0}, {"loop", "i", "4", 2}, {"columns", "n", "2", 3}} {
		e.Move("continue")
		e.WantPause(tour, stop.marker)
		e.WantValue(stop.expression, stop.value)
		e.Events("stopped").Want("-1.hitBreakpointIds", []int{set.Int(fmt.Sprint(stop.breakpoint, ".id"))})
	}
	if warning := e.WantOutput("count is 35").Want("category", "stderr"); p.Node.CapturesStacks() {
		warning.Want("line", p.Line(tour, "warn"))
	}
	e.WantOutput("pass 4").Want("source.path", p.Path(tour)).Want("line", loop["line"])
	if got := strings.Count(e.Console(), "pass "); got != 5 {
		t.Errorf("the logpoint logged %d times, want 5", got)
	}
	e.Break(tour)
}

func frames(_ *testing.T, p *debugtest.Project, e *debugtest.Editor) {
	e.Call("setFunctionBreakpoints", args{"breakpoints": []args{{"name": "double"}, {"name": "Account.deposit", "condition": "amount === 5"}, {"name": "absent"}, {"name": ""}}}).
		Want("breakpoints.3.reason", "failed").Pluck("breakpoints", "verified").Want("", []bool{true, true, false, false})
	e.Move("continue")
	e.WantPause(tour, "double").Want("stackFrames.0.canRestart", true)
	e.Events("stopped").Want("-1.reason", "function breakpoint")
	e.Call("stackTrace", args{"threadId": e.Thread, "startFrame": 1, "levels": 1}).Pluck("stackFrames", "name").Want("", []string{"main"})

	e.Call("setFunctionBreakpoints", args{"breakpoints": []args{{"name": "Account.deposit", "condition": "amount === 5"}}})
	e.Move("next")
	e.Frame = e.Call("stackTrace", args{"threadId": e.Event("stopped").Want("reason", "step").Int("threadId")}).Int("stackFrames.0.id")
	e.Call("restartFrame", args{"frameId": e.Frame})
	e.WantPause(tour, "double")
	e.Move("stepOut")
	e.Frame = e.Call("stackTrace", args{"threadId": e.Event("stopped").Int("threadId")}).Want("stackFrames.0.name", "main").Int("stackFrames.0.id")
	e.Expand(e.Scope("Local")).Find("", "name", "Return value").Want("value", "42")
	e.Move("continue")
	e.WantPause(tour, "deposit")
	e.Expand(e.Expand(e.Scope("Local")).Find("", "name", "this")).Find("", "name", "#pin")
}

func exceptions(t *testing.T, p *debugtest.Project, e *debugtest.Editor) {
	e.Fail("exceptionInfo", args{"threadId": e.Thread}, "not_found")
	e.Call("setExceptionBreakpoints", args{"filters": []string{"uncaught"}, "filterOptions": []args{
		{"filterId": "all", "condition": "error instanceof TypeError"}, {"filterId": "all", "condition": "error."},
	}}).Pluck("breakpoints", "verified").Want("", []bool{true, true, false})
	e.Move("continue")
	e.WantPause(tour, "throw")
	info := e.Call("exceptionInfo", args{"threadId": e.Thread})
	info.Want("exceptionId", "TypeError").Want("breakMode", "always").
		Want("details.message", "wrong kind").WantContains("details.stackTrace", "tour.ts")
	if stack := info.Str("details.stackTrace"); strings.Contains(stack, "wrong kind") {
		t.Errorf("the stack repeats the description: %s", stack)
	}
	e.Expand(e.Scope("Local")).Find("", "name", "Exception").WantContains("value", "wrong kind")

	e.Move("continue")
	stack := e.WantPause(tour, "debugger")
	e.Events("stopped").Want("-1.reason", "debugger statement").Want("-1.description", "Paused on debugger statement")
	if p.Node.CapturesStacks() {
		stack.Find("stackFrames", "presentationHint", "label")
		awaiting := stack.Find("stackFrames", "name", "main").Want("line", p.Line(tour, "await"))
		e.Call("scopes", args{"frameId": awaiting.Int("id")}).Want("scopes", []any{})
	}

	e.Move("continue")
	e.WantPause(tour, "uncaught")
	e.Events("stopped").Want("-1.reason", "exception").WantContains("-1.text", "the end")
	e.Call("exceptionInfo", args{"threadId": e.Thread}).Want("breakMode", "unhandled")
}
