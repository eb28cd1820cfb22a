//go:build unix

package trace_test

import (
	"strconv"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// stallAtExit adds a key that only the last comparison finds. It then stops stepgate,
// as an overloaded machine might, for longer than an attached program waits at its exit.
const stallAtExit = `const seen = { first: 1 };
function finish(stepgate) {
  seen.added = 2;
  require("node:child_process").spawn("sh", ["-c", "sleep 6; kill -CONT " + stepgate], { stdio: "ignore", env: { PATH: process.env.PATH } }).unref();
  process.kill(stepgate, "SIGSTOP");
}
if (process.argv[2]) setImmediate(finish, Number(process.argv[2]));
else require("node:http").createServer(function (request, response) {
  response.setHeader("connection", "close").end();
  this.close(() => finish(Number(request.url.slice(1))));
}).listen(0, "127.0.0.1", function () { console.log("listening on " + this.address().port); });
`

func TestALateDebuggerAtTheProgramsExit(t *testing.T) {
	watch := args{"writes": "seen", "file": "main.js"}
	t.Run("is waited for by a program that it launched", func(t *testing.T) {
		t.Parallel()
		project := debugtest.NewProject(t)
		project.Write("main.js", stallAtExit)
		agent := project.MCP()
		agent.Call("trace", running("main.js", watch).With("args", []string{"main.js", strconv.Itoa(agent.PID)})).Want("probes.0.unseen.0.path", "seen.added")
	})
	t.Run("says what an attached one did not wait for", func(t *testing.T) {
		t.Parallel()
		project := debugtest.NewProject(t)
		project.Write("main.js", stallAtExit)
		agent, process := project.MCP(), project.StartNode("--inspect-port=0", "main.js")
		live := server{process, "http://127.0.0.1:" + process.WaitOutput(`listening on (\d+)`)}
		answer := agent.Call("trace", args{"pid": live.PID, "probes": []args{watch}, "trigger": live.request("/" + strconv.Itoa(agent.PID)), "settle_ms": patientMS, "timeout_ms": patientMS}).
			Want("ended", "exit")
		// A signal takes a moment to stop every thread, in which stepgate may still get its look.
		if !answer.Has("probes.0.unseen.0") {
			answer.WantContains("probes.0.message", "before the probe's last look")
		}
	})
}
