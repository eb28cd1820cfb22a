package node_test

import (
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestEveryPlaceIsInOriginalCoordinates(t *testing.T) {
	builds := map[string]string{
		"ESM external": "dist", "ESM inline": "inline", "CommonJS external": "cjs/external", "CommonJS inline": "cjs/inline",
	}
	debugtest.EachNode(t, "cart", func(t *testing.T, project *debugtest.Project) {
		shared := project.MCP()
		for name, folder := range builds {
			t.Run(name, func(t *testing.T) {
				project, agent := project.For(t), shared.For(t)
				launched := agent.Launch(args{"script": folder + "/main.js"},
					project.At("src/cart.ts", "rate"), project.At("src/cart.ts", "total"))
				defer agent.Call("close_session", nil)

				// This line runs once, as its module loads.
				agent.WantAt(launched.Get("pause"), "src/cart.ts", "rate").Want("hit_breakpoint_ids", []string{"bp_1"})
				agent.WantValue("percent", "100")
				agent.Call("list_breakpoints", nil).Pluck("", "verified").Want("", []bool{true, true})

				agent.Call("resume", nil)
				agent.WantPause("src/cart.ts", "total").WantContains("call_stack.0.js_url", folder+"/cart.js").
					Want("call_stack.1.file", "src/main.ts").Want("call_stack.1.line", project.Line("src/main.ts", "call"))
				agent.WantAt(agent.Call("step_over", nil), "src/cart.ts", "total-return").Want("locals.tax", "21")

				agent.Call("resume", nil)
				agent.WantEnd(0)
				if logged := agent.Call("get_console_logs", nil).Find("items", "text", "total 42"); project.Node.CapturesStacks() {
					logged.Want("file", "src/main.ts").Want("line", project.Line("src/main.ts", "log"))
				}
			})
		}
	})
}

func TestBreakpointSetBeforeItsScriptLoads(t *testing.T) {
	debugtest.EachNode(t, "cart", func(t *testing.T, project *debugtest.Project) {
		agent := project.MCP()
		agent.Launch(args{"script": "cjs/external/main.js"})
		if pending := agent.Break("src/cart.ts", "rate").Want("verified", false).Want("binding_count", 0); pending.Str("message") == "" {
			t.Fatalf("an unbound breakpoint gives no reason: %s", pending.Text)
		}
		agent.Call("resume", nil)
		agent.WantPause("src/cart.ts", "rate")
		agent.Call("list_breakpoints", nil).Want("0.verified", true).WantAbsent("0.message")
	})
}

func TestUncaughtErrorIsLoggedInOriginalCoordinates(t *testing.T) {
	debugtest.EachNode(t, "cart", func(t *testing.T, project *debugtest.Project) {
		agent := project.MCP()
		agent.Launch(args{"script": "dist/crash.js", "inspect_mode": "inspect"})
		agent.WantEnd(1).WantContains("message", "1")
		agent.Call("get_console_logs", args{"level": "error"}).Find("items", "source", "runtime-exception").
			Want("file", "src/crash.ts").Want("line", project.Line("src/crash.ts", "throw")).WantContains("text", "TypeError", "describe")
	})
}

func TestScriptsAndSources(t *testing.T) {
	project, agent := pausedAt(t, "dist/main.js", "src/cart.ts", "total")
	url := project.FileURL("dist/cart.js")

	mapped := agent.Call("list_scripts", nil)
	id := mapped.Find("", "url", url).Want("has_map", true).Want("session_id", nil).
		Want("original_sources", []string{"src/cart.ts"}).Want("original_source_count", 1).Str("script_id")
	mapped.Pluck("", "has_map").Want("", []bool{true, true})
	agent.Call("list_scripts", args{"url_includes": "main.js"}).WantContains("0.url", "main.js").WantAbsent("1")
	agent.Call("list_scripts", args{"mapped_only": false, "url_includes": "node:", "limit": 1}).Want("0.has_map", false).WantAbsent("1")

	agent.Call("get_source", args{"file": "cart.ts"}).Want("file", "src/cart.ts").Want("origin", "disk").
		Want("script_id", id).Want("script_url", url).Want("source", project.Read("src/cart.ts"))
	agent.Fail("get_source", args{"file": "src/nowhere.ts"}, "no_source")
	generated := agent.Call("get_script_source", args{"script_id": id}).Want("source", project.Read("dist/cart.js")).Str("source")

	place := project.At("src/cart.ts", "total")
	candidate := agent.Call("resolve_source_position", place).Want("query", place.With("column", 0)).
		Get("candidates.0").Want("script_id", id).Want("script_url", url)
	if line := strings.Split(generated, "\n")[candidate.Int("line")-1]; !strings.HasPrefix(line[candidate.Int("column"):], "const tax") {
		t.Errorf("the candidate %s is not at the start of the statement in %q", candidate.Text, line)
	}
	agent.Call("list_targets", nil).Want("0.type", "node").Want("0.active", true)

	agent.Call("close_session", nil)
	agent.Launch(args{"script": "inline/main.js"})
	agent.Call("get_source", args{"file": "src/cart.ts"}).Want("origin", "source_map").Want("source", project.Read("src/cart.ts"))
}

func TestFileOutsideTheWorkingFolderIsAbsolute(t *testing.T) {
	project, agent := cart(t)
	file := project.Path("src/cart.ts")
	launched := agent.Launch(args{"script": "../dist/main.js", "cwd": "plain"}, project.At(file, "total"))
	agent.WantAt(launched.Get("pause"), file, "total")
	agent.Call("get_source", args{"file": file}).Want("file", file)
}
