package values_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/values"
)

var (
	running = values.Where{}
	all     = values.Query{}
	scope   = values.Query{Scope: true}
)

func (d *debuggee) wantError(what string, err, kind error) {
	d.Helper()
	if !errors.Is(err, kind) {
		d.Errorf("%s: got %v, want %v", what, err, kind)
	}
}

func (d *debuggee) wantTimeout(e values.Evaluation) {
	d.Helper()
	e.Timeout = 200 * time.Millisecond
	_, _, err := d.realm.Evaluate(d.ctx, e)
	d.wantError(e.Expression, err, values.ErrTimeout)
	want(d, "after "+e.Expression, d.eval(e.Where, "1+1").Preview, "2")
}

func TestEvaluateWhileRunning(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		// Nothing that follows may pause.
		d.call("Debugger.setPauseOnExceptions", cdp.Params{"state": "all"}, nil)
		evaluate := func(e values.Evaluation) (values.Value, *values.Thrown, error) { return d.realm.Evaluate(d.ctx, e) }
		for _, sample := range samples {
			got := d.value(evaluate(values.Evaluation{Expression: sample.source, ByValue: true}))
			want(d, sample.source, fmt.Sprint(got.Type, " ", got.Preview, " ", string(got.JSON)), fmt.Sprint(sample.kind, " ", sample.preview, " ", sample.json))
		}
		want(d, "a throw", d.thrown(evaluate(values.Evaluation{Expression: "null.x"})).Message, "TypeError: Cannot read properties of null (reading 'x')")
		want(d, "a thrown string", d.thrown(evaluate(values.Evaluation{Expression: "throw 'no'"})).Message, "no")
		d.wantContains("bad syntax", d.thrown(evaluate(values.Evaluation{Expression: "1 +"})).Message, "SyntaxError")
		rejected := d.thrown(evaluate(values.Evaluation{Expression: "Promise.reject(new RangeError('r'))"}))
		want(d, "a rejection", rejected.Message+"|"+rejected.Stack, "RangeError: r|RangeError: r")

		for _, step := range [][2]string{
			{"new Promise((done) => setTimeout(done, 1, 5))", "5"},
			{"await Promise.resolve(6) + 1", "7"},
			{"var a = 2; a * 2; // four", "4"},
			{"if (a) { Promise.resolve([a]) }", "[2]"},
			{"if (a) 'yes'; else 'no'", `"yes"`},
			{"const b = 3\nb + 1", "4"},
			{"function twice(x) { return 2 * x }", "undefined"},
			{"twice(b)", "6"},
			{"new (class LibraryPromise { then(done) { done(8) } })", "8"},
			{"({ then(done) { ran.push('then') } })", "{then: ƒ then()}"},
			{"new Account().#balance", "5"},
			{"", "undefined"},
		} {
			want(d, step[0], d.eval(running, step[0]).Preview, step[1])
		}
		for _, n := range []string{"1", "2"} {
			want(d, "a repeated let", d.value(evaluate(values.Evaluation{Expression: "let again = " + n + "; again", REPL: true})).Preview, n)
		}
		want(d, "without side effects", d.value(evaluate(values.Evaluation{Expression: "loop", NoSideEffects: true})).Description, "Object")
		d.wantContains("a side effect", d.thrown(evaluate(values.Evaluation{Expression: "a = 9", NoSideEffects: true})).Message, "EvalError")
		want(d, "a", d.eval(running, "a").Preview, "2")

		d.wantTimeout(values.Evaluation{Expression: "for (;;);"})
		d.wantTimeout(values.Evaluation{Expression: "(() => { for (;;); })()"})
		d.wantTimeout(values.Evaluation{Expression: "new Promise(() => {})"})
		want(d, "code that ran unasked", d.eval(running, "ran").Preview, "[]")
		want(d, "pauses", len(d.events["Debugger.paused"]), 0)
	})
}

func TestEvaluateInABusyProgram(t *testing.T) {
	eachNode(t, func(d *debuggee) {
		d.raw(`var spins = 0; void setTimeout(() => { console.log("busy"); for (;;) spins++ })`)
		d.next("Runtime.consoleAPICalled", new(any))
		want(d, "type", d.value(d.realm.Evaluate(d.ctx, values.Evaluation{Expression: "spins", REPL: true})).Type, "number")
	})
}

