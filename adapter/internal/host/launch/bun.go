package launch

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"stepgate/adapter/protocol"
)

// RunsBun reports whether a process is Bun, which SIGUSR1 would end.
func RunsBun(ctx context.Context, pid int) bool {
	executable, _ := processOf(pid).ExeWithContext(ctx)
	// In its npm package the name ends in .exe on every platform.
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(executable), " (deleted)"), ".exe")
	return name == "bun" || name == "bunx" || name == "bun-profile"
}

// describePorts names no inspector's port, for a runtime whose own port cannot be attached to.
func describePorts(ctx context.Context, pid int, runtime string) protocol.Process {
	p := protocol.Process{PID: pid, Runtime: runtime, Command: commandOf(ctx, pid), Cwd: ProcessDir(pid), Ports: []int{}}
	all, err := listeners(ctx, pid)
	if err != nil {
		p.PortsError = err.Error()
	}
	for _, socket := range all {
		p.Ports = append(p.Ports, socket.port)
	}
	slices.Sort(p.Ports)
	p.Ports = slices.Compact(p.Ports)
	return p
}
