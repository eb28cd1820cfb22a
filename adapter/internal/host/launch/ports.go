package launch

import (
	"context"
	"slices"

	"stepgate/adapter/internal/host/launch/sockets"
)

// listener is a listening TCP socket.
type listener struct {
	// host is an address at which it can be reached.
	host     string
	port, fd int
	// loopback says that it is bound to nothing else.
	loopback bool
}

func listeners(ctx context.Context, pid int) (found []listener, err error) {
	all, err := sockets.Of(ctx, pid)
	for _, socket := range all {
		if address := socket.Local.Addr(); socket.Listens() {
			found = append(found, listener{host: reachableHost(address.String()), port: socket.Port(), fd: socket.FD, loopback: address.IsLoopback()})
		}
	}
	return found, err
}

// portUse says whether a process listens on a port, and how many are connected to it there.
func portUse(ctx context.Context, pid, port int) (listens bool, connections int, err error) {
	all, err := sockets.Of(ctx, pid)
	for _, socket := range all {
		switch {
		case socket.Port() != port:
		case socket.Listens():
			listens = true
		default:
			connections++
		}
	}
	return listens, connections, err
}

// Connections counts who is connected to a port of a process. known is false if the process
// is not seen to listen there, as when it is in a container or its sockets cannot be read.
func Connections(ctx context.Context, pid, port int) (count int, known bool) {
	listens, count, err := portUse(ctx, pid, port)
	return count, listens && err == nil
}

// portHolder finds who listens on a port. pid is zero if that process is hidden from us.
func portHolder(ctx context.Context, port int) (pid int, held bool, err error) {
	all, err := sockets.Of(ctx, 0)
	if at := slices.IndexFunc(all, func(s sockets.Socket) bool { return s.Listens() && s.Port() == port }); at >= 0 {
		return all[at].PID, true, nil
	}
	return 0, false, err
}
