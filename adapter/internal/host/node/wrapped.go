package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

// restartPoll is the time between two looks for a process that a wrapper has started.
const restartPoll = 100 * time.Millisecond

// Wrapped is the Node processes below a wrapper, as they come and go. Each is attached to, and left, as if by itself.
type Wrapped struct {
	Session *engine.Session

	options engine.Options
	// programs returns the processes that should be members now.
	programs func(context.Context) []int
	// stopWatching returns once no attach is under way.
	stopWatching func()

	mu      sync.Mutex
	members map[int]*Attached
	// failures says why a process that still runs is no member.
	failures map[int]error
	// restarted is set once a process has joined later, and lastEnd once one has ended.
	restarted bool
	lastEnd   engine.End
}

// AttachBelow attaches to the programs of a wrapper, and to each later one until the wrapper ends. It fails if it can attach to none.
func AttachBelow(ctx context.Context, options engine.Options, wrapper int, programs func(context.Context) []int) (*Wrapped, error) {
	w := &Wrapped{options: options, programs: programs, members: map[int]*Attached{}, failures: map[int]error{}}
	w.Session = engine.NewSession(engine.Program{Kind: protocol.KindNode, Traits: traits(false), Host: w}, options)
	if joined, err := w.joinNew(ctx); !joined {
		w.Session.Abandon()
		return nil, cmp.Or(err, protocol.Errorf(protocol.CodeProcessNotFound, "the Node process below process %d has just ended. Try again once it has restarted", wrapper))
	}
	watching, stop := context.WithCancel(w.Session.Context())
	stopped := make(chan struct{})
	w.stopWatching = func() { stop(); <-stopped }
	w.Session.Spawn(func() {
		defer close(stopped)
		w.watch(watching, wrapper)
	})
	return w, nil
}

func (w *Wrapped) watch(ctx context.Context, wrapper int) {
	for {
		select {
		case <-time.After(restartPoll):
		case <-ctx.Done():
			return
		}
		joined, _ := w.joinNew(ctx)
		w.mu.Lock()
		w.restarted = w.restarted || joined
		empty, end := len(w.members) == 0, w.lastEnd
		w.mu.Unlock()
		if empty && !launch.IsAlive(wrapper) {
			w.Session.Finish(end)
			return
		}
	}
}

// joinNew attaches to the programs that have not been tried, and returns the first failure.
func (w *Wrapped) joinNew(ctx context.Context) (joined bool, first error) {
	pids := w.programs(ctx)
	w.mu.Lock()
	maps.DeleteFunc(w.failures, func(pid int, _ error) bool { return !slices.Contains(pids, pid) })
	pids = slices.DeleteFunc(pids, func(pid int) bool { return w.members[pid] != nil || w.failures[pid] != nil })
	w.mu.Unlock()
	for _, pid := range pids {
		root := w.Session.Root()
		member := &Attached{name: "process_" + strconv.Itoa(pid), isRoot: root == nil || root.Context().Err() != nil, shares: true}
		err := member.join(ctx, w.Session, w.options, pid, launch.Endpoint{})
		w.mu.Lock()
		if first = cmp.Or(first, err); err == nil {
			w.members[pid], joined = member, true
			member.whenGone(func(end engine.End) { w.leave(pid, end) })
		} else {
			w.failures[pid] = err
		}
		w.mu.Unlock()
	}
	return joined, first
}

func (w *Wrapped) leave(pid int, end engine.End) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.members, pid)
	// The inspector's port is free for the others now. The process itself may take a moment to end, and must not be signalled again.
	clear(w.failures)
	w.failures[pid], w.lastEnd = errGone, end
}

var errGone = errors.New("it has ended, or closed its inspector")

// each runs work for every member at once.
func (w *Wrapped) each(work func(*Attached)) {
	w.mu.Lock()
	members := slices.Collect(maps.Values(w.members))
	w.mu.Unlock()
	var working sync.WaitGroup
	for _, member := range members {
		working.Go(func() { work(member) })
	}
	working.Wait()
}

// Terminate implements engine.Host. The wrapper is left to do as it does when its program ends.
func (w *Wrapped) Terminate(ctx context.Context) {
	w.each(func(member *Attached) { member.Terminate(ctx) })
}

// Close implements engine.Host.
func (w *Wrapped) Close(ctx context.Context) (left string) {
	w.stopWatching()
	var mu sync.Mutex
	w.each(func(member *Attached) {
		sentence := member.Close(ctx)
		mu.Lock()
		defer mu.Unlock()
		left = cmp.Or(left, sentence)
	})
	return left
}

// Undebugged implements engine.Spawner.
func (w *Wrapped) Undebugged() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, pid := range slices.Sorted(maps.Keys(w.failures)) {
		if known, ok := errors.AsType[*protocol.Error](w.failures[pid]); ok {
			return fmt.Sprintf("Process %d below the wrapper is not debugged: %s", pid, strings.TrimSuffix(known.Message, "."))
		}
	}
	if w.restarted {
		return "The wrapper started a new process, which was joined a moment later; what it ran until then was not seen"
	}
	return ""
}
