package cdp

import (
	"net"
	"unsafe"

	"golang.org/x/sys/windows"
)

// setAckFrequency is SIO_TCP_SET_ACK_FREQUENCY of <mstcpip.h>.
const setAckFrequency = windows.IOC_IN | windows.IOC_VENDOR | 23

// acknowledgePromptly has each segment acknowledged at once. Node leaves Nagle's algorithm on,
// so whenever it sends two messages, the second waits for our ACK of the first.
func acknowledgePromptly(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		// Where this is refused, the connection works all the same, and is slower.
		_ = raw.Control(func(socket uintptr) {
			segments, returned := uint32(1), uint32(0)
			_ = windows.WSAIoctl(windows.Handle(socket), setAckFrequency, (*byte)(unsafe.Pointer(&segments)), uint32(unsafe.Sizeof(segments)), nil, 0, &returned, nil, 0)
		})
	}
	return conn
}
