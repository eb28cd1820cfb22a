package toolchains_test

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

const patientMS = 45_000

func raw(text string) json.RawMessage { return json.RawMessage(text) }

// request sends a GET once a server listens, and does not wait for the answer.
func request(t *testing.T, port, path string) {
	t.Helper()
	// A busy machine needs a wait for the start, and another for the route.
	var server net.Conn
	debugtest.Eventually(t, "the server listens", func() bool {
		var err error
		server, err = net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil
	})
	t.Cleanup(func() { server.Close() })
	_, err := fmt.Fprintf(server, "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%s\r\n\r\n", path, port)
	check(t, err)
}

func TestNext(t *testing.T) {
	const route = "app/(shop)/[id]/route.ts"
	open := func(t *testing.T) *debugtest.Project { return debugtest.Fixture(t, "next-app") }
	overBoth(t, open, func(t *testing.T, project *debugtest.Project, c client) {
		port := fmt.Sprint(debugtest.FreePort(t))
		c.launch(route, "next", "dev", "--hostname", "127.0.0.1", "--port", port)
		// The route is compiled and loaded at its first request.
		request(t, port, "/1")
		wantQuote(t, c, route)
		if agent, ok := c.(agentClient); ok {
			agent.resume()
			wantServerComponents(project, agent.Agent, "http://127.0.0.1:"+port+"/basket")
		}
	})
}

func wantServerComponents(project *debugtest.Project, agent *debugtest.Agent, url string) {
	const page = "app/basket/page.tsx"
	at := func(marker string, values ...string) args {
		return project.At(page, marker).With("values", append([]string{}, values...))
	}
	agent.Call("trace", args{"timeout_ms": patientMS, "trigger": args{"http": args{"url": url}}, "probes": []args{
		at("stop", "subtotal", "withTax(subtotal)"), at("heading", "count"), at("row"), {"file": page, "function": "Row"},
	}}).Want("trigger.status", 200).
		Want("probes.0.rows", raw(`[[1,21,42]]`)).WantAbsent("probes.0.message").
		Want("probes.1.rows", raw(`[[1,"3"]]`)).Want("probes.2.rows", raw(`[[1,21]]`)).Want("probes.3.hits", 1)

	// An action is moved out of its component, and gets the variables that it uses from the form.
	submit := fmt.Sprintf(`fetch(%q).then((page) => page.text()).then((html) => {
		const body = new FormData();
		for (const [, name, value = ""] of html.matchAll(/<input type="hidden" name="(.*?)"(?: value="(.*?)")?/g)) body.set(name, value.replaceAll("&quot;", '"'));
		body.set("note", "soon");
		return fetch(%[1]q, { method: "POST", body });
	}).then((answer) => answer.status)`, url)
	agent.Call("trace", args{"timeout_ms": patientMS, "trigger": args{"evaluate": submit}, "probes": []args{
		at("action", "note", "subtotal", `form.has("note")`, "buyer.id"), {"file": page, "function": "order"}, at("action"), at("action", "buyer.name", "count"),
	}}).Want("probes.0.rows", raw(`[[1,"soon",21,true,5]]`)).
		Want("probes.1.hits", 1).Want("probes.1.columns.1", "form").
		Want("probes.2.columns", raw(`["#","form","note","subtotal"]`)).
		WantContains("probes.3.rows.0.1.$threw", "gets only buyer.id").WantContains("probes.3.rows.0.2.$threw", "variables that it uses")
}

const astroPage = "src/pages/index.astro"

func TestAstro(t *testing.T) {
	project := debugtest.Fixture(t, "astro-site")
	port := fmt.Sprint(debugtest.FreePort(t))
	agent := agentClient{project.MCP()}
	agent.launch(astroPage, "astro", "dev", "--host", "127.0.0.1", "--port", port)
	request(t, port, "/")
	wantQuote(t, agent, astroPage)
	agent.WantPause(astroPage, "stop").Want("locals", args{"order": "{price: 7, quantity: 3}", "subtotal": "21", "sizes": "undefined"})
	agent.Break(astroPage, "script").Want("verified", false).WantContains("message", "other parts")
	agent.Call("remove_breakpoint", args{"id": "bp_1"})
	agent.resume()

	// The server and the page each have a part of the file.
	agent.LaunchChrome("http://127.0.0.1:" + port)
	at := func(marker string, values ...string) args {
		return project.At(astroPage, marker).With("values", append([]string{}, values...))
	}
	answer := agent.Call("trace", args{"timeout_ms": patientMS, "trigger": args{"click": args{"text": "Again"}}, "settle_ms": 1500, "probes": []args{
		at("stop"), at("item", "size * subtotal"), at("script", "withTax(basket.count)"), at("second", "second"),
	}}).
		Want("probes.0.columns", raw(`["#","order","subtotal"]`)).Want("probes.0.hits", 1).Want("probes.1.rows", raw(`[[1,21],[2,42]]`)).
		Want("probes.2.rows", raw(`[[1,4]]`)).Want("probes.3.rows", raw(`[[1,5]]`))
	for _, report := range answer.List("probes") {
		report.WantAbsent("message")
	}
	agent.Call("trace", args{"timeout_ms": patientMS, "trigger": args{"click": args{"text": "Add"}}, "probes": []args{at("click", "event.type")}}).
		Want("probes.0.rows", raw(`[[1,"click"]]`))
}

// Astro 7, which needs Node 22, prints a script element anew, and maps no further back than that text.
func TestMapThatLeadsOnlyToAPartOfAFile(t *testing.T) {
	project := debugtest.Fixture(t, "astro-site")
	project.Write("src/pages/part.ts", `import { withTax } from '../lib/rates'
interface Basket { count: number }
const basket: Basket = {
	count: 2,
}
console.log('opening', withTax(basket.count))
document.querySelector('button')?.addEventListener('click', event => basket.count++)
`)
	bundle(project, "src/pages/part.ts", "out/part.js", "--banner:js=const document = { querySelector() {} };")
	project.Replace("out/part.js.map", "part.ts", "index.astro?astro&type=script&index=0&lang.ts")

	agent := project.MCP()
	launched := agent.Launch(args{"script": "out/part.js"}, project.At(astroPage, "script")).WantAbsent("breakpoints.0.warning")
	agent.WantAt(launched.Get("pause"), astroPage, "script")
	agent.WantValue("withTax(basket.count)", "4")
	agent.Break(astroPage, "second").Want("verified", false).WantContains("message", "other parts")
	agent.Call("close_session", nil)

	// A text that fits no part is not laid over the file's first lines.
	project.Replace(astroPage, "const basket", "let basket")
	answer := agent.Launch(args{"script": "out/part.js"}, args{"file": astroPage, "line": 6}).Want("breakpoints.0.verified", false)
	if strings.Contains(answer.Text, "stale") {
		t.Errorf("the build is called stale: %s", answer.Text)
	}
}
