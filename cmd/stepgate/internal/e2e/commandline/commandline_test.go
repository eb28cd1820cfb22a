// Package commandline_test checks stepgate's flags, variables, exit codes and tool lists.
package commandline_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestFlagsAndVariables(t *testing.T) {
	for _, c := range []struct {
		variable, line string
		code           int
		says           string
	}{
		{"", "--help", 0, "--dap-port"},
		{"", "-h", 0, "trace"},
		{"", "trace --help", 0, "--max-hits"},
		{"", "--version", 0, "stepgate "},
		{"", "-V", 0, "stepgate "},
		{"", "--prot 1", 1, "--prot"},
		{"", "--port=0", 1, "1 to 65535"},
		{"", "--port 65536", 1, "not a port"},
		{"", "--port auto --host 0.0.0.0", 1, "--allow-remote"},
		{"", "dap --port 0 --host 0.0.0.0 --allow-remote", 1, "STEPGATE_TOKEN"},
		{"LYNCEUS_ALLOW_REMOTE=On", "dap --port 0 --host 0.0.0.0", 1, "STEPGATE_TOKEN"},
		{"LYNCEUS_LOG=loud", "", 1, "loud"},
		{"CDP_MCP_LOG=warn", "", 0, "CDP_MCP_LOG is deprecated"},
		{"STEPGATE_LOGPOINT_BUFFER=", "", 0, ""},
		{"MCP_LOGPOINT_BUFFER_SIZE=0", "", 1, "at least 1"},
		{"", "--tools cpd", 1, "dap"},
		{"", "--old x --tools dap", 0, "ignoring the unknown flag --old"},
		{"", "trace a.ts x -- node", 1, "FILE:LINE"},
		{"", "trace a.ts:1 --lines -- node", 1, "needs FILE#function"},
		{"", "trace a.ts:1 x", 1, "name one program"},
		{"", "trace a.ts:1 x --attach host:port", 1, "HOST:PORT"},
	} {
		t.Run(c.variable+" "+c.line, func(t *testing.T) {
			project := debugtest.NewProject(t)
			project.Env = append(project.Env, strings.Fields(c.variable)...)
			process := project.Stepgate(strings.Fields(c.line)...)
			process.Stdin.Close()
			process.WantExit(c.code)
			if said := process.Stdout() + process.Stderr(); !strings.Contains(said, c.says) {
				t.Errorf("no %q in:\n%s", c.says, said)
			}
		})
	}
}

func TestSignalsEndSessionsWithTheContractsStatus(t *testing.T) {
	project := debugtest.Fixture(t, "cart")
	for signal, dapStatus := range map[os.Signal]int{os.Interrupt: 130, syscall.SIGTERM: 143} {
		agent := project.MCP()
		agent.Call("launch_node", debugtest.Args{"script": "dist/server.js"})
		agent.Signal(signal)
		agent.WantExit(0)
		agent.WantNothingLeft()

		agent = project.MCP("--tools", "dap")
		agent.Signal(signal)
		agent.WantExit(dapStatus)
	}
}

func TestProcessesListsANodeServer(t *testing.T) {
	project := debugtest.Fixture(t, "cart")
	server := project.StartNode("dist/server.js")
	port := server.WaitOutput(`listening on \S+:(\d+)`)

	listing := project.Stepgate("processes", "--json")
	listing.WantExit(0)
	debugtest.ParseJSON(t, listing.Stdout()).Find("processes", "pid", server.PID).Want("cwd", project.Dir).WantContains("ports", port)

	project.Stepgate("processes").WaitOutput(`(?m)^` + strconv.Itoa(server.PID) + ` +` + port + ` .*dist/server.js`)

	inspected := project.Start("node", "--inspect=0", "-e", "setInterval(() => {}, 1000)")
	_, inspector := inspected.Inspector()
	project.Stepgate("processes").WaitOutput(`(?m)^` + strconv.Itoa(inspected.PID) + ` +` + strconv.Itoa(inspector) + `\(inspector\)`)
}

func TestBashCompletes(t *testing.T) {
	debugtest.NeedUnix(t, "bash of its own")
	if _, err := exec.LookPath("bash"); err != nil {
		debugtest.Skip(t, "bash is not installed")
	}
	project := debugtest.NewProject(t)
	project.Write("bin/.keep", "")
	if err := os.Symlink(debugtest.Binary(t), filepath.Join(project.Dir, "bin", "stepgate")); err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{
		"tra": "trace", "--dap-p": "--dap-port", "trace --max": "--max-hits --max-rows", "--tools de": "default", "completion z": "zsh", "trace -- no": "",
		"--tools = de": "default", "--tools=de": "--tools=default", "--mode read": "read-only read-write", "setup c": "claude copilot codex cursor",
		"profile --for 1s c": "cpu coverage", "profile coverage c": "",
	} {
		script := `PATH=$PWD/bin:$PATH; source <(stepgate completion bash)
			COMP_WORDS=(stepgate ` + typed + `); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _stepgate; echo "${COMPREPLY[@]}"`
		if got := strings.TrimSpace(project.Run("bash", "-c", script)); got != want {
			t.Errorf("%q completes to %q", typed, got)
		}
	}
}

func TestCodeOnNodesCommandLineIsAProgram(t *testing.T) {
	debugtest.EachNode(t, "cart", func(_ *testing.T, project *debugtest.Project) {
		agent := project.MCP()
		agent.Launch(debugtest.Args{"command": "node", "args": []string{"-e", "let a = 1;\nprocess.exitCode = a + 2;"}}).Want("script", "[eval]")
		agent.Call("wait_for_pause", nil).Want("call_stack.0.file", "[eval]").Want("call_stack.0.line", 1)
		agent.Call("resume", nil)
		agent.WantEnd(3)
	})
}
