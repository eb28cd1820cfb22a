package recording_test

import (
	"os"
	"path/filepath"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// recordInto records a script with its output in a file, which no limit on an answer cuts.
func recordInto(project *debugtest.Project, agent *debugtest.Agent, script string, more ...any) (summary debugtest.JSON, output string) {
	summary = agent.Call("record", with(args{"command": "sh", "args": []string{"-c", "node " + script + " > output.txt"}, "timeout_ms": debugtest.Patience.Milliseconds()}, more...))
	return summary.Want("exit_code", 0), project.Read("output.txt")
}

func TestARecordedProgramDoesTheSame(t *testing.T) {
	debugtest.EveryNode(t, "recorded", func(t *testing.T, project *debugtest.Project) {
		text := project.Read("syntax.js")
		project.Write("syntax.mjs", text)
		agent := project.MCP()
		for _, script := range []string{"syntax.js", "syntax.mjs"} {
			summary, got := recordInto(project, agent, script)
			if want := project.Run("node", script); got != want || summary.Int("calls") < 80 || summary.Has("dropped") {
				t.Errorf("alone %s prints\n%s\nand recorded\n%s\n%s", script, want, got, summary.Text)
			}
		}
	})
}

func TestRealPackagesDoTheSame(t *testing.T) {
	project := debugtest.NewProject(t)
	for _, name := range []string{"acorn", "yaml", "semver"} {
		if err := os.CopyFS(project.Path("node_modules/"+name), os.DirFS(filepath.Join(debugtest.Root(), "testdata", "node_modules", name))); err != nil {
			t.Fatal(err)
		}
	}
	project.Write("main.js", `const yaml = require('yaml'), text = require('node:fs').readFileSync(require.resolve('semver'), 'utf8');
console.log(JSON.stringify(require('acorn').parse(text, { ecmaVersion: 'latest', locations: true })));
console.log(yaml.parse(yaml.stringify(require('yaml/package.json'))), require('semver').minVersion('^1.2.3 || >=2.5.0-rc.1 <3'));`)
	agent := project.MCP()
	want := project.Run("node", "main.js")
	summary, got := recordInto(project, agent, "main.js", "include", []string{"node_modules", "main.js"})
	if got != want || summary.Int("calls") < 100_000 || summary.Has("dropped") {
		t.Errorf("the output is %d bytes alone and %d recorded: %s", len(want), len(got), summary.Text)
	}
	agent.Call("recall", args{"ask": "calls", "function": "minVersion"}).Want("matched", 1).WantContains("tree.0", `range: "^1.2.3 || >=2.5.0-rc.1 <3"`, "SemVer#")

	// Without include, a dependency's calls are not kept, and the answer says where they would be.
	agent.Call("record", node("main.js")).Want("calls", 0)
	agent.Fail("recall", args{"ask": "line", "file": "acorn.js", "line": 9}, "no_source").WantContains("message", "include")
}

func TestEachRunnersVerdictIsKept(t *testing.T) {
	const invoice = "test/invoice.test.js"
	for name, command := range map[string][]string{"jest": {"jest", "--rootDir=.", "invoice"}, "vitest": {"vitest", "run", "--globals", "invoice"}, "mocha": {"mocha", invoice}} {
		t.Run(name, func(t *testing.T) {
			project := debugtest.Fixture(t, "recorded")
			project.Write("package.json", "{}")
			// This one fails with no throw from its function.
			late := map[string]string{
				"jest":   `it('is late', (done) => { setTimeout(() => done(new Error('too late'))) });`,
				"mocha":  `it('is late', (done) => { setTimeout(() => done(new Error('too late'))) });`,
				"vitest": `it('is late', () => { expect.soft(1, 'too late').toBe(2) });`,
			}[name]
			project.Write(invoice, project.Read(invoice)+late+"\nit('is last', () => {});\n")
			summary := project.MCP().Call("record", args{"command": command[0], "args": command[1:], "timeout_ms": debugtest.Patience.Milliseconds()})
			summary.Want("tests", args{"passed": 3, "failed": 2}).Find("failures", "test", "is late").WantContains("error", "too late")
			summary.Find("failures", "test", "an invoice > adds a whole order").Want("at", project.Place(invoice, "gross")).Want("got", "NaN")
			summary.Want("suspects.0.function", "lineTotal")
		})
	}
}

func TestTestsThatADependencyDeclares(t *testing.T) {
	debugtest.EveryNode(t, "recorded", func(t *testing.T, project *debugtest.Project) {
		project.Write("node_modules/cases/index.js", `module.exports = (f, cases) => cases.forEach(([name, input, want]) =>
  require('node:test')(name, () => require('node:assert').strictEqual(f(input).cost, want)));`)
		project.Write("cases.test.js", `const { shipping } = require('./src/shipping.js');
require('cases')((country) => shipping(country, 1), [['near', 'NO', 6], ['small letters', 'no', 6], ['far', 'NZ', 21]]);`)
		project.MCP().Call("record", node("--test", "cases.test.js")).Want("tests", args{"passed": 2, "failed": 1}).
			Get("failures.0").Want("test", "small letters").Want("got", "21").WantContains("calls", `zone(country: \"no\")`)
	})
}

func TestAKilledProgramLeavesARecording(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", "function work(n) { return n * 2 }\nwork(21);\nsetTimeout(() => process.kill(process.pid, 'SIGKILL'), 50);\n")
	project.Write("hangs.js", "setInterval(() => {}, 1000);\n")
	agent := project.MCP()
	agent.Call("record", node("main.js")).WantContains("crash", "SIGKILL").WantContains("tree", "work(n: 21) → 42")
	agent.Call("record", with(node("hangs.js"), "timeout_ms", 3000)).Want("ended", "timeout")
}

func TestALargeRunKeepsItsCountsAndItsEnds(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.js", `function hot(n) { return n + 1 }
function rare(n) { return n }
function run() { Array.from({ length: 200000 }, (_, i) => i === 100000 ? rare(i) : hot(i)) }
run();
throw new Error('after ' + hot(-1));
`)
	agent := project.MCP()
	agent.Call("record", with(node("main.js"), "max_events", 50_000, "timeout_ms", debugtest.Patience.Milliseconds())).
		Want("calls", 400_002).WantContains("dropped", "of the 200000 calls of hot").Want("failures.0.error", "Error: after 0")
	hot := agent.Call("recall", args{"ask": "calls", "function": "hot"}).WantContains("tree.0", "hot(n: 0) → 1").WantContains("tree.-1", "hot(n: -1) → 0").WantContains("note", "200000 times")
	if kept := hot.Int("matched"); kept > 20_000 {
		t.Errorf("%d calls were kept", kept)
	}
	agent.Call("recall", args{"ask": "calls", "function": "rare"}).WantContains("tree.0", "rare(n: 100000) → 100000")
}

func TestAnOpenPageIsRecordedFromItsReload(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("double.html", "<title>t</title>\n<script>\nfunction double(n) { return n * 2 }\ndouble(4);\n</script>\n")
	agent := project.MCP()
	agent.LaunchChrome(project.Serve(".") + "/double.html")
	agent.Fail("record", nil, "unsupported_target").WantContains("message", "reload")
	agent.Call("record", args{"trigger": args{"steps": []args{{"reload": args{}}}}, "timeout_ms": debugtest.Patience.Milliseconds()}).WantContains("tree", "double(n: 4) → 8 @double.html:3")
}
