//go:build unix

package launch

import (
	"context"
	"fmt"
	"path/filepath"

	"stepgate/adapter/internal/watchdog"
	"stepgate/adapter/protocol"
)

// lastResort is what a shell can do alone: the note starts with the root's PID, and $2 is the launch's folder.
const lastResort = `[ -z "$note" ] || kill -s KILL -- "-${note% *}"
rm -rf -- "$2"`

// newTree returns the empty tree of the launch that owns dir, under a watchdog.
func newTree(dir string) (t *tree, err error) {
	t = unguardedTree(dir)
	if t.watchdog, err = watchdog.Start(watchdog.Job{Args: []string{watchdogFlag, dir}, Fallback: lastResort}); err != nil {
		return nil, protocol.Errorf(protocol.CodeLaunchFailed, "cannot start the process that cleans up after stepgate: %v. Check the limits on processes and open files.", err)
	}
	return t, nil
}

func (t *tree) close() { t.watchdog.Dismiss() }

// runWatchdog kills the launch that owns dir, and removes its files.
func runWatchdog(dir string) {
	if !scratchName().MatchString(filepath.Base(dir)) {
		return
	}
	t := unguardedTree(dir)
	var root processEntry
	if _, err := fmt.Sscan(watchdog.LastNote(), &root.pid, &root.started); err == nil && root.pid > 1 {
		t.setRoot(root)
	}
	t.end(context.Background(), 0)
	removeDir(dir)
}
