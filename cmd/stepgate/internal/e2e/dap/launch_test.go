package dap_test

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const report = "src/report.ts"

func reported(t *testing.T, e *debugtest.Editor) debugtest.JSON {
	t.Helper()
	return debugtest.ParseJSON(t, e.WantOutput(`{"args"`).Str("output"))
}

func TestLaunchBeforeOrAfterConfiguration(t *testing.T) {
	for _, order := range []string{"launch break done", "break launch done", "break done launch"} {
		t.Run(order, func(t *testing.T) {
			p := debugtest.Fixture(t, "editor")
			e := p.DAP()
			e.Event("initialized")
			for step := range strings.FieldsSeq(order) {
				switch step {
				case "launch":
					e.Call("launch", args{"program": p.Path("dist/report.js")})
				case "break":
					e.Break(report, p.At(report, "first")).Want("0.verified", false).Want("0.reason", "pending")
				case "done":
					e.Call("configurationDone", nil)
				}
			}
			e.WantPause(report, "first")
			e.Events("breakpoint").Want("-1.breakpoint.verified", true).Want("-1.breakpoint.id", 1)
			e.Move("continue")
			e.Event("exited").Want("exitCode", 3)
		})
	}
}

func TestZeroBasedPositionsAndURIs(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	p.Write("a b/first.cjs", "globalThis.one = 1;\nconsole.log('two');\n")
	source := args{"path": p.FileURL("a%20b/first.cjs")}
	e := p.ConnectAs(p.Stepgate("dap").Conn(), args{"linesStartAt1": false, "columnsStartAt1": false, "pathFormat": "uri"}, nil)
	e.Call("launch", args{"program": p.Path("a b/first.cjs")})
	e.Call("setBreakpoints", args{"source": source, "breakpoints": []args{{"line": 0}}}).Want("breakpoints.0.line", 0)
	e.Call("configurationDone", nil)
	e.Thread = e.Event("stopped").Int("threadId")
	top := e.Call("stackTrace", args{"threadId": e.Thread}).Get("stackFrames.0").Want("line", 0).Want("column", 0).Want("source.path", source["path"])
	e.Call("breakpointLocations", args{"source": source, "line": 0}).Want("breakpoints.0", args{"line": 0, "column": 0})
	e.Call("completions", args{"frameId": top.Int("id"), "text": "Math.fl + 1", "column": 7}).Pluck("targets", "label").Want("", []string{"floor"})
	e.Move("continue")
	if logged := e.WantOutput("two"); p.Node.CapturesStacks() {
		logged.Want("line", 1).Want("source.path", source["path"])
	}
}

func TestConfigurationWrittenForJSDebug(t *testing.T) {
	const envFile = "\ufeffAPP_FIRST=one\r\n# APP_OFF=1\r\nexport APP_QUOTED=\"a # b\\nc\" # why\r\nnot an assignment\r\n" +
		"APP_SECRET=pa$HOME#1\r\nAPP_LINES='é\r\n😀'\r\nAPP_EMPTY=\rAPP_BOTH=file\r\nAPP_GONE=file"
	inUTF16 := func(order binary.AppendByteOrder) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(envFile)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	p := debugtest.Fixture(t, "editor")
	config := args{
		"type": "pwa-node", "request": "launch", "name": "Report", "program": p.Path(report), "cwd": p.Path("src"),
		"outFiles": []string{p.Dir + "/dist/**/*.(m|c|)js", "!**/node_modules/**"}, "skipFiles": []string{"<node_internals>/**"},
		"args": `one "two words" --flag='a b'`, "envFile": p.Path(".env"), "env": args{"APP_BOTH": "env", "APP_GONE": nil, "APP_NUMBER": 7},
		"console": "internalConsole", "sourceMaps": true, "preLaunchTask": "build", "runtimeVersion": "18", "continueOnAttach": true, "__sessionId": "x", "stopOnEntry": true,
	}
	e := p.DAP()
	for i, text := range []string{envFile, inUTF16(binary.LittleEndian), inUTF16(binary.BigEndian)} {
		p.Write(".env", text)
		if i == 0 {
			e.Start("launch", config)
			e.WantPause(report, "first")
			e.Events("stopped").Want("0.reason", "entry")
			e.Move("continue")
		} else {
			e.Call("restart", args{"arguments": config.With("stopOnEntry", false)})
		}
		reported(t, e).Want("args", []string{"one", "two words", "--flag=a b"}).Want("cwd", p.Path("src")).Want("env", args{
			"APP_FIRST": "one", "APP_QUOTED": "a # b\nc", "APP_SECRET": "pa$HOME#1", "APP_LINES": "é\n😀", "APP_EMPTY": "", "APP_BOTH": "env", "APP_NUMBER": "7",
		})
		e.Event("terminated")
	}
	if got := e.Console(); strings.Count(got, "ignores") != 2 || !strings.Contains(got, `"runtimeVersion"`) || !strings.Contains(got, `"continueOnAttach"`) {
		t.Errorf("want one line each about runtimeVersion and continueOnAttach in:\n%s", got)
	}
}

