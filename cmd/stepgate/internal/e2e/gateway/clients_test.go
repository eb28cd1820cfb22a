package gateway_test

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestAbandonedCallIsWithdrawn(t *testing.T) {
	g := serve(t, "--review")
	c := g.pair("agent", "admin")
	const launch = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"launch_node","arguments":{"script":"dist/main.js","env":{"A":"1\n2\u3164"}}}}`
	for _, closesSession := range []bool{false, true} {
		session := c.openSession()
		ctx, hangUp := context.WithCancel(t.Context())
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.url+"/mcp", strings.NewReader(launch))
		must(t, err)
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {session}}
		go func() {
			if answer, err := c.RoundTrip(request); err == nil {
				<-ctx.Done()
				_ = answer.Body.Close()
			}
		}()
		debugtest.Eventually(t, "the call waits", func() bool { return len(g.state().List("approvals")) == 1 })
		id := g.state().Str("approvals.0.id")
		g.command("approvals").WantContains("", "  script:\n  | dist/main.js\n", "  env.A:\n  | 1\n  | 2\\u{3164}")
		if closesSession {
			c.closeSession(session)
		} else {
			hangUp()
		}
		debugtest.Eventually(t, "the call is withdrawn", func() bool { return len(g.state().List("approvals")) == 0 })
		g.commandFails("no call with the id", "approvals", "allow", id)
		hangUp()
	}
	c.connect().call("list_sessions", nil).Want("sessions", []any{})
}

func TestConnectedIsTrue(t *testing.T) {
	g := serve(t)
	c := g.pair("agent", "read-only")
	becomes := func(connected bool) {
		t.Helper()
		debugtest.Eventually(t, "the state is true", func() bool { return g.state().Is("clients.0.connected", connected) })
	}
	session := c.openSession()
	becomes(true)
	c.closeSession(session)
	g.state().Want("clients.0.connected", false)

	a := c.connect()
	a.call("gateway_info", nil)
	becomes(true)
	must(t, a.Close())
	closed := time.Now()
	becomes(false)
	if time.Since(closed) > 50*time.Second {
		t.Error("the client counted as connected until it had been quiet for a minute")
	}
}

func TestGrantsMoveNoClientAndEndWithIt(t *testing.T) {
	g := serve(t)
	newer := t.TempDir()
	g.command("workspaces", "set", "project", "restricted")
	g.command("workspaces", "add", newer, "--name", "newer")
	c := g.pair("agent", "admin")
	must(t, g.order(args{"action": "set-members", "id": "project", "clients": []string{c.id}, "on": true}))
	a := c.connect()
	a.call("list_workspaces", nil).Pluck("", "selected").Want("", []bool{false, true})
	g.command("workspaces", "remove", "newer")
	a.fail("launch_node", args{"script": "dist/main.js"}, "denied").WantContains("message", "select_workspace")

	g.command("clients", "revoke", c.id)
	g.command("clients", "accept", c.id)
	g.state().Want("workspaces.0.clients", []any{}).WantAbsent("clients.0.workspace")
}

func TestOwnerClosesSessionInUse(t *testing.T) {
	g := serve(t)
	a := g.pair("agent", "admin").connect()
	address := a.launchServer()
	session := a.call("list_sessions", nil).Str("sessions.0.session")
	g.command("workspaces", "close-session", session).WantContains("", "is closed")
	a.call("list_sessions", nil).Want("sessions", []any{})
	debugtest.Eventually(t, "the program has ended", func() bool { return <-visit(address) != nil })
	g.commandFails("cannot close", "workspaces", "close-session", session)
}

func TestWatchWritesALineForEachChange(t *testing.T) {
	g := serve(t)
	dashboard, key, _ := strings.Cut(g.link, "/#key=")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, dashboard+"/api/watch", nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+key)
	answer, err := (&http.Client{Timeout: debugtest.Patience}).Do(request)
	must(t, err)
	defer answer.Body.Close()
	lines := bufio.NewReader(answer.Body)
	for _, review := range []bool{false, true} {
		line, err := lines.ReadString('\n')
		must(t, err)
		debugtest.ParseJSON(t, line).Want("review", review)
		must(t, g.order(args{"action": "set-review", "on": true}))
	}
}
