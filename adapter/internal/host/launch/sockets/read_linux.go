package sockets

import (
	"context"
	"errors"
	"io/fs"
	"net/netip"
	"syscall"

	psnet "github.com/shirou/gopsutil/v4/net"
)

func read(ctx context.Context, pid int) (found []Socket, err error) {
	rows, err := psnet.ConnectionsPidWithoutUidsWithContext(ctx, "tcp", int32(pid))
	if pid != 0 && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH)) {
		return nil, nil
	}
	address := func(a psnet.Addr) netip.AddrPort {
		ip, _ := netip.ParseAddr(a.IP) // gopsutil has printed it from its bytes.
		return netip.AddrPortFrom(ip, uint16(a.Port))
	}
	for _, row := range rows {
		socket := Socket{PID: int(row.Pid), FD: int(row.Fd), Local: address(row.Laddr)}
		if row.Status == "ESTABLISHED" {
			socket.Remote = address(row.Raddr)
		} else if row.Status != "LISTEN" {
			continue
		}
		found = append(found, socket)
	}
	return found, err
}
