// Package values_test checks that agents, editors and the terminal are told the same of a value.
package values_test

import (
	"encoding/json"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type (
	args = debugtest.Args
	raw  = json.RawMessage
)

const opaque = `class Cart { #items = []; add(item) { this.#items.push(item); } }
class Money {
  #cents = 1250;
  [Symbol.for('nodejs.util.inspect.custom')]() { return 'EUR ' + this.#cents / 100; }
}
const count = async () => 2;
function fill(cart, item) {
  cart.add(item);
  return cart; // @fill
}
function shop(n) {
  const cart = new Cart(), link = new URL('http://x.test/a?q=1'), params = new Proxy(Promise.resolve({ id: '7' }), {});
  console.log('price', new Money());
  fill(cart, 'tea'); // @first
  fill(cart, 'jam'); // @second
  return [cart, link, params, n, count]; // @end
}
shop(1);
`

const (
	cartPreview = `Cart {#items: ["tea", "jam"]}`
	cartJSON    = `{"$class":"Cart","#items":["tea","jam"]}`
)

func tracing(script string, probes ...args) args {
	return args{"command": "node", "args": []string{script}, "probes": probes, "timeout_ms": 45_000}
}

func TestAgentSeesInsideValues(t *testing.T) {
	debugtest.EachNode(t, "faults", func(_ *testing.T, project *debugtest.Project) {
		project.Write("opaque.cjs", opaque)
		agent := project.MCP()
		agent.Call("trace", tracing("opaque.cjs",
			project.At("opaque.cjs", "end").With("values", []string{"cart", "link", "params"}), args{"file": "opaque.cjs", "function": "fill"},
		)).Want("probes.0.rows", raw(`[[1,`+cartJSON+`,{"$class":"URL","href":"http://x.test/a?q=1"},
			{"$proxy":"Proxy","target":{"$promise":"Promise","state":"fulfilled","value":{"id":"7"}}}]]`)).
			Want("probes.1.rows.0.1.#items", raw(`[]`)).Want("probes.1.rows.1.-1", raw(cartJSON))

		agent.Launch(args{"script": "opaque.cjs"}, project.At("opaque.cjs", "first"),
			project.At("opaque.cjs", "fill").With("log_message", "{cart}"), project.At("opaque.cjs", "end").With("log_message", "{link} {cart}"))
		agent.WantPause("opaque.cjs", "first")
		agent.Call("get_console_logs", nil).Pluck("items", "text").Want("", []string{"price EUR 12.5"})
		// The logpoints halt on the way, and where the second step ends.
		agent.WantAt(agent.Call("step_over", nil), "opaque.cjs", "second")
		agent.WantAt(agent.Call("step_over", nil), "opaque.cjs", "end")
		agent.Call("get_logpoint_hits", nil).Pluck("items", "message").Want("", []string{`Cart {#items: ["tea"]}`, cartPreview, `URL("http://x.test/a?q=1") ` + cartPreview})
		agent.Call("get_scope", nil).Find("items", "name", "cart").Want("preview", cartPreview)
		agent.WantValue("let twice = n * 2", "undefined")
		agent.WantValue("twice", "2")
		agent.WantValue("await count() + twice", "4")
		agent.WantValue("(await params).id", `"7"`)
		agent.Call("evaluate", args{"expression": "await Promise.reject(new Error('no', {cause: 1}))"}).WantContains("message", "Error: no {cause: 1}")
		agent.Call("resume", nil)
		agent.WantEnd(0)
	})
}

func TestEditorWatchAndTerminalSeeInsideValues(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("opaque.cjs", opaque)
	editor := project.DAP()
	editor.Start("launch", args{"program": "opaque.cjs"}, project.At("opaque.cjs", "end"))
	editor.WantPause("opaque.cjs", "end")
	locals := editor.Expand(editor.Scope("Local"))
	locals.Find("", "name", "cart").Want("value", cartPreview)
	editor.Expand(locals.Find("", "name", "link")).Find("", "name", "href").Want("value", `"http://x.test/a?q=1"`).Want("evaluateName", "link.href")
	editor.Expand(editor.Evaluate("link.searchParams")).Find("", "name", "q").Want("value", `"1"`).WantAbsent("evaluateName")
	editor.WantValue("await count()", "2")

	project.Write("holder.cjs", `class Box { #n; constructor(n) { this.#n = n; } }
const holder = { box: new Box(1) };
module.exports = { holder };
function swap() { holder.box = new Box(2); }
setImmediate(swap);
`)
	project.MCP().Call("trace", tracing("holder.cjs", args{"file": "holder.cjs", "writes": "holder.box"})).Want("probes.0.rows.0.2.#n", 1).Want("probes.0.rows.0.3.#n", 2)

	terminal := project.Stepgate("trace", project.Place("opaque.cjs", "end"), "{cart}", "--", "node", "opaque.cjs")
	terminal.Wait()
	if out := terminal.Stdout(); !strings.Contains(out, cartPreview) {
		t.Errorf("the terminal shows:\n%s", out)
	}
}

// hardened hides stacks, and turns what errors inherit into getters, as a realm that freezes its prototypes does.
const hardened = `Error.prepareStackTrace = () => '';
for (const owner of [Error.prototype, RangeError.prototype]) {
  for (const key of ['constructor', 'name', 'message']) {
    const get = Object.assign(() => get.originalValue, { originalValue: owner[key] });
    Object.defineProperty(owner, key, { get });
  }
}
try { throw new RangeError('hidden'); } catch (error) { console.log(error); }
`

func TestErrorsComeWithTheirCauses(t *testing.T) {
	debugtest.EachNode(t, "faults", func(_ *testing.T, project *debugtest.Project) {
		project.Write("causes.mjs", `import { readFile } from 'node:fs/promises';
function fail() {
  throw new TypeError('failed', { cause: Object.assign(new Error('refused'), { code: 'E' }) });
}
try { fail(); } catch {}
async function load(path) { await readFile(path); }
await load('missing.txt');
`)
		project.Write("hardened.cjs", hardened)
		agent := project.MCP()
		agent.Call("trace", tracing("causes.mjs", args{"exceptions": "mine"}, args{"file": "causes.mjs", "function": "fail"})).
			Want("probes.1.rows.0.-1", `TypeError: failed {cause: Error: refused {code: "E"}}`).Want("probes.0.columns.6", "details").
			Get("probes.0").Find("rows", "1", "TypeError: failed").Want("6", `{cause: Error: refused {code: "E"}}`)
		agent.Call("trace", tracing("causes.mjs", args{"exceptions": "uncaught"})).
			WantContains("probes.0.rows.0.-1", "ENOENT").WantContains("probes.0.rows.0.4.$note", "not read")
		agent.Call("trace", tracing("hardened.cjs", args{"exceptions": "mine"})).Want("probes.0.rows.0.1", "RangeError: hidden")
	})
}
