package engine

import (
	"time"

	"stepgate/adapter/internal/backend"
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
		t.Backend.ReleaseGroup(backend.ConsoleGroup)
	}
	console, ok := t.Host.(ConsoleHost)
	if !ok || t.Session.Launched || t.freeingLogs {
		return
	}
	t.freeingLogs = true
	t.Session.Spawn(func() {
		select {
		case <-time.After(loggedObjectLife):
		case <-t.ctx.Done():
			return
		}
		expands := t.Session.options.ExpandsLogs
		wanted := expands != nil && expands()
		ownsStore := !wanted && console.OwnsConsole(t.ctx)
		t.Session.mu.Lock()
		defer t.Session.mu.Unlock()
		t.freeingLogs = false
		if ownsStore {
			console.DiscardConsole()
		} else if !wanted {
			t.Backend.ReleaseGroup(backend.ConsoleGroup)
		}
	})
}
