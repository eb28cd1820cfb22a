package values_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"stepgate/adapter/internal/values"
	"stepgate/logpoints"
)

const classes = `
class Vault { #inner; constructor(inner) { this.#inner = inner } #open() {} }
class Safe extends Vault { #inner = 2 }
class Commented { x = 1 /* #remark */ }
class Gauge { get level() { ran.push("level") } }
class Reply extends Response { get status() { ran.push("status") } }
var kept = new WeakMap(), put = (self, map) => map.set(self, 1);
class Lowered { constructor() { put(this, kept) } }
var form = new FormData(); form.append("tag", "a"); form.append("tag", "b");
var rejected = Promise.reject(new RangeError("no")); rejected.catch(() => {});
var cyclic = new Error("again"); cyclic.cause = cyclic;
var revocable = Proxy.revocable({}, {}); revocable.revoke();
`

var contents = []struct{ source, preview, json string }{
	{`new URL("http://x.test/a?q=1")`, `URL("http://x.test/a?q=1")`, `{"$class":"URL","href":"http://x.test/a?q=1"}`},
	{`new URLSearchParams("q=1")`, `URLSearchParams {q: "1"}`, `{"$class":"URLSearchParams","q":"1"}`},
	{`new Headers({accept: "a"})`, `Headers {accept: "a"}`, `{"$class":"Headers","accept":"a"}`},
	{`new Headers()`, `Headers {}`, `{"$class":"Headers"}`},
	{`form`, `FormData {tag: ["a", "b"]}`, `{"$class":"FormData","tag":["a","b"]}`},
	{
		`new Request("http://x.test/", {method: "PUT"})`, `Request {method: "PUT", url: "http://x.test/", headers: Headers, bodyUsed: false}`,
		`{"$class":"Request","method":"PUT","url":"http://x.test/","headers":{"$class":"Headers"},"bodyUsed":false}`,
	},
	{`new Response(null, {status: 404})`, `Response {status: 404, statusText: "", url: "", headers: Headers, bodyUsed: false, redirected: false}`, ""},
	{`new Reply()`, `Reply {status: (...), statusText: "", url: "", headers: Headers, bodyUsed: false, redirected: false}`, ""},
	{`AbortSignal.abort("late")`, `AbortSignal {aborted: true, reason: "late"}`, `{"$class":"AbortSignal","aborted":true,"reason":"late"}`},
	{`new WeakRef(loop)`, `WeakRef({name: "loop", self: Object})`, ""},
	{`new Vault(new Vault([1]))`, `Vault {#inner: Vault {#inner: [1]}}`, `{"$class":"Vault","#inner":{"$class":"Vault","#inner":[1]}}`},
	{`new Safe(1)`, `Safe {#inner: 1, #inner': 2}`, ""},
	{`new Commented()`, `Commented {x: 1}`, `{"$class":"Commented","x":1}`},
	{`new Gauge()`, `Gauge {level: (...)}`, `{"$class":"Gauge","level":{"$accessor":true}}`},
	{`new Lowered()`, `Lowered {<it may keep its state elsewhere>}`, ""},
	{`{[Symbol("s")]: 1}`, `{Symbol(s): 1}`, `{}`},
	{
		`new TypeError("failed", {cause: Object.assign(new Error("refused"), {code: "E"})})`, `TypeError: failed {cause: Error: refused {code: "E"}}`,
		`{"$error":"TypeError: failed","cause":{"$error":"Error: refused","code":"E"}}`,
	},
	{`new AggregateError([new Error("a")], "all")`, `AggregateError: all {errors: [Error: a]}`, `{"$error":"AggregateError: all","errors":[{"$error":"Error: a"}]}`},
	{`cyclic`, "", `{"$error":"Error: again","cause":{"$circular":"Error: again"}}`},
	{`[new Promise(() => {}), rejected]`, "", `[{"$promise":"Promise","state":"pending"},{"$promise":"Promise","state":"rejected","reason":{"$error":"RangeError: no"}}]`},
	{`watched`, `Proxy({a: 1})`, `{"$proxy":"Proxy","target":{"a":1}}`},
	{`new Proxy({}, traps())`, `Proxy({}, <its traps may give more>)`, ""},
	{`revocable.proxy`, `Proxy(<revoked>)`, ""},
}

