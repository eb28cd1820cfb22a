package instrument

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// stop is one that V8 has listed.
type stop struct {
	At   int
	Type string
}

// atStops returns a point for each stop that can have one. They report to the global pass.
func atStops(s *Script, stops []stop) (points []Point, refused []int) {
	for _, one := range stops {
		line := Line{At: one.At, AtCall: one.Type == "call", Code: fmt.Sprintf("pass(%d)", one.At)}
		if _, err := s.Rewrite([]Point{line}); err != nil {
			refused = append(refused, one.At)
		} else {
			points = append(points, line)
		}
	}
	return points, refused
}

const stopping = `const log = [], o = { a: 1, f: (x) => x }, xs = [1, 2, 3];
function g(x) { log.push(x); return x; }
outer: for (const x of xs) { if (x > 2) continue; for (let y of xs) { if (y > x) continue outer; g(y); } }
for (const [p] of [xs]) continue;
for (const { a, f } of [o, o]) for (let k = g(0), l = g(k); k < 1; k++) g(a);
for (const x of xs) if (x > 1) break;
for (let i = 0, j; i < 2; i++, j = i) g(i);
let n = 0, m = g(2) * o.a, { a } = o;
while (g(n++) < 2 && o.f(1)) ;
do g(n); while (!o || (n--, n > 0));
if (a > 5) g(); else if (o.a) g(1), o.f?.(2), o.no?.(g(0)), o.a++, (0, o.f)(3), (0, g)();
switch (a) { case g(2): g('no'); case g(1): break; }
class A { constructor(z = g('z')) { this.z = z; } }
class B extends A { constructor() { super(); } }
log.push(new B().z, a && new A(g(1),), a ? g(...xs) : g(5), !a && g(6));
log.push(xs.map((x) => x + 1).filter((x) => o.f(x)).map((x) => () => x).map((f) => f() && f.name));
function* h() { yield 1; const r = yield g(2); return r; }
log.push([...h()], ` + "`${g(7)}${(g(8), n)}`" + `);
function early(x) { if (x) return g(x), x; if (n) return; }
early(0), early(1);
async function later() { for await (const x of xs) g(await x); return () => 1; }
const fails = { a: () => o.no(), b: () => o.no(1), c: () => (0, o.no)(), d: () => new o.no(),
  f: () => { const { k } = o.no; }, g: () => xs.forEach(function () { null.x; }), h: () => (() => { return function () { null.y; }; })()() };
for (const fail of Object.values(fails)) try { fail(); } catch (e) { log.push(e.message, e.stack.split('\n', 2)[1].replace(/\S*:\d+:\d+\S*/, '')); }
return later().then((f) => [log, f.name]);
`

func TestCodeRunsAsOftenAsV8PassesEachStop(t *testing.T) {
	script, err := Read(stopping, FunctionBody)
	if err != nil {
		t.Fatal(err)
	}
	for _, executable := range append([]string{"node"}, filepath.SplitList(os.Getenv("STEPGATE_TEST_NODES"))...) {
		t.Run(executable, func(t *testing.T) {
			node := startJudge(t, executable)
			want := node.ask(t, "count", stopping)
			points, refused := atStops(script, want.Stops)
			for _, calls := range [][]Point{nil, everywhere(script)} {
				edits, err := script.Rewrite(slices.Concat(points, calls))
				if err != nil || len(points) < 150 {
					t.Fatalf("%d points: %v %s", len(points), err, want.Error)
				}
				got := node.ask(t, "run", edits.Apply(stopping))
				if got.Error != "" || got.Result != want.Result {
					t.Fatalf("alone it gives\n%s\nand rewritten\n%s%s", want.Result, got.Result, got.Error)
				}
				for _, one := range want.Stops {
					if got.Passes[one.At] != want.Passes[one.At] || slices.Contains(refused, one.At) {
						t.Errorf("V8 passes %q‸%.20q %d times, and the code runs %d times; refused: %t",
							stopping[max(one.At-20, 0):one.At], stopping[one.At:], want.Passes[one.At], got.Passes[one.At], slices.Contains(refused, one.At))
					}
				}
			}
		})
	}
}
