package sharing

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// acceptRetryDelay is how long to wait for descriptors to come free.
const acceptRetryDelay = 100 * time.Millisecond

// Serve calls serve, on its own goroutine, for each connection to this
// process's socket. When ctx ends it removes the socket and returns.
func Serve(ctx context.Context, serve func(io.ReadWriteCloser)) error {
	f, err := openFolder()
	if err != nil {
		return err
	}
	if !f.clear(ctx, os.Getpid()) {
		return fmt.Errorf("%s is in use by a process in another container; name another folder in %s", f.socket(os.Getpid()), FolderVariable)
	}
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "unix", f.socket(os.Getpid()))
	if err != nil {
		return err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for _, pid := range f.others() {
		if !isRunning(pid) {
			f.clear(ctx, pid)
		}
	}
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			go serve(conn)
		case ctx.Err() != nil:
			return nil
		default:
			time.Sleep(acceptRetryDelay)
		}
	}
}

// clear removes a socket that a killed process left, and returns false for one
// that is listened on. A process id alone cannot tell, where containers share the folder.
func (f folder) clear(ctx context.Context, pid int) bool {
	conn, err := f.dial(context.WithoutCancel(ctx), pid)
	if err == nil {
		_ = conn.Close()
		return false
	}
	_ = os.Remove(f.socket(pid)) // There may be none.
	return true
}

func (f folder) dial(ctx context.Context, pid int) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", f.socket(pid))
}
