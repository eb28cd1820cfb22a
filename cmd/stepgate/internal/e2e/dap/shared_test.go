package dap_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func dial(t *testing.T, address string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err == nil {
		err = conn.SetDeadline(time.Now().Add(5 * debugtest.Patience))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// pausedAgent returns an agent that is paused at the first tick.
func pausedAgent(p *debugtest.Project, flags ...string) *debugtest.Agent {
	agent := p.MCP(flags...)
	agent.Launch(args{"script": "dist/ticks.js", "label": "clock"}, p.At(ticks, "tick"))
	agent.WantPause(ticks, "tick")
	return agent
}

func sessions(t *testing.T, p *debugtest.Project) debugtest.JSON {
	t.Helper()
	return debugtest.ParseJSON(t, p.Run(debugtest.Binary(t), "sessions", "--json")).Get("sessions")
}

func TestEditorTakesTheAgentsPauseAndHandsItBack(t *testing.T) {
	abilities := args{"supportsInvalidatedEvent": true}
	ways := map[string]func(*testing.T, *debugtest.Project, *debugtest.Agent) *debugtest.Editor{
		"another process": func(_ *testing.T, p *debugtest.Project, _ *debugtest.Agent) *debugtest.Editor {
			return p.ConnectAs(p.Stepgate("dap").Conn(), abilities, nil)
		},
		"the agent's port": func(t *testing.T, p *debugtest.Project, agent *debugtest.Agent) *debugtest.Editor {
			return p.ConnectAs(dial(t, agent.WaitOutput(`DAP listening on (\S+)\n`)), abilities, nil)
		},
	}
	for name, connect := range ways {
		t.Run(name, func(t *testing.T) {
			p := debugtest.Fixture(t, "editor")
			agent := pausedAgent(p, "--dap-port", "0")
			e := connect(t, p, agent)
			// An editor may be configured before it attaches. This breakpoint shares the agent's line.
			e.Break(tour, p.At(tour, "loop"))
			own := e.Break(ticks, p.At(ticks, "tick").With("condition", "ticks === 2"), p.At(ticks, "ticked").With("logMessage", "now {ticks}")).Int("0.id")
			e.Call("configurationDone", nil)
			e.Fail("attach", args{"session": "node_7"}, "unknown_session").WantContains("message", "node_1")
			e.Call("attach", args{"session": true})
			e.WantPause(ticks, "tick")
			e.Events("breakpoint").Find("", "breakpoint.id", own).Want("breakpoint.verified", true)
			e.WantValue("ticks", "0")
			if logged := e.WantOutput("ticking"); p.Node.CapturesStacks() {
				logged.Want("source.path", p.Path(ticks)).Want("line", p.Line(ticks, "ticking"))
			}

			// What the agent changes or logs at the pause shows in the editor.
			for _, value := range []string{"9", "0"} {
				agent.Call("evaluate", args{"expression": "ticks = " + value})
				e.Event("invalidated").Want("areas", []string{"variables"})
				e.Expand(e.Scope("Module")).Find("", "name", "ticks").Want("value", value)
			}
			agent.Call("evaluate", args{"expression": "console.log('by the agent', { n: 1 }); process.stdout.write('raw\\n')"})
			e.Expand(e.Expand(e.WantOutput("by the agent")).Get("0")).Want("0.name", "n")
			debugtest.Eventually(t, "the raw output has come", func() bool { return strings.Contains(e.Console(), "raw\n") })
			if strings.Count(e.Console(), "by the agent") != 1 {
				t.Errorf("want the call once in:\n%s", e.Console())
			}

			e.Move("next")
			e.WantPause(ticks, "ticked")
			agent.Request("tools/call", args{"name": "wait_for_pause", "arguments": args{}}).Response().WantContains("", "another client stepped")

			agent.Call("resume", nil)
			e.WantPause(ticks, "tick")
			e.WantOutput("now 1")
			e.Events("stopped").WantAbsent("-1.hitBreakpointIds")
			e.Move("continue")
			e.WantPause(ticks, "tick")
			e.Events("stopped").Want("-1.hitBreakpointIds", []int{own})
			agent.Call("list_breakpoints", nil).Pluck("", "id").Want("", []string{"bp_1"})
			e.Fail("restart", nil, "denied")

			e.Break(ticks, p.At(ticks, "ticked"))
			e.Call("terminate", nil)
			e.Event("terminated")
			e.Call("disconnect", args{"terminateDebuggee": true})
			agent.WantValue("ticks", "2")
			agent.Call("resume", nil)
			agent.WantPause(ticks, "tick")
			agent.WantValue("ticks", "3")
		})
	}
}

func TestEditorJoinsAPage(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	p.Write("ticks.html", `<script type="module" src="dist/ticks.js"></script>`)
	agent := p.MCP()
	agent.LaunchChrome(p.Serve(".") + "/ticks.html")
	e := p.DAP()
	e.Start("attach", args{"session": "browser_1"}, p.At(ticks, "tick"))
	e.WantPause(ticks, "tick")
	agent.WantPause(ticks, "tick")
	agent.Call("step_over", nil)
	e.WantPause(ticks, "ticked")
}

func TestSessionsOfSeveralProcesses(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	e := p.DAP()
	e.Fail("attach", args{"session": true}, "no_session")
	first, second := pausedAgent(p), pausedAgent(p)
	id := func(agent *debugtest.Agent) string { return fmt.Sprintf("%d:node_1", agent.PID) }
	second.Call("evaluate", args{"expression": "ticks = 200"})

	sessions(t, p).Find("", "session", id(first)).Want("paused", true).Want("label", "clock")
	if table := p.Run(debugtest.Binary(t), "sessions"); !strings.Contains(table, id(second)) || strings.Count(table, "paused") != 2 {
		t.Errorf("got:\n%s", table)
	}
	first.Call("list_sessions", nil).Pluck("sessions", "session").Want("", []string{"node_1"})
	for _, name := range []any{true, "node_1"} {
		e.Fail("attach", args{"session": name}, "ambiguous_session").WantContains("message", id(first), id(second))
	}
	e.Start("attach", args{"session": id(second)})
	e.WantPause(ticks, "tick")
	e.WantValue("ticks", "200")

	second.Signal(os.Kill)
	second.Wait()
	e.Event("terminated")
	e.Fail("stackTrace", args{"threadId": e.Thread}, "no_session")
	e.Call("disconnect", nil)
	sessions(t, p).Pluck("", "session").Want("", []string{id(first)})
	first.Stdin.Close()
	first.WantExit(0)
	debugtest.Eventually(t, "every socket is gone", func() bool {
		left, _ := filepath.Glob(filepath.Join(p.SessionsDir(), "*"))
		return len(left) == 0
	})
}

func TestSessionOutlastsTheAgentThatStartedIt(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	agent, e := pausedAgent(p), p.DAP()
	e.Start("attach", args{"session": "node_1"}, p.At(ticks, "ticked").With("condition", "ticks === 5"))
	e.WantPause(ticks, "tick")
	agent.Stdin.Close()
	// The agent's breakpoint goes with it, so the program gets ever further.
	debugtest.Eventually(t, "only the editor's breakpoint is left", func() bool {
		e.Call("evaluate", args{"expression": "ticks = 0", "frameId": e.Frame})
		e.Move("continue")
		stop := e.Event("stopped")
		e.Frame = e.Call("stackTrace", args{"threadId": e.Thread}).Int("stackFrames.0.id")
		return stop.Has("hitBreakpointIds")
	})
	e.Call("disconnect", nil)
	agent.WantExit(0)
}

func TestTwoWindowsOnOnePort(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	agent := p.MCP("--dap-port", "0")
	address := agent.WaitOutput(`DAP listening on (\S+)\n`)
	left, right := p.Connect(dial(t, address)), p.Connect(dial(t, address))
	left.Start("launch", args{"program": p.Path(ticks)}, p.At(ticks, "tick"))
	left.WantPause(ticks, "tick")
	right.Fail("terminate", nil, "no_session")
	right.Start("launch", args{"program": p.Path(ticks)}, p.At(ticks, "ticked"))
	right.WantPause(ticks, "ticked")
	agent.Call("list_sessions", nil).Pluck("sessions", "session").Want("", []string{"node_1", "node_2"})

	right.Call("terminate", nil)
	right.Event("terminated")
	agent.WantPause(ticks, "tick").Want("session", "node_1")
	left.WantValue("ticks", "0")
	left.Events("terminated").Want("", []any{})
}

func TestTwoWindowsAttachToOneProcess(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	program := p.StartNode("dist/ticks.js")
	program.WaitOutput("ticking")
	first, second := p.DAP(), p.DAP()
	first.Start("attach", args{"processId": program.PID}, p.At(ticks, "tick"))
	first.WantPause(ticks, "tick")
	second.Start("attach", args{"processId": program.PID}, p.At(ticks, "ticked"))
	second.WantPause(ticks, "tick")
	second.Call("disconnect", nil)
	first.WantValue("typeof ticks", `"number"`)

	third := p.DAP()
	third.Start("attach", args{"processId": program.PID}, p.At(ticks, "ticked"))
	third.WantPause(ticks, "tick")
	// The first window opened the inspector, which the third still needs.
	first.Call("disconnect", nil)
	third.Move("continue")
	third.WantPause(ticks, "ticked")
	_, port := program.Inspector()
	third.Call("disconnect", nil)
	debugtest.Eventually(t, "the last to leave closes the inspector", func() bool {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			conn.Close()
		}
		return err != nil
	})
}

func TestAStalledOrCrashedEditorHoldsNobodyUp(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	agent := pausedAgent(p, "--dap-port", "0")
	stalled := newRawClient(t, dial(t, agent.WaitOutput(`DAP listening on (\S+)\n`)))
	stalled.send("initialize", args{"adapterID": "test"})
	stalled.send("attach", args{"session": true})
	stalled.send("configurationDone", nil)
	stalled.until("event", "stopped")
	// That is more than a socket and the editor's backlog hold together.
	agent.Call("evaluate", args{"expression": "process.stdout.write('x'.repeat(30e6) + '\\nflooded\\n')"})
	debugtest.Eventually(t, "the flood has been read", func() bool {
		agent.Call("resume", nil)
		agent.WantPause(ticks, "tick")
		return agent.Call("get_node_output", args{"limit": 1}).Is("items.-1.text", "flooded")
	})

	adapter := p.Stepgate("dap")
	crashing := p.Connect(adapter.Conn())
	crashing.Start("attach", args{"session": true}, p.At(ticks, "ticked"))
	crashing.WantPause(ticks, "tick")
	adapter.Signal(os.Kill)
	debugtest.Eventually(t, "the crashed editor's breakpoint is gone", func() bool {
		agent.Call("resume", nil)
		before := agent.Call("wait_for_pause", nil).Int("call_stack.0.line")
		agent.Call("resume", nil)
		return agent.Call("wait_for_pause", nil).Int("call_stack.0.line") == before
	})
	agent.WantAt(agent.Call("step_over", nil), ticks, "ticked")
	stalled.until("body.category", "important").WantContains("body.output", "dropped")
	stalled.until("body.reason", "step")
}

func TestJoiningGivesNoMoreRights(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	_, port := p.Start("node", "--inspect=0", "dist/ticks.js").Inspector()
	p.MCP("--mode", "read-only").Call("attach_node", args{"port": port})

	e := p.DAP()
	e.Break(ticks, p.At(ticks, "tick"))
	e.Start("attach", args{"session": true})
	e.WantOutput("refused setBreakpoints")
	e.Fail("evaluate", args{"expression": "1"}, "denied")
	e.Fail("pause", args{"threadId": e.Call("threads", nil).Int("threads.0.id")}, "denied")
	p.DAP("--mode", "read-write").Fail("attach", args{"session": true}, "denied")
}

func TestSessionsFolderMustBePrivate(t *testing.T) {
	debugtest.NeedUnix(t, "file modes")
	p := debugtest.NewProject(t)
	if err := os.Mkdir(p.SessionsDir(), 0o700); err != nil || os.Chmod(p.SessionsDir(), 0o755) != nil {
		t.Fatal("cannot make the folder: ", err)
	}
	agent := p.MCP()
	agent.WaitOutput("mode 755")
	agent.Call("list_sessions", nil)
	if left, _ := os.ReadDir(p.SessionsDir()); len(left) > 0 {
		t.Errorf("the folder holds %v", left)
	}
	listing := p.Stepgate("sessions")
	listing.WantExit(1)
	listing.WaitOutput("mode 755")
}
