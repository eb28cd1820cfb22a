package launch

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"stepgate/adapter/internal/backend/v8/cdp"
)

// debuggingFlag asks for a free port, since Go cannot pass descriptors 3 and 4 on Windows.
const debuggingFlag = "--remote-debugging-port=0"

// connectBrowser calls start, which starts the browser, and connects to the port that it notes in its profile.
func connectBrowser(ctx context.Context, _ *exec.Cmd, profile string, start func() error) (*cdp.Conn, error) {
	note := filepath.Join(profile, "DevToolsActivePort")
	_ = os.Remove(note)
	if err := start(); err != nil {
		return nil, err
	}
	var portAndPath []string
	if !poll(ctx, func() bool {
		text, _ := os.ReadFile(note)
		portAndPath = strings.Fields(string(text))
		return len(portAndPath) == 2
	}) {
		return nil, ctx.Err()
	}
	return cdp.Dial(ctx, "ws://127.0.0.1:"+portAndPath[0]+portAndPath[1])
}
