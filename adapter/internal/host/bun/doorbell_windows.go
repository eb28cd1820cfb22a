package bun

import (
	"context"
	"errors"
	"net"

	"stepgate/adapter/internal/host/launch/sockets"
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
	all, err := sockets.Of(ctx, 0)
	for _, socket := range all {
		if socket.Port() == ring.RemoteAddr().(*net.TCPAddr).Port && int(socket.Remote.Port()) == ring.LocalAddr().(*net.TCPAddr).Port {
			return socket.PID, nil
		}
	}
	return 0, errors.Join(err, errors.New("the connection is not listed"))
}
