// Package deno tests what is particular to Deno.
package deno

import (
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

func open(t *testing.T) (project *debugtest.Project, deno string) {
	t.Helper()
	project = debugtest.Fixture(t, "deno")
	project.Env = append(project.Env, "NO_COLOR=1")
	return project, project.Install("deno")
}

func command(line string) args {
	words := strings.Fields(line)
	return args{"command": words[0], "args": words[1:]}
}

func TestRun(t *testing.T) {
	t.Parallel()
	project, _ := open(t)
	agent := project.MCP()
	agent.Launch(command("deno run --allow-read main.ts fail"))
	// Deno's own first stop is inside node:os.
	agent.WantPause("price.ts", "load")
	agent.Call("set_breakpoint", project.At("price.ts", "add").With("condition", "item.price === 1"))
	for _, place := range [][2]string{{"legacy.cjs", "factor"}, {"legacy.cjs", "triple"}, {"worker.ts", "post"}} {
		agent.Break(place[0], place[1])
	}
	agent.Call("set_pause_on_exceptions", args{"state": "uncaught"})
	next := func(file, marker string) debugtest.JSON {
		t.Helper()
		agent.Call("resume", nil)
		return agent.WantPause(file, marker)
	}

	next("legacy.cjs", "factor")
	next("price.ts", "add").Want("locals.sum", "6")
	agent.WantAt(agent.Call("step_out", nil), "main.ts", "log")
	agent.WantValue("due", "14")
	agent.WantValue("url", `URL("http://shop.test/cart?id=7")`)
	next("legacy.cjs", "triple")
	next("worker.ts", "post")
	agent.WantValue("answer", "7")
	next("main.ts", "throw")
	agent.Call("resume", nil)
	agent.WantEnd(1)
	agent.Call("get_console_logs", nil).WantContains("", "due 14 6", "Uncaught RangeError: too late")
	if output := agent.Output().Text; strings.Contains(output, "ebugger") {
		t.Errorf("the output has banners: %s", output)
	}
}

func TestTraceInTerminal(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{"task": "deno task start", "script": "sh start.sh"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "script" {
				debugtest.NeedUnix(t, "shell scripts")
			}
			project, deno := open(t)
			project.Write("start.sh", deno+" run --allow-read main.ts")
			project.Write("deno.json", `{"tasks": {"start": "deno run --allow-read main.ts"}}`)
			trace := project.Stepgate(append([]string{"trace", project.Place("price.ts", "load"), "loading", project.Place("worker.ts", "post"), "answer={answer}", "--"}, strings.Fields(line)...)...)
			trace.WantExit(4)
			for _, want := range []string{"loading", "answer=7", "due 14 6"} {
				if !strings.Contains(trace.Stdout(), want) {
					t.Errorf("stdout lacks %q: %s", want, trace.Stdout())
				}
			}
			if strings.Contains(trace.Stderr(), "ebugger") {
				t.Errorf("stderr has banners: %s", trace.Stderr())
			}
		})
	}
}

func TestOutOfReachIsExplained(t *testing.T) {
	debugtest.NeedUnix(t, "shell scripts")
	t.Parallel()
	project, deno := open(t)
	project.Write("start.sh", deno+" run --allow-read main.ts")
	project.MCP().Call("trace", command("sh start.sh").With("probes", []args{project.At("price.ts", "add")})).
		Want("exit_code", 4).WantContains("", "Deno ran without a debugger", "deno.json")
}

func TestRecordIsRefused(t *testing.T) {
	t.Parallel()
	project, _ := open(t)
	agent := project.MCP()
	agent.Fail("record", command("wrangler --version"), "unsupported_target").WantContains("message", "workerd cannot be recorded")
	// Below a command that nothing ties to Deno, it has no preload, and is let run.
	project.Write("start.cjs", `process.exitCode = require("node:child_process").spawnSync("node_modules/.bin/deno", ["run", "-R", "main.ts"]).status;`)
	agent.Call("record", command("node start.cjs")).Want("exit_code", 4).WantContains("dropped", "main.ts", "Launch deno itself")
}

