package toolchains_test

import (
	"os"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestOneFileInTwoBundlesStopsInBoth(t *testing.T) {
	project := toolchains(t)
	project.Write("both.js", `require("./out/esbuild/main.js"); require("./out/esbuild-minified/main.js");`)
	agent := project.MCP()
	agent.Launch(args{"script": "both.js"}, project.At(price, "stop")).WantContains("pause.call_stack.0.js_url", "/esbuild/")
	agent.Call("resume", nil)
	agent.WantPause(price, "stop").WantContains("call_stack.0.js_url", "/esbuild-minified/")
	agent.Call("list_breakpoints", nil).Want("0.binding_count", 2).Want("0.hits", 2)
}

func TestOriginalNamesInScopesConditionsAndLogpoints(t *testing.T) {
	project := toolchains(t)
	shared := project.MCP()
	for name, launch := range map[string]args{
		"minified":            {"script": "out/esbuild-minified/main.js"},
		"minified after tsc":  {"script": "out/rollup/main.mjs"},
		"import from tsc":     {"script": mainScript},
		"import from swc":     {"script": "out/swc/main.js"},
		"import from vitest":  {"command": "vitest", "args": []string{"run"}},
		"import from ts-jest": {"command": "jest"},
	} {
		t.Run(name, func(t *testing.T) {
			agent := shared.For(t)
			launched := agent.Launch(launch,
				project.At(price, "stop").With("log_message", "{order.price} makes {withTax(subtotal)}"),
				project.At(price, "return").With("condition", "withTax(subtotal) === 42"))
			defer agent.Call("close_session", nil)

			agent.WantAt(launched.Get("pause"), price, "return").Want("call_stack.0.function_name", "quote")
			scope := agent.Call("get_scope", nil)
			scope.Find("items", "name", "subtotal").Want("preview", "21")
			scope.Find("items", "name", "order").Want("preview", "{price: 7, quantity: 3}")
			agent.Call("get_logpoint_hits", nil).Want("items.0.message", "7 makes 42").Want("items.0.vars", args{"order.price": 7, "withTax(subtotal)": 42})
		})
	}
}

// The minifier removes each one-letter constant, and gives those letters to the variables that stay.
func TestVariableThatWasOptimisedAway(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.ts", `function scale(input: number): number {
  const e = 1, t = 1, n = 1, o = 1, l = 1, c = 1, r = 1, i = 1, s = 1, u = 1, a = 1;
  const scaled = input * e * t * n * o * l * c * r * i * s * u * a;
  console.log(scaled); // @stop
  return scaled;
}
[50].forEach(scale);
`)
	bundle(project, "main.ts", "out/main.js", "--minify")
	agent := project.MCP()
	agent.Launch(args{"script": "out/main.js"}, project.At("main.ts", "stop"))
	agent.WantValue("scaled", "50")
	for _, name := range strings.Fields("e t n o l c r i s u a") {
		if answer := agent.Call("evaluate", args{"expression": name}); !answer.Is("value", 1) {
			answer.Want("error", true).WantContains("message", "optimi")
		}
	}
}

func TestBreakpointThatMovedSaysWhere(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", "function greet() { // @header\n  // @comment\n  console.log(1); // @code\n}\ngreet();\n")

	agent := project.MCP()
	agent.Launch(args{"script": "main.js"})
	agent.Break("main.js", "header").Want("verified", true).Want("requested.line", 1).
		Want("resolved_locations.0.line", 3).WantContains("warning", "3")
	agent.Call("resume", nil)
	agent.WantPause("main.js", "code")

	// An agent is refused a line without code; for an editor the breakpoint moves.
	editor := project.DAP()
	editor.Start("launch", args{"type": "node", "cwd": project.Dir, "program": "main.js"}, project.At("main.js", "comment"))
	editor.WantPause("main.js", "code")
	change := editor.Event("breakpoint")
	for !change.Bool("breakpoint.verified") {
		change = editor.Event("breakpoint")
	}
	change.Want("breakpoint.line", 3)
}

func TestUnboundBreakpointSaysWhy(t *testing.T) {
	t.Run("not loaded yet", func(t *testing.T) {
		agent := toolchains(t).MCP()
		agent.Launch(args{"script": mainScript})
		agent.Break("src/later.ts", "arrive").Want("verified", false).WantContains("message", "not", "loaded")
	})
	t.Run("no code on the line", func(t *testing.T) {
		agent := debugtest.Fixture(t, "cart").MCP()
		agent.Launch(args{"script": "dist/main.js"})
		agent.Fail("set_breakpoint", args{"file": "src/cart.ts", "line": 3}, "no_mapping").WantContains("message", "has no executable code", "8")
	})
	for name, test := range map[string]struct {
		spoil  func(*debugtest.Project) error
		reason []string
	}{
		"no map": {func(project *debugtest.Project) error {
			project.Replace("out/tsc-esm/price.js", "//# sourceMappingURL=price.js.map", "")
			return os.Remove(project.Path("out/tsc-esm/price.js.map"))
		}, []string{"price.js", "no source map"}},
		"map is missing": {func(project *debugtest.Project) error {
			return os.Remove(project.Path("out/tsc-esm/price.js.map"))
		}, []string{"price.js.map"}},
		"map is not JSON": {func(project *debugtest.Project) error {
			return os.WriteFile(project.Path("out/tsc-esm/price.js.map"), []byte("<html>"), 0o644)
		}, []string{"price.js", "JSON"}},
	} {
		t.Run(name, func(t *testing.T) {
			project := toolchains(t)
			check(t, test.spoil(project))
			agent := project.MCP()
			agent.Launch(args{"script": "out/tsc-esm/main.js"})
			agent.Break(price, "stop").Want("verified", false).WantContains("message", test.reason...)
			agent.Call("resume", nil)
			agent.WantEnd(0).WantContains("message", test.reason...)
		})
	}
}

func TestStaleBuild(t *testing.T) {
	t.Run("warns on a breakpoint that bound", func(t *testing.T) {
		project := toolchains(t)
		project.Replace(price, "price: 7", "price: 9")
		agent := project.MCP()
		agent.Launch(args{"script": "out/esbuild/main.js"})
		agent.Break(price, "stop").Want("verified", true).WantContains("warning", "stale")
		agent.Break("src/rates.ts", "tax").Want("verified", true).WantAbsent("warning")
	})
	t.Run("explains one that did not", func(t *testing.T) {
		project := toolchains(t)
		project.Write(price, project.Read(price)+strings.Repeat("\n", 40)+"console.log('new'); // @new\n")
		agent := project.MCP()
		agent.Launch(args{"script": "out/esbuild/main.js"})
		answer, refused := agent.Go("set_breakpoint", project.At(price, "new")).Outcome()
		if !refused {
			answer.Want("verified", false)
		}
		answer.WantContains("", "stale")
	})
	t.Run("plain JavaScript edited after it loaded", func(t *testing.T) {
		project := debugtest.NewProject(t)
		project.Write("main.js", "console.log(1);\nconsole.log(2); // @stop\n")
		agent := project.MCP()
		agent.Launch(args{"script": "main.js"})
		project.Replace("main.js", "(2)", "(3)")
		agent.Break("main.js", "stop").WantContains("warning", "stale")
	})
}

func TestInvalidMapThatIsStillUsable(t *testing.T) {
	project := toolchains(t)
	editMap(t, project, priceMap, args{"names": 7})
	agent := project.MCP()
	agent.WantAt(agent.Launch(args{"script": mainScript}, project.At(price, "stop")).Get("pause"), price, "stop")
	agent.Call("list_scripts", args{"url_includes": "price.js"}).WantContains("0.warning", "names")
}

// Only parts of a script are outlined from 4 MB on.
func TestOriginalNamesInALargeBundle(t *testing.T) {
	const bundle, comment = "out/esbuild-minified/main.js", "//# sourceMappingURL="
	project := toolchains(t)
	project.Replace(bundle, comment, "/*"+strings.Repeat("padding\n", 600_000)+"*/\n"+comment)
	agent := agentClient{project.MCP()}
	agent.launch(price, "node", bundle)
	wantQuote(t, agent, price)
	agent.Call("step_over", nil)
	agent.Call("step_into", nil).Want("call_stack.0.function_name", "withTax").Want("call_stack.1.function_name", "quote").Want("locals.net", "21")
}
