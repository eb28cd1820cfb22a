package instrument

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// everywhere returns a point for each line and function. They report to the global __seen.
func everywhere(s *Script) (points []Point) {
	for _, at := range s.Lines() {
		points = append(points, Line{At: at, Code: "__seen.line()"})
	}
	for _, body := range s.Bodies() {
		points = append(points, call(body))
	}
	return points
}

func call(body int) Call {
	return Call{Body: body, Code: func(v Variables) (string, string) {
		return v.State + "=__seen.enter()", fmt.Sprintf("__seen.leave(%s,%s,%s)", v.State, v.Result, v.Threw)
	}}
}

func rewriteAll(t testing.TB, text string, goal Goal) Edits {
	t.Helper()
	script, err := Read(text, goal)
	if err != nil {
		t.Fatalf("Read(%.200q): %v", text, err)
	}
	done, err := script.Rewrite(everywhere(script))
	if err != nil {
		t.Fatalf("Rewrite(%.200q): %v", text, err)
	}
	return done
}

// Each program is a function body whose result is compared. outcomes is what its calls gave, in the order of their ends.
var programs = []struct {
	name, text, outcomes string
}{
	{"returns", "function f(a) {\n  if (a) return 1;\n  else\n    return 2, 3;\n}\nreturn [f(1), f(0)];", "1 3"},
	{"no semicolons", "function f(a) {\n  const g = a\n  if (!a) return\n  g.x = 1\n  return [1].map(String, function () {\n  })\n}\nreturn [f(0), f({})]", "undefined 1"},
	{"CRLF and comments", "function f(a) { // one\r\n  /* two */ a++; // three\r\n  return a; // four\r\n}\r\nreturn f(1);", "2"},
	{"finally wins", "function f() {\n  try {\n    return 1;\n  } finally {\n    return 2;\n  }\n}\nreturn f();", "2"},
	{"a return that is abandoned", "function f() {\n  a: try {\n    return 1;\n  } finally {\n    break a;\n  }\n}\nreturn f();", "undefined"},
	{"for of", "function f() {\n  for (const x of [7])\n    return x;\n}\nreturn f();", "7"},
	{"throws", "function f() {\n  throw 4;\n}\ntry {\n  f();\n} catch (e) {\n  return e;\n}", "!4"},
	{"directives", "function f() {\n  'one'\n  'use strict';\n  return this;\n}\nreturn f() === undefined;", "undefined"},
	{"only a directive", "function f() {\n  'use strict'\n}\nreturn f();", "undefined"},
	{"names", "function f(a) {\n  if (a) return class {};\n  return () => {\n  };\n}\nreturn [f(0).name, f(1).name];", "function function"},
	{"hoisting", "function f() {\n  return g() + typeof v;\n  function g() {\n    return 1;\n  }\n  var v;\n}\nreturn f();", "1 1undefined"},
	{"a name declared twice is left alone", "function f(g) {\n  function g() {\n  }\n  return typeof arguments[0];\n}\nreturn f(1);", ""},
	{"switch", "function f(a) {\n  switch (a) {\n    case 1:\n      a++;\n    default:\n      return a;\n  }\n}\nreturn f(1);", "2"},
	{"dangling else", "let r = 0;\nif (1)\n  if (0)\n    r = 1;\n  else\n    r = 2;\nreturn r;", ""},
	{"constructors", "class A {\n  constructor() {\n    this.a = 1;\n  }\n}\nclass B extends A {\n  constructor() {\n    super();\n    return;\n  }\n}\nreturn new B();", "undefined [object Object]"},
	{"microtasks", "const log = [];\nasync function f(n) {\n  log.push(n);\n  return n && f(n - 1);\n}\nasync function* g() {\n  return;\n}\nf(1).then(log.push.bind(log, 'f'));\ng().next().then(log.push.bind(log, 'g'));\nlet p = Promise.resolve();\nfor (let i = 0; i < 6; i++) p = p.then(log.push.bind(log, i));\nreturn p.then(JSON.stringify.bind(JSON, log));", ""},
	{"with is left alone", "const asked = [];\nfunction f() {\n  with (new Proxy({}, { has: Reflect.apply.bind(null, asked.push, asked, [1]) })) {\n    return 1;\n  }\n}\nreturn [f(), asked];", ""},
	{"yield ends its line", "function* f(a) {\n  if (a) yield\n  a = 5\n  return a\n}\nreturn [...f(0)].length + f(0).next().value", "5 5"},
	{"one line", "function f(a){if(a)return a;else return(2)}return[f(1),f(0)]", "1 2"},
	{"arrows", "const f = (a) => (b) => ({ a, b });\nreturn f(1)(2);", "function [object Object]"},
	{"a label", "function f(){a:return 1}return f()", "1"},
}

