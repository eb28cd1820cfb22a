// Package node is the host of Node.js: it launches a command or attaches to a process,
// hands each process and worker to a session, and leaves them as it found them.
package node

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
)

// Runtime says what Node can do.
var Runtime = ability.Runtime{Name: "Node"}

func traits(launched bool) engine.Traits {
	return engine.Traits{
		Traits: scripts.Traits{
			Internal: []string{"node:"}, Unannounced: unannounced, LocalFiles: true, OtherDisk: !launched, CommonJS: true, MapsOwnStacks: true,
		},
		Runtime: Runtime, EvaluatesWhileHeld: true, LoaderCatchesThrows: true, HasNodeHooks: true,
		NoTarget: "no Node process is running in this session right now; try again when one has started",
	}
}

// unannounced names the first few scripts, which Node makes before any context.
func unannounced(id string) string {
	if len(id) == 1 {
		return "node:internal/per_context"
	}
	return ""
}

var (
	//go:embed node.js
	nodeSource library
	//go:embed filter.js
	filterSource library
	//go:embed compilers.js
	compilersSource library
	//go:embed texts.js
	textsSource library
	nodeJS      = nodeSource + filterSource
	textsJS     = textsSource + compilersSource + filterSource
	//go:embed exit.js
	exitJS library
	//go:embed turn.js
	turnJS library
)

// library is a file of JavaScript functions that run in a Node debuggee.
type library string

// call runs one of the functions in a thread's main context, where it cannot pause.
func (c library) call(in cdp.Sender, function string, arguments ...any) *cdp.Reply {
	return in.Send("Runtime.evaluate", cdp.Params{"expression": c.code(function, arguments...), "returnByValue": true, "silent": true, "disableBreaks": true})
}

// code returns a script that calls one of the functions.
func (c library) code(function string, arguments ...any) string {
	encoded, _ := json.Marshal(append([]any{}, arguments...))
	return fmt.Sprintf("(()=>{%s\nreturn %s(%s)})()%s", c, function, encoded[1:len(encoded)-1], backend.OwnScript)
}

func resultOf(ctx context.Context, reply *cdp.Reply, value any) error {
	var result struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{}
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
