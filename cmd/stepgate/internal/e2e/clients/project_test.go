//nolint:staticcheck // MCP deprecates roots, and editors name their folder in no other way.
package clients_test

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// atHome returns the project as a client sees it that starts servers in the home folder, which holds the project.
func atHome(p *debugtest.Project, variables ...string) *debugtest.Project {
	home := filepath.Dir(p.Dir)
	p = with(p, append(variables, "HOME="+home, "USERPROFILE="+home)...)
	p.Dir = home
	return p
}

func rootAt(dir string) *mcp.Root {
	return &mcp.Root{URI: (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}).String()}
}

// client is an agent on the MCP library, which answers a server's questions.
type client struct {
	*mcp.Client
	t       *testing.T
	session *mcp.ClientSession
}

func newClient(t *testing.T, name string, roots ...*mcp.Root) *client {
	c := &client{Client: mcp.NewClient(&mcp.Implementation{Name: name, Version: "1"}, nil), t: t}
	c.AddRoots(roots...)
	return c
}

func (c *client) connect(server *debugtest.Process, version string) *client {
	conn := server.Conn()
	var err error
	c.session, err = c.Connect(c.t.Context(), &mcp.IOTransport{Reader: conn, Writer: conn}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	must(c.t, err)
	return c
}

func (c *client) call(tool string, arguments args) debugtest.JSON {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), debugtest.Patience)
	defer cancel()
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	must(c.t, err)
	return debugtest.ParseJSON(c.t, result.Content[0].(*mcp.TextContent).Text)
}

const withRequests, withoutRequests = "2025-06-18", "2026-07-28"

var search = args{"query": "twice"}

func TestTheProjectIsTheClientsRoot(t *testing.T) {
	for _, version := range []string{withRequests, withoutRequests} {
		t.Run(version, func(t *testing.T) {
			p := newProject(t)
			p.Write("../notes/main.js", "const twice = 'noted';")
			home, notes := atHome(p), rootAt(p.Path("../notes"))
			c := newClient(t, "editor", rootAt(home.Dir), rootAt(p.Path("../gone")), notes, rootAt(p.Dir)).connect(home.Stepgate(), version)
			c.call("launch_node", paused(p)).Want("cwd", p.Dir).Want("pause.call_stack.0.file", program)
			if version == withRequests {
				c.call("close_session", args{})
				c.RemoveRoots(rootAt(p.Dir).URI)
				debugtest.Eventually(t, "the other root is the project", func() bool { return strings.Contains(c.call("search_source", search).Text, "noted") })
			}
		})
	}
}

func TestOtherWaysToKnowTheProject(t *testing.T) {
	p := newProject(t)
	p.Write("../other/main.js", "const twice = 'other';")
	p.Write("packages/api/main.js", "const twice = 'api';")
	inside, other := with(p), rootAt(p.Path("../other"))
	inside.Dir = p.Path("packages/api")
	silent := newClient(t, "editor", other)
	silent.AddReceivingMiddleware(func(mcp.MethodHandler) mcp.MethodHandler {
		return func(context.Context, string, mcp.Request) (mcp.Result, error) {
			<-t.Context().Done()
			return nil, t.Context().Err()
		}
	})
	for name, c := range map[string]struct {
		client *client
		server *debugtest.Process
		want   string
	}{
		"the flag wins over roots":         {newClient(t, "editor", other), atHome(p).Stepgate("--project", "~/project/packages/api"), "'api'"},
		"a folder inside a root stays":     {newClient(t, "editor", rootAt(p.Dir)), inside.Stepgate(), "'api'"},
		"what setup writes":                {newClient(t, "editor"), atHome(p, "STEPGATE_ROOT=~/other").Stepgate(), "'other'"},
		"a variable that is not filled in": {newClient(t, "editor"), with(inside, "STEPGATE_ROOT=${workspaceFolder}").Stepgate(), "'api'"},
		"a client that never answers":      {silent, inside.Stepgate(), "'api'"},
	} {
		if found := c.client.connect(c.server, withRequests).call("search_source", search).Text; !strings.Contains(found, c.want) || strings.Contains(found, "n * 2") {
			t.Errorf("%s: the search gives %s, want only %s", name, found, c.want)
		}
	}
}

