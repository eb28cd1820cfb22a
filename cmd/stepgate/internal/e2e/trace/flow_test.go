package trace_test

import (
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// signUp starts a server with a form. Submitting it asks a worker and the server, and then loads a page with a slow script.
func signUp(t *testing.T) (*debugtest.Project, server) {
	t.Helper()
	debugtest.Chromium(t)
	project := debugtest.Fixture(t, "signup")
	return project, serve(project, "")
}

func TestJobWhatHappensWhenTheFormIsSubmitted(t *testing.T) {
	project, live := signUp(t)
	agent := project.MCP()
	agent.Call("attach_node", args{"pid": live.PID})
	agent.LaunchChrome(live.url + "/start")
	value := func(file, marker, expression string) args {
		return project.At(file, marker).With("values", []string{expression})
	}
	open, fill := args{"navigate": args{"url": live.url}}, args{"fill": args{"label": "Name", "value": " Ann "}}
	flow := func(steps ...args) args {
		return args{"timeout_ms": patientMS, "trigger": args{"steps": steps}, "probes": []args{
			value("form.js", "answered", "status"), value("server.js", "save", "order"), value("tidy.js", "tidy", "data"), value("form.js", "submit", "name"),
		}}
	}

	answer := agent.Call("trace", flow(open, fill, args{"click": args{"role": "button", "name": "Sign up"}},
		args{"wait_for": args{"text": "Welcome"}}, args{"evaluate": "document.readyState + window.welcomed"}))
	answer.Want("ended", "settled").Want("trigger.steps", 5).Want("trigger.value", `"completetrue"`).WantContains("trigger.requests", "POST /users 201").
		Want("probes.3.rows", raw(`[[1," Ann ",1,"page"]]`)).Want("probes.2.rows", raw(`[[1," Ann ",2,"worker"]]`)).
		Want("probes.1.rows", raw(`[[1,{"name":"Ann"},3,"server"]]`)).Want("probes.0.rows", raw(`[[1,201,4,"page"]]`)).
		Want("probes.0.columns", raw(`["#","status","order","side"]`)).Want("probes.1.columns", raw(`["#","order","#order","side"]`))
	if len(answer.Text) > 4096 {
		t.Errorf("the answer has %d bytes", len(answer.Text))
	}

	t.Run("a step that fails is named, and the rows are kept", func(t *testing.T) {
		post := args{"http": args{"url": live.url + "/users", "body": args{"name": "Bo"}}}
		agent.For(t).Call("trace", flow(post, args{"wait_for": args{"text": "Goodbye", "timeout_ms": "50", "stat": "visible"}}, post)).
			Want("trigger.steps", 1).Want("trigger.status", 201).WantContains("trigger.error", "step 2 (wait_for): ", "Goodbye").
			Want("probes.1.rows", raw(`[[1,{"name":"Bo"},"server"]]`)).WantContains("warning", "trigger.steps[1].wait_for.stat")
	})

	t.Run("a flow that cannot work does nothing", func(t *testing.T) {
		agent := agent.For(t)
		agent.Fail("trace", flow(open, args{"resume": args{}}), "invalid_arg").WantContains("message", "step 2 (resume)", "select_option")
		agent.Fail("trace", flow(open.With("reload", args{})), "invalid_arg").WantContains("message", "step 1 needs exactly one")
		agent.Fail("trace", flow(open).With("session", "node_1"), "unsupported_target").WantContains("message", "step 1 (navigate)")
		agent.Call("get_url", args{}).Want("url", live.url+"/welcome")
	})

	t.Run("a dialog is for the next step, also in a profile", func(t *testing.T) {
		steps := []args{open, {"click": args{"text": "Leave"}}, {"handle_dialog": args{"accept": true}}, {"evaluate": "document.title"}}
		agent.For(t).Call("profile", args{"kind": "cpu", "trigger": args{"steps": steps}}).Want("trigger.steps", 4).Want("trigger.value", `"left"`)
	})

	t.Run("in a terminal", func(t *testing.T) {
		traced := project.For(t).Stepgate("trace", project.Place("tidy.js", "tidy"), "{data}", project.Place("form.js", "answered"), "{status}", "--url", live.url, "--headless",
			"--step", `{"fill":{"label":"Name","value":"Cy"}}`, "--step", `{"click":{"text":"Sign up"}}`, "--step", `{"wait_for":{"text":"Welcome"}}`)
		traced.WantExit(0)
		wantText(t, squeezed(traced.Stdout()), `# data order side 1 "Cy" 1 worker`, "1 201 2 page", "trigger: 3 steps done POST /users 201")
	})
}

func TestAStepIsHeldToTheTargetRules(t *testing.T) {
	project, live := signUp(t)
	elsewhere := strings.Replace(live.url, "127.0.0.1", "localhost", 1)
	project.MCP("--target-allowlist", live.url).Call("trace", args{
		"url": live.url, "probes": []args{{"exceptions": "mine"}}, "timeout_ms": patientMS,
		"trigger": args{"steps": []args{{"fill": args{"label": "Name", "value": "Ann"}}, {"navigate": args{"url": elsewhere}}}},
	}).Want("trigger.steps", 1).WantContains("trigger.error", "step 2 (navigate)", "allow")
}
