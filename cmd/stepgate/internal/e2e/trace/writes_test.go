package trace_test

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// watch traces a live program, and returns once the probe is armed. finish gives the probe's
// report: after maxHits hits, or with 0 at once.
func watch(t *testing.T, agent *debugtest.Agent, program *debugtest.Process, probe args, maxHits int) (finish func() debugtest.JSON) {
	t.Helper()
	armed, done := make(chan struct{}), make(chan struct{})
	trigger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		close(armed)
		select {
		case <-done:
		case <-request.Context().Done():
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(trigger.Close)
	tracing := agent.Go("trace", args{
		"pid": program.PID, "probes": []args{probe}, "trigger": args{"http": args{"url": trigger.URL}},
		"max_hits": cmp.Or(maxHits, math.MaxInt32), "timeout_ms": patientMS, "settle_ms": 0,
	})
	select {
	case <-armed:
	case <-time.After(debugtest.Patience):
		t.Fatalf("the trace never armed: %s", tracing.Answer().Text)
	}
	return func() debugtest.JSON {
		if maxHits == 0 {
			close(done)
		}
		return tracing.Answer().Get("probes.0")
	}
}

// ask gives a program a line of input, and waits until it has dealt with it.
func ask(program *debugtest.Process, line string) {
	fmt.Fprintln(program.Stdin, line)
	program.WaitOutput("end of " + line)
}

// isUnwatched asks operations.cjs whether its built-ins are as they were.
func isUnwatched(program *debugtest.Process) bool {
	question := fmt.Sprint("unwatched ", time.Now().UnixNano())
	fmt.Fprintln(program.Stdin, question)
	return program.WaitOutput(question+`: (\w+)\n`) == "true"
}

func wantSameLines(t *testing.T, alone, watched string) {
	t.Helper()
	want, got := strings.Split(alone, "\n"), strings.Split(watched, "\n")
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			t.Fatalf("line %d differs, after\n%s\nalone:   %s\nwatched: %s", i+1, strings.Join(want[max(i-7, 0):i], "\n"), want[i], got[i])
		}
	}
	if len(want) != len(got) {
		t.Fatalf("%d lines alone, and %d when watched", len(want), len(got))
	}
}

func TestWatchedObjectsBehaveAsWithoutUs(t *testing.T) {
	probe := args{"writes": "subjects", "file": "operations.cjs", "deep": true}
	debugtest.EachNode(t, "watched", func(t *testing.T, project *debugtest.Project) {
		run := func(passes func(program *debugtest.Process)) string {
			program := project.StartNode("operations.cjs", cmp.Or(os.Getenv("STEPGATE_TEST_SEED"), "1"), "80")
			program.WaitOutput("ready")
			passes(program)
			program.Stdin.Close()
			program.WantExit(0)
			return program.Stdout()
		}
		alone := run(func(program *debugtest.Process) {
			ask(program, "first")
			ask(program, "second")
		})
		wantSameLines(t, alone, run(func(program *debugtest.Process) {
			finish := watch(t, project.MCP(), program, probe, 0)
			ask(program, "first")
			if report := finish(); report.Int("hits") < 50 {
				t.Errorf("few writes were seen: %s", report.Text)
			}
			ask(program, "second")
		}))
		wantSameLines(t, alone, run(func(program *debugtest.Process) {
			agent := project.MCP()
			watch(t, agent, program, probe, 0)
			ask(program, "first")
			agent.Signal(os.Kill)
			debugtest.Eventually(t, "the watch is undone", func() bool { return isUnwatched(program) })
			ask(program, "second")
		}))
	})
}

func TestAnObjectIsFixedOrCopiedAsItsModuleLoads(t *testing.T) {
	debugtest.EachNode(t, "watched", func(_ *testing.T, project *debugtest.Project) {
		alone := project.Run("node", "startup.cjs")
		project.MCP().Call("trace", running("startup.cjs", args{"writes": "config", "deep": true})).
			Want("exit_code", 0).Want("output", strings.TrimSpace(alone)).Get("probes.0").Want("hits", 4).
			Want("rows.0", []any{1, "config.redefined.n", 1, 5, []string{project.Place("startup.cjs", "define")}}).
			Want("rows.1", []any{2, "config.redefined.n", 5, 6, []string{project.Place("startup.cjs", "assign")}}).
			Want("rows.2", []any{3, "config.proxied.n", 1, 7, []string{project.Place("startup.cjs", "proxy")}}).
			Want("rows.3", []any{4, "config.proxied.n", 7, 8, []string{project.Place("startup.cjs", "reflect")}}).
			Want("unseen", raw(`[{"path":"config.sealed.n","change":"changed","old":1,"new":2}]`)).WantContains("message", "config.sealed.n (since it was sealed")
	})
}

func TestTwoTracesSeeEachWrite(t *testing.T) {
	debugtest.EachNode(t, "watched", func(t *testing.T, project *debugtest.Project) {
		program := project.StartNode("--allow-natives-syntax", "counter.cjs")
		program.WaitOutput("ready")
		ask(program, "look before")
		row := func(hit, old int) []any {
			return []any{hit, "state.count", old, old + 1, []string{project.Place("counter.cjs", "count")}}
		}
		one := project.MCP()
		for i, other := range []*debugtest.Agent{one, project.MCP()} {
			finishFirst := watch(t, one, program, args{"writes": "state", "deep": true}, 1)
			finishSecond := watch(t, other, program, args{"writes": "state.count"}, 2)
			ask(program, fmt.Sprint("count both ", i))
			finishFirst().Want("rows", []any{row(1, 2*i)})
			ask(program, fmt.Sprint("count second ", i))
			finishSecond().Want("rows", []any{row(1, 2*i), row(2, 2*i+1)})
		}
		ask(program, "look after")
		if before, after := program.WaitOutput(`look before: (.*)\n`), program.WaitOutput(`look after: (.*)\n`); before != after {
			t.Errorf("before: %s\nafter:  %s", before, after)
		}
	})
}

func TestWatchedObjectsAreFastAgainOrTheAnswerSaysSo(t *testing.T) {
	debugtest.EachNode(t, "watched", func(t *testing.T, project *debugtest.Project) {
		program, agent := project.StartNode("--allow-natives-syntax", "counter.cjs"), project.MCP()
		program.WaitOutput("ready")
		if message := watch(t, agent, program, args{"writes": "state", "deep": true}, 0)().Want("verified", true).Str("message"); strings.Contains(message, "slower") {
			t.Errorf("the answer says %q", message)
		}
		ask(program, "look")
		program.WaitOutput(`"fastFields":true,"hashedElements":false`)
		watch(t, agent, program, args{"writes": "points", "deep": true}, 0)().WantContains("message", "9 of the watched objects several times slower")
	})
}
