package runtimes_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestScenarios(t *testing.T) {
	scenarios := []struct {
		name string
		play func(*testing.T, *debugtest.Project, runtime)
	}{
		{"agent", agentStopsStepsAndReads}, {"editor", editorStopsHoversAndAssigns}, {"exceptions", exceptions},
		{"trace", trace}, {"terminal", terminal}, {"profile", cpuProfile}, {"abilities", abilities},
	}
	for _, r := range append(slices.Clone(runtimes), workerd()) {
		t.Run(r.name, func(t *testing.T) {
			project := debugtest.Fixture(t, "runtimes")
			r.prepare(t, project)
			for _, scenario := range scenarios {
				t.Run(scenario.name, func(t *testing.T) { scenario.play(t, project.For(t), r) })
			}
			if r.server != nil {
				t.Run("reload", func(t *testing.T) { r.server.reloadAndLeave(t, project.For(t)) })
			}
		})
	}
}

func agentStopsStepsAndReads(t *testing.T, project *debugtest.Project, r runtime) {
	agent := project.MCP()
	step := func(tool, file, marker string) debugtest.JSON {
		return agent.WantAt(agent.Call(tool, nil), file, marker)
	}
	resume := func(file, marker string) debugtest.JSON {
		agent.Call("resume", nil)
		return agent.WantPause(file, marker)
	}
	r.launch(t, agent, "main.ts",
		project.At("price.ts", "tax"), project.At("main.ts", "call"), project.At("price.ts", "add").With("condition", `item.name === "cake"`),
		project.At("main.ts", "wait"), project.At("late.ts", "late"))
	if r.server == nil {
		agent.WantPause("price.ts", "tax")
		agent.Call("resume", nil)
	}
	agent.WantPause("main.ts", "call").Want("hit_breakpoint_ids", []string{"bp_2"})
	agent.WantValue("items[1].name", `"cake"`)
	step("step_into", "price.ts", "sum").Want("call_stack.0.function_name", "total").Want("call_stack.1.line", project.Line("main.ts", "call"))

	resume("price.ts", "add").Want("hit_breakpoint_ids", []string{"bp_3"})
	agent.WantValue("[sum, item.count, TAX]", "[6, 3, 2]")
	locals := agent.Call("get_scope", nil)
	locals.Find("items", "name", "sum").Want("preview", "6")
	locals.Find("items", "name", "item").WantContains("preview", "cake")
	locals.Find("items", "name", "items")
	step("step_out", "main.ts", "log")

	resume("main.ts", "wait").Want("hit_breakpoint_ids", []string{"bp_4"})
	step("step_over", "main.ts", "paid")
	agent.WantValue("amount", "23")
	resume("late.ts", "late")
	agent.Call("resume", nil)
	if r.wantEnd(t, agent, 3); r.server == nil {
		agent.Output().Find("", "", "done 24 8 0")
	}
	agent.Call("get_console_logs", nil).Find("items", "text", "amount 23").Want("file", "main.ts").Want("line", project.Line("main.ts", "log"))
}

func editorStopsHoversAndAssigns(t *testing.T, project *debugtest.Project, r runtime) {
	editor := project.DAP()
	request, config := "launch", args{"type": r.editorType, "cwd": project.Dir, "program": "main.ts", "runtimeArgs": r.run}
	if r.server != nil {
		request, config = "attach", args{"type": r.editorType, "cwd": project.Dir, "port": r.server.inspector}
	}
	editor.Start(request, config,
		project.At("price.ts", "add").With("logMessage", "adding {item.name}'s é"), project.At("price.ts", "taxed"), project.At("main.ts", "log"))
	if r.server != nil {
		r.server.run(t, "main.ts")
	}
	editor.WantPause("price.ts", "taxed")
	editor.WantOutput("adding tea's é")
	editor.WantOutput("adding cake's é")
	local := editor.Call("scopes", args{"frameId": editor.Frame}).Get("scopes.0")
	editor.Expand(local).Find("", "name", "sum").Want("value", "21")
	editor.Call("setVariable", args{"variablesReference": local.Int("variablesReference"), "name": "sum", "value": "30"}).Want("value", "30")
	editor.Move("next")
	editor.WantPause("price.ts", "return")
	editor.Move("next")
	editor.WantPause("main.ts", "log")
	editor.Expand(editor.Call("scopes", args{"frameId": editor.Frame}).Get("scopes.0")).Find("", "name", "amount").Want("value", "32")

	hover := func(expression string) args {
		return args{"expression": expression, "frameId": editor.Frame, "context": "hover"}
	}
	editor.Call("evaluate", hover("items[0].price * items?.length")).Want("result", "6")
	for _, harmful := range []string{"meter.next", "meter.reads++", "items.pop()", "`${meter.next}`"} {
		editor.Fail("evaluate", hover(harmful), "evaluation_threw").WantContains("message", "side-effect")
	}
	editor.Move("continue")
	if r.server == nil {
		editor.Event("exited").Want("exitCode", 3)
	} else {
		r.server.wantAnswer(t)
		editor.WantOutput("done ")
	}
	if console := editor.Console(); strings.Count(console, "done 33 8 0") != 1 {
		t.Errorf("the last line is not there once, or a hover has changed it:\n%s", console)
	}
}

