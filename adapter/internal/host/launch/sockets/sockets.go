// Package sockets reads the system's table of TCP sockets. gopsutil does that
// for Linux only: on Windows it hides a failure behind an empty table, and on
// macOS it needs lsof on PATH, which some clients take out of our environment.
package sockets

import (
	"context"
	"fmt"
	"net/netip"
)

// Socket is one that listens or is connected.
type Socket struct {
	// PID is 0 if the owner is hidden from us. FD is always 0 on Windows.
	PID, FD int
	// Remote is the zero value for a socket that listens.
	Local, Remote netip.AddrPort
}

// Listens tells a server's socket from a connection.
func (s Socket) Listens() bool { return !s.Remote.IsValid() }

// Port returns the local port.
func (s Socket) Port() int { return int(s.Local.Port()) }

// Of lists a process's sockets, or with a pid of 0 all that we can see. One that has ended has none.
func Of(ctx context.Context, pid int) ([]Socket, error) {
	found, err := read(ctx, pid)
	if err != nil {
		return nil, fmt.Errorf("cannot read the system's table of sockets: %w", err)
	}
	return found, nil
}
