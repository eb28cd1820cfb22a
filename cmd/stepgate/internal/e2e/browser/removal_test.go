package browser_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// A function that is called in a tight loop is nearly always at its breakpoint when that is removed.
func TestRemovingTheLastBreakpointAtAReturnLeavesTheTabAlive(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("index.html", `<script src="a.js"></script>`)
	project.Write("a.js", `function plain(a) {
  globalThis.last = a;
} // @plain
const arrow = (a) => {
  globalThis.last = [a].map((b) => b);
}; // @arrow
function empty() {
} // @empty
function spin(f) {
  for (const end = Date.now() + 400; Date.now() < end; ) f(1);
}
`)
	agent := project.MCP()
	agent.LaunchChrome(project.Serve("."))
	for _, name := range []string{"plain", "arrow", "empty"} {
		set := agent.Call("set_breakpoint", project.At("a.js", name).With("condition", "false"))
		agent.Call("evaluate", args{"expression": "void setTimeout(spin, 0, " + name + ")"})
		agent.Call("remove_breakpoint", args{"id": set.Str("id")})
		agent.WantValue("spin("+name+"), 'alive'", `"alive"`)
	}
}
