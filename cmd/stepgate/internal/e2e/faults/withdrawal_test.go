//go:build unix

package faults_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-dap"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/debugtest"
)

// visitor is a stepgate and its client. Unlike dapclient, it waits for the
// response to a request that it has cancelled, which comes when all is undone.
type visitor struct {
	*debugtest.Process
	responses *bufio.Reader

	mu sync.Mutex
	// seq is that of the last message, and current that of the request under way.
	seq, current int
}

type response struct {
	Type       string
	RequestSeq int `json:"request_seq"`
	Success    bool
	Body       json.RawMessage
}

func newVisitor(project *debugtest.Project) *visitor {
	v := &visitor{Process: project.Stepgate("dap")}
	v.responses = bufio.NewReader(v.Conn())
	v.call("initialize", args{"adapterID": "stepgate"})
	return v
}

// send needs v.mu. It may fail, since stepgate may have been killed.
func (v *visitor) send(command string, arguments args) {
	v.seq++
	message, _ := json.Marshal(args{"seq": v.seq, "type": "request", "command": command, "arguments": arguments})
	_ = dap.WriteBaseMessage(v.Stdin, message)
}

// call returns no success if stepgate ends first.
func (v *visitor) call(command string, arguments args) response {
	v.mu.Lock()
	v.send(command, arguments)
	v.current = v.seq
	seq := v.seq
	v.mu.Unlock()
	for {
		var got response
		if message, err := dap.ReadBaseMessage(v.responses); err != nil || json.Unmarshal(message, &got) != nil {
			return response{}
		}
		if got.Type == "response" && got.RequestSeq == seq {
			return got
		}
	}
}

func (v *visitor) cancel() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.send("cancel", args{"requestId": v.current})
}

// visit is what a client does with the server, from attaching to leaving.
type visit struct {
	name  string
	calls []call
	// weight is its share of the rounds.
	weight int
	// takes is how long it has taken of late, when nothing disturbed it.
	takes time.Duration
}

func visits(project *debugtest.Project, pid int) []*visit {
	line := project.At("server.cjs", "price")
	trace := func(probe args) []call {
		return []call{{"trace", args{"pid": pid, "probes": []args{probe}, "max_hits": 3, "timeout_ms": 30_000}}}
	}
	profile := func(kind string) []call {
		return []call{{"profile", args{"pid": pid, "kind": kind, "duration_ms": 10}}}
	}
	attach, leave := call{"attach_node", args{"pid": pid}}, call{"close_session", args{}}
	return []*visit{
		{name: "logpoint", weight: 8, calls: []call{attach, {"set_breakpoint", line.With("log_message", "{cents}")}, leave}},
		{name: "pause", weight: 4, calls: []call{attach, {"set_breakpoint", line}, {"wait_for_pause", args{"timeout_ms": 30_000}}, leave}},
		{name: "line", weight: 8, calls: trace(line)},
		{name: "function", weight: 4, calls: trace(args{"file": "server.cjs", "function": "price"})},
		{name: "exceptions", weight: 3, calls: trace(args{"exceptions": "mine"})},
		{name: "writes", weight: 4, calls: trace(args{"file": "server.cjs", "writes": "totals"})},
		{name: "cpu", weight: 4, calls: profile("cpu")},
		{name: "coverage", weight: 3, calls: profile("coverage")},
		{name: "memory", weight: 1, calls: profile("memory")},
	}
}

// start makes a visit. Its result is the first response that was no success, if any.
func (v *visitor) start(plan *visit) <-chan *response {
	done := make(chan *response, 1)
	go func() {
		var failed *response
		for _, c := range plan.calls {
			if failed == nil || c.tool == "close_session" {
				if got := v.call(protocol.RequestPrefix+c.tool, c.args); !got.Success && failed == nil {
					failed = &got
				}
			}
		}
		done <- failed
	}()
	return done
}

// disturbance is the seeded part of the test.
type disturbance struct {
	*rand.Rand
	project *debugtest.Project
	server  *server
	visits  []*visit
	// regulars are the stepgates that outlast a round.
	regulars [2]*visitor
	// cutShort counts the visits that a blow reached before their end.
	cutShort int
}

func (d *disturbance) pick() *visit {
	var lots []*visit
	for _, v := range d.visits {
		for range v.weight {
			lots = append(lots, v)
		}
	}
	return lots[d.IntN(len(lots))]
}

