package values_test

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/values"
	"stepgate/logpoints"
)

const (
	global   = "__sg"
	patience = time.Minute
)

//go:embed testdata/program.js
var program string

var (
	browser      *launch.Browser
	startBrowser = sync.OnceValue(func() (err error) {
		browser, err = launch.StartChrome(context.Background(), launch.ChromeSpec{Headless: true, Args: []string{
			"--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		}})
		return err
	})
)

func TestMain(m *testing.M) {
	launch.RunHelperProcess()
	m.Run()
	if browser != nil {
		browser.Stop(context.Background())
	}
}

// debuggee is a Node process or a page that has loaded testdata/program.js.
type debuggee struct {
	testing.TB
	ctx     context.Context
	session *cdp.Session
	realm   *values.Realm
	isNode  bool
	events  map[string]chan json.RawMessage
}

func skip(t testing.TB, what string, err error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s: %v", what, err)
	}
	t.Skipf("this test needs %s: %v", what, err)
}

// eachNode runs a test on the Node of PATH, and on those of STEPGATE_TEST_NODES.
func eachNode(t *testing.T, test func(*debuggee)) {
	for _, name := range append([]string{"node"}, filepath.SplitList(os.Getenv("STEPGATE_TEST_NODES"))...) {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			name = filepath.Join(name, "node")
		}
		version, _ := exec.Command(name, "--version").Output()
		t.Run("node-"+strings.TrimSpace(string(version)), func(t *testing.T) {
			t.Parallel()
			test(openNode(t, name))
		})
	}
}

func eachRuntime(t *testing.T, test func(*debuggee)) {
	eachNode(t, test)
	t.Run("chromium", func(t *testing.T) {
		t.Parallel()
		test(openPage(t))
	})
}

func openNode(t testing.TB, name string) *debuggee {
	// It runs until its input ends. A script from a file has no global `require`, unlike one from -e.
	script := filepath.Join(t.TempDir(), "main.cjs")
	if err := os.WriteFile(script, []byte(`globalThis.vm = require("vm"); globalThis.Worker = require("worker_threads").Worker; process.stdin.resume().on("end", process.exit); process.stderr.write("ready\n")`), 0o600); err != nil {
		t.Fatal(err)
	}
	node := exec.Command(name, "--inspect=127.0.0.1:0", script)
	stdin, _ := node.StdinPipe()
	stderr, _ := node.StderrPipe()
	if err := node.Start(); err != nil {
		skip(t, "Node.js", err)
	}
	t.Cleanup(func() { _, _, _ = stdin.Close(), node.Process.Kill(), node.Wait() })
	var url string
	for lines := bufio.NewScanner(stderr); lines.Scan() && lines.Text() != "ready"; {
		if rest, ok := strings.CutPrefix(lines.Text(), "Debugger listening on "); ok {
			url = rest
		}
	}
	conn, err := cdp.Dial(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return attach(t, conn.Root(), true)
}

// openPage opens a page whose policy forbids eval.
func openPage(t testing.TB) *debuggee {
	if err := startBrowser(); err != nil {
		skip(t, "Chromium", err)
	}
	root := browser.Conn().Root()
	var target struct{ TargetID, SessionID string }
	err := root.Call(t.Context(), "Target.createTarget", cdp.Params{"url": "about:blank"}, &target)
	if err == nil {
		err = root.Call(t.Context(), "Target.attachToTarget", cdp.Params{"targetId": target.TargetID, "flatten": true}, &target)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Send("Target.closeTarget", cdp.Params{"targetId": target.TargetID}) })
	d := attach(t, browser.Conn().Session(target.SessionID), false)
	d.raw(`void document.head.append(Object.assign(document.createElement("meta"), {httpEquiv: "Content-Security-Policy", content: "script-src 'none'"}))`)
	return d
}

func attach(t testing.TB, session *cdp.Session, isNode bool) *debuggee {
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(cancel)
	d := &debuggee{TB: t, ctx: ctx, session: session, realm: values.NewRealm(v8.New(session, zap.NewNop()), global), isNode: isNode, events: map[string]chan json.RawMessage{}}
	for _, method := range []string{"Debugger.paused", "Debugger.resumed", "Runtime.bindingCalled", "Runtime.consoleAPICalled", "Runtime.executionContextCreated"} {
		d.events[method] = make(chan json.RawMessage, 1000)
	}
	session.Listen(func(event cdp.Event) {
		select {
		case d.events[event.Method] <- event.Params:
		default:
		}
	})
	d.call("Runtime.enable", nil, nil)
	d.call("Debugger.enable", nil, nil)
	d.raw(program + "\n//# sourceURL=program.js")
	return d
}

func (d *debuggee) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *debuggee) call(method string, params cdp.Params, result any) {
	d.Helper()
	if params == nil {
		params = cdp.Params{}
	}
	d.must(d.session.Call(d.ctx, method, params, result))
}

func (d *debuggee) next(method string, params any) {
	d.Helper()
	select {
	case raw := <-d.events[method]:
		d.must(json.Unmarshal(raw, params))
	case <-time.After(patience):
		d.Fatalf("no %s came", method)
	}
}

// raw evaluates without the realm, as the program itself would.
func (d *debuggee) raw(expression string) *backend.Value {
	d.Helper()
	var reply struct {
		Result           backend.Value
		ExceptionDetails json.RawMessage
	}
	d.call("Runtime.evaluate", cdp.Params{"expression": expression, "allowUnsafeEvalBlockedByCSP": false}, &reply)
	if reply.ExceptionDetails != nil {
		d.Fatalf("%s threw %s", expression, reply.ExceptionDetails)
	}
	return &reply.Result
}