func TestContents(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		d.raw(classes)
		for _, sample := range contents {
			evaluated := d.value(d.realm.Evaluate(d.ctx, values.Evaluation{Expression: sample.source, ByValue: true}))
			if sample.preview != "" {
				want(d, sample.source, evaluated.Preview, sample.preview)
			}
			if sample.json != "" {
				want(d, sample.source, string(evaluated.JSON), sample.json)
			}
			logged := d.logWhole("1", sample.source, "nope")
			want(d, "logged: "+sample.source, logged[0].Text+logged[1].Preview+string(logged[1].JSON), "1"+evaluated.Preview+string(evaluated.JSON))
			d.wantContains("the next expression", logged[2].Error, "nope is not defined")
		}
		headers := d.eval(running, `new Headers({accept: "a"})`)
		want(d, "an entry", d.member(d.list(running, headers.Ref, all), "accept").Preview, `"a"`)
		d.wantContains("assigning to it", d.thrown(d.realm.Assign(d.ctx, running, *headers.Ref, "accept", "1")).Message, "is an entry")
		thrown := d.thrown(d.realm.Evaluate(d.ctx, values.Evaluation{Expression: `throw new Error("outer", {cause: "why"})`}))
		want(d, "a throw", thrown.Message+"|"+thrown.Details, `Error: outer|{cause: "why"}`)

		d.raw(`Object.defineProperty(Blob.prototype, "size", {get() { ran.push("patch") }}); var large = new Vault("x".repeat(2e6))`)
		d.wantContains("a patched getter", d.eval(running, `new Blob([])`).Preview, "size: (...)")
		d.wantContains("a long private string", d.eval(running, "large").Preview, "…(+1999950 chars)")
		d.wantContains("the same again", d.eval(running, "large").Preview, "too large")
		want(d, "code that ran unasked", d.eval(running, "ran").Preview, "[]")
	})
}

func TestLogpointsHaltOnlySoOften(t *testing.T) {
	eachNode(t, func(d *debuggee) {
		d.must(d.realm.Install(d.ctx, 0))
		asked := d.eval(running, `{ let halts = 0; for (let i = 0; i < 300; i++) `+global+`.v(0, new Account()), halts += `+global+`.r(1, 1); halts }`)
		var halts int
		d.must(json.Unmarshal(asked.JSON, &halts))
		want(d, fmt.Sprint(halts, " halts are about the allowance"), halts >= 100 && halts < 200, true)
		d.reports()
		d.breakAt("hit", logpoints.Condition(global, []logpoints.Part{{ID: 1, Values: []string{"n"}, Completes: true}}))
		d.raw(`hit({a: [new URL("http://x.test")]})`)
		want(d, "a ticket for a value that needs none", d.reports()[0].Ticket, 0)
	})
}

// instances makes one object of each global class that can be made without reaching outside the program.
// It judges by itself whether each holds anything: an entry, a field, or a getter that gives a value.
const instances = `
var made = [];
{
  const given = {
    URL: ["http://x.test/"], URLSearchParams: ["a=1"], Headers: [{a: "1"}], Request: ["http://x.test/"], File: [["x"], "x.txt"], Promise: [() => {}],
    Proxy: [{a: 1}, {}], WeakRef: [globalThis.loop], DataView: [new ArrayBuffer(1)], AggregateError: [[1]], ImageData: [1, 1], OffscreenCanvas: [1, 1],
    CompressionStream: ["gzip"], DecompressionStream: ["gzip"], Locale: ["en"], PerformanceMark: ["m"], DisplayNames: ["en", {type: "region"}],
  };
  const classes = (owner) => Object.getOwnPropertyNames(owner).filter((name) => /^[A-Z]/.test(name)).map((name) => [name, owner[name]]);
  for (const [name, Class] of [...classes(globalThis), ...classes(Intl)]) {
    if (typeof Class !== "function" || /RTC|Audio|Speech|Function|Worker|Account/.test(name)) continue;
    const ways = [given[name] ?? [], ...(/Event$/.test(name) ? [["x"]] : []), ...(/Observer$|Registry$/.test(name) ? [[() => {}]] : [])];
    ways.some((list) => { try { return made.push({name, object: new Class(...list)}) } catch {} });
  }
  for (const name of ["performance", "crypto", "navigator", "location", "history", "screen"]) if (globalThis[name]) made.push({name, object: globalThis[name]});
  for (const one of made) {
    const {object} = one;
    one.holds = Object.keys(object).length > 0;
    if (Symbol.iterator in object) one.holds ||= [...object].length > 0;
    else for (let link = object; link && link !== Object.prototype; link = Object.getPrototypeOf(link)) {
      one.holds ||= Object.values(Object.getOwnPropertyDescriptors(link)).some(({get}) => get);
    }
  }
}
JSON.stringify(made.map(({name, holds, object}) => ({name, holds, class: object.constructor.name})))`

