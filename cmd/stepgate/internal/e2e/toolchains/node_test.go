package toolchains_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

var nodeToolchains = []struct {
	name, command string
	// everyNode marks the ways of loading code that differ between versions of Node.
	everyNode bool
}{
	{"tsc ESM", "node out/tsc-esm/main.js", false},
	{"tsc CommonJS", "node out/tsc-cjs/main.js", false},
	{"tsc inline maps", "node out/tsc-inline/main.js", false},
	{"tsc 7", "node out/tsc-native/main.js", false},
	{"esbuild", "node out/esbuild/main.js", false},
	{"esbuild minified", "node out/esbuild-minified/main.js", false},
	{"swc", "node out/swc/main.js", false},
	{"Babel for ES5", "node out/babel/main.js", false},
	{"Rollup and terser over tsc", "node out/rollup/main.mjs", false},
	{"tsx", "tsx src/main.ts", true},
	{"ts-node", "ts-node src/main.ts", false},
	{"npm start", "npm start", false},
	{"forked child", "node out/tsc-cjs/fork.js", true},
	{"cluster", "node out/tsc-cjs/cluster.js", false},
	{"worker thread", "node out/tsc-cjs/threads.js", true},
	{"vitest", "vitest run", true},
	{"jest and ts-jest", "jest", true},
	{"mocha and tsx", "mocha --import=tsx test/price.test.ts", false},
	{"node test runner", "node --test out/tsc-cjs/node-test.js", true},
}

func TestNodeToolchains(t *testing.T) {
	for _, toolchain := range nodeToolchains {
		t.Run(toolchain.name, func(t *testing.T) {
			words := strings.Fields(toolchain.command)
			t.Run("DAP", func(t *testing.T) {
				project := toolchains(t)
				c := editorClient{project.DAP(), project, t}
				c.launch(price, words[0], words[1:]...)
				wantQuote(t, c, price)
			})
			t.Run("compiled", func(t *testing.T) {
				project := toolchains(t)
				// A breakpoint's condition is a script of stepgate's, and a script has all of its probes compiled in or none.
				line := project.At(price, "stop").With("values", []string{"subtotal", `new Error().stack.includes("stepgate:")`})
				project.MCP().Call("trace", args{
					"command": words[0], "args": words[1:], "timeout_ms": patientMS, "probes": []args{line, {"file": price, "function": "quote", "lines": true}},
				}).Want("exit_code", 0).Want("probes.0.rows.0.1", 21).Want("probes.0.rows.0.2", false).Want("probes.1.rows.0.2", 42)
			})
			for i, node := range debugtest.Nodes(t) {
				if i > 0 && !toolchain.everyNode {
					break
				}
				t.Run(fmt.Sprint("MCP on node", node.Major), func(t *testing.T) {
					project := toolchains(t)
					project.Node = node
					agent := agentClient{project.MCP()}
					agent.launch(price, words[0], words[1:]...)
					wantQuote(t, agent, price)
					agent.WantPause(price, "stop").Want("locals.subtotal", "21").Want("call_stack.0.function_name", "quote")
					agent.Call("list_breakpoints", nil).Want("0.verified", true).WantAbsent("0.warning")

					// The program must then finish as it does without a debugger.
					agent.resume()
					agent.WantEnd(0)
					if output := agent.Output().WantContains("", "quoting").Text; strings.Contains(strings.ToLower(output), "debugger") {
						t.Errorf("an inspector's banner is in the program's output: %s", output)
					}
				})
			}
		})
	}
}

func TestNodeTypeStripping(t *testing.T) {
	nodes := slices.DeleteFunc(slices.Clone(debugtest.Nodes(t)), func(node debugtest.Node) bool {
		return node.Major < 22 || node.Major == 22 && node.Minor < 18
	})
	if len(nodes) == 0 {
		debugtest.Skip(t, "type stripping needs Node 22.18 or later: name one in STEPGATE_TEST_NODES")
	}
	for _, node := range nodes {
		t.Run(fmt.Sprint("node", node.Major), func(t *testing.T) {
			overBoth(t, func(t *testing.T) *debugtest.Project {
				project := toolchains(t)
				project.Node = node
				project.Write("src/package.json", `{"type": "module"}`)
				project.Replace("src/main.ts", "price.js", "price.ts")
				project.Replace(price, "rates.js", "rates.ts")
				return project
			}, func(t *testing.T, _ *debugtest.Project, c client) {
				c.launch(price, "node", "src/main.ts")
				wantQuote(t, c, price)
			})
		})
	}
}

func TestNodeWatchAfterARestart(t *testing.T) {
	overBoth(t, toolchains, func(t *testing.T, project *debugtest.Project, c client) {
		c.launch(price, "node", "--watch", "out/tsc-cjs/main.js")
		wantQuote(t, c, price)
		c.resume()
		project.Replace("out/tsc-cjs/price.js", "price: 7", "price: 8")
		c.WantPause(price, "stop")
		c.WantValue("subtotal", "24")
	})
}
