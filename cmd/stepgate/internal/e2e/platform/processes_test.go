package platform_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// family starts a child that is meant to outlive it.
const family = `const child = require('node:child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { detached: true, stdio: 'ignore' });
const pids = [process.pid, child.pid];
setInterval(() => {}, 1000); // @started
`

func wantEnded(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		debugtest.Eventually(t, fmt.Sprint("process ", pid, " has ended"), func() bool { return !debugtest.Alive(pid) })
	}
}

func TestALaunchLeavesNothing(t *testing.T) {
	project := newProject(t)
	project.Write("main.js", family)
	agent := project.MCP()
	launch := func() (pids []int) {
		agent.Launch(args{"script": "main.js"}, project.At("main.js", "started"))
		agent.WantPause("main.js", "started")
		debugtest.ParseJSON(t, agent.Call("evaluate", args{"expression": "pids"}).Str("preview")).Decode(&pids)
		if len(pids) != 2 || !debugtest.Alive(pids[1]) {
			t.Fatalf("the processes %v do not run", pids)
		}
		return pids
	}

	pids := launch()
	agent.Call("close_session", nil)
	wantEnded(t, pids...)
	// Wine lacks the call with which os.RemoveAll deletes.
	if left, _ := filepath.Glob(filepath.Join(project.Temp, "stepgate-node-*")); len(left) > 0 && !underWine {
		t.Errorf("%q is left", left)
	}

	pids = launch()
	agent.Process.Signal(os.Kill)
	wantEnded(t, pids...)
}

func TestALaunchInAnEditorsTerminalLeavesNothing(t *testing.T) {
	project := newProject(t)
	project.Write("main.js", family)
	editor := project.ConnectAs(project.Stepgate("dap").Conn(), args{"supportsRunInTerminalRequest": true}, func(_ context.Context, _ string, raw json.RawMessage) (any, error) {
		var request struct{ Args []string }
		err := json.Unmarshal(raw, &request)
		return args{"processId": project.Start(request.Args[0], request.Args[1:]...).PID}, err
	})
	editor.Start("launch", args{"program": project.Path("main.js"), "console": "integratedTerminal"}, project.At("main.js", "started"))
	editor.WantPause("main.js", "started")
	child, err := strconv.Atoi(editor.Evaluate("child.pid").Str("result"))
	if err != nil || !debugtest.Alive(child) {
		t.Fatalf("process %d does not run: %v", child, err)
	}
	editor.Call("disconnect", args{"terminateDebuggee": true})
	wantEnded(t, child)
}

const server = `let ticks = 0;
setInterval(() => {
  ticks++; // @tick
}, 20);
const server = require('node:net').createServer().listen(0, '127.0.0.1', () => console.log('port', server.address().port));
`

// listens does not connect, which an inspector's closer would take for another debugger.
func listens(port int) bool {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err == nil {
		listener.Close()
	}
	return err != nil
}

func TestAttachingByPIDClosesTheInspectorAgain(t *testing.T) {
	project := newProject(t)
	project.Write("main.js", server)
	inspector := debugtest.FreePort(t)
	program, agent := project.Start("node", fmt.Sprint("--inspect-port=", inspector), "main.js"), project.MCP()
	port, _ := strconv.Atoi(program.WaitOutput(`port (\d+)\s`))
	listed := agent.Call("list_processes", nil).Find("processes", "pid", program.PID).WantContains("command", "main.js").Want("cwd", project.Dir)

	// Wine names no owner of a listening socket, which makes it a system whose table cannot be read.
	if underWine {
		listed.WantContains("ports_error", "who listens")
		agent.Fail("attach_node", args{"pid": program.PID}, "attach_failed").WantContains("message", "who listens", "--inspect")
		if listens(inspector) {
			t.Error("an inspector was opened that could not be found")
		}
		return
	}
	listed.Want("ports", []int{port})
	for _, leave := range []func(){func() { agent.Call("close_session", nil) }, func() { agent.Process.Signal(os.Kill) }} {
		agent.Call("attach_node", args{"pid": program.PID})
		agent.Break("main.js", "tick")
		agent.WantPause("main.js", "tick")
		leave()
		debugtest.Eventually(t, "the inspector has closed", func() bool { return !listens(inspector) })
		if !listens(port) {
			t.Fatalf("the program has ended: %s", program.Stderr())
		}
	}
}

func TestAttachingByPort(t *testing.T) {
	project := newProject(t)
	project.Write("main.js", server)
	program, agent := project.Start("node", "--inspect=0", "main.js"), project.MCP()
	_, inspector := program.Inspector()
	agent.Call("attach_node", args{"port": inspector})
	agent.Break("main.js", "tick")
	agent.WantPause("main.js", "tick")
	agent.Call("close_session", nil)
	if !listens(inspector) {
		t.Errorf("the user's inspector has closed: %s", program.Stderr())
	}
}
