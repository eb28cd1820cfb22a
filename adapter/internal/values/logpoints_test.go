package values_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/logpoints"
)

// Package logpoints knows no CDP, so its conditions and helper meet real runtimes here.

var samples = []struct{ source, kind, preview, json string }{
	{`7`, "number", `7`, `7`},
	{`"7"`, "string", `"7"`, `"7"`},
	{`""`, "string", `""`, `""`},
	{`-0`, "number", `-0`, `-0`},
	{`NaN`, "number", `NaN`, `{"$number":"NaN"}`},
	{`10n`, "bigint", `10n`, `{"$bigint":"10n"}`},
	{`1n << 1000000n`, "bigint", `BigInt(over 1000 digits)`, `{"$bigint":"BigInt(over 1000 digits)"}`},
	{`null`, "null", `null`, `null`},
	{`undefined`, "undefined", `undefined`, ``},
	{`Symbol("s")`, "symbol", `Symbol(s)`, `{"$symbol":"Symbol(s)"}`},
	{`"a\ud800"`, "string", `"a\ud800"`, `"a\ud800"`},
	{`"\u{1F600}\x41"`, "string", `"😀A"`, `"😀A"`},
	{`{a: 1, b: "x", c: {d: [undefined]}}`, "object", `{a: 1, b: "x", c: Object}`, `{"a":1,"b":"x","c":{"d":[{"$undefined":true}]}}`},
	{`[1, "a", {}, , [2]]`, "array", `[1, "a", Object, <empty>, Array(1)]`, `[1,"a",{},{"$undefined":true},[2]]`},
	{`Object.create(null)`, "object", `{}`, `{}`},
	{`new Account()`, "object", `Account {owner: "ann", #balance: 5}`, `{"$class":"Account","owner":"ann","#balance":5}`},
	{`loop`, "object", `{name: "loop", self: Object}`, `{"name":"loop","self":{"$circular":"Object"}}`},
	{`new Map([["a", 1]])`, "map", `Map(1) {"a" => 1}`, `{"$map":[["a",1]]}`},
	{`new Set([1, "1"])`, "set", `Set(2) {1, "1"}`, `{"$set":[1,"1"]}`},
	{`Object.create(Map.prototype)`, "object", `Map {<its entries were not read>}`, `{"$class":"Map","$note":"its entries were not read"}`},
	{`new Uint8Array([1, 2])`, "typedarray", `Uint8Array(2) [1, 2]`, `[1,2]`},
	{`new ArrayBuffer(8)`, "arraybuffer", `ArrayBuffer(8)`, `{"$arraybuffer":"ArrayBuffer(8)"}`},
	{`Object.assign(new TypeError("x"), {code: 1})`, "error", `TypeError: x {code: 1}`, `{"$error":"TypeError: x","code":1}`},
	{`new DOMException("late", "AbortError")`, "error", `AbortError: late`, `{"$error":"AbortError: late"}`},
	{`new Date(0)`, "date", `1970-01-01T00:00:00.000Z`, `{"$date":"1970-01-01T00:00:00.000Z"}`},
	{`new Date(NaN)`, "date", `Invalid Date`, `{"$date":"Invalid Date"}`},
	{`/a\/[/]/gi`, "regexp", `/a\/[/]/gi`, `{"$regexp":"/a\\/[/]/gi"}`},
	{`Promise.resolve().constructor === Promise && [Promise.resolve()]`, "array", `[Promise]`, `[{"$promise":"Promise","state":"fulfilled","value":{"$undefined":true}}]`},
	{`Object(5)`, "object", `Number(5)`, `{"$boxed":"Number(5)"}`},
	{`(function () { return arguments })(1)`, "array", `Arguments(1) [1]`, `[1]`},
	{"[1, 2].map((x) => { let y = x; if (y) return {y, 'z': `${y}`}; })[0]", "object", `{y: 1, z: "1"}`, `{"y":1,"z":"1"}`},
	{`(a) => a`, "function", `(a) => a`, `{"$function":""}`},
	{
		`nosy`, "object", `{secret: (...), toJSON: ƒ toJSON(), toString: ƒ toString()}`,
		`{"secret":{"$accessor":true},"toJSON":{"$function":"toJSON"},"toString":{"$function":"toString"}}`,
	},
}

