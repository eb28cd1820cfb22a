package sockets

import (
	"context"
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

var getExtendedTCPTable = windows.NewLazySystemDLL("iphlpapi.dll").NewProc("GetExtendedTcpTable")

func read(_ context.Context, pid int) ([]Socket, error) {
	found, err := readFamily(windows.AF_INET, IPv4Rows)
	if err != nil {
		return nil, err
	}
	more, err := readFamily(windows.AF_INET6, IPv6Rows)
	if err != nil {
		return nil, err
	}
	return OwnedBy(append(found, more...), pid)
}

func readFamily(family uintptr, layout RowLayout) ([]Socket, error) {
	const ownerPIDAll = 5 // TCP_TABLE_OWNER_PID_ALL
	for size := uint32(16 << 10); ; size += size / 4 {
		table := make([]byte, size)
		// The result is the error. The thread's last error means nothing here.
		result, _, _ := getExtendedTCPTable.Call(uintptr(unsafe.Pointer(&table[0])), uintptr(unsafe.Pointer(&size)), 0, family, ownerPIDAll, 0)
		switch err := windows.Errno(result); err {
		case windows.ERROR_SUCCESS:
			return ParseTCPTable(table, layout)
		case windows.ERROR_INSUFFICIENT_BUFFER:
			// It has set size, and the table may grow again before the next call.
		case windows.ERROR_NOT_SUPPORTED:
			// The machine does not have this version of IP.
			return nil, nil
		default:
			return nil, fmt.Errorf("GetExtendedTcpTable: %w", err)
		}
	}
}
