package toolchains_test

import (
	"strings"
	"testing"
)

func TestLocateNamesTheComponent(t *testing.T) {
	project := components(t)
	url := project.Serve(".") + "/out/"
	agent := project.MCP()
	agent.LaunchChrome("about:blank")
	lineOf := func(file, text string) int {
		before, _, _ := strings.Cut(project.Read(file), text)
		return strings.Count(before, "\n") + 1
	}
	for _, row := range []struct{ page, selector, name, file, at string }{
		{"dev/react", "#react", "Cart", "src/Cart.jsx", "@render"},
		{"min/react", "#react", "Cart", "src/Cart.jsx", "@head"},
		{"dev/vue", "#vue", "List", "src/List.vue", `<button id="vue"`},
		{"dev/svelte", "#svelte", "Counter", "src/Counter.svelte", `<button id="svelte"`},
		{"min/svelte", "#svelte", "", "", ""},
	} {
		t.Run(row.page, func(t *testing.T) {
			agent, element := agent.For(t), args{"selector": row.selector}
			agent.Call("navigate", args{"url": url + row.page + ".html"})
			agent.Call("wait_for", element)
			if found := agent.Call("locate", element).Get("matches.0"); row.name == "" {
				found.WantAbsent("component")
			} else {
				found.Want("component", args{"name": row.name, "file": row.file, "line": lineOf(row.file, row.at)})
			}
		})
	}

	// Svelte listens only at the root, and keeps each handler on its element.
	agent.Call("evaluate", args{"expression": `{
		const button = document.querySelector("#svelte"), plain = Object.assign(document.createElement("div"), { textContent: "no button" });
		for (const key of Reflect.ownKeys(button)) plain[key] = button[key];
		button.replaceWith(plain);
	}`})
	agent.Call("page_snapshot", nil).WantContains("snapshot", "clickable [ref=")
}
