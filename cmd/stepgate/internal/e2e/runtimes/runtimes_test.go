// Package runtimes_test runs one suite of scenarios on every runtime, and then what is particular to each.
package runtimes_test

import (
	"slices"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// runtime is a row of the suite's table.
type runtime struct {
	name string
	// prepare makes command available in a project.
	prepare func(*testing.T, *debugtest.Project)
	command string
	// run comes before a file's name, and inspect before that to open an inspector on a free port.
	run, inspect []string
	editorType   string
	// server is set for a runtime whose programs are the handlers of a server that all scenarios share.
	server *devServer
}

// runtimes has those whose programs are processes.
var runtimes = []runtime{
	{
		name: "Node", command: "node", editorType: "node", run: []string{"--no-warnings"}, inspect: []string{"--inspect=127.0.0.1:0"},
		prepare: useNodeForTypeScript,
	},
	{
		name: "Bun", command: "bun", editorType: "bun", inspect: []string{"--inspect=127.0.0.1:0"},
		prepare: func(_ *testing.T, p *debugtest.Project) { p.Install("bun") },
	},
	{
		name: "Deno", command: "deno", editorType: "deno", run: []string{"run", "--allow-read"}, inspect: []string{"--inspect=127.0.0.1:0"},
		prepare: func(_ *testing.T, p *debugtest.Project) {
			p.Install("deno")
			p.Env = append(p.Env, "NO_COLOR=1")
		},
	},
}

func useNodeForTypeScript(t *testing.T, project *debugtest.Project) {
	nodes := debugtest.Nodes(t)
	at := slices.IndexFunc(nodes, func(node debugtest.Node) bool { return node.Major >= 24 })
	if at < 0 {
		debugtest.Skip(t, "these scenarios are in TypeScript, for Node 24 or later: name one in STEPGATE_TEST_NODES")
	}
	project.Node = nodes[at]
}

func (r runtime) argsFor(file string) []string { return append(slices.Clone(r.run), file) }

// running returns the arguments with which a tool starts a file.
func (r runtime) running(file string) args {
	return args{"command": r.command, "args": r.argsFor(file)}
}

// executable returns what the test itself starts.
func (r runtime) executable(t *testing.T) string {
	if r.command == "node" {
		return r.command
	}
	return debugtest.RuntimeBinary(t, r.command)
}

func eachRuntime(t *testing.T, test func(*testing.T, *debugtest.Project, runtime)) {
	for _, r := range runtimes {
		t.Run(r.name, func(t *testing.T) {
			project := debugtest.Fixture(t, "runtimes")
			r.prepare(t, project)
			test(t, project, r)
		})
	}
}

// launch runs a file up to the first of the breakpoints.
func (r runtime) launch(t *testing.T, agent *debugtest.Agent, file string, breakpoints ...args) {
	t.Helper()
	if r.server == nil {
		agent.Launch(r.running(file), breakpoints...)
		return
	}
	r.server.attach(agent)
	for _, breakpoint := range breakpoints {
		agent.Call("set_breakpoint", breakpoint)
	}
	r.server.run(t, file)
}

// wantEnd waits for the end of a file that has been launched. Only a process has an exit code.
func (r runtime) wantEnd(t *testing.T, agent *debugtest.Agent, code int) {
	t.Helper()
	if r.server == nil {
		agent.WantEnd(code)
	} else {
		r.server.wantAnswer(t)
	}
}

// watch calls trace or profile on one run of a file.
func (r runtime) watch(agent *debugtest.Agent, tool, file string, arguments args, code int) debugtest.JSON {
	if r.server != nil {
		return agent.Call(tool, arguments.With("pid", r.server.PID).With("trigger", args{"http": args{"url": r.server.url + "/" + file}}))
	}
	return agent.Call(tool, arguments.With("command", r.command).With("args", r.argsFor(file))).Want("exit_code", code)
}
