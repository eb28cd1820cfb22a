// Package gateway_test drives `stepgate serve` as its owner and its clients do.
package gateway_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// callback is never fetched: the tests read the redirect.
const callback = "http://127.0.0.1:1/callback"

type gateway struct {
	*debugtest.Project
	t        *testing.T
	process  *debugtest.Process
	stateDir string
	url      string
	link     string
}

func serve(t *testing.T, flags ...string) *gateway {
	t.Helper()
	g := &gateway{Project: debugtest.Fixture(t, "cart"), t: t, stateDir: filepath.Join(t.TempDir(), "state")}
	g.start(flags...)
	return g
}

func (g *gateway) start(flags ...string) {
	g.t.Helper()
	g.process = g.Stepgate(append([]string{"serve", "--port", "0", "--state-dir", g.stateDir}, flags...)...)
	g.link = g.process.WaitOutput(`Dashboard +(\S+)\n`)
	g.url = g.process.WaitOutput(`listening on (\S+)\n`)
}

func (g *gateway) kill() {
	g.process.Signal(os.Kill)
	g.process.Wait()
}

// command runs one of the owner's commands, which must succeed.
func (g *gateway) command(words ...string) debugtest.JSON {
	g.t.Helper()
	process := g.Stepgate(append(words, "--state-dir", g.stateDir)...)
	process.WantExit(0)
	return debugtest.ParseJSON(g.t, process.Stdout())
}

func (g *gateway) commandFails(saying string, words ...string) {
	g.t.Helper()
	process := g.Stepgate(append(words, "--state-dir", g.stateDir)...)
	if process.WantExit(1); !strings.Contains(process.Stderr(), saying) {
		g.t.Fatalf("%v said %q, want %q", words, process.Stderr(), saying)
	}
}

// state asks as the dashboard does, which is quicker than a command.
func (g *gateway) state() debugtest.JSON {
	g.t.Helper()
	dashboard, key, _ := strings.Cut(g.link, "/#key=")
	return send(g.t, http.MethodGet, dashboard+"/api/state", "", "Authorization", "Bearer "+key).is(http.StatusOK).JSON
}

// order gives one as the dashboard does. It may be called from any goroutine.
func (g *gateway) order(order args) error {
	dashboard, key, _ := strings.Cut(g.link, "/#key=")
	body, _ := json.Marshal(order)
	request, _ := http.NewRequestWithContext(g.t.Context(), http.MethodPost, dashboard+"/api/orders", bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+key)
	answer, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if said, _ := io.ReadAll(answer.Body); answer.StatusCode != http.StatusOK {
		return errors.New(string(said))
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type response struct {
	debugtest.JSON
	t      *testing.T
	status int
	header http.Header
}

// send makes a request with headers given as names and values, and follows no redirect.
func send(t *testing.T, method, address, body string, headers ...string) response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	answer, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	must(t, err)
	return response{debugtest.ParseJSON(t, string(text)), t, answer.StatusCode, answer.Header}
}

func (r response) is(status int) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got status %d, want %d: %s %s", r.status, status, r.header.Get("Location"), r.Text)
	}
	return r
}

func (r response) redirected() url.Values {
	r.t.Helper()
	target, query, _ := strings.Cut(r.is(http.StatusFound).header.Get("Location"), "?")
	values, err := url.ParseQuery(query)
	if err != nil || target != callback {
		r.t.Fatalf("redirected to %s?%s", target, query)
	}
	return values
}

func (g *gateway) register(metadata args) response {
	g.t.Helper()
	body, err := json.Marshal(metadata)
	must(g.t, err)
	return send(g.t, http.MethodPost, g.url+"/register", string(body), "Content-Type", "application/json")
}

// client is an OAuth client that is worked by hand.
type client struct {
	g                             *gateway
	id, verifier, access, refresh string
}

func (g *gateway) newClient(name string) *client {
	g.t.Helper()
	id := g.register(args{"client_name": name, "redirect_uris": []string{callback}}).is(http.StatusCreated).Str("client_id")
	return &client{g: g, id: id, verifier: oauth2.GenerateVerifier()}
}

// impostor knows the client's id, and nothing else.
func (c *client) impostor() *client {
	return &client{g: c.g, id: c.id, verifier: oauth2.GenerateVerifier()}
}

func form(fields ...string) string {
	values := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		values.Set(fields[i], fields[i+1])
	}
	return values.Encode()
}

func (c *client) authorize(changes ...string) response {
	c.g.t.Helper()
	return send(c.g.t, http.MethodGet, c.g.url+"/authorize?"+form(append([]string{
		"response_type", "code", "client_id", c.id, "redirect_uri", callback, "state", "s 1",
		"code_challenge", oauth2.S256ChallengeFromVerifier(c.verifier), "code_challenge_method", "S256",
	}, changes...)...), "")
}

