package clients_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func toolsOf(agent *debugtest.Agent) (list debugtest.JSON, names []string) {
	list = agent.Request("tools/list", args{}).Response()
	list.Pluck("result.tools", "name").Decode(&names)
	return list, names
}

func TestCoreToolsAreFewAndEnoughForEveryRecipe(t *testing.T) {
	p := newProject(t)
	agent := p.MCP("--tools", "core")
	list, core := toolsOf(agent)
	if size := len(list.Text) + len(agent.Initialized.Str("instructions")); len(core) > 20 || size > 16_000 {
		t.Errorf("there are %d tools, in %d bytes with the instructions", len(core), size)
	}

	// A recipe names a tool in backquotes, or at the start of an example's line.
	recipes := p.Read(filepath.Join(debugtest.Root(), "docs", "recipes.md"))
	_, all := toolsOf(p.MCP())
	named := 0
	for _, tool := range all {
		called := regexp.MustCompile(`(?m)^` + tool + ` +\{`).MatchString(recipes)
		if !called && !strings.Contains(recipes, "`"+tool+"`") {
			continue
		}
		if named++; slices.Contains(core, tool) {
			continue
		}
		if refusal, _ := agent.Go(tool, nil).Outcome(); called || !strings.Contains(refusal.Text, "works as a step") {
			t.Errorf("a recipe uses %s, which is neither a core tool nor a step", tool)
		}
	}
	if named < 15 {
		t.Errorf("only %d tools were found in the recipes", named)
	}

	// The page tools that are left out work as steps, and their arguments are checked as ever.
	p.Write("index.html", `<label>Name <input></label><button>Save</button><script src="form.js"></script>`)
	p.Write("form.js", `document.querySelector("button").onclick = async () => {
  const response = await fetch("/users/" + document.querySelector("input").value);
  document.body.append("status " + response.status); // @status
};`)
	agent.LaunchChrome(p.Serve(".") + "/")
	agent.Call("mock_request", args{"url": "/users/", "status": 503})
	agent.Call("trace", args{
		"probes": []args{p.At("form.js", "status").With("values", []string{"response.status"}).With("column", 0)},
		"trigger": args{"steps": []args{
			{"fill": args{"label": "Name", "value": "Ann", "exact": "false"}}, {"click": args{"role": "button", "name": "Save"}}, {"wait_for": args{"text": "status 503"}},
		}},
	}).Want("trigger.steps", 3).Want("probes.0.rows.0.1", 503)
	wantText(t, agent.Call("page_snapshot", nil).Text, "status 503")
	wantText(t, agent.Call("get_network_requests", nil).Text, "/users/Ann")
}

// Gemini refuses a whole request over one schema that its narrower dialect cannot hold.
func TestSchemasAreInTheDialectThatGeminiTakes(t *testing.T) {
	var check func(path string, schema map[string]any)
	check = func(path string, schema map[string]any) {
		kind, single := schema["type"].(string)
		branches, _ := schema["anyOf"].([]any)
		for problem, found := range map[string]bool{
			"several types":           !single && schema["type"] != nil,
			"a list without items":    (kind == "array") != (schema["items"] != nil),
			"an enum of no strings":   kind != "string" && schema["enum"] != nil,
			"properties of no object": kind != "object" && (schema["properties"] != nil || schema["required"] != nil),
			"a keyword beside anyOf":  branches != nil && len(schema) > 1,
			"a keyword that it lacks": schema["oneOf"] != nil || schema["allOf"] != nil || schema["$ref"] != nil || schema["const"] != nil,
		} {
			if found {
				t.Errorf("%s has %s", path, problem)
			}
		}
		properties, _ := schema["properties"].(map[string]any)
		for name, property := range properties {
			check(path+"."+name, property.(map[string]any))
		}
		for _, inner := range append(branches, schema["items"], schema["additionalProperties"]) {
			if inner != nil {
				check(path+"[]", inner.(map[string]any))
			}
		}
	}
	p := newProject(t)
	for _, set := range []string{"default", "dap", "cdp"} {
		list, _ := toolsOf(p.MCP("--tools", set, "--mode=admin", "--allow-eval"))
		for _, tool := range list.List("result.tools") {
			var schema map[string]any
			tool.Get("inputSchema").Decode(&schema)
			check(set+" "+tool.Str("name"), schema)
		}
	}
	// A model that sends null all the same is understood.
	p.MCP().Fail("evaluate", args{"expression": "1", "session_id": nil}, "no_session")
}
