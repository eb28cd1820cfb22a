package main

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
)

func rows() []row {
	small, esm, cjs := single("small", checkout), modules(1000, esModules), modules(1000, commonJS)
	tested := testedProgram()
	return slices.Concat([]row{
		startRow("start", "start, launch and stop in TypeScript", small, 1.0/3),
		startRow("start-esm", "the same after 1,000 ES modules", esm, 0.5),
		stopRow("start-cjs", "the same after 1,000 CommonJS modules", job{program: cjs, command: []string{"node", mainScript}}),
		// The peer would stop on another line of a file that jest transforms once more.
		stopRow("start-jest", "the same under jest", job{program: tested, command: append(testRunners()[0].command, "--transform={}")}),
		stepRow("step", small, false, line{title: "one step", metric: elapsed, base: floor, limit: 3}, line{metric: elapsed, base: peer, limit: noTarget}),
		stepRow("step-inspect", small, true,
			line{title: "one step, with stack, scopes and locals", metric: elapsed, base: peer, limit: 1.0 / 30}, line{metric: elapsed, base: floor, limit: noTarget}),
		logpointRow(),
		loadRow("load-esm", "1,000 ES modules", esm),
		loadRow("load-cjs", "1,000 CommonJS modules", cjs),
		attachedRow(),
	}, runtimeRows("Bun", "bun", "@oven/bun-*/bin/bun*", small), runtimeRows("Deno", "deno", "@deno/*/deno*", small), workerdRows(small),
		traceRows(tested), recordRows(tested), liveRows(), goRows(), growthRows(esm), boundsRows(small))
}

// untilBreakpoint measures from the debugger's start.
func untilBreakpoint(e *editor) (sample, error) {
	err := e.awaitBreakpoint()
	return e.soFar(), err
}

func startRow(name, title string, p *program, limit float64) row {
	return row{name: name, rounds: 7, programs: []*program{p},
		contestants: []contestant{
			{ours, underDebugger(ours, p, untilBreakpoint, stopMarker)},
			{peer, underDebugger(peer, p, untilBreakpoint, stopMarker)},
			{floor, underBare(p, stopMarker, "", func(c *bare) (sample, error) {
				_, err := c.event("Debugger.paused")
				return c.soFar(), err
			})},
		},
		lines: []line{
			{title: title, metric: elapsed, base: peer, limit: limit},
			{metric: elapsed, base: floor, limit: noTarget},
			{title: "the debugger's peak memory there", metric: memory, base: peer, limit: 1.0 / 3},
		},
	}
}

// stopRow sets a start up to a breakpoint against the whole of the command alone.
func stopRow(name, title string, j job) row {
	stopping := func(who string) turn {
		return func(ctx context.Context, b *bench) (sample, error) {
			config := j.launchConfig()
			if config["args"] = j.command[2:]; j.command[1] != mainScript {
				config["program"] = j.command[1]
			}
			return launchUnder(who, config, j.breakpoints(stopMarker), untilBreakpoint)(ctx, b)
		}
	}
	return row{name: name, rounds: 7, programs: []*program{j.program},
		contestants: []contestant{{ours, stopping(ours)}, {peer, stopping(peer)}, {untraced, j.alone}},
		lines:       []line{{title: title, metric: elapsed, base: peer, limit: 1.0 / 3}, {metric: elapsed, base: untraced, limit: 2}},
	}
}

// The peer takes fewer steps, since each is slow.
const steps, peerSteps = 200, 20

func stepRow(name string, p *program, inspect bool, lines ...line) row {
	stepping := func(count int) func(*editor) (sample, error) {
		return func(e *editor) (sample, error) {
			if err := e.awaitBreakpoint(); err != nil {
				return nil, err
			}
			return e.each(count, func() error { return e.step(inspect) })
		}
	}
	return row{name: name, rounds: 5, programs: []*program{p}, lines: lines, contestants: []contestant{
		{ours, underDebugger(ours, p, stepping(steps), stopMarker)},
		{peer, underDebugger(peer, p, stepping(peerSteps), stopMarker)},
		{floor, underBare(p, stopMarker, "", func(c *bare) (sample, error) {
			if _, err := c.event("Debugger.paused"); err != nil {
				return nil, err
			}
			return c.each(steps, func() error { return c.step(inspect) })
		})},
	}}
}

// timingUnderBare returns what a program says of itself when it has run to its end.
func timingUnderBare(p *program, marker, condition string) turn {
	return underBare(p, marker, condition, func(c *bare) (sample, error) {
		if _, err := c.event(exiting); err != nil {
			return nil, err
		}
		return p.timing()
	})
}