func (c *client) post(path string, fields ...string) response {
	c.g.t.Helper()
	return send(c.g.t, http.MethodPost, c.g.url+path, form(append([]string{"client_id", c.id}, fields...)...), "Content-Type", "application/x-www-form-urlencoded")
}

func (c *client) redeem(code string, changes ...string) response {
	c.g.t.Helper()
	return c.post("/token", append([]string{"grant_type", "authorization_code", "code", code, "redirect_uri", callback, "code_verifier", c.verifier}, changes...)...)
}

func (c *client) renew(token string) response {
	c.g.t.Helper()
	return c.post("/token", "grant_type", "refresh_token", "refresh_token", token)
}

func (c *client) keep(tokens response) {
	c.g.t.Helper()
	c.access, c.refresh = tokens.is(http.StatusOK).Str("access_token"), tokens.Str("refresh_token")
}

func (g *gateway) pair(name, mode string) *client {
	g.t.Helper()
	c := g.newClient(name)
	c.authorize().is(http.StatusOK)
	must(g.t, g.order(args{"action": "accept-client", "id": c.id, "mode": mode}))
	c.keep(c.redeem(c.authorize().redirected().Get("code")))
	return c
}

func (c *client) rpc(message string, headers ...string) response {
	c.g.t.Helper()
	return send(c.g.t, http.MethodPost, c.g.url+"/mcp", message, append([]string{
		"Authorization", "Bearer " + c.access, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
	}, headers...)...)
}

func (c *client) initialize(headers ...string) response {
	c.g.t.Helper()
	return c.rpc(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"x","version":"1"}}}`, headers...)
}

// openSession returns the id of a new MCP session.
func (c *client) openSession() string {
	c.g.t.Helper()
	return c.initialize().is(http.StatusOK).header.Get("Mcp-Session-Id")
}

func (c *client) closeSession(id string) {
	c.g.t.Helper()
	send(c.g.t, http.MethodDelete, c.g.url+"/mcp", "", "Authorization", "Bearer "+c.access, "Mcp-Session-Id", id).is(http.StatusNoContent)
}

// RoundTrip adds the client's token to the SDK's requests.
func (c *client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+c.access)
	return http.DefaultTransport.RoundTrip(request)
}

// agent is a session of the official Go SDK.
type agent struct {
	*mcp.ClientSession
	t *testing.T
	// listChanged gets a value when the gateway says that the tools have changed.
	listChanged chan struct{}
}

func (c *client) connect() agent {
	c.g.t.Helper()
	return connect(c.g.t, &mcp.StreamableClientTransport{Endpoint: c.g.url + "/mcp", HTTPClient: &http.Client{Transport: c}, MaxRetries: -1})
}

func connect(t *testing.T, transport mcp.Transport) agent {
	t.Helper()
	changed := make(chan struct{}, 16)
	options := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return agent{session, t, changed}
}

// begin starts a call. The function that it returns waits for the answer, which must fail with code unless that is "".
func (a agent) begin(tool string, arguments args) func(code string) debugtest.JSON {
	var result *mcp.CallToolResult
	done := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(a.t.Context(), debugtest.Patience)
		defer cancel()
		var err error
		result, err = a.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		done <- err
	}()
	return func(code string) debugtest.JSON {
		a.t.Helper()
		must(a.t, <-done)
		answer := debugtest.ParseJSON(a.t, result.Content[0].(*mcp.TextContent).Text)
		if result.IsError != (code != "") || code != "" && !answer.Is("error", code) {
			a.t.Fatalf("%s gave %s, want the error %q", tool, answer.Text, code)
		}
		return answer
	}
}

func (a agent) call(tool string, arguments args) debugtest.JSON {
	a.t.Helper()
	return a.begin(tool, arguments)("")
}

func (a agent) fail(tool string, arguments args, code string) debugtest.JSON {
	a.t.Helper()
	return a.begin(tool, arguments)(code)
}

func (a agent) lists(tool string) bool {
	a.t.Helper()
	for listed, err := range a.Tools(a.t.Context(), nil) {
		if must(a.t, err); listed.Name == tool {
			return true
		}
	}
	return false
}

// launchServer starts the cart's web server under the agent, and returns its URL.
func (a agent) launchServer() string {
	a.t.Helper()
	a.call("launch_node", args{"script": "dist/server.js", "inspect_mode": "inspect"})
	var address string
	debugtest.Eventually(a.t, "the server listens", func() bool {
		for _, line := range a.call("get_node_output", nil).List("items") {
			if rest, found := strings.CutPrefix(line.Str("text"), "listening on "); found {
				address = strings.TrimSpace(rest)
			}
		}
		return address != ""
	})
	return address
}

// visit requests a page of the debuggee, and reports when it has answered.
func visit(address string) <-chan error {
	done := make(chan error, 1)
	go func() {
		answer, err := (&http.Client{Timeout: debugtest.Patience}).Get(address)
		if err == nil {
			err = answer.Body.Close()
		}
		done <- err
	}()
	return done
}
