package names_test

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/names"
	"stepgate/sourcemaps"
)

// minify gives esbuild's output for a module, and its map.
func minify(t testing.TB, loader, text string) (string, *sourcemaps.Map) {
	t.Helper()
	const program = `const [tools, loader] = process.argv.slice(1);
		console.log(JSON.stringify(require(tools + "/node_modules/esbuild").transformSync(
			require("fs").readFileSync(0, "utf8"), { loader, format: "esm", minify: true, sourcemap: true, charset: "utf8" })))`
	return compile(t, text, "-e", program, toolsDir(t), loader)
}

// compile runs node with text as its input. It must print {code, map}.
func compile(t testing.TB, text string, arguments ...string) (string, *sourcemaps.Map) {
	t.Helper()
	node := exec.Command("node", arguments...)
	node.Stdin = strings.NewReader(text)
	output, err := node.Output()
	if err != nil {
		t.Fatal(err)
	}
	var result struct{ Code, Map string }
	if err := json.Unmarshal(output, &result); err != nil {
		t.Fatal(err)
	}
	m, err := sourcemaps.Parse([]byte(result.Map))
	if err != nil {
		t.Fatal(err)
	}
	return result.Code, m
}

func find(t testing.TB, text, marker string) names.Position {
	t.Helper()
	offset := strings.Index(text, marker)
	if offset < 0 {
		t.Fatalf("no %s in %s", marker, text)
	}
	return sourcemaps.NewText(text).At(offset)
}

const pricing = `
export function price(amount, rate) { here(amount, rate); return amount * rate }
export function other(x) { const a = 1, e = 2, n = 3, o = 4, r = 5, t = 6; return x + a + e + n + o + r + t }
`

func TestRewrite(t *testing.T) {
	code, m := minify(t, "js", pricing)
	index, at := names.Analyze(code, m, nil), find(t, code, "here(")
	_, arguments, _ := strings.Cut(code, "here(")
	amount, rate := arguments[:1], arguments[2:3]
	fill := strings.NewReplacer("Ⓐ", amount, "Ⓡ", rate).Replace
	for expression, want := range map[string]string{
		"amount.rate?.amount":                         "Ⓐ.rate?.amount",
		"({amount, rate: 1, [rate]: 2})":              "({amount: Ⓐ, rate: 1, [Ⓡ]: 2})",
		"{amount}":                                    "({amount: Ⓐ})",
		"({amount = rate} = cart)":                    "({amount: Ⓐ = Ⓡ} = cart)",
		"`rate ${rate}` + 'rate' + /rate/ // rate":    "`rate ${Ⓡ}` + 'rate' + /rate/ // rate",
		"list.map(amount => amount * rate)":           "list.map(amount => amount * Ⓡ)",
		"list.map(Ⓡ => Ⓡ * rate)":                     "list.map(Ⓡ_$ => Ⓡ_$ * Ⓡ)",
		"list.map(({Ⓡ}) => ({Ⓡ, rate}))":              "list.map(({Ⓡ: Ⓡ_$}) => ({Ⓡ: Ⓡ_$, rate: Ⓡ}))",
		"let rate = 2; rate * amount":                 "let rate = 2; rate * Ⓐ",
		"rate: for (;;) break rate":                   "rate: for (;;) break rate",
		"await amount / rate / 2":                     "await Ⓐ / Ⓡ / 2",
		"class { rate = rate; amount() {} }.name + (": "class { rate = rate; amount() {} }.name + (",
		"amount +":    "amount +",
		"amount rate": "amount rate",
		"":            "",
	} {
		if got, err := index.Rewrite(at, fill(expression)); err != nil || got != fill(want) {
			t.Errorf("%s became %s, %v; want %s", fill(expression), got, err, fill(want))
		}
	}
	var gone *names.UnavailableError
	if got, err := index.Rewrite(at, rate); !errors.As(err, &gone) || gone.Name != rate {
		t.Errorf("%s belongs to another function, but became %q, %v", rate, got, err)
	}
}

func TestGeneratedNamesPassThrough(t *testing.T) {
	code, m := minify(t, "js", "export function price(amount) { here(amount) }")
	_, arguments, _ := strings.Cut(code, "here(")
	if got, err := names.Analyze(code, m, nil).Rewrite(find(t, code, "here("), arguments[:1]); err != nil || got != arguments[:1] {
		t.Errorf("%s became %q, %v", arguments[:1], got, err)
	}
}

