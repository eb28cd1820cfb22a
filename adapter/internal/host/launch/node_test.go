//go:build unix

package launch_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

// script is the spec that runs source as main.js, with flags for Node.
func script(t *testing.T, source string, flags ...string) launch.NodeSpec {
	t.Helper()
	return launch.NodeSpec{Dir: project(t, map[string]string{"main.js": source}), Args: append(flags, "main.js")}
}

func listen(t *testing.T) (listener net.Listener, port int) {
	t.Helper()
	listener = must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, port := listen(t)
	_ = listener.Close()
	return port
}

func TestProgramIsHeldUntilReleased(t *testing.T) {
	spec := script(t, `globalThis.ran = true; console.log("out"); console.error("err"); process.exitCode = 3`)
	r := startHeld(t, spec)
	held := receive(t, r.Inspectors(), "the inspector")
	want(t, "the inspector", held, launch.Inspector{
		PID: r.PID(), Port: held.Port, URL: held.URL, Script: filepath.Join(spec.Dir, "main.js"),
	})
	want(t, "a loopback URL", strings.HasPrefix(held.URL, fmt.Sprintf("ws://127.0.0.1:%d/", held.Port)), true)

	conn := must(cdp.Dial(t.Context(), held.URL))(t)
	var answer struct{ Result struct{ Type string } }
	want(t, "the error", conn.Root().Call(t.Context(), "Runtime.evaluate", cdp.Params{"expression": "globalThis.ran"}, &answer), nil)
	want(t, "the type of ran", answer.Result.Type, "undefined")
	want(t, "the exit code so far", r.ExitCode(), launch.UnknownExitCode)
	conn.Close()

	debug(t.Context(), held.URL)
	r.wantExit(3)
	// Only the first debugger's banner is dropped.
	r.wantOutput("out\n", "Debugger attached.\nerr\n")
}

func TestUnattendedProcessIsLetGo(t *testing.T) {
	t.Parallel()
	r := startHeld(t, script(t, `console.log("ran")`))
	r.wantExit(0)
	r.wantOutput("ran\n", "")
}

func TestEveryKindOfChildIsHeldAndPrintsNoBanner(t *testing.T) {
	files := map[string]string{"main.js": `
		const cp = require("child_process"), cluster = require("cluster"), { once } = require("events");
		const { Worker } = require("worker_threads");
		(async () => {
			await once(cp.fork("forked.js"), "exit");
			cluster.setupPrimary({ exec: "clustered.js" });
			await once(cluster.fork(), "exit");
			await once(new Worker("./worker.js"), "exit");
			const captured = [
				cp.spawnSync("node", ["sync.js"], { encoding: "utf8" }).stderr,
				cp.execSync("node shell.js 2>&1").toString(),
				(await require("util").promisify(cp.execFile)("node", ["async.js"])).stderr,
				cp.execSync("node -p 1+1").toString(),
			];
			console.log(JSON.stringify(captured));
		})()`,
		"forked.js": `process.stderr.write("mid-line")`, "clustered.js": `process.disconnect()`, "worker.js": ``,
		"sync.js": `console.error("a")`, "shell.js": `console.error("b")`, "async.js": `console.error("é")`,
	}
	r := start(t, launch.NodeSpec{Dir: project(t, files), Args: []string{"main"}, MarkConsole: true})
	r.wantExit(0)
	r.wantOutput(`["a\n","b\n","é\n","2\n"]`+"\n", "mid-line")
	want(t, "the scripts", r.scripts(), "main.js forked.js clustered.js sync.js shell.js async.js [eval]")
	want(t, "the number of processes", len(r.seen()), 7)
}