func TestLogpointValues(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		for _, sample := range samples {
			got := d.logWhole(sample.source)[0]
			want(d, sample.source, fmt.Sprint(got.Type, " ", got.Preview, " ", string(got.JSON), got.Error), fmt.Sprint(sample.kind, " ", sample.preview, " ", sample.json))
		}
		got := d.log("hit", "hit()", "watched", "{watched}", "Object.create(watched)", "new Account()", "Promise.resolve()", "new Proxy(hit, traps())")
		const unread = "not read: evaluate it at a breakpoint>"
		for i, preview := range []string{"Proxy(<target " + unread + ")", "{watched: Proxy}", "{}", `Account {owner: "ann", <private fields ` + unread + "}", "Promise {<state " + unread + "}"} {
			want(d, "without a halt", got[i].Preview, preview)
		}
		want(d, "code that ran unasked", string(d.raw("ran.join()").Value), `""`)
		want(d, "console calls", len(d.events["Runtime.consoleAPICalled"]), 0)

		got = d.log("method", "new Account().deposit(3)", "this.owner", "arguments[0]", "[this.owner].pop() // why", "amount;")
		want(d, "the frame", got[0].Text+got[1].Text+got[2].Text+got[3].Text, "ann3ann3")
		if got = d.log("method", "new Account().deposit(3)", "this.#balance"); d.isNode {
			want(d, "a private field", got[0].Text+got[0].Error, "5")
		} else {
			d.wantContains("a private field, where eval is forbidden", got[0].Error, "Content Security Policy")
		}
		want(d, "a variable named like a catch parameter", d.log("hit", "hit(1, 2)", "nope", "e")[1].Text, "2")
		got = d.log("hit", "hit([1])", "n", "n.push(2)")
		want(d, "a value that the next expression changes", got[0].Text, "[1]")
	})
}

func TestBadExpressionSparesTheOthers(t *testing.T) {
	bad := []string{
		"nope", "n.a.b", "(() => { throw 'text' })()", "(() => { throw '' })()", "(() => { throw nosy })()",
		"1 +", "[n n]", "{'a'}", "{get a}", "{in}", "it's", "a), (b", "...n", "n,", "1 = 2", "n?.a = 1", "++1", "hit() = 1", "/(/", "/a/gg", "await n", "yield n", "super.x",
		"import.meta.url", "this.#none", "#none in n", `"\u{110000}"`, `"\xZ"`, "`\\u`", "`\\01`", "-n ** 2", "n ?? 1 || 2", "n?.`a`", "new n?.a()",
		"({a = 1})", "({__proto__: 1, __proto__: 2})", "[1] = n", "({a: 1} = n)", "(a, a) => 1", "() => { break }", "() => { let a; let a }", "() => { const a }",
		"class { constructor() {} constructor() {} }", "({get a(b) {}})", "delete this.#balance", "1_", "08n", "enum", "async (a = await 1) => 1", "(...a, b) => 1",
		"function () { 'use strict'; with (n); }", "n\n=> 1", "() => {}()", "if", "/* open",
	}
	eachRuntime(t, func(d *debuggee) {
		d.must(d.realm.Install(d.ctx, 0))
		for _, source := range bad {
			remove := d.breakAt("hit", logpoints.Condition(global, []logpoints.Part{{ID: 1, Values: []string{source, "n"}}, {ID: 2, When: source}}))
			d.raw("hit(1)")
			remove()
			reports := d.reports()
			if len(reports) != 2 || reports[0].Values[0].Error == "" || reports[0].Values[0].Text != "undefined" || reports[0].Values[1].Text != "1" || reports[1].Passed || reports[1].Error == "" {
				d.Errorf("%s gave %+v", source, reports)
			}
		}
	})
}

