package cdp_test

import (
	"bufio"
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
)

func dialNode(t *testing.T) (context.Context, *cdp.Conn) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	node := exec.CommandContext(ctx, "node", "--inspect=0", "-e", "setInterval(() => { debugger; }, 20)")
	stderr, _ := node.StderrPipe()
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cancel(); _ = node.Wait() })
	banner, _ := bufio.NewReader(stderr).ReadString('\n')
	conn, err := cdp.Dial(ctx, strings.TrimSpace(strings.TrimPrefix(banner, "Debugger listening on ")))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return ctx, conn
}

func TestNodeSurvivesAStepThatComesTooLate(t *testing.T) {
	ctx, conn := dialNode(t)
	paused, node := make(chan struct{}, 1), conn.Root()
	node.Listen(func(event cdp.Event) {
		if event.Method == "Debugger.paused" {
			paused <- struct{}{}
		}
	})
	node.Send("Debugger.enable", nil)
	select {
	case <-paused:
	case <-ctx.Done():
		t.Fatal("no pause")
	}
	// This keeps Node busy until both of the next calls have arrived.
	node.Send("Runtime.evaluate", cdp.Params{"expression": "for (const end = Date.now() + 200; Date.now() < end;);"})
	node.Send("Debugger.disable", nil)
	node.Send("Debugger.stepOver", nil)
	if err := node.Call(ctx, "Runtime.evaluate", cdp.Params{"expression": "1"}, nil); err != nil {
		t.Fatal(err)
	}
}

func TestNodeSurvivesBurstsOfCalls(t *testing.T) {
	ctx, conn := dialNode(t)
	for burst := range 10 {
		var replies []*cdp.Reply
		for i := range 4000 {
			replies = append(replies, conn.Root().Send("Runtime.releaseObjectGroup", cdp.Params{"objectGroup": strings.Repeat("g", i%300)}))
		}
		if err := cdp.WaitAll(ctx, replies...); err != nil {
			t.Fatalf("burst %d: %v", burst, err)
		}
	}
}
