package toolchains_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// Each gives a library with a peer dependency a path of its own, which under Yarn is on no disk.
func TestWorkspaceOfAPackageManager(t *testing.T) {
	for manager, install := range map[string][]string{"yarn": {"install"}, "pnpm": {"install", "--offline", "--no-frozen-lockfile", "--store-dir=../store"}} {
		t.Run(manager, func(t *testing.T) {
			built, project := toolchains(t), debugtest.NewProject(t)
			project.Env = []string{
				"YARN_ENABLE_NETWORK=0", "YARN_ENABLE_TELEMETRY=0", "YARN_ENABLE_IMMUTABLE_INSTALLS=0", "YARN_GLOBAL_FOLDER=" + project.Temp,
				"XDG_STATE_HOME=" + project.Temp, "XDG_CACHE_HOME=" + project.Temp,
			}
			for _, file := range []string{price, priceScript, priceMap, "out/tsc-cjs/rates.js"} {
				project.Write("packages/shop/"+file, built.Read(file))
			}
			project.Write("packages/shop/package.json", `{"name": "shop", "version": "1.0.0", "main": "`+priceScript+`", "peerDependencies": {"peer": "*"}}`)
			project.Write("packages/peer/package.json", `{"name": "peer", "version": "1.0.0"}`)
			project.Write("package.json", `{"workspaces": ["packages/*"], "scripts": {"start": "node main.js"}, "dependencies": {"shop": "workspace:*", "peer": "workspace:*"}}`)
			project.Write("pnpm-workspace.yaml", "packages: [packages/*]\nautoInstallPeers: false\n")
			project.Write("main.js", `console.log(require.resolve("shop")); require("shop");`)
			project.Run(manager, install...)

			overBoth(t, func(t *testing.T) *debugtest.Project { return project.For(t) }, func(t *testing.T, _ *debugtest.Project, c client) {
				c.launch("packages/shop/"+price, manager, "start")
				wantQuote(t, c, "packages/shop/"+price)
				if agent, ok := c.(agentClient); ok && manager == "yarn" {
					agent.Output().WantContains("", "__virtual__")
				}
			})
		})
	}
}

func TestFileThatIsCompiledWithNoMapAsItLoads(t *testing.T) {
	project := toolchains(t)
	project.Replace("tsconfig.json", `"noCheck": true,`, `"noCheck": true, "sourceMap": false,`)
	agent := project.MCP()
	answer := agent.Call("trace", args{"command": "jest", "timeout_ms": patientMS, "probes": []args{project.At(price, "stop")}}).
		Want("probes.0.verified", false).Want("probes.0.hits", 0).WantContains("probes.0.message", "compiled with no source map", `"sourceMap": true`)

	// Here the first file keeps its lines, and the second does not.
	project.Write("hook.js", `require.extensions[".js"] = (module, file) => {
  const text = require("node:fs").readFileSync(file, "utf8").replaceAll("WIDTH", "80");
  module._compile(file.endsWith("moved.js") ? "void 0;\nvoid 0;\n" + text : text, file);
};
require("./kept.js");
require("./moved.js");
`)
	for _, file := range []string{"kept.js", "moved.js"} {
		project.Write(file, "const width = WIDTH + Math.max(0);\nconsole.log(width); // @stop\ndebugger;\n")
		check(t, os.Chtimes(project.Path(file), time.Time{}, time.Now().Add(-time.Minute)))
	}
	launched := agent.Launch(args{"script": "hook.js"}, project.At("kept.js", "stop"), project.At("moved.js", "stop")).WantAbsent("breakpoints.0.warning")
	agent.WantAt(launched.Get("pause"), "kept.js", "stop")
	for range 2 {
		agent.Call("resume", nil)
		launched = agent.Call("wait_for_pause", args{"timeout_ms": patientMS})
	}
	launched.Want("call_stack.0.file", "moved.js").WantContains("source", "> 5 | debugger;")
	listed := agent.Call("list_breakpoints", nil).Want("1.verified", false).WantContains("1.message", "compiled with no source map")
	if strings.Contains(answer.Text+listed.Text, "stale") {
		t.Errorf("a build is called stale: %s %s", answer.Text, listed.Text)
	}
}

func TestFlawInAMapIsToldOnlyWhereItMatters(t *testing.T) {
	project := debugtest.NewProject(t)
	for _, name := range []string{"a", "b"} {
		project.Write(name+".ts", "console.log(1); // @first\nconsole.log(2); // @second\n")
	}
	project.Write("main.js", "console.log(1);\nconsole.log(2);\nconsole.log(1);\nconsole.log(2);\n//# sourceMappingURL=main.js.map")
	// The first section's last mapping reaches into the second.
	project.Write("main.js.map", `{"version": 3, "sections": [
		{"offset": {"line": 0, "column": 0}, "map": {"version": 3, "sources": ["a.ts"], "names": [], "mappings": "AAAA;AACA;eAAe"}},
		{"offset": {"line": 2, "column": 0}, "map": {"version": 3, "sources": ["b.ts"], "names": [], "mappings": "AAAA;AACA"}}]}`)
	agent := project.MCP()
	agent.Launch(args{"script": "main.js"})
	agent.Break("a.ts", "first").Want("verified", true).WantAbsent("warning")
	agent.Break("b.ts", "first").WantContains("warning", "partly invalid", "overlap")
	agent.Break("b.ts", "second").Want("verified", true).WantAbsent("warning")
}