func TestRunners(t *testing.T) {
	dir := project(t, map[string]string{
		"package.json": `{"scripts": {"start": "node app.js", "debug": "node --inspect-brk=0 app.js"}}`,
		"app.js":       `console.log("app ran")`,
		"a.test.js":    `require("node:test")("passes", () => console.log("app ran"))`,
	})
	for name, c := range map[string]struct {
		command []string
		scripts string
	}{
		"npm":                    {[]string{"npm", "start"}, "npm-cli.js app.js"},
		"npm with --inspect-brk": {[]string{"npm", "run", "debug"}, "npm-cli.js app.js"},
		"shell":                  {[]string{"sh", "-c", "node app.js 2>&1"}, "app.js"},
		"test runner":            {[]string{"node", "--test"}, "a.test.js"},
		"watch":                  {[]string{"node", "--watch", "app.js"}, "app.js"},
	} {
		t.Run(name, func(t *testing.T) {
			needProgram(t, c.command[0])
			r := start(t, launch.NodeSpec{
				Dir: dir, Executable: c.command[0], Args: c.command[1:],
				Env: map[string]*string{"npm_config_update_notifier": new("false")},
			})
			if name != "watch" {
				r.wantExit(0)
			}
			r.awaitOutput("app ran")
			want(t, "the scripts", r.scripts(), c.scripts)
			if all := r.text("stdout") + r.text("stderr"); strings.Contains(all, "ebugger") || strings.Contains(all, "For help") {
				t.Errorf("a banner is in %q", all)
			}
		})
	}
}

func TestUsersOwnInspectFlags(t *testing.T) {
	for _, flag := range []string{"--inspect", "--inspect-brk"} {
		for _, place := range []string{"args", "NODE_OPTIONS"} {
			t.Run(flag+" in "+place, func(t *testing.T) {
				port := freePort(t)
				spec := script(t, `console.log("ran")`)
				if given := fmt.Sprintf("%s=%d", flag, port); place == "args" {
					spec.Args = append([]string{given}, spec.Args...)
				} else {
					spec.Env = map[string]*string{place: &given}
				}
				r := start(t, spec)
				r.wantExit(0)
				r.wantOutput("ran\n", "")
				want(t, "the scripts", r.scripts(), "main.js")
				want(t, "the port", r.seen()[0].Port, port)
			})
		}
	}
}

func TestEnvironment(t *testing.T) {
	dir := project(t, map[string]string{
		`odd "tmp" \ é/.keep`: "",
		"preload.js":          `globalThis.heldFirst = Boolean(require("inspector").url())`,
		"main.js":             `console.log(heldFirst, process.env.SET, process.env.REMOVED, require("fs").readFileSync(0).length)`,
	})
	t.Setenv("TMPDIR", filepath.Join(dir, `odd "tmp" \ é`))
	t.Setenv("REMOVED", "x")
	t.Setenv("NODE_OPTIONS", `--require "/an outer/stepgate-node-1-abcdefghij/bootloader.cjs" --require ./preload.js --pending-deprecation`)
	r := start(t, launch.NodeSpec{Dir: dir, Args: []string{"main.js"}, Env: map[string]*string{"SET": new("a b"), "REMOVED": nil}})
	r.wantExit(0)
	r.wantOutput("true a b undefined 0\n", "")
}

func TestInspectPortGoesToTheFirstProcess(t *testing.T) {
	spec := script(t, `require("child_process").execSync("node -e 0", { stdio: "inherit" })`)
	spec.InspectPort = freePort(t)
	r := start(t, spec)
	r.wantExit(0)
	r.wantOutput("", "")
	want(t, "the first port", r.seen()[0].Port, spec.InspectPort)
	want(t, "the number of processes", len(r.seen()), 2)
}

func TestNoDebug(t *testing.T) {
	spec := script(t, `console.log(require("inspector").url()); process.kill(process.pid, "SIGKILL")`)
	spec.NoDebug, spec.MarkConsole = true, true
	r := start(t, spec)
	r.wantExit(128 + 9)
	r.wantOutput("undefined\n", "")
}

func TestProgramUnderThePermissionModelRuns(t *testing.T) {
	flag := "--permission"
	if exec.CommandContext(t.Context(), "node", flag, "-e", "0").Run() != nil {
		flag = "--experimental-permission"
	}
	spec := script(t, `console.log("ran")`)
	spec.Args = []string{flag, "--no-warnings", "--allow-fs-read=*", "main.js"}
	r := start(t, spec)
	r.wantExit(0)
	r.wantOutput("ran\n", "")
}

