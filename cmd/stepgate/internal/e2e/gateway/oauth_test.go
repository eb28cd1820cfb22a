package gateway_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestGoSDKPairs(t *testing.T) {
	g := serve(t)
	for _, method := range []string{"", "none", "client_secret_basic", "client_secret_post"} {
		handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
			DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "go " + method, RedirectURIs: []string{callback}, TokenEndpointAuthMethod: method,
			}},
			AuthorizationCodeFetcher: func(_ context.Context, asked *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
				page := send(t, http.MethodGet, asked.URL, "").is(http.StatusOK).WantContains("", "Waiting")
				g.command(strings.Fields(regexp.MustCompile(`clients accept [^<]+`).FindString(page.Text))...)
				answer := send(t, http.MethodGet, asked.URL, "").redirected()
				return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
			},
		})
		must(t, err)
		session := connect(t, &mcp.StreamableClientTransport{Endpoint: g.url + "/mcp", OAuthHandler: handler})
		session.call("gateway_info", nil).Want("mode", "read-only").Want("workspaces.0.root", g.Dir).Want("limits.concurrent_calls", 8)
	}
}

func TestTypeScriptSDKPairsAndRefreshes(t *testing.T) {
	g := serve(t)
	script := debugtest.Fixture(t, "gateway").StartNode("client.mjs", g.url+"/mcp")
	g.command("clients", "accept", script.WaitOutput(`waiting as (\S+)\n`), "--mode", "read-write")
	script.WantExit(0)
	_, report, _ := strings.Cut(script.Stdout(), "\n")
	debugtest.ParseJSON(t, report).Want("", args{"mode": "read-write", "canResume": true, "canEvaluate": false, "rotated": true})
}

func TestRegistrationAndAuthorizationRefuseBadRequests(t *testing.T) {
	g := serve(t)
	for _, uri := range []string{"http://app.test/cb", "javascript:alert(1)", "https://app.test/#x", "/cb", "http://localhost@app.test/", "file:///a"} {
		g.register(args{"redirect_uris": []string{uri}}).is(400).Want("error", "invalid_redirect_uri")
	}
	g.register(args{}).is(400).Want("error", "invalid_redirect_uri")
	g.register(args{"redirect_uris": []string{callback}, "client_name": strings.Repeat("x", 1<<15)}).is(400)
	elsewhere := []string{"editor://vendor/callback", "https://app.test/cb"}
	stranger := &client{g: g, id: g.register(args{"redirect_uris": elsewhere}).is(201).Str("client_id"), verifier: "x"}
	for _, uri := range elsewhere {
		// The gateway sends no browser to an address that its owner has not seen.
		stranger.authorize("redirect_uri", uri, "code_challenge", "").is(400).WantContains("", "PKCE is required", "invalid_request")
	}
	g.command("clients", "accept", stranger.id)
	stranger.authorize("redirect_uri", elsewhere[1], "code_challenge", "").is(302)

	c := g.newClient("<script>x</script>")
	for _, uri := range []string{callback + "/", callback + "?x", "http://127.0.0.1:2/callback", ""} {
		c.authorize("redirect_uri", uri).is(400)
	}
	c.authorize("client_id", "nobody").is(400)
	for code, changes := range map[string][][]string{
		"invalid_request":           {{"code_challenge_method", "plain"}, {"code_challenge_method", ""}, {"code_challenge", ""}, {"code_challenge", "short"}, {"response_type", ""}},
		"unsupported_response_type": {{"response_type", "token"}},
		"invalid_target":            {{"resource", "https://other.test/mcp"}},
	} {
		for _, change := range changes {
			if answer := c.authorize(change...).redirected(); answer.Get("error") != code || answer.Get("state") != "s 1" || answer.Has("code") {
				t.Errorf("%v gave %v, want %s", change, answer, code)
			}
		}
	}
	g.command("clients", "--json").Find("", "id", c.id).Want("requests", []any{}).Want("status", "pending").Want("mode", "read-only")
	c.authorize().is(200).WantContains("", "&lt;script&gt;x")
}

func TestAcceptanceCoversOneRequest(t *testing.T) {
	g := serve(t)
	g.Env = append(g.Env, "STEPGATE_MODE=admin")
	c := g.newClient("agent")
	early := c.impostor()
	c.authorize().is(200)
	early.authorize().is(200)
	g.commandFails("2 requests wait", "clients", "accept", c.id)
	g.commandFails("no client has the id", "clients", "accept", "agent")
	g.command("clients", "accept", c.id, "--request", g.state().Str("clients.0.requests.0.code"))
	g.command("clients", "--json").Want("0.mode", "read-only")

	early.authorize().is(200)
	c.impostor().authorize().is(200)
	c.keep(c.redeem(c.authorize().redirected().Get("code")))
	c.authorize().is(200) // the acceptance is used up

	g.command("clients", "reject", c.id)
	if answer := early.authorize().redirected(); answer.Get("error") != "access_denied" {
		t.Errorf("a rejected request got %v", answer)
	}
	c.initialize().is(200)

	namesake := g.newClient("agent")
	namesake.authorize().is(200)

	g.command("pairing", "off")
	g.register(args{"redirect_uris": []string{callback}}).is(403)
	c.impostor().authorize().is(403)
	c.keep(c.renew(c.refresh))
	c.initialize().is(200)
}

