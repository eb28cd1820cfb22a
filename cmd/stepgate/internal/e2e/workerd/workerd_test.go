// Package workerd tests a wrangler dev that stepgate launches. One that it attaches to is in the scenarios of e2e/runtimes.
package workerd

import (
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

func TestLaunch(t *testing.T) {
	project := debugtest.Fixture(t, "worker")
	dev, url := project.UseWrangler(0)
	agent := project.MCP()
	agent.Call("launch_node", args{
		"command": "wrangler", "args": dev, "timeout_ms": 1, "breakpoints": []args{project.At("src/index.ts", "load").With("log_message", "rate {rate}")},
	})
	awaitOutput := func(text string) {
		debugtest.Eventually(t, text, func() bool { return strings.Contains(agent.Output().Text, text) })
	}
	stopAndStep := func(due string) {
		t.Helper()
		body := project.Request(url)
		pause := agent.WantPause("src/index.ts", "due").Want("locals.price", "21")
		if strings.Contains(pause.Text, "middleware") {
			t.Errorf("wrangler's own frames are shown: %s", pause.Text)
		}
		agent.WantAt(agent.Call("step_over", nil), "src/index.ts", "return")
		agent.WantValue("due", due)
		agent.Call("resume", nil)
		if got := <-body; got != "due "+due {
			t.Fatalf("the Worker answered %q", got)
		}
	}
	awaitOutput("Ready on")
	agent.Call("get_logpoint_hits", nil).Pluck("items", "message").Want("", []string{"rate 2"})
	agent.WantValue("navigator.userAgent", `"Cloudflare-Workers"`)
	if listed := agent.Call("list_scripts", args{"url_includes": "wrangler-dist"}).Text; strings.Contains(listed, "cli.js") {
		t.Errorf("wrangler itself has been given a debugger: %s", listed)
	}
	agent.Break("src/index.ts", "due")
	stopAndStep("42")
	agent.Call("remove_breakpoint", args{"id": "bp_1"})
	agent.Break("src/index.ts", "load").WantContains("", "workerd cannot stop on a line that runs once at load")

	// The first request after a reload already finds the breakpoint.
	project.Replace("src/index.ts", "= 2;", "= 3;")
	awaitOutput("Reloading local server")
	stopAndStep("63")
	agent.WantValue("navigator.userAgent", `"Cloudflare-Workers"`)

	agent.Call("set_pause_on_exceptions", args{"state": "uncaught"})
	failed := project.Request(url + "/fail")
	agent.WantPause("src/index.ts", "throw")
	agent.Call("resume", nil)
	<-failed
	agent.Call("set_pause_on_exceptions", args{"state": "none"})
	agent.Call("trace", args{"probes": []args{{"exceptions": "uncaught"}}, "trigger": args{"http": args{"url": url + "/fail"}}}).
		Want("probes.0.hits", 1).WantContains("probes.0.rows", "no such page")
}

func TestTraceSeesTheTopLevel(t *testing.T) {
	project := debugtest.Fixture(t, "worker")
	dev, url := project.UseWrangler(0)
	project.Replace("wrangler.json", "}", `,"compatibility_flags":["nodejs_compat"]}`)
	project.Write("src/index.ts", project.Read("src/index.ts")+`function column() { return new Error().stack.match(/:(\d+)\)/)[1]; }`+"\ncolumn();\n")
	traced := project.Stepgate(slices.Concat([]string{
		"trace", "--json", "src/index.ts#total", project.Place("src/index.ts", "load"), "{rate}", project.Place("src/index.ts", "log"), "{url.pathname}",
		"src/index.ts#column", "--http", url + "/cart", "--", "wrangler",
	}, dev)...)
	traced.WantExit(0)
	// A row starts with its number. The first call is the top level's.
	debugtest.ParseJSON(t, traced.Stdout()).Want("trigger.body", "due 42").WantAbsent("note").
		Want("probes.0.hits", 2).Want("probes.0.rows.0.1", 5).Want("probes.0.rows.0.2", 10).Want("probes.0.rows.1.2", 42).
		Want("probes.1.rows.0.1", 2).Want("probes.2.rows.0.1", "/cart").
		// That is the column of "new" in the bundle as wrangler wrote it.
		Want("probes.3.rows.0.1", "10")
}
