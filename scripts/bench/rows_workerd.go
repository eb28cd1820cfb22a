package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// workerdRows compares a Worker under a launched wrangler with Node on the same function.
// Its first stop includes wrangler's own start, so that is shown too: up to its first response, with no debugger.
func workerdRows(onNode *program) []row {
	const base, alone = "stepgate on Node", "wrangler alone"
	call := checkout[strings.LastIndex(checkout, "checkout("):]
	p := single("worker", strings.TrimSuffix(checkout, call)+"export default { fetch() {\n"+call+"return new Response();\n} };\n")
	compare := func(name, title string, work func(*editor) (sample, error)) row {
		return row{name: name, rounds: 3, programs: []*program{p, onNode},
			contestants: []contestant{{ours, underWrangler(p, work)}, {base, underDebugger(ours, onNode, work, stopMarker)}},
			lines:       []line{{title: title, metric: elapsed, base: base, limit: 2}},
		}
	}
	first := compare("start-workerd", "start, launch wrangler and stop in a Worker", untilBreakpoint)
	first.contestants = append(first.contestants, contestant{alone, wranglerAlone(p)})
	first.lines = append(first.lines, line{metric: elapsed, base: alone, limit: noTarget})
	return []row{
		first,
		compare("step-workerd", "one step, with stack, scopes and locals, on workerd", func(e *editor) (sample, error) {
			if err := e.awaitBreakpoint(); err != nil {
				return nil, err
			}
			return e.each(steps, func() error { return e.step(true) })
		}),
	}
}

// devServer is a wrangler dev that has yet to start.
type devServer struct {
	node, script, url string
	args              []string
	env               map[string]string
}

func newDevServer(ctx context.Context, p *program) (*devServer, error) {
	node, err := nodeForWrangler(ctx)
	if err != nil {
		return nil, err
	}
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	return &devServer{
		node: node, script: filepath.Join(packagesFolder(), "wrangler/wrangler-dist/cli.js"), url: "http://127.0.0.1:" + port,
		args: []string{"dev", "src/main.ts", "--compatibility-date", "2025-06-01", "--ip", "127.0.0.1", "--port", port, "--inspector-port", "0"},
		env:  map[string]string{"CLOUDFLARE_CF_FETCH_ENABLED": "false", "WRANGLER_SEND_METRICS": "false", "WRANGLER_HIDE_BANNER": "true", "XDG_CONFIG_HOME": p.dir},
	}, free.Close()
}

// request makes one request as soon as wrangler takes it. The port opens before the Worker is ready, so the polling delays nothing.
func (d *devServer) request(ctx context.Context) error {
	return poll(ctx, func() bool {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, d.url, nil)
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil
	})
}

func underWrangler(p *program, work func(*editor) (sample, error)) turn {
	return func(ctx context.Context, b *bench) (sample, error) {
		d, err := newDevServer(ctx, p)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() { _ = d.request(ctx) }() // It ends with the turn.
		config := object{"type": "node", "request": "launch", "runtimeExecutable": d.node, "program": d.script, "cwd": p.dir, "args": d.args, "env": d.env}
		return launchUnder(ours, config, p.breakpoints(stopMarker), work)(ctx, b)
	}
}

func wranglerAlone(p *program) turn {
	return func(ctx context.Context, _ *bench) (sample, error) {
		d, err := newDevServer(ctx, p)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		command := exec.CommandContext(ctx, d.node, append([]string{d.script}, d.args...)...)
		command.Dir, command.Env = p.dir, os.Environ()
		for name, value := range d.env {
			command.Env = append(command.Env, name+"="+value)
		}
		// A wrangler that is killed leaves its workerd processes behind.
		command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, settleTime
		started := time.Now()
		if err := command.Start(); err != nil {
			return nil, err
		}
		err = d.request(ctx)
		measured := (&process{pid: command.Process.Pid, started: started}).soFar()
		cancel()
		_ = command.Wait() // It was told to end.
		return measured, err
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