func TestCodesAndTokens(t *testing.T) {
	g := serve(t)
	c, other := g.newClient("agent"), g.pair("other", "read-only")
	if header := c.initialize().is(401).header.Get("WWW-Authenticate"); !strings.Contains(header, g.url+"/.well-known/oauth-protected-resource/mcp") {
		t.Errorf("the challenge is %q", header)
	}
	c.authorize().is(200)
	g.command("clients", "accept", c.id)
	code := c.authorize().redirected().Get("code")
	for _, change := range [][]string{{"code_verifier", other.verifier}, {"redirect_uri", callback + "/"}, {"client_id", other.id}, {"code", other.refresh}} {
		c.redeem(code, change...).is(400).Want("error", "invalid_grant")
	}
	c.redeem(code, "code_verifier", "").is(400).Want("error", "invalid_request")
	c.redeem(code, "resource", "https://other.test/mcp").is(400).Want("error", "invalid_target")
	c.redeem(code, "grant_type", "client_credentials").is(400).Want("error", "unsupported_grant_type")
	c.redeem(code, "grant_type", "").is(400).Want("error", "invalid_request")
	c.post("/token?code=another", "grant_type", "authorization_code", "code", code, "code_verifier", c.verifier).is(400).Want("error", "invalid_request")
	c.redeem(code, "redirect_uri", "", "code_verifier", other.verifier).is(400).Want("error", "invalid_grant")
	c.redeem(code, "client_id", "nobody").is(401).Want("error", "invalid_client")
	c.keep(c.post("/token", "grant_type", "authorization_code", "code", code, "code_verifier", c.verifier, "resource", g.url+"/mcp")) // as OAuth 2.1 has it
	c.initialize().is(200)
	(&client{g: g, access: c.refresh}).initialize().is(401)

	file := filepath.Join(g.stateDir, "gateway.db")
	saved, err := os.ReadFile(file)
	must(t, err)
	_, key, _ := strings.Cut(g.link, "=")
	for _, secret := range []string{code, c.access, c.refresh, key} {
		if strings.Contains(string(saved)+g.process.Stderr(), secret[len(secret)-20:]) {
			t.Errorf("%s is on disk or in the log", secret)
		}
	}
	if info, _ := os.Stat(file); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the state file has mode %v", info.Mode())
	}

	c.redeem(code).is(400).Want("error", "invalid_grant")
	c.initialize().is(401) // a code that comes back was copied

	spent := other.refresh
	c.renew(spent).is(400)
	other.keep(other.renew(spent))
	other.initialize().is(200)
	other.renew(spent).is(400)
	other.initialize().is(401)
	other.renew(other.refresh).is(400)

	c = g.pair("leaving", "read-only")
	other.post("/revoke", "token", c.access).is(200)
	c.initialize().is(200)
	c.post("/revoke", "token", c.access).is(200)
	c.initialize().is(401)
	c.keep(c.renew(c.refresh))
	c.post("/revoke", "token", c.refresh).is(200)
	c.initialize().is(401)
	c.renew(c.refresh).is(400)

	secretive := g.register(args{"redirect_uris": []string{callback}, "token_endpoint_auth_method": "client_secret_post"}).Want("client_secret_expires_at", 0)
	c.redeem(code, "client_id", secretive.Str("client_id"), "client_secret", "guess").is(401)
}

func TestPublicURL(t *testing.T) {
	g := serve(t)
	local := g.pair("local", "read-only")
	local.initialize("Host", "rebound.test").is(403)
	local.initialize("Origin", "http://page.test").is(403)
	g.kill()

	const public = "https://debug.example.test"
	g.start("--public-url", public+"/")
	local.initialize().is(401) // its token is for another audience
	local.renew(local.refresh).is(400)
	send(t, http.MethodGet, g.url+"/.well-known/oauth-protected-resource/mcp", "").Want("resource", public+"/mcp")
	send(t, http.MethodGet, g.url+"/.well-known/oauth-authorization-server", "", "Host", "debug.example.test").
		Want("token_endpoint", public+"/token").Want("code_challenge_methods_supported", []string{"S256"}).Want("response_modes_supported", []string{"query"})
	remote := g.pair("remote", "admin")
	remote.initialize("Host", "debug.example.test").is(200)

	dashboard, key, _ := strings.Cut(g.link, "/#key=")
	for _, path := range []string{"/", "/api/state"} {
		send(t, http.MethodGet, g.url+path, "", "Authorization", "Bearer "+key).is(404)
	}
	state := func(headers ...string) response {
		return send(t, http.MethodGet, dashboard+"/api/state", "", append([]string{"Authorization", "Bearer " + key}, headers...)...)
	}
	state().is(200)
	state("Authorization", "").is(401)
	state("Authorization", "Bearer "+remote.access).is(401)
	state("Host", "debug.example.test").is(403)
	state("X-Forwarded-For", "192.0.2.1").is(403)
	state("Origin", "http://127.0.0.1:1").is(403)
	send(t, http.MethodGet, dashboard+"/api/socket", "", "Sec-WebSocket-Protocol", "stepgate, "+remote.access).is(401)
	(&client{g: g, access: key}).initialize().is(401)
}
