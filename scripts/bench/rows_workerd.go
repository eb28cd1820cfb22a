package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// workerdRows compares a Worker under a launched wrangler with Node on the same function. Its first stop includes wrangler's own start.
func workerdRows(onNode *program) []row {
	call := checkout[strings.LastIndex(checkout, "checkout("):]
	p := single("worker", strings.TrimSuffix(checkout, call)+"export default { fetch() {\n"+call+"return new Response();\n} };\n")
	compare := func(name, title string, work func(*editor) (sample, error)) row {
		const base = "stepgate on Node"
		return row{name: name, rounds: 3, programs: []*program{p, onNode},
			contestants: []contestant{{ours, underWrangler(p, work)}, {base, underDebugger(ours, onNode, work, stopMarker)}},
			lines:       []line{{title: title, metric: elapsed, base: base, limit: 2}},
		}
	}
	return []row{
		compare("start-workerd", "start, launch wrangler and stop in a Worker", untilBreakpoint),
		compare("step-workerd", "one step, with stack, scopes and locals, on workerd", func(e *editor) (sample, error) {
			if err := e.awaitBreakpoint(); err != nil {
				return nil, err
			}
			return e.each(steps, func() error { return e.step(true) })
		}),
	}
}

// underWrangler makes one request as soon as wrangler takes it.
func underWrangler(p *program, work func(*editor) (sample, error)) turn {
	return func(ctx context.Context, b *bench) (sample, error) {
		node, err := nodeForWrangler(ctx)
		if err != nil {
			return nil, err
		}
		free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		_, port, _ := net.SplitHostPort(free.Addr().String())
		wrangler, err := filepath.Abs("testdata/node_modules/wrangler/wrangler-dist/cli.js")
		if err = errors.Join(err, free.Close()); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			_ = poll(ctx, func() bool { // It ends with the turn.
				request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1:"+port, nil)
				response, err := http.DefaultClient.Do(request)
				return err == nil && response.Body.Close() == nil
			})
		}()
		return launchUnder(ours, object{
			"type": "node", "request": "launch", "runtimeExecutable": node, "program": wrangler, "cwd": p.dir,
			"args": []string{"dev", "src/main.ts", "--compatibility-date", "2025-06-01", "--ip", "127.0.0.1", "--port", port, "--inspector-port", "0"},
			"env":  object{"CLOUDFLARE_CF_FETCH_ENABLED": "false", "WRANGLER_SEND_METRICS": "false", "WRANGLER_HIDE_BANNER": "true", "XDG_CONFIG_HOME": p.dir},
		}, p.breakpoints(stopMarker), work)(ctx, b)
	}
}

// nodeForWrangler looks on PATH, in STEPGATE_TEST_NODES, and among those that the tests have installed.
func nodeForWrangler(ctx context.Context) (string, error) {
	pattern, _ := filepath.Abs(".tools/node*/bin/node")
	installed, _ := filepath.Glob(pattern)
	for _, node := range slices.Concat([]string{"node"}, filepath.SplitList(os.Getenv("STEPGATE_TEST_NODES")), installed) {
		version, _ := output(ctx, "", node, "--version") // One that does not run has none.
		major := 0
		if _, err := fmt.Sscanf(version, "v%d.", &major); err == nil && major >= 22 {
			return node, nil
		}
	}
	return "", errors.New("wrangler needs Node 22.19: name one in STEPGATE_TEST_NODES")
}
