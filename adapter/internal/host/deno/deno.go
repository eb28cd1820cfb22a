// Package deno is the host of Deno: it finds the processes that a launch starts, or attaches to one,
// and hands each program and its workers to a session. It needs no permission of the program's.
package deno

import (
	"context"
	"fmt"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/listed"
	"stepgate/adapter/protocol"
)

// Runtime says what Deno can do.
var Runtime = ability.Runtime{
	Name: "Deno",
	Lacks: map[ability.Ability]string{
		ability.ExplainWaiting: "",
		ability.ListRequests:   "",
	},
	Partly: map[ability.Ability]string{
		ability.AttachByPID:    "not on Windows",
		ability.StopEvaluation: "unless it may pause",
		ability.Record:         "not under `deno serve`",
		ability.CompileProbes:  "into ES modules",
	},
}

func traits(launched bool) engine.Traits {
	return engine.Traits{
		Traits:  scripts.Traits{Internal: []string{"ext:", "[ext:", "node:"}, LocalFiles: true, OtherDisk: !launched, CommonJS: true, MapsOwnStacks: true},
		Runtime: Runtime, EvaluatesWhileHeld: true, LoaderCatchesThrows: true, ParsesBeforeStart: true, UnmarkedEchoes: true, MapsCallSites: true,
		Reporters: []string{"ext:deno_node/internal/timers.mjs", "ext:deno_web/02_timers.js", "ext:deno_web/02_event.js"},
		NoTarget:  "Deno runs no program right now; try again when it has started the next",
	}
}

// Attach connects to a running Deno process: the one with that pid, whose inspector it opens
// if need be, or for 0 the one at endpoint.
func Attach(ctx context.Context, options engine.Options, pid int, endpoint launch.Endpoint) (attached *listed.Attached, err error) {
	connect := func(endpoint launch.Endpoint) (err error) {
		attached, err = listed.Attach(ctx, options, endpoint, listed.Runtime{
			Kind: protocol.KindNode, Traits: traits(false),
			Adopt: func(s *engine.Session, conn *cdp.Conn, at launch.Endpoint) *engine.Target {
				p := &program{session: s, options: options}
				return p.adopt(conn, at, "process", true)
			},
		})
		return err
	}
	if pid == 0 {
		err = connect(endpoint)
		return attached, err
	}
	if err = launch.OpenByPID(ctx, pid, connect); err == nil && launch.OpenedIn(attached.Endpoint()) == pid {
		attached.Left = fmt.Sprintf("the inspector that stepgate opened stays open on port %d until the program ends, since Deno cannot close it", attached.Endpoint().Port)
	}
	return attached, err
}
