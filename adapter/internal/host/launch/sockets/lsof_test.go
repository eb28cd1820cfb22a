//go:build unix

package sockets_test

import (
	"os"
	"os/exec"
	"testing"

	"stepgate/adapter/internal/host/launch/sockets"
)

func TestLsofListsOurSockets(t *testing.T) {
	if _, err := sockets.FromLsof(t.Context(), "/no/such/lsof", 0); err == nil {
		t.Error("a missing lsof gave no error")
	}
	lsof, err := exec.LookPath("lsof")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("this test needs lsof")
	}
	wantOwnSockets(t, func(pid int) ([]sockets.Socket, error) { return sockets.FromLsof(t.Context(), lsof, pid) })
}
