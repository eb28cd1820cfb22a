package toolchains_test

import (
	"os"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestWorkersPauseOnTheirOwn(t *testing.T) {
	project := toolchains(t)
	agent := project.MCP()
	first := agent.Launch(args{"script": "out/tsc-cjs/threads.js", "args": []string{"2"}}, project.At(price, "stop")).Str("pause.session_id")
	debugtest.Eventually(t, "both workers pause", func() bool { return agent.Call("list_breakpoints", nil).Is("0.hits", 2) })

	agent.Call("resume", args{"session_id": first})
	second := agent.WantPause(price, "stop").Str("session_id")
	if second == first {
		t.Fatalf("both pauses are in %s", first)
	}
	agent.Call("evaluate", args{"expression": "subtotal", "session_id": second}).Want("value", 21).Want("session_id", second)
	agent.Call("resume", nil)
	agent.WantEnd(0)
}

func TestLogpointsWorkInEveryKindOfChild(t *testing.T) {
	project := toolchains(t)
	agent := project.MCP()
	for _, script := range []string{"fork.js", "cluster.js", "threads.js"} {
		agent.Launch(args{"script": "out/tsc-cjs/" + script}, project.At(price, "stop").With("log_message", "{subtotal}")).Want("exit_code", 0)
		agent.Call("get_logpoint_hits", nil).Pluck("items", "message").Want("", []string{"21"})
		if logged := agent.Call("get_console_logs", nil).Find("items", "text", "quoting 21"); project.Node.CapturesStacks() {
			logged.Want("file", price)
		}
		agent.Call("close_session", nil)
	}
}

func TestEntryPauseIsInTheFirstNodeProcess(t *testing.T) {
	project := toolchains(t)
	agent := project.MCP()
	agent.Launch(args{"command": "sh", "args": []string{"-c", "echo first; node " + mainScript + "; exit 5"}})
	agent.Call("wait_for_pause", args{"timeout_ms": 1}).Want("call_stack.0.file", "src/main.ts")
	agent.Call("resume", nil)
	agent.WantEnd(5)
	agent.Output().Want("", []string{"first", "quoting 21", "opening 42"})
}

func TestTheUsersNodeOptionsStayInForce(t *testing.T) {
	for _, place := range []string{"stepgate's environment", "the call"} {
		t.Run(place, func(t *testing.T) {
			project := toolchains(t)
			project.Write("preload.js", "globalThis.preloaded = true;")
			options, launch := "--require "+project.Path("preload.js"), args{"script": "out/tsc-cjs/fork.js"}
			if place == "the call" {
				launch["env"] = args{"NODE_OPTIONS": options}
			} else {
				project.Env = []string{"NODE_OPTIONS=" + options}
			}
			agent := project.MCP()
			agent.Launch(launch, project.At(price, "stop"))
			agent.WantValue("globalThis.preloaded", "true")
		})
	}
}

func TestPauseOnExceptionsCoversLaterChildren(t *testing.T) {
	project := toolchains(t)
	project.Write(mainScript, "const cause = 'child';\nthrow new Error(cause); // @throw\n")
	check(t, os.Remove(project.Path(mainScript+".map")))
	agent := project.MCP()
	agent.Launch(args{"script": "out/tsc-cjs/fork.js"})
	agent.Call("set_pause_on_exceptions", args{"state": "uncaught"})
	agent.Call("resume", nil)
	agent.WantPause(mainScript, "throw").Want("reason", "exception").Want("locals.cause", `"child"`)
}
