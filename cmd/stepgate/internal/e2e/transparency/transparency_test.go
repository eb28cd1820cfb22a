// Package transparency_test runs the same programs alone and under stepgate, and
// wants the same output and exit code.
package transparency_test

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// probeKinds returns the arguments of stepgate trace for each kind of probe. All are on work.cjs.
func probeKinds(project *debugtest.Project) map[string][]string {
	return map[string][]string{
		"line":                {project.Place("work.cjs", "store")},
		"function":            {"work.cjs#add"},
		"function with lines": {"work.cjs#add", "--lines"},
		"exceptions":          {"--exceptions"},
		"uncaught exceptions": {"--exceptions=uncaught"},
		"writes":              {"--writes", "ledger", "--file", "work.cjs"},
	}
}

// outcome is all that a program's caller sees of it.
type outcome struct {
	Stdout, Stderr string
	ExitCode       int
}

func runAlone(project *debugtest.Project, nodeArgs ...string) outcome {
	program := project.Start("node", nodeArgs...)
	code := program.Wait()
	return outcome{program.Stdout(), program.Stderr(), code}
}

// tableHeading starts what stepgate prints after the program's output.
var tableHeading = regexp.MustCompile(`\n(?:work\.cjs[:#]\w+|exceptions.*|writes to \w+): (\w+) hits?\b`)

// runTraced also returns stepgate's own tables.
func runTraced(t *testing.T, project *debugtest.Project, probes []string, nodeArgs ...string) (traced outcome, tables string) {
	t.Helper()
	trace := project.Stepgate(slices.Concat([]string{"trace"}, probes, []string{"--", "node"}, nodeArgs)...)
	code := trace.Wait()
	stdout := trace.Stdout()
	at := tableHeading.FindStringIndex(stdout)
	if at == nil {
		t.Fatalf("stepgate printed no table:\n%s%s", stdout, trace.Stderr())
	}
	return outcome{stdout[:at[0]], trace.Stderr(), code}, stdout[at[0]:]
}

func wantSame(t *testing.T, alone, traced outcome) {
	t.Helper()
	if alone.ExitCode != traced.ExitCode {
		t.Errorf("the exit code is %d alone, and %d under stepgate", alone.ExitCode, traced.ExitCode)
	}
	wantSameLines(t, "stdout", alone.Stdout, traced.Stdout)
	wantSameLines(t, "stderr", alone.Stderr, traced.Stderr)
}

func wantSameLines(t *testing.T, stream, alone, traced string) {
	t.Helper()
	want, got := strings.SplitAfter(alone, "\n"), strings.SplitAfter(traced, "\n")
	for i := range max(len(want), len(got)) {
		if i >= len(want) || i >= len(got) || want[i] != got[i] {
			excerpt := func(lines []string) string { return strings.Join(lines[max(i-1, 0):min(i+3, len(lines))], "") }
			t.Errorf("%s differs at line %d. Alone:\n%s\nUnder stepgate:\n%s", stream, i+1, excerpt(want), excerpt(got))
			return
		}
	}
}

// wantHits makes sure that a run was the same in spite of its probes, and not for want of them.
func wantHits(t *testing.T, tables string, atLeast int) {
	t.Helper()
	for _, heading := range tableHeading.FindAllStringSubmatch(tables, -1) {
		if hits, _ := strconv.Atoi(heading[1]); hits < atLeast {
			t.Errorf("a probe has fewer than %d hits:%s", atLeast, tables)
		}
	}
}

func TestEachKindOfProbe(t *testing.T) {
	debugtest.EveryNode(t, "transparency", func(t *testing.T, project *debugtest.Project) {
		alone := runAlone(project, "ends.cjs", "throw")
		kinds := probeKinds(project)
		for _, kind := range slices.Sorted(maps.Keys(kinds)) {
			t.Run(kind, func(t *testing.T) {
				traced, tables := runTraced(t, project.For(t), kinds[kind], "ends.cjs", "throw")
				wantSame(t, alone, traced)
				wantHits(t, tables, 1)
			})
		}
	})
}

