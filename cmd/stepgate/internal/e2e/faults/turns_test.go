package faults_test

import (
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// busyProgram has no loop while it is busy, so Node can interrupt it only as it enters a function.
const busyProgram = `function climb(n) { const inner = () => n; return n && busy ? climb(n - 1) + climb(n - 1) : inner(); }
globalThis.busy = false;
globalThis.target = (from) => {
  return from; // @target
};
globalThis.slowly = () => {
  console.log('started');
  while (!globalThis.go);
  globalThis.go = false;
  return target('slowly');
};
process.stdin.once('data', () => {
  busy = true;
  console.log('climbing');
  climb(60);
  console.log('down');
  process.stdin.on('data', () => {
    gc();
    console.log('left:', [...process.eventNames(), ...Reflect.ownKeys(globalThis)].map(String).filter((name) => /stepgate/i.test(name)).join() || 'nothing');
  });
});
console.log('ready');
`

func attachToBusy(project *debugtest.Project) (*debugtest.Process, *debugtest.Agent) {
	project.Write("busy.cjs", busyProgram)
	program := project.StartNode("--inspect=0", "--expose-gc", "busy.cjs")
	program.WaitOutput("(ready)")
	url, _ := program.Inspector()
	agent := project.MCP()
	agent.Call("attach_node", args{"url": url})
	return program, agent
}

func TestCodeThatMayHaltWaitsForItsTurn(t *testing.T) {
	debugtest.EachNode(t, "faults", func(t *testing.T, project *debugtest.Project) {
		program, agent := attachToBusy(project)
		agent.Call("set_breakpoint", project.At("busy.cjs", "target"))

		// Node would forget the second call, and hang at the halt that follows it.
		slow := agent.Go("evaluate", args{"expression": "slowly()"})
		program.WaitOutput("(started)")
		agent.Go("evaluate", args{"expression": "go = true"})
		slow.Answer()
		agent.WantPause("busy.cjs", "target")
		if stack := agent.Call("get_call_stack", nil).Text; containsAny(stack, "node:inspector", "stepgateTurn") {
			t.Errorf("the stack shows how the code was run: %s", stack)
		}
		agent.Call("resume", nil)

		for expression, want := range map[string]string{"-0": "-0", "2n ** 70n": "1180591620717411303424n", "Symbol('s')": "Symbol(s)"} {
			agent.WantValue(expression, want)
		}
		if thrown := agent.Call("evaluate", args{"expression": "null.x"}).Text; containsAny(thrown, "node:inspector", "task_queues") {
			t.Errorf("the error shows how the code was run: %s", thrown)
		}
		// V8 lets go of a script's promise as soon as nothing else holds it: here just before its result is taken, and then before it has one.
		agent.WantValue("await 0; queueMicrotask(gc); 7", "7")
		agent.Fail("evaluate", args{"expression": "setTimeout(gc); setTimeout(gc, 20); await new Promise(() => {})", "timeout_ms": 200}, "timeout")

		// V8 would abort at any halt above the function that is being entered, such as the hold of a new script.
		tell(t, program, "climb")
		program.WaitOutput("(climbing)")
		agent.WantValue("target(busy)", "true")
		probes := []args{project.At("busy.cjs", "target")}
		agent.Call("trace", args{"probes": probes, "trigger": args{"evaluate": "globalThis.late = 1"}, "timeout_ms": 1000}).WantContains("trigger.error", "never idle")
		agent.WantValue("busy = false", "false")
		program.WaitOutput("(down)")
		agent.WantValue("typeof late", `"undefined"`)

		agent.Call("close_session", nil)
		tell(t, program, "report")
		program.WaitOutput("(left: nothing)")
	})
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func TestPausingAStepThatNeverEnds(t *testing.T) {
	debugtest.EachNode(t, "faults", func(_ *testing.T, project *debugtest.Project) {
		// In climb, Node can interrupt the program only as it enters the function.
		project.Write("steps.cjs", `function climb(n) { const inner = () => n; return n && globalThis.busy ? climb(n - 1) + climb(n - 1) : inner(); } // @climb
globalThis.busy = true;
climb(60); // @recursion
busy = 'é😀'; [1].forEach(() => { let n = 0; while (busy) n++; }); // @loop
`)
		agent := project.MCP()
		launch := args{"script": "steps.cjs"}
		if project.Node.Major == 22 {
			launch = args{"command": project.Node.Path, "args": []string{debugtest.Interruptible, "steps.cjs"}}
		}
		agent.Launch(launch, project.At("steps.cjs", "recursion"))
		stepAndPause := func(marker string) {
			agent.Call("step_over", args{"timeout_ms": 200}).Want("paused", false)
			agent.Call("pause", nil)
			agent.WantPause("steps.cjs", marker)
		}
		stepAndPause("climb")
		stop := agent.Call("set_breakpoint", project.At("steps.cjs", "loop")).Str("id")
		agent.Call("evaluate", args{"expression": "busy = false"})
		agent.Call("resume", nil)
		agent.WantPause("steps.cjs", "loop")
		agent.Call("remove_breakpoint", args{"id": stop})
		stepAndPause("loop")
		agent.Call("evaluate", args{"expression": "n > 0"}).Want("value", true)
	})
}

// A blocking call is as silent as the loop that Node 22 cannot interrupt, and a test can end it.
func TestPausingAProgramThatCannotBeInterruptedSaysSo(t *testing.T) {
	gate, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = gate.Close() }()
	_ = gate.SetDeadline(time.Now().Add(time.Minute))
	_, port, _ := net.SplitHostPort(gate.Addr().String())
	project := debugtest.NewProject(t)
	project.Write("blocked.cjs", `const child = ['-e', 'net.connect(`+port+`, "127.0.0.1").resume()'];
require('node:child_process').spawnSync(process.execPath, child, { env: { ...process.env, NODE_OPTIONS: '' } }); // @blocks
process.exitCode = 7; // @after
`)
	agent := project.MCP()
	agent.Launch(args{"script": "blocked.cjs"}, project.At("blocked.cjs", "blocks"))
	agent.Call("step_over", args{"timeout_ms": 1}).Want("paused", false)
	child, err := gate.Accept()
	if err != nil {
		t.Fatal(err)
	}
	agent.Call("pause", nil).WantContains("message", "cannot be paused now")
	_ = child.Close()
	agent.WantPause("blocked.cjs", "after")
	agent.Call("resume", nil)
	agent.WantEnd(7)
}
