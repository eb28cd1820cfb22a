//go:build unix

package faults_test

import (
	"fmt"
	"net"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// blocker is blocker.cjs, which does what each line of its input says.
type blocker struct {
	*debugtest.Process
	t       *testing.T
	project *debugtest.Project
}

func startBlocker(t *testing.T, project *debugtest.Project) blocker {
	project.Run("mkfifo", "gate")
	return blocker{start(project, "blocker.cjs"), t, project}
}

func (b blocker) block() {
	tell(b.t, b.Process, "block")
	b.WaitOutput("blocked")
}

func (b blocker) unblock() { b.project.Write("gate", "open\n") }

func (b blocker) wantAsFound() {
	b.t.Helper()
	debugtest.Eventually(b.t, "the program is as it was found", func() bool {
		tell(b.t, b.Process, "state")
		return strings.HasSuffix(b.Stdout(), "left []\n")
	})
}

func TestAnInspectorThatOpensLateIsClosed(t *testing.T) {
	debugtest.EachNode(t, "faults", func(t *testing.T, project *debugtest.Project) {
		t.Parallel()
		program, agent := startBlocker(t, project), project.MCP()
		program.block()
		message := agent.Fail("attach_node", args{"pid": program.PID}, "attach_failed").Str("message")
		if !strings.Contains(message, "blocked") || !strings.Contains(message, "A background process") {
			t.Errorf("the answer does not say what is left to do: %s", message)
		}
		agent.Stdin.Close()
		agent.WantExit(0)
		program.unblock()
		program.Inspector()
		program.wantAsFound()
		agent.WantNothingLeft()
	})
}

func TestAProgramThatIsTooBusyToAnswerIsLeftLater(t *testing.T) {
	debugtest.EachNode(t, "faults", func(t *testing.T, project *debugtest.Project) {
		t.Parallel()
		program, agent := startBlocker(t, project), project.MCP()
		agent.Call("attach_node", args{"pid": program.PID})
		agent.Call("set_breakpoint", project.At("blocker.cjs", "unblocked"))
		program.block()
		if note := agent.Call("close_session", nil).Str("note"); !strings.Contains(note, "does not answer") {
			t.Errorf("the answer does not say that the program has yet to be left: %q", note)
		}
		agent.Stdin.Close()
		agent.WantExit(0)
		program.unblock()
		program.wantAsFound()
		agent.WantNothingLeft()
	})
}

func TestAnInspectorDoesNotReopenAfterALongComputation(t *testing.T) {
	debugtest.EachNode(t, "faults", func(t *testing.T, project *debugtest.Project) {
		program, agent := startBlocker(t, project), project.MCP()
		tell(t, program.Process, "spin")
		program.WaitOutput("spinning")
		agent.Call("attach_node", args{"pid": program.PID})
		agent.Call("close_session", nil)
		project.Write("enough", "")
		program.wantAsFound()
	})
}

func TestAWorkerThatStartsAsWeLeaveIsNotHeldForGood(t *testing.T) {
	debugtest.EachNode(t, "faults", func(t *testing.T, project *debugtest.Project) {
		program, agent := startBlocker(t, project), project.MCP()
		tell(t, program.Process, "workers")
		for range 3 * setting(t, "STEPGATE_TEST_ROUNDS") {
			agent.Call("attach_node", args{"pid": program.PID})
			// This answers between a worker's creation, at which it is told to wait for us, and its start.
			agent.Call("evaluate", args{"expression": "new Promise((resolve) => process.once('worker', () => resolve()))"})
			agent.Call("close_session", nil)
		}
		project.Write("enough", "")
		program.WaitOutput("all workers ran")
		program.wantAsFound()
	})
}

// Node blocks while it closes its inspector, until each debugger has hung up.
func TestAWatchdogHangsUpOnAnInspectorThatIsClosing(t *testing.T) {
	debugtest.EachNode(t, "faults", func(t *testing.T, project *debugtest.Project) {
		program, agent := startBlocker(t, project), project.MCP()
		agent.Call("attach_node", args{"pid": program.PID})
		_, port := program.Inspector()
		agent.Signal(syscall.SIGSTOP)
		tell(t, program.Process, "close")
		debugtest.Eventually(t, "the inspector has stopped listening", func() bool {
			knock, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
			return err != nil || knock.Close() != nil
		})
		agent.Signal(syscall.SIGKILL)
		program.WaitOutput("closed")
		agent.WantNothingLeft()
	})
}

func TestALaterStepgateCleansUpAfterOneThatCouldNot(t *testing.T) {
	project := debugtest.Fixture(t, "faults")
	program, first := startBlocker(t, project), project.MCP()
	first.Call("attach_node", args{"pid": program.PID})
	first.Call("set_breakpoint", project.At("blocker.cjs", "unblocked").With("log_message", "here"))
	watchdogs := children(first.PID, "--stepgate-detach")
	if len(watchdogs) != 1 {
		t.Fatalf("stepgate has the watchdogs %v, want one", watchdogs)
	}
	_ = syscall.Kill(watchdogs[0], syscall.SIGKILL)
	first.Signal(syscall.SIGKILL)
	first.WantNothingLeft()
	tell(t, program.Process, "state")
	program.WaitOutput(`left \[__stepgate.*ws://`)

	second := project.MCP()
	_, port := program.Inspector()
	second.Call("attach_node", args{"port": port})
	second.Call("close_session", nil)
	program.wantAsFound()
}

func TestOurSignalWentToTheProgramsOwnHandler(t *testing.T) {
	project := debugtest.Fixture(t, "faults")
	agent := project.MCP()
	for _, handler := range []string{`console.log("rotated")`, `console.log("rotated"), process.exit()`} {
		program := project.StartNode("-e", `process.on("SIGUSR1", () => (`+handler+`)); process.stdin.resume(); console.log("ready")`)
		program.WaitOutput("ready")
		answer, failed := agent.Go("attach_node", args{"pid": program.PID}).Outcome()
		if message := answer.Str("message"); !failed || !strings.Contains(message, "own SIGUSR1 handler") || runtime.GOOS == "linux" && strings.Contains(message, "blocked") {
			t.Errorf("with the handler %s, the answer is %s", handler, answer.Text)
		}
		if count := strings.Count(program.Stdout(), "rotated"); count != 1 {
			t.Errorf("the handler ran %d times", count)
		}
	}
}

func TestAnAnswerLeadsWithACrash(t *testing.T) {
	project := debugtest.Fixture(t, "faults")
	agent := project.MCP()
	crash := args{"evaluate": "require('node:child_process').execSync('kill -9 ' + process.pid)"}
	for _, tool := range []call{{"trace", args{"probes": []args{project.At("blocker.cjs", "unblocked")}}}, {"profile", args{"kind": "cpu"}}} {
		for _, subject := range []args{
			{"pid": start(project, "blocker.cjs").PID, "trigger": crash},
			{"command": "node", "args": []string{"-e", "require('./blocker.cjs'); process.kill(process.pid, 'SIGKILL')"}},
		} {
			for name, value := range tool.args {
				subject[name] = value
			}
			answer := agent.Call(tool.tool, subject)
			if !strings.HasPrefix(answer.Text, `{"crash":"the program`) || !strings.Contains(answer.Str("crash"), "kill") || strings.Contains(answer.Text, "never ran") {
				t.Errorf("%s %v answered %s", tool.tool, subject, answer.Text)
			}
		}
	}
}
