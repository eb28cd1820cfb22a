package trace_test

import (
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const collections = "collections.cjs"

func TestJobWhoWroteToTheMapOrTheEnvironment(t *testing.T) {
	debugtest.EachNode(t, "watched", func(t *testing.T, project *debugtest.Project) {
		at := func(marker string) string { return project.Place(collections, marker) }
		answer := job(t, project, 1).Call("trace", running(collections, args{"writes": "store.users"}, args{"writes": "process.env"}, args{"writes": "process.env.APP_LEVEL"})).
			Want("exit_code", 0).Want("output", strings.TrimSpace(project.Run("node", collections)))
		users, env := answer.Get("probes.0").WantAbsent("unseen"), answer.Get("probes.1").WantAbsent("unseen")
		users.Column("path").Want("", []string{`store.users.get("bo")`, `store.users.get("bo")`, `store.users.get("ann")`})
		users.Want("rows.0.3", args{"age": 0}).Want("rows.0.4.0", "remember "+at("set")).Column("by").Want("", []string{"set", "set", "delete"})
		env.Column("path").Want("", []string{"process.env.APP_ZONE", "process.env.APP_LEVEL", "process.env.APP_ZONE", "process.env.APP_ALIAS", "process.env.APP_LAST"})
		env.Pluck("rows", "4.0").Want("", []string{at("zone"), at("level"), at("unset"), at("alias"), at("last")})
		env.Want("rows.2.2", "UTC").Column("by").Want("", []any{nil, nil, nil, "after", nil})
		answer.Want("probes.2.hits", 1).Want("probes.2.rows.0.3", "info")
	})
}

func TestWritesToCollectionsInDepthAndToLocals(t *testing.T) {
	project := debugtest.Fixture(t, "watched")
	at := func(marker string) string { return project.Place(collections, marker) }
	agent := project.MCP()
	cart := project.At(collections, "cart").With("writes", "cart").With("deep", true)
	answer := agent.Call("trace", running(collections, args{"writes": "store", "deep": true}, cart, cart.With("when", `sku === "gin"`)).With("max_rows", 30))
	store := answer.Get("probes.0").WantAbsent("unseen").Want("rows.3.4.0", at("age")).Want("rows.5.4.0", at("push")).Want("rows.8.2", args{"id": 2}).Want("rows.8.3", []string{"a", "b"})
	store.Column("path").Want("", []string{
		`store.users.get("bo")`, `store.seen.has("bo")`, `store.users.get("bo")`, `store.users.get("bo").age`, `store.users.get("ann")`,
		"store.queue[2]", "store.queue[0]", "store.queue[1].id", "store.queue[0…]", "store.seen.size",
	})
	answer.Get("probes.1").Want("rows.0.1", "cart.items[0]").Want("rows.0.4.0", "addTo "+at("item")).Column("new").Want("", []string{"tea", "gin"})
	answer.Get("probes.2").Column("new").Want("", []string{"gin"})

	agent.Call("launch_node", args{"script": collections, "breakpoints": []args{project.At(collections, "pause")}}).Want("pause.locals.sku", `"tea"`)
	agent.Call("trace", args{"probes": []args{{"writes": "cart.items"}}, "timeout_ms": patientMS}).Want("ended", "exit").
		Get("probes.0").Want("rows.0.4.0", "addTo "+at("item")).Column("new").Want("", []string{"tea"})

	traced := project.Stepgate("trace", "--writes", "store.seen", "--", "node", collections)
	traced.WantExit(0)
	wantText(t, squeezed(traced.Stdout()), `# path old new stack by 1 store.seen.has("bo") false true remember `+at("add")+" add")
}

func TestWritesToReactiveState(t *testing.T) {
	const file = "reactive.mjs"
	project := debugtest.Fixture(t, "watched")
	deep := func(name string) args { return args{"writes": name, "file": file, "deep": true} }
	answer := project.MCP().Call("trace", running(file, deep("shop"), args{"writes": "user", "file": file}, deep("todos"))).Want("output", strings.TrimSpace(project.Run("node", file)))
	for i, writes := range [][][2]string{
		{{"shop.open", "open"}, {"shop.items[1]", "push"}, {"shop.items[1].name", "name"}, {`shop.prices.get("nut")`, "price"}},
		{{"user.value", "user"}, {"user.value.name", "rename"}},
		{{"todos[0].done", "done"}, {"todos[1]", "todo"}, {"todos[1].done", "later"}, {"todos[0].done", "drop"}},
	} {
		report := answer.List("probes")[i].Want("hits", len(writes)).WantAbsent("unseen")
		for j, row := range report.List("rows") {
			row.Want("1", writes[j][0]).Want("4.0", project.Place(file, writes[j][1]))
		}
	}
	answer.Want("probes.1.rows.1.2", "bo").Want("probes.2.rows.0.2", false).Want("probes.2.rows.0.3", true)
}
