// Package compiled_test checks that probes which are compiled into scripts give
// the rows that breakpoints give, and that the program cannot tell.
package compiled_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// inCondition is true in a breakpoint's condition, which is a script of stepgate's. A disguised stack has no frames of those.
const inCondition = `!/at told \((?!stepgate:)/.test((function told() { return new Error().stack })())`

func withBreakpoints(t *testing.T, project *debugtest.Project) *debugtest.Project {
	other := project.For(t)
	other.Env = append(slices.Clip(other.Env), "STEPGATE_NO_COMPILE=1")
	return other
}

func trace(agent *debugtest.Agent, command string, probes ...args) debugtest.JSON {
	words := strings.Fields(command)
	return agent.Call("trace", args{"command": words[0], "args": words[1:], "probes": probes, "max_rows": 200, "timeout_ms": 45000})
}

// wantPlacement checks the last probe, whose one value is inCondition.
func wantPlacement(t *testing.T, answer debugtest.JSON, breakpoints bool) {
	t.Helper()
	probes := answer.List("probes")
	rows := probes[len(probes)-1].List("rows")
	if len(rows) == 0 || slices.ContainsFunc(rows, func(row debugtest.JSON) bool { return !row.Is("1", breakpoints) }) {
		t.Errorf("breakpoints should be %t in each row of the last probe: %s", breakpoints, answer.Text)
	}
}

// wantSameRows traces under both placements. telling is a place in the script, which shows the placement.
func wantSameRows(t *testing.T, project *debugtest.Project, command string, compiles bool, telling args, probes ...args) debugtest.JSON {
	t.Helper()
	return wantSameAnswers(t, project, compiles, telling, probes, func(agent *debugtest.Agent, all []args) debugtest.JSON {
		return trace(agent, command, all...)
	}).Want("exit_code", 0)
}

func wantSameAnswers(t *testing.T, project *debugtest.Project, compiles bool, telling args, probes []args, run func(*debugtest.Agent, []args) debugtest.JSON) debugtest.JSON {
	t.Helper()
	all := append(slices.Clip(probes), telling.With("values", []string{inCondition}))
	compiled, halted := run(project.MCP(), all), run(withBreakpoints(t, project).MCP(), all)
	wantPlacement(t, compiled, !compiles)
	wantPlacement(t, halted, true)
	for i := range probes {
		for _, field := range []string{"verified", "hits", "columns", "rows"} {
			path := fmt.Sprint("probes.", i, ".", field)
			if got, want := compiled.Get(path).Text, halted.Get(path).Text; got != want {
				t.Errorf("%s of %v is\n%s\nand with breakpoints\n%s", field, probes[i], got, want)
			}
		}
	}
	return compiled
}

func TestEachLoaderGivesTheSameRows(t *testing.T) {
	debugtest.EveryNode(t, "compiled", func(t *testing.T, project *debugtest.Project) {
		answer := wantSameRows(t, project, "node main.cjs", true, project.At("shop.cjs", "placement"),
			project.At("shop.cjs", "total"),
			project.At("shop.cjs", "result").With("when", "count > 0").With("values", []string{"total", "`${item.cost}`", "fib(2)", "item.no.such"}),
			args{"function": "price"}, args{"file": "shop.cjs", "function": "fib"})
		answer.Want("probes.0.hits", 30).Want("probes.1.hits", 5).Want("probes.2.hits", 30).Want("probes.3.hits", 25)
	})
}

func TestAnESModuleGivesTheSameRows(t *testing.T) {
	debugtest.EveryNode(t, "compiled", func(t *testing.T, project *debugtest.Project) {
		// The first line, a comment, makes way for what only a module may say.
		_, text, _ := strings.Cut(project.Read("shop.cjs"), "\n")
		project.Write("store.mjs", "\ufeffimport { sep } from 'node:path'; export const é = await import.meta.url;\r\n"+strings.ReplaceAll(text, "\n", "\r\n"))
		wantSameRows(t, project, "node store.mjs", true, project.At("store.mjs", "placement"),
			project.At("store.mjs", "total").With("values", []string{"sep", "é.length"}), args{"function": "load"},
		).Want("probes.1.rows", [][]any{{1, 0, nil, "TypeError: no id"}, {2, 1, "thenable", nil}, {3, 2, args{"id": 3}, nil}, {4, 3, args{"id": 3}, nil}})
	})
}

