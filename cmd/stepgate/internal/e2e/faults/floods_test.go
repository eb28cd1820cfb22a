package faults_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
	"stepgate/cmd/stepgate/internal/debugtest"
)

func TestFloodsAreCountedWhileAnswersGoOn(t *testing.T) {
	// Five rounds make the floods of the benchmark, which take long under the race detector.
	scale := setting(t, "STEPGATE_TEST_ROUNDS")
	lines, passes := 20_000*scale, 10_000*scale
	lastLine := fmt.Sprint("line ", lines)
	project := debugtest.Fixture(t, "faults")
	agent := project.MCP()
	agent.Call("launch_node", args{"script": "flood.cjs", "args": []string{fmt.Sprint(lines), fmt.Sprint(passes)}, "timeout_ms": 45_000})
	agent.Call("set_breakpoint", project.At("flood.cjs", "pass").With("log_message", "pass {n}"))
	agent.Call("resume", nil)

	// Each answer has its own patience, and there must be progress between any two.
	for seen, cursor := 0, 0; seen < passes; {
		debugtest.Eventually(t, "more is logged", func() bool {
			time.Sleep(200 * time.Millisecond)
			latest := small(t, agent, "get_console_logs", nil).Int("cursor")
			more := latest > cursor
			cursor = max(cursor, latest)
			seen = small(t, agent, "get_logpoint_hits", nil).Int("total")
			return more || seen == passes
		})
	}
	small(t, agent, "get_logpoint_hits", nil).Want("dropped", passes-2000).Want("items.-1.message", fmt.Sprint("pass ", passes))
	small(t, agent, "get_console_logs", args{"search": "line"}).Want("dropped", lines-1000+passes-2000).Want("items.-1.text", lastLine)
	debugtest.Eventually(t, "the output is all there", func() bool { return agent.Output().Is("-1", lastLine) })
	small(t, agent, "get_node_output", nil).Want("dropped", lines-1000)
	logMemory(t, agent.Process)
}

func TestEditorThatStopsReadingHoldsNobodyUp(t *testing.T) {
	const lines = 10_000
	project := debugtest.Fixture(t, "faults")
	agent := project.MCP("--dap-port", "0")
	conn, err := net.Dial("tcp", agent.WaitOutput(`DAP listening on (\S+)\s`))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(3 * debugtest.Patience))
	frames := wire.NewReader(conn)
	send := func(command string, arguments args) {
		frame, _ := json.Marshal(args{"seq": 1, "type": "request", "command": command, "arguments": arguments})
		if err := wire.Write(conn, frame); err != nil {
			t.Fatal(err)
		}
	}
	next := func() string {
		frame, err := frames.Read()
		if err != nil {
			t.Fatal(err)
		}
		return string(frame)
	}
	send("initialize", args{"adapterID": "stepgate"})
	send("launch", args{"program": "flood.cjs", "args": []string{fmt.Sprint(lines), "0", "5000"}})
	for !strings.Contains(next(), `"event":"initialized"`) {
		continue
	}
	send("configurationDone", args{})

	debugtest.Eventually(t, "an agent sees the last line", func() bool {
		time.Sleep(200 * time.Millisecond)
		logs, _ := agent.Go("get_console_logs", args{"limit": 1}).Outcome()
		return strings.Contains(logs.Text, fmt.Sprint("line ", lines, "x"))
	})
	logMemory(t, agent.Process)

	notice := regexp.MustCompile(`stepgate dropped (\d+) output events`)
	got, dropped := 0, 0
	for got+dropped < lines {
		frame := next()
		if match := notice.FindStringSubmatch(frame); match != nil {
			count, _ := strconv.Atoi(match[1])
			dropped += count
		} else if strings.Contains(frame, `"output":"line `) {
			got++
		}
	}
	if dropped == 0 || got+dropped != lines {
		t.Errorf("the editor got %d lines and was told of %d dropped, want %d in all and some dropped", got, dropped, lines)
	}
}

func TestAgentThatStopsReadingIsNotReadEither(t *testing.T) {
	const calls = 20_000
	stepgate := exec.Command(debugtest.Binary(t))
	stepgate.Env = append(stepgate.Environ(), "STEPGATE_SESSIONS_DIR="+debugtest.NewProject(t).SessionsDir())
	in, toStepgate, _ := os.Pipe()
	fromStepgate, out, _ := os.Pipe()
	stepgate.Stdin, stepgate.Stdout = in, out
	if err := stepgate.Start(); err != nil {
		t.Fatal(err)
	}
	in.Close()
	out.Close()
	defer func() {
		fromStepgate.Close()
		toStepgate.Close()
		defer time.AfterFunc(debugtest.Patience, func() { _ = stepgate.Process.Kill() }).Stop()
		if _ = stepgate.Wait(); stepgate.ProcessState.String() == "signal: killed" {
			t.Error("stepgate outlived its client")
		}
	}()

	var script strings.Builder
	script.WriteString(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"deaf","version":"1"}}}` + "\n")
	for id := 1; id <= calls; id++ {
		fmt.Fprintf(&script, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q}}`+"\n", id, protocol.ListSessions.Name)
	}
	if toStepgate.SetWriteDeadline(time.Now().Add(2*time.Second)) != nil {
		debugtest.NeedUnix(t, "deadlines on pipes")
		t.Fatal("the pipe takes no deadline")
	}
	sent, err := io.WriteString(toStepgate, script.String())
	if err == nil {
		t.Fatal("stepgate took every call although none of its answers was read")
	}
	logMemory(t, &debugtest.Process{PID: stepgate.Process.Pid})

	_ = fromStepgate.SetReadDeadline(time.Now().Add(debugtest.Patience))
	answers := bufio.NewScanner(fromStepgate)
	for range strings.Count(script.String()[:sent], "\n") {
		if !answers.Scan() {
			t.Fatalf("a call was not answered: %v", answers.Err())
		}
	}
}

func TestGiantsInScope(t *testing.T) {
	project := debugtest.Fixture(t, "faults")
	agent := project.MCP()
	few := func(answer debugtest.JSON) debugtest.JSON {
		t.Helper()
		if len(answer.Text) > 8<<10 {
			t.Errorf("an answer has %d bytes: %.400s", len(answer.Text), answer.Text)
		}
		return answer
	}
	few(agent.Launch(args{"script": "giants.cjs", "args": []string{"shout"}}, project.At("giants.cjs", "held"))).
		WantContains("pause.locals.all", "Array(5000000)").WantContains("pause.locals.map", "1000000").WantContains("pause.locals.text", "xxx")
	scope := few(agent.Call("get_scope", nil))
	for _, name := range []string{"array", "map", "all"} {
		few(agent.Call("get_object_properties", args{"object_id": scope.Find("items", "name", name).Str("objectId")})).Get("items.0")
	}
	small(t, agent, "evaluate", args{"expression": "text"})
	small(t, agent, "evaluate", args{"expression": "all", "return_by_value": true})
	logMemory(t, agent.Process)

	agent.Call("resume", nil)
	agent.Call("wait_for_pause", args{"timeout_ms": 45_000})
	small(t, agent, "get_console_logs", nil).WantContains("items.-1.text", "xxx")
	logMemory(t, agent.Process)
	agent.Call("resume", nil)
	agent.WantEnd(0)
	agent.Output().Want("", []string{"held 106000000"})
}