func TestEvaluationOutlastsABreakpoint(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		d.must(d.realm.Install(d.ctx, 0))
		ended := make(chan error, 1)
		go func() {
			_, _, err := d.realm.Evaluate(d.ctx, values.Evaluation{Expression: "stop()", Timeout: 500 * time.Millisecond, MayPause: true})
			ended <- err
		}()
		at := d.paused()
		d.wantError("the wait", <-ended, values.ErrTimeout)
		want(d, "count", d.eval(at.Where, "count").Preview, "1")
		d.resume()
		want(d, "the rest of the function ran", d.eval(running, "new Promise((done) => setTimeout(() => done(seen)))").Preview, "1")
	})
}

func TestPause(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		before := d.eval(running, "loop")
		at := d.pauseIn("stop()")
		locals := d.list(at.Where, &at.scope, scope)
		d.wantContains("locals", summary(locals), `count=1; list=[1, "a", Object]; table=Map(2) {"a" => 1, Object => 2}; account=Account {owner: "ann", #balance: 5}; done=Promise {state: "fulfilled", value: {ok: true}}; frozen={a: 1}; later=`)
		later := d.member(locals, "later")
		want(d, "before its declaration", later.Type, "undefined")
		want(d, "marked as such", later.Uninitialized || strings.Contains(d.Name(), "node-v20"), true)
		inside := func(name string, query values.Query) values.Listing {
			return d.list(at.Where, d.member(locals, name).Ref, query)
		}

		want(d, "array", summary(inside("list", all)), `0=1; 1="a"; 2={b: 2}; length=3`)
		want(d, "page", summary(inside("list", values.Query{Start: 2, Count: 2})), `2={b: 2}; length=3`)
		want(d, "named", summary(inside("list", values.Query{Filter: "named"})), `length=3`)
		want(d, "map", summary(inside("table", all)), `"a"=1; [1]={Object => 2}`)
		want(d, "promise", summary(inside("done", values.Query{})), `[[PromiseState]]="fulfilled"; [[PromiseResult]]={ok: true}`)
		account := inside("account", values.Query{Getters: true})
		want(d, "instance", summary(account), `owner="ann"; label=(no value); #doubled=(no value); #balance=5`)
		want(d, "a page of private members", summary(inside("account", values.Query{Start: 2, Count: 5})), `#balance=5`)
		d.member(inside("account", values.Query{Inherited: true}), "hasOwnProperty")
		want(d, "code that ran unasked", d.eval(at.Where, "ran").Preview, "[]")
		want(d, "getter", d.value(d.realm.Get(d.ctx, at.Where, *d.member(account, "label").Ref)).Description, "ann!")
		want(d, "private getter", d.value(d.realm.Get(d.ctx, at.Where, *d.member(account, "#doubled").Ref)).Preview, "10")
		d.wantContains("stack", d.member(d.list(at.Where, d.eval(at.Where, "new Error('e')").Ref, all), "stack").Preview, `"Error: e`)

		assign := func(parent *values.Ref, name, expression string) (values.Value, *values.Thrown, error) {
			return d.realm.Assign(d.ctx, at.Where, *parent, name, expression)
		}
		d.value(assign(d.member(locals, "list").Ref, "0", "count + 1"))
		d.value(assign(d.member(locals, "table").Ref, `"a"`, "{z: 1}"))
		d.value(assign(d.member(inside("table", all), "[1]").Ref, "value", "8"))
		d.value(assign(d.member(locals, "account").Ref, "#balance", "6"))
		want(d, "assigned", d.eval(at.Where, "[list[0], table.get('a').z, [...table.values()][1], account.deposit(0)]").Preview, "[2, 1, 8, 6]")
		want(d, "read-only", d.thrown(assign(d.member(locals, "frozen").Ref, "a", "2")).Message, "TypeError: a is read-only")
		d.wantContains("bad syntax", d.thrown(assign(d.member(locals, "list").Ref, "0", "1), (2")).Message, "SyntaxError")
		for _, expression := range []string{"null", "undefined", `""`, "NaN", "-0", "2n", "[1]", "41"} {
			want(d, "set", d.value(d.realm.SetVariable(d.ctx, at.Where, 0, "count", expression, at.scope)).Preview, expression)
			want(d, "read back", d.eval(at.Where, "count").Preview, expression)
			want(d, "listed", d.member(d.list(at.Where, &at.scope, scope), "count").Preview, expression)
		}
		d.wantContains("a throw", d.thrown(d.realm.SetVariable(d.ctx, at.Where, 0, "count", "nope")).Message, "ReferenceError")

		want(d, "a private field", d.eval(at.Where, "account.#balance").Preview, "6")
		want(d, "promises are not awaited", d.eval(at.Where, "done").Type, "promise")
		want(d, "statements", d.eval(at.Where, "const x = count; x + 1").Preview, "42")
		want(d, "global", d.value(d.realm.Evaluate(d.ctx, values.Evaluation{Where: at.Where, Expression: "typeof count", Global: true})).Description, "undefined")
		want(d, "hover", d.value(d.realm.Evaluate(d.ctx, values.Evaluation{Where: at.Where, Expression: "list.length", NoSideEffects: true})).Preview, "3")
		d.wantTimeout(values.Evaluation{Where: at.Where, Expression: "for (;;);"})
		for expression, name := range map[string]string{"account": "deposit", "'a'": "toUpperCase", "": "Account"} {
			names, err := d.realm.Names(d.ctx, at.Where, expression)
			d.must(err)
			want(d, "names of "+expression, slices.Contains(names, name) && !slices.Contains(names, global), true)
		}
		names, err := d.realm.Names(d.ctx, at.Where, "list.pop()")
		want(d, "names with a side effect", fmt.Sprint(names, err, " ", d.eval(at.Where, "list.length").Preview), "[] <nil> 3")

		d.resume()
		want(d, "the program sees the new value", d.eval(running, "new Promise((done) => setTimeout(() => done(seen)))").Preview, "41")
		for _, ref := range []values.Ref{*d.member(locals, "list").Ref, at.scope, {}} {
			_, err := d.realm.Properties(d.ctx, running, ref, all)
			d.wantError("after the pause", err, values.ErrStale)
		}
		want(d, "from before the pause", d.list(running, before.Ref, all).Total, 2)
	})
}

