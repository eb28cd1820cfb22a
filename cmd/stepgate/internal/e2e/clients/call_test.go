package clients_test

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// shell runs `stepgate call` in a project.
type shell struct {
	*debugtest.Project
	t      *testing.T
	binary string
}

// newShell copies the binary, which each other package's build touches, and so makes another to a server.
func newShell(t *testing.T) shell {
	project := newProject(t)
	binary := filepath.Join(t.TempDir(), filepath.Base(debugtest.Binary(t)))
	content, err := os.ReadFile(debugtest.Binary(t))
	must(t, err)
	must(t, os.WriteFile(binary, content, 0o700))
	return shell{project, t, binary}
}

func (s shell) with(variables ...string) shell {
	s.Project = with(s.Project, variables...)
	return s
}

func (s shell) start(words ...string) *debugtest.Process {
	return s.Start(s.binary, append([]string{"call"}, words...)...)
}

func (s shell) exits(code int, words ...string) *debugtest.Process {
	s.t.Helper()
	command := s.start(words...)
	command.WantExit(code)
	return command
}

func (s shell) call(tool string, arguments args, flags ...string) debugtest.JSON {
	s.t.Helper()
	return debugtest.ParseJSON(s.t, s.exits(0, append(flags, tool, encode(s.t, arguments))...).Stdout())
}

func (s shell) fail(tool string, arguments args, code string, flags ...string) debugtest.JSON {
	s.t.Helper()
	return debugtest.ParseJSON(s.t, s.exits(1, append(flags, tool, encode(s.t, arguments))...).Stdout()).Want("error", code)
}

func (s shell) stop() { s.exits(0, "--stop") }

func (s shell) files(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(s.SessionsDir(), pattern))
	must(s.t, err)
	return found
}

// server returns the process id of the only background server.
func (s shell) server() int {
	s.t.Helper()
	locks := s.files("call-*.lock")
	if len(locks) != 1 {
		s.t.Fatalf("the servers' locks are %q, want one", locks)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(s.Read(locks[0])))
	must(s.t, err)
	return pid
}

func (s shell) wantGone(what string, pid int) {
	s.t.Helper()
	debugtest.Eventually(s.t, what+" has ended", func() bool { return !debugtest.Alive(pid) })
}

func TestAShellListsAndExplainsToolsWithoutAServer(t *testing.T) {
	s := newShell(t)
	wantText(t, s.exits(0).Stdout(), "\nrecord ", "\nevaluate ", "\nclick ")
	if listed := s.exits(0, "--mode=read-only").Stdout(); strings.Contains(listed, "\nevaluate ") || !strings.Contains(listed, "\nlist_sessions ") {
		t.Errorf("read-only lists:\n%s", listed)
	}
	wantText(t, s.exits(0, "record", "--help").Stdout(), "trigger.http.url (string, required)", "Result: {")
	wantText(t, s.exits(0, "--help").Stdout(), "--idle")
	wantText(t, s.exits(1, "recrod", "--help").Stderr(), `the nearest is "record"`)
	wantText(t, s.exits(1, "evaluate", "{expression: 1}").Stderr(), "not JSON", "single quotes")
	wantText(t, s.exits(1, "evaluate", "[]").Stderr(), "not a JSON object")
	wantText(t, s.exits(1, "--project=nowhere", "list_sessions").Stderr(), "nowhere is not a folder")
	wantText(t, s.exits(0, "--stop").Stderr(), "no background server")
	if left := s.files("*"); len(left) > 0 {
		t.Errorf("a server was started: %q", left)
	}
}

