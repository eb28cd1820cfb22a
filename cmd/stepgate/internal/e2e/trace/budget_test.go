package trace_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// workshop is never idle if it has an argument, though it waits and so spares the
// processor. Every result follows from its call's arguments, so a row shows whether it was paired rightly.
const workshop = `const stats = { rounds: 0 };
const never = new Int32Array(new SharedArrayBuffer(4));
function double(n) {
  return n * 2; // @double
}
function depth(n, tag) {
  const below = n === 0 ? tag : depth(n - 1, tag);
  return below + 1;
}
async function later(n) {
  await new Promise(setImmediate);
  if (n % 2) await new Promise(setImmediate);
  return -n;
}
function refuse(n) {
  try { throw new Error("no " + n); } catch {}
}
function seldom(n) {
  return n; // @seldom
}
function work() {
  const n = ++stats.rounds;
  double(n); depth(2, n); later(n); refuse(n);
  Atomics.wait(never, 0, 0, 1);
  setImmediate(work);
}
const server = require("node:http").createServer((request, response) => {
  if (request.url === "/burst") for (let n = 0; n < 30; n++) double(n);
  if (request.url === "/seldom") seldom(7);
  if (request.url === "/refuse") return setImmediate(() => response.end(refuse(0)));
  response.end(String(stats.rounds));
}).listen(0, "127.0.0.1", () => {
  if (process.argv[2]) work();
  console.log("listening on " + server.address().port);
});
`

func startWorkshop(project *debugtest.Project, arguments ...string) server {
	project.Write("workshop.cjs", workshop)
	process := project.StartNode(append([]string{"--inspect-port=0", "workshop.cjs"}, arguments...)...)
	return server{process, "http://127.0.0.1:" + process.WaitOutput(`listening on (\d+)`)}
}

// manyRounds settles after more rounds of work than the budget of a busy program pays for.
const manyRounds = `new Promise(done => { let left = 400; (function next() { left-- ? setImmediate(next) : done() })() })`

func wantMissed(t *testing.T, report debugtest.JSON) {
	t.Helper()
	report.WantContains("message", report.Str("missed.how")+", to spare the program", "hits in that time were missed")
	if strings.Contains(report.Str("message"), "never ran") {
		t.Errorf("a probe that was off says %q", report.Str("message"))
	}
}

func TestAHotProbeOnABusyProgramSaysThatItMissedHits(t *testing.T) {
	project := debugtest.NewProject(t)
	project.Write("workshop.cjs", workshop)
	line := project.At("workshop.cjs", "double")
	for name, probe := range map[string]args{
		"line": line, "false when": line.With("when", "n < 0"), "function": {"function": "double"}, "false when of a function": {"function": "double", "when": "n < 0"},
		"exceptions": {"exceptions": "mine"}, "uncaught": {"exceptions": "uncaught"}, "writes": {"writes": "stats"},
	} {
		t.Run(name, func(t *testing.T) {
			project := project.For(t)
			live := startWorkshop(project, "busy")
			wantMissed(t, project.MCP().Call("trace", args{
				"pid": live.PID, "probes": []args{probe}, "trigger": args{"evaluate": manyRounds}, "settle_ms": 0, "timeout_ms": patientMS,
			}).Want("ended", "settled").Get("probes.0"))
		})
	}
}

func TestASampledProbeComesBack(t *testing.T) {
	project := debugtest.NewProject(t)
	live := startWorkshop(project, "busy")
	report := project.MCP().Call("trace", args{"pid": live.PID, "probes": []args{project.At("workshop.cjs", "double")}, "max_hits": 200, "timeout_ms": patientMS}).
		Want("ended", "max_hits").Get("probes.0").Want("hits", 200).Want("missed.how", "sampled")
	if rounds := report.Int("rows.19.1") - report.Int("rows.0.1"); rounds < 200 {
		t.Errorf("the 200 hits of a probe that rested came from %d rounds", rounds+1)
	}
}

func TestSampledCallsKeepTheirOwnResults(t *testing.T) {
	debugtest.EachNode(t, "cart", func(t *testing.T, project *debugtest.Project) {
		live := startWorkshop(project, "busy")
		answer := project.MCP().Call("trace", args{"pid": live.PID, "probes": []args{{"function": "depth"}, {"function": "later"}}, "max_rows": 200, "timeout_ms": 4000})
		for i, result := range []func(row debugtest.JSON) int{
			func(row debugtest.JSON) int { return row.Int("1") + row.Int("2") + 1 },
			func(row debugtest.JSON) int { return -row.Int("1") },
		} {
			report := answer.List("probes")[i]
			wantMissed(t, report)
			returned := strconv.Itoa(slices.IndexFunc(report.List("columns"), func(name debugtest.JSON) bool { return name.Is("", "return") }))
			for _, row := range report.List("rows") {
				if !row.Has(returned+".$missed") && !row.Has(returned+".$pending") {
					row.Want(returned, result(row))
				}
			}
		}
	})
}

