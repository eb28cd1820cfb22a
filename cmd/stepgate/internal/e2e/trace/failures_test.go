package trace_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

func wantTheTwoFailuresFirst(t *testing.T, project *debugtest.Project, command string, arguments ...string) {
	t.Helper()
	answer := job(t, project, 1).Call("trace", args{"command": command, "args": arguments, "probes": []args{{"exceptions": "mine"}}, "timeout_ms": patientMS})
	answer.WantContains("output", "reads a price with its currency", "not a price", "sums a basket", "114", "115")
	report := answer.Get("probes.0").Want("hits", 31).Want("rows.0.0", 15).Want("rows.0.4.text", "12 EUR").Want("rows.1.0", 16).
		Want("rows.2.2", project.Place("prices.js", "find")).Want("rows.3.2", project.Place("prices.js", "parse"))
	report.Column("count").Want("", []int{1, 1, 1, 28})
	report.Column("outcome").WantContains("0", "failed the test ", "with its currency").WantContains("1", "sums a basket").Want("2", nil)
}

func TestJobWhichOf31ThrowsFailedTheTest(t *testing.T) {
	for runner, arguments := range map[string][]string{"jest": {}, "vitest": {"run"}, "mocha": {"mocha.js"}} {
		t.Run(runner, func(t *testing.T) { wantTheTwoFailuresFirst(t, debugtest.Fixture(t, "failing"), runner, arguments...) })
	}
	debugtest.EachNode(t, "failing", func(t *testing.T, project *debugtest.Project) {
		wantTheTwoFailuresFirst(t, project, "node", "--test", "node.js")
	})
	t.Run("in a terminal", func(t *testing.T) {
		traced := debugtest.Fixture(t, "failing").Stepgate("trace", "--exceptions", "--max-rows", "5", "--", "mocha", "mocha.js")
		traced.WantExit(2)
		wantText(t, squeezed(traced.Stdout()), "31 hits #15 TypeError: not a price count 1 outcome may have failed the run", "count 27")
	})
}

func TestWhatEndedTheProgramLeadsManyPlaces(t *testing.T) {
	project := debugtest.NewProject(t)
	var program strings.Builder
	for i := range 60 {
		fmt.Fprintf(&program, "try { throw new Error('caught %d'); } catch {}\n", i)
	}
	project.Write("crash.cjs", program.String()+"null.field;\n")
	project.Write("quit.cjs", program.String()+"try { null.field; } catch (error) { console.error(error); }\ntry { throw 1; } catch {}\nprocess.exit(3);\n")
	agent := project.MCP()
	for script, outcome := range map[string]string{"crash.cjs": "ended the program", "quit.cjs": "printed last"} {
		report := agent.Call("trace", running(script, args{"exceptions": "mine"})).Get("probes.0").
			Want("rows.0.0", 61).Want("rows.1.1", "Error: caught 0").WantContains("rows.0.3", "null.field").WantContains("message", "more such groups")
		report.Column("outcome").WantContains("0", outcome)
	}
}

func TestExceptionsInADependencysFile(t *testing.T) {
	project := debugtest.Fixture(t, "failing")
	project.Write("main.js", `require("qs").parse("a=%E0%A4%A"); try { throw 1; } catch {}`)
	project.MCP().Call("trace", running("main.js", args{"exceptions": "mine", "file": "qs/lib/utils.js"})).
		Want("probes.0.hits", 1).Get("probes.0.rows.0").WantContains("1", "URIError").WantContains("2", filepath.FromSlash("qs/lib/utils.js:")).Want("4.str", "%E0%A4%A")
}

func TestOutputIsThisCallsAlone(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("main.cjs", "console.log('long ago');\nsetInterval(() => {}, 1000);\n")
	live := project.StartNode("--inspect-port=0", "main.cjs")
	live.WaitOutput("long ago")
	agent := project.MCP()
	for _, word := range []string{"first", "second"} {
		agent.Call("trace", args{"pid": live.PID, "probes": []args{{"exceptions": "mine"}}, "trigger": args{"evaluate": fmt.Sprintf("console.log(%q)", word)}}).Want("output", word)
	}
}
