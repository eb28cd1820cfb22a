package trace_test

import (
	"encoding/json"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// patientMS outlasts a test runner's start on a loaded machine. No trace here waits it out.
const patientMS = 90_000

func raw(text string) json.RawMessage { return json.RawMessage(text) }

func running(script string, probes ...args) args {
	return args{"command": "node", "args": []string{script}, "probes": probes, "timeout_ms": patientMS}
}

// job gives a test an agent without a session, and holds it to the budget of a job.
func job(t *testing.T, project *debugtest.Project, maxCalls int) *debugtest.Agent {
	t.Helper()
	agent := project.For(t).MCP()
	t.Cleanup(func() {
		if calls, bytes := agent.Cost(); calls > maxCalls || bytes > 4096 {
			t.Errorf("the job took %d calls and %d bytes", calls, bytes)
		}
	})
	return agent
}

// eachBuild runs a test on tsc's ES modules under every Node, and on its CommonJS and a minified bundle under one.
func eachBuild(t *testing.T, test func(t *testing.T, project *debugtest.Project, dist string)) {
	t.Helper()
	debugtest.EachNode(t, "mysteries", func(t *testing.T, project *debugtest.Project) { test(t, project, "dist/esm/") })
	for _, build := range []string{"cjs", "min"} {
		t.Run(build, func(t *testing.T) { test(t, debugtest.Fixture(t, "mysteries"), "dist/"+build+"/") })
	}
}

// server is the fixture's Express server, started without --inspect.
type server struct {
	*debugtest.Process
	url string
}

func serve(project *debugtest.Project, dist string) server {
	process := project.StartNode("--inspect-port=0", dist+"server.js")
	return server{process, "http://127.0.0.1:" + process.WaitOutput(`listening on (\d+)`)}
}

func (s server) request(path string) args { return args{"http": args{"url": s.url + path}} }

// wantUntouched checks that the server runs, with no global of ours and with a plain property in its config.
func (s server) wantUntouched(t *testing.T, poolSize int) {
	t.Helper()
	debugtest.ParseJSON(t, get(t, s.url+"/self")).Want("globals", raw(`[]`)).Want("watched", false).Want("keys", raw(`["size","timeout"]`)).
		Want("size", args{"value": poolSize, "writable": true, "enumerable": true, "configurable": true}).Want("exitListeners", 0)
}

func TestJobWhichPassGoesWrong(t *testing.T) {
	eachBuild(t, func(t *testing.T, project *debugtest.Project, dist string) {
		job(t, project, 1).Call("trace", running(dist+"ledger.js", project.At("src/ledger.ts", "add"))).
			Want("ended", "exit").Want("exit_code", 0).WantContains("output", "total 9527").
			Get("probes.0").Want("hits", 200).Want("omitted", 180).Want("columns", raw(`["#","entry","entries","total"]`)).
			Want("rows.0.3", 0).Want("rows.19.0", 200).
			Want("odd.0", 138).Want("odd.3", "9527").Want("before_odd.1", raw(`{"id":136,"amount":"7"}`)).
			WantContains("message", "total turns from number to string")
	})
}

func TestJobVariableOfALiveServer(t *testing.T) {
	eachBuild(t, func(t *testing.T, project *debugtest.Project, dist string) {
		live := serve(project, dist)
		get(t, live.url+"/visit/ann")
		agent := job(t, project, 2)
		probe := project.At("src/server.ts", "visit").With("values", []string{"visits", "name"})
		agent.Call("trace", args{"pid": live.PID, "probes": []args{probe}, "trigger": live.request("/visit/bo")}).
			Want("ended", "settled").Want("trigger.status", 200).Want("probes.0.rows", raw(`[[1,{"$map":[["ann",1]]},"bo"]]`))
		agent.Call("list_sessions", args{}).Want("sessions", raw(`[]`))
		live.wantUntouched(t, 10)

		t.Run("without a request", func(t *testing.T) {
			agent := job(t, project, 2)
			agent.Call("attach_node", args{"pid": live.PID})
			agent.Call("evaluate", args{"file": "src/server.ts", "expression": "visits"}).Want("preview", `Map(2) {"ann" => 1, "bo" => 1}`)
		})
		debugtest.Eventually(t, "the agent has left", func() bool { return debugtest.ParseJSON(t, get(t, live.url+"/self")).Is("globals", raw(`[]`)) })
	})
}

func TestJobLocalsAtAFailingAssertion(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")
	for runner, arguments := range map[string][]string{"vitest": {"run"}, "jest": {}} {
		t.Run(runner, func(t *testing.T) {
			probes := []args{{"exceptions": "mine"}, {"file": "src/tax.ts", "function": "withTax"}}
			job(t, project, 1).Call("trace", args{"command": runner, "args": arguments, "probes": probes, "timeout_ms": patientMS}).
				Want("exit_code", 1).Want("probes.0.hits", 1).Want("probes.1.rows", raw(`[[1,0,0.15,0],[2,100,0.15,114]]`)).
				Get("probes.0.rows.0").WantContains("1", "114", "115").Want("2", project.Place("test/tax.test.ts", "assert")).
				WantContains("3", ".toBe(expected)").Want("4", raw(`{"basket":{"cents":100,"items":["tea"]},"expected":115,"rate":0.15}`))
		})
	}
}

func TestJobWhoChangesTheConfig(t *testing.T) {
	eachBuild(t, func(t *testing.T, project *debugtest.Project, dist string) {
		job(t, project, 1).Call("trace", running(dist+"startup.js", args{"writes": "config", "file": "src/config.ts", "deep": true})).
			Want("exit_code", 0).Want("output", "timeout 5").Get("probes.0").Want("hits", 3).WantAbsent("unseen").
			WantContains("rows", `"config.features[1]",{"$undefined":true},"metrics"`).Find("rows", "1", "config.db.pool.timeout").Want("2", 5000).Want("3", 5).
			Want("4.0", "tune "+project.Place("src/plugins.ts", "tune")).Want("4.1", "loadPlugins "+project.Place("src/plugins.ts", "call-tune"))

		t.Run("in a live server", func(t *testing.T) {
			live := serve(project, dist)
			job(t, project, 1).Call("trace", args{"pid": live.PID, "probes": []args{{"writes": "config.db.pool.size"}}, "trigger": live.request("/grow")}).
				Want("probes.0.rows", []any{[]any{1, "config.db.pool.size", 10, 11, []string{project.Place("src/server.ts", "grow")}}})
			live.wantUntouched(t, 11)
		})
	})
}

func TestJobClickCausesA500(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")
	live := serve(project, "dist/esm/")
	t.Run("agent", func(t *testing.T) {
		agent := job(t, project, 3)
		agent.Call("attach_node", args{"pid": live.PID})
		agent.LaunchChrome(live.url)
		agent.Call("trace", args{"probes": []args{{"exceptions": "mine"}}, "trigger": args{"click": args{"role": "button", "name": "Order coffee"}}, "max_hits": 2, "settle_ms": patientMS, "timeout_ms": patientMS}).
			Want("ended", "max_hits").Want("trigger.clicked", true).
			Want("probes.0.rows.1.2", project.Place("web/page.ts", "failed")).Want("probes.0.rows.1.4.sku", "coffee").
			Get("probes.0.rows.0").WantContains("1", "TypeError").Want("2", project.Place("src/orders.ts", "price")).
			Want("4", raw(`{"order":{"sku":"coffee","count":2},"price":{"$undefined":true}}`)).Want("5.1", project.Place("src/server.ts", "order"))
	})
	debugtest.Eventually(t, "the agent has left", func() bool { return debugtest.ParseJSON(t, get(t, live.url+"/self")).Is("globals", raw(`[]`)) })
}

func TestJobUnhandledRejection(t *testing.T) {
	eachBuild(t, func(t *testing.T, project *debugtest.Project, dist string) {
		place := func(marker string) string { return project.Place("src/report.ts", marker) }
		stack := []string{"rateOf " + place("throw"), "async convert " + place("convert"), "async buildReport " + place("build"), "async " + place("start")}
		if !project.Node.CapturesStacks() {
			stack = stack[:1]
		}
		// The program also has two rejections that it handles, one of them only after the throw.
		job(t, project, 1).Call("trace", running(dist+"report.js", args{"exceptions": "uncaught"})).
			Want("exit_code", 1).Want("probes.0.hits", 1).Get("probes.0.rows.0").Want("1", "RangeError: no rate for GBP").Want("4.currency", "GBP").
			Want("5", stack)
	})
}

func calls(function string) args { return args{"file": "src/calls.ts", "function": function} }

func TestJobCallsAndTheirLines(t *testing.T) {
	debugtest.EachNode(t, "mysteries", func(t *testing.T, project *debugtest.Project) {
		line := func(marker string) int { return project.Line("src/calls.ts", marker) }
		set := func(marker, name string, value any) []any { return []any{line(marker), args{name: value}} }
		job(t, project, 1).Call("trace", running("dist/cjs/calls.js", calls("discount").With("lines", true))).
			Get("probes.0").Want("columns", raw(`["#","price","code","return","throw","lines"]`)).Want("hits", 3).
			Want("rows.0", []any{1, 80, "HALF", 40, nil, []any{set("rate", "rate", 0), line("if"), set("half", "rate", 0.5), set("reduced", "reduced", 40), line("return")}}).
			Want("rows.1.4", "Error: unknown code FREE").Want("rows.1.5.3", line("unknown")).Want("rows.2.3", 30)
	})
}
