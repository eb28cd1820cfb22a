//go:build unix

package bun

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
)

// openDoorbell also returns the listener's address as Bun wants it.
func openDoorbell(ctx context.Context, dir string) (net.Listener, string, error) {
	path := filepath.Join(dir, "bun")
	bell, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err == nil {
		// A child that runs as another user would otherwise wait for ever. A ring only makes us look at who rang.
		_ = os.Chmod(path, 0o666)
	}
	return bell, "unix://" + path, err
}

// peerOf returns the process at the other end of a connection to the doorbell.
func peerOf(_ context.Context, ring net.Conn) (pid int, err error) {
	raw, err := ring.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { pid, err = peerPID(int(fd)) })
	return pid, errors.Join(controlErr, err)
}