func TestProjectsOwnToolGoesFirst(t *testing.T) {
	dir := project(t, map[string]string{"node_modules/.bin/ls": "#!/usr/bin/env node\nconsole.log('own')", "packages/a/.keep": ""})
	r := start(t, launch.NodeSpec{Dir: filepath.Join(dir, "packages/a"), Executable: "ls"})
	r.wantExit(0)
	r.wantOutput("own\n", "")
}

func TestSymlinkedScriptRunsFromItsRealPlace(t *testing.T) {
	dir := project(t, map[string]string{"tool/cli.js": `console.log(__filename)`, "tmp/.keep": ""})
	// Node has then resolved the script's folders already, for the bootloader.
	t.Setenv("TMPDIR", filepath.Join(dir, "tmp"))
	target := filepath.Join(dir, "tool/cli.js")
	want(t, "the error", os.Symlink(target, filepath.Join(dir, "link")), nil)
	r := start(t, launch.NodeSpec{Dir: dir, Args: []string{"link"}})
	r.wantExit(0)
	r.wantOutput(target+"\n", "")
	want(t, "the script", r.seen()[0].Script, target)
}

func TestBadSpecs(t *testing.T) {
	dir := project(t, map[string]string{"tmp/.keep": "", "garbage": "\x00\x01", "plain.js": ""})
	want(t, "the error", os.Chmod(filepath.Join(dir, "plain.js"), 0o600), nil)
	t.Setenv("TMPDIR", filepath.Join(dir, "tmp"))
	_, taken := listen(t)
	refuse := func(context.Context, []string, string, map[string]*string) error { return errors.New("no terminal") }
	for word, c := range map[string]struct {
		spec launch.NodeSpec
		code protocol.Code
	}{
		"Check cwd":         {launch.NodeSpec{Dir: filepath.Join(dir, "missing")}, protocol.CodeNotFound},
		"node_modules/.bin": {launch.NodeSpec{Executable: "no-such-tool"}, protocol.CodeNotFound},
		"the rest in args":  {launch.NodeSpec{Executable: "npm start"}, protocol.CodeNotFound},
		"no program at":     {launch.NodeSpec{Executable: "./missing"}, protocol.CodeNotFound},
		"not executable":    {launch.NodeSpec{Dir: dir, Executable: "./plain.js"}, protocol.CodeLaunchFailed},
		"cannot start":      {launch.NodeSpec{Dir: dir, Executable: "./garbage"}, protocol.CodeLaunchFailed},
		"Choose another":    {launch.NodeSpec{InspectPort: taken}, protocol.CodeLaunchFailed},
		"not a port":        {launch.NodeSpec{InspectPort: 70000}, protocol.CodeInvalidArg},
		"no terminal":       {launch.NodeSpec{RunInTerminal: refuse}, protocol.CodeLaunchFailed},
	} {
		_, err := launch.StartNode(t.Context(), c.spec)
		wantError(t, err, c.code, word)
	}
	wantNoScratch(t, filepath.Join(dir, "tmp"))
}

func TestOutputIsWholeAndValid(t *testing.T) {
	r := start(t, script(t, `
		process.stdout.write("€😀".repeat(200_000));
		process.stderr.write(Buffer.from([0x61, 0xff, 0x62]));
		require("child_process").spawn("sleep", ["600"], { stdio: "inherit" });
		process.exit()`))
	r.wantExit(0)
	want(t, "stdout is whole", r.text("stdout") == strings.Repeat("€😀", 200_000), true)
	want(t, "stderr", r.text("stderr"), "a\uFFFDb")
	want(t, "the invalid chunks", r.textWhere(func(o launch.Output) bool { return !utf8.ValidString(o.Text) }), "")
}