// V8 is the judge: whatever a user types, the condition must compile.
func TestRandomExpressionsCompile(t *testing.T) {
	pieces := strings.Fields("a b 1 .5 0x 1n 'a' \"\\ ` ${ ( ) ( ) [ ] { } , ; : . ?. ... = => == + - ++ ** ?? || && ! ? < / /a/ // /* */ <!-- --> #x " +
		"a a (a) a.b a[0] a() {a} [a] new typeof delete in of let async await yield function class get static this null return if var target")
	pieces = append(pieces, " ", " ", " ", "\n", "\u2028", "\x00", "é")
	random := rand.New(rand.NewPCG(1, 2))
	var sources, conditions []string
	for len(sources) < 1500 {
		var source strings.Builder
		for range 2 + random.IntN(6) {
			source.WriteString(pieces[random.IntN(len(pieces))] + " "[:random.IntN(2)])
		}
		if logpoints.CheckExpression(source.String()) == nil {
			sources = append(sources, source.String())
			conditions = append(conditions, logpoints.Condition(global, []logpoints.Part{{When: source.String(), Values: []string{source.String()}}}))
		}
	}
	d := openNode(t, "node")
	d.call("Debugger.disable", nil, nil)
	encoded, err := json.Marshal(conditions)
	d.must(err)
	var refused []int
	var text string
	d.must(json.Unmarshal(d.raw("JSON.stringify("+string(encoded)+".flatMap((code, i) => { try { new vm.Script(code); return [] } catch { return [i] } }))").Value, &text))
	d.must(json.Unmarshal([]byte(text), &refused))
	for _, i := range refused {
		t.Errorf("V8 cannot compile the condition for %q", sources[i])
	}
}

func TestEveryPartReportsOnce(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		d.breakAt("hit", logpoints.Condition(global, []logpoints.Part{
			{ID: 1, When: "n === 2; // the third", Pause: true},
			{ID: 2, When: "idx > 1", Pause: true},
			{ID: 3, When: "/^[12]$/.test(n)", Values: []string{"n"}},
		}))
		d.pauseIn("hit(1), hit(2)")
		want(d, "reports without the helper", len(d.reports()), 0)
		d.resume()

		d.must(d.realm.Install(d.ctx, 0))
		started := time.Now().Add(-time.Second)
		at := d.pauseIn("hit(0), hit(2)")
		var got []string
		for _, report := range d.reports() {
			got = append(got, fmt.Sprintf("%d %v %d %s", report.ID, report.Passed, len(report.Values), report.Error))
			want(d, "the time is now", report.Time.After(started) && report.Time.Before(time.Now()), true)
		}
		const threw = "2 false 0 ReferenceError: idx is not defined"
		want(d, "reports before the pause", strings.Join(got, "|"), "1 false 0 |"+threw+"|3 false 0 |1 true 0 |"+threw+"|3 true 1 ")
		want(d, "n", d.eval(at.Where, "n").Preview, "2")
	})
}

func TestLogpointsAreBounded(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		d.raw(`var wide = {}, deep = {}, fan = []; for (let i = 0; i < 1e5; i++) wide["k" + i] = i, deep = {deep}; for (let i = 0; i < 9; i++) fan = Array(99).fill(fan)`)
		got := d.log("hit", "hit()", `"x".repeat(1e8)`, "Array(5e6).fill(7)", "wide", "wide", "deep", "fan", `"\0".repeat(1e4)`, `new Error("m".repeat(1e6))`, `"x".repeat(4e8)`, `{["k".repeat(1e6)]: 1}`)
		for i, value := range got {
			if value.Error != "" || len(value.JSON) > 3000 || len([]rune(value.Preview)) > 230 || len(value.Text) > 1030 {
				d.Errorf("value %d: %d bytes of JSON, preview %s, error %s", i, len(value.JSON), value.Preview, value.Error)
			}
		}
		want(d, "text", got[0].Text, strings.Repeat("x", 1000)+"…(+99999000 chars)")
		d.wantContains("array", string(got[1].JSON), `7,{"$more":4999900}]`)
		d.wantContains("array", got[1].Preview, `7, …]`)
		d.wantContains("keys", string(got[2].JSON), `"$more":99900}`)
		want(d, "remembered keys", string(got[3].JSON), string(got[2].JSON))
		d.wantContains("depth", string(got[4].JSON), `{"$cut":"Object"}`)
	})
}