func TestEveryGlobalClass(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		var text string
		var made []struct {
			Name, Class string
			Holds       bool
		}
		d.must(json.Unmarshal(d.raw(instances).Value, &text))
		d.must(json.Unmarshal([]byte(text), &made))
		if len(made) < 60 {
			d.Fatalf("only %d classes could be made", len(made))
		}
		for i, one := range made {
			got := d.value(d.realm.Evaluate(d.ctx, values.Evaluation{Expression: fmt.Sprintf("(made[%d].object)", i), ByValue: true, NoSideEffects: one.Name == "Promise"}))
			unread := strings.HasSuffix(got.Preview, "{}") || strings.HasPrefix(got.Preview, one.Class+" {<") || got.Preview == "Object"
			if one.Holds && got.Type == "object" && (unread || !strings.Contains(string(got.JSON), one.Class)) || !json.Valid(got.JSON) || len([]rune(got.Preview)) > 230 {
				d.Errorf("%s reads as %s and %s", one.Name, got.Preview, got.JSON)
			}
		}
	})
}

func TestDeclarationsAndAwaitInAPause(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		d.breakAt("method", "")
		at := d.pauseIn("new Account().deposit(3)")
		for _, step := range [][2]string{
			{"let twice = amount * 2", "undefined"},
			{"twice", "6"},
			{"const more = () => twice + 1; twice++; more()", "8"},
			{"twice = 10", "10"},
			{"function half(x) { return x / 2 }", "undefined"},
			{"const {a, b: [c]} = {a: half(more()), b: [1]} // two", "undefined"},
			{"a + c + this.#balance", "11.5"},
			{"let twice = 'anew'; twice", `"anew"`},
			{"const count = async () => (ran.push('count'), 2)", "undefined"},
			{"await count() + amount", "5"},
			{"const sum = await count() * await (await count())\nsum + 1", "5"},
			{"sum", "4"},
			{"false && await count()", "false"},
			{"ran.length", "3"},
			{"{owner: await this.owner, first: await arguments[0]}", `{owner: "ann", first: 3}`},
			{"let why; try { await Promise.reject(7) } catch (e) { why = e }; why", "7"},
			{"try { await Promise.reject(7) } catch (e) { if (e) e + 1; else 0 }", "8"},
			{"await new Proxy(Promise.resolve(new Account()), {})", `Account {owner: "ann", #balance: 5}`},
		} {
			want(d, step[0], d.eval(at.Where, step[0]).Preview, step[1])
		}
		for source, message := range map[string]string{
			"await Promise.reject(new RangeError('no'))": "RangeError: no",
			"await new Promise(() => {})":                "still pending",
			"await {then() {}}":                          "thenable",
			"amount = await count()":                     "cannot assign",
			"for await (const x of []);":                 "for await",
			"let amount = nope":                          "nope is not defined",
		} {
			d.wantContains(source, d.thrown(d.realm.Evaluate(d.ctx, values.Evaluation{Where: at.Where, Expression: source})).Message, message)
		}
		want(d, "after a declaration that threw", d.eval(at.Where, "amount").Preview, "3")
		want(d, "a hover", d.value(d.realm.Evaluate(d.ctx, values.Evaluation{Where: at.Where, Expression: "sum", NoSideEffects: true})).Preview, "4")
		d.resume()
		at = d.pauseIn("new Account().deposit(3)")
		want(d, "in the next pause", d.eval(at.Where, "typeof twice").Preview, `"undefined"`)
	})
}
