package loaders_test

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// isCompiled is true where the expression is a part of the probed function, which is then the first frame of a stack.
const isCompiled = `/^[^\n]*\n *at (Cart\.)?total /.test(new Error().stack)`

func TestCompiledProbes(t *testing.T) {
	for runtime, line := range programs {
		t.Run(runtime, func(t *testing.T) {
			project, executable := open(t, runtime)
			wantSameOutput(t, project, executable, line, "trace", "cart.ts#labelOf", project.Place("late.js", "late"))

			request := command(line).With("probes", []args{
				project.At("cart.ts", "add").With("values", []string{"sum", "item"}), project.At("legacy.cjs", "triple").With("values", []string{"n"}),
				project.At("late.js", "late").With("when", "i % 200 === 0").With("values", []string{"due"}), project.At("main.ts", "log").With("values", []string{"due"}),
				{"function": "labelOf", "file": "cart.ts"}, project.At("cart.ts", "return").With("values", []string{isCompiled}),
			})
			compiled := project.MCP().Call("trace", request).Want("exit_code", 1).Want("probes.5.rows", [][]any{{1, true}})
			other := project.For(t)
			other.Env = append(slices.Clip(other.Env), "STEPGATE_NO_COMPILE=1")
			halting := other.MCP().Call("trace", request).Want("probes.5.rows", [][]any{{1, false}})
			for _, rows := range []string{"probes.0.rows", "probes.1.rows", "probes.2.rows", "probes.3.rows", "probes.4.rows.1"} {
				if got, want := compiled.Get(rows).Text, halting.Get(rows).Text; got != want || len(got) <= len("[]") {
					t.Errorf("%s is %s when compiled, and %s with breakpoints", rows, got, want)
				}
			}
		})
	}
}

func TestNoCompiledHitIsLost(t *testing.T) {
	for runtime, line := range programs {
		t.Run(runtime, func(t *testing.T) {
			project, _ := open(t, runtime)
			// Only the halt before the whole program is in time for the last line of tall.ts, whose probe must be a breakpoint.
			project.Write("tall.ts", "export function tall() {\n"+strings.Repeat("  Math.random();\n", 150)+"}\nexport const rounds = Math.abs(30_000); // @load\n")
			agent := project.MCP()
			for _, end := range []string{"", "process.exit(3);", "throw new Error('end');"} {
				project.Write("main.ts", "import { rounds } from './tall.ts';\nfor (let i = 0; i < rounds; i++) {\n  Math.abs(i); // @hot\n}\n"+end)
				probes := []args{project.At("main.ts", "hot").With("values", []string{"i"}), project.At("tall.ts", "load").With("values", []string{"eval('1')"})}
				agent.Call("trace", command(line).With("probes", probes)).Want("probes.0.hits", 30_000).Want("probes.1.hits", 1).WantAbsent("probes.0.note")
			}
		})
	}
}

func TestBunStillReloads(t *testing.T) {
	project, _ := open(t, "bun")
	project.Write("main.ts", "import { late } from './late.js';\nconsole.log('got', (await late(0))[0]);")
	trace := project.Stepgate("trace", "late.js#late", "--", "bun", "--hot", "main.ts")
	trace.WaitOutput("got 500")
	project.Replace("late.js", "500", "5")
	trace.WaitOutput("got 5\n")
	trace.Signal(os.Interrupt)
	trace.Wait()
}

func TestDenoGoesOnAfterItsOwnPreload(t *testing.T) {
	project, _ := open(t, "deno")
	project.Env = append(project.Env, "STEPGATE_NO_COMPILE=1")
	project.MCP().Call("trace", command("deno run --allow-read --preload ./late.js main.ts").With("probes", []args{project.At("cart.ts", "add")})).
		Want("exit_code", 1).Want("probes.0.hits", 2)
}
