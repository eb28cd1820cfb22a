package sockets

import (
	"encoding/binary"
	"fmt"
	"net/netip"
)

// RowLayout says where the fields lie in a row of one of Windows' tables, in bytes.
type RowLayout struct{ size, addressSize, local, localPort, remote, remotePort, state, pid int }

// The layouts of MIB_TCPROW_OWNER_PID and MIB_TCP6ROW_OWNER_PID.
var (
	IPv4Rows = RowLayout{size: 24, addressSize: 4, state: 0, local: 4, localPort: 8, remote: 12, remotePort: 16, pid: 20}
	IPv6Rows = RowLayout{size: 56, addressSize: 16, local: 0, localPort: 20, remote: 24, remotePort: 44, state: 48, pid: 52}
)

// The values of MIB_TCP_STATE.
const stateListen, stateEstablished = 2, 5

// ParseTCPTable reads what GetExtendedTcpTable gives: a count, and that many rows.
func ParseTCPTable(table []byte, layout RowLayout) (found []Socket, err error) {
	const countSize = 4
	if len(table) < countSize || int(binary.LittleEndian.Uint32(table)) > (len(table)-countSize)/layout.size {
		return nil, fmt.Errorf("its %d bytes do not hold the rows that it counts", len(table))
	}
	for i := range int(binary.LittleEndian.Uint32(table)) {
		row := table[countSize+i*layout.size:]
		// Addresses and ports are in network order, and the rest in the processor's.
		address := func(at, portAt int) netip.AddrPort {
			ip, _ := netip.AddrFromSlice(row[at : at+layout.addressSize])
			return netip.AddrPortFrom(ip.Unmap(), binary.BigEndian.Uint16(row[portAt:]))
		}
		socket := Socket{PID: int(binary.LittleEndian.Uint32(row[layout.pid:])), Local: address(layout.local, layout.localPort)}
		if state := binary.LittleEndian.Uint32(row[layout.state:]); state == stateEstablished {
			socket.Remote = address(layout.remote, layout.remotePort)
		} else if state != stateListen {
			continue
		}
		found = append(found, socket)
	}
	return found, nil
}

// OwnedBy picks a process's sockets from Windows' table, or with a pid of 0 all. Windows names
// the owner of every listener. Wine does not, and a list without those would pass for complete.
func OwnedBy(all []Socket, pid int) (owned []Socket, err error) {
	for _, socket := range all {
		if pid != 0 && socket.PID == 0 && socket.Listens() {
			return nil, fmt.Errorf("it does not say who listens on port %d", socket.Port())
		}
		if pid == 0 || socket.PID == pid {
			owned = append(owned, socket)
		}
	}
	return owned, nil
}