func TestInlinedVariableDoesNotShowAnOuterOne(t *testing.T) {
	code, m := minify(t, "js", "export let limit = seed(); export function check(size) { const limit = 5; here(size, limit) }")
	var gone *names.UnavailableError
	if got, err := names.Analyze(code, m, nil).Rewrite(find(t, code, "here("), "limit"); !errors.As(err, &gone) || gone.Reason == names.Hidden {
		t.Errorf("limit became %q, %v in %s", got, err, code)
	}
}

func TestJSXAndTypes(t *testing.T) {
	code, m := minify(t, "tsx", `
		type Props<T> = { rows: T[]; render: (row: T) => string };
		export const List = <T,>({ rows, render }: Props<T>): Node => (
			<ul title="it's">Don't {rows.map((row: T, index) => <li key={index}>{here(render(row))} 🛒 </li>)}</ul>
		);`)
	index, at := names.Analyze(code, m, nil), find(t, code, "here(")
	if got, want := index.Visible(at), []string{"row", "index", "rows", "render", "List"}; !slices.Equal(got, want) {
		t.Errorf("visible are %v, want %v", got, want)
	}
}

func TestSingleFileComponent(t *testing.T) {
	const program = `const sfc = require(process.argv[1] + "/node_modules/@vue/compiler-sfc");
		const { descriptor } = sfc.parse(require("fs").readFileSync(0, "utf8"), { filename: "App.vue" });
		const script = sfc.compileScript(descriptor, { id: "app" }), { content, ast, map } = descriptor.template;
		const render = sfc.compileTemplate({ id: "app", filename: "App.vue", source: content, ast, inMap: map, compilerOptions: { bindingMetadata: script.bindings } });
		const [code, result] = process.argv[2] === "script" ? [script.content, script] : [render.code, render];
		console.log(JSON.stringify({ code, map: JSON.stringify(result.map) }))`
	const component = `<template><li v-for="item in items">{{ item }} isn't {{ count }}</li></template>
<script setup>
const count = seed(), items = seed();
function add(step) { const next = count + step; here(next) }
</script>`
	code, m := compile(t, component, "-e", program, toolsDir(t), "script")
	index, at := names.Analyze(code, m, nil), find(t, code, "here(")
	if got, want := index.Visible(at), []string{"step", "next", "count", "items", "add"}; !slices.Equal(got, want) || index.Disagrees(0, component) {
		t.Errorf("visible are %v, want %v, and no stale file", got, want)
	}
	code, m = compile(t, component, "-e", program, toolsDir(t), "template")
	const want = "$setup.items[item] + $setup.count"
	if got, err := names.Analyze(code, m, nil).Rewrite(find(t, code, `" isn't`), "items[item] + count"); got != want || err != nil {
		t.Errorf("got %q, %v; want %s", got, err, want)
	}
}

func TestPlainJavaScript(t *testing.T) {
	const code = "#!/usr/bin/env node\nconst ready = await start();\r\nif (!ready) return;\n" +
		"Cart.prototype.add = async function* ({ id, tags: [first] }, ...rest) { /*🛒*/ let sum = 0; here(); const late = 1 };\n" +
		"const twice = (n        )         => n * 2;"
	index := names.Analyze(code, nil, nil)
	want := []names.Function{{
		Name: "add", Qualified: "Cart.add", Start: find(t, code, "({ id"), Body: find(t, code, "{ /*"), End: find(t, code, ";\nconst twice"),
		Source: -1, Original: find(t, code, "add"), Params: []string{"id", "first", "rest"}, Async: true, Generator: true,
	}, {
		Name: "twice", Qualified: "twice", Start: find(t, code, "(n "), Body: find(t, code, "n * 2"), End: names.Position{Line: 4, Column: 42},
		Source: -1, Original: find(t, code, "twice"), Params: []string{"n"}, Arrow: true,
	}}
	if got := index.Functions(); !reflect.DeepEqual(got, want) {
		t.Errorf("functions are\n%+v, want\n%+v", got, want)
	}
	if got, want := index.Locals(find(t, code, "here")), []string{"id", "first", "rest", "sum"}; !slices.Equal(got, want) {
		t.Errorf("locals are %v, want %v", got, want)
	}
	if got, want := index.Locals(find(t, code, "(n ")), []string{"ready"}; !slices.Equal(got, want) {
		t.Errorf("before the arrow is made, locals are %v, want %v", got, want)
	}
}