type pause struct {
	values.Where
	scope values.Ref
	data  *backend.Value
}

// pauseIn runs code up to its first pause.
func (d *debuggee) pauseIn(code string) pause {
	d.Helper()
	d.session.Send("Runtime.evaluate", cdp.Params{"expression": code, "allowUnsafeEvalBlockedByCSP": false})
	return d.paused()
}

func (d *debuggee) paused() pause {
	d.Helper()
	var event struct {
		CallFrames []struct {
			CallFrameID string
			ScopeChain  []struct{ Object struct{ ObjectID string } }
		}
		Data *backend.Value
	}
	d.next("Debugger.paused", &event)
	top := event.CallFrames[0]
	return pause{values.Where{FrameID: top.CallFrameID, ContextID: v8.New(d.session, nil).ContextOf(top.CallFrameID)}, values.RefOf(top.ScopeChain[0].Object.ObjectID), event.Data}
}

func (d *debuggee) resume() {
	d.Helper()
	d.realm.ReleasePause()
	d.call("Debugger.resume", nil, nil)
	d.next("Debugger.resumed", new(any))
}

func (d *debuggee) value(value values.Value, thrown *values.Thrown, err error) values.Value {
	d.Helper()
	d.must(err)
	if thrown != nil {
		d.Fatalf("threw %s", thrown.Message+"\n"+thrown.Stack)
	}
	return value
}

func (d *debuggee) thrown(value values.Value, thrown *values.Thrown, err error) values.Thrown {
	d.Helper()
	d.must(err)
	if thrown == nil {
		d.Fatalf("gave %s, want a throw", value.Preview)
		return values.Thrown{}
	}
	return *thrown
}

func (d *debuggee) eval(where values.Where, expression string) values.Value {
	d.Helper()
	return d.value(d.realm.Evaluate(d.ctx, values.Evaluation{Where: where, Expression: expression}))
}

func (d *debuggee) list(where values.Where, ref *values.Ref, query values.Query) values.Listing {
	d.Helper()
	listing, err := d.realm.Properties(d.ctx, where, *ref, query)
	d.must(err)
	return listing
}

func (d *debuggee) member(listing values.Listing, name string) values.Property {
	d.Helper()
	for _, item := range listing.Items {
		if item.Name == name {
			return item
		}
	}
	d.Fatalf("no %s in %s", name, summary(listing))
	return values.Property{}
}

func summary(listing values.Listing) string {
	var items []string
	for _, item := range listing.Items {
		items = append(items, item.Name+"="+item.Preview)
	}
	return strings.Join(items, "; ")
}

func want[T comparable](d *debuggee, what string, got, wanted T) {
	d.Helper()
	if got != wanted {
		d.Errorf("%s:\n got %v\nwant %v", what, got, wanted)
	}
}

func (d *debuggee) wantContains(what, got, part string) {
	d.Helper()
	if !strings.Contains(got, part) {
		d.Errorf("%s: %q lacks %q", what, got, part)
	}
}

// breakAt sets a conditional breakpoint on a marked line of the program.
func (d *debuggee) breakAt(marker, condition string) (remove func()) {
	d.Helper()
	before, _, _ := strings.Cut(program, "// @"+marker)
	var set struct{ BreakpointID string }
	d.call("Debugger.setBreakpointByUrl", cdp.Params{"url": "program.js", "lineNumber": strings.Count(before, "\n"), "condition": condition}, &set)
	return func() { d.call("Debugger.removeBreakpoint", cdp.Params{"breakpointId": set.BreakpointID}, nil) }
}

// reports takes those that have arrived. They precede the reply of the call that caused them.
func (d *debuggee) reports() []logpoints.Report {
	d.Helper()
	var reports []logpoints.Report
	for len(d.events["Runtime.bindingCalled"]) > 0 {
		var event struct{ Name, Payload string }
		d.next("Runtime.bindingCalled", &event)
		want(d, "binding", event.Name, d.realm.Binding())
		report, err := logpoints.Decode(event.Payload)
		d.must(err)
		reports = append(reports, report)
	}
	return reports
}

// log returns what one hit of a logpoint reports.
func (d *debuggee) log(marker, trigger string, expressions ...string) []logpoints.Value {
	d.Helper()
	d.must(d.realm.Install(d.ctx, 0))
	defer d.breakAt(marker, logpoints.Condition(global, []logpoints.Part{{ID: 1, Values: expressions}}))()
	d.raw("void " + trigger)
	reports := d.reports()
	if len(reports) != 1 || len(reports[0].Values) != len(expressions) {
		d.Fatalf("%q gave %+v, want one report with every value", expressions, reports)
	}
	return reports[0].Values
}

// logWhole is log for a logpoint that may halt to complete its values.
func (d *debuggee) logWhole(expressions ...string) []logpoints.Value {
	d.Helper()
	d.must(d.realm.Install(d.ctx, 0))
	defer d.breakAt("hit", logpoints.Condition(global, []logpoints.Part{{ID: 1, Values: expressions, Completes: true}}))()
	d.session.Send("Runtime.evaluate", cdp.Params{"expression": "void hit()"})
	var event struct{ Payload string }
	d.next("Runtime.bindingCalled", &event)
	report, err := logpoints.Decode(event.Payload)
	d.must(err)
	if report.Ticket != 0 {
		report = d.realm.Complete(d.ctx, d.paused().Where, report)
		d.resume()
	}
	return report.Values
}