func TestFailedLaunchesLeaveTheConnectionUsable(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	e := p.DAP()
	e.Call("threads", nil).Want("threads", []any{})
	e.Fail("continue", args{"threadId": 1}, "no_session")
	e.Call("loadedSources", nil).Want("sources", []any{})
	e.Fail("initialize", args{"adapterID": "again"}, "invalid_arg")
	e.Fail("stepBack", nil, "unsupported_request")
	e.Fail("launch", args{"program": p.Path("absent.js")}, "not_found")
	e.Fail("launch", args{"type": "python"}, "invalid_arg")
	e.Fail("launch", args{"program": 7}, "invalid_arg").WantContains("message", "program")
	e.Fail("launch", args{}, "missing_arg")
	e.Fail("attach", args{"processId": "${command:Pick}"}, "invalid_arg").WantContains("message", "processId", "${command:Pick}")
	e.Fail("attach", args{"session": 7}, "invalid_arg")
	e.Fail("attach", args{"port": debugtest.FreePort(t)}, "attach_failed")
	e.Start("launch", args{"program": p.Path("dist/report.js"), "noDebug": true})
	reported(t, e)
	e.Event("exited").Want("exitCode", 3)
	e.Break(report, p.At(report, "first")).Want("0.reason", "failed").WantContains("0.message", "without debugging")
}

func TestRunInTerminal(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	type command struct {
		Kind, Cwd string
		Args      []string
		Env       map[string]string
	}
	asked := make(chan command, 1)
	e := p.ConnectAs(p.Stepgate("dap").Conn(), args{"supportsRunInTerminalRequest": true}, func(_ context.Context, _ string, raw json.RawMessage) (any, error) {
		var c command
		err := json.Unmarshal(raw, &c)
		asked <- c
		return args{}, err
	})
	e.Break(report, p.At(report, "report"))
	launched := make(chan error, 1)
	go func() {
		launched <- e.Client.Start(t.Context(), "launch", args{"program": p.Path(report), "console": "integratedTerminal", "env": args{"APP_X": "y"}}, nil)
	}()
	var c command
	select {
	case c = <-asked:
	case err := <-launched:
		t.Fatalf("no terminal was asked for: %v", err)
	}
	if c.Kind != "integrated" || c.Cwd != p.Dir {
		t.Errorf("got %+v", c)
	}
	for name, value := range c.Env {
		p.Env = append(p.Env, name+"="+value)
	}
	terminal := p.Start(c.Args[0], c.Args[1:]...)
	if err := <-launched; err != nil {
		t.Fatal(err)
	}
	e.WantPause(report, "report")
	e.Move("continue")
	e.Event("exited").Want("exitCode", 3)
	terminal.WantExit(3)
	debugtest.ParseJSON(t, terminal.Stdout()).Want("env.APP_X", "y")
	if strings.Contains(e.Console(), "APP_X") || terminal.Stderr() != "" {
		t.Errorf("the console has %q, and the terminal's stderr %q", e.Console(), terminal.Stderr())
	}
}