func TestCrampedPlacesGiveTheSameRows(t *testing.T) {
	const file = "cramped.cjs"
	debugtest.EachNode(t, "compiled", func(t *testing.T, project *debugtest.Project) {
		probes := []args{
			{"function": "find"}, {"function": "Box"}, {"function": "count"}, {"function": "half"},
			{"function": "sum", "lines": true}, {"function": "later", "lines": true}, {"exceptions": "mine"}, {"file": file, "writes": "cart.total"},
			// This throws at each pass, which is no throw of the program's.
			project.At(file, "argument").With("values", []string{"total", "item.no.such"}),
			project.At(file, "each").With("values", []string{"total"}), project.At(file, "else"), project.At(file, "while"), project.At(file, "arrow"),
		}
		answer := wantSameRows(t, project, "node "+file, true, project.At(file, "placement"), probes...)
		answer.Want("probes.0.rows.1.3", "Missing: one").Want("probes.0.rows.2.3", "Refused: two").Want("probes.6.hits", 3).Want("probes.7.hits", 1)
	})
}

// V8 takes a function probe for a catch clause, and in a worker only its prediction tells what goes uncaught.
func TestAnUncaughtErrorThatLeavesAProbedFunction(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.cjs", "new (require('node:worker_threads').Worker)('./work.cjs').on('error', () => {});\n")
	project.Write("work.cjs", "function fail(n) {\n  const twice = n * 2; // @placement\n  throw new Error('no ' + twice);\n}\ntry { fail(1) } catch {}\nsetImmediate(() => fail(2));\n")
	wantSameRows(t, project, "node main.cjs", true, project.At("work.cjs", "placement"), args{"exceptions": "uncaught"}, args{"function": "fail"}).
		Want("probes.0.hits", 1).Want("probes.0.rows.0.1", "Error: no 4")
}

func TestToolchainsGiveTheSameRows(t *testing.T) {
	const price = "src/price.ts"
	for _, command := range []string{"node out/esbuild-minified/main.js", "tsx src/main.ts", "vitest run", "jest"} {
		t.Run(command, func(t *testing.T) {
			project := debugtest.Fixture(t, "toolchains")
			wantSameRows(t, project, command, true, project.At(price, "stop"), project.At(price, "return"), args{"file": price, "function": "quote", "lines": true})
		})
	}
}

func TestTheProgramCannotTell(t *testing.T) {
	debugtest.EveryNode(t, "compiled", func(t *testing.T, project *debugtest.Project) {
		shop := []string{project.Place("shop.cjs", "total"), project.Place("shop.cjs", "placement"), "shop.cjs#price", "shop.cjs#load", "shop.cjs#run"}
		hot := []string{"hot.cjs#fail", "hot.cjs#pass", "--when", "false"}
		cramped := []string{project.Place("cramped.cjs", "each"), project.Place("cramped.cjs", "arrow"), "cramped.cjs#find", "cramped.cjs#half", "cramped.cjs#Box"}
		for command, probes := range map[string][]string{"main.cjs": shop, "cramped.cjs": cramped, "covered.cjs": shop, "hot.cjs throw": hot, "hot.cjs read": hot, "hot.cjs reject": hot} {
			alone := project.Start("node", strings.Fields(command)...)
			traced := project.Stepgate(slices.Concat([]string{"trace"}, probes, []string{"--", "node"}, strings.Fields(command))...)
			traced.WantExit(alone.Wait())
			if !strings.HasPrefix(traced.Stdout(), alone.Stdout()) || traced.Stderr() != alone.Stderr() || alone.Stdout()+alone.Stderr() == "" {
				t.Errorf("%s prints alone:\n%s%s\nand under stepgate:\n%s%s", command, alone.Stdout(), alone.Stderr(), traced.Stdout(), traced.Stderr())
			}
		}
	})
}

