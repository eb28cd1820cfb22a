package frameworks_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stepgate/adapter/internal/frameworks"
	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/names"
	"stepgate/logpoints"
	"stepgate/sourcemaps"
)

// component has one call of probe, which is where the test pauses.
type component struct {
	title string
	Name  string `json:"name"`
	Text  string `json:"text"`
	How   string `json:"how"`
	// locals are the names that a probe records by itself, also when minified.
	locals string
	// rewrites has a pattern for what each expression becomes when not minified, or for its error.
	rewrites map[string]string
	// functions lists those that have a name, with their parameters.
	functions string
}

const svelteScript = `<script>
	let { label, step = 1, "data-id": id, value = $bindable(0) } = $props();
	let count = $state(2), still = $state(3);
	let doubled = $derived(count * 2);
	function add(amount) { count += amount * step; value = count; }
	probe(label, doubled, still);
</script>
<button onclick={add}>{label}{id}</button>`

const memoized = `import { useState, useMemo } from "react";
export function Cart({ label, size: { width }, items = [], ...rest }) {
	const [count, setCount] = useState(2);
	const first = items[0], last = items.at(-1);
	let total = count;
	if (width) total += rest.extra;
	probe(label, first, last, total, setCount);
	return [items.map((item) => item.name), items.filter(() => true), label];
}`

var components = []component{
	{
		title: "Svelte script", Name: "A.svelte", Text: svelteScript, locals: "label step id value count still",
		rewrites: map[string]string{
			"label": `^\$\$props\.label$`, "id": `^\$\$props\["data-id"\]$`, "step + 1": `^step\(\) \+ 1$`, "({step})": `^\(\{step:step\(\)\}\)$`,
			"count": `\$\.untrack\(\(\)=>\(\$\.get\(count\)`, "count += 1": `\$\.set\(count,\$\$value,true\).*\.v \+= 1$`,
			"value = 1": `=>value\(\$\$value\)`, "step++": `step cannot be set here`, "(count => count)(1)": `^\(count => count\)\(1\)$`,
			"[1].map($$props => label)": `^\[1\]\.map\(\$\$props\S+ => \$\$props\.label\)$`, "let a = 1\ncount": `\nnew Object`, "'count'": `^'count'$`,
		},
	},
	{
		title: "Svelte on a server", Name: "A.svelte", Text: svelteScript, How: "server", locals: "label step id value count still",
		rewrites: map[string]string{"label + step": `^label \+ step$`, "doubled": `^doubled\(\)$`},
	},
	{
		title: "Svelte loop that hides the script's variables", Name: "A.svelte", How: "dev", locals: "item index",
		Text: `<script>let item = $state(1), index = 5, rows = $state([]); const bump = () => item++;</script>
{#each rows.filter((row) => row != "}") as item, index (item)}<p>{probe(item, index)}</p>{/each}`,
		rewrites: map[string]string{"index": `\$\.get\(index\)`, "row": `^row$`},
	},
	{
		title: "Svelte index that the template does not use", Name: "A.svelte", locals: "item",
		Text:     `<script>let rows = $state([]);</script>{#each rows as item, index}<p>{probe(item)}</p>{/each}`,
		rewrites: map[string]string{"index": `^index cannot be read here`},
	},
	{
		title: "Svelte handler in a snippet, with no script", Name: "A.svelte", locals: "event inner row",
		Text:     `{#snippet line(row)}<p onclick={(event) => { const inner = event.x; probe(inner, row); }}>it's</p>{/snippet}{@render line(1)}`,
		rewrites: map[string]string{"row.id + inner": `^row\(\)\.id \+ inner$`},
	},
	{
		title: "Svelte without runes", Name: "A.svelte", locals: "",
		Text:     "<script>import { store } from './s';\nexport let title;\nlet n = 0;\n$: twice = n * 2;\nfunction go() { n++; probe(title, twice, $store); }</script><p on:click={go}>{n}{twice}</p>",
		rewrites: map[string]string{"title": `^title\(\)$`, "twice": `get\(twice\)`, "n": `get\(n\)`, "$store": `^\$store\(\)$`},
	},
	{
		title: "Vue script", Name: "A.vue", locals: "label unit count",
		Text:     "<script setup>\nconst { label, size: unit = 1 } = defineProps(['label', 'size']);\nconst count = ref(1);\nprobe(count, label);\n</script><template><p/></template>",
		rewrites: map[string]string{"label + unit + count.value": `^__props\.label \+ __props\.size \+ count\.value$`},
	},
	{
		title: "Vue nested loops", Name: "A.vue", locals: "cell key row",
		Text: "<script setup>\nimport { ref } from 'vue';\nconst rows = ref([]);\n</script>\n<template>\n<ul v-for=\"row of rows\" :title=\"a > b\"><br><li v-for=\"(cell, key) in row\">{{ probe(cell, key, row) }}</li></ul>\n</template>",
		rewrites: map[string]string{
			"rows.length": `rows\.value:rows\)\.length$`, "cell[key]": `^cell\[key\]$`, "$route": `^\("\$route" in _ctx\?_ctx\.\$route:\$route\)$`, "name": `^_ctx\.name$`,
			"ref": `v\.value:v\)\(ref\)\)$`,
		},
	},
	{
		title: "React Compiler", Name: "A.js", Text: memoized, locals: "label width items rest count setCount first last total",
		functions: "Cart(label width items rest)",
	},
	{
		title: "React Compiler for development", Name: "A.js", How: "dev", locals: "props total",
		Text:      `export const Badge = (props) => { const total = useTotal(props.prices.map((price) => price * 2)); probe(total); return useMake({ total }); };`,
		rewrites:  map[string]string{"props.prices": `^props\.prices$`},
		functions: "Badge(props)",
	},
	{
		title: "React Compiler with types", Name: "A.ts", locals: "seen rate unit last",
		Text: `export function useRate(seen: Map<string, () => void>, rate: number, unit: string = "kg", last?: Set<1>) { useEffect(); probe(seen, rate, unit, last); return [rate]; }`,
	},
	{
		title: "Svelte class", Name: "a.svelte.js", locals: "other",
		Text:     `export class Tally { #sum = $state(0); #plain = 1; add(other) { this.#sum += probe(other.#sum); } }`,
		rewrites: map[string]string{"this.#sum": `get\(this\.#sum\)`, "this.#plain": `^this\.#plain$`, "other.#sum > 1": `^#sum cannot be read here`},
	},
	{
		title: "React Compiler's moved callback", Name: "A.js", locals: "all price",
		Text:     `export function useSum({ prices }) { useEffect(); return [prices.reduce((all, price) => probe(all, price))]; }`,
		rewrites: map[string]string{"prices": `^prices cannot be read here: the React Compiler`}, functions: "useSum(prices)",
	},
}

