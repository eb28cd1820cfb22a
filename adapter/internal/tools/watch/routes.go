// Package watch answers trace, record and profile, the tools that start or find programs,
// set off a trigger, and report on what ran.
package watch

import (
	"context"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

var maskOutput = dispatch.MaskURLs.And("output", policy.RedactText).And("detail", policy.RedactCommand)

var maskRecorded = maskOutput.And("calls", policy.RedactURLs).And("tree", policy.RedactURLs)

// watcher is what the traces and profiles of one client share.
type watcher struct {
	endAsked session.Signal
	// launch, if set, starts each subject in place of the stage.
	launch Launcher
}

// Routes lists the requests of one client.
func Routes() []dispatch.Route {
	w := &watcher{}
	return []dispatch.Route{
		dispatch.Tool(protocol.Trace, w.trace, maskOutput, dispatch.Shorten),
		dispatch.Tool(protocol.LiveTrace, w.liveTrace, maskOutput, dispatch.Shorten),
		dispatch.Tool(protocol.Profile, w.profile, maskOutput, dispatch.Shorten),
		dispatch.Tool(protocol.Record, w.record, maskRecorded, dispatch.Shorten),
		dispatch.Tool(protocol.EndTrace, w.end, dispatch.MaskURLs, dispatch.Shorten),
	}
}

func (w *watcher) end(context.Context, *dispatch.Request, protocol.None) (protocol.None, error) {
	w.endAsked.Notify()
	return protocol.None{}, nil
}
