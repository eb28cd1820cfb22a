package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"stepgate/adapter/protocol"
)

// liveServer is an Express server in which each request passes every kind of probe. Its argument is the path of Express.
const liveServer = `
const stats = { served: 0 };
function price(count: number): number {
  const total = count * 3;
  return total; // @log
}
async function load(id: number) {
  await null;
  return { id, price: price(id) };
}
function check(id: number): boolean {
  try {
    throw new Error("no coupon for " + id);
  } catch {
    return false;
  }
}
function refund() {
  return stats;
}
const app = require(process.argv[2])();
app.get("/", async (_: unknown, response: any) => {
  check(++stats.served);
  response.json(await load(stats.served));
});
app.get("/refund", refund);
const server = app.listen(0, "127.0.0.1", () => console.log("port: " + server.address().port));
`

const (
	// throughput is the requests a second during a trace, over those before and after it.
	throughput metric = "throughput"
	// requestCost is the same ratio for the server's processor time per request.
	requestCost metric = "request-cpu"
	hitsSeen    metric = "hits"
)

const (
	liveConnections = 8
	// liveWarmUp lets V8 optimise the server. It runs alone for liveAlone on each side of the trace.
	liveWarmUp, liveAlone = 3 * time.Second, 2 * time.Second
	// liveTrace is a trace's default length.
	liveTrace = 10 * time.Second
)

var portLine = regexp.MustCompile(`port: (\d+)`)

func liveRows() (rows []row) {
	p := single("live", liveServer)
	p.format = commonJS
	above, _, _ := strings.Cut(liveServer, logMarker)
	place := fmt.Sprint("main.ts:", strings.Count(above, "\n")+1)
	for _, kind := range []struct {
		name, title string
		probes      []string
	}{
		{"line", "a line probe", []string{place}},
		{"when", "the same, with a when that is always false", []string{place, "--when", "total < 0"}},
		{"function", "a function probe", []string{"main.ts#price"}},
		{"async", "one on an async function, with lines", []string{"main.ts#load", "--lines"}},
		{"unhit", "one on a function that is not called", []string{"main.ts#refund"}},
		{"exceptions", "an exceptions probe", []string{"--exceptions"}},
		{"writes", "a writes probe", []string{"--writes", "stats"}},
		{"all", "the four kinds together", []string{place, "main.ts#load", "--exceptions", "--writes", "stats"}},
	} {
		traced := func(ctx context.Context, b *bench) (sample, error) { return b.traceUnderLoad(ctx, p, kind.probes) }
		rows = append(rows, row{name: "live-" + kind.name, rounds: 3, programs: []*program{p}, contestants: []contestant{{ours, traced}}, lines: []line{
			{title: "throughput: " + kind.title, metric: throughput, limit: 0.7, atLeast: true},
			{title: "the server's processor time for a request", metric: requestCost, limit: noTarget},
		}})
	}
	return rows
}

// traceUnderLoad measures from the start of stepgate to its end, and so counts attaching, arming and leaving.
func (b *bench) traceUnderLoad(ctx context.Context, p *program, probes []string) (sample, error) {
	express, err := filepath.Abs("testdata/node_modules/express")
	if err != nil {
		return nil, err
	}
	node, err := start(ctx, "node", "--inspect-port=0", p.script(), express)
	if err != nil {
		return nil, err
	}
	defer node.stop()
	port, err := node.await(portLine)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var served atomic.Int64
	for range liveConnections {
		go func() { stop(request(ctx, "127.0.0.1:"+port, &served)) }()
	}
	type work struct{ requests, seconds, processor float64 }
	during := func(sum *work, do func()) {
		requests, began, used := served.Load(), time.Now(), usage(node.pid)[processor]
		do()
		sum.requests += float64(served.Load() - requests)
		sum.seconds += time.Since(began).Seconds()
		sum.processor += usage(node.pid)[processor] - used
	}
	var alone, traced work
	var answer []byte
	time.Sleep(liveWarmUp)
	during(&alone, func() { time.Sleep(liveAlone) })
	during(&traced, func() {
		command := exec.CommandContext(ctx, b.stepgate, append([]string{"trace", "--json", "--pid", strconv.Itoa(node.pid), "--for", liveTrace.String()}, probes...)...)
		command.Dir = p.dir
		answer, err = command.Output()
	})
	during(&alone, func() { time.Sleep(liveAlone) })
	var result protocol.Traced
	if err := errors.Join(context.Cause(ctx), err, json.Unmarshal(answer, &result)); err != nil {
		return nil, err
	}
	measured := sample{throughput: traced.requests / traced.seconds / (alone.requests / alone.seconds)}
	if alone.processor > 0 {
		measured[requestCost] = traced.processor / traced.requests / (alone.processor / alone.requests)
	}
	for _, report := range result.Probes {
		if !report.Verified {
			return nil, fmt.Errorf("a probe was not set: %s", report.Message)
		}
		measured[hitsSeen] += float64(report.Hits)
	}
	return measured, nil
}

// request sends one request after another until ctx ends. It does little, to leave the processors to the server.
func request(ctx context.Context, address string, served *atomic.Int64) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	answers := bufio.NewReader(conn)
	for ctx.Err() == nil {
		if _, err := io.WriteString(conn, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"); err != nil {
			return err
		}
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			return err
		}
		// Closing reads the rest of the body.
		if err := response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
			return errors.Join(fmt.Errorf("the server answered %s", response.Status), err)
		}
		served.Add(1)
	}
	return nil
}