func TestUnreadableScriptChangesNothing(t *testing.T) {
	code, m := minify(t, "js", pricing)
	at := find(t, code, "here(")
	for _, broken := range []string{code + "{", code + "'", code + strings.Repeat("a=>", 1e6), code + strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6)} {
		index := names.Analyze(broken, m, nil)
		if got, err := index.Rewrite(at, "amount"); got != "amount" || err != nil || index.FunctionName(at, "f") != "f" || len(index.Functions()) > 0 {
			t.Errorf("amount became %q, %v", got, err)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	code, m := minify(t, "js", pricing)
	index, at := names.Analyze(code, m, nil), find(t, code, "here(")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if exercise(index, at, "amount"); index.FunctionName(at, "") != "price" {
				t.Error("the function lost its name")
			}
		})
	}
	group.Wait()
}

func exercise(index *names.Index, at names.Position, text string) {
	_, _ = index.Rewrite(at, text)
	for _, name := range index.Visible(at) {
		index.Variable(names.Position{}, at, at, index.Generated(names.Position{}, at, at, name))
	}
	index.Locals(at)
	_, _ = index.This(at)
	_, _ = index.Rewrite(at, "a.#h + E.A + arguments")
	index.InScaffolding(at)
	index.InStateMachine(at)
	index.WrappedStatements(at)
	index.LocalScopes(at, []names.Position{at})
	names.IsJavaScript(jssyntax.EraseTypes(text))
	index.FunctionName(at, text)
	index.Functions()
	index.Disagrees(0, text)
	index.Size()
}

// FuzzIndex pairs any script with any original and any mappings.
func FuzzIndex(f *testing.F) {
	everyOther := "AAAA" + strings.Repeat(",CAAC", 200)
	for _, seed := range []string{
		pricing, "import a, {b as c} from 'd'; export let e = (0, a.b)(c); class F { static { var g } #h = () => `${e}` }",
		"const v = <T,>(a: T): T => <p b={a}>{a}</p>; enum E {} namespace N { declare const x: 1 }", "<script>let a</script>",
		"var w = new WeakMap; class G extends F { #h = 1; get #i() {} async *m(a) { w.get(this); super.m(() => this.#h) } } const enum E { A = 1 }",
		strings.Repeat("(", 500) + strings.Repeat(")", 500), strings.Repeat("if(a)", 500), strings.Repeat("class extends ", 500),
	} {
		f.Add(seed, seed, everyOther, "a + c", 0, 40)
	}
	f.Fuzz(func(t *testing.T, code, original, mappings, expression string, line, column int) {
		data, _ := json.Marshal(map[string]any{"version": 3, "sources": []string{"a.tsx"}, "sourcesContent": []string{original}, "names": []string{"a"}, "mappings": mappings})
		m, _ := sourcemaps.Parse(data)
		index := names.Analyze(code, m, nil)
		exercise(index, names.Position{Line: line, Column: column}, expression)
		index.Disagrees(0, original)
	})
}

func TestDeepExpression(t *testing.T) {
	code, m := minify(t, "js", pricing)
	index, at := names.Analyze(code, m, nil), find(t, code, "here(")
	for _, deep := range []string{strings.Repeat("(", 1e6) + "x" + strings.Repeat(")", 1e6), strings.Repeat("!", 1e6) + "x", strings.Repeat("new ", 1e6) + "x"} {
		if got, err := index.Rewrite(at, deep); got != deep || err != nil {
			t.Errorf("%.10s… changed: %v", deep, err)
		}
	}
}

// BenchmarkBundle works on the TypeScript compiler, 9 MB of real code.
func BenchmarkBundle(b *testing.B) {
	plain := read(b, filepath.Join(toolsDir(b), "node_modules/typescript/lib/typescript.js"))
	code, m := minify(b, "js", plain)
	for name, text := range map[string]string{"Analyze/plain": plain, "Analyze/minified": code} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			var index *names.Index
			for b.Loop() {
				index = names.Analyze(text, nil, nil)
			}
			b.ReportMetric(float64(index.Size())/float64(len(text)), "held/text")
		})
	}
	index := names.Analyze(code, m, nil)
	functions := index.Functions()
	f := functions[slices.IndexFunc(functions, func(f names.Function) bool { return f.Name == "checkSourceFileWorker" })]
	generated := index.Generated(f.Start, f.End, f.Body, f.Params[0])
	b.Run("Variable", func(b *testing.B) {
		for b.Loop() {
			if name, _ := index.Variable(f.Start, f.End, f.Body, generated); name != f.Params[0] {
				b.Fatal("wrong name")
			}
		}
	})
	b.Run("Rewrite", func(b *testing.B) {
		for b.Loop() {
			if _, err := index.Rewrite(f.Body, "getNodeLinks(node).flags"); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("Visible", func(b *testing.B) {
		for b.Loop() {
			index.Visible(f.Body)
		}
	})
}
