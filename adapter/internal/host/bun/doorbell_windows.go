package bun

import (
	"context"
	"errors"
	"net"

	psnet "github.com/shirou/gopsutil/v4/net"
)

// openDoorbell also returns the listener's address as Bun wants it.
func openDoorbell(ctx context.Context, _ string) (net.Listener, string, error) {
	bell, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	return bell, "tcp://" + bell.Addr().String(), nil
}

// peerOf returns the process at the other end of a connection to the doorbell, which is listed until we close ours.
func peerOf(ctx context.Context, ring net.Conn) (int, error) {
	sockets, err := psnet.ConnectionsWithContext(ctx, "tcp4")
	for _, socket := range sockets {
		if int(socket.Laddr.Port) == ring.RemoteAddr().(*net.TCPAddr).Port && int(socket.Raddr.Port) == ring.LocalAddr().(*net.TCPAddr).Port {
			return int(socket.Pid), nil
		}
	}
	return 0, errors.Join(err, errors.New("the connection is not listed"))
}
