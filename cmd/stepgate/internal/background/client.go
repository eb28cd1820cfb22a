package background

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

const (
	// reachTimeout bounds the wait for a server to start, to answer a greeting or to end.
	reachTimeout = 30 * time.Second
	// dialInterval is the time between two tries at the socket of a server that is starting.
	dialInterval = 5 * time.Millisecond
	// startInterval is the time between two starts while another process holds the lock.
	startInterval = 200 * time.Millisecond
)

// Caller is a command that has one call for the server.
type Caller struct {
	Identity
	// Idle is how long the server is to stay after this call, if no other comes.
	Idle time.Duration
	// Launches says that the call starts a program, which gets this process's environment.
	Launches bool
	// Args make our executable the server. It also gets Variables and then the Settings, over our environment.
	Args, Variables []string
	// Say is given what the user should know beside the answer.
	Say func(note string)
}

// Conn is an admitted connection, on which MCP is spoken.
type Conn struct {
	io.Reader
	io.WriteCloser
	// Started is set if there was no server before.
	Started bool
}

// Connect reaches the place's server, and starts one if need be.
func (p Place) Connect(ctx context.Context, caller Caller) (*Conn, error) {
	hello := greeting{Identity: caller.Identity, IdleMS: caller.Idle.Milliseconds(), Launches: caller.Launches}
	if caller.Launches {
		for _, entry := range os.Environ() {
			hello.Environment = append(hello.Environment, []byte(entry))
		}
	}
	// exit gets the end of the server that we last started. It is nil while none of ours runs.
	var exit <-chan error
	var lastStart time.Time
	for deadline := time.Now().Add(reachTimeout); ; {
		conn, unreached := new(net.Dialer).DialContext(ctx, "unix", p.socket())
		if unreached == nil {
			admitted, err := p.greet(ctx, conn, hello, caller.Say)
			if admitted != nil {
				admitted.Started = !lastStart.IsZero()
			}
			if admitted != nil || err != nil {
				return admitted, err
			}
			unreached = errors.New("it ended each time")
		} else if exit == nil && time.Since(lastStart) >= startInterval {
			var err error
			if exit, err = p.start(caller); err != nil {
				return nil, err
			}
			lastStart, hello.AnyBuild = time.Now(), true
		}
		select {
		case err := <-exit:
			if exit = nil; err != nil {
				return nil, err
			}
		case <-time.After(dialInterval):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("this folder's background server, process %s, could not be reached for %v: %w. A sandbox must allow Unix sockets there; its log is %s", p.owner(), reachTimeout, unreached, p.Log())
		}
	}
}

// Stop ends the place's server, and returns once its programs are gone. It reports whether there was one.
func (p Place) Stop(ctx context.Context) (bool, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", p.socket())
	if errors.Is(err, os.ErrPermission) {
		return false, fmt.Errorf("this folder's background server cannot be reached: %w. A sandbox must allow Unix sockets there", err)
	} else if err != nil {
		return false, ctx.Err()
	}
	_, err = p.greet(ctx, conn, greeting{Stop: true}, func(string) {})
	return true, err
}

// greet returns neither a connection nor an error if the server has ended. It closes conn unless it returns it.
func (p Place) greet(ctx context.Context, conn net.Conn, hello greeting, say func(string)) (admitted *Conn, err error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	defer func() {
		if admitted == nil {
			_ = conn.Close()
		}
	}()
	in := bufio.NewReader(conn)
	err = errors.Join(conn.SetDeadline(time.Now().Add(reachTimeout)), writeLine(conn, hello))
	for err == nil {
		var answer reply
		if err = readLine(in, &answer); err != nil {
			break
		}
		switch answer.Outcome {
		case leaving:
			// The next read lasts until it has gone.
		case ready, waiting:
			if answer.Note != "" {
				say(answer.Note)
			}
			if err = conn.SetDeadline(time.Time{}); err == nil && answer.Outcome == ready {
				return &Conn{Reader: in, WriteCloser: conn}, nil
			}
		default:
			return nil, errors.New(answer.Note)
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fmt.Errorf("this folder's background server, process %s, has not answered for %v. Resume it if it is suspended, or end it", p.owner(), reachTimeout)
	}
	return nil, ctx.Err()
}
