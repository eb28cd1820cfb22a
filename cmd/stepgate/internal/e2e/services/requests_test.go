package services_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestWhatDidTheServerSendAndWhatCameBack(t *testing.T) {
	debugtest.EachNode(t, "services", func(t *testing.T, project *debugtest.Project) {
		payments := servePayments(t, project)
		agent := project.MCP()
		url := launchCheckout(t, agent)
		wantPage(t, url+"/pay", declined)
		// The program's answer may come before its report does.
		agent.WantValue("0", "0")

		answered := question(t, agent)
		listed := agent.Call("get_network_requests", args{"headers": true, "bodies": true})
		answered()
		charge := listed.Get("items.0").Want("method", "POST").Want("url", payments+"/charge?api_key=<redacted>").Want("status", 402).Want("finished", true).
			Want("initiator.file", checkout).Want("initiator.line", project.Line(checkout, "charge")).
			Want("request_headers.authorization", "Bearer <redacted>").Want("response_headers.set-cookie", "sid=<redacted>").
			Want("request_body", `{"cents":1250}`).Want("response_body", declined)
		if strings.Contains(listed.Text, "hunter2") {
			t.Errorf("a secret shows: %s", listed.Text)
		}
		agent.Call("get_request_body", args{"request_id": charge.Str("request_id")}).Want("body", `{"cents":1250}`)
		agent.Call("get_response_body", args{"request_id": charge.Str("request_id")}).Want("body", declined).WantAbsent("note")

		wantPage(t, url+"/audit", fmt.Sprint("200 ", largeBytes))
		wantPage(t, url+"/cut", "socket hang up")
		wantPage(t, url+"/moved", strings.Repeat("€", largeBytes/len("€")))
		agent.Call("evaluate", args{"expression": "void setImmediate(process.exit)"})
		agent.WantEnd(0)

		listed = agent.Call("get_network_requests", nil).WantAbsent("items.0.request_headers").WantAbsent("items.0.request_body").WantAbsent("items.5")
		audit := args{"request_id": listed.Want("items.1.type", "HTTP").Want("items.1.initiator.line", project.Line(checkout, "audit")).Str("items.1.request_id")}
		agent.Call("get_request_body", audit).Want("body", "paid in full")
		agent.Call("get_response_body", audit.With("max_chars", 2)).WantContains("body", "€€…").WantContains("note", fmt.Sprint("of at least ", largeBytes))
		agent.Call("get_response_body", args{"request_id": listed.Want("items.2.failure", "socket hang up").Str("items.2.request_id")}).WantContains("error", "socket hang up")
		listed.Want("items.3.redirected_to", payments+"/large").Want("items.4.status", 200).Want("items.4.initiator.line", project.Line(checkout, "moved"))
	})
}

func TestRecordingRequestsLeavesNothingBehind(t *testing.T) {
	project := debugtest.Fixture(t, "services")
	servePayments(t, project)
	project.Write("marks.cjs", `const channel = require("node:diagnostics_channel").channel("undici:request:create");
process.stdin.on("data", (name) => console.log(name + ":", channel.hasSubscribers, Object.hasOwn(require("node:http").ClientRequest.prototype, "setHeader")));`)
	server := project.StartNode("--require", "./marks.cjs", "dist/checkout.js")
	url := server.WaitOutput(`listening on (\S+)`)
	marks := func(when string) string {
		_, _ = fmt.Fprint(server.Stdin, when)
		return server.WaitOutput(when + `: (.+)\n`)
	}
	for name, leave := range map[string]func(*debugtest.Agent){
		"closed": func(agent *debugtest.Agent) { agent.Call("close_session", nil) },
		"killed": func(agent *debugtest.Agent) { agent.Signal(os.Kill); agent.Wait() },
	} {
		agent := project.MCP()
		agent.Call("attach_node", args{"pid": server.PID})
		wantPage(t, url+"/pay", declined)
		agent.WantValue("0", "0")
		agent.Call("get_network_requests", nil).Want("items.0.status", 402).WantAbsent("items.1")
		if got := marks("before " + name); !strings.HasPrefix(got, "true") {
			t.Fatalf("the test cannot see the recording: %s", got)
		}
		leave(agent)
		agent.Stdin.Close()
		agent.Wait()
		agent.WantNothingLeft()
		if got := marks("after " + name); got != "false false" {
			t.Errorf("stepgate was %s, and left: %s", name, got)
		}
	}
}

func TestRequestsProbe(t *testing.T) {
	project := debugtest.Fixture(t, "services")
	payments, port := servePayments(t, project), debugtest.FreePort(t)
	project.Env = append(project.Env, fmt.Sprint("PORT=", port))
	url := fmt.Sprint("http://127.0.0.1:", port)
	agent := project.MCP()
	answered := question(t, agent)
	traced := agent.Call("trace", args{
		"command": "node", "args": []string{"dist/checkout.js"}, "timeout_ms": patientMS,
		"trigger": args{"steps": []args{{"http": args{"url": url + "/cut"}}, {"http": args{"url": url + "/pay"}}}},
		"probes":  []args{{"requests": true}, project.At("src/money.ts", "round")},
	}).Want("ended", "settled").Want("probes.1.rows.0.-1", 2)
	answered()
	requests := traced.Get("probes.0").Want("verified", true).Want("hits", 2).Want("columns", []string{"#", "method", "url", "status", "ms", "at", "error", "order"})
	requests.Want("rows.0.3", nil).Want("rows.0.5", project.Place(checkout, "audit")).Want("rows.0.6", "socket hang up")
	requests.Want("rows.1.2", payments+"/charge?api_key=<redacted>").Want("rows.1.3", 402).Want("rows.1.5", project.Place(checkout, "charge"))

	process := project.Stepgate("trace", "--requests", "--http", url+"/pay", "--", "node", "dist/checkout.js")
	process.WantExit(0)
	if row := `POST +\S+/charge\S+ +402 +[\d.]+ +` + project.Place(checkout, "charge"); !regexp.MustCompile(row).MatchString(process.Stdout()) {
		t.Errorf("no row matches %s in:\n%s", row, process.Stdout())
	}
}
