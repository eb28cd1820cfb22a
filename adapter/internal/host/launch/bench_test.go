//go:build unix

package launch_test

import (
	"bufio"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/launch"
)

func runToPause(b *testing.B, url string) {
	b.Helper()
	conn := must(cdp.Dial(b.Context(), url))(b)
	defer conn.Close()
	paused := make(chan struct{}, 1)
	conn.Root().Listen(func(event cdp.Event) {
		switch event.Method {
		case "NodeRuntime.waitingForDebugger":
			conn.Root().Send("Runtime.runIfWaitingForDebugger", nil)
		case "Debugger.paused":
			paused <- struct{}{}
		}
	})
	conn.Root().Send("Debugger.enable", nil)
	conn.Root().Send("NodeRuntime.enable", nil)
	receive(b, paused, "the pause")
}

// BenchmarkLaunchToFirstStop compares StartNode with node --inspect-brk, in turns, by their medians.
func BenchmarkLaunchToFirstStop(b *testing.B) {
	dir := project(b, map[string]string{"main.js": "debugger; setInterval(() => {}, 1000)"})
	var bare, ours []time.Duration
	for b.Loop() {
		began := time.Now()
		cmd := exec.CommandContext(b.Context(), "node", "--inspect-brk=0", "main.js")
		cmd.Dir = dir
		stderr := must(cmd.StderrPipe())(b)
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		words := strings.Fields(must(bufio.NewReader(stderr).ReadString('\n'))(b))
		runToPause(b, words[len(words)-1])
		bare = append(bare, time.Since(began))
		_ = cmd.Process.Kill()
		_ = cmd.Wait()

		began = time.Now()
		program := must(launch.StartNode(b.Context(), launch.NodeSpec{Dir: dir, Args: []string{"main.js"}, MarkConsole: true}))(b)
		runToPause(b, receive(b, program.Inspectors(), "the inspector").URL)
		ours = append(ours, time.Since(began))
		program.Stop(b.Context())
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(bare), "bare-ms")
	b.ReportMetric(median(ours), "launch-ms")
	b.ReportMetric(median(ours)/median(bare), "x-bare")
}
