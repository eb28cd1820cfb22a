package services_test

import (
	"regexp"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const stuck = "src/stuck.ts"

func TestWhyDoesThisCommandNotExit(t *testing.T) {
	debugtest.EachNode(t, "services", func(t *testing.T, project *debugtest.Project) {
		agent := project.MCP()
		answered := question(t, agent)
		answer := agent.Call("profile", args{"kind": "waiting", "command": "node", "args": []string{"dist/stuck.js"}}).Want("ended", "idle").WantAbsent("note")
		answered()
		for marker, kind := range map[string]string{"interval": "interval", "watcher": "watcher", "child": "child_process", "worker": "worker", "listen": "server"} {
			answer.Find("handles", "at", project.Place(stuck, marker)).Want("type", kind)
		}
		answer.Find("handles", "at", project.Place("src/ticker.ts", "tick")).Want("detail", "every 50000 ms").Want("thread", "thread 1")
		answer.Find("handles", "type", "child_process").WantContains("detail", "--token=<redacted>")
		if listed := answer.List("handles"); len(listed) != 6 {
			t.Errorf("a timer that is cleared or unref'd, or a child's pipe, is listed: %s", answer.Text)
		}
		answer.Find("awaits", "function", "save").Want("at", project.Place(stuck, "lock")).Want("count", 2)
		answer.Find("awaits", "function", "forgotten").Want("at", project.Place(stuck, "forgotten"))
		answer.Find("awaits", "function", "connect").Want("at", project.Place(stuck, "ready")).WantContains("source", `database.once("ready"`)
		if strings.Index(answer.Text, `"connect"`) > strings.Index(answer.Text, `"migrate"`) || len(answer.List("awaits")) != 4 {
			t.Errorf("want four awaits, and connect before its caller: %s", answer.Text)
		}

		exited := agent.Call("profile", args{"kind": "waiting", "command": "node", "args": []string{"dist/stuck.js", "exits"}, "duration_ms": patientMS})
		exited.Want("ended", "exit").Want("handles", []args{}).WantContains("note", "still suspended").Find("awaits", "at", project.Place(stuck, "ready"))
	})
}

func TestWhatALiveProcessWaitsFor(t *testing.T) {
	debugtest.EachNode(t, "services", func(t *testing.T, project *debugtest.Project) {
		program := project.StartNode("dist/stuck.js")
		program.WaitOutput("(started)")
		agent := project.MCP()
		answered := question(t, agent)
		answer := agent.Call("profile", args{"kind": "waiting", "pid": program.PID}).WantContains("note", "the line that made a handle is unknown", "several waiters")
		answered()
		answer.Find("handles", "detail", "every 60000 ms").Want("callback", project.Place(stuck, "poll")).WantAbsent("at")
		answer.Find("handles", "type", "server").Want("callback", project.Place(stuck, "handler"))
		answer.Find("handles", "thread", "thread 1").Want("callback", project.Place("src/ticker.ts", "tick"))
		if places := answer.Pluck("awaits", "at"); !places.Is("", []string{project.Place(stuck, "ready"), project.Place(stuck, "connect")}) {
			t.Errorf("the awaits are %s", places.Text)
		}

		// A session's profile sees what its trigger makes, and leaves no hook behind.
		agent.Call("attach_node", args{"pid": program.PID})
		const traces = `[process.listenerCount("exit"), Object.getOwnPropertySymbols(Promise.resolve()).length].join()`
		before := agent.Call("evaluate", args{"expression": traces}).Str("preview")
		agent.Call("profile", args{"kind": "waiting", "trigger": args{"evaluate": `database.emit("row", {id: 3})`, "file": stuck}}).
			Find("awaits", "function", "save").Want("at", project.Place(stuck, "lock"))
		agent.WantValue(traces, before)
	})
}

func TestWhyDoesJestNotExit(t *testing.T) {
	const cache = "tests/cache.cjs"
	project := debugtest.Fixture(t, "services")
	agent := project.MCP()
	answered := question(t, agent)
	answer := agent.Call("profile", args{"kind": "waiting", "command": "jest"}).WantContains("output", "did not exit")
	answered()
	answer.Want("handles.0.type", "server").Want("handles.0.at", project.Place(cache, "server")).Want("awaits.0.at", project.Place(cache, "drain"))

	// Nothing was set up for this in a trace.
	traced := agent.Call("trace", args{"command": "jest", "probes": []args{project.At(cache, "drain")}}).Want("ended", "timeout")
	traced.Want("waiting.handles.0.callback", project.Place(cache, "sweep")).Want("waiting.awaits.0.at", project.Place(cache, "drain"))
}

func TestWaitingInATerminal(t *testing.T) {
	project := debugtest.Fixture(t, "services")
	process := project.Stepgate("profile", "waiting", "--", "node", "dist/stuck.js")
	process.WantExit(0)
	for _, row := range []string{`1 +interval +every 60000 ms +` + project.Place(stuck, "interval"), `2 +save +` + project.Place(stuck, "lock") + ` +await lock;`} {
		if !regexp.MustCompile(`(?m)^` + row).MatchString(process.Stdout()) {
			t.Errorf("no row matches %s in:\n%s", row, process.Stdout())
		}
	}
}
