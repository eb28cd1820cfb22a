package services_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestAPageAndItsServerAtOnce(t *testing.T) {
	project := debugtest.Fixture(t, "services")
	servePayments(t, project)
	agent := project.MCP()
	agent.LaunchChrome(launchCheckout(t, agent))
	const server, page, money = "node_1", "browser_1", "src/money.ts"
	pay := args{"role": "button", "name": "Pay"}

	set := agent.Break(checkout, "cents").Want("session", server).Want("verified", true)
	agent.WantAt(agent.Call("click", pay).Want("paused_session", server).Get("pause"), checkout, "cents")
	agent.Call("remove_breakpoint", args{"id": set.Str("id")})
	agent.Call("list_breakpoints", nil).Want("", []args{})
	agent.Call("resume", nil)
	debugtest.Eventually(t, "the page has its answer", func() bool {
		return agent.Call("get_network_requests", args{"url_match": "/pay", "status": 200}).Has("items.0")
	})

	requests := agent.Call("get_network_requests", args{"type": "Fetch"}).Want("items.0.session", page).Want("items.1.session", server)
	agent.Call("get_response_body", args{"request_id": requests.Str("items.1.request_id")}).Want("body", declined)
	agent.Call("get_console_logs", nil).Want("items.0.session", server).Find("items", "text", "paying 100").Want("session", page)
	agent.Call("get_console_logs", args{"session": page}).Want("items.0.text", "paying 100").WantAbsent("items.0.session")
	agent.Call("get_timeline", nil).Want("items.0.session", server).Find("items", "session", page)

	agent.Call("get_source", args{"file": "page.ts"}).Want("session", page).WantContains("source", "@pay")
	agent.Call("evaluate", args{"file": checkout, "expression": "served[0]"}).Want("session", server).Want("value", "/")
	agent.Fail("evaluate", args{"file": money, "expression": "1"}, "ambiguous_session")
	agent.Fail("get_source", args{"file": "nowhere.ts"}, "no_source")

	traced := agent.Call("trace", args{"probes": []args{{"requests": true}}, "trigger": args{"click": pay}, "timeout_ms": patientMS}).Get("probes.0").Want("hits", 2)
	traced.Find("rows", "-1", "page").Want("3", 200).Want("5", project.Place("src/page.ts", "pay")).Want("-2", 1)
	traced.Find("rows", "-1", "server").Want("3", 402)

	// Both sides run this file.
	agent.Call("set_breakpoint", project.At(money, "round").With("log_message", "{euros}")).Want("also.0.session", page).Want("also.0.verified", true)
	agent.Call("click", pay).WantAbsent("pause")
	debugtest.Eventually(t, "both sides log", func() bool { return agent.Call("get_logpoint_hits", nil).Is("total", 2) })
	agent.Call("get_logpoint_hits", nil).Want("items.0.session", page).Want("items.0.message", "1").Want("items.1.session", server).Want("items.1.message", "12.5")
}

func TestLaunchTakesInputAndWaitsForAPort(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("echo.cjs", "const text = require('node:fs').readFileSync(0, 'utf8');\nconsole.log(text);\n")
	agent := project.MCP()
	agent.Call("trace", args{"command": "node", "args": []string{"echo.cjs"}, "stdin": "grüße", "probes": []args{{"file": "echo.cjs", "line": 2, "values": []string{"text"}}}}).
		Want("probes.0.rows.0.1", "grüße")

	port, long := debugtest.FreePort(t), strings.Repeat("0123456789", 3000)
	agent.Launch(args{"script": "echo.cjs", "stdin": long, "wait_for_port": port, "wait_for_prot": 1}).Want("listening", false).Want("exit_code", 0).
		WantContains("message", "exited with 0 before it listened on port "+strconv.Itoa(port)).WantContains("warning", `"wait_for_prot"`, `"wait_for_port"`)
	entry := args{"seq": agent.Call("get_console_logs", nil).WantContains("items.0.text", "(+29000 chars)").Int("items.0.seq")}
	agent.Call("get_console_logs", entry).WantContains("items.0.text", "(+15000 chars)")
	agent.Call("get_console_logs", entry.With("max_chars", len(long))).Want("items.0.text", long)
	agent.Fail("get_console_logs", args{"seq": 1 << 30}, "not_found")

	taken, _ := strconv.Atoi(project.Serve(".")[len("http://127.0.0.1:"):])
	agent.Fail("launch_node", args{"script": "echo.cjs", "wait_for_port": taken}, "launch_failed").WantContains("message", "already")
}

func TestSearchSource(t *testing.T) {
	project := debugtest.Fixture(t, "services")
	project.Write(".env", "centsOf=secret\n")
	project.Write("keys.json", `{"centsOf": "secret"}`)
	project.Write("src/windows.ts", "\ufeffconst first = 1;\r\n")
	const money = "src/money.ts"
	agent := project.MCP("--mode", "read-only")
	agent.Call("search_source", args{"query": "function centsOf("}).Want("matches", []args{{"file": money, "line": 1, "text": "export function centsOf(euros: number): number {"}})
	agent.Call("search_source", args{"query": "secret"}).Want("total", 0)
	agent.Call("search_source", args{"query": `^const first = \d;$`, "regex": true, "glob": "*.ts"}).Want("matches.0.file", "src/windows.ts")
	agent.Call("search_source", args{"query": "centsOf", "glob": "src", "limit": 1, "offset": 1}).Want("total", 5).Want("matches.0.line", project.Line(checkout, "cents")).WantContains("note", "offset=2")
	agent.Call("search_source", args{"query": "x", "glob": "lib/*"}).WantContains("note", `"lib/*"`)
	agent.Fail("search_source", args{"query": "(", "regex": true}, "invalid_arg")

	// A source that only a loaded map has.
	project.Run(project.Path("../node_modules/.bin/esbuild"), "src/checkout.ts", "--bundle", "--platform=node", "--sourcemap", "--outfile=bundle/main.cjs")
	if err := os.RemoveAll(project.Path("src")); err != nil {
		t.Fatal(err)
	}
	server := project.Start("node", "--inspect=0", "bundle/main.cjs")
	_, port := server.Inspector()
	server.WaitOutput("(listening on http)")
	agent.Call("attach_node", args{"port": port})
	found := agent.Call("search_source", args{"query": "@round"}).Want("total", 1).Want("matches.0.line", 2)
	agent.Call("get_source", args{"file": found.Str("matches.0.file")}).WantContains("source", "@round")
}

func TestABreakpointInEverySessionKeepsOutOfAProtectedPage(t *testing.T) {
	project := debugtest.Fixture(t, "services")
	agent := project.MCP("--protected-targets", "*/private.html")
	project.Write("private.html", `<script type="module" src="/dist/money.js"></script>`)
	launchCheckout(t, agent)
	// A browser's first page may redirect there, as it does to sign in.
	entrance := httptest.NewServer(http.RedirectHandler(project.Serve(".")+"/private.html", http.StatusFound))
	defer entrance.Close()
	agent.LaunchChrome(entrance.URL)
	agent.Break("src/money.ts", "round").Want("session", "node_1").Want("also.0.session", "browser_1").WantContains("also.0.error", "protected").WantAbsent("also.0.id")
	agent.Call("list_breakpoints", nil).Pluck("", "session").Want("", []string{"node_1"})
}
