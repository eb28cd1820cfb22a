// Package profile_test drives the profile tool and command against testdata/hotspots.
package profile_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// trailBytes is the least that one visit keeps: 5,000 doubles.
const trailBytes = 5000 * 8

// ask makes one call of profile, whose answer must fit 4 KB.
func ask(t *testing.T, agent *debugtest.Agent, kind string, arguments args) debugtest.JSON {
	t.Helper()
	answer := agent.Call("profile", arguments.With("kind", kind))
	if len(answer.Text) > 4096 {
		t.Errorf("the answer has %d bytes: %s", len(answer.Text), answer.Text)
	}
	return answer
}

// onServer returns the arguments that start a build of the server, and request a route.
func onServer(t *testing.T, script, route string, repeat int) args {
	port := strconv.Itoa(debugtest.FreePort(t))
	return args{"command": "node", "args": []string{script}, "env": args{"PORT": port}, "trigger": get("http://127.0.0.1:"+port+route, repeat)}
}

func get(url string, repeat int) args { return args{"http": args{"url": url, "repeat": repeat}} }

func fetch(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func wantFunction(project *debugtest.Project, entry debugtest.JSON, name, file, marker string) debugtest.JSON {
	return entry.Want("function", name).Want("file", file).Want("line", project.Line(file, marker))
}

// wantLeak checks the answer about 30 visits.
func wantLeak(t *testing.T, project *debugtest.Project, answer debugtest.JSON) {
	t.Helper()
	wantFunction(project, answer.Find("top", "function", "recordVisit"), "recordVisit", "src/visits.ts", "leak")
	holder := answer.Get("held.0").Want("path", "history.recent").Want("type", "Map")
	holder.WantContains("of", "30 Visit").Want("file", "src/visits.ts").Want("line", project.Line("src/visits.ts", "history"))
	if bytes := holder.Int("bytes"); bytes < 30*trailBytes || bytes > 31*trailBytes {
		t.Errorf("30 visits hold %d bytes", bytes)
	}
	if strings.Contains(answer.Text, `"function":"summarize"`) && answer.Find("top", "function", "summarize").Int("bytes") > trailBytes {
		t.Errorf("garbage is counted as alive: %s", answer.Text)
	}
}

// wantCounts checks the counts of marked lines of shipping.ts.
func wantCounts(t *testing.T, project *debugtest.Project, answer debugtest.JSON, want map[string]int) {
	t.Helper()
	var ranges struct {
		Ran    []struct{ Line, To, Count int }
		NotRun []struct{ Line, To, Count int } `json:"not_run"`
	}
	answer.Want("file", "src/shipping.ts").Decode(&ranges)
	counts := map[int]int{}
	for _, lines := range append(ranges.Ran, ranges.NotRun...) {
		for line := lines.Line; line <= max(lines.Line, lines.To); line++ {
			counts[line] = lines.Count
		}
	}
	for marker, count := range want {
		if got, listed := counts[project.Line("src/shipping.ts", marker)]; !listed || got != count {
			t.Errorf("@%s should have run %d times: %s", marker, count, answer.Text)
		}
	}
}

// parcels gives the counts after n parcels of 300 grams.
func parcels(n int) map[string]int {
	return map[string]int{"always": n, "heavy": 0, "base": n, "loop": 3 * n, "light": n, "never": 0}
}

func TestWhichFunctionMakesARouteSlow(t *testing.T) {
	project := debugtest.Fixture(t, "hotspots")
	agent := project.MCP()
	answer := ask(t, agent, "cpu", onServer(t, "dist/server.js", "/search/7", 2).With("path", "search.cpuprofile"))
	answer.Want("ended", "trigger").Want("trigger.status", 200).Want("path", "search.cpuprofile")
	slow := wantFunction(project, answer.Get("top.0"), "withoutDuplicates", "src/catalog.ts", "slow")
	slow.Want("caller", "search "+project.Place("src/catalog.ts", "search"))
	debugtest.ParseJSON(t, project.Read("search.cpuprofile")).Want("nodes.0.callFrame.functionName", "(root)").WantContains("nodes", "withoutDuplicates")
	agent.Call("list_sessions", nil).Want("sessions", []any{})

	t.Run("in minified code, by the author's name", func(t *testing.T) {
		answer := ask(t, agent.For(t), "cpu", onServer(t, "min/server.cjs", "/search/7", 2))
		wantFunction(project, answer.Get("top.0"), "withoutDuplicates", "src/catalog.ts", "slow")
	})
	t.Run("in a built-in, charged to its caller", func(t *testing.T) {
		answer := ask(t, agent.For(t), "cpu", onServer(t, "dist/server.js", "/login/secret", 3))
		wantFunction(project, answer.Get("top.0"), "hashPassword", "src/server.ts", "hash").Want("mostly_in", "pbkdf2Sync")
	})
	t.Run("none, where it waits", func(t *testing.T) {
		ask(t, agent.For(t), "cpu", onServer(t, "dist/server.js", "/wait", 1)).WantContains("note", "the rest was waiting")
	})
}

func TestWhatHoldsTheMemoryThatARouteLeaks(t *testing.T) {
	debugtest.EachNode(t, "hotspots", func(t *testing.T, project *debugtest.Project) {
		answer := ask(t, project.MCP(), "memory", onServer(t, "dist/server.js", "/visit", 30).With("path", "leak.heapsnapshot"))
		wantLeak(t, project, answer)
		answer.Want("top.0.function", "recordVisit")
		var saved struct{ Nodes, Strings []any }
		debugtest.ParseJSON(t, project.Read("leak.heapsnapshot")).Decode(&saved)
		if len(saved.Nodes) == 0 || len(saved.Strings) == 0 {
			t.Error("the saved snapshot is not whole")
		}
	})
}

func TestBuffersInAnExportedVariable(t *testing.T) {
	debugtest.EachNode(t, "hotspots", func(t *testing.T, project *debugtest.Project) {
		holder := ask(t, project.MCP(), "memory", onServer(t, "dist/server.js", "/upload", 30)).Get("held.0")
		holder.Want("path", "uploads").Want("line", project.Line("src/visits.ts", "uploads")).WantContains("of", "30 Uint8Array")
		if holder.Int("bytes") < 30*100_000 {
			t.Errorf("the buffers' bytes are missing: %s", holder.Text)
		}
	})
}

func TestEveryThreadCountsHoweverItEnds(t *testing.T) {
	family := args{"command": "node", "args": []string{"dist/family.js"}, "timeout_ms": 120_000}
	debugtest.EachNode(t, "hotspots", func(t *testing.T, project *debugtest.Project) {
		agent := project.MCP()
		answer := ask(t, agent, "coverage", family.With("file", "shipping.ts"))
		answer.Want("ended", "exit").Want("exit_code", 0).Want("threads", 5).WantAbsent("note")
		wantCounts(t, project, answer, parcels(5))
		wantFunction(project, answer.Get("top.0"), "shipping", "src/shipping.ts", "shipping").Want("calls", 5)

		answer = ask(t, agent, "cpu", family).Want("exit_code", 0).Want("threads", 5)
		wantFunction(project, answer.Find("top", "function", "withoutDuplicates"), "withoutDuplicates", "src/catalog.ts", "slow")
	})
}

func TestMemoryOfACommandThatExits(t *testing.T) {
	debugtest.EachNode(t, "hotspots", func(t *testing.T, project *debugtest.Project) {
		answer := ask(t, project.MCP(), "memory", args{"command": "node", "args": []string{"dist/family.js", "finishes"}})
		wantLeak(t, project, answer.Want("ended", "exit").Want("exit_code", 0))
	})
}

func TestALiveServerIsLeftAsItWas(t *testing.T) {
	project := debugtest.Fixture(t, "hotspots")
	server := project.StartNode("min/server.cjs")
	url := server.WaitOutput(`listening on (\S+)`)
	// This compiles shipping before coverage begins, and leaks what is not the profile's.
	fetch(t, url+"/ship/2000")
	for range 5 {
		fetch(t, url+"/visit")
	}
	before := fetch(t, url+"/state")
	agent, live := project.MCP(), args{"pid": server.PID}
	cover := live.With("file", "src/shipping.ts")

	for range 2 {
		wantCounts(t, project, ask(t, agent, "coverage", cover.With("trigger", get(url+"/ship/300", 2))), parcels(2))
	}
	answer := ask(t, agent, "coverage", cover.With("trigger", get(url+"/ship/1000", 101)))
	answer.Find("ran", "line", project.Line("src/shipping.ts", "loop")).Want("count", 1000).Want("at_least", true)
	wantLeak(t, project, ask(t, agent, "memory", live.With("trigger", get(url+"/visit", 30))))
	if after := fetch(t, url+"/state"); after != before {
		t.Errorf("the server's globals were %s, and are %s", before, after)
	}

	t.Run("also when the call is cancelled", func(t *testing.T) {
		agent := agent.For(t)
		agent.Call("attach_node", live)
		before := fetch(t, url+"/state")
		pending := agent.Request("tools/call", args{
			"name": "profile", "_meta": args{"progressToken": "p"},
			"arguments": args{"kind": "coverage", "file": "src/shipping.ts", "duration_ms": 600_000, "path": "cancelled.json"},
		})
		debugtest.Eventually(t, "the counters' global and some progress", func() bool { return fetch(t, url+"/state") != before && len(agent.Unasked()) > 0 })
		agent.Unasked()[0].Want("method", "notifications/progress")
		agent.Fail("profile", args{"kind": "cpu"}, "limit_exceeded")
		agent.Notify("notifications/cancelled", args{"requestId": pending.ID})
		debugtest.Eventually(t, "the next profile", func() bool {
			_, failed := agent.Go("profile", args{"kind": "cpu", "duration_ms": 1}).Outcome()
			return !failed
		})
		if after := fetch(t, url+"/state"); after != before {
			t.Errorf("the server's globals were %s, and are %s", before, after)
		}
		drafts, _ := filepath.Glob(project.Path(".stepgate-*"))
		if _, err := os.Stat(project.Path("cancelled.json")); err == nil || len(drafts) > 0 {
			t.Errorf("a file was left behind: %v", drafts)
		}
	})
}

func TestAPage(t *testing.T) {
	project := debugtest.Fixture(t, "hotspots")
	url, agent := project.Serve(".")+"/index.html", project.MCP()
	click := func(button string) args { return args{"trigger": args{"click": args{"selector": "#" + button}}} }
	wantCounts(t, project, ask(t, agent, "coverage", click("ship").With("url", url).With("file", "shipping.ts")), parcels(1))

	agent.LaunchChrome(url)
	wantFunction(project, ask(t, agent, "cpu", click("search")).Get("top.0"), "withoutDuplicates", "src/catalog.ts", "slow")
	wantLeak(t, project, ask(t, agent, "memory", click("visit")))
	wantCounts(t, project, ask(t, agent, "coverage", click("ship").With("file", "shipping.ts")), parcels(1))
}

func TestChildrenThatEndAtTheirParentsWill(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("sync.cjs", `require("child_process").execFileSync(process.execPath, ["quick.cjs"]);`)
	project.Write("quick.cjs", "console.log(1);\n")
	covered := project.MCP().Call("profile", args{"kind": "coverage", "file": "quick.cjs", "command": "node", "args": []string{"sync.cjs"}})
	covered.Want("exit_code", 0).Want("ran", []args{{"line": 1, "count": 1}})

	// This one is killed if it takes long to read.
	project.Write("child.cjs", "process.send('ready');\nsetInterval(() => {}, 1000);\n")
	project.Write("parent.cjs", `const child = require("child_process").fork("child.cjs");
		child.once("message", () => { child.kill(); setTimeout(() => child.kill("SIGKILL"), 2000).unref(); });`)
	project.MCP().Call("profile", args{"kind": "memory", "command": "node", "args": []string{"parent.cjs"}}).Want("exit_code", 0).Want("threads", 2)
}

func TestALongFileIsPaged(t *testing.T) {
	project := debugtest.NewProject(t)
	var text strings.Builder
	for i := range 600 {
		fmt.Fprintf(&text, "if (process.argv[2])\n  console.log(%d);\n", i)
	}
	project.Write("many.js", strings.Repeat("(function oneOfManyFunctions() {})();\n", 900))
	project.Write("long.js", text.String())
	agent, run := project.MCP(), args{"command": "node", "args": []string{"long.js"}, "file": "long.js"}
	ask(t, agent, "coverage", run).Want("not_run.-1.line", 60).WantContains("note", "1140 more", "from_line 61")
	ask(t, agent, "coverage", run.With("from_line", 1199)).Want("ran", []args{{"line": 1199, "count": 1}}).Want("not_run", []args{{"line": 1200}})

	most := run.With("kind", "coverage").With("limit", 1000)
	for note, arguments := range map[string]args{"from_line": most, "path saves them all": most.With("args", []string{"many.js"}).With("file", "many.js")} {
		if answer := agent.Call("profile", arguments).WantContains("note", note); len(answer.Text) > 16<<10 {
			t.Errorf("with the highest limit the answer has %d bytes", len(answer.Text))
		}
	}
}

func TestWhatCannotBeProfiledSaysWhy(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("unused.js", "console.log(1);\n")
	project.Write("killed.js", "require('child_process').execSync('kill -KILL ' + process.pid);\n")
	agent := project.MCP()
	run := args{"kind": "coverage", "command": "node", "args": []string{"-e", "console.error('no config'); process.exit(3)"}}

	agent.Fail("profile", args{"kind": "cpu"}, "no_session")
	agent.Fail("profile", run.With("file", "unsued.js"), "no_mapping").WantContains("message", "unused.js")
	agent.Fail("profile", run.With("path", "missing/out.json"), "not_found")
	agent.Fail("profile", run.With("kind", "cpu").With("file", "out.cpuprofile"), "invalid_arg").WantContains("message", "path")
	agent.Call("profile", run.With("file", "unused.js")).Want("exit_code", 3).WantContains("output", "no config").WantContains("note", "never loaded")
	agent.Call("profile", run.With("args", []string{"killed.js"})).WantContains("note", "killed.js", "killed or closed")
}

func TestALargeLiveHeapGetsASnapshotOnlyOnRequest(t *testing.T) {
	project := debugtest.NewProject(t)
	// Long strings make the heap large, and its snapshot small.
	project.Write("main.js", `globalThis.texts = Array.from({ length: 300 }, (_, i) => Buffer.alloc(500_000, 65 + i % 26).toString());
globalThis.kept = [];
setInterval(() => {}, 1000);
console.log("ready");
`)
	program, agent := project.StartNode("main.js"), project.MCP()
	program.WaitOutput("ready")
	leak := args{"pid": program.PID, "trigger": args{"evaluate": "for (let i = 0; i < 20000; i++) kept.push({ i })"}}
	ask(t, agent, "memory", leak).WantAbsent("held").WantContains("note", "no snapshot was taken", ".heapsnapshot")
	ask(t, agent, "memory", leak.With("path", "large.heapsnapshot")).WantContains("held.0.path", "kept")
}
