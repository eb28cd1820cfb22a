package sockets_test

import (
	"encoding/hex"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"stepgate/adapter/internal/host/launch/sockets"
)

var at = netip.MustParseAddrPort

func TestLsofFieldsAreRead(t *testing.T) {
	output := "p501\nf20\ntIPv6\nn*:3000\nTST=LISTEN\nTQR=0\nTQS=0\nf21\ntIPv4\nn127.0.0.1:9229->127.0.0.1:50000\nTST=ESTABLISHED\n" +
		"f22\ntIPv4\nn*:*\nTST=CLOSED\np77\nf5\ntIPv4\nn*:80\nTST=LISTEN\nf6\ntIPv6\nn[::1]:81->[::1]:82\nTST=CLOSE_WAIT\nf7\ntIPv6\nn[fe80:1::1]:83\nTST=LISTEN\n"
	want := []sockets.Socket{
		{PID: 501, FD: 20, Local: at("[::]:3000")},
		{PID: 501, FD: 21, Local: at("127.0.0.1:9229"), Remote: at("127.0.0.1:50000")},
		{PID: 77, FD: 5, Local: at("0.0.0.0:80")},
		{PID: 77, FD: 7, Local: at("[fe80:1::1]:83")},
	}
	if got, err := sockets.ParseLsof(output); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := sockets.ParseLsof("p1\nf3\nnlocalhost:http\nTST=LISTEN\n"); err == nil {
		t.Error("an address that cannot be read gave no error")
	}
}

func TestWindowsTablesAreRead(t *testing.T) {
	const loopback6, any6 = "00000000000000000000000000000001", "00000000000000000000000000000000"
	for _, row := range []struct {
		layout sockets.RowLayout
		table  string
		want   []sockets.Socket
	}{
		{
			sockets.IPv4Rows,
			"03000000" +
				" 02000000 7f000001 240d0000 00000000 abcd0000 d2040000" +
				" 05000000 7f000001 240dffff 7f000001 c3500000 d2040000" +
				" 0b000000 7f000001 240d0000 7f000001 c3510000 00000000 ffff",
			[]sockets.Socket{{PID: 1234, Local: at("127.0.0.1:9229")}, {PID: 1234, Local: at("127.0.0.1:9229"), Remote: at("127.0.0.1:50000")}},
		},
		{
			sockets.IPv6Rows,
			"02000000" +
				any6 + " 00000000 0bb80000 " + any6 + " 00000000 00000000 02000000 04000000" +
				loopback6 + " 00000000 0bb80000 " + loopback6 + " 00000000 c3500000 05000000 04000000",
			[]sockets.Socket{{PID: 4, Local: at("[::]:3000")}, {PID: 4, Local: at("[::1]:3000"), Remote: at("[::1]:50000")}},
		},
	} {
		table, err := hex.DecodeString(strings.ReplaceAll(row.table, " ", ""))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := sockets.ParseTCPTable(table, row.layout); err != nil || !slices.Equal(got, row.want) {
			t.Errorf("got %v, %v; want %v", got, err, row.want)
		}
		for _, length := range []int{0, 3, len(table) - 3} {
			if _, err := sockets.ParseTCPTable(table[:length], row.layout); err == nil {
				t.Errorf("a table cut to %d bytes gave no error", length)
			}
		}
	}
}

func TestAListenerWithoutAnOwnerIsAnError(t *testing.T) {
	ours, closing := sockets.Socket{PID: 8, Local: at("[::]:80")}, sockets.Socket{Local: at("[::1]:81"), Remote: at("[::1]:82")}
	all := []sockets.Socket{ours, closing, {PID: 4, Local: at("[::]:445")}}
	if got, err := sockets.OwnedBy(all, 8); err != nil || !slices.Equal(got, all[:1]) {
		t.Errorf("got %v, %v", got, err)
	}
	all = append(all, sockets.Socket{Local: at("[::]:83")})
	if got, err := sockets.OwnedBy(all, 8); err == nil {
		t.Errorf("got %v", got)
	}
	if got, err := sockets.OwnedBy(all, 0); err != nil || !slices.Equal(got, all) {
		t.Errorf("got %v, %v", got, err)
	}
}

// wantOwnSockets opens a listener and a connection to it, which list must then show.
func wantOwnSockets(t *testing.T, list func(pid int) ([]sockets.Socket, error)) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	server, client := at(listener.Addr().String()), at(conn.LocalAddr().String())
	for _, pid := range []int{0, os.Getpid()} {
		found, err := list(pid)
		for i := range found {
			found[i].FD = 0
		}
		for _, want := range []sockets.Socket{{PID: os.Getpid(), Local: server}, {PID: os.Getpid(), Local: client, Remote: server}} {
			if err != nil || !slices.Contains(found, want) {
				t.Errorf("the sockets of process %d lack %v: %v, %v", pid, want, found, err)
			}
		}
	}
	const another = 99999
	if found, err := list(another); err != nil || slices.ContainsFunc(found, func(s sockets.Socket) bool { return s.PID != another }) {
		t.Errorf("another process has %v, %v", found, err)
	}
}

func TestThisSystemListsOurSockets(t *testing.T) {
	wantOwnSockets(t, func(pid int) ([]sockets.Socket, error) { return sockets.Of(t.Context(), pid) })
}