func TestNodeBelowDenoSeesNoFlag(t *testing.T) {
	t.Parallel()
	debugtest.EachNode(t, "deno", func(t *testing.T, project *debugtest.Project) {
		project.Install("deno")
		project.Write("deno.json", `{"tasks": {"start": "node flags.cjs"}}`)
		project.Write("flags.cjs", "const flagged = process.env.NODE_OPTIONS.includes('--inspect');\nvoid flagged; // @read\n")
		project.MCP().Call("trace", command("deno task start").With("probes", []args{project.At("flags.cjs", "read").With("values", []string{"flagged"})})).
			Want("probes.0.rows", [][]any{{1, false}})
	})
}

func TestTests(t *testing.T) {
	t.Parallel()
	project, _ := open(t)
	agent := project.MCP()
	answer := agent.Call("trace", command("deno test --no-check").With("probes", []args{{"function": "total", "file": "price.ts"}, project.At("price.ts", "load")}))
	answer.Want("exit_code", 0).Want("probes.0.hits", 2).Want("probes.1.hits", 2).WantContains("probes.0.rows", `"price":1`, `"price":2`)
	agent.Call("trace", command("deno run --allow-read main.ts fail").With("probes", []args{{"exceptions": "uncaught"}})).
		Want("exit_code", 1).Want("probes.0.hits", 1).WantContains("probes.0.rows", "too late")
}

func TestProfile(t *testing.T) {
	t.Parallel()
	project, _ := open(t)
	project.Write("busy.ts", "export const kept: object[] = [];\nfunction fill(): void {\n  for (let i = 0; i < 300_000; i++) kept.push({ i });\n}\nfill();\n")
	for _, kind := range []string{"coverage", "memory"} {
		profile := project.Stepgate("profile", kind, "--", "deno", "run", "busy.ts")
		if profile.WantExit(0); !strings.Contains(profile.Stdout(), "busy.ts") {
			t.Errorf("the %s profile lacks busy.ts: %s%s", kind, profile.Stdout(), profile.Stderr())
		}
	}
}

func TestAttachByPort(t *testing.T) {
	t.Parallel()
	project, deno := open(t)
	program := project.Start(deno, "run", "--inspect=127.0.0.1:0", "server.ts")
	url, port := program.Inspector()
	program.WaitOutput("ready prompt")
	agent := project.MCP()
	agent.Call("list_processes", nil).Find("processes", "pid", program.PID).Want("runtime", "deno").Want("inspector_port", port)
	doctor := project.Stepgate("doctor")
	doctor.WaitOutput(`ok +Deno 2\.`)
	doctor.Wait()
	agent.Call("attach_node", args{"port": port})
	agent.Fail("profile", args{"kind": "waiting"}, "unsupported_target").WantContains("message", "Deno cannot say what it waits for")

	// A halt inside a call would be Deno's last.
	agent.Call("set_breakpoint", project.At("price.ts", "add").With("condition", "item.price === 9"))
	for range 2 {
		agent.Call("evaluate", args{"expression": "total([{price: 9, count: 1}])"})
		agent.WantPause("price.ts", "add")
		agent.WantValue("item.price", "9")
		agent.Call("resume", nil)
	}
	agent.Call("close_session", nil)

	agent.Call("attach_node", args{"url": url})
	agent.WantValue(`Object.getOwnPropertyNames(globalThis).filter((name) => name.startsWith("__stepgate")).length`, "1")
	agent.Call("close_session", nil)
	agent.Call("attach_node", args{"pid": program.PID})
	agent.Call("evaluate", args{"expression": "void setTimeout(Deno.exit, 0, 5)"})
	program.WantExit(5)
	agent.Fail("wait_for_pause", nil, "pause_timeout").WantContains("message", "the program exited")
}

func TestAttachToHeldTests(t *testing.T) {
	t.Parallel()
	project, deno := open(t)
	program := project.Start(deno, "test", "--no-check", "--inspect-brk=127.0.0.1:0")
	_, port := program.Inspector()
	trace := project.Stepgate("trace", project.Place("price.ts", "add"), "price={item.price}", "--attach", strconv.Itoa(port))
	trace.WaitOutput(`(?s)price=1.*price=2`)
	program.WantExit(0)
	trace.WantExit(0)
}
