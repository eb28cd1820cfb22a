package toolchains_test

import (
	"maps"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const loweredMain = "src/main.ts"

var loweredBuilds = []string{"tsc-es5", "tsc-es2016", "esbuild-es2016", "swc-es5", "swc-es2016", "babel-es5", "babel-es2016"}

// The oracle in the names package tries every name at every line. This follows a few through the binary.
func TestLoweredCode(t *testing.T) {
	for _, build := range loweredBuilds {
		t.Run(build, func(t *testing.T) {
			project := debugtest.Fixture(t, "lowered")
			at := func(marker string) args { return project.At(loweredMain, marker) }
			conditional := at("arrow")
			conditional["condition"] = `this.unit === "kWh" && this.#cents === 255 && (n as number) === 5`
			agent := project.MCP()
			agent.Launch(args{"script": "out/" + build + "/main.js"}, at("inner"), at("outer"), conditional, at("call"))
			agent.WantPause(loweredMain, "inner").Want("locals", args{"row": `{title: "inner"}`, "label": `"inner"`})
			agent.Call("resume", nil)
			agent.WantPause(loweredMain, "outer").Want("locals.label", `"outer"`)

			agent.Call("resume", nil)
			agent.WantPause(loweredMain, "arrow").Want("locals.n", "5").WantContains("call_stack.0.this.preview", "kWh")
			for expression, want := range map[string]string{
				"this.unit": `"kWh"`, "this.#cents": "255", "n as number": "5", "due! + 1": "31", "Size.Large": "4", "Size.Small": "0",
				"Priority.Urgent": "8", "[this].map<number>((meter: Meter) => meter?.#cents)[0]": "255",
			} {
				agent.WantValue(expression, want)
			}
			agent.WantValue("this.#cents += 5, this.#cents", "260")
			// Nothing here is minified, so nothing may be blamed on that.
			if answer := agent.Call("evaluate", args{"expression": "spare"}); strings.Contains(answer.Text, "optimized") || strings.Contains(answer.Text, "minif") {
				t.Errorf("an import that no code uses gives %s", answer.Text)
			}

			agent.Call("resume", nil)
			agent.WantPause(loweredMain, "call")
			agent.WantAt(agent.Call("step_into", nil), loweredMain, "first").Want("call_stack.0.function_name", "price").Want("locals.n", "1")
			agent.WantAt(agent.Call("step_over", nil), loweredMain, "await").Want("locals.cents", "2")
			if !strings.HasSuffix(build, "es5") {
				agent.WantAt(agent.Call("step_over", nil), loweredMain, "priced").Want("locals.rate", "3")
			}
		})
	}
}

func TestLoweredCodeInAnEditor(t *testing.T) {
	project := debugtest.Fixture(t, "lowered")
	editor := project.DAP()
	logpoint := project.At(loweredMain, "arrow")
	logpoint["logMessage"] = "{n as number} {this.unit} {this.#cents} {text}"
	editor.Start("launch", args{"program": project.Path("out/tsc-es5/main.js")}, logpoint, project.At(loweredMain, "await"))
	editor.WantPause(loweredMain, "await")
	editor.WantOutput("4 kWh 255 <unavailable>")
	locals := editor.Expand(editor.Scope("Local"))
	locals.Find("", "name", "n").Want("value", "1")
	// The compiler keeps the parameters and the variables in two functions.
	shown := map[string]string{}
	for _, scope := range editor.Call("scopes", args{"frameId": editor.Frame}).List("scopes") {
		if scope.Is("name", "Block") {
			for _, variable := range editor.Expand(scope).List("") {
				shown[variable.Str("name")] = variable.Str("value")
			}
		}
	}
	if want := map[string]string{"cents": "2", "rate": "<unavailable>"}; !maps.Equal(shown, want) {
		t.Errorf("the blocks show %v, want %v", shown, want)
	}
}

func TestLoweredCodeInATrace(t *testing.T) {
	project := debugtest.Fixture(t, "lowered")
	probe := project.At(loweredMain, "arrow")
	probe["when"], probe["values"] = "n! > Size.Large", []string{"this.unit + this.#cents"}
	project.MCP().Call("trace", args{"command": "node", "args": []string{"out/babel-es5/main.js"}, "probes": []args{probe}}).Want("probes.0.hits", 1).WantContains("probes.0", "kWh255")
}
