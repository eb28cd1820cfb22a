package runtimes_test

import (
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// devServer is one wrangler dev, which takes seconds to start. Each scenario attaches to it, and runs a file by requesting it.
type devServer struct {
	*debugtest.Process
	project   *debugtest.Project
	url       string
	inspector int
	answer    <-chan string
}

func workerd() runtime {
	server := &devServer{}
	return runtime{name: "workerd", command: "wrangler", run: []string{"dev"}, editorType: "node", server: server, prepare: server.start}
}

const router = `import crash from "./crash.ts";
import hot from "./hot.ts";
import main from "./main.ts";
import tick from "./ticker.ts";

const version = "first";
export default {
  async fetch(request: Request) {
    await { "/crash.ts": crash, "/hot.ts": hot, "/main.ts": main, "/ticker.ts": tick }[new URL(request.url).pathname]?.();
    // A timer ends with its request.
    await new Promise((resolve) => setTimeout(resolve, 20));
    return new Response(version); // @answer
  },
};
`

// asHandlers moves each program's top level into a function, on the same lines.
func asHandlers(p *debugtest.Project) {
	for file, first := range map[string]string{"main.ts": "const items", "crash.ts": "try {", "hot.ts": "console.log", "late.ts": "const loaded", "ticker.ts": "setInterval"} {
		p.Replace(file, "\n\n"+first, "\nexport default async () => {\n"+first)
		p.Write(file, p.Read(file)+"};\n")
	}
	p.Replace("main.ts", `import process from "node:process";`, `import late from "./late.ts"; const process = {};`)
	p.Replace("main.ts", `import(["./late", "ts"].join("."))`, "late()")
	p.Replace("late.ts", "export { loaded }", "return { loaded }")
	p.Replace("ticker.ts", "setInterval", "setTimeout")
	p.Write("worker.ts", router)
	p.Write("wrangler.json", `{"name":"scenarios","main":"worker.ts","compatibility_date":"2025-06-01"}`)
}

func (s *devServer) start(t *testing.T, project *debugtest.Project) {
	asHandlers(project)
	var dev []string
	s.project, s.inspector = project, debugtest.FreePort(t)
	dev, s.url = project.UseWrangler(s.inspector)
	s.Process = project.Start("node", append([]string{project.Path("../node_modules/wrangler/wrangler-dist/cli.js")}, dev...)...)
	s.WaitOutput("Ready on")
	// It says so before it passes on a debugger's calls.
	s.run(t, "")
	s.wantAnswer(t)
}

func (s *devServer) attach(agent *debugtest.Agent) {
	agent.Call("attach_node", args{"port": s.inspector})
}

func (s *devServer) run(t *testing.T, file string) {
	s.answer = s.project.For(t).Request(s.url + "/" + file)
}

func (s *devServer) wantAnswer(t *testing.T) {
	t.Helper()
	if body := <-s.answer; body != "first" {
		t.Fatalf("the Worker answered %q", body)
	}
}

func (s *devServer) traceInTerminal(t *testing.T, project *debugtest.Project) {
	traced := project.Stepgate("trace", "--json", project.Place("price.ts", "return"), "{taxed}", "--attach", "127.0.0.1:"+strconv.Itoa(s.inspector), "--http", s.url+"/main.ts")
	traced.WantExit(0)
	debugtest.ParseJSON(t, traced.Stdout()).Want("probes.0.rows", [][]int{{1, 23}})

	listing := project.Stepgate("processes")
	doctor := project.Stepgate("doctor")
	listing.WantExit(0)
	if doctor.Wait(); !strings.Contains(listing.Stdout(), strconv.Itoa(s.inspector)+"(inspector)") || !strings.Contains(doctor.Stdout(), "ok    wrangler 4.") {
		t.Errorf("wrangler is not known:\n%s\n%s", listing.Stdout(), doctor.Stdout())
	}
}

func (s *devServer) reloadAndLeave(t *testing.T, project *debugtest.Project) {
	agent := project.MCP()
	s.attach(agent)
	project.MCP().Fail("attach_node", args{"port": s.inspector}, "attach_failed").WantContains("message", "only one debugger")
	project.Replace("worker.ts", `"first";`, `"second"; Object.assign(globalThis, { reloaded: true });`)
	debugtest.Eventually(t, "the new Worker is attached to", func() bool {
		answer, failed := agent.Go("evaluate", args{"expression": "globalThis.reloaded"}).Outcome()
		return !failed && answer.Is("value", true)
	})
	// workerd gives these the same number, so that removing one would take another.
	agent.Break("price.ts", "sum")
	agent.Break("worker.ts", "answer")
	agent.Break("late.ts", "late")
	for _, id := range []string{"bp_1", "bp_3"} {
		agent.Call("remove_breakpoint", args{"id": id})
	}
	s.run(t, "main.ts")
	agent.WantPause("worker.ts", "answer")
	agent.Call("evaluate", args{"expression": "request"}).WantContains("preview", `method: "GET"`)
	agent.Call("evaluate", args{"expression": "request.headers"}).WantContains("preview", "Go-http-client")
	agent.Call("close_session", nil)
	if body := <-s.answer; body != "second" {
		t.Fatalf("once left, the Worker answered %q", body)
	}
}
