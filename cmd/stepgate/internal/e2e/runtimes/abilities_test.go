package runtimes_test

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// column returns a runtime's cells in the manual's table, by their rows' names.
func column(t *testing.T, name string) map[string]string {
	page, err := os.ReadFile(filepath.Join(debugtest.Root(), "docs", "runtimes.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| it can ")
	table, _, _ = strings.Cut("| it can "+table, "\n\n")
	cells, at := map[string]string{}, -1
	for line := range strings.Lines(table) {
		row := strings.Split(strings.Trim(line, "| \n"), " | ")
		if at < 0 {
			at = slices.Index(row, name)
		}
		cells[row[0]] = row[at]
	}
	return cells
}

// ticker is a program that goes on running, with an inspector.
type ticker struct {
	pid, port int
	url       string
	// trigger makes it tick.
	trigger args
}

func startTicker(t *testing.T, project *debugtest.Project, r runtime) ticker {
	if s := r.server; s != nil {
		return ticker{s.PID, s.inspector, "ws://127.0.0.1:" + strconv.Itoa(s.inspector) + "/ws", args{"http": args{"url": s.url + "/ticker.ts"}}}
	}
	program := project.Start(r.executable(t), slices.Concat(r.run, r.inspect, []string{"ticker.ts"})...)
	address, _ := url.Parse(program.WaitOutput(`ws://127\.0\.0\.1:\d+/[\w/-]+`))
	program.WaitOutput("ticks 10 ")
	port, _ := strconv.Atoi(address.Port())
	return ticker{program.PID, port, address.String(), args{"evaluate": "new Promise((resolve) => setTimeout(resolve, 50))"}}
}

// abilities holds the table to the truth: a "no" must be refused by name, and any other cell must work.
// The other scenarios do so for the rows that every runtime has.
func abilities(t *testing.T, project *debugtest.Project, r runtime) {
	cells, agent, program := column(t, r.name), project.MCP(), startTicker(t, project, r)
	judge := func(row, answer string, works bool) {
		t.Helper()
		refused := strings.Contains(answer, r.name+" cannot "+row)
		if cell, listed := cells[row]; !listed || refused != (cell == "no") || !refused && !works {
			t.Errorf("the table has %q for %q, and the answer was %s", cell, row, answer)
		}
	}
	try := func(row, tool string, arguments args, sign string) (worked bool) {
		t.Helper()
		answer, failed := agent.Go(tool, arguments).Outcome()
		judge(row, answer.Text, !failed && strings.Contains(answer.Text, sign))
		return !failed
	}

	try("be recorded", "record", r.running("main.ts"), "")
	for row, by := range map[string]args{"be attached to by port": {"port": program.port}, "be attached to by PID": {"pid": program.pid}} {
		if try(row, "attach_node", by, "session") {
			agent.Call("close_session", nil)
		}
	}
	try("be attached to by URL", "attach_node", args{"url": program.url}, "session")
	try("search its heap", "evaluate", args{"expression": "typeof ticks", "file": "ticker.ts"}, "number")
	try("count coverage", "profile", args{"kind": "coverage", "trigger": program.trigger}, "ticker.ts")
	try("give a memory profile", "profile", args{"kind": "memory", "trigger": args{"evaluate": "void (globalThis.leaked = Array.from({ length: 2e4 }, () => ({})))"}}, "leaked")
	try("say what it waits for", "profile", args{"kind": "waiting", "duration_ms": 50}, "ticker.ts")
	try("list its requests", "get_network_requests", nil, "items")
	if r.server != nil {
		try("stop on a line that runs once at load", "set_breakpoint", project.At("price.ts", "tax"), `"verified":true`)
	}
	if try("pause without a breakpoint", "pause", nil, "") {
		agent.Call("wait_for_pause", nil)
	}
	agent.Call("close_session", nil)

	editor := project.DAP()
	editor.Start("attach", args{"type": r.editorType, "websocketAddress": program.url, "cwd": project.Dir}, project.At("ticker.ts", "tick"))
	if r.server != nil {
		r.server.run(t, "ticker.ts")
	}
	editor.WantPause("ticker.ts", "tick")
	if err := editor.Client.Do(editor.Context(), "restartFrame", args{"frameId": editor.Frame}, nil); err != nil {
		judge("restart a frame", err.Error(), false)
	} else {
		editor.WantPause("ticker.ts", "tick")
		judge("restart a frame", "", true)
	}
	editor.Call("disconnect", nil)

	if r.server == nil {
		project.Write("thread.ts", "const own: number = 7;\nconsole.log(own); // @own\n")
		project.Write("threads.ts", `import { Worker } from "node:worker_threads"; new Worker(new URL("./thread.ts", import.meta.url));`)
		try("have its workers debugged", "trace", r.running("threads.ts").With("probes", []args{project.At("thread.ts", "own")}), `"hits":1`)
	}
}