func exceptions(t *testing.T, project *debugtest.Project, r runtime) {
	agent := project.MCP()
	for state, amounts := range map[string][]string{"uncaught": {"99"}, "all": {"21", "99"}} {
		if r.server == nil {
			agent.Launch(r.running("crash.ts"))
		} else {
			r.server.attach(agent)
		}
		agent.Call("set_pause_on_exceptions", args{"state": state})
		for i, amount := range amounts {
			if i == 0 && r.server != nil {
				r.server.run(t, "crash.ts")
			} else {
				agent.Call("resume", nil)
			}
			agent.WantPause("price.ts", "throw").Want("reason", "exception").Want("data.uncaught", amount == "99")
			agent.WantValue("amount", amount)
		}
		if agent.Call("close_session", nil); r.server != nil {
			r.server.wantAnswer(t)
		}
	}
	r.watch(agent, "trace", "crash.ts", args{"probes": []args{{"exceptions": "uncaught"}}}, 1).
		Want("probes.0.hits", 1).Want("probes.0.rows.0.1", "RangeError: too much: 99").Want("probes.0.rows.0.2", project.Place("price.ts", "throw"))
}

func trace(_ *testing.T, project *debugtest.Project, r runtime) {
	probes := []args{
		project.At("price.ts", "add").With("values", []string{"item.name", "sum"}), {"function": "total"}, {"function": "settle"}, {"function": "twice"},
		{"function": "check"}, {"exceptions": "mine"},
	}
	probes[3]["file"] = "late.ts"
	answer := r.watch(project.MCP(), "trace", "main.ts", args{"probes": probes}, 3)
	// A row starts with its number, and ends with its order among those of all probes.
	answer.Want("probes.0.rows", [][]any{{1, "tea", 0, 2}, {2, "cake", 6, 3}}).Want("probes.1.rows.0.2", 23).Want("probes.2.rows.0.2", 24).
		Want("probes.3.rows.0.2", 8).Want("probes.4.rows.0.3", "RangeError: too much: 23").Want("probes.5.hits", 1)
}

func terminal(t *testing.T, project *debugtest.Project, r runtime) {
	if r.server != nil {
		r.server.traceInTerminal(t, project)
		return
	}
	alone := project.Start(r.executable(t), r.argsFor("main.ts")...)
	traced := project.Stepgate(slices.Concat([]string{"trace", project.Place("price.ts", "tax"), "loading", "--", r.command}, r.argsFor("main.ts"))...)
	alone.WantExit(3)
	traced.WantExit(3)
	before, after, hit := strings.Cut(traced.Stdout(), project.Place("price.ts", "tax")+"  loading\n")
	if !hit || before+after != alone.Stdout() || traced.Stderr() != alone.Stderr() {
		t.Errorf("alone it printed\n%s%s\nand traced\n%s%s", alone.Stdout(), alone.Stderr(), traced.Stdout(), traced.Stderr())
	}
}

