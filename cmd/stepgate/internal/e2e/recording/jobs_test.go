// Package recording_test checks record and recall through the binary, on real programs.
package recording_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

func node(arguments ...string) args { return args{"command": "node", "args": arguments} }

// with returns some arguments and more, given as a name and a value in turn.
func with(some args, more ...any) args {
	for i := 0; i < len(more); i += 2 {
		some[more[i].(string)] = more[i+1]
	}
	return some
}

// job gives an agent two calls and 12 KB.
func job(t *testing.T) (*debugtest.Project, *debugtest.Agent) {
	t.Helper()
	project := debugtest.Fixture(t, "recorded")
	agent := project.MCP()
	t.Cleanup(func() {
		if calls, bytes := agent.Cost(); calls > 2 || bytes > 12_000 {
			t.Errorf("the job took %d calls and %d bytes", calls, bytes)
		}
	})
	return project, agent
}

func TestWhichLineMadeTheWrongValue(t *testing.T) {
	const test, prices = "test/invoice.test.js", "src/prices.js"
	project, agent := job(t)
	summary := agent.Call("record", node("--test", test)).Want("tests", args{"passed": 2, "failed": 1}).Want("exit_code", 1)
	summary.Get("failures.0").Want("test", "an invoice > adds a whole order").Want("expected", "47.5").Want("got", "NaN").Want("at", project.Place(test, "gross")).
		WantContains("calls", `{name: \"Pot\", cost: 25}, quantity: 1) → NaN`)
	summary.Get("suspects.0").Want("function", "lineTotal").Want("file", prices).Want("line", project.Line(prices, "amount"))

	origin := agent.Call("recall", with(project.At(test, "gross"), "ask", "origin", "name", "bill.gross")).Want("value", "NaN")
	origin.Find("steps", "at", project.Place(prices, "amount")).WantContains("what", "product.price was already undefined").WantContains("inputs", "quantity = 1")
	origin.WantContains("steps", "has no price").Want("steps.-1.at", project.Place(prices, "pot"))
}

func TestWhoChangedASharedObject(t *testing.T) {
	const settings = "src/settings.js"
	project, agent := job(t)
	agent.Call("record", node("share.js")).WantContains("tree", "forUpload() → #1 {retries: 0", "settings(overrides: undefined) → #1 {retries: 0")
	life := agent.Call("recall", with(project.At(settings, "download"), "ask", "changes", "name", "options"))
	life.Pluck("changes", "at").Want("", []string{project.Place(settings, "defaults"), project.Place(settings, "retries"), project.Place(settings, "push")})
	life.Get("changes.1").Want("what", "retries: 3 → 0").Want("in", "forUpload").WantContains("caller", project.Place("share.js", "upload"))
	life.WantContains("changes.2.what", `headers.push("upload")`)
}

func TestWhatAnotherTestChanged(t *testing.T) {
	const settings = "src/settings.js"
	project, agent := job(t)
	agent.Call("record", node("--test", "test/settings.test.js")).Want("failures.0.test", "a download is retried").Find("suspects", "function", "forUpload")
	agent.Call("recall", with(project.At(settings, "download"), "ask", "origin", "name", "options.retries")).
		Get("steps.-1").Want("at", project.Place(settings, "retries")).Want("test", "an upload is not retried")
}

func TestWhereTwoRunsPart(t *testing.T) {
	project := debugtest.Fixture(t, "recorded")
	project.MCP().Call("record", with(node("quote.js", "NO"), "path", "good.recording")).Want("path", "good.recording").Want("output", "7")

	agent := project.MCP()
	agent.Call("record", node("quote.js", "no")).Want("failures.0.error", "RangeError: 22 is too dear").Want("failures.0.at", project.Place("quote.js", "dear"))
	parting := agent.Call("recall", args{"ask": "compare", "with": "good.recording"}).Get("parting.sides")
	parting.Get("0").Want("at", project.Place("src/shipping.js", "near")).WantContains("what", "was false").WantContains("inputs.0", `country = "no"`)
	parting.Get("1").Want("run", "good.recording").WantContains("what", "was true").WantContains("inputs.0", `country = "NO"`)
	if _, bytes := agent.Cost(); bytes > 12_000 {
		t.Errorf("the job took %d bytes", bytes)
	}

	// The time of the quote is all that differs between two runs with one input.
	agent.Call("record", node("quote.js", "NO"))
	agent.Call("recall", args{"ask": "compare", "with": "good.recording"}).WantAbsent("parting").WantContains("note", "no value")
}

func TestInWhichOrderTasksRan(t *testing.T) {
	_, agent := job(t)
	agent.Call("record", node("src/search.js")).Want("output", "results for t")
	var order []string
	agent.Call("recall", args{"ask": "calls"}).WantContains("tree", `console.log(\"results for t\")`).Get("order").Decode(&order)
	var searches []string
	for _, line := range order {
		if _, step, found := strings.Cut(line, "] search"); found {
			searches = append(searches, step)
		}
	}
	if want := []string{`(query: "t") starts`, `(query: "te") starts`, `(query: "te") ends`, `(query: "t") ends`}; !slices.Equal(searches, want) {
		t.Errorf("the order is %q, want %q", order, want)
	}
}

func TestWhereAPagesTotalCameFrom(t *testing.T) {
	debugtest.Chromium(t)
	project, agent := job(t)
	port := fmt.Sprint(debugtest.FreePort(t))
	agent.Call("record", with(node("server.js"), "env", args{"PORT": port}, "url", "http://127.0.0.1:"+port+"/", "timeout_ms", debugtest.Patience.Milliseconds(),
		"trigger", args{"click": args{"role": "button", "name": "Check out"}})).Want("ended", "settled").WantContains("tree", `show(amount: \"49\")`)

	origin := agent.Call("recall", with(project.At("public/cart.js", "show"), "ask", "origin", "name", "amount")).Want("value", `"49"`).Want("steps.0.side", "page")
	origin.Find("steps", "side", "server").WantContains("inferred", "/total?sku=tea&sku=cup")
	origin.Find("steps", "at", project.Place("server.js", "add")).WantContains("what", `prices[sku] was already "9"`)
	origin.Want("steps.-1.at", project.Place("server.js", "prices"))
}
