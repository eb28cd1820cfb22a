package names_test

import (
	"os/exec"
	"strings"
	"testing"

	"stepgate/adapter/internal/names"
)

// transform gives esbuild's output for TypeScript as an index, with the place of the call here().
func transform(t *testing.T, options, text string) (index *names.Index, code string, at names.Position) {
	t.Helper()
	program := `console.log(JSON.stringify(require(process.argv[1] + "/node_modules/esbuild").transformSync(
		require("fs").readFileSync(0, "utf8"), { loader: "ts", format: "esm", sourcemap: true, ` + options + ` })))`
	code, m := compile(t, text, "-e", program, toolsDir(t))
	return names.Analyze(code, m, nil), code, find(t, code, "here(")
}

func TestReasons(t *testing.T) {
	const text = `import { unused } from "./other";
		export function price(amount: number, currency: string) {
			const constant = 5;
			let dropped = seed(); keep(dropped); dropped = 2;
			{ const inner = seed(); keep(inner, inner) }
			return [1].map(() => { here(amount, constant, currency) });
		}`
	for options, reasons := range map[string]map[string]string{
		"minifyWhitespace: true": {"unused": "is imported, but", "this": "V8 does not keep it"},
		"minify: true":           {"constant": "was optimized away", "this": "V8 does not keep it"},
	} {
		index, _, at := transform(t, options, text)
		for name, want := range reasons {
			_, err := index.Rewrite(at, name)
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "optimized") != strings.Contains(want, "optimized") {
				t.Errorf("%s: %s gives %v, want %q", options, name, err, want)
			}
		}
	}
}

func TestLoweredPrivateMembersInExpressions(t *testing.T) {
	const text = `class Link {
			#value = 1; #next; #read = function () { return this.#value };
			constructor(next) { this.#next = next }
			#twice() { return this.#value * 2 }
			visit(o, s) { keep(this.#twice(), this.#read); here(o, s) }
		}
		new Link(new Link()).visit([new Link()], 10);`
	index, code, at := transform(t, `target: "es2020"`, text)
	var checks, want []string
	for _, test := range [][2]string{
		{"this.#next.#value + s", "11"},
		{"this.#next.#next?.#value", "undefined"},
		{"o[0].#value + new Link().#value + (o.at(0)).#value", "3"},
		{"this.#read() + this.#twice()", "3"},
		{"o.map(_value => _value.#value)[0]", "1"},
		{"new class { #value = 7; get() { return this.#value } }().get()", "7"},
		{"({ this: s }).this", "10"},
		{"(this.#value++, this.#value)", "2"},
	} {
		rewritten, err := index.Rewrite(at, test[0])
		if err != nil {
			t.Fatalf("%s: %v", test[0], err)
		}
		checks, want = append(checks, "String("+rewritten+")"), append(want, test[1])
	}
	script := "const keep = () => {};" + strings.Replace(code, "here(o, s)", "console.log(["+strings.Join(checks, ",")+"].join())", 1)
	if got, err := exec.CommandContext(t.Context(), "node", "-e", script).CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != strings.Join(want, ",") {
		t.Errorf("got %s, %v; want %v", got, err, want)
	}
}

// A function probe reads its values in the wrapper.
func TestThisInTheWrapperOfAnAsyncMethod(t *testing.T) {
	index, code, _ := transform(t, `target: "es2016"`, "export class Shop { async order(n) { await here(this.stock, n) } }")
	const expression = "this.stock + arguments.length"
	if got, err := index.Rewrite(find(t, code, "return __async"), expression); got != expression || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