func TestSessionsAndRecordingsLastBetweenCommands(t *testing.T) {
	s := newShell(t)
	defer s.stop()
	wantText(t, s.exits(1, "resume").Stderr(), "started a new server for "+s.Dir)
	s.call("record", args{"command": "node", "args": []string{program}})
	pid := s.call("launch_node", paused(s.Project)).Int("pid")
	s.call("evaluate", args{"expression": "n"}).Want("value", 21)
	wantText(t, s.call("recall", args{"ask": "calls", "function": "double"}).Text, "42")

	piped := s.start("evaluate", "-")
	_, err := io.WriteString(piped.Stdin, "\uFEFF"+`{"expression": "'é' + n"}`+"\r\n")
	must(t, err)
	must(t, piped.Stdin.Close())
	piped.WantExit(0)
	debugtest.ParseJSON(t, piped.Stdout()).Want("value", "é21")
	wantText(t, s.exits(1, "evaluat").Stdout(), `Did you mean "evaluate"?`)
	wantText(t, s.exits(1, "evaluate").Stdout(), "expression is required")
	listed := s.exits(0, "list_sessions", `{"typo": 1}`)
	debugtest.ParseJSON(t, listed.Stdout()).Want("sessions.0.paused", true)
	wantText(t, listed.Stderr(), `unknown argument "typo"`)

	for _, file := range append(s.files("call-*.l*"), s.SessionsDir()) {
		if info, err := os.Stat(file); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v, %v", file, info, err)
		}
	}
	server := s.server()

	// Another folder has a server of its own, unless it names this one.
	s.Write("other/file", "")
	other := s.with()
	other.Dir = s.Path("other")
	other.fail("evaluate", args{"expression": "n"}, "no_session")
	other.call("evaluate", args{"expression": "n"}, "--project=..").Want("value", 21)
	other.stop()

	s.stop()
	if debugtest.Alive(pid) {
		t.Error("--stop returned before the program had ended")
	}
	s.wantGone("the server", server)
	if left := s.files("*.sock"); len(left) > 0 {
		t.Errorf("sockets are left: %q", left)
	}
}

func TestAProgramHasTheEnvironmentOfTheCallThatLaunchedIt(t *testing.T) {
	s := newShell(t)
	defer s.stop()
	run := args{"command": "node", "args": []string{program}, "probes": []args{s.At(program, "twice")}}
	s.with("COLOUR=red").call("trace", run).Want("output", "42 red")
	s.call("trace", run).Want("output", "42 undefined")

	// A call that is killed is cancelled, and one that waited for its turn then runs.
	s.Write("forever.js", `require("fs").writeFileSync("pid.tmp", String(process.pid)); require("fs").renameSync("pid.tmp", "pid"); setInterval(() => {}, 1000);`)
	first := s.with("COLOUR=green").start("trace", encode(t, run.With("args", []string{"forever.js"}).With("timeout_ms", 600_000)))
	debugtest.Eventually(t, "the program runs", func() bool { _, err := os.Stat(s.Path("pid")); return err == nil })
	s.call("list_sessions", args{})
	second := s.with("COLOUR=blue").start("trace", encode(t, run))
	second.WaitOutput("waiting for another call")
	first.Signal(os.Kill)
	second.WantExit(0)
	debugtest.ParseJSON(t, second.Stdout()).Want("output", "42 blue")
	pid, err := strconv.Atoi(s.Read("pid"))
	must(t, err)
	s.wantGone("the cancelled call's program", pid)
}

func TestFirstCallsShareOneServerAlsoAfterOneWasKilled(t *testing.T) {
	s := newShell(t)
	defer s.stop()
	for range 2 {
		var calls []*debugtest.Process
		for range 4 {
			calls = append(calls, s.start("launch_node", encode(t, args{"script": program})))
		}
		for _, call := range calls {
			call.WantExit(0)
		}
		if sessions := s.call("list_sessions", args{}).List("sessions"); len(sessions) != len(calls) {
			t.Fatalf("the server has %d sessions, want %d", len(sessions), len(calls))
		}
		server, err := os.FindProcess(s.server())
		must(t, err)
		s.Write("forever.js", "setInterval(() => {}, 1000);")
		pid := s.call("launch_node", args{"script": "forever.js", "inspect_mode": "inspect"}).Int("pid")
		must(t, server.Kill())
		s.wantGone("the server", server.Pid)
		s.wantGone("its program", pid)
		if len(s.files("call-*.sock")) != 1 {
			t.Fatal("the killed server left no socket to get in the way")
		}
	}
}

