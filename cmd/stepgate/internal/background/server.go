package background

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// firstIdle is how long a new server waits for the command that started it.
	firstIdle = time.Minute
	// checkInterval is the time between two looks at whether the server is still wanted.
	checkInterval = 500 * time.Millisecond
	// acceptRetryDelay is how long to wait for descriptors to come free.
	acceptRetryDelay = 100 * time.Millisecond
)

// ErrTaken says that another process is the folder's server.
var ErrTaken = errors.New("another process serves this folder")

// ExitTaken is the exit code by which a server passes ErrTaken on to the command that started it.
const ExitTaken = 75

// Server is the background server of one folder. It is safe for concurrent use.
type Server struct {
	place    Place
	identity Identity
	lock     *os.File
	listener *net.UnixListener
	lent     environment

	mu sync.Mutex
	// calls and guests count the commands and the editors that are connected.
	calls, guests int
	// idle is the latest call's limit on the time since lastUsed.
	idle     time.Duration
	lastUsed time.Time
	ending   bool
	// mourners holds the connections of commands that wait for our end.
	mourners []net.Conn
}

// Listen takes a folder's place, or fails with ErrTaken.
func Listen(place Place, identity Identity) (*Server, error) {
	lock, err := takeLock(place.lock())
	if err != nil {
		return nil, err
	}
	s := &Server{place: place, identity: identity, lock: lock, idle: firstIdle, lastUsed: time.Now()}
	_, err = fmt.Fprintln(lock, os.Getpid())
	if err == nil {
		// With the lock ours, a socket can only be a killed server's.
		if err = os.Remove(place.socket()); err == nil || errors.Is(err, fs.ErrNotExist) {
			s.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: place.socket(), Net: "unix"})
		}
	}
	if err != nil {
		releaseLock(lock)
		return nil, err
	}
	return s, nil
}

// Serve hands each admitted command to call, and returns when ctx ends, or the server is stopped, idle or out of reach.
// inUse reports whether there is a session or a recording.
func (s *Server) Serve(ctx context.Context, inUse func() bool, call func(ctx context.Context, in io.Reader, out io.Writer)) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	go func() {
		for {
			conn, err := s.listener.Accept()
			switch {
			case err == nil:
				go s.meet(ctx, end, conn, inUse, call)
			case errors.Is(err, net.ErrClosed):
				return
			default:
				time.Sleep(acceptRetryDelay)
			}
		}
	}()
	checks := time.NewTicker(checkInterval)
	defer checks.Stop()
	for !s.ends(ctx) {
		select {
		case <-checks.C:
		case <-ctx.Done():
		}
	}
}

// ends decides whether the server is done. From then on it admits no command.
func (s *Server) ends(ctx context.Context) bool {
	// A cleaner of temporary files may remove the socket, and no command could reach us again.
	_, err := os.Lstat(s.place.socket())
	s.mu.Lock()
	defer s.mu.Unlock()
	unwanted := s.calls+s.guests == 0 && (time.Since(s.lastUsed) >= s.idle || errors.Is(err, fs.ErrNotExist))
	s.ending = s.ending || unwanted || ctx.Err() != nil
	return s.ending
}

// Guest keeps the server from going idle until leave is called.
func (s *Server) Guest() (leave func()) {
	s.count(&s.guests, 1)
	return func() { s.count(&s.guests, -1) }
}

func (s *Server) count(users *int, change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*users += change
	s.lastUsed = time.Now()
}

func (s *Server) meet(ctx context.Context, end func(), conn net.Conn, inUse func() bool, call func(context.Context, io.Reader, io.Writer)) {
	in := bufio.NewReader(conn)
	var hello greeting
	if readLine(in, &hello) != nil {
		_ = conn.Close()
		return
	}
	// A write fails only if the command has gone, which the next read shows too.
	answer := s.admit(hello, conn, inUse)
	if answer.Outcome == leaving {
		_ = writeLine(conn, answer)
		end()
		return
	}
	defer conn.Close()
	if answer.Outcome == refused {
		_ = writeLine(conn, answer)
		return
	}
	defer s.count(&s.calls, -1)
	if hello.Launches {
		err := s.lent.enter(ctx, hello.Environment, func() {
			_ = writeLine(conn, reply{waiting, "waiting for another call in this folder, which launches with other environment variables"})
		})
		if err != nil {
			return
		}
		defer s.lent.leave()
	}
	_ = writeLine(conn, answer)
	call(ctx, in, conn)
}

// admit counts a command that it finds ready, in one step with the decision, so that the server cannot end in between.
func (s *Server) admit(hello greeting, conn net.Conn, inUse func() bool) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := reply{Outcome: leaving}
	if !s.ending && !hello.Stop {
		answer = judge(s.identity, hello, s.calls > 0 || inUse())
	}
	switch answer.Outcome {
	case leaving:
		s.ending, s.mourners = true, append(s.mourners, conn)
	case ready:
		s.calls++
		s.idle = hello.idle()
	}
	return answer
}

// Close gives up the place. Call it last, so that the next server's programs do not meet ours at their ports.
func (s *Server) Close() {
	// If the lock's file was removed, the other files may be a later server's by now.
	ours := stillNamed(s.lock)
	// Once the socket is gone, a command opens the log for the next server.
	if info, err := os.Stat(s.place.Log()); ours && err == nil && info.Size() == 0 {
		_ = os.Remove(s.place.Log()) // Windows keeps a file that is open.
	}
	s.listener.SetUnlinkOnClose(ours)
	_ = s.listener.Close()
	releaseLock(s.lock)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.mourners {
		_ = conn.Close()
	}
}
