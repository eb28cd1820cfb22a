package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"stepgate/adapter/protocol"
)

// The other contestants of the rows that trace a command from its start to its end.
const (
	untraced    = "alone"
	breakpoints = "breakpoints"
)

// halfSecond takes about that long for its five million calls.
const halfSecond = `
function weigh(id: number): number {
  let hash = id;
  for (let round = 0; round < 40; round++) hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d);
  return hash & 255; // @log
}
let sum = 0;
for (let id = 0; id < 5000000; id++) sum += weigh(id);
console.log(sum);
`

// job is a command that runs in a program's folder, and the arguments of stepgate trace for it.
type job struct {
	*program
	command, probes []string
	// wantsHits is false where the filter never holds.
	wantsHits bool
}

func traceRows(tested *program) (rows []row) {
	packages := packagesFolder()
	tsc := []string{"node", packages + "/typescript/lib/tsc.js", "--noEmit", "--lib", "es2022,dom", "--typeRoots", "none", "--skipLibCheck", "src/main.ts"}
	main := []string{"node", mainScript}
	line, function := []string{placeIn("main.ts", testedCode, logMarker)}, []string{"src/main.ts#total"}
	for _, runner := range testRunners() {
		rows = append(rows,
			traceRow("trace-"+runner.name, runner.title+", with a line probe", 1.5, job{tested, runner.command, line, true}),
			traceRow("trace-"+runner.name+"-calls", "the same with a function probe", 1.5, job{tested, runner.command, function, true}))
	}
	return append(rows,
		traceRow("trace-tsc", "the TypeScript compiler, with a function probe", 2, job{tested, tsc, []string{packages + "/typescript/lib/_tsc.js#createSourceFile"}, true}),
		traceRow("trace-cjs", "a line probe after 1,000 CommonJS modules", 2, job{modules(1000, commonJS), main, []string{"src/middle.ts:2"}, true}),
		traceRow("trace-when", "a false when on five million passes", 2,
			job{single("half-second", halfSecond), main, []string{placeIn("main.ts", halfSecond, logMarker), "--when", "id < 0"}, false}),
		keptHitRow(),
	)
}

// placeIn names the line of a source that has a marker.
func placeIn(file, text, marker string) string {
	above, _, _ := strings.Cut(text, marker)
	return fmt.Sprint("src/", file, ":", strings.Count(above, "\n")+1)
}

func traceRow(name, title string, limit float64, j job) row {
	return row{name: name, rounds: 5, programs: []*program{j.program},
		contestants: []contestant{{ours, j.traced(nil)}, {untraced, j.alone}},
		lines:       []line{{title: title, metric: elapsed, base: untraced, limit: limit}},
	}
}

var noCompiling = []string{"STEPGATE_NO_COMPILE=1"}

// keptHitRow goes by the program's own clock. Breakpoints get fewer passes, since they would be sampled.
func keptHitRow() row {
	timed := func(passes int, env []string) (*program, turn) {
		p := hotLoop(passes)
		j := job{p, []string{"node", mainScript}, []string{placeIn("main.ts", p.sources()["main.ts"], logMarker)}, true}
		return p, func(ctx context.Context, b *bench) (sample, error) {
			p.forgetTiming()
			if _, err := j.traced(env)(ctx, b); err != nil {
				return nil, err
			}
			return p.timing()
		}
	}
	many, compiled := timed(200_000, nil)
	few, halted := timed(2000, noCompiling)
	return row{name: "trace-hit", rounds: 5, programs: []*program{many, few},
		contestants: []contestant{{ours, compiled}, {breakpoints, halted}},
		lines: []line{
			{title: "a hit that is kept, with a number and a small object", metric: elapsed, limit: 5e-6},
			{metric: elapsed, base: breakpoints, limit: 1.0 / 20},
		},
	}
}

func (j job) alone(ctx context.Context, _ *bench) (sample, error) {
	measured, _, err := j.run(ctx, nil, j.command)
	return measured, err
}

// traced fails unless the probe was bound, and was hit if it should be.
func (j job) traced(env []string) turn {
	return func(ctx context.Context, b *bench) (sample, error) {
		words := append(append([]string{b.stepgate, "trace", "--json"}, j.probes...), "--")
		measured, answer, err := j.run(ctx, env, append(words, j.command...))
		var result protocol.Traced
		if err := errors.Join(err, json.Unmarshal(answer, &result)); err != nil {
			return nil, err
		}
		if report := result.Probes[0]; !report.Verified || j.wantsHits != (report.Hits > 0) {
			return nil, fmt.Errorf("the probe had %d hits: %s", report.Hits, report.Message)
		}
		return measured, nil
	}
}

func (j job) run(ctx context.Context, env, words []string) (_ sample, stdout []byte, err error) {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Env = j.dir, append(os.Environ(), env...)
	began := time.Now()
	if stdout, err = command.Output(); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", strings.Join(words, " "), err)
	}
	used := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return sample{elapsed: time.Since(began).Seconds(), processor: used.Seconds()}, stdout, nil
}