func TestEachCallIsHeldToItsOwnSettings(t *testing.T) {
	s := newShell(t)
	defer s.stop()
	launch := paused(s.Project)
	// A server that holds nothing makes way, and a flag wins over its variable there too.
	s.with("CDP_MODE=read-only").fail("launch_node", launch, "denied")
	s.fail("launch_node", launch, "denied", "--allow-eval=false")
	s.fail("launch_node", launch, "denied", "--require-human-approval")
	audited := s.exits(0, "--dry-run", "--audit-log", `--target-allowlist=a\,b,c`, "--guard-timeout-ms=5", "launch_node", encode(t, launch))
	wantText(t, strings.ToLower(audited.Stdout()), "dry")
	wantText(t, s.Read(audited.WaitOutput(`the audit log is (.*)\n`)), "DRY_RUN")
	s.with("STEPGATE_DRY_RUN=1").call("launch_node", launch, "--dry-run=false").Want("pause.locals.n", "21")

	// One that is in use serves no other settings, and keeps its sessions.
	wantText(t, s.exits(1, "--mode=read-write", "evaluate", `{"expression": "n = 0"}`).Stderr(), "the default settings", "STEPGATE_MODE=read-write", "--stop")
	s.call("evaluate", args{"expression": "n"}).Want("value", 21)

	// Another build is served with a warning, until there is nothing to lose.
	rebuilt := s.with()
	rebuilt.binary = filepath.Join(s.Temp, filepath.Base(s.binary))
	must(t, os.WriteFile(rebuilt.binary, []byte(s.Read(s.binary)), 0o700))
	old := s.server()
	wantText(t, rebuilt.exits(0, "close_session").Stderr(), "another build")
	rebuilt.call("record", args{"command": "node", "args": []string{program}})
	if s.server() == old {
		t.Error("the old build still serves")
	}
	wantText(t, rebuilt.exits(1, "--dry-run", "list_sessions").Stderr(), "is in use")
}

func TestAnEditorJoinsAndKeepsTheServerFromGoingIdle(t *testing.T) {
	s := newShell(t)
	defer s.stop()
	pid := s.call("launch_node", paused(s.Project)).Int("pid")
	server := s.server()
	editor := s.DAP()
	editor.Start("attach", args{"session": true})
	editor.WantPause(program, "twice")
	s.call("step_over", args{}, "--idle=1ms")
	editor.WantPause(program, "return")

	// By the time that a later server has gone idle, this one would have too.
	s.Write("other/file", "")
	s.call("list_sessions", args{}, "--project=other", "--idle=1s")
	debugtest.Eventually(t, "the other server has ended", func() bool { return len(s.files("call-*.sock")) <= 1 })
	editor.WantValue("twice", "42")

	editor.Call("disconnect", args{})
	editor.Client.Close()
	s.wantGone("the idle server", server)
	s.wantGone("its program", pid)
}

func TestAPictureIsSavedForAShell(t *testing.T) {
	s := newShell(t)
	defer s.stop()
	s.Write("index.html", "<h1>Shop</h1>")
	s.call("list_sessions", args{})
	// The browser is found through this call's variables, and not the server's first ones.
	s.with("STEPGATE_CHROME_PATH=no-such-browser").fail("launch_chrome", args{}, "not_found").WantContains("message", "no-such-browser")
	s.call("launch_chrome", args{"url": s.Serve(".") + "/", "headless": true, "chrome_path": debugtest.Chromium(t), "args": debugtest.ChromiumFlags()})
	if picture := s.Read(s.call("screenshot", args{"format": "png"}).Str("saved")); !strings.HasPrefix(picture, "\x89PNG") {
		t.Errorf("the file starts with %.8q", picture)
	}
}
