package runtimes_test

import (
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func bunProject(t *testing.T) (project *debugtest.Project, bun string) {
	project = debugtest.Fixture(t, "runtimes")
	return project, project.Install("bun")
}

func underBun(words ...string) args { return args{"command": "bun", "args": words} }

func TestBunRunsScriptsTestsAndChildren(t *testing.T) {
	project, _ := bunProject(t)
	project.Write("package.json", `{"type":"module","scripts":{"dev":"bun parent.ts"}}`)
	project.Write("parent.ts", `import { execFileSync } from "node:child_process";
await Bun.spawn([process.execPath, "child.cts"]).exited;
execFileSync(process.execPath, ["child.cts"]);
require("./child.cts");`)
	project.Write("child.cts", "const own: number = 5;\nmodule.exports = own; // @child\n")
	project.Write("a.test.ts", `import { test } from "bun:test"; test("a", () => {});`)
	project.Write("b.test.ts", `import { expect, test } from "bun:test";
const wanted: number = 2; // @load
test("b", () => {
  expect(wanted).toBe(2); // @test
});`)

	agent := project.MCP()
	agent.Launch(underBun("run", "dev"), project.At("child.cts", "child"))
	for range 3 {
		agent.WantPause("child.cts", "child")
		agent.Call("get_scope", nil).Find("items", "name", "own").Want("preview", "5")
		agent.Call("resume", nil)
	}
	agent.WantEnd(0)
	agent.Call("close_session", nil)

	agent.Launch(underBun("test", "./a.test.ts", "./b.test.ts"), project.At("b.test.ts", "load"), project.At("b.test.ts", "test"))
	for _, marker := range []string{"load", "test"} {
		agent.WantPause("b.test.ts", marker)
		agent.Call("resume", nil)
	}
	agent.WantEnd(0)
}

func TestBunRefusesByName(t *testing.T) {
	project, bun := bunProject(t)
	program := project.Start(bun, "--inspect=127.0.0.1:0", "ticker.ts")
	url := program.WaitOutput(`ws://127\.0\.0\.1:\d+/[\w-]+`)
	port, _ := strconv.Atoi(strings.Split(strings.TrimPrefix(url, "ws://127.0.0.1:"), "/")[0])
	program.WaitOutput("ticks 10 ")
	agent := project.MCP()
	refused := func(tool string, arguments args, what string) {
		t.Helper()
		agent.Fail(tool, arguments, "unsupported_target").WantContains("message", "Bun cannot "+what)
	}
	agent.Call("list_processes", nil).Find("processes", "pid", program.PID).Want("runtime", "bun")
	refused("attach_node", args{"pid": program.PID}, "be attached to by PID")
	refused("attach_node", args{"port": port}, "be attached to by port")
	refused("profile", underBun("main.ts").With("kind", "coverage"), "count coverage")
	agent.Call("trace", underBun("main.ts").With("probes", []args{{"requests": true}})).WantContains("probes.0.message", "Bun cannot list its requests")
	agent.Call("attach_node", args{"url": url})
	refused("profile", args{"kind": "memory"}, "give a memory profile")
	refused("profile", args{"kind": "waiting"}, "say what it waits for")
	agent.Call("close_session", nil)

	editor := project.DAP()
	editor.Start("attach", args{"type": "bun", "url": url, "cwd": project.Dir}, project.At("ticker.ts", "tick"))
	editor.WantPause("ticker.ts", "tick")
	editor.Fail("restartFrame", args{"frameId": editor.Frame}, "unsupported_target").WantContains("message", "Bun cannot restart a frame")
	if !program.Running() {
		t.Error("the program has ended")
	}

	doctor := project.Stepgate("doctor")
	doctor.Wait()
	if !strings.Contains(doctor.Stdout(), "Bun 1.") {
		t.Errorf("doctor does not know Bun:\n%s", doctor.Stdout())
	}
}

// Bun itself would run each of these.
func TestBunHoverRunsNoneOfTheProgram(t *testing.T) {
	project, _ := bunProject(t)
	project.Write("traps.ts", `let ran = 0;
const proxy = new Proxy({}, { get: () => ++ran, getOwnPropertyDescriptor: () => void ++ran });
const heir = Object.create(proxy), number = { valueOf: () => ++ran, toString: () => "" + ++ran }, map = new Map([["k", { deep: 7 }]]);
Object.defineProperty(globalThis, "counted", { get: () => ++ran });
const bound = { get size() { return ++ran; }, call: (() => ++ran).bind(null) };
class Box {
  #plain = 4;
  get #computed() { return ++ran; }
  look(nothing?: { a: { b: 1 } }) {
    return [this.#plain, proxy, heir, number, map, bound, nothing]; // @look
  }
}
new Box().look();`)
	editor := project.DAP()
	editor.Start("launch", args{"type": "bun", "cwd": project.Dir, "program": "traps.ts"}, project.At("traps.ts", "look"))
	editor.WantPause("traps.ts", "look")
	hover := func(expression string) args {
		return args{"expression": expression, "frameId": editor.Frame, "context": "hover"}
	}
	for _, expression := range []string{
		"proxy.a", "heir.a", "number + 1", "-number", "number == 1", "map[number]", "counted", "typeof counted", "bound.size", "bound.call()", "this.#computed",
		"ran = 5", "({...bound})", "[...map]", `"a".repeat(number)`, "delete bound.call", "new Box()", "map.clear()",
	} {
		editor.Fail("evaluate", hover(expression), "evaluation_threw").WantContains("message", "side-effect")
	}
	for expression, result := range map[string]string{
		"this.#plain": "4", "nothing?.a.b": "undefined", `map.get("k").deep + map.size`: "8", "nothing == null ? Math.max(1, 2) : 0": "2", "typeof missing": `"undefined"`, "ran": "0",
	} {
		editor.Call("evaluate", hover(expression)).Want("result", result)
	}
}

func TestBunStepsAmongOverlappingAsyncCalls(t *testing.T) {
	project, _ := bunProject(t)
	project.Write("calls.ts", `const gates = [Promise.withResolvers(), Promise.withResolvers()];
async function inner(n: number) {
  await gates[n].promise; // @wait
  const own = n; // @own
  let later = 1;
  return own + later;
}
async function outer(n: number) {
  const got = await inner(n); // @outer
  if (n === 1) gates[0].resolve(0); // @after
  return got;
}
const both = [outer(0), outer(1)];
setTimeout(() => gates[1].resolve(0), 1);`)
	agent := project.MCP()
	agent.Launch(underBun("calls.ts"), project.At("calls.ts", "wait").With("condition", "n === 0"))
	agent.WantAt(agent.Call("step_over", nil), "calls.ts", "own").
		Want("call_stack.1.function_name", "outer").Want("call_stack.1.line", project.Line("calls.ts", "outer"))
	agent.Call("get_scope", nil).Find("items", "name", "later").Want("preview", "<unavailable>")
	agent.WantValue("const mine = n + 5; mine", "5")
	agent.WantValue(`mine + require("node:path").sep.length`, "6")
	agent.WantAt(agent.Call("step_out", nil), "calls.ts", "after")
	agent.WantValue("[n, got]", "[0, 1]")
}

// Bun's maps give a closing brace, and the word export, to the line before them.
func TestBunStopsOnceOnALastLine(t *testing.T) {
	project, _ := bunProject(t)
	agent := project.MCP()
	agent.Launch(underBun("main.ts"), project.At("price.ts", "tax"), project.At("price.ts", "return"), project.At("price.ts", "throw"))
	agent.Call("get_scope", nil).Find("items", "name", "TAX").Want("preview", "<unavailable>")
	for _, marker := range []string{"return", "throw"} {
		agent.Call("resume", nil)
		agent.WantPause("price.ts", marker).Want("call_stack.1.file", "main.ts")
	}
	agent.Call("resume", nil)
	agent.WantEnd(3)
}
