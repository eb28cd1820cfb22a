package engine

import (
	"context"
	"time"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/internal/launch"
)

// An object that a program logs or throws is kept alive twice over: under an id for each
// debugger, and among the last 1,000 messages, which V8 stores for debuggers still to come.
// Node stores none while its inspector is closed, and frees none when it closes.

const (
	// maxPinnedLogs is how many console calls' objects stay expandable.
	maxPinnedLogs = 1000
	// loggedObjectLife is how long they stay in a program that we attached to, if nobody can expand them.
	loggedObjectLife = 250 * time.Millisecond
)

// pinLogged notes that a console entry has objects. It needs Session.mu.
func (t *Target) pinLogged() {
	if t.pinnedLogs++; t.pinnedLogs%maxPinnedLogs == 0 {
		t.releaseLogged()
	}
	n, attached := t.Session.debuggee.(*attachedNode)
	if !attached || t.freeingLogs {
		return
	}
	t.freeingLogs = true
	t.Session.spawn(func() {
		select {
		case <-time.After(loggedObjectLife):
		case <-t.ctx.Done():
			return
		}
		expands := t.Session.options.ExpandsLogs
		wanted := expands != nil && expands()
		ownsStore := !wanted && n.attachment.ownsConsole(t.ctx)
		t.Session.mu.Lock()
		defer t.Session.mu.Unlock()
		t.freeingLogs = false
		if ownsStore {
			discardConsole(t.CDP)
		} else if !wanted {
			t.releaseLogged()
		}
	})
}

// releaseLogged frees our ids, and leaves those of other debuggers.
func (t *Target) releaseLogged() {
	t.CDP.Send("Runtime.releaseObjectGroup", cdp.Params{"objectGroup": "console"})
}

// discardConsole empties a thread's stored messages, and frees the ids of every debugger.
func discardConsole(thread cdp.Sender) { thread.Send("Runtime.discardConsoleEntries", nil) }

// ownsConsole reports whether the stored messages are there only because of us, and no other debugger shows them.
func (a *attachment) ownsConsole(ctx context.Context) bool {
	if a.PID == 0 || launch.OpenedIn(a.Endpoint) != a.PID {
		return false
	}
	count, known := launch.Connections(ctx, a.PID, a.Endpoint.Port)
	return known && count == 1
}
