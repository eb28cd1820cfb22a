package watch

import (
	"context"
	"time"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/node"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

// Launcher starts a program or a browser in a new session, and holds it. For a browser it returns no program.
type Launcher = func(context.Context, *session.Session, engine.Options) (*node.Launched, error)

// RecordLaunch is record for a program that the caller launches itself, as an editor's configuration says.
// The subject names its folder, and its command or its page. It lasts until the program ends, or end is closed.
func RecordLaunch(ctx context.Context, r *dispatch.Request, subject protocol.Subject, launch Launcher, end <-chan struct{}) (protocol.Recorded, error) {
	// A person is watching, and a page that has loaded is still theirs to click in.
	const longest, endRetry = 24 * time.Hour, 50 * time.Millisecond
	w := &watcher{launch: launch}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-end:
		case <-ctx.Done():
		}
		// The run may not be listening yet.
		for ; ctx.Err() == nil; time.Sleep(endRetry) {
			w.endAsked.Notify()
		}
	}()
	limit := int(longest.Milliseconds())
	return w.record(ctx, r, protocol.RecordArgs{Subject: subject, TimeoutMS: limit, SettleMS: &limit})
}
