package wrapper

import (
	"strings"
	"testing"
)

func TestWraps(t *testing.T) {
	for command, want := range map[string]bool{
		"npm run dev|||":                                   true,
		"node|/usr/local/bin/pnpm|dev":                     true,
		"node|/app/node_modules/.bin/tsx|watch|src/a.ts":   true,
		"node|/app/node_modules/tsx/dist/cli.mjs|a.ts":     true,
		"node|/app/.yarn/releases/yarn-4.1.0.cjs|start":    true,
		"/usr/bin/node|-r|dotenv|--watch|a.js":             true,
		"node|/app/node_modules/.bin/next|dev":             true,
		`C:\node.exe|C:\app\node_modules\nodemon\bin\n.js`: true,
		`node|C:\app\node_modules\.bin\\..\tsx\cli.mjs|a`:  true,
		`C:\Windows\cmd.exe|/d|/s|/c|node a.js`:            true,
		"node|/app/node_modules/.bin/next|start":           false,
		"node|--import|/app/node_modules/tsx/l.mjs|a.ts":   false,
		"node|scripts/turbo.js":                            false,
		"node|server.js|--watch":                           false,
		"next-server (v15.0.0)":                            false,
		"node":                                             false,
		"":                                                 false,
	} {
		if got := wraps(strings.Split(command, "|"), true); got != want {
			t.Errorf("%q wraps: %v", command, got)
		}
	}
	if !wraps([]string{"/bin/sh", "-c", "node a.js"}, false) || wraps([]string{"-bash"}, false) || wraps([]string{"/sbin/init"}, false) {
		t.Error("only a shell that runs one command stands for what is below it")
	}
}