type build struct {
	Code string
	Map  json.RawMessage
}

// compile returns each component as it is compiled, and minified.
func compile(t *testing.T, components ...component) (builds [][2]build) {
	t.Helper()
	tools, err := filepath.Abs("../../../testdata")
	if err == nil {
		_, err = os.Stat(filepath.Join(tools, "node_modules", "svelte"))
	}
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skip("the compilers are not installed: run npm ci in testdata")
	}
	input, _ := json.Marshal(components)
	node := exec.CommandContext(t.Context(), "node", "testdata/compile.mjs", tools)
	node.Stdin, node.Stderr = bytes.NewReader(input), t.Output()
	output, err := node.Output()
	if err == nil {
		err = json.Unmarshal(output, &builds)
	}
	if err != nil {
		t.Fatal(err)
	}
	return builds
}

func (b build) open(t *testing.T) (*names.Index, *frameworks.Script) {
	t.Helper()
	m, err := sourcemaps.Parse(b.Map)
	if err != nil {
		t.Fatal(err)
	}
	index := names.Analyze(b.Code, m, nil)
	if !frameworks.MayBeIn(b.Code, m) {
		return index, nil
	}
	return index, frameworks.Open(index)
}

func unchanged(expression string) (string, error) { return expression, nil }

func TestCompiledComponents(t *testing.T) {
	plain := component{Name: "A.js", Text: memoized + "\nfunction pair(a) { const b = make(2); return b[0] !== b[1]; }", How: "plain"}
	builds := compile(t, append(slices.Clone(components), plain)...)
	for i, c := range components {
		for kind, b := range builds[i] {
			t.Run(c.title+[]string{"", ", minified"}[kind], func(t *testing.T) {
				c.check(t, b, kind == 1)
				b.checkEverywhere(t)
			})
		}
	}
	for _, b := range builds[len(components)] {
		if _, script := b.open(t); script != nil {
			t.Errorf("this was taken for a compiled component:\n%s", b.Code)
		}
	}
}

func (c component) check(t *testing.T, b build, minified bool) {
	index, script := b.open(t)
	place := script.At(index.PositionOf(int32(strings.Index(b.Code, "probe("))))
	if place == nil {
		t.Fatalf("no component in:\n%s", b.Code)
	}
	if got := strings.Join(place.LocalNames(), " "); got != c.locals {
		t.Errorf("the locals are %q, want %q, in:\n%s", got, c.locals, b.Code)
	}
	var functions []string
	for _, f := range script.Functions() {
		if f.Name != "" {
			functions = append(functions, f.Name+"("+strings.Join(f.Params, " ")+")")
		}
	}
	if got := strings.Join(functions, " "); c.functions != "" && got != c.functions {
		t.Errorf("the functions are %q, want %q, in:\n%s", got, c.functions, b.Code)
	}
	// The compiler's own call says what its arguments are to become.
	arguments := regexp.MustCompile(`probe\(([\w, ]*)\)`)
	if written, compiled := arguments.FindStringSubmatch(c.Text), arguments.FindStringSubmatch(b.Code); strings.HasPrefix(c.title, "React") {
		if got, err := place.Rewrite(written[1], false, unchanged); strings.ReplaceAll(got, " ", "") != strings.ReplaceAll(compiled[1], " ", "") {
			t.Errorf("%s became %q (%v), in:\n%s", written[1], got, err, b.Code)
		}
	}
	for expression, want := range c.rewrites {
		got, err := place.Rewrite(expression, false, unchanged)
		if err != nil {
			got = err.Error()
		}
		if !minified && !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s became %s, want %s, in:\n%s", expression, got, want, b.Code)
		}
	}
}

// checkEverywhere wants each name that is offered at any variable of the generated code to give an expression, to read and to write.
func (b build) checkEverywhere(t *testing.T) {
	index, script := b.open(t)
	valid := map[string]bool{}
	for _, use := range index.Outline().Uses {
		place := script.At(index.PositionOf(use.Start))
		if place == nil {
			continue
		}
		for _, name := range place.Visible() {
			for _, expression := range []string{name, name + " = 1"} {
				got, err := place.Rewrite(expression, false, unchanged)
				if err == nil && !valid[got] && (jssyntax.IsIdentifier(name) || expression == name) {
					err, valid[got] = logpoints.CheckExpression(got), true
				}
				if err != nil {
					t.Fatalf("%s became %s: %v", expression, got, err)
				}
			}
		}
	}
}
