package loaders_test

import (
	"slices"
	"strings"
	"testing"
)

// isCompiled is true where the expression is a part of the probed function, which is then the first frame of a stack.
const isCompiled = `/^[^\n]*\n *at (Cart\.)?total /.test(new Error().stack)`

func TestCompiledProbes(t *testing.T) {
	for runtime, line := range map[string]string{"deno": programs["deno"]} {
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
			for _, rows := range []string{"probes.0.rows", "probes.1.rows", "probes.2.rows", "probes.3.rows", "probes.4.rows"} {
				if got, want := compiled.Get(rows).Text, halting.Get(rows).Text; got != want || !strings.HasPrefix(got, "[[") {
					t.Errorf("%s is %s when compiled, and %s with breakpoints", rows, got, want)
				}
			}
		})
	}
}

func TestDenoGoesOnAfterItsOwnPreload(t *testing.T) {
	project, _ := open(t, "deno")
	project.Env = append(project.Env, "STEPGATE_NO_COMPILE=1")
	project.MCP().Call("trace", command("deno run --allow-read --preload ./late.js main.ts").With("probes", []args{project.At("cart.ts", "add")})).
		Want("exit_code", 1).Want("probes.0.hits", 2)
}
