package cdp_test

import (
	"net"
	"strings"
	"testing"

	"stepgate/adapter/internal/backend/v8/cdp"
)

func TestALargeFrameLeavesInOneWrite(t *testing.T) {
	// A read of a pipe ends where a write did.
	ours, runtime := net.Pipe()
	conn, err := cdp.Inherit(t.Context(), ours)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	defer runtime.Close()
	const size = 40_000
	conn.Root().Send("Runtime.evaluate", cdp.Params{"expression": strings.Repeat("1", size)})

	buffer := make([]byte, 2*size)
	if _, err := runtime.Read(buffer); err != nil {
		t.Fatal("no Debugger.disable came first:", err)
	}
	if count, err := runtime.Read(buffer); count < size {
		t.Errorf("the first write had %d bytes of the frame, %v", count, err)
	}
}
