package names_test

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stepgate/adapter/internal/names"
)

const shop = "testdata/shop"

// expectation is what the author's source says of one pause. Values are JSON.
type expectation struct {
	function string
	values   map[string]string
	// orGone holds values that a build may lack, but may not get wrong.
	orGone map[string]string
	shown  map[string]string // the innermost variable of that name in V8's scopes
	locals []string
}

var expectations = map[string]expectation{
	"loop": {
		function: "total",
		values:   map[string]string{"name + cost": `"pen4"`, "item.price": `4`, "({cost, sum})": `{"cost":4,"sum":4}`},
		shown:    map[string]string{"cost": `4`, "sum": `4`, "discount": `1`},
		locals:   []string{"name", "cost", "item", "items", "discount", "sum"},
	},
	"total": {
		function: "total",
		values: map[string]string{
			"settings.limit": `100`, "calls": `1`, "`${sum} less ${discount}`": `"11 less 1"`, "{sum, discount}": `{"sum":11,"discount":1}`,
			"items.map((e, t) => e.price * sum + t).concat([0].map(n => [1].map(o => [2].map(r => n + o + r + discount))).flat(2))": `[44,78,4]`,
		},
		orGone: map[string]string{"label": `"cart 1"`},
		locals: []string{"items", "discount", "sum"},
	},
	"tax": {function: "total", values: map[string]string{"label": `"tax 2"`, "amount": `10`}, shown: map[string]string{"amount": `10`}},
	"checkout": {
		function: "checkout",
		values: map[string]string{
			"label": `"main 3"`, "subtotal + gross": `25`, "options.currency": `"EUR"`, "calls": `1`, "typeof total": `"function"`,
			"total.length > 0 && total !== tax.total": `true`, "tax.round(1.6)": `2`, "typeof Basket.prototype.add": `"function"`,
			"Math.max(subtotal, 3)": `10`, "({customer: 1}).customer": `1`,
		},
		orGone: map[string]string{"spare()": `"spare cart 1"`},
		shown:  map[string]string{"customer": `"ann"`, "gross": `15`},
	},
	"constructor": {function: "Basket", values: map[string]string{"owner": `"ann"`}, locals: []string{"owner"}},
	"method":      {function: "add", values: map[string]string{"[name, price, notes]": `["pen",4,["gift"]]`}, locals: []string{"name", "price", "notes"}},
	"closure": {
		function: "advance", values: map[string]string{"[count, step, times]": `[16,2,3]`},
		shown: map[string]string{"count": `16`, "step": `2`, "times": `3`}, locals: []string{"times"},
	},
	"shadow":  {function: "shadows", values: map[string]string{"value": `"inner"`}},
	"catch":   {function: "shadows", values: map[string]string{"[problem, value]": `["thrown","outer"]`}, shown: map[string]string{"problem": `"thrown"`}},
	"inlined": {function: "inlined", values: map[string]string{"first + third": `400`}, orGone: map[string]string{"e": `1`, "t": `2`, "n": `3`}},
	"async":   {function: "load", values: map[string]string{"[id, reply]": `[41,42]`}, locals: []string{"id", "reply"}},
}

func TestToolchains(t *testing.T) {
	t.Parallel()
	for _, dir := range buildAll(t, shop) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			checkPauses(t, dir)
			checkFunctions(t, dir)
			checkUnchanged(t, dir, shop)
			if strings.HasPrefix(filepath.Base(dir), "tsc") {
				checkEdits(t, dir)
			}
		})
	}
}

func checkPauses(t *testing.T, dir string) {
	reached := 0
	eachPause(t, filepath.Join(dir, "main.js"), func(p pause) {
		reached++
		file, want := filepath.Join(dir, path.Base(p.URL)), expectations[p.Name]
		checkPause(t, openScript(t, file, shop), p, want)
		checkPause(t, openScript(t, file, shop, "names", "sourcesContent"), p, want)
		if filepath.Base(dir) == "esbuild-min" { // its map's names alone suffice
			checkValues(t, openScript(t, file, "", "sourcesContent"), p, want.shown)
		}
	})
	if reached != len(expectations) {
		t.Errorf("paused %d times, want %d", reached, len(expectations))
	}
}

func checkValues(t *testing.T, s script, p pause, values map[string]string) {
	t.Helper()
	for expression, want := range values {
		rewritten, err := s.Rewrite(p.At, expression)
		if err != nil {
			t.Errorf("%s: %s: %v", p.Name, expression, err)
		} else if got := p.evaluate(rewritten); got != want {
			t.Errorf("%s: %s became %s = %s, want %s", p.Name, expression, rewritten, got, want)
		}
	}
}

