package main

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	"stepgate/adapter/protocol"
	"stepgate/dapclient"
)

// markdown renders a page of the manual many times with micromark, which does nothing but compute.
const markdown = `import { readFileSync } from 'node:fs';
import { micromark } from 'micromark';
const text = readFileSync('../docs/architecture.md', 'utf8');
for (let i = 0; i < 4; i++) micromark(text);`

// orders makes twelve events in each of its turns.
const orders = `function price(order: { id: number }): number {
  const cents = order.id %% 1000;
  return cents; // @log
}
let total = 0;
for (let id = 0; id < %d; id++) total += price({ id });
console.log(total); // @stop
`

// slowestAnswer is the time of the slowest question about a recording.
const slowestAnswer metric = "question"

// aTenth is the contestant that records a tenth as much.
const aTenth = "a tenth"

func recordRows(tested *program) (rows []row) {
	for _, runner := range testRunners() {
		j := job{program: tested, command: runner.command}
		rows = append(rows, row{name: "record-" + runner.name, rounds: 5, programs: []*program{tested},
			contestants: []contestant{{ours, j.recorded(nil, nil)}, {untraced, j.alone}},
			lines:       []line{{title: runner.title + ", recorded", metric: elapsed, base: untraced, limit: 2}},
		})
	}
	parser := job{program: &program{dir: filepath.Dir(packagesFolder())}, command: []string{"node", "--input-type=module", "--eval", markdown}}
	large, small := ordersJob(10_000_000), ordersJob(1_000_000)
	return append(rows,
		row{name: "record-compute", rounds: 3,
			contestants: []contestant{{ours, parser.recorded([]string{"node_modules/micromark*"}, nil)}, {untraced, parser.alone}},
			lines:       []line{{title: "a Markdown parser, recorded", metric: elapsed, base: untraced, limit: 10}},
		},
		row{name: "record-large", rounds: 1, programs: []*program{large.program, small.program},
			contestants: []contestant{{ours, large.recorded(nil, questions())}, {aTenth, small.recorded(nil, questions())}},
			lines: []line{
				{title: "ten million events: the slowest question", metric: slowestAnswer, limit: 1},
				{title: "the same: peak memory", metric: memory, limit: 300e6},
				{title: "the same: recording", metric: elapsed, base: aTenth, limit: 10},
			},
		})
}

func ordersJob(events int) job {
	const eventsPerTurn = 12
	p := single(fmt.Sprint("orders-", events), fmt.Sprintf(orders, events/eventsPerTurn))
	return job{program: p, command: []string{"node", mainScript}}
}

func questions() []protocol.RecallArgs {
	lineOf := func(marker string) int {
		above, _, _ := strings.Cut(orders, marker)
		return strings.Count(above, "\n") + 1
	}
	inner := lineOf(logMarker)
	return []protocol.RecallArgs{
		{Ask: protocol.AskCalls},
		{Ask: protocol.AskCalls, Function: "price", When: "order.id === 77777"},
		{Ask: protocol.AskLine, File: "main.ts", Line: inner, When: "cents === 999"},
		{Ask: protocol.AskOrigin, File: "main.ts", Line: lineOf("@stop"), Name: "total"},
		{Ask: protocol.AskChanges, File: "main.ts", Line: inner, Name: "order"},
	}
}

// recorded times a new stepgate until it has summed the command up, and then the slowest of some questions.
func (j job) recorded(include []string, questions []protocol.RecallArgs) turn {
	return func(ctx context.Context, b *bench) (sample, error) {
		s, err := b.serve(ctx, ours)
		if err != nil {
			return nil, err
		}
		defer s.stop()
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.address)
		if err != nil {
			return nil, err
		}
		client := dapclient.New(conn, dapclient.Options{})
		defer client.Close()
		if _, err := client.Initialize(ctx, object{"adapterID": "bench"}); err != nil {
			return nil, err
		}
		summary, err := dapclient.Call(ctx, client, protocol.Record, protocol.RecordArgs{
			Subject: protocol.Subject{Command: j.command[0], Args: j.command[1:], Cwd: j.dir}, Include: include, TimeoutMS: int(turnTimeout.Milliseconds()),
		})
		if err != nil {
			return nil, err
		}
		if summary.Calls == 0 || summary.ExitCode == nil || *summary.ExitCode != 0 {
			return nil, fmt.Errorf("the recording has %d calls, and ended with %s: %s", summary.Calls, summary.Ended, summary.Output)
		}
		measured := sample{elapsed: time.Since(s.started).Seconds()}
		for _, question := range questions {
			asked := time.Now()
			if _, err := dapclient.Call(ctx, client, protocol.Recall, question); err != nil {
				return nil, err
			}
			measured[slowestAnswer] = max(measured[slowestAnswer], time.Since(asked).Seconds())
		}
		measured[memory] = usage(s.pid)[memory]
		return measured, nil
	}
}
