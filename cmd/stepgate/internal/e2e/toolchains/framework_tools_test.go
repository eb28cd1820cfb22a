package toolchains_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestProbesInComponents(t *testing.T) {
	project := components(t)
	url := project.Serve(".") + "/out/"
	agent := project.MCP()
	agent.LaunchChrome("about:blank")
	// trace loads a page, and then clicks on an element of it.
	trace := func(t *testing.T, page, click string, hits int, probes ...args) debugtest.JSON {
		t.Helper()
		agent := agent.For(t)
		agent.Call("navigate", args{"url": url + page + ".html"})
		agent.Call("wait_for", args{"selector": click})
		trigger := args{"click": args{"selector": click}}
		return agent.Call("trace", args{"probes": probes, "trigger": trigger, "max_hits": hits, "timeout_ms": 40_000, "settle_ms": 40_000}).Get("probes")
	}
	for _, build := range []string{"dev", "min"} {
		t.Run(build+" React Compiler", func(t *testing.T) {
			// The click renders Cart once more, and its callback runs twice before the line.
			trace(t, build+"/react-compiler", "#react", 2, args{"file": cart, "function": "Cart"}, project.At(cart, "title").With("values", []string{"count"})).
				Want("0.hits", 1).Want("0.columns", []string{"#", "label", "items", "step", "return"}).Want("0.rows.0.1", "figs").Want("0.rows.0.3", 3).
				Want("1.rows", [][]int{{1, 5}})
		})
		t.Run(build+" Svelte", func(t *testing.T) {
			trace(t, build+"/svelte", "#svelte", 2,
				project.At(counter, "add"), project.At(counter, "added").With("when", "count > 4").With("values", []string{"count", "doubled", "label"})).
				Want("0.columns", []string{"#", "amount", "before", "count", "step"}).Want("0.rows.0", []int{1, 1, 2, 2, 3}).
				Want("1.rows.0", []any{1, 5, 10, "figs"})
		})
		t.Run(build+" Vue", func(t *testing.T) {
			trace(t, build+"/vue", "#vue", 2, project.At(list, "row").With("values", []string{"item.name", "count"})).
				Want("0.rows", [][]any{{1, "fig", 5}, {2, "yam", 5}})
		})
		t.Run(build+" Angular", func(t *testing.T) {
			trace(t, build+"/angular", ".angular", 2, project.At(shelf, "row").With("values", []string{"item.name", "count()"})).
				Want("0.rows", [][]any{{1, "fig", 3}, {2, "yam", 3}})
		})
	}
}

// The runtime is a namespace only where a development server leaves the modules apart.
func TestALogpointDoesNotSubscribeAnEffect(t *testing.T) {
	project := components(t)
	for _, page := range []struct{ name, url, message string }{
		{"bundle", project.Serve(".") + "/out/min/svelte.html", "{count}"},
		{"development server", startVite(t, project) + "/svelte.html", "{count} {doubled} {raw.deep}"},
	} {
		t.Run(page.name, func(t *testing.T) {
			agent := project.For(t).MCP()
			agent.LaunchChrome("about:blank")
			agent.Call("set_breakpoint", project.At(counter, "effect").With("log_message", page.message))
			agent.Call("navigate", args{"url": page.url})
			agent.Call("click", args{"selector": "#svelte"})
			agent.Call("wait_for", args{"text": "figs: 5"})
			agent.WantValue("effects", "1")
			agent.Call("get_logpoint_hits", nil).Want("items.0.vars.count", 2)
		})
	}
}

func TestAnEditorShowsAndSetsAComponentsVariables(t *testing.T) {
	project := components(t)
	editor := project.DAP()
	editor.Start("launch", args{
		"type": "pwa-chrome", "url": project.Serve(".") + "/out/dev/svelte.html", "webRoot": project.Dir,
		"runtimeExecutable": debugtest.Chromium(t), "runtimeArgs": append(debugtest.ChromiumFlags(), "--headless"),
	}, project.At(counter, "ready"))
	editor.WantPause(counter, "ready")
	local := editor.Scope("Local")
	shown := pairs{}
	for _, variable := range editor.Expand(local).List("") {
		shown[variable.Str("name")] = variable.Str("value")
	}
	for name, want := range (pairs{"label": `"figs"`, "step": "3", "count": "2", "doubled": "<not computed yet>", "$$props": "", "$$anchor": "", "fragment": ""}) {
		if shown[name] != want {
			t.Errorf("%s is shown as %q, want %q", name, shown[name], want)
		}
	}
	editor.Call("evaluate", args{"expression": "count", "frameId": editor.Frame, "context": "hover"}).Want("result", "2")
	editor.Call("setVariable", args{"variablesReference": local.Int("variablesReference"), "name": "count", "value": "step + 1"}).Want("value", "4")
	editor.WantValue("doubled", "8")
	editor.WantValue("count++", "4")
	editor.Expand(local).Find("", "name", "count").Want("value", "5")
}
