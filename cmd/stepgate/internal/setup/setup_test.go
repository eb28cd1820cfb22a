//go:build unix

package setup_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"stepgate/cmd/stepgate/internal/setup"
)

const executable = "/opt/my tools/stepgate"

// home is an empty home folder, with only stand-in clients on PATH.
type home struct {
	*testing.T
	dir, bin string
}

func newHome(t *testing.T) home {
	h := home{t, t.TempDir(), t.TempDir()}
	for _, name := range []string{"XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "COPILOT_HOME", "CODEX_HOME", "GEMINI_CLI_HOME", "NVIM_APPNAME", "XAUTHORITY"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", h.dir)
	t.Setenv("PATH", h.bin)
	return h
}

func (h home) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// install adds a client that writes its arguments to ~/calls, then runs script.
func (h home) install(command, script string) {
	h.must(os.WriteFile(filepath.Join(h.bin, command), []byte("#!/bin/sh\nprintf '%s|' \"$@\" >>\"$HOME/calls\"\n"+script), 0o700))
}

func (h home) write(name, content string) {
	h.must(os.MkdirAll(filepath.Dir(filepath.Join(h.dir, name)), 0o700))
	h.must(os.WriteFile(filepath.Join(h.dir, name), []byte(content), 0o640))
}

func (h home) read(name string) string {
	h.Helper()
	content, err := os.ReadFile(filepath.Join(h.dir, name))
	h.must(err)
	return string(content)
}

func (h home) try(name string, onlyPrint bool) (string, error) {
	var out strings.Builder
	err := setup.Run(h.Context(), &out, setup.Options{Name: name, Print: onlyPrint, Executable: executable, Version: "1.2.3", Port: 7001, Variables: []string{"STEPGATE_MODE"}})
	return out.String(), err
}

func (h home) setUp(name string) {
	h.Helper()
	_, err := h.try(name, false)
	h.must(err)
}

func (h home) want(text string, parts ...string) {
	h.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			h.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestClientsAreSetUpThroughTheirOwnCommands(t *testing.T) {
	for _, c := range []struct{ name, command, call, skills string }{
		{"claude-code", "claude", "mcp|add|--scope|user|stepgate|--|" + executable + "|", ".claude"},
		{"copilot", "copilot", "mcp|add|stepgate|--|" + executable + "|", ".copilot"},
		{"gemini", "gemini", "mcp|add|--scope|user|stepgate|" + executable + "|", ".gemini"},
		{"opencode", "opencode", "mcp|add|stepgate|--global|--|" + executable + "|", ".config/opencode"},
		{"vscode", "code", `--add-mcp|{"name":"stepgate","type":"stdio","command":"` + executable + `","args":[]}|--install-extension|`, ".copilot"},
		{"cursor", "cursor", "--install-extension|", ".cursor"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newHome(t)
			h.install(c.command, `echo 2.0.1; [ "$1" != --install-extension ] || [ -s "$2" ]`)
			h.setUp(c.name)
			h.want(h.read("calls"), c.call)
			h.want(h.read(c.skills+"/skills/stepgate/SKILL.md"), "---\nname: stepgate\ndescription: ", "`trace`")
		})
	}
}

