package faults_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"stepgate/adapter/protocol/wire"
	"stepgate/cmd/stepgate/internal/debugtest"
	"stepgate/logpoints"
	"stepgate/mcpserver"
	"stepgate/sourcemaps"
)

func TestMessagesPastTheirLimits(t *testing.T) {
	project := debugtest.NewProject(t)
	padding := strings.Repeat(" ", mcpserver.MaxMessageBytes)

	t.Run("DAP frame", func(t *testing.T) {
		stepgate := project.For(t).Stepgate("dap")
		fmt.Fprintf(stepgate.Stdin, "Content-Length: %d\r\n\r\n", wire.MaxFrameBytes+1)
		stepgate.WaitOutput(`closing this connection: .*(64 MB|67108864)`)
	})
	t.Run("MCP line", func(t *testing.T) {
		agent := project.For(t).MCP()
		agent.SendLine("{" + padding + "}")
		agent.Call("list_sessions", nil)
		agent.Unasked()[0].WantContains("error.message", "limit is 16777216")
	})
	t.Run("HTTP body", func(t *testing.T) {
		url := project.For(t).Stepgate("--port", "auto").WaitOutput(`MCP listening on (\S+)\s`)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("{"+padding+"}"))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if text, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusRequestEntityTooLarge || !strings.Contains(string(text), "16777216") {
			t.Errorf("got %s: %s", response.Status, text)
		}
	})
}

func TestProgramsPastTheirLimits(t *testing.T) {
	project := debugtest.NewProject(t)
	nested := `{"version":3,"sources":["a.ts"],"mappings":"AAAA"}`
	for range 9 {
		nested = `{"version":3,"sections":[{"offset":{"line":0,"column":0},"map":` + nested + `}]}`
	}
	project.Write("nested.js.map", nested)
	project.Write("large.js.map", "")
	if err := os.Truncate(project.Path("large.js.map"), sourcemaps.MaxSize+1); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"nested.js", "large.js"} {
		project.Write(name, "exports.loaded = true;\n//# sourceMappingURL="+name+".map\n")
	}
	project.Write("main.js", `require('./nested.js');
require('./large.js');
require('node:vm').runInThisContext('debugger;//' + 'x'.repeat(128 << 20), 'long.js');
`)
	agent := project.MCP()
	agent.Launch(args{"script": "main.js", "inspect_mode": "inspect"})
	small(t, agent, "wait_for_pause", args{"timeout_ms": 45_000}).WantContains("call_stack.0.file", "long.js")

	script := func(name string) debugtest.JSON {
		return agent.Call("list_scripts", args{"url_includes": name, "mapped_only": false}).Get("0")
	}
	script("nested.js").WantContains("load_error", "more than 8 deep")
	script("large.js").WantContains("load_error", "256 MB")
	agent.Fail("get_script_source", args{"script_id": script("long.js").Str("script_id")}, "limit_exceeded").WantContains("message", "134217728")
	agent.Fail("set_breakpoint", args{"file": "main.js", "line": 1, "log_message": strings.Repeat("x", logpoints.MaxTemplateBytes+1)}, "invalid_arg").
		WantContains("message", "limit is 8192")
	logMemory(t, agent.Process)

	var breakpoints []args
	for column := range 10_001 {
		breakpoints = append(breakpoints, args{"file": "main.js", "line": 1, "column": column})
	}
	agent.Fail("launch_node", args{"script": "main.js", "breakpoints": breakpoints}, "limit_exceeded").WantContains("message", "10000 breakpoints")
	agent.WantValue("1 + 1", "2")
}

func TestSessionsPastTheirLimit(t *testing.T) {
	project := debugtest.Fixture(t, "faults")
	url, _ := project.Start("node", "--inspect=0", "quiet.cjs").Inspector()
	agent := project.MCP()
	for range 256 {
		agent.Call("attach_node", args{"url": url})
	}
	agent.Fail("attach_node", args{"url": url}, "limit_exceeded").WantContains("message", "256", "close_session")
	agent.Call("close_session", args{"session": "node_1"})
	agent.Call("attach_node", args{"url": url})
	logMemory(t, agent.Process)
	// One program answers all these withdrawals in turn, which can take longer than a test's clean-up waits.
	agent.Stdin.Close()
	agent.WantExit(0)
}