func TestHugeValuesInScope(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		at := d.pauseIn("stopHuge()")
		locals := d.list(at.Where, &at.scope, scope)
		if size, _ := json.Marshal(locals); len(size) > 8000 {
			d.Errorf("the locals take %d bytes", len(size))
		}
		inside := func(name string, query values.Query) values.Listing {
			return d.list(at.Where, d.member(locals, name).Ref, query)
		}
		want(d, "elements", d.member(locals, "array").Value.Indexed, 5e6)
		want(d, "array's end", summary(inside("array", values.Query{Start: 5e6 - 1})), `4999999=7; length=5000000; note="named"`)
		want(d, "map's page", summary(inside("map", values.Query{Start: 999_998, Filter: "indexed"})), "999998=999998; 999999=999999")
		want(d, "bytes", len(inside("bytes", all).Items), values.MaxPage)
		want(d, "keys", inside("wide", values.Query{Count: 1}).Total, 1e5)
		d.member(inside("boxed", all), "[[PrimitiveValue]]")
		for _, e := range []values.Evaluation{{Expression: "text"}, {Expression: "0; text;"}, {Expression: "text", NoSideEffects: true}, {Expression: "array", ByValue: true}} {
			e.Where = at.Where
			if got := d.value(d.realm.Evaluate(d.ctx, e)); !got.Cut || len(got.JSON) > 11000 {
				d.Errorf("%+v: %d bytes, cut %v", e, len(got.JSON), got.Cut)
			}
		}
		thrown := d.thrown(d.realm.Evaluate(d.ctx, values.Evaluation{Where: at.Where, Expression: "(function big() { throw new Error(text.slice(0, 1e6)) })()"}))
		want(d, "a long message leaves room for frames", len(thrown.Stack) < 3000 && strings.Contains(thrown.Stack, "at stopHuge"), true)
	})
}

func TestHostileObjects(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		at := d.pauseIn("stopHostile()")
		locals := d.list(at.Where, &at.scope, scope)
		want(d, "type", d.member(locals, "hostile").Type, "proxy")
		want(d, "target", d.member(d.list(at.Where, d.member(locals, "hostile").Ref, all), "[[Target]]").Preview, "{a: 1}")
		want(d, "revoked", d.member(d.list(at.Where, d.member(locals, "revoked").Ref, all), "[[IsRevoked]]").Preview, "true")
		_, _, err := d.realm.Get(d.ctx, at.Where, *d.member(d.list(at.Where, d.member(locals, "slow").Ref, all), "forever").Ref)
		d.wantError("an endless getter", err, values.ErrTimeout)
		d.resume()
		want(d, "afterwards", d.eval(running, "1").Preview, "1")
	})
}

