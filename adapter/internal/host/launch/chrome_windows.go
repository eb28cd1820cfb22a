package launch

import (
	"context"
	"os/exec"

	"stepgate/adapter/internal/backend/v8/cdp"
)

// debuggingFlags ask for a free port, since Go cannot pass descriptors 3 and 4 on Windows. The others keep Chrome
// under an administrator, and Edge under a compatibility setting, from handing over to a new process that we would not know.
var debuggingFlags = []string{"--remote-debugging-port=0", "--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"}

// connect calls start, which starts the browser, and connects to the address that it prints.
// The file DevToolsActivePort will not do: it is not written when the user has chosen the port.
func (b *Browser) connect(ctx context.Context, _ *exec.Cmd, start func() error) (*cdp.Conn, error) {
	if err := start(); err != nil {
		return nil, err
	}
	var address string
	if !poll(ctx, func() (known bool) {
		b.mu.Lock()
		defer b.mu.Unlock()
		address = b.port.address
		return address != "" || b.port.failed
	}) {
		return nil, ctx.Err()
	}
	endpoint, err := localEndpoint(address)
	if err != nil {
		return nil, err
	}
	return cdp.Dial(ctx, endpoint.URL)
}
