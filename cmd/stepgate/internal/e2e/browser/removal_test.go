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

func TestLeavingAWorkerAtAReturnLeavesTheTabAlive(t *testing.T) {
	s := serveShop(t)
	s.project.Write("spin/index.html", `<script>const worker = new Worker("spin.js"); const ask = () => new Promise((answer) => { worker.onmessage = (m) => answer(m.data); worker.postMessage(0); });</script>`)
	s.project.Write("spin/spin.js", `function plain(a) {
  globalThis.last = a;
} // @plain
onmessage = () => {
  postMessage("spinning");
  for (const end = Date.now() + 1000; Date.now() < end; ) plain(1);
};
`)
	_, port := s.startChromium(s.project.Serve("spin") + "/?spin")
	s.attach(port, "?spin")
	s.Call("set_breakpoint", s.project.At("spin/spin.js", "plain").With("condition", "false"))
	debugtest.Eventually(t, "the worker's breakpoint", func() bool { return s.Call("list_breakpoints", nil).Is("0.verified", true) })
	s.WantValue("await ask()", `"spinning"`)
	s.Call("close_session", nil)
	s.attach(port, "?spin")
	s.WantValue("await ask()", `"spinning"`)
}