func TestProgramsDoTheSame(t *testing.T) {
	node := startNode(t)
	for _, program := range programs {
		t.Run(program.name, func(t *testing.T) {
			text := rewriteAll(t, program.text, FunctionBody).Apply(program.text)
			want, got := node.ask(t, "run", program.text), node.ask(t, "run", text)
			if want.Error+got.Error != "" || got.Result != want.Result {
				t.Errorf("alone it gives %+v, and rewritten %+v:\n%s", want, got, text)
			}
			if got.Lines == 0 || program.outcomes != "" && got.Outcomes != program.outcomes {
				t.Errorf("the points saw %d lines and the outcomes %q, want %q:\n%s", got.Lines, got.Outcomes, program.outcomes, text)
			}
		})
	}
}

func TestPointsThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		// ‸ marks the point, which is a Call before a brace.
		text, code string
		goal       Goal
		want       error
	}{
		{text: "for (const ‸k in o) b();", want: ErrNoPlace},
		{text: "f(a && ‸new B);", want: ErrNoPlace},
		{text: "class A { b = ‸1 }", want: ErrNoPlace},
		{text: "f(a, g‸`b`);", want: ErrNoPlace},
		{text: "‸function f() {}", want: ErrNoPlace},
		{text: "1;\nlet a = ‸2;", goal: Classic},
		{text: "with (o) {\n‸f();\n}", want: ErrUnsafe},
		{text: "‸f();", code: "a\nb", want: ErrUnsafe},
		{text: "function f() ‸{ var g; function g() {} }", want: ErrUnsafe},
		{text: "function f() ‸{ eval(s); function g() {} }", want: ErrUnsafe},
		{text: "let __stepgateR;\n‸f();", want: ErrUnsafe},
		{text: "‸f(`", want: ErrUnreadable},
		{text: "export const { a } = ‸b;", goal: Module},
	} {
		before, after, _ := strings.Cut(c.text, "‸")
		var point Point = Line{At: len(before), AtCall: after[0] == '`' || strings.HasPrefix(after, "new"), Code: c.code}
		if after[0] == '{' {
			point = call(len(before))
		}
		script, err := Read(before+after, c.goal)
		if err == nil {
			_, err = script.Rewrite([]Point{point})
		}
		if !errors.Is(err, c.want) {
			t.Errorf("%q: got %v, want %v", c.text, err, c.want)
		}
	}
}

func TestEditsThatDisturbAnAssertion(t *testing.T) {
	for marked, want := range map[string]bool{
		"‸a; assert(b)": true, "assert.ok(\n‸b,\n)": true, "‸(0, import_assert.default)(b)": true,
		"a;‸\nassert(b)": false, "assert(b)‸": false, "‸assert(b, 'why')": false, "‸assert.equal(b)": false,
	} {
		before, after, _ := strings.Cut("require('node:assert');\n"+marked, "‸")
		script, err := Read(before+after, FunctionBody)
		if err != nil || script.DisturbsAssertion(Edits{{At: len(before), Text: " "}}) != want {
			t.Errorf("%q: want %t, %v", marked, want, err)
		}
	}
}

const module = `import a, { b } from "é😀" with { type: "json" };
import {
  c
} from "c"
export * from "d";
export { a as default2, b };
export const url = import.meta.url, late = await import("e");
for await (const x of a) await x;
export async function f() { await 1; }
export default function () {}
`

func TestAModuleCompilesAsAFunctionBody(t *testing.T) {
	script, err := Read(module, Module)
	if err != nil {
		t.Fatal(err)
	}
	text := script.AsFunctionBody().Apply(module)
	if answer := startNode(t).ask(t, "function", text); answer.Error != "" {
		t.Errorf("%s:\n%s", answer.Error, text)
	}
	if want := "\n;      async function f() { await 1; }\n"; !strings.Contains(text, want) || strings.Count(text, "\n") != strings.Count(module, "\n") {
		t.Errorf("code has moved:\n%s", text)
	}
}

// Whatever Node accepts, it accepts with every point added.
func FuzzRewrite(f *testing.F) {
	for _, program := range programs {
		f.Add(program.text)
	}
	f.Add(module)
	f.Add(stopping)
	f.Add("a: for(;;) { do continue a\nwhile(0) let x = /}/g }\nx = async y => z => `${() => { return }}`\nclass A { static { f() } get a() { return 1 } b = () => 2\n c(){} }")
	node := startNode(f)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		for goal, name := range map[Goal]string{FunctionBody: "function", Module: "module"} {
			script, err := Read(text, goal)
			if err != nil || node.ask(t, name, text).Error != "" {
				continue
			}
			points := everywhere(script)
			if goal == FunctionBody {
				lines, _ := atStops(script, node.ask(t, "stops", text).Stops)
				points = append(points, lines...)
			}
			done, err := script.Rewrite(points)
			if err != nil {
				continue
			}
			if strings.Count(done.Apply(text), "\n") != strings.Count(text, "\n") {
				t.Fatalf("%q has other lines than %q", done.Apply(text), text)
			}
			if answer := node.ask(t, name, done.Apply(text)); answer.Error != "" {
				t.Fatalf("%q becomes %q: %s", text, done.Apply(text), answer.Error)
			}
		}
	})
}