func TestEchoMarksOnlyTheGlobalConsole(t *testing.T) {
	spec := script(t, `
		const fs = require("fs"), { once } = require("events");
		if (process.argv[2]) return console.log("child");
		(async () => {
			console.group("é"); console.log("two\nlines"); console.groupEnd();
			process.stdout.write("raw;");
			new console.Console(process.stdout).log("own");
			console.log("Debugger attached.");
			const write = process.stdout.write;
			process.stdout.write = (text) => write.call(process.stdout, JSON.stringify(text));
			console.log("patched");
			delete process.stdout.write;
			require("child_process").execSync("node main.js child > file");
			process.stdout.write(fs.readFileSync("file"));
			const worker = new (require("worker_threads").Worker)("console.log('worker')", { eval: true });
			await once(worker, "exit");
			console.log("x".repeat(300_000));
			console.log(console._stdout === process.stdout);
		})()`)
	spec.MarkConsole = true
	r := start(t, spec)
	r.wantExit(0)
	echo := strings.Replace(r.textWhere(func(o launch.Output) bool { return o.Echo }), strings.Repeat("x", 300_000), "x…", 1)
	want(t, "the echo", echo, "é\n  two\n  lines\nDebugger attached.\nx…\ntrue\n")
	want(t, "the rest", r.textWhere(func(o launch.Output) bool { return !o.Echo }), "raw;own\n\"patched\\n\"child\nworker\n")
}

func TestTerminalPassesBytesThrough(t *testing.T) {
	spec := script(t, `process.stdin.pipe(process.stdout); process.stderr.write(Buffer.from([0xff, 0, 0xe2]))`)
	var stdout, stderr bytes.Buffer
	spec.Terminal = &launch.Terminal{Stdin: strings.NewReader("in\xfe"), Stdout: &stdout, Stderr: &stderr}
	r := start(t, spec)
	r.wantExit(0)
	want(t, "stdout", stdout.String(), "in\xfe")
	want(t, "stderr", stderr.String(), "\xff\x00\xe2")
}

// editor plays an editor that runs commands in its terminal.
type editor struct {
	cmd    *exec.Cmd
	screen bytes.Buffer
}

func (e *editor) run(ctx context.Context, args []string, dir string, env map[string]*string) error {
	e.cmd = exec.CommandContext(context.WithoutCancel(ctx), args[0], args[1:]...)
	e.cmd.Dir, e.cmd.Env, e.cmd.Stdout, e.cmd.Stderr = dir, os.Environ(), &e.screen, &e.screen
	for name, value := range env {
		e.cmd.Env = append(e.cmd.Env, name+"="+*value)
	}
	return e.cmd.Start()
}

func TestRunInTerminal(t *testing.T) {
	t.Run("reports the end", func(t *testing.T) {
		var e editor
		spec := script(t, `console.error(process.env.GREETING); process.exitCode = 7`, "--inspect-brk=0")
		spec.RunInTerminal, spec.Env = e.run, map[string]*string{"GREETING": new("hello")}
		r := start(t, spec)
		r.wantExit(7)
		_ = e.cmd.Wait()
		want(t, "the terminal", e.screen.String(), "hello\n")
		want(t, "the terminal's exit code", e.cmd.ProcessState.ExitCode(), 7)
		want(t, "the PID", r.PID(), r.seen()[0].PID)
	})
	t.Run("is stopped", func(t *testing.T) {
		var e editor
		spec := script(t, `setInterval(() => {}, 1000)`)
		spec.RunInTerminal = e.run
		r := startHeld(t, spec)
		receive(t, r.Inspectors(), "the inspector")
		r.Stop(t.Context())
		r.wantExit(128 + 15)
		_ = e.cmd.Wait()
	})
	t.Run("loses its terminal", func(t *testing.T) {
		var e editor
		spec := script(t, `process.kill(process.ppid, "SIGKILL")`)
		spec.RunInTerminal = e.run
		start(t, spec).wantExit(launch.UnknownExitCode)
		_ = e.cmd.Wait()
	})
	t.Run("has no such command", func(t *testing.T) {
		var e editor
		_, err := launch.StartNode(t.Context(), launch.NodeSpec{Executable: "no-such-tool", RunInTerminal: e.run})
		wantError(t, err, protocol.CodeNotFound, "no-such-tool")
		_ = e.cmd.Wait()
	})
}
