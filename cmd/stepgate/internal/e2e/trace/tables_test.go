package trace_test

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// squeezed makes a table's padding one space.
func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestTables(t *testing.T) {
	project := debugtest.Fixture(t, "mysteries")

	calls := project.Stepgate("trace", "calls.ts#discount", "--lines", "--", "node", "dist/cjs/calls.js")
	calls.WantExit(0)
	wantText(t, squeezed(calls.Stdout()), "calls.ts#discount: 3 hits # price code return throw lines", `1 80 "HALF" 40 2 {"rate":0}`, `2 10 "FREE" Error: unknown code FREE`, "3 30 undefined 30")
	if strings.Contains(calls.Stdout(), "\x1b") {
		t.Errorf("colour in a pipe:\n%q", calls.Stdout())
	}

	crash := project.Stepgate("trace", "--exceptions=uncaught", "--", "node", "dist/cjs/report.js")
	crash.WantExit(1)
	wantText(t, squeezed(crash.Stdout()), "#1 RangeError: no rate for GBP", `"currency":"GBP"`)
	if project.Node.CapturesStacks() {
		wantText(t, squeezed(crash.Stdout()), "async convert "+project.Place("src/report.ts", "convert"))
	}

	// A line without a template gives its variables, and JSON has the output to itself.
	loop := project.Stepgate("trace", project.Place("src/ledger.ts", "add"), "--max-rows", "200", "--json", "--", "node", "dist/cjs/ledger.js")
	loop.WantExit(0)
	debugtest.ParseJSON(t, loop.Stdout()).Want("probes.0.omitted", 0).Want("probes.0.odd.3", "9527")
	wantText(t, loop.Stderr(), "total 9527")

	caught := project.Stepgate("trace", "--exceptions", "--json", "--", "node", "dist/cjs/calls.js")
	caught.WantExit(0)
	debugtest.ParseJSON(t, caught.Stdout()).Want("probes.0.hits", 2).Want("probes.0.rows.0.4.code", "FREE")
}

func TestInterruptingATraceStillPrintsItsTable(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send a process Ctrl-C")
	}
	project := debugtest.Fixture(t, "mysteries")
	live := serve(project, "dist/esm/")
	trace := project.Stepgate("trace", "--writes", "config", "--deep", "--pid", strconv.Itoa(live.PID))
	debugtest.Eventually(t, "the object is watched", func() bool { return debugtest.ParseJSON(t, get(t, live.url+"/self")).Bool("watched") })
	get(t, live.url+"/grow")
	trace.Signal(os.Interrupt)
	trace.WantExit(0)
	wantText(t, squeezed(trace.Stdout()), "1 config.db.pool.size 10 11 "+project.Place("src/server.ts", "grow"))
	live.wantUntouched(t, 11)
}
