package gateway_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// TestDashboard plays the clients, while testdata/gateway/dashboard.mjs plays the
// owner in Chromium. STEPGATE_TEST_SCREENSHOTS names a folder in which to keep its pictures.
func TestDashboard(t *testing.T) {
	browser := debugtest.Chromium(t)
	g := serve(t)
	c := g.pair("Editor agent", "admin")
	g.pair("CI reader", "read-only").connect().fail("evaluate", args{"expression": "process.env"}, "denied")
	a := c.connect()
	a.call("launch_node", args{"script": "dist/main.js", "label": "cart", "breakpoints": []args{
		g.At("src/cart.ts", "amount-return").With("log_message", "{item.name} costs {amount}"), g.At("src/cart.ts", "total"),
	}})
	g.command("review", "on")
	g.command("dashboard", "--json").Want("sessions.0.pause.locals.subtotal", "21").Want("review", true)

	pictures := cmp.Or(os.Getenv("STEPGATE_TEST_SCREENSHOTS"), t.TempDir())
	script := debugtest.Fixture(t, "gateway").StartNode(append([]string{"dashboard.mjs", browser, g.link, pictures}, debugtest.ChromiumFlags()...)...)
	reached := func(step string) { script.WaitOutput(fmt.Sprintf("step: %s\n", step)) }
	goOn := func() {
		_, err := io.WriteString(script.Stdin, "\n")
		must(t, err)
	}

	reached("open")
	newcomer := g.newClient("Chat assistant")
	newcomer.authorize().is(200)
	allowed := a.begin("evaluate", args{"expression": "items.filter((item) => item.price > 4).length"})
	reached("decided")
	allowed("").Want("preview", "2")
	newcomer.keep(newcomer.redeem(newcomer.authorize().redirected().Get("code")))
	newcomer.connect().call("gateway_info", nil).Want("mode", "read-write")

	const markup = `<img src=x onerror="window.ran=1">`
	hostile := g.newClient(markup)
	hostile.authorize().is(200)
	rejected := a.begin("evaluate", args{"expression": "'" + markup + "\u202e'"})
	reached("rejected")
	rejected("denied")
	if answer := hostile.authorize().redirected(); answer.Get("error") != "access_denied" {
		t.Errorf("the rejected client got %v", answer)
	}
	goOn()

	reached("locked")
	c.initialize().is(423)
	goOn()
	script.WantExit(0)
	newcomer.initialize().is(401)
	c.initialize().is(200)
	g.command("workspaces", "--json").Want("1.name", "pictures").Want("1.clients", []string{c.id})
}

// TestDashboardWhileUpdatesArrive sets the scene for testdata/gateway/updates.mjs.
func TestDashboardWhileUpdatesArrive(t *testing.T) {
	browser := debugtest.Chromium(t)
	g := serve(t)
	g.Write("deep.js", `function descend(order, depth) {
  if (depth === 0) throw new TypeError("too deep");
  descend(order, depth - 1);
}
const order = { id: "a" };
descend(order, 60); // @start
`)
	c := g.pair("agent", "admin")
	g.pair(strings.Repeat("W", 80), "read-only")
	g.command("workspaces", "set", "project", "restricted", "--client", c.id)
	a := c.connect()
	a.call("launch_node", args{"script": "deep.js"})
	a.call("set_breakpoint", g.At("deep.js", "start").With("log_message", "for {order.customer.name}"))
	a.call("set_pause_on_exceptions", args{"state": "uncaught"})
	a.call("resume", nil)
	a.call("wait_for_pause", nil)
	g.command("review", "on")

	scene, err := json.Marshal(args{
		"executablePath": browser, "args": debugtest.ChromiumFlags(), "pictures": os.Getenv("STEPGATE_TEST_SCREENSHOTS"),
		"link": g.link, "endpoint": g.url, "pid": g.process.PID,
		"agent": args{"id": c.id, "token": c.access, "session": c.openSession()},
	})
	must(t, err)
	script := debugtest.Fixture(t, "gateway").StartNode("updates.mjs", string(scene))
	// Each step gets the driver's patience to itself.
	for _, step := range []string{"typing", "a card", "an update", "all stays", "arrow keys", "Lock down", "the activity"} {
		script.WaitOutput("step: " + step)
	}
	script.WantExit(0)
}