func checkPause(t *testing.T, s script, p pause, want expectation) {
	checkValues(t, s, p, want.values)
	for expression, value := range want.orGone {
		var gone *names.UnavailableError
		if _, err := s.Rewrite(p.At, expression); !errors.As(err, &gone) {
			checkValues(t, s, p, map[string]string{expression: value})
		}
	}
	if got := s.FunctionName(p.At, p.FunctionName); got != want.function {
		t.Errorf("%s: function %q is called %q, want %q", p.Name, p.FunctionName, got, want.function)
	}
	shown := map[string]string{}
	for _, scope := range slices.Backward(p.Scopes) {
		for generated, value := range scope.Values {
			name, _ := s.Variable(scope.Start, scope.End, p.At, generated)
			shown[name] = string(value)
			if back := s.Generated(scope.Start, scope.End, p.At, name); want.shown[name] != "" && back != generated {
				t.Errorf("%s: %s shows as %s, which leads back to %s", p.Name, generated, name, back)
			}
		}
	}
	for name, value := range want.shown {
		if shown[name] != value {
			t.Errorf("%s: the scopes show %s = %s, want %s", p.Name, name, shown[name], value)
		}
	}
	locals, visible := s.Locals(p.At), s.Visible(p.At)
	readable := slices.DeleteFunc(slices.Clone(want.locals), func(name string) bool {
		var gone *names.UnavailableError
		_, err := s.Rewrite(p.At, name)
		return errors.As(err, &gone) && gone.Reason == names.Hidden
	})
	if want.locals != nil && !slices.Equal(locals, readable) {
		t.Errorf("%s: locals are %v, want %v", p.Name, locals, want.locals)
	}
	for _, name := range locals {
		rewritten, _ := s.Rewrite(p.At, "void "+name)
		if got := p.evaluate(rewritten); got != "null" || !slices.Contains(visible, name) {
			t.Errorf("%s: local %s gives %s; visible are %v", p.Name, name, got, visible)
		}
	}
	if p.Name == "checkout" && !(slices.Contains(visible, "options") && slices.Contains(visible, "total") && !slices.Contains(visible, "Item")) {
		t.Errorf("visible are %v, want the imported values among them", visible)
	}
}

func scriptsIn(dir string) []string {
	found, _ := filepath.Glob(filepath.Join(dir, "*.js"))
	return found
}

func checkFunctions(t *testing.T, dir string) {
	var got []string
	for _, file := range scriptsIn(dir) {
		s := openScript(t, file, shop)
		for _, f := range s.Functions() {
			if s.files[f.Source] != "" && f.Name != "spare" { // which bundlers drop
				got = append(got, filepath.Base(s.files[f.Source])+" "+f.Qualified+"("+strings.Join(f.Params, ",")+")")
			}
		}
	}
	slices.Sort(got)
	want := []string{
		"cart.ts Basket.add(name,price,notes)", "cart.ts Basket.constructor(owner)", "cart.ts total(items,discount)",
		"main.ts advance(times)", "main.ts checkout(items,customer)", "main.ts inlined(first,second,third)", "main.ts load(id)",
		"main.ts makeCounter(step)", "main.ts shadows(value)", "tax.ts round(amount)", "tax.ts total(amount)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("functions are\n%q, want\n%q", got, want)
	}
}

func windowsStyle(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }

func checkUnchanged(t *testing.T, dir, sources string) {
	for _, file := range scriptsIn(dir) {
		s := openScript(t, file, sources, "sourcesContent")
		for source, name := range s.files {
			if name == "" {
				continue
			}
			text := strings.ReplaceAll(strings.TrimPrefix(read(t, name), "\uFEFF"), "\r", "")
			if s.Disagrees(source, text) || s.Disagrees(source, windowsStyle(text)) {
				t.Errorf("%s: unchanged %s is called stale", filepath.Base(dir), name)
			}
		}
	}
}

func TestSourcesFromWindowsAreNotStale(t *testing.T) {
	t.Parallel()
	sources := t.TempDir()
	for _, name := range []string{"main.ts", "cart.ts", "tax.ts"} {
		if err := os.WriteFile(filepath.Join(sources, name), []byte(windowsStyle(read(t, filepath.Join(shop, name)))), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, dir := range buildAll(t, sources) {
		checkUnchanged(t, dir, sources)
	}
}

func checkEdits(t *testing.T, dir string) {
	s, text := openScript(t, filepath.Join(dir, "cart.js"), shop), read(t, filepath.Join(shop, "cart.ts"))
	for _, edit := range [][2]string{
		{"export interface", "// A new first line.\nexport interface"},
		{"  calls++;\n", ""},
		{"  return sum", "\n  return sum"},
		{"sum - discount", "sum + discount"},
		{"sum - discount", "sum - discount * 2"},
		{"sum += cost", "sum -= cost"},
		{"sum += cost", "sum += name"},
		{"name === ", "name !== "},
		{"seed(100)", "seed(200)"},
		{`"EUR"`, `"USD"`},
		{"discount", "rebate"},
		{text, ""},
		{text, text + "export const added = 1;\n"},
		{text, text + "console.log(1);\n"},
	} {
		if !s.Disagrees(0, strings.ReplaceAll(text, edit[0], edit[1])) {
			t.Errorf("the edit from %.30q to %q went unnoticed", edit[0], edit[1])
		}
	}
	// With a line added, the parameter's mapping would fall on another name.
	moved := t.TempDir()
	if err := os.WriteFile(filepath.Join(moved, "cart.ts"), []byte(strings.Replace(text, "export function total(", "export function other(wrong) {}\nexport function total(", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	at := find(t, s.text, `pause("total")`)
	if got := openScript(t, filepath.Join(dir, "cart.js"), moved).Locals(at); !slices.Contains(got, "items") || slices.Contains(got, "wrong") {
		t.Errorf("beside an edited file, locals are %v", got)
	}
	if s.Disagrees(0, text+"// A new last line.\n") {
		t.Error("a comment after all code is called stale")
	}
}