func TestArgumentForms(t *testing.T) {
	debugtest.EveryNode(t, "transparency", func(t *testing.T, project *debugtest.Project) {
		kinds := probeKinds(project)
		alone := runAlone(project, "forms.mjs")
		if alone.ExitCode != 0 {
			t.Fatalf("the program fails by itself: %+v", alone)
		}
		traced, tables := runTraced(t, project, slices.Concat(kinds["line"], kinds["function with lines"], kinds["exceptions"], kinds["writes"]), "forms.mjs")
		wantSame(t, alone, traced)
		wantHits(t, tables, 2)
	})
}

func TestOutputOfDebuggedChildren(t *testing.T) {
	debugtest.EveryNode(t, "transparency", func(t *testing.T, project *debugtest.Project) {
		traced, tables := runTraced(t, project, probeKinds(project)["line"], "--pending-deprecation", "children.cjs")
		wantSame(t, runAlone(project, "--pending-deprecation", "children.cjs"), traced)
		// The line runs twice in the parent, and in each of the six children that run ends.cjs.
		wantHits(t, tables, 14)
	})
}

func TestProgramOpensItsOwnInspector(t *testing.T) {
	debugtest.EveryNode(t, "transparency", func(t *testing.T, project *debugtest.Project) {
		alone := runAlone(project, "inspector.mjs")
		// An inspector's banners are dropped from stepgate's own output.
		alone.Stderr = regexp.MustCompile(`^Debugger listening.*\nFor help.*\n`).ReplaceAllString(alone.Stderr, "")
		traced, tables := runTraced(t, project, probeKinds(project)["line"], "inspector.mjs")
		wantSame(t, alone, traced)
		wantHits(t, tables, 2)
	})
}

func TestUnlimitedStackTraces(t *testing.T) {
	debugtest.EveryNode(t, "transparency", func(t *testing.T, project *debugtest.Project) {
		project.Write("main.cjs", `Error.stackTraceLimit = Infinity; require("./work.cjs")();
			new (require("node:worker_threads").Worker)("Error.stackTraceLimit = Infinity; new Error()", { eval: true });`)
		traced, tables := runTraced(t, project, probeKinds(project)["line"], "main.cjs")
		wantSame(t, runAlone(project, "main.cjs"), traced)
		wantHits(t, tables, 2)
	})
}

func TestPermissionModel(t *testing.T) {
	debugtest.EveryNode(t, "transparency", func(t *testing.T, project *debugtest.Project) {
		flags := []string{"--no-warnings", "--permission", "--allow-fs-read=" + project.Dir}
		if project.Node.Major < 22 {
			flags[1] = "--experimental-permission"
		}
		line := probeKinds(project)["line"]
		for _, command := range [][]string{slices.Concat(flags, []string{"ends.cjs", "exit"}), slices.Concat([]string{"restricted.cjs"}, flags)} {
			traced, tables := runTraced(t, project, line, command...)
			wantSame(t, runAlone(project, command...), traced)
			if !strings.Contains(tables, "--allow-inspector") {
				t.Errorf("the answer does not name the flag:%s", tables)
			}
			if strings.Contains(tables, "never") {
				t.Errorf("the answer claims to know what an undebugged process did:%s", tables)
			}
		}
		project.MCP().Fail("launch_node", args{"command": "node", "args": append(flags, "work.cjs")}, "launch_failed").WantContains("message", "--allow-inspector")

		if project.Node.Major >= 24 {
			command := slices.Concat(flags, []string{"--allow-inspector", "ends.cjs", "exit"})
			traced, tables := runTraced(t, project, line, command...)
			wantSame(t, runAlone(project, command...), traced)
			wantHits(t, tables, 2)
		}
	})
}