// timingAfter returns what a program says of itself once wait is over.
func timingAfter(p *program, wait func(*editor) error) func(*editor) (sample, error) {
	return func(e *editor) (sample, error) {
		if err := wait(e); err != nil {
			return nil, err
		}
		timing, err := p.timing()
		if own, known := usage(e.pid)[ownProcessor]; known && err == nil {
			timing[ownProcessor] = own
		}
		return timing, err
	}
}

func logpointRow() row {
	const hits, unmet = 2000, "a false condition"
	p := hotLoop(hits)
	logging := timingAfter(p, func(e *editor) error {
		if err := e.awaitEnd(); err != nil {
			return err
		}
		return e.awaitHits(hits)
	})
	return row{name: "logpoint", rounds: 7, programs: []*program{p},
		contestants: []contestant{
			{ours, underDebugger(ours, p, logging, logMarker)},
			{peer, underDebugger(peer, p, logging, logMarker)},
			{unmet, timingUnderBare(p, logMarker, "false")},
		},
		lines: []line{
			{title: "what a logpoint hit costs the program", metric: elapsed, base: peer, limit: 0.75},
			{metric: elapsed, base: unmet, limit: 2},
		},
	}
}

func loadRow(name, title string, p *program) row {
	const withBreakpoint = "stepgate with a breakpoint"
	return row{name: name, rounds: 9, programs: []*program{p},
		contestants: []contestant{
			{ours, underDebugger(ours, p, timingAfter(p, (*editor).awaitEnd))},
			{withBreakpoint, underDebugger(ours, p, timingAfter(p, (*editor).awaitBreakpoint), innerMarker)},
			{floor, timingUnderBare(p, "", "")},
		},
		lines: []line{
			{title: "a program's start with " + title, metric: elapsed, base: floor, limit: 1.2},
			{title: "the same with one breakpoint", metric: elapsed, subject: withBreakpoint, base: floor, limit: 3},
		},
	}
}

var (
	stateReady = regexp.MustCompile(`state: (ready)`)
	stateDone  = regexp.MustCompile(`state: (done)`)
)

func attachedRow() row {
	const alone = "no inspector"
	p := single("server", busyServer)
	timeWork := func(node *process) (sample, error) {
		if _, err := io.WriteString(node.input, "go\n"); err != nil {
			return nil, err
		}
		if _, err := node.await(stateDone); err != nil {
			return nil, err
		}
		return p.timing()
	}
	unwatched := func(ctx context.Context, _ *bench) (sample, error) {
		node, err := start(ctx, "node", p.script())
		if err != nil {
			return nil, err
		}
		defer node.stop()
		if _, err := node.await(stateReady); err != nil {
			return nil, err
		}
		return timeWork(node)
	}
	// inspected starts the program with its inspector open, and gives that address to attach.
	inspected := func(attach func(ctx context.Context, b *bench, node *process, url string) (sample, error)) turn {
		return func(ctx context.Context, b *bench) (sample, error) {
			node, err := start(ctx, "node", "--inspect=0", p.script())
			if err != nil {
				return nil, err
			}
			defer node.stop()
			url, err := node.await(inspectorBanner)
			if err == nil {
				_, err = node.await(stateReady)
			}
			if err != nil {
				return nil, err
			}
			return attach(ctx, b, node, url)
		}
	}
	barely := inspected(func(ctx context.Context, _ *bench, node *process, url string) (sample, error) {
		return connectBare(ctx, node, url, func(c *bare) (sample, error) {
			c.send("Debugger.enable", nil)
			if _, err := c.until(`{"id":1,"result"`); err != nil {
				return nil, err
			}
			return timeWork(node)
		})
	})
	attached := inspected(func(ctx context.Context, b *bench, node *process, url string) (sample, error) {
		s, err := b.serve(ctx, ours)
		if err != nil {
			return nil, fmt.Errorf("starting stepgate: %w", err)
		}
		defer s.stop()
		config := object{"type": "node", "websocketAddress": url, "cwd": p.dir}
		return s.debug(ctx, "attach", config, nil, func(*editor) (sample, error) { return timeWork(node) })
	})
	return row{name: "attached", rounds: 15, programs: []*program{p},
		contestants: []contestant{{ours, attached}, {alone, unwatched}, {floor, barely}},
		lines: []line{
			{title: "a busy program, attached with no breakpoint", metric: elapsed, base: alone, limit: 1.05},
			{metric: elapsed, base: floor, limit: noTarget},
		},
	}
}
