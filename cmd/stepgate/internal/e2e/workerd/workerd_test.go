// Package workerd tests a Worker under wrangler dev.
package workerd

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// open returns a project in which wrangler reaches for no network, and its command on those ports.
func open(t *testing.T, inspectorPort int) (project *debugtest.Project, dev []string, url string) {
	t.Helper()
	project = debugtest.Fixture(t, "worker")
	nodes := debugtest.Nodes(t)
	at := slices.IndexFunc(nodes, func(node debugtest.Node) bool { return node.Major > 22 || node.Major == 22 && node.Minor >= 19 })
	if at < 0 {
		debugtest.Skip(t, "wrangler needs Node 22.19: name one in STEPGATE_TEST_NODES")
	}
	project.Node = nodes[at]
	project.Env = append(project.Env, "CLOUDFLARE_CF_FETCH_ENABLED=false", "WRANGLER_SEND_METRICS=false", "WRANGLER_SEND_ERROR_REPORTS=false",
		"WRANGLER_HIDE_BANNER=true", "NO_COLOR=1", "HOME="+project.Path("home"), "XDG_CONFIG_HOME="+project.Path("home"))
	port := strconv.Itoa(debugtest.FreePort(t))
	return project, []string{"dev", "--ip", "127.0.0.1", "--port", port, "--inspector-port", strconv.Itoa(inspectorPort)}, "http://127.0.0.1:" + port
}

// get requests a page in the background. The channel gets its body, or the failure.
func get(t *testing.T, url string) <-chan string {
	body := make(chan string, 1)
	go func() {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			body <- err.Error()
			return
		}
		defer func() { _ = response.Body.Close() }()
		text, _ := io.ReadAll(response.Body)
		body <- string(text)
	}()
	return body
}

func stopAndStep(t *testing.T, agent *debugtest.Agent, url, due string) {
	t.Helper()
	body := get(t, url)
	agent.WantPause("src/index.ts", "due").Want("locals.price", "21")
	agent.WantAt(agent.Call("step_over", nil), "src/index.ts", "return")
	agent.WantValue("due", due)
	agent.Call("resume", nil)
	if got := <-body; got != "due "+due {
		t.Fatalf("the Worker answered %q", got)
	}
}

func TestLaunch(t *testing.T) {
	project, dev, url := open(t, 0)
	agent := project.MCP()
	agent.Launch(args{"command": "wrangler", "args": dev, "timeout_ms": 1}, project.At("src/index.ts", "due"))
	awaitOutput := func(pattern string) {
		debugtest.Eventually(t, pattern, func() bool { return regexp.MustCompile(pattern).MatchString(agent.Output().Text) })
	}
	awaitOutput("Ready on")
	stopAndStep(t, agent, url, "42")
	agent.Call("set_breakpoint", project.At("src/index.ts", "load")).WantContains("", "workerd cannot stop on a line that runs once at load")

	// The first request after a reload already finds the breakpoint.
	project.Replace("src/index.ts", "= 2;", "= 3;")
	awaitOutput("Reloading local server")
	stopAndStep(t, agent, url, "63")

	agent.Call("set_pause_on_exceptions", args{"state": "uncaught"})
	failed := get(t, url+"/fail")
	agent.WantPause("src/index.ts", "throw")
	agent.Call("resume", nil)
	<-failed
}

func TestTraceACommand(t *testing.T) {
	project, dev, url := open(t, 0)
	probes := []args{{"function": "total", "file": "src/index.ts"}, project.At("src/index.ts", "log").With("values", []string{"url.pathname"})}
	project.MCP().Call("trace", args{"command": "wrangler", "args": dev, "probes": probes, "trigger": args{"http": args{"url": url + "/cart"}}, "timeout_ms": 50000}).
		Want("probes.0.rows", [][]int{{1, 21, 42}}).Want("probes.1.rows", [][]any{{1, "/cart"}})
}

func TestAttach(t *testing.T) {
	inspector := debugtest.FreePort(t)
	project, dev, url := open(t, inspector)
	wrangler := project.Start(project.Node.Path, append([]string{project.Path("../node_modules/wrangler/wrangler-dist/cli.js")}, dev...)...)
	wrangler.WaitOutput("Ready on")
	agent, listed := project.MCP(), 0
	for _, process := range agent.Call("list_processes", nil).List("processes") {
		if process.Is("runtime", "workerd") && process.Is("cwd", project.Dir) {
			agent.Fail("attach_node", args{"pid": process.Int("pid")}, "unsupported_target").WantContains("message", "workerd cannot be attached to by PID")
			listed++
		}
	}
	if listed == 0 {
		t.Error("no workerd is listed")
	}
	agent.Call("attach_node", args{"port": inspector})
	agent.WantValue("navigator.userAgent", `"Cloudflare-Workers"`)
	agent.Call("profile", args{"kind": "cpu", "trigger": args{"http": args{"url": url + "/spin"}}}).WantContains("", "src/index.ts")
	agent.Call("trace", args{"probes": []args{{"exceptions": "mine"}}, "trigger": args{"http": args{"url": url + "/fail"}}}).WantContains("probes.0.rows", "no such page")
	agent.Fail("profile", args{"kind": "coverage"}, "unsupported_target").WantContains("message", "workerd cannot count coverage")
	agent.Break("src/index.ts", "due")
	stopAndStep(t, agent, url, "42")
	agent.Call("get_console_logs", nil).WantContains("", "serving /")
	project.MCP().Fail("attach_node", args{"port": inspector}, "attach_failed").WantContains("message", "only one debugger")

	project.Replace("src/index.ts", "= 2;", "= 3; Object.assign(globalThis, { reloaded: true });")
	debugtest.Eventually(t, "the new Worker is attached to", func() bool {
		answer, failed := agent.Go("evaluate", args{"expression": "globalThis.reloaded"}).Outcome()
		return !failed && answer.Is("value", true)
	})
	agent.Break("src/index.ts", "return")
	body := get(t, url)
	agent.WantPause("src/index.ts", "due")
	agent.Call("close_session", nil)
	if got := <-body; got != "due 63" {
		t.Fatalf("once left, the Worker answered %q", got)
	}
}