// moment returns a time within a visit. Half of them are early, where the stages are shortest.
func (d *disturbance) moment(plan *visit) time.Duration {
	return time.Duration(d.Float64()*float64(plan.takes)) >> (d.IntN(2) * d.IntN(5))
}

func finish(t *testing.T, what string, done <-chan *response) *response {
	t.Helper()
	select {
	case failed := <-done:
		return failed
	case <-time.After(debugtest.Patience):
		t.Fatalf("stepgate does not answer in %s", what)
		return nil
	}
}

// undisturbed makes a visit that must succeed.
func (d *disturbance) undisturbed(t *testing.T, plan *visit) {
	began := time.Now()
	if failed := finish(t, "an undisturbed visit for "+plan.name, d.regulars[0].start(plan)); failed != nil {
		t.Fatalf("%s failed: %s", plan.name, failed.Body)
	}
	plan.takes = time.Since(began)
}

var blows = []string{"cancel", "cancel", "cancel", "cancel", "cancel", "cancel", "SIGKILL", "SIGKILL", "SIGINT", "hang-up"}

// play is one round: a visit gets a blow, and in one round of four another stepgate's visit overlaps it.
func (d *disturbance) play(t *testing.T, plan *visit, blow string) {
	victim, at := d.regulars[0], d.moment(plan)
	if blow != "cancel" {
		victim = newVisitor(d.project.For(t))
	}
	var other <-chan *response
	if d.IntN(4) == 0 {
		// V8 has one pause, one heap profiler and one coverage for all its debuggers, so those would spoil each other's answers.
		second := d.visits[d.IntN(2)*2]
		other = d.regulars[1].start(second)
		time.Sleep(d.moment(second))
	}
	done := victim.start(plan)
	time.Sleep(at)
	switch blow {
	case "cancel":
		victim.cancel()
	case "SIGKILL":
		_ = syscall.Kill(victim.PID, syscall.SIGKILL)
	case "SIGINT":
		_ = syscall.Kill(victim.PID, syscall.SIGINT)
	case "hang-up":
		victim.Stdin.Close()
	}
	if finish(t, "the visit that got the blow", done) != nil {
		d.cutShort++
	}
	if other != nil {
		if failed := finish(t, "the overlapping visit", other); failed != nil {
			t.Errorf("the other stepgate's visit failed: %s", failed.Body)
		}
	}
	if blow != "cancel" {
		victim.WantNothingLeft()
	}
}

const (
	// withdrawalRounds is multiplied by STEPGATE_TEST_ROUNDS.
	withdrawalRounds = 10
	// heapSlack is for the code that V8 has compiled meanwhile.
	heapSlack = 2 << 20
)

func TestServerIsAsFoundHoweverAVisitEnds(t *testing.T) {
	debugtest.EveryNode(t, "faults", func(t *testing.T, project *debugtest.Project) {
		regulars := [2]*visitor{newVisitor(project), newVisitor(project)}
		s := startLoadedServer(t, project)
		d := &disturbance{
			Rand:    rand.New(rand.NewPCG(uint64(setting(t, "STEPGATE_TEST_SEED")), uint64(project.Node.Major))),
			project: project, server: s, visits: visits(project, s.PID), regulars: regulars,
		}
		heap := s.heapBytes()
		d.regulars[0].call(protocol.AttachNode.Request(), args{"pid": s.PID})
		if len(s.changes()) < 2 {
			t.Fatal("the server does not notice a debugger, so this test can tell nothing")
		}
		d.regulars[0].call(protocol.CloseSession.Request(), args{})

		rounds := withdrawalRounds * setting(t, "STEPGATE_TEST_ROUNDS")
		for i := range rounds {
			plan, blow := d.pick(), blows[d.IntN(len(blows))]
			if plan.takes == 0 || i%50 == 49 {
				d.undisturbed(t, plan)
				s.wantAsFound(plan.name)
			}
			name := fmt.Sprint(i, "_", plan.name, "_", blow)
			passed := t.Run(name, func(t *testing.T) { d.play(t, plan, blow) })
			if s.wantAsFound(name); !passed {
				return
			}
		}
		grown := s.heapBytes() - heap
		if grown > heapSlack {
			t.Errorf("the server's heap has grown by %d bytes", grown)
		}
		t.Logf("%d rounds, of which %d were cut short; the heap grew by %d KB", rounds, d.cutShort, grown>>10)
	})
}