func TestTheHomeFolderIsNoProject(t *testing.T) {
	p := newProject(t)
	agent := atHome(p, "STEPGATE_ROOT=~").MCP()
	run := args{"command": "node", "args": []string{program}, "probes": []args{p.At(program, "twice")}}
	agent.Fail("launch_node", paused(p), "missing_arg").WantContains("message", "home folder", "cwd")
	agent.Fail("trace", run, "missing_arg")
	agent.Fail("trace", run.With("cwd", "project"), "missing_arg").WantContains("message", "absolute")
	agent.Fail("search_source", search, "no_session").WantContains("message", "cwd")
	agent.Call("trace", run.With("cwd", p.Dir)).Want("probes.0.hits", 1)
	agent.Call("launch_node", paused(p).With("script", p.Path(program))).Want("cwd", p.Dir).Want("pause.locals.n", "21")
	agent.Call("close_session", nil)

	// What starts no program of the project needs no folder.
	p.Write("server.js", "setInterval(() => {\n  Date.now(); // @tick\n}, 10);")
	p.Write("../private/keys.js", "const twice = 'secret';")
	_, port := p.Start("node", "--inspect=0", "server.js").Inspector()
	agent.Call("attach_node", args{"port": port})
	agent.Call("trace", args{"probes": []args{p.At("server.js", "tick")}, "max_hits": 1}).Want("probes.0.verified", true)
	agent.Call("close_session", nil)
	p.Write("index.html", "<h1>Shop</h1>")
	agent.LaunchChrome(p.Serve(".")+"/").WantContains("warning", "cwd")
	agent.Fail("screenshot", args{"path": "shop.png"}, "missing_arg").WantContains("message", "absolute path")

	// A client that may not run code reads no file there, whatever cwd it gives.
	for _, c := range []struct {
		flags []string
		reads bool
	}{{nil, false}, {[]string{"--project=~"}, true}} {
		reader := atHome(p).MCP(append(c.flags, "--mode=read-only")...)
		reader.Call("attach_node", args{"port": port, "cwd": filepath.Dir(p.Dir)})
		answer, _ := reader.Go("get_source", args{"file": p.Path("../private/keys.js")}).Outcome()
		if strings.Contains(answer.Text, "secret") != c.reads {
			t.Errorf("with %q, get_source gives %s", c.flags, answer.Text)
		}
	}
}

func TestAFailureNamesTheEnvironmentThatAClientWithholds(t *testing.T) {
	p := newProject(t)
	p.Write("db.js", "const url = process.env.DATABASE_URL; // @url\nprocess.exit(url ? 0 : 3);")
	run := args{"command": "node", "args": []string{"db.js"}, "probes": []args{p.At("db.js", "url")}}
	p = with(p, "DATABASE_URL=")

	codex := newClient(t, "codex-mcp-client").connect(p.Stepgate(), withRequests)
	codex.call("trace", run.With("env", args{"DATABASE_URL": "postgres://db"})).Want("exit_code", 0).WantAbsent("hint")
	codex.call("trace", run).Want("exit_code", 3).WantContains("hint", "Codex", "env_vars", "stepgate call")
	codex.call("trace", run).WantAbsent("hint")
	codex.call("launch_node", args{"command": "no-such-tool"}).WantContains("hint", "Codex")

	gemini := newClient(t, "gemini-cli-mcp-client").connect(p.Stepgate(), withoutRequests)
	gemini.call("launch_node", args{"script": "db.js"}).WantAbsent("hint")
	gemini.call("resume", args{})
	gemini.call("wait_for_pause", args{}).WantContains("hint", "DATABASE_URL", "settings.json")

	p.MCP().Call("trace", run).WantAbsent("hint")
	if filepath.Separator == '/' {
		with(p, "PWD=", "SHLVL=").MCP().Call("trace", run).WantContains("hint", "without a shell's environment")
	}
}

func TestCodexIsToldToPassOnOurSettings(t *testing.T) {
	p := atHome(newProject(t), "CODEX_HOME=")
	wantText(t, p.Run(debugtest.Binary(t), "setup", "codex", "--print"), `"DISPLAY"`, `"STEPGATE_MODE"`, `"STEPGATE_TOOLS"`, `"STEPGATE_SESSIONS_DIR"`)
}
