package node

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/wrapper"
	"stepgate/adapter/protocol"
)

// Launched is a process tree that we started.
type Launched struct {
	program
	// PID is the command's.
	PID int
	// Started is closed when a process that runs a script has been attached to,
	// which Main then describes, or when the program has ended without one.
	Started chan struct{}
	Main    launch.Inspector

	tree   *launch.Program
	guests guests
	// runner is the first process, if that only starts others, as npm does. It belongs to attachAll.
	runner *engine.Target
	// pausesAtEntry says that Started waits for a process that runs a script.
	pausesAtEntry bool
	startedOnce   sync.Once
	outputs       atomic.Int64
}

// Launch starts a command. Every process in it, of Node or of a guest, is held until the session is released.
func Launch(ctx context.Context, options engine.Options, spec launch.NodeSpec, entry *engine.Entry, guests []guest.Host) (*Launched, error) {
	n := &Launched{program: program{logger: options.Logger, pass: options.Pass}, Started: make(chan struct{}), pausesAtEntry: entry != nil}
	s := engine.NewSession(engine.Program{Kind: protocol.KindNode, Launched: true, Traits: traits(true), Host: n}, options)
	n.Session = s
	s.PauseAtEntry(entry)
	recorder := s.NewOutputRecorder()
	if spec.Terminal == nil {
		spec.Output = func(output launch.Output) {
			n.outputs.Add(1)
			recorder.Record(engine.Wrote(output))
		}
	}
	spec.Prepare = n.guests.expect(ctx, guests, guest.Launch{Session: s, Options: options})
	tree, err := launch.StartNode(ctx, spec)
	if err != nil {
		n.guests.refuse()
		n.guests.leave()
		s.Abandon()
		return nil, err
	}
	n.tree, n.PID, n.scratch = tree, tree.PID(), tree.Scratch()
	s.Spawn(func() {
		n.attachAll()
		n.guests.refuse()
		recorder.Flush()
		if code := tree.ExitCode(); code == launch.UnknownExitCode {
			s.Finish(engine.End{Reason: "the program exited"})
		} else {
			s.Finish(engine.Exited(code))
		}
		n.startedOnce.Do(func() { close(n.Started) })
		tree.Stop(context.Background())
		n.guests.leave()
	})
	return n, nil
}

// attachAll returns when the command has ended, and every process that it left behind.
func (n *Launched) attachAll() {
	inspectors, done := n.tree.Inspectors(), n.tree.Done()
	gone := make(chan struct{})
	for live := 0; done != nil || live > 0; {
		select {
		case inspector, ok := <-inspectors:
			if !ok {
				inspectors = nil
			} else if t := n.attach(inspector); t != nil {
				live++
				go func() {
					<-t.Context().Done()
					sessionOf(t).Close()
					gone <- struct{}{}
				}()
			}
		case process := <-n.guests.arrivals:
			if t := process.Adopt(n.yieldsRoot()); t != nil {
				n.tree.Joined(t.Traits.Runtime.Name)
				n.admit(t, process.Inspector)
				live++
				go func() {
					<-t.Context().Done()
					t.Host.(guest.Thread).HangUp(context.Background())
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

// yieldsRoot reports whether a guest's new process is to get the requests that name no target.
// It is where they would reach only what runs the program, or an earlier guest that has ended.
func (n *Launched) yieldsRoot() bool {
	root := n.Session.Root()
	return root == nil || root == n.runner || n.runner != nil && root.Context().Err() != nil
}

func (n *Launched) attach(inspector launch.Inspector) *engine.Target {
	s := n.Session
	conn, err := v8.Dial(s.Context(), inspector.URL)
	if err != nil {
		n.logger.Debug("a process ended before it was attached to", zap.Int("pid", inspector.PID), zap.Error(err))
		return nil
	}
	info := found{
		TargetSpec: engine.TargetSpec{Name: "process_" + strconv.Itoa(inspector.PID), RuntimeID: inspectorID(inspector.URL)}, pid: inspector.PID, root: s.Root() == nil,
		url: scripts.FileURL(inspector.Script), title: fmt.Sprintf("%s [%d]", filepath.Base(inspector.Script), inspector.PID),
	}
	if info.evaluated = !filepath.IsAbs(inspector.Script); inspector.Script == "" {
		info.title = fmt.Sprintf("node [%d]", inspector.PID)
	}
	if n.guests.isTool(inspector.Script) {
		// Its requests and its waits are not the program's.
		own := traits(true)
		own.HasNodeHooks = false
		info.Tool, info.Traits = true, &own
	}
	t := n.adopt(conn, info)
	if t == nil {
		conn.Close()
		return nil
	}
	if info.root && (info.Tool || wrapper.IsScript(inspector.Script)) {
		n.runner = t
	}
	n.admit(t, inspector)
	return t
}

// admit lets a process that has been adopted run, once the session is released.
func (n *Launched) admit(t *engine.Target, inspector launch.Inspector) {
	for _, greet := range n.guests.greeters {
		greet(t, inspector)
	}
	n.Session.OfferEntry(t, inspector.Script)
	if inspector.Script != "" || inspector.PID == n.PID && !n.pausesAtEntry {
		n.startedOnce.Do(func() {
			n.Main = inspector
			close(n.Started)
		})
	}
	t.LetRun()
}

// inspectorID returns the id by which an inspector lists its target.
func inspectorID(webSocketURL string) string {
	return webSocketURL[strings.LastIndexByte(webSocketURL, '/')+1:]
}

// Terminate hangs up first: a paused program could not handle the signal, and one that ends waits for its debugger.
func (n *Launched) Terminate(ctx context.Context) {
	n.Session.StopAdopting()
	leaving, cancel := context.WithTimeout(ctx, lastRepliesTimeout)
	defer cancel()
	n.Session.Each(leaving, func(t *engine.Target) {
		if other, isGuest := t.Host.(guest.Thread); isGuest {
			other.HangUp(leaving)
		} else if t.Process {
			hangUpOnLaunched(leaving, sessionOf(t).Conn())
		}
	})
	n.tree.Stop(ctx)
	n.guests.leave()
}

// Close implements engine.Host.
func (n *Launched) Close(ctx context.Context) (left string) {
	n.Terminate(ctx)
	return ""
}

// ProcessorTime returns what the command's living processes have used.
func (n *Launched) ProcessorTime(ctx context.Context) time.Duration { return n.tree.ProcessorTime(ctx) }

// Outputs counts the pieces of output that have been recorded.
func (n *Launched) Outputs() int64 { return n.outputs.Load() }

// Undebugged implements engine.Spawner.
func (n *Launched) Undebugged() string { return n.tree.Undebugged() }
