package launch

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend/v8/cdp"
)

// release lets a process go. If that cannot be done, it kills it, which its parent will at least notice.
func (l *lobby) release(inspector Inspector) {
	if runIfWaiting(l.open, inspector.URL, false) == nil || l.open.Err() != nil || !slices.Contains(l.tree.members(), inspector.PID) {
		return
	}
	if process, err := os.FindProcess(inspector.PID); err == nil {
		_ = process.Kill()
		_ = process.Release()
	}
}

// runIfWaiting ends a process's wait for a debugger. early says that the wait
// may not have begun: Node prints its banner first, and forgets a release that
// comes in between.
func runIfWaiting(ctx context.Context, url string, early bool) error {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	conn, err := cdp.Dial(ctx, url)
	if err != nil {
		return err
	}
	defer func() {
		// The launch may have been closed with a call under way.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		defer cancel()
		conn.CloseWhenAnswered(ctx)
	}()
	if early {
		waiting, hasBegun := context.WithCancel(ctx)
		defer hasBegun()
		conn.Root().Listen(func(event cdp.Event) {
			if event.Method == "NodeRuntime.waitingForDebugger" {
				hasBegun()
			}
		})
		if conn.Root().Call(ctx, "NodeRuntime.enable", nil, nil) == nil {
			<-waiting.Done()
		}
	}
	return conn.Root().Call(ctx, "Runtime.runIfWaitingForDebugger", nil, nil)
}

var waitFlag = regexp.MustCompile(`(?:^|\s)--inspect[-_](?:brk|wait)\b`)

// sawListening takes the URL from an inspector's banner. Under the user's own
// --inspect-brk, Node waits before it loads the bootloader, so that the banner
// is the only sign of the process. It is let go, and then arrives like any other.
func (l *lobby) sawListening(url string) {
	l.mu.Lock()
	l.banners[url] = !l.held[url]
	l.mu.Unlock()
	l.spawn(func() {
		open := l.sleep(announceWait)
		l.mu.Lock()
		missing := l.banners[url]
		delete(l.banners, url)
		l.mu.Unlock()
		endpoint, err := localEndpoint(url)
		if !open || !missing || err != nil || !isFile(filepath.Join(l.dir, bootloaderFile)) {
			return
		}
		if !slices.ContainsFunc(l.tree.members(), func(pid int) bool { return waitsByFlag(l.open, pid, endpoint.Port) }) {
			return
		}
		l.mu.Lock()
		arrived := l.held[url]
		l.mu.Unlock()
		if !arrived {
			_ = runIfWaiting(l.open, endpoint.URL, true)
		}
	})
}

// waitsByFlag reports whether a process's own flags made it wait for a debugger on that port.
func waitsByFlag(ctx context.Context, pid, port int) bool {
	flags := nodeFlags(ctx, pid)
	configured := configuredPort(flags)
	if !waitFlag.MatchString(strings.Join(flags, " ")) || configured != 0 && configured != port {
		return false
	}
	// Without a table of sockets the flags must do, or the process would wait for ever.
	listens, _, err := portUse(ctx, pid, port)
	return listens || err != nil
}
