package tools

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"time"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/session"
)

const (
	// defaultPortWait is longer than a launch's other waits, since a development server compiles first.
	defaultPortWait = 30 * time.Second
	portPoll        = 25 * time.Millisecond
)

// listens reports whether a port of this machine's loopback takes connections.
func listens(ctx context.Context, port int) bool {
	for _, host := range []string{"127.0.0.1", "::1"} {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
			_ = conn.Close()
			return true
		}
	}
	return false
}

// awaitPort returns when a launched program listens, pauses or ends, or the wait is over. why is empty if it listens.
func awaitPort(ctx context.Context, s *session.Session, port int, wait time.Duration) (why string) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for !listens(ctx, port) {
		switch end := s.Ended(); {
		case s.Pause() != nil:
			return fmt.Sprintf("the program paused before it listened on port %d", port)
		case end != nil:
			return fmt.Sprintf("%s before it listened on port %d.%s", end.Reason, port, describe.LastOutput(s))
		case ctx.Err() != nil:
			return fmt.Sprintf("nothing listened on port %d within %d ms; the program still runs. Check the port against its output, or raise timeout_ms.%s", port, wait.Milliseconds(), describe.LastOutput(s))
		}
		time.Sleep(portPoll)
	}
	return ""
}