func TestClientsWithoutACommandGetTheirFileEdited(t *testing.T) {
	const command = `"command":"` + executable + `","args":[]`
	vsCode := ".config/Code/User/mcp.json"
	if runtime.GOOS == "darwin" {
		vsCode = "Library/Application Support/Code/User/mcp.json"
	}
	for name, c := range map[string]struct{ file, want string }{
		"claude":   {".claude.json", `{"mcpServers":{"stepgate":{"type":"stdio",` + command + `}}}`},
		"copilot":  {".copilot/mcp-config.json", `{"mcpServers":{"stepgate":{"type":"local",` + command + `,"tools":["*"]}}}`},
		"gemini":   {".gemini/settings.json", `{"mcpServers":{"stepgate":{` + command + `}}}`},
		"cursor":   {".cursor/mcp.json", `{"mcpServers":{"stepgate":{"type":"stdio",` + command + `,"env":{"STEPGATE_ROOT":"${workspaceFolder}"}}}}`},
		"vscode":   {vsCode, `{"servers":{"stepgate":{"type":"stdio",` + command + `}}}`},
		"opencode": {".config/opencode/opencode.json", `{"mcp":{"stepgate":{"type":"local","command":["` + executable + `"]}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.install("opencode", "echo 1.14.2")
			h.setUp(name)
			var got bytes.Buffer
			h.must(json.Compact(&got, []byte(h.read(c.file))))
			if got.String() != c.want {
				t.Errorf("got %s, want %s", &got, c.want)
			}
		})
	}
}

func TestAnEditKeepsEveryOtherByte(t *testing.T) {
	const file = ".config/opencode/opencode.jsonc"
	entry := func(margin, unit, newline string) string {
		lines := []string{`"stepgate": {`, unit + `"type": "local",`, unit + `"command": [`, unit + unit + `"` + executable + `"`, unit + "]", "}"}
		return newline + margin + strings.Join(lines, newline+margin)
	}
	for name, c := range map[string][2]string{
		"comments, BOM and CRLF": {
			"\uFEFF// mine\r\n{\r\n\t\"mcp\": {\r\n\t\t\"a\": 1 // about a\r\n\t}\r\n} // end",
			"\uFEFF// mine\r\n{\r\n\t\"mcp\": {\r\n\t\t\"a\": 1, // about a" + entry("\t\t", "\t", "\r\n") + "\r\n\t}\r\n} // end",
		},
		"trailing comma": {`{"mcp":{"a":1,/* , */},}`, `{"mcp":{"a":1,/* , */` + entry("    ", "  ", "\n") + "\n  },}"},
		"only a comment": {"// mine", "// mine\n{\n  \"mcp\": {" + entry("    ", "  ", "\n") + "\n  }\n}\n"},
		"version 2":      {`{"mcp":{"servers":{}}}`, `{"mcp":{"servers":{` + entry("      ", "  ", "\n") + "\n    }}}"},
		"moved binary":   {`{"mcp":{"stepgate":{"command":["/old/stepgate","--mode=read-only"]}}}`, `{"mcp":{"stepgate":{"command":["` + executable + `","--mode=read-only"]}}}`},
		"own entry":      {`{"mcp":{"stepgate":{"command":["wrapper"]}}}`, `{"mcp":{"stepgate":{"command":["wrapper"]}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.write(file, c[0])
			for range 2 {
				if h.setUp("opencode"); h.read(file) != c[1] {
					t.Fatalf("got  %q\nwant %q", h.read(file), c[1])
				}
			}
		})
	}
}

func FuzzEdit(f *testing.F) {
	for _, seed := range []string{"", "// mine", `{"mcpServers":{"a":1,/* , */},}`, "\uFEFF{\r\n\t\"a\": [] // a\r\n}", `{"mcpServers":{"stepgate":{"command":"stepgate"}}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const file = ".cursor/mcp.json"
		h := newHome(t)
		h.write(file, text)
		if _, err := h.try("cursor", false); err != nil {
			if h.read(file) != text {
				t.Fatalf("%q was changed, with the error %v", text, err)
			}
			return
		}
		edited := h.read(file)
		root, err := hujson.Parse([]byte(strings.TrimPrefix(edited, "\uFEFF") + "\n"))
		if err != nil || root.Find("/mcpServers/stepgate") == nil {
			t.Fatalf("%q became %q: %v", text, edited, err)
		}
	})
}

func TestCodexTableIsAddedOnce(t *testing.T) {
	h := newHome(t)
	const before = "\uFEFF# mine\r\nmodel = \"m\""
	h.write(".codex/config.toml", before)
	h.setUp("codex")
	h.install("codex", "exit 1")
	h.setUp("codex")
	if got := h.read(".codex/config.toml"); got != before+"\r\n\r\n[mcp_servers.stepgate]\r\ncommand = \""+executable+"\"\r\n"+codexVariables+"\r\n" {
		t.Errorf("got %q", got)
	}
	h.want(h.read(".agents/skills/stepgate/SKILL.md"), "stepgate call")
}

const codexVariables = `env_vars = ["DISPLAY","WAYLAND_DISPLAY","XAUTHORITY","XDG_RUNTIME_DIR","DBUS_SESSION_BUS_ADDRESS","CHROME_PATH","STEPGATE_MODE"]`

func TestClientsThatWithholdVariablesAreToldWhichToPass(t *testing.T) {
	const header, command = "[mcp_servers.stepgate] # mine\n", "command = \"stepgate\"\n"
	for before, want := range map[string]string{
		header + command: header + codexVariables + "\n" + command,
		header + command + "env_vars = [\"MINE\"]\n":                                          "",
		header + "url = \"http://127.0.0.1:7878/mcp\"\n":                                      "",
		"note = '''\n" + header + "'''\n[mcp_servers]\nstepgate = {command = \"stepgate\"}\n": "",
	} {
		h := newHome(t)
		h.write(".codex/config.toml", before)
		if h.setUp("codex"); h.read(".codex/config.toml") != cmp.Or(want, before) {
			t.Errorf("%q became %q", before, h.read(".codex/config.toml"))
		}
	}
	h := newHome(t)
	t.Setenv("XAUTHORITY", "/run/user/1000/xauth")
	h.setUp("gemini")
	h.want(h.read(".gemini/settings.json"), `"XAUTHORITY": "$XAUTHORITY"`)
}

func TestAFileThatCannotBeEditedIsLeftAlone(t *testing.T) {
	for _, c := range [][4]string{
		{"cursor", ".cursor/mcp.json", `{"mcpServers":`, "not valid JSON"},
		{"cursor", ".cursor/mcp.json", "\xff\xfe{\x00}\x00", "not valid JSON"},
		{"cursor", ".cursor/mcp.json", `{"mcpServers":[]}`, "/mcpServers is not an object"},
		{"cursor", ".cursor/mcp.json", `[]`, "not an object"},
		{"codex", ".codex/config.toml", "# mine\nmodel =", "not valid TOML: line 2"},
		{"codex", ".codex/config.toml", `mcp_servers = {}`, "inline"},
	} {
		h := newHome(t)
		h.write(c[1], c[2])
		_, err := h.try(c[0], false)
		if err == nil || h.read(c[1]) != c[2] {
			t.Fatalf("%q became %q, with error %v", c[2], h.read(c[1]), err)
		}
		h.want(err.Error(), c[1], c[3], "by hand", executable)
	}
}

func TestALinkedFileStaysLinkedAndKeepsItsMode(t *testing.T) {
	h := newHome(t)
	h.write("dotfiles/claude.json", "{}")
	h.must(os.Symlink("dotfiles/claude.json", filepath.Join(h.dir, ".claude.json")))
	h.setUp("claude")
	h.want(h.read("dotfiles/claude.json"), executable)
	entries, err := os.ReadDir(filepath.Join(h.dir, "dotfiles"))
	h.must(err)
	if info, _ := entries[0].Info(); len(entries) != 1 || info.Mode() != 0o640 {
		t.Errorf("the folder holds %v, the first with mode %v", entries, info.Mode())
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	h := newHome(t)
	h.install("claude", "echo not logged in >&2; exit 3")
	for name, want := range map[string]string{"claude": "not logged in", "emacs": "choose one of claude, copilot"} {
		if _, err := h.try(name, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", name, err, want)
		}
	}
}

func TestShowingChangesNothing(t *testing.T) {
	h := newHome(t)
	for _, command := range []string{"claude", "opencode", "nvim"} {
		h.install(command, "")
	}
	out, err := h.try("", false)
	h.must(err)
	h.want(out, "Claude Code", "claude mcp add --scope user stepgate -- '"+executable+"'", "OpenCode", "stepgate.lua")
	if strings.Contains(out, "Gemini CLI") {
		t.Errorf("a client that is not installed is shown:\n%s", out)
	}
	for _, name := range []string{"claude", "copilot", "codex", "gemini", "opencode", "cursor", "vscode", "neovim", "systemd", "launchd"} {
		out, err := h.try(name, true)
		h.must(err)
		h.want(out, executable)
	}
	if entries, _ := os.ReadDir(h.dir); len(entries) > 0 {
		t.Errorf("the home folder now holds %v", entries)
	}
}

func TestNeovimKeepsAnEditedCopy(t *testing.T) {
	h := newHome(t)
	const file = ".config/nvim/after/plugin/stepgate.lua"
	h.write(file, "-- mine")
	h.setUp("nvim")
	h.setUp("neovim")
	h.want(h.read(file), `command = "`+executable+`"`)
	h.want(h.read(file+".bak"), "-- mine")
}

func TestServices(t *testing.T) {
	h := newHome(t)
	const path = `/a&b/100%:/"c"`
	t.Setenv("PATH", path)
	h.setUp("systemd")
	h.want(h.read(".config/systemd/user/stepgate.service"), `ExecStart="`+executable+`" --port 7001`+"\n", `Environment="PATH=/a&b/100%%:/\"c\""`)
	h.setUp("launchd")
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Path      string   `xml:"dict>dict>string"`
	}
	h.must(xml.Unmarshal([]byte(h.read("Library/LaunchAgents/stepgate.plist")), &plist))
	if !slices.Equal(plist.Arguments, []string{executable, "--port", "7001"}) || plist.Path != path {
		t.Errorf("the launch agent holds %+v", plist)
	}
}
