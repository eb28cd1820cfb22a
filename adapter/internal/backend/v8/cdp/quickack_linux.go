package cdp

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// acknowledgePromptly turns delayed ACKs off. Node leaves Nagle's algorithm on,
// so whenever it sends two messages, the second waits about 44 ms for our ACK of the first.
func acknowledgePromptly(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	return &quickAckConn{Conn: conn, raw: raw}
}

type quickAckConn struct {
	net.Conn
	raw syscall.RawConn
}

// Read sets TCP_QUICKACK each time, because the kernel clears it again by itself.
func (c *quickAckConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	_ = c.raw.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1)
	})
	return n, err
}
