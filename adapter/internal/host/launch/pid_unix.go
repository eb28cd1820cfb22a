//go:build unix

package launch

import (
	"context"
	"os"
	"strings"
	"syscall"

	"stepgate/adapter/protocol"
)

const errRefused = syscall.ECONNREFUSED

// isOwn compares users itself, because the system lets root signal anybody.
func isOwn(ctx context.Context, pid int) bool {
	uids, err := processOf(pid).UidsWithContext(ctx)
	for _, uid := range uids {
		if int(uid) != os.Geteuid() {
			return false
		}
	}
	return err == nil && len(uids) > 0
}

func environmentOf(_ context.Context, pid int) environment {
	return strings.Split(string(rawEnvironment(pid)), "\x00")
}

// askToOpen sends SIGUSR1, but only to a process that handles it: it kills any other.
func askToOpen(ctx context.Context, pid int) error {
	starting, cancel := context.WithTimeout(ctx, handlerWait)
	defer cancel()
	if !poll(starting, func() bool { return catchesSignal(pid, syscall.SIGUSR1) }) {
		if !isAlive(pid) {
			return notOpened(ctx, pid)
		}
		return protocol.Errorf(protocol.CodeAttachFailed, "process %d does not handle SIGUSR1, which would kill it, and was left alone. Restart it with --inspect and attach by port.", pid)
	}
	if err := syscall.Kill(pid, syscall.SIGUSR1); err != nil {
		return protocol.Errorf(protocol.CodeAttachFailed, "cannot signal process %d: %v. Restart it with --inspect and attach by port.", pid, err)
	}
	return nil
}
