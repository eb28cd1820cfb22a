package clients_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
	"stepgate/editors"
)

// TestEveryConfigurationInNvimDap runs the real plugin, which no package manager of CI has. Package editors tests the same file against a stand-in.
func TestEveryConfigurationInNvimDap(t *testing.T) {
	checkout := os.Getenv("NVIM_DAP")
	if checkout == "" {
		t.Skip("set NVIM_DAP to a checkout of github.com/mfussenegger/nvim-dap, with a Neovim on PATH that it supports")
	}
	script, err := filepath.Abs("testdata/tour.lua")
	must(t, err)
	p := newProject(t)
	p.Write("stepgate.lua", editors.Neovim(debugtest.Binary(t)))
	p.Write("server.js", "function double(n) {\n  const twice = n * 2; // @twice\n  return twice;\n}\nsetInterval(double, 20, 21);\nconsole.log('ready');\n")
	p.Write("page.js", strings.Replace(source, ", process.env.COLOUR", "", 1))
	p.Write("index.html", `<script src="page.js"></script>`)
	p.Write(".vscode/launch.json", `{"version": "0.2.0", "configurations": [{"type": "pwa-node", "request": "launch", "name": "from js-debug", "program": "${workspaceFolder}/main.js"}]}`)
	p.Run(debugtest.Binary(t), "record", "--save", "run.recording", "--", "node", program)
	server := p.StartNode("server.js")
	server.WaitOutput("ready")
	agent := p.MCP("--dap-port", "0")
	agent.Call("launch_node", paused(p))

	neovim := with(p, "NVIM_DAP="+checkout, "CHROME_PATH="+debugtest.Chromium(t), "DISPLAY=", "WAYLAND_DISPLAY=",
		"XDG_STATE_HOME="+p.Temp, "XDG_CACHE_HOME="+p.Temp, "XDG_DATA_HOME="+p.Temp,
		"SERVER_PID="+strconv.Itoa(server.PID), "PAGE="+p.Serve(".")+"/", "DAP_PORT="+agent.WaitOutput(`DAP listening on \S+:(\d+)\n`),
	).Start("nvim", "--clean", "--headless", "-n", "-l", script)
	for _, name := range []string{"run this file", "npm start", "from js-debug", "attach to a process", "open a page", "record this file", "open a recording", "join the agent's session", "join over TCP"} {
		neovim.WaitOutput("passed: .*" + name)
	}
	neovim.WantExit(0)
	// Neovim has handed the pause back, one step further on.
	agent.WantValue("twice", "42")
	if !server.Running() {
		t.Error("the process that Neovim attached to has ended")
	}
}
