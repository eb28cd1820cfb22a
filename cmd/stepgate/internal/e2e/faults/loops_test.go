package faults_test

import (
	"os"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const ticker = `globalThis.spin = () => { for (;;); };
let ticks = 0;
setInterval(() => {
  ticks++; // @tick
}, 10);
globalThis.never = () => {
  ticks = 0; // @never
};
console.log('ready');
`

func startTicker(project *debugtest.Project) *debugtest.Agent {
	_, agent := startTickerProgram(project)
	return agent
}

func startTickerProgram(project *debugtest.Project) (*debugtest.Process, *debugtest.Agent) {
	project.Write("ticker.cjs", ticker)
	program := project.StartNode("--inspect=0", "ticker.cjs")
	program.WaitOutput("(ready)")
	url, _ := program.Inspector()
	agent := project.MCP()
	agent.Call("attach_node", args{"url": url})
	return program, agent
}

func TestALoopInAnExpressionEnds(t *testing.T) {
	debugtest.EachNode(t, "faults", func(_ *testing.T, project *debugtest.Project) {
		agent := startTicker(project)
		agent.Call("set_breakpoint", project.At("ticker.cjs", "never"))
		for _, endless := range []string{
			"await 0; for (;;);",
			"(async () => { await 0; again: do { try { await 0 } catch {} continue again } while (true) })()",
			"new Promise(done => setTimeout(() => { for (const one of { [Symbol.iterator]: () => ({ next: () => Math }) }); }))",
			"(() => { while (true); })()",
		} {
			agent.Fail("evaluate", args{"expression": endless, "timeout_ms": 50}, "timeout").WantContains("message", "the program still answers")
		}
		agent.WantValue("let sum = 0; rows: for (const a of [1, 2]) for (let b = 0; ; b++) if (b > a) continue rows; else sum += b; sum", "4")
		// One that lets the event loop turn may run for as long as it likes.
		agent.Call("evaluate", args{"expression": "void (async () => { for (let i = 0; i < 20; i++) await new Promise(go => setTimeout(go, 70)); globalThis.slow = true })()", "timeout_ms": 1000})

		probe := project.At("ticker.cjs", "tick").With("when", "(() => { while (true); })()")
		agent.Call("trace", args{"probes": []args{probe}, "timeout_ms": 300}).WantAbsent("stuck").WantContains("probes.0.message", "when threw", "loop", "stopped")
		debugtest.Eventually(t, "the slow loop ends", func() bool { return agent.Call("evaluate", args{"expression": "globalThis.slow"}).Is("value", true) })
	})
}

func TestAStuckProgramIsReportedFirst(t *testing.T) {
	wantStuck := func(t *testing.T, answer string) {
		t.Helper()
		if !strings.Contains(answer[:min(len(answer), 60)], "the program is stuck") || strings.Contains(answer, "never ran") {
			t.Errorf("the answer does not lead with the stuck program: %s", answer)
		}
	}
	t.Run("evaluate", func(t *testing.T) {
		t.Parallel()
		agent := startTicker(debugtest.NewProject(t))
		wantStuck(t, agent.Fail("evaluate", args{"expression": "await new Promise(go => setTimeout(go)); spin()", "timeout_ms": 50}, "timeout").Str("message"))
	})
	t.Run("condition", func(t *testing.T) {
		t.Parallel()
		project := debugtest.NewProject(t)
		project.Write("ticker.cjs", ticker)
		agent := project.MCP()
		agent.Launch(args{"script": "ticker.cjs"})
		agent.Call("set_breakpoint", project.At("ticker.cjs", "tick").With("condition", "(console.log('in'), spin())"))
		agent.Call("resume", nil)
		debugtest.Eventually(t, "the condition runs", func() bool { return agent.Output().Is("-1", "in") })
		wantStuck(t, agent.Fail("wait_for_pause", args{"timeout_ms": 1}, "pause_timeout").Str("message"))
	})
	t.Run("when", func(t *testing.T) {
		t.Parallel()
		project := debugtest.NewProject(t)
		program, agent := startTickerProgram(project)
		// The watchdog that detaches would wait for it for ever.
		defer program.Signal(os.Kill)
		wantStuck(t, agent.Call("trace", args{"probes": []args{project.At("ticker.cjs", "tick").With("when", "spin()")}, "timeout_ms": 1000}).Text)
	})
}

func TestALoopInTheConditionOfAThrowOrAWriteEnds(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("hits.cjs", `const state = { n: 0 };
globalThis.turns = { thrown: 0, written: 0 };
debugger; // @start
for (let i = 1; i <= 3; i++) {
  try { throw new Error('again'); } catch { state.n = i; }
}
debugger; // @end
`)
	editor := project.DAP()
	editor.Start("launch", args{"program": "hits.cjs"})
	editor.WantPause("hits.cjs", "start")
	endless := func(counter string) string {
		return "(() => { let once = 1; for (;;) turns." + counter + " += once, once = 0 })()"
	}
	editor.Call("setExceptionBreakpoints", args{"filters": []string{}, "filterOptions": []args{{"filterId": "all", "condition": endless("thrown")}}})
	id := editor.Call("dataBreakpointInfo", args{"frameId": editor.Frame, "name": "state.n"}).Str("dataId")
	editor.Call("setDataBreakpoints", args{"breakpoints": []args{{"dataId": id, "condition": endless("written")}}}).Want("breakpoints.0.verified", true)
	editor.Move("continue")
	editor.WantPause("hits.cjs", "end")
	editor.WantValue("turns", "{thrown: 1, written: 1}")
}