func TestExceptionsAndConsole(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		d.call("Debugger.setPauseOnExceptions", cdp.Params{"state": "all"}, nil)
		at := d.pauseIn("(function fail(limit) { throw new TypeError('bad') })(3)")
		thrown, err := d.realm.DescribeThrown(d.ctx, at.Where, at.data)
		d.must(err)
		want(d, "message", thrown.Message, "TypeError: bad")
		d.wantContains("stack", thrown.Stack, "TypeError: bad\n    at fail")
		for condition, wanted := range map[string]string{
			"error.message.length === limit // same": "true <nil>",
			"error instanceof RangeError":            "false <nil>",
			"nope":                                   "false the condition threw ReferenceError: nope is not defined",
		} {
			holds, err := d.realm.Test(d.ctx, at.Where, condition, "error", at.data)
			want(d, condition, fmt.Sprint(holds, err), wanted)
		}
		d.resume()
		at = d.pauseIn("throw 'text'")
		holds, err := d.realm.Test(d.ctx, at.Where, "error === 'text'", "error", at.data)
		want(d, "a primitive", fmt.Sprint(holds, err), "true <nil>")
		d.resume()

		for arguments, wanted := range map[string]string{
			`"a", 1, null, undefined, NaN, 1n, true, -0`:                    "a 1 null undefined NaN 1n true -0",
			`{a: 1, b: "x", c: {}}, [1, "a", {}], new Account()`:            `{a: 1, b: "x", c: Object} [1, "a", Object] Account {#doubled: (...), #balance: 5, owner: "ann"}`,
			`new Map([["a", 1]]), new Set([1]), new Uint8Array(1), /a/`:     `Map(1) {"a" => 1} Set(1) {1} Uint8Array(1) [0] /a/`,
			`{a: 1, b: 2, c: 3, d: 4, e: 5, f: 6}`:                          `{a: 1, b: 2, c: 3, d: 4, e: 5, …}`,
			`"%s has %d%% %o%c! %z %s", "ann", 4.5, {a: "b"}, "color: red"`: `ann has 4% {a: "b"}! %z %s`,
			`"100%% of %s"`: `100%% of %s`,
		} {
			d.raw("console.log(" + arguments + ")")
			var event struct{ Args []*backend.Value }
			d.next("Runtime.consoleAPICalled", &event)
			want(d, arguments, values.ConsoleText(event.Args), wanted)
		}
		described, err := d.realm.Describe(d.ctx, running, d.raw("new Set([1])"))
		d.must(err)
		want(d, "described", summary(d.list(running, described.Ref, all)), "0=1")
	})
}

func TestHandlesAreBoundedAndRemoved(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		const names = "Object.getOwnPropertyNames(this).sort().join()"
		before := string(d.raw(names).Value)
		first := d.eval(running, "({})")
		for range 11 {
			d.list(running, d.eval(running, "Array(1000).fill({})").Ref, all)
		}
		_, err := d.realm.Properties(d.ctx, running, *first.Ref, all)
		d.wantError("the oldest handle", err, values.ErrStale)

		last := d.eval(running, "({})")
		d.realm.Uninstall(d.ctx)
		want(d, "globals", string(d.raw(names).Value), before)
		_, err = d.realm.Properties(d.ctx, running, *last.Ref, all)
		d.wantError("after uninstalling", err, values.ErrStale)
		want(d, "installed again", d.log("hit", "hit(1)", "n")[0].Text, "1")
		d.realm.ForgetContexts()
		want(d, "installed over itself", d.log("hit", "hit(2)", "n")[0].Text, "2")
	})
}

func TestProgramWithItsOwnMap(t *testing.T) {
	eachRuntime(t, func(d *debuggee) {
		d.raw("var real = new globalThis.Set([1]); class Set {}; globalThis.Map = function Map() { this.zoom = 2 }")
		want(d, "listing", summary(d.list(running, d.eval(running, "[real, new Map()]").Ref, all)), "0=Set(1) {1}; 1=Map {zoom: 2}; length=2")
	})
}

func TestTruncate(t *testing.T) {
	for _, c := range []struct {
		text  string
		chars int
		want  string
	}{{"abc", 3, "abc"}, {"abcd", 2, "ab…(+2 chars)"}, {"ééé", 3, "ééé"}, {"a😀b", 2, "a…(+3 chars)"}, {"a", 0, "…(+1 chars)"}} {
		if got := values.Truncate(c.text, c.chars); got != c.want {
			t.Errorf("Truncate(%q, %d) = %q, want %q", c.text, c.chars, got, c.want)
		}
	}
}
