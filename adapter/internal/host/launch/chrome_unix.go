//go:build unix

package launch

import (
	"context"
	"os"
	"os/exec"

	"stepgate/adapter/internal/backend/v8/cdp"
)

// debuggingFlag asks for pipes: no other process can reach them, and the browser ends when they close.
const debuggingFlag = "--remote-debugging-pipe"

// connectBrowser calls start, which starts cmd, and connects to that browser.
func connectBrowser(_ context.Context, cmd *exec.Cmd, _ string, start func() error) (*cdp.Conn, error) {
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
