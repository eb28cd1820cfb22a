package gateway_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const infoCall = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"gateway_info","arguments":{}}}`

func TestModeChangesAtOnce(t *testing.T) {
	g := serve(t)
	c := g.pair("agent", "read-only")
	a := c.connect()
	if a.lists("launch_node") || a.lists("resume") || !a.lists("attach_node") {
		t.Error("a read-only client is shown the wrong tools")
	}
	a.fail("launch_node", args{"script": "dist/main.js"}, "denied").WantContains("message", "needs mode admin")
	if list, err := a.ListTools(t.Context(), nil); err != nil || list.CacheScope != "private" {
		t.Errorf("a cache may share one client's tools with another: %v", err)
	}

	g.command("clients", "mode", c.id, "admin")
	select {
	case <-a.listChanged:
	case <-time.After(debugtest.Patience):
		t.Fatal("the client was not told that its tools changed")
	}
	if !a.lists("launch_node") {
		t.Error("an admin is not shown launch_node")
	}
	address := a.launchServer()
	conditional := g.At("src/server.ts", "request").With("condition", "true")
	a.call("set_breakpoint", conditional)

	g.command("clients", "accept", c.id, "--mode", "read-write")
	a.fail("evaluate", args{"expression": "1"}, "denied")
	a.fail("set_breakpoint", conditional, "denied")
	a.call("list_breakpoints", nil).Want("", []any{})
	must(t, <-visit(address))
}

func TestDisconnectRevokeAndBlock(t *testing.T) {
	g := serve(t)
	c := g.pair("agent", "admin")
	session := c.initialize().is(200).header.Get("Mcp-Session-Id")
	c.rpc(infoCall, "Mcp-Session-Id", session).is(200)
	g.pair("other", "admin").rpc(infoCall, "Mcp-Session-Id", session).is(404)

	g.command("clients", "disconnect", c.id)
	c.rpc(infoCall, "Mcp-Session-Id", session).is(404)
	c.initialize().is(200)

	g.command("clients", "revoke", c.id)
	c.initialize().is(401)
	c.renew(c.refresh).is(400)
	c.authorize().is(200)
	g.command("clients", "accept", c.id).WantContains("", "read-only")
	c.initialize().is(401) // the old token stays void
	code := c.authorize().redirected().Get("code")

	g.command("clients", "block", c.id)
	c.redeem(code).is(400)
	c.authorize().is(403)
	g.commandFails("is blocked", "clients", "accept", c.id)
	g.command("clients", "remove", c.id)
	g.command("clients", "--json").Pluck("", "name").Want("", []string{"other"})
}

func TestLockdownResumesAndLosesNothing(t *testing.T) {
	g := serve(t)
	c := g.pair("agent", "admin")
	a := c.connect()
	address := a.launchServer()
	a.call("set_breakpoint", g.At("src/server.ts", "request"))
	answered := visit(address)
	a.call("wait_for_pause", nil)

	g.command("lockdown", "on")
	must(t, <-answered)
	must(t, <-visit(address))
	c.initialize().is(423)
	c.renew(c.refresh).is(423)
	g.register(args{"redirect_uris": []string{callback}}).is(423)
	send(t, http.MethodGet, g.url+"/health", "").is(200).Want("lockdown", true)
	g.command("lockdown").WantContains("", "on")

	g.command("lockdown", "off")
	c.keep(c.renew(c.refresh))
	a = c.connect()
	a.call("list_sessions", nil).Want("sessions.0.paused", false).WantAbsent("sessions.0.ended")
	a.call("evaluate", args{"expression": "6*7"}).Want("preview", "42")
	a.call("close_session", nil)
	debugtest.Eventually(t, "the closed program has ended", func() bool { return <-visit(address) != nil })
}

func TestRevokingResumesOnlyThatClientsPause(t *testing.T) {
	g := serve(t)
	first, second, third := g.pair("first", "admin"), g.pair("second", "read-write"), g.pair("third", "read-write")
	a, b, c := first.connect(), second.connect(), third.connect()
	address := a.launchServer()
	b.call("set_breakpoint", g.At("src/server.ts", "request"))
	c.call("set_pause_on_exceptions", args{"state": "none"})
	answered := visit(address)
	b.call("wait_for_pause", nil)

	g.command("clients", "revoke", third.id)
	a.call("list_sessions", nil).Want("sessions.0.paused", true)
	g.command("clients", "revoke", second.id)
	must(t, <-answered)

	g.command("clients", "revoke", first.id)
	g.pair("reader", "read-only").connect().call("close_session", nil)
	must(t, <-visit(address))
}

func TestLimits(t *testing.T) {
	g := serve(t, "--calls-per-minute", "2")
	c, other := g.pair("busy", "admin"), g.pair("other", "read-only")
	session := func() []string {
		return []string{"Mcp-Session-Id", c.initialize().is(200).header.Get("Mcp-Session-Id")}
	}
	c.rpc(infoCall, session()...).is(200)
	c.rpc(infoCall, session()...).is(200)
	g.command("clients", "disconnect", c.id)
	if wait, err := strconv.Atoi(c.rpc(infoCall, session()...).is(429).header.Get("Retry-After")); err != nil || wait < 1 || wait > 30 {
		t.Errorf("Retry-After is %d, %v", wait, err)
	}
	other.connect().call("gateway_info", nil)

	g.commandFails("at least 1", "serve", "--port", "0", "--concurrent-calls", "0")
	g.commandFails("at least 1", "serve", "--port", "0", "--calls-per-minute", "0")
	g.commandFails("at least 1", "clients", "limit", c.id, "--calls-per-minute", "0")
	g.command("clients", "limit", c.id, "--calls-per-minute", "100000")
	a := c.connect()
	a.launchServer()
	g.command("clients", "limit", c.id, "--concurrent-calls", "2")
	g.command("review", "on")
	first, second := a.begin("evaluate", args{"expression": "1"}), a.begin("evaluate", args{"expression": "2"})
	debugtest.Eventually(t, "both calls wait", func() bool { return len(g.state().List("approvals")) == 2 })
	c.rpc(infoCall, session()...).is(429).WantContains("", "2 calls running at once")
	for _, approval := range g.state().List("approvals") {
		g.command("approvals", "reject", approval.Str("id"))
	}
	first("denied")
	second("denied")
	c.rpc(infoCall, session()...).is(200)
}

func TestApprovals(t *testing.T) {
	g := serve(t)
	c := g.pair("agent", "admin")
	a, reader := c.connect(), g.pair("reader", "read-only").connect()
	a.launchServer()
	g.command("review", "on")
	waiting := func() string {
		debugtest.Eventually(t, "a call waits", func() bool { return len(g.state().List("approvals")) == 1 })
		return g.state().Str("approvals.0.id")
	}
	const count = "globalThis.runs = (globalThis.runs ?? 0) + 1 // \x1b[2K token=abc"

	rejected := a.begin("evaluate", args{"expression": count})
	id := waiting()
	g.command("approvals", "--json").Want("0.code", count).Want("0.client", c.id).WantContains("0.target", "server.js")
	g.command("approvals").WantContains("", `\u{1b}[2K`)
	a.call("list_sessions", nil) // what runs no code does not wait
	g.command("approvals", "reject", id)
	rejected("denied")
	g.commandFails("no call with the id", "approvals", "allow", id)

	reader.fail("evaluate", args{"expression": count}, "denied")

	allowed := a.begin("evaluate", args{"expression": count})
	g.command("approvals", "allow", waiting())
	allowed("").Want("preview", "1")

	a.begin("evaluate", args{"expression": count})
	id = waiting()
	g.command("clients", "mode", c.id, "read-write")
	g.commandFails("no call with the id", "approvals", "allow", id)
	g.command("clients", "mode", c.id, "admin")
	g.command("review", "off")
	a.call("evaluate", args{"expression": "globalThis.runs"}).Want("preview", "1")
}

func TestNoAnswerMeansNo(t *testing.T) {
	g := serve(t, "--review", "--approval-timeout", "50ms")
	a := g.pair("agent", "admin").connect()
	a.fail("launch_node", args{"script": "dist/main.js"}, "denied").WantContains("message", "none came")
	a.call("list_sessions", nil).Want("sessions", []any{})
}

func TestWorkspaces(t *testing.T) {
	g := serve(t)
	insider, outsider := g.pair("insider", "admin"), g.pair("outsider", "admin")
	in, out := insider.connect(), outsider.connect()
	secret := debugtest.Fixture(t, "cart")
	g.command("workspaces", "add", secret.Dir, "--name", "hush", "--client", insider.id)
	g.command("workspaces", "add", t.TempDir(), "--name", "mine", "--visibility", "private")
	g.commandFails("is not a folder", "workspaces", "add", secret.Path("package.json"))
	g.commandFails("already has the name", "workspaces", "add", secret.Dir, "--name", "hush")

	out.call("list_workspaces", nil).Pluck("", "root").Want("", []string{g.Dir})
	missing := out.fail("select_workspace", args{"name": "none"}, "not_found").Text
	for _, name := range []string{"hush", "mine"} {
		if hidden := out.fail("select_workspace", args{"name": name}, "not_found").Text; hidden != missing {
			t.Errorf("a hidden workspace answers %s", hidden)
		}
	}
	must(t, os.Symlink(secret.Dir, g.Path("door")))
	for _, script := range []string{secret.Path("dist/main.js"), "door/dist/main.js"} {
		out.fail("launch_node", args{"script": script}, "denied")
	}

	in.call("select_workspace", args{"name": "hush"})
	session := in.call("launch_node", args{"script": "dist/main.js"}).Want("cwd", secret.Dir).Str("session")
	out.call("list_sessions", nil).Want("sessions", []any{})
	out.fail("get_call_stack", nil, "no_session")
	if refusal := out.fail("get_source", args{"file": "src/main.ts", "session": session}, "unknown_session"); strings.Contains(refusal.Text, secret.Dir) {
		t.Errorf("the refusal names the workspace: %s", refusal.Text)
	}

	recording := in.call("record", args{"command": "node", "args": []string{"dist/main.js"}, "path": "kept"}).Str("recording")
	in.call("recall", args{"ask": "calls"}).Want("recording", recording)
	out.fail("recall", args{"ask": "calls", "recording": recording}, "not_found")
	out.fail("recall", args{"ask": "calls", "recording": secret.Path("kept")}, "denied")

	g.command("workspaces", "set", "hush", "shared")
	out.call("list_sessions", nil).Want("sessions.0.session", session)
	g.command("workspaces", "set", "hush", "private")
	out.call("list_sessions", nil).Want("sessions", []any{})
	in.fail("launch_node", args{"script": "dist/main.js"}, "denied").WantContains("message", "select_workspace")

	g.command("workspaces", "remove", filepath.Base(g.Dir))
	out.fail("launch_node", args{"script": g.Path("dist/main.js")}, "denied").WantContains("message", "no workspace")
}

func TestActivity(t *testing.T) {
	g := serve(t, "--calls-per-minute", "100000")
	c := g.pair("Ann's agent", "read-only")
	a := c.connect()
	for i := range 510 {
		a.fail("select_workspace", args{"name": fmt.Sprint("w", i)}, "not_found")
	}
	a.fail("launch_node", args{"script": "app.js", "env": args{"DB": "hunter2"}, "args": []string{"--token", "hunter2", "http://a/?key=hunter2&author=ann"}}, "denied")
	for range 3 {
		(&client{g: g, access: "wrong"}).initialize().is(401)
	}
	g.command("pairing", "off")
	g.kill()
	g.start()

	all := g.command("activity", "--json").Want("0.event", "owner: set pairing").Want("1.repeats", 2).Want("2.outcome", "denied").WantContains("2.detail", "author=ann")
	if n := len(all.List("")); n != 500 || strings.Contains(all.Text, "hunter2") {
		t.Errorf("%d entries, starting %.1500s", n, all.Text)
	}
	g.command("activity", "--json", "--search", "DENIED app.js").Pluck("", "event").Want("", []string{"launch_node"})
	g.command("activity", "--search", "w509").WantContains("", "select_workspace", "not_found")
	export := g.command("activity", "--export").Want("2.client", "client-1").Want("2.event", "launch_node")
	for _, private := range []string{"Ann", c.id, "app.js"} {
		if strings.Contains(export.Text, private) {
			t.Errorf("the export holds %q", private)
		}
	}
}