func TestHelperSurvivesPatchedBuiltins(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		d.raw(`var kept = {m: new Map([[1, [2n]]]), get g() {}, e: new Error("x"), s: "s".repeat(70)}; Date.now = () => 5`)
		d.must(d.realm.Install(d.ctx, 0))
		d.breakAt("hit", logpoints.Condition(global, []logpoints.Part{{ID: 1, Values: []string{"kept.m", "kept"}, Pause: true}}))
		at := d.pauseIn("sabotage(), hit(kept)")
		report := d.reports()[0]
		want(d, "JSON", string(report.Values[0].JSON), `{"$map":[[1,[{"$bigint":"2n"}]]]}`)
		d.wantContains("preview", report.Values[1].Preview, `{m: Map(1), g: (...), e: Error: x, s: "sss`)
		want(d, "the time is real", time.Since(report.Time) < time.Hour, true)
		members := d.list(at.Where, d.member(d.list(at.Where, &at.scope, scope), "n").Ref, all)
		want(d, "listing", summary(d.list(at.Where, d.member(members, "m").Ref, all)), "1=[2n]")
	})
}

func TestHelperInAWorkerHeldAtStart(t *testing.T) {
	eachNode(t, func(d *debuggee) {
		attached := make(chan string, 1)
		var workerID string
		conn, deliver := cdp.Tunnel(func(message []byte) {
			d.session.Send("NodeWorker.sendMessageToWorker", cdp.Params{"sessionId": workerID, "message": string(message)})
		})
		d.session.Listen(func(event cdp.Event) {
			var params struct{ SessionID, Message string }
			_ = json.Unmarshal(event.Params, &params)
			switch event.Method {
			case "NodeWorker.attachedToWorker":
				attached <- params.SessionID
			case "NodeWorker.receivedMessageFromWorker":
				deliver([]byte(params.Message))
			}
		})
		d.call("NodeWorker.enable", cdp.Params{"waitForDebuggerOnStart": true}, nil)
		d.raw(`void new Worker("setInterval(() => {}, 1000)", {eval: true})`)
		select {
		case workerID = <-attached:
		case <-d.ctx.Done():
			d.Fatal("the worker never came")
		}
		worker := attach(d.TB, conn.Root(), true)
		want(d, "a proxy", worker.log("hit", "hit(watched)", "n")[0].Type, "proxy")
		want(d, "text beyond ASCII", worker.eval(running, "[hit]").Preview, "[ƒ hit()]")
		want(d, "code that ran unasked", worker.eval(running, "ran").Preview, "[]")
	})
}

func TestHelperInOtherContexts(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		d.next("Runtime.executionContextCreated", new(any))
		create := `var other = document.body.appendChild(document.createElement("iframe")).contentWindow; other.Object.name`
		if d.isNode {
			create = `var other = vm.createContext({})`
		}
		d.raw(create)
		var created struct{ Context struct{ ID int } }
		d.next("Runtime.executionContextCreated", &created)
		inside := func(code string) string {
			var reply struct{ Result struct{ Value string } }
			d.call("Runtime.evaluate", cdp.Params{"expression": code, "contextId": created.Context.ID}, &reply)
			return reply.Result.Value
		}
		inside(program + "\n//# sourceURL=program.js")
		const keys, names = "Object.keys(this).join()", "Object.getOwnPropertyNames(this).sort().join()"
		keysBefore, namesBefore := inside(keys), inside(names)

		d.realm.StartInstall(created.Context.ID)
		d.breakAt("hit", logpoints.Condition(global, []logpoints.Part{{ID: 1, Values: []string{"n"}}}))
		inside("hit(new Map([[1, 2]]))")
		want(d, "report", d.reports()[0].Values[0].Preview, "Map(1) {1 => 2}")
		if d.isNode {
			inside("hit(watched)")
			want(d, "a proxy", d.reports()[0].Values[0].Type+inside("ran.join()"), "proxy")
		}
		want(d, "enumerable globals", inside(keys), keysBefore)
		d.realm.Uninstall(d.ctx)
		want(d, "globals afterwards", inside(names), namesBefore)
	})
}
