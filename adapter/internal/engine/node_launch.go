package engine

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"go.uber.org/zap"

	"stepgate/adapter/internal/launch"
	"stepgate/adapter/protocol"
)

// LaunchedNode is a process tree that we started.
type LaunchedNode struct {
	Session *Session
	// PID is the command's.
	PID int
	// Started is closed when a process that runs a script has been attached to,
	// which Main then describes, or when the program has ended without one.
	Started chan struct{}
	Main    launch.Inspector

	program     *launch.Program
	startedOnce sync.Once
}

// LaunchNode starts a command. Every Node process in it is held until the session is released.
func LaunchNode(ctx context.Context, options Options, spec launch.NodeSpec, entry *Entry) (*LaunchedNode, error) {
	s := newSession(protocol.KindNode, true, options)
	s.entry = entry
	recorder := newOutputRecorder(s)
	if spec.Terminal == nil {
		spec.Output = recorder.write
	}
	program, err := launch.StartNode(ctx, spec)
	if err != nil {
		s.cancel()
		return nil, err
	}
	n := &LaunchedNode{Session: s, PID: program.PID(), Started: make(chan struct{}), program: program}
	s.debuggee = n
	s.spawn(func() {
		n.attachAll()
		recorder.flush()
		if code := program.ExitCode(); code == launch.UnknownExitCode {
			s.finish(End{Reason: "the program exited"})
		} else {
			s.finish(exited(code))
		}
		n.startedOnce.Do(func() { close(n.Started) })
		program.Stop(context.Background())
	})
	return n, nil
}

// attachAll returns when the command has ended, and every process that it left behind.
func (n *LaunchedNode) attachAll() {
	inspectors, done := n.program.Inspectors(), n.program.Done()
	gone := make(chan struct{})
	for live := 0; done != nil || live > 0; {
		select {
		case inspector, ok := <-inspectors:
			if !ok {
				inspectors = nil
			} else if t := n.attach(inspector); t != nil {
				live++
				go func() {
					<-t.ctx.Done()
					t.CDP.Close()
					gone <- struct{}{}
				}()
			}
		case <-gone:
			live--
		case <-done:
			done = nil
		}
	}
}

func (n *LaunchedNode) attach(inspector launch.Inspector) *Target {
	s := n.Session
	conn, err := dial(s.ctx, inspector.URL)
	if err != nil {
		s.options.Logger.Debug("a process ended before it was attached to", zap.Int("pid", inspector.PID), zap.Error(err))
		return nil
	}
	info := targetInfo{
		name: "process_" + strconv.Itoa(inspector.PID), kind: TypeProcess, runtimeID: InspectorID(inspector.URL),
		url: FileURL(inspector.Script), title: fmt.Sprintf("%s [%d]", filepath.Base(inspector.Script), inspector.PID),
	}
	if inspector.Script == "" {
		info.title = fmt.Sprintf("node [%d]", inspector.PID)
	}
	t := s.adoptNode(conn, info, s.Root() == nil, nil)
	if t == nil {
		conn.Close()
		return nil
	}
	s.offerEntry(t, inspector.Script)
	if inspector.Script != "" || inspector.PID == n.PID && !s.awaitsEntry() {
		n.startedOnce.Do(func() {
			n.Main = inspector
			close(n.Started)
		})
	}
	s.spawn(t.letRun)
	return t
}

// Undebugged returns a sentence on a launched process that we could not attach to, or "".
func (s *Session) Undebugged() string {
	if n, ok := s.debuggee.(*LaunchedNode); ok {
		return n.program.Undebugged()
	}
	return ""
}

func (s *Session) awaitsEntry() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entry != nil
}

// InspectorID returns the id by which an inspector lists its target.
func InspectorID(webSocketURL string) string {
	return webSocketURL[strings.LastIndexByte(webSocketURL, '/')+1:]
}

// FileURL returns the file: URL of an absolute path, and any other name as it is.
func FileURL(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func (n *LaunchedNode) fetch(ctx context.Context, from *Target, location string) ([]byte, error) {
	return fetchForNode(ctx, from, location)
}

// terminate hangs up first: a paused program could not handle the signal, and one that ends waits for its debugger.
func (n *LaunchedNode) terminate(ctx context.Context) {
	n.Session.stopAdopting()
	leaving, cancel := context.WithTimeout(ctx, lastRepliesTimeout)
	defer cancel()
	n.Session.each(leaving, func(t *Target) {
		if t.Type == TypeProcess {
			hangUpOnLaunched(leaving, t.CDP.Conn())
		}
	})
	n.program.Stop(ctx)
}

func (n *LaunchedNode) close(ctx context.Context) { n.terminate(ctx) }
