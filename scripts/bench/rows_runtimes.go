package main

import (
	"context"
	"fmt"
	"path/filepath"
)

// runtimeRows compares another runtime with Node, both under stepgate and on the same
// program. binary is the pattern of its executable in testdata/node_modules.
func runtimeRows(name, editorType, binary string, p *program) []row {
	const onNode = "stepgate on Node"
	stepping := func(e *editor) (sample, error) {
		if err := e.awaitBreakpoint(); err != nil {
			return nil, err
		}
		return e.each(steps, func() error { return e.step(true) })
	}
	compare := func(rowName, title string, work func(*editor) (sample, error)) row {
		onOther := func(ctx context.Context, b *bench) (sample, error) {
			pattern, _ := filepath.Abs(filepath.Join("testdata", "node_modules", binary))
			found, _ := filepath.Glob(pattern)
			if len(found) == 0 {
				return nil, fmt.Errorf("%s is not installed: run make packages", name)
			}
			config := object{"type": editorType, "request": "launch", "runtimeExecutable": found[0], "program": p.script(), "cwd": p.dir}
			return launchUnder(ours, config, p.breakpoints(stopMarker), work)(ctx, b)
		}
		return row{name: rowName + "-" + editorType, rounds: 7, programs: []*program{p},
			contestants: []contestant{{ours, onOther}, {onNode, underDebugger(ours, p, work, stopMarker)}},
			lines:       []line{{title: title + " on " + name, metric: elapsed, base: onNode, limit: 2}},
		}
	}
	return []row{compare("start", "start, launch and stop", untilBreakpoint), compare("step", "one step, with stack, scopes and locals,", stepping)}
}
