package places_test

import (
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// idle returns a project whose main.js runs for good if it has an argument, and two probes that it never hits.
func idle(t *testing.T) (project *debugtest.Project, unloaded, uncalled args) {
	t.Helper()
	project = debugtest.NewProject(t)
	project.Write("later.js", "console.log(1); // @later\n")
	project.Write("main.js", `globalThis.unused = function () {
  console.log(2); // @unused
};
if (process.argv[2]) setInterval(() => {}, 1000);
console.log("ready");
`)
	return project, project.At("later.js", "later"), project.At("main.js", "unused")
}

func TestNeverIsSaidOnlyOfAWholeRun(t *testing.T) {
	project, unloaded, uncalled := idle(t)
	agent, whole := project.MCP(), running("main.js", unloaded, uncalled)
	agent.Call("trace", whole).WantContains("probes.0.message", "never loaded").Want("probes.1.message", "it never ran")

	// A crowded machine may not get as far as starting Node, which is told in the same words.
	late, _ := agent.Go("trace", whole.With("args", []string{"main.js", "stay"}).With("timeout_ms", 1500)).Outcome()
	wantWith(t, late.Text, "time ran out", "timeout_ms")
	wantWithout(t, late.Text, "never")

	live := project.StartNode("--inspect-port=0", "main.js", "stay")
	live.WaitOutput("ready")
	part := agent.Call("trace", args{"pid": live.PID, "probes": []args{unloaded, uncalled}, "trigger": args{"evaluate": "0"}, "timeout_ms": 45_000}).
		WantContains("probes.0.message", "not loaded while it was traced").Want("probes.1.message", "it did not run while it was traced")
	wantWithout(t, part.Text, "never")
}

func TestFileThatMayBeInABundleWithoutAMapIsNotCalledUnloaded(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("part.ts", "console.log(1); // @part\n")
	project.Run("esbuild", "part.ts", "--bundle", "--outfile=bundle.js")
	answer := project.MCP().Call("trace", running("bundle.js", project.At("part.ts", "part"))).WantContains("probes.0.message", "may be part of bundle.js")
	wantWithout(t, answer.Text, "never")
}

func TestCommandThatRunsAnotherRuntime(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the runtime is a shell script")
	}
	project, unloaded, _ := idle(t)
	project.Write("node_modules/.bin/workerd", "#!/bin/sh\n")
	if err := os.Chmod(project.Path("node_modules/.bin/workerd"), 0o755); err != nil {
		t.Fatal(err)
	}
	project.Write("workerd.js", `require("node:child_process").spawn("node_modules/.bin/workerd", ["serve"]);`)

	agent := project.MCP()
	wantWithout(t, agent.Call("trace", running("workerd.js", unloaded)).WantContains("note", "runs workerd").Text, "never", "not loaded")
	agent.Fail("launch_node", args{"command": "workerd", "args": []string{"serve"}}, "launch_failed").WantContains("message", "runs workerd")
	wantWithout(t, agent.Launch(args{"script": "workerd.js"}, unloaded).WantContains("message", "runs workerd").Str("message"), "not loaded")

	trace := project.Stepgate("trace", "later.js:1", "hit", "--", "workerd", "serve")
	trace.Wait()
	wantWith(t, trace.Stderr(), "runs workerd")
	editor := project.DAP()
	editor.Start("launch", args{"type": "node", "cwd": project.Dir, "program": "workerd.js"}, unloaded)
	editor.WantOutput("runs workerd")
}

func TestCopyThatLacksTheLineIsNoCauseToSayThatItMoved(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("shared.js", `globalThis.render = function (count) {
  if (CLIENT) {
    console.log("client", count); // @client
  }
  console.log("both", count);
};
setInterval(() => render(1), 20);
`)
	agent := project.MCP()
	for _, client := range []string{"true", "false"} {
		project.Run("esbuild", "shared.js", "--define:CLIENT="+client, "--minify-syntax", "--sourcemap", "--outfile="+client+".js")
		agent.Launch(args{"script": client + ".js"})
		agent.Call("resume", nil)
	}
	// Sessions are looked at in no fixed order.
	probes := slices.Repeat([]args{project.At("shared.js", "client")}, 8)
	for _, report := range agent.Call("trace", args{"probes": probes, "max_hits": 40, "timeout_ms": 45_000}).List("probes") {
		wantWithout(t, report.Want("verified", true).Want("columns", raw(`["#","count"]`)).Text, "moved")
	}
}

func TestMapWithAnotherTextThanAnUneditedFileIsNoStaleBuild(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("part.js", "console.log(WIDTH); // @stop\n")
	// The first of two steps gives no map, so the second one's holds a text that is in no file.
	project.Write("main.js", `require.extensions[".js"] = (module, file) => {
  const text = require("node:fs").readFileSync(file, "utf8").replace("WIDTH", "80");
  const map = { version: 3, sources: [file], sourcesContent: [text], names: [], mappings: "AAAA" };
  module._compile(text + "//# sourceMappingURL=data:application/json;base64," + btoa(JSON.stringify(map)), file);
};
require("./part.js");
`)
	if err := os.Chtimes(project.Path("part.js"), time.Time{}, time.Now().Add(-time.Minute)); err != nil {
		t.Fatal(err)
	}
	answer := project.MCP().Call("trace", running("main.js", project.At("part.js", "stop"))).Want("probes.0.hits", 1).WantContains("probes.0.message", "another text")
	wantWithout(t, answer.Text, "stale")
}