func TestIstanbulCountsTheSame(t *testing.T) {
	const price, report = "src/price.ts", "coverage/lcov.info"
	project, command := debugtest.Fixture(t, "toolchains"), "jest --coverage --coverageReporters=lcovonly"
	words := strings.Fields(command)
	project.Run(words[0], words[1:]...)
	alone := project.Read(report)
	project.Write(report, "")
	wantPlacement(t, trace(project.MCP(), command, args{"file": price, "function": "quote", "lines": true}, project.At(price, "stop").With("values", []string{inCondition})), false)
	if traced := project.Read(report); traced != alone || !strings.Contains(alone, "FNDA:1,quote") {
		t.Errorf("the coverage is alone:\n%s\nand under stepgate:\n%s", alone, traced)
	}
}

func TestNoHitIsLostFromABatch(t *testing.T) {
	debugtest.EachNode(t, "compiled", func(t *testing.T, project *debugtest.Project) {
		agent, line := project.MCP(), project.At("hot.cjs", "rate")
		probes := []args{line.With("when", "factor !== 2"), line.With("when", "i < 0"), line.With("when", "i > 99000")}
		for _, end := range []string{"dry", "exit", "throw", "worker"} {
			trace(agent, "node hot.cjs "+end, probes...).
				Want("probes.0.hits", 1).Want("probes.0.rows.0.1", 77777).
				Want("probes.1.message", "it ran 100000 times, and when was false").Want("probes.2.hits", 999)
		}
		trace(agent, "node hot.cjs listener", probes[0], probes[2]).Want("probes.0.hits", 1).Want("probes.1.hits", 999)
		trace(agent, "node hot.cjs kill", probes...).Want("probes.0.hits", 1).WantContains("probes.2.message", "the last ones may be missing")
	})
}

func TestEveryHitOfAHotProbeIsCounted(t *testing.T) {
	project := debugtest.Fixture(t, "compiled")
	answer := project.MCP().Call("trace", args{
		"command": "node", "args": []string{"hot.cjs", "dry"}, "probes": []args{{"function": "rate"}}, "max_rows": 2, "timeout_ms": 45000,
	})
	answer.Want("probes.0.hits", 100000).Want("probes.0.rows", [][]int{{1, 0, 0}, {100000, 99999, 199998}}).Want("probes.0.odd.0", 77778)
}

func TestAnExportThatItsModuleDoesNotUse(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("twice.mjs", "export function twice(n) {\n  n *= 2; // @twice\n  return n; // @placement\n}\n")
	project.Write("main.mjs", "import { twice } from './twice.mjs';\ntwice(4);\n")
	wantSameRows(t, project, "node main.mjs", true, project.At("twice.mjs", "placement"), project.At("twice.mjs", "twice")).Want("probes.0.hits", 1)
}

func TestOneTraceUsesBothPlacements(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("roomy.cjs", "exports.twice = function (n) {\n  return n * 2;\n};\n")
	project.Write("tight.cjs", "with ({}) exports.half = (n) => { if (!n) throw new Error('zero'); return n / 2 };\n")
	project.Write("main.cjs", "globalThis.all = { ...require('./roomy.cjs'), ...require('./tight.cjs') };\nall.twice(1);\nall.half(2);\ntry { all.half(0) } catch {}\n")
	// Neither probe sees the calls that the other's filter makes.
	trace(project.MCP(), "node main.cjs", args{"function": "twice", "when": "all.half(8)"}, args{"function": "half", "when": "all.twice(8)"}).
		Want("probes.0.rows", [][]int{{1, 1, 2}}).Want("probes.1.rows", [][]any{{1, 2, 1, nil}, {2, 0, nil, "Error: zero"}})
}

func TestACompiledProbeSeesWhatV8Hides(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.cjs", "let next = 5;\nfunction first(list) {\n  for (const item of list) {\n    return item + next++;\n  }\n}\nfirst([1]);\n")
	trace(project.MCP(), "node main.cjs", args{"function": "first"}).Want("probes.0.rows.0.2", 6).WantAbsent("probes.0.message")
}
