package toolchains_test

import "testing"

func TestWritesToAComponentsState(t *testing.T) {
	project := components(t)
	url := project.Serve(".") + "/out/dev/"
	agent := project.MCP()
	agent.LaunchChrome("about:blank")
	for _, c := range []struct {
		page, file, writes, path string
		to                       int
	}{{"svelte", counter, "count", "count", 5}, {"vue", list, "count", "count.value", 5}, {"angular", "src/shelf.ts", "this.count", "this.count()", 3}} {
		steps := []args{{"navigate": args{"url": url + c.page + ".html"}}, {"click": args{"selector": "button#" + c.page + ", button." + c.page}}}
		agent.Call("trace", args{"probes": []args{project.At(c.file, "add").With("writes", c.writes)}, "trigger": args{"steps": steps}, "timeout_ms": 40_000}).
			Want("probes.0.hits", 1).Get("probes.0.rows.0").Want("1", c.path).Want("2", 2).Want("3", c.to).WantContains("4", "add "+project.Place(c.file, "add"))
	}
}
