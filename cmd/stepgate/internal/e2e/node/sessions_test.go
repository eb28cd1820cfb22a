package node_test

import (
	"fmt"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestLaunchStopsAtEntry(t *testing.T) {
	debugtest.EachNode(t, "cart", func(t *testing.T, project *debugtest.Project) {
		agent := project.MCP()
		launched := agent.Launch(args{"script": "dist/main.js", "label": "shop"}).
			Want("session", "node_1").Want("label", "shop").Want("inspectMode", "inspect-brk").
			Want("cwd", project.Dir).Want("script", project.Path("dist/main.js")).
			Want("url", project.FileURL("dist/main.js"))
		if !debugtest.Alive(launched.Int("pid")) || launched.Int("port") == 0 || launched.Str("targetId") == "" {
			t.Fatalf("launch_node describes no running program: %s", launched.Text)
		}
		agent.Call("list_sessions", nil).Want("", args{"sessions": []args{{
			"session": "node_1", "kind": "node", "label": "shop", "attached": false, "paused": true, "url": launched.Str("url"),
		}}})

		for range 2 {
			agent.Call("wait_for_pause", nil).Want("reason", "Break on start").Want("hit_breakpoint_ids", []string{}).
				Want("session", "node_1").Want("label", "shop").Want("session_id", nil).WantContains("call_stack.0.file", "src/", ".ts")
		}
		agent.Output().Want("", []string{})
		agent.WantValue("process.version.split('.')[0]", fmt.Sprintf(`"v%d"`, project.Node.Major))
		agent.Break("src/cart.ts", "total").Want("verified", true).
			Want("resolved_locations.0.line", project.Line("src/cart.ts", "total"))

		agent.Call("close_session", nil).Want("", args{"session": "node_1", "label": "shop", "status": "closed"})
		debugtest.Eventually(t, "the program ends", func() bool { return !debugtest.Alive(launched.Int("pid")) })
	})
}

func TestLaunchPassesArgumentsEnvironmentAndFolder(t *testing.T) {
	project, agent := cart(t)
	port := debugtest.FreePort(t)
	agent.Launch(args{
		"script": "print.cjs", "cwd": "plain", "args": []string{"context", "two words", "$HOME"},
		"env": args{"GREETING": "hello"}, "inspect_port": port,
	}).Want("port", port).Want("cwd", project.Path("plain"))
	agent.Call("resume", nil)
	agent.WantEnd(0)
	debugtest.ParseJSON(t, agent.Output().Str("0")).
		Want("", args{"args": []string{"two words", "$HOME"}, "greeting": "hello", "cwd": project.Path("plain")})
}

func TestLaunchWithBreakpointsReportsTheExitIfNoneIsHit(t *testing.T) {
	project, agent := cart(t)
	agent.Launch(args{"script": "dist/main.js", "args": []string{"3"}}, project.At("src/server.ts", "request")).
		Want("exit_code", 3).WantAbsent("pause")
}

func TestChoosingASession(t *testing.T) {
	_, agent := cart(t)
	agent.Call("list_sessions", nil).Want("", args{"sessions": []args{}})
	agent.Call("close_session", nil).Want("", args{"session": nil, "label": nil, "status": "no-active-session"})
	agent.Fail("evaluate", args{"expression": "1"}, "no_session")

	launch := func(label string) debugtest.JSON {
		return agent.Launch(args{"script": "dist/main.js", "label": label, "env": args{"NAME": label}})
	}
	name := args{"expression": "process.env.NAME"}
	launch("first").Want("session", "node_1")
	agent.Fail("launch_node", args{"script": "dist/main.js", "label": "first"}, "duplicate_label")
	second := launch("second").Str("session")
	agent.Fail("evaluate", name, "ambiguous_session").WantContains("message", "node_1", second)
	agent.Fail("evaluate", name.With("session", "node_99"), "unknown_session")
	agent.Fail("evaluate", name.With("session", "first"), "unknown_session")
	agent.Call("evaluate", name.With("session", "node_1")).Want("value", "first")

	// A running session goes before one that has ended.
	agent.Call("resume", args{"session": "node_1"})
	agent.Fail("wait_for_pause", args{"session": "node_1"}, "pause_timeout").WantContains("message", "exited")
	agent.Call("evaluate", name).Want("value", "second")
	agent.Call("get_node_output", args{"session": "node_1", "stream": "stdout"}).Want("items.0.text", "total 42")

	agent.Call("close_session", args{"session": "node_1"})
	if third := launch("first").Str("session"); third == "node_1" || third == second {
		t.Errorf("the id %s was used again", third)
	}
}

func TestBrowserToolsRefuseANodeSession(t *testing.T) {
	_, agent := cart(t)
	agent.Launch(args{"script": "dist/main.js"})
	agent.Fail("click", args{"selector": "button"}, "unsupported_target")
	agent.Fail("get_cookies", nil, "unsupported_target")
}

func TestTwoAgentsDoNotDisturbEachOther(t *testing.T) {
	project, first := pausedAt(t, "dist/main.js", "src/cart.ts", "total")
	second := project.MCP()
	second.Launch(args{"script": "dist/main.js"}).Want("session", "node_1")
	second.Stdin.Close()
	second.WantExit(0)
	first.WantValue("subtotal", "21")
}

func TestArgumentsAreReadLeniently(t *testing.T) {
	project, agent := cart(t)
	agent.Launch(args{"script": "dist/main.js", "label": nil})
	line := project.Line("src/cart.ts", "total")
	agent.Call("set_breakpoint", args{"file": "src/cart.ts", "line": fmt.Sprint(line), "column": nil, "conditon": "false"}).
		Want("requested.line", line).WantContains("warning", "conditon", "condition")
}

func TestEveryNodeToolIsListed(t *testing.T) {
	tools := debugtest.NewProject(t).MCP().Request("tools/list", args{}).Response()
	for _, name := range []string{
		"launch_node", "attach_node", "close_session", "list_sessions", "list_processes", "list_targets",
		"list_scripts", "get_source", "get_script_source", "resolve_source_position",
		"set_breakpoint", "remove_breakpoint", "list_breakpoints", "set_pause_on_exceptions",
		"wait_for_pause", "resume", "step_over", "step_into", "step_out", "pause",
		"get_call_stack", "get_scope", "evaluate", "get_object_properties",
		"get_console_logs", "clear_console", "get_node_output", "get_logpoint_hits", "get_timeline",
	} {
		if tool := tools.Find("result.tools", "name", name).Want("inputSchema.type", "object"); tool.Str("description") == "" {
			t.Errorf("%s has no description", name)
		}
	}
}
