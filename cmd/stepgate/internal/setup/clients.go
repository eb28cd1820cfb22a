package setup

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"stepgate/cmd/stepgate/internal/origin"
	"stepgate/editors"
)

// serverName is what clients call our MCP server.
const serverName = "stepgate"

//go:embed SKILL.md
var skill string

// client is something that stepgate can be added to.
type client struct {
	name, title string
	// Its command on PATH, or its folder, shows that a client is installed.
	command, folder string
	steps           []step
	// next tells the user what is left to do, if that is more than a restart.
	next string
}

func (c client) installed() bool { return onPath(c.command) || exists(c.folder) }

func (c client) answersTo(name string) bool {
	return strings.EqualFold(name, c.name) || strings.EqualFold(name, c.command) ||
		strings.EqualFold(strings.ReplaceAll(name, "-", " "), c.title)
}

func onPath(command string) bool {
	_, err := exec.LookPath(command)
	return err == nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// user knows where this user's clients keep their files.
type user struct {
	Options
	home string
}

func (u user) clients() []client {
	return []client{u.claude(), u.copilot(), u.codex(), u.gemini(), u.openCode(), u.cursor(), u.vsCode(), u.neovim(), u.systemd(), u.launchd()}
}

// folder returns the folder that an environment variable names, or else one in the home folder.
func (u user) folder(variable, name string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(u.home, name))
}

func (u user) configHome() string { return u.folder("XDG_CONFIG_HOME", ".config") }

func skillIn(folder string) step {
	return ownFile{path: filepath.Join(folder, "skills", serverName, "SKILL.md"), content: skill, what: "the agent skill", brief: true}
}

// server is an MCP server's entry in a client's JSON file.
type server struct {
	Name    string            `json:"name,omitempty"`
	Type    string            `json:"type,omitempty"`
	Command any               `json:"command"`
	Args    []string          `json:"args,omitzero"`
	Tools   []string          `json:"tools,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

func (u user) entry(path, list string, s server) jsonEntry {
	s.Command, s.Args = u.Executable, []string{}
	return jsonEntry{path: path, keys: []string{list, serverName}, server: s, executable: u.Executable}
}

func (u user) claude() client {
	folder := u.folder("CLAUDE_CONFIG_DIR", ".claude")
	return client{name: "claude", title: "Claude Code", command: "claude", folder: folder, steps: []step{
		registration{
			add:  command{"claude", "mcp", "add", "--scope", "user", serverName, "--", u.Executable},
			file: u.entry(filepath.Join(u.folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"), "mcpServers", server{Type: "stdio"}),
		},
		skillIn(folder),
	}}
}

func (u user) copilot() client {
	folder := u.folder("COPILOT_HOME", ".copilot")
	return client{name: "copilot", title: "Copilot CLI", command: "copilot", folder: folder, steps: []step{
		registration{
			add:  command{"copilot", "mcp", "add", serverName, "--", u.Executable},
			file: u.entry(filepath.Join(folder, "mcp-config.json"), "mcpServers", server{Type: "local", Tools: []string{"*"}}),
		},
		skillIn(folder),
	}}
}

// desktopVariables are what a browser needs to be found and to show a window.
var desktopVariables = []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "CHROME_PATH"}

func (u user) codex() client {
	folder := u.folder("CODEX_HOME", ".codex")
	return client{name: "codex", title: "Codex", command: "codex", folder: folder, steps: []step{
		// `codex mcp add` has no way to name the variables that are passed on.
		tomlEntry{path: filepath.Join(folder, "config.toml"), executable: u.Executable, variables: slices.Concat(desktopVariables, u.Variables)},
		skillIn(filepath.Join(u.home, ".agents")),
	}}
}

func (u user) gemini() client {
	folder := filepath.Join(u.folder("GEMINI_CLI_HOME", ""), ".gemini")
	file := filepath.Join(folder, "settings.json")
	var register step = registration{
		add:  command{"gemini", "mcp", "add", "--scope", "user", serverName, u.Executable},
		file: u.entry(file, "mcpServers", server{}),
	}
	// Gemini takes this name for a secret's, and without it a browser cannot open a window.
	// Where it is not in use it is left out, since an empty one hides the default file.
	if os.Getenv("XAUTHORITY") != "" {
		register = u.entry(file, "mcpServers", server{Env: map[string]string{"XAUTHORITY": "$XAUTHORITY"}})
	}
	return client{name: "gemini", title: "Gemini CLI", command: "gemini", folder: folder, steps: []step{register, skillIn(folder)}}
}

// openCode serves both major versions. The first lists servers under "mcp",
// and its command only asks questions; the second lists them under "mcp.servers".
func (u user) openCode() client {
	folder := filepath.Join(u.configHome(), "opencode")
	entry := jsonEntry{
		path: filepath.Join(folder, "opencode.json"), keys: []string{"mcp", "servers"},
		server: server{Type: "local", Command: []string{u.Executable}}, executable: u.Executable,
	}
	if exists(entry.path + "c") {
		entry.path += "c"
	}
	if !entry.present() {
		entry.keys = []string{"mcp"}
	}
	entry.keys = append(entry.keys, serverName)
	return client{name: "opencode", title: "OpenCode", command: "opencode", folder: folder, steps: []step{
		registration{add: command{"opencode", "mcp", "add", serverName, "--global", "--", u.Executable}, sinceMajor: 2, file: entry},
		skillIn(folder),
	}}
}

func (u user) cursor() client {
	folder := filepath.Join(u.home, ".cursor")
	return client{name: "cursor", title: "Cursor", command: "cursor", folder: folder, steps: []step{
		// VS Code gets no such variable: it always lists roots, and starts no server that names the folder while none is open.
		u.entry(filepath.Join(folder, "mcp.json"), "mcpServers", server{Type: "stdio", Env: map[string]string{origin.RootVariable: "${workspaceFolder}"}}),
		skillIn(folder),
		extension{editor: "cursor", options: u.Options},
	}}
}

func (u user) vsCode() client {
	settings, _ := os.UserConfigDir() // It fails only without a home folder.
	folder := filepath.Join(settings, "Code", "User")
	entry := u.entry(filepath.Join(folder, "mcp.json"), "servers", server{Type: "stdio"})
	var register step = entry
	// On Windows `code` is a batch file, which JSON does not pass through unharmed.
	if runtime.GOOS != "windows" {
		named := entry.server
		named.Name = serverName
		definition, _ := json.Marshal(named) // Strings always encode.
		register = registration{add: command{"code", "--add-mcp", string(definition)}, file: entry}
	}
	return client{name: "vscode", title: "VS Code", command: "code", folder: folder, steps: []step{
		register,
		skillIn(filepath.Join(u.home, ".copilot")),
		extension{editor: "code", options: u.Options},
	}}
}

func (u user) neovim() client {
	base := u.configHome()
	if runtime.GOOS == "windows" {
		base = cmp.Or(os.Getenv("XDG_CONFIG_HOME"), os.Getenv("LOCALAPPDATA"))
	}
	folder := filepath.Join(base, cmp.Or(os.Getenv("NVIM_APPNAME"), "nvim"))
	return client{
		name: "neovim", title: "Neovim", command: "nvim", folder: folder,
		steps: []step{ownFile{path: filepath.Join(folder, "after", "plugin", "stepgate.lua"), content: editors.Neovim(u.Executable), what: "the nvim-dap configuration"}},
		next:  "With nvim-dap installed, restart Neovim and run :DapContinue.",
	}
}