func cpuProfile(t *testing.T, project *debugtest.Project, r runtime) {
	answer := r.watch(project.MCP(), "profile", "hot.ts", args{"kind": "cpu"}, 0)
	if !strings.Contains(answer.Text, "spin") || !strings.Contains(answer.Text, "hot.ts") {
		t.Errorf("the profile lacks spin in hot.ts: %s", answer.Text)
	}
}

func TestScriptOfNpmIsOneSession(t *testing.T) {
	eachRuntime(t, func(_ *testing.T, project *debugtest.Project, r runtime) {
		project.Write("first.cjs", "const first = 1;\nconsole.log(first); // @first\n")
		project.Write("package.json", fmt.Sprintf(`{"type":"module","scripts":{"dev":"node first.cjs && %s %s"}}`, r.command, strings.Join(r.argsFor("main.ts"), " ")))
		agent := project.MCP()
		agent.Launch(args{"command": "npm", "args": []string{"run", "dev"}}, project.At("first.cjs", "first"), project.At("price.ts", "tax"))
		agent.WantPause("first.cjs", "first")
		agent.Call("resume", nil)
		// npm is the first process, and of no interest.
		if pause := agent.WantPause("price.ts", "tax"); r.command != "node" {
			pause.Want("session_id", nil)
		}
		agent.Call("resume", nil)
		agent.WantEnd(3)
	})
}

func TestAttachByURLAndLeave(t *testing.T) {
	eachRuntime(t, func(t *testing.T, project *debugtest.Project, r runtime) {
		// An option may have to follow a subcommand.
		program := project.Start(r.executable(t), slices.Concat(r.run, r.inspect, []string{"ticker.ts"})...)
		url := program.WaitOutput(`ws://127\.0\.0\.1:\d+/[\w/-]+`)
		program.WaitOutput("ticks 10 ")
		agent := project.MCP()
		agent.Call("attach_node", args{"url": url})
		agent.WantValue("await Promise.resolve(2) + 1", "3")
		agent.Call("set_breakpoint", project.At("ticker.ts", "tick").With("condition", "ticks % 10 === 1"))
		agent.WantPause("ticker.ts", "tick")
		agent.WantValue("ticks = 1000001", "1000001")
		agent.Call("close_session", nil)
		program.WaitOutput(`ticks 1\d{6} 0 of ours`)
	})
}

// Bun drops the frame of a function that returns another's result, as most handlers of a request do.
func TestStepFromATailCall(t *testing.T) {
	eachRuntime(t, func(t *testing.T, project *debugtest.Project, r runtime) {
		project.Write("tail.ts", `function wrap(n: number) {
  return Response.json(n);
}
function handle(n: number) {
  return wrap(n); // @tail
}
for (const n of [1, 2]) await (async () => {
  const answer = await handle(n); // @call
  console.log(answer);
})();`)
		agent := project.MCP()
		agent.Launch(r.running("tail.ts"), project.At("tail.ts", "tail"))
		for _, tool := range []string{"step_out", "step_over"} {
			agent.WantPause("tail.ts", "tail")
			if step := agent.Call(tool, nil).Want("reason", "step"); step.Int("call_stack.0.line") < project.Line("tail.ts", "call") {
				t.Errorf("%s on %s has not led to the caller: %s", tool, r.name, step.Text)
			}
			agent.Call("resume", nil)
		}
	})
}

func TestPIDOfNpmStandsForItsProgram(t *testing.T) {
	eachRuntime(t, func(t *testing.T, project *debugtest.Project, r runtime) {
		if r.command == "node" {
			return
		}
		command := strings.Join(slices.Concat([]string{r.command}, r.run, r.inspect, []string{"ticker.ts"}), " ")
		project.Write("package.json", fmt.Sprintf(`{"type":"module","scripts":{"dev":%q}}`, command))
		npm, agent := project.Start("npm", "run", "dev"), project.MCP()
		npm.WaitOutput("ticks 10 ")
		if answer, failed := agent.Go("attach_node", args{"pid": npm.PID}).Outcome(); failed {
			answer.WantContains("message", "Bun cannot be attached to by PID")
		} else {
			agent.Call("evaluate", args{"expression": "navigator.userAgent"}).WantContains("preview", "Deno/")
		}
	})
}