func TestSlowLaunchShowsProgressAndCanBeCancelled(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	// A terminal that never starts the program keeps the launch waiting.
	e := p.ConnectAs(p.Stepgate("dap").Conn(), args{"supportsProgressReporting": true, "supportsRunInTerminalRequest": true},
		func(context.Context, string, json.RawMessage) (any, error) { return args{}, nil })
	launched := make(chan error, 1)
	go func() {
		launched <- e.Client.Do(t.Context(), "launch", args{"program": p.Path(report), "console": "externalTerminal"}, nil)
	}()
	id := e.Event("progressStart").Want("cancellable", true).Str("progressId")
	e.Call("cancel", args{"progressId": id})
	if err := <-launched; !strings.Contains(fmt.Sprint(err), "cancelled") {
		t.Errorf("the launch gave %v", err)
	}
	e.Event("progressEnd").Want("progressId", id)

	e.Start("launch", args{"program": p.Path(ticks)})
	e.WantOutput("ticking")
	evaluating, cancel := context.WithCancel(t.Context())
	go func() {
		launched <- e.Client.Do(evaluating, "evaluate", args{"expression": "console.log('waiting'); await new Promise(() => {})", "context": "repl"}, nil)
	}()
	e.WantOutput("waiting")
	// No request queues behind an evaluation.
	e.Call("pause", args{"threadId": e.Call("threads", nil).Int("threads.0.id")})
	e.Event("stopped").Want("reason", "pause").Want("allThreadsStopped", true)
	cancel()
	if err := <-launched; err != nil && !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestRestartKeepsBreakpointsAndEndsTheOldProgram(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	e := p.DAP()
	e.Start("launch", args{"program": p.Path(ticks)}, p.At(ticks, "ticked").With("hitCondition", "2"))
	for range 2 {
		e.WantPause(ticks, "ticked")
		e.WantValue("ticks", "2")
		pid := e.Event("process").Int("systemProcessId")
		earlier := e.Evaluate("globalThis")
		watched := e.Call("dataBreakpointInfo", args{"name": "globalThis.ticked", "frameId": e.Frame})
		watch := e.Call("setDataBreakpoints", args{"breakpoints": []args{{"dataId": watched.Str("dataId")}}}).Want("breakpoints.0.verified", true).Int("breakpoints.0.id")
		e.Call("restart", nil)
		if debugtest.Alive(pid) {
			t.Error("the earlier program still runs")
		}
		e.Fail("variables", args{"variablesReference": earlier.Int("variablesReference")}, "stale_handle")
		debugtest.Eventually(t, "the data breakpoint changes", func() bool { return e.Event("breakpoint").Is("breakpoint.id", watch) })
		e.Events("breakpoint").Find("", "breakpoint.id", watch).Want("breakpoint.verified", false)
	}
	e.WantPause(ticks, "ticked")
	e.Events("terminated").Want("", []any{})
	debugtest.NeedUnix(t, "SIGTERM")
	e.Evaluate("process.on('SIGTERM', () => { console.log('cleaning up'); process.exit(0) })")
	e.Call("terminate", nil)
	e.WantOutput("cleaning up")
	e.Event("exited").Want("exitCode", 0)
	e.Event("terminated")
	e.Call("disconnect", nil)
}

func TestDisconnect(t *testing.T) {
	for _, c := range []struct {
		request   string
		arguments args
		survives  bool
	}{
		{"launch", nil, false},
		{"launch", args{"terminateDebuggee": false}, true},
		{"attach", nil, true},
		{"attach", args{"terminateDebuggee": true}, false},
	} {
		t.Run(fmt.Sprint(c.request, c.arguments), func(t *testing.T) {
			p := debugtest.Fixture(t, "editor")
			p.Write("beat.cjs", "setInterval(() => {\n  require('node:fs').writeFileSync('beat', 'x'); // @beat\n  debugger;\n}, 10);\nconsole.log('up');\n")
			adapter := p.Stepgate("dap")
			e := p.Connect(adapter.Conn())
			config := args{"program": p.Path("beat.cjs")}
			if c.request == "attach" {
				program := p.StartNode("beat.cjs")
				program.WaitOutput("up")
				config = args{"processId": fmt.Sprint(program.PID)}
			}
			e.Start(c.request, config, p.At("beat.cjs", "beat"))
			e.Frame = e.Call("stackTrace", args{"threadId": e.Event("stopped").Int("threadId")}).Int("stackFrames.0.id")
			pid := debugtest.ParseJSON(t, e.Evaluate("process.pid").Str("result")).Int("")
			e.Call("disconnect", c.arguments)
			e.Event("terminated")
			if !c.survives {
				debugtest.Eventually(t, "the program ends", func() bool { return !debugtest.Alive(pid) })
				adapter.WantExit(0)
				return
			}
			for range 3 {
				p.Write("beat", "")
				debugtest.Eventually(t, "the program runs on", func() bool { return p.Read("beat") == "x" })
			}
		})
	}
}

func TestAttachWaitsForItsPortAndComesBack(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	config := args{"port": debugtest.FreePort(t), "timeout": 60_000, "restart": true}
	e := p.ConnectAs(p.Stepgate("dap").Conn(), args{"supportsProgressReporting": true}, nil)
	e.Fail("attach", config.With("timeout", 300), "attach_failed")
	attached := make(chan error, 1)
	go func() { attached <- e.Client.Start(t.Context(), "attach", config, nil) }()
	e.Event("progressStart")
	p.Start("node", fmt.Sprint("--inspect-brk=", config["port"]), "dist/report.js")
	if err := <-attached; err != nil {
		t.Fatal(err)
	}
	e.WantPause(report, "first")
	e.Move("continue")
	e.Event("exited").Want("exitCode", 3)
	e.Event("terminated").Want("restart", true)

	// This is how VS Code answers that event.
	go func() {
		attached <- e.Client.Do(t.Context(), "restart", args{"arguments": config.With("timeout", nil)}, nil)
	}()
	p.Start("node", fmt.Sprint("--inspect=", config["port"]), "dist/ticks.js")
	if err := <-attached; err != nil {
		t.Fatal(err)
	}
	e.WantOutput("ticking")
	e.Call("terminate", nil)
	e.Event("terminated").WantAbsent("restart")
}

func TestAttachToABrowser(t *testing.T) {
	p := debugtest.Fixture(t, "editor")
	p.Write("ticks.html", `<script type="module" src="dist/ticks.js"></script>`)
	browser := p.Start(debugtest.Chromium(t), append(debugtest.ChromiumFlags(),
		"--headless", "--no-sandbox", "--remote-debugging-port=0", "--user-data-dir="+p.Path("profile"), p.Serve(".")+"/ticks.html")...)
	config := args{"type": "chrome", "port": browser.WaitOutput(`DevTools listening on ws://\S+:(\d+)/`), "urlFilter": "*/ticks.html", "webRoot": p.Dir, "timeout": 60_000}
	for _, config := range []args{config, {"type": "stepgate", "port": config["port"]}} {
		e := p.DAP()
		e.Start("attach", config, p.At(ticks, "tick"))
		e.WantPause(ticks, "tick")
		e.Call("disconnect", nil)
	}
}
