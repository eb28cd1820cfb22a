package trace_test

import (
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestACallHasItsFunctionValuesThisAndCaller(t *testing.T) {
	project := debugtest.Fixture(t, "watched")
	at := func(marker string) string { return project.Place("calls.cjs", marker) }
	probe := args{"function": "total", "values": []string{"currency.length"}}
	for _, breakpoints := range []string{"", "1"} {
		project.Env = append(project.Env, "STEPGATE_NO_COMPILE="+breakpoints)
		project.MCP().Call("trace", running("calls.cjs", probe)).Get("probes.0").
			Want("columns", raw(`["#","rate","list","return","currency.length","in","this","caller"]`)).
			Want("rows", [][]any{
				{1, 3, nil, 3, 3, "Cart.total " + at("cart"), args{"$class": "Cart", "items": []string{"tea"}}, at("method")},
				{2, nil, []int{1, 2}, 2, 3, "total " + at("plain"), nil, at("map")},
			})
	}
}

func TestCallsOfBuiltIns(t *testing.T) {
	debugtest.EachNode(t, "watched", func(_ *testing.T, project *debugtest.Project) {
		at := func(marker string) string { return project.Place("calls.cjs", marker) }
		answer := project.MCP().Call("trace", running("calls.cjs",
			args{"function": "fetch"}, args{"function": "setTimeout", "file": "calls.cjs"}, args{"function": "JSON.parse", "when": `arguments[0] === "[4]"`, "values": []string{"arguments[0].length"}},
			args{"function": "localStorage.setItem", "file": "calls.cjs"},
		)).Want("exit_code", 0).Want("output", strings.TrimSpace(project.Run("node", "calls.cjs")))
		answer.Get("probes.0").Want("verified", true).WantContains("rows.0.1", "/price").Want("rows.0.2.method", "POST").Column("caller").Want("", []string{at("fetch")})
		answer.Get("probes.1").Want("rows.0.2", 7).Column("caller").Want("", []string{at("timer")})
		answer.Want("probes.2.rows", [][]any{{1, "[4]", 3, at("parse"), 3}})
		answer.Want("probes.3.verified", false).WantContains("probes.3.message", "cannot be traced")
	})
}

func TestCallsOfBuiltInsInAPageAndALiveServer(t *testing.T) {
	project, live := signUp(t)
	agent := project.MCP()
	agent.Call("attach_node", args{"pid": live.PID})
	agent.LaunchChrome(live.url)
	submit := []args{{"fill": args{"label": "Name", "value": "Ann"}}, {"click": args{"text": "Sign up"}}, {"wait_for": args{"text": "Welcome"}}}
	// The second time, the page is a new one, and the first trace must have left the functions free.
	for _, steps := range [][]args{submit, append([]args{{"navigate": args{"url": live.url}}}, submit...)} {
		answer := agent.Call("trace", args{"probes": []args{{"function": "fetch"}, {"function": "setTimeout"}}, "trigger": args{"steps": steps}, "timeout_ms": patientMS}).WantAbsent("note")
		answer.Get("probes.0").Want("rows.0.1", "/users").Column("caller").Want("", []string{project.Place("form.js", "post")})
		answer.Get("probes.1").Want("rows.0.2", 400).Column("side").Want("", []string{"server"})
	}
}