func TestABusyProgramIsSparedAsyncStacks(t *testing.T) {
	project := debugtest.NewProject(t)
	for name, arguments := range map[string][]string{"idle": nil, "busy": {"busy"}} {
		live := startWorkshop(project, arguments...)
		report := project.MCP().Call("trace", args{"pid": live.PID, "probes": []args{{"exceptions": "mine"}}, "trigger": live.request("/refuse"), "timeout_ms": patientMS}).Get("probes.0")
		async := strings.Contains(report.Get("rows").Text, "async ")
		if said := strings.Contains(report.Text, "too busy for async stacks"); async == said || said != (name == "busy") {
			t.Errorf("in a program that is %s: %s", name, report.Text)
		}
	}
}

func TestAShortBurstInAnIdleProgramIsWhole(t *testing.T) {
	project := debugtest.NewProject(t)
	live := startWorkshop(project)
	project.MCP().Call("trace", args{"pid": live.PID, "probes": []args{{"function": "double"}}, "trigger": live.request("/burst"), "timeout_ms": patientMS}).
		Get("probes.0").WantAbsent("missed").Want("hits", 30).Want("rows.19", raw(`[30,29,58]`))
}

func TestAHotProbeLeavesAColdOneListening(t *testing.T) {
	project := debugtest.NewProject(t)
	live := startWorkshop(project, "busy")
	afterManyRounds := fmt.Sprintf(`%s.then(() => fetch(%q)).then(() => 1)`, manyRounds, live.url+"/seldom")
	answer := project.MCP().Call("trace", args{
		"pid": live.PID, "probes": []args{project.At("workshop.cjs", "double"), project.At("workshop.cjs", "seldom")},
		"trigger": args{"evaluate": afterManyRounds}, "settle_ms": 0, "timeout_ms": patientMS,
	})
	wantMissed(t, answer.Get("probes.0"))
	answer.Get("probes.1").WantAbsent("missed").Want("rows", raw(`[[1,7]]`))
}

func TestASlowConditionIsChargedForItsTime(t *testing.T) {
	project := debugtest.NewProject(t)
	live := startWorkshop(project)
	// Thirty hits are few, but these would take six seconds.
	slow := project.At("workshop.cjs", "double").With("when", "Atomics.wait(never, 0, 0, 200).no.such")
	wantMissed(t, project.MCP().Call("trace", args{"pid": live.PID, "probes": []args{slow}, "trigger": live.request("/burst"), "timeout_ms": patientMS}).Get("probes.0"))
}

func TestTheTerminalSaysThatHitsWereMissed(t *testing.T) {
	project := debugtest.NewProject(t)
	live := startWorkshop(project, "busy")
	trace := project.Stepgate("trace", project.Place("workshop.cjs", "double"), "--pid", strconv.Itoa(live.PID), "--evaluate", manyRounds)
	trace.WantExit(0)
	wantText(t, trace.Stdout()+trace.Stderr(), "hits seen (s", "hits in that time were missed")
}

func TestPrintedHitsKeepToTheBudgetToo(t *testing.T) {
	project := debugtest.NewProject(t)
	live := startWorkshop(project, "busy")
	// More hits than one burst pays for.
	trace := project.Stepgate("trace", project.Place("workshop.cjs", "double"), "n={n}", "--pid", strconv.Itoa(live.PID), "--max-hits", "200")
	trace.WantExit(0)
	wantText(t, trace.Stderr(), "sampled, to spare the program")
	if printed := strings.Count(trace.Stdout(), "n="); printed != 200 {
		t.Errorf("%d hits were printed, want 200", printed)
	}
}

func TestATraceEndsOnceItsOnlyWatchHasStopped(t *testing.T) {
	project := debugtest.NewProject(t)
	live := startWorkshop(project, "busy")
	project.MCP().Call("trace", args{"pid": live.PID, "probes": []args{{"writes": "stats"}}, "timeout_ms": patientMS}).
		Want("ended", "probes_off").Want("probes.0.missed.how", "stopped")
}
