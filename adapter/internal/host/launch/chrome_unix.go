//go:build unix

package launch

import (
	"context"
	"os"
	"os/exec"

	"stepgate/adapter/internal/backend/v8/cdp"
)

// debuggingFlags ask for pipes: no other process can reach them, and the browser ends when they close.
var debuggingFlags = []string{"--remote-debugging-pipe"}

// connect calls start, which starts cmd, and connects to that browser.
func (*Browser) connect(_ context.Context, cmd *exec.Cmd, start func() error) (*cdp.Conn, error) {
	itsInput, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer itsInput.Close()
	from, itsOutput, err := os.Pipe()
	if err != nil {
		_ = to.Close()
		return nil, err
	}
	defer itsOutput.Close()
	cmd.ExtraFiles = []*os.File{itsInput, itsOutput}
	conn := cdp.Pipe(from, to)
	if err := start(); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
