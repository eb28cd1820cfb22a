package engine

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/protocol"
)

// adoptNode makes a target of a Node process or worker. atExit, if set, runs
// when its code has ended and it waits for us to disconnect.
func (s *Session) adoptNode(conn *cdp.Conn, info targetInfo, root bool, atExit func(*Target)) *Target {
	t := s.adopt(conn.Root(), info, root)
	if t == nil {
		conn.Root().Send("Runtime.runIfWaitingForDebugger", nil)
		return nil
	}
	t.CDP.Listen(func(event cdp.Event) {
		if event.Method == "NodeRuntime.waitingForDebugger" && !s.Launched {
			// A release that arrives before a starting process has begun to wait is lost.
			s.spawn(t.letRun)
		}
		if event.Method != "NodeRuntime.waitingForDisconnect" {
			return
		}
		s.spawn(func() {
			// Node does not end until we hang up.
			defer func() {
				ctx, cancel := context.WithTimeout(context.Background(), lastRepliesTimeout)
				defer cancel()
				conn.CloseWhenAnswered(ctx)
			}()
			// The last scripts may explain a breakpoint that never bound.
			t.reconcile()
			t.releaseProbes(t.ctx)
			t.tellLeaving()
			if atExit != nil {
				atExit(t)
			}
		})
	})
	if info.kind == TypeProcess {
		t.CDP.Send("NodeRuntime.enable", nil)
		t.CDP.Send("NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": true})
		t.adoptWorkers()
	}
	return t
}

var (
	//go:embed node.js
	nodeJS library
	//go:embed exit.js
	exitJS library
)

// library is a file of JavaScript functions that run in a Node debuggee.
type library string

// call runs one of the functions in a thread's main context, where it cannot pause.
func (c library) call(in cdp.Sender, function string, arguments ...any) *cdp.Reply {
	encoded, _ := json.Marshal(append([]any{}, arguments...))
	return in.Send("Runtime.evaluate", cdp.Params{
		"expression":    fmt.Sprintf("(()=>{%s\nreturn %s(%s)})()%s", c, function, encoded[1:len(encoded)-1], cdp.OwnScript),
		"returnByValue": true, "silent": true, "disableBreaks": true,
	})
}

func nodeResult(ctx context.Context, reply *cdp.Reply, value any) error {
	var result struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *runtime.ExceptionDetails
	}
	if err := reply.Wait(ctx, &result); err != nil {
		return err
	}
	if result.ExceptionDetails != nil {
		return errors.New("the program could not read it")
	}
	return json.Unmarshal(result.Result.Value, value)
}

// lastRepliesTimeout bounds the wait for the answers of a program that has ended, or is about to be.
const lastRepliesTimeout = time.Second

// fetchForNode reads a map through the program if it is a file, and else over HTTP.
func fetchForNode(ctx context.Context, from *Target, location string) ([]byte, error) {
	if !filepath.IsAbs(location) {
		if from.Session.options.Files.NoDisk {
			return nil, errors.New("a program on another host may not name a URL for us to fetch")
		}
		return fetchLoopback(ctx, location)
	}
	var text string
	err := nodeResult(ctx, nodeJS.call(from.CDP, "readText", cdp.Params{"path": location, "maxBytes": maxFileBytes}), &text)
	return []byte(text), err
}

// connectTimeout bounds the handshake with an inspector.
const connectTimeout = 10 * time.Second

func dial(ctx context.Context, url string) (*cdp.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := cdp.Dial(ctx, url)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeAttachFailed, "%v. Check that the program is still running, and that this is its inspector's current address", err)
	}
	return conn, nil
}
