//go:build unix

package launch

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"stepgate/adapter/internal/watchdog"
)

// killWait bounds the wait for processes that were sent SIGKILL. One that is
// stuck in the kernel, or runs as another user, may never go.
const killWait = 3 * time.Second

// processEntry is one row of the system's process table.
type processEntry struct {
	pid, parent, session int
	// started tells a process from a later one with the same PID. Its unit is the system's.
	started uint64
}

// tree is every process that comes from one launch: those in the root's
// session, those with the launch's mark in their environment, and their
// descendants. Only one that drops all three, parent included, gets away.
type tree struct {
	mark []byte

	watchdog *watchdog.Watchdog

	mu sync.Mutex
	// root is the first process, or zero when it is not known.
	root processEntry
	// known maps the PID of each member seen so far to its start, so that it is not lost with its parent.
	known map[int]uint64
}

func unguardedTree(dir string) *tree {
	return &tree{mark: []byte(filepath.Base(dir)), known: map[int]uint64{}}
}

// start starts the root. Unless it shares our terminal, it gets a session of its own.
func (t *tree) start(cmd *exec.Cmd, sharesTerminal bool) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: !sharesTerminal}
	if err := cmd.Start(); err != nil {
		return err
	}
	t.adopt(cmd.Process.Pid)
	return nil
}

// startWrapped is how the wrapper in an editor's terminal starts the root, which the launch then adopts.
func startWrapped(_ string, cmd *exec.Cmd) error { return cmd.Start() }

// adopt makes a running process the root.
func (t *tree) adopt(pid int) {
	root, _ := lookUpProcess(pid)
	root.pid = pid
	t.setRoot(root)
	t.watchdog.Note(fmt.Sprint(root.pid, root.started))
}

func (t *tree) setRoot(root processEntry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.root, t.known[root.pid] = root, root.started
}

// members returns the PIDs of the tree's live processes.
func (t *tree) members() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The system gives the root's PID to another process only when its session is empty.
	session := t.root.pid
	if now, ok := lookUpProcess(session); session == 0 || ok && now.started != t.root.started {
		session = -1
	}
	var found []processEntry
	children := map[int][]processEntry{}
	table, err := processTable()
	if err != nil {
		// Those that we know of can still be ended.
		for pid := range t.known {
			if p, ok := lookUpProcess(pid); ok {
				table = append(table, p)
			}
		}
	}
	for _, p := range table {
		if p.pid == os.Getpid() || p.started < t.root.started {
			continue
		}
		if started, ok := t.known[p.pid]; ok && started == p.started || p.session == session || bytes.Contains(rawEnvironment(p.pid), t.mark) {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	var pids []int
	for i := 0; i < len(found); i++ {
		p := found[i]
		t.known[p.pid] = p.started
		pids = append(pids, p.pid)
		found = append(found, children[p.pid]...)
	}
	return pids
}

// end asks the tree to end, kills what is left after grace or once ctx has
// ended, and waits until it is gone.
func (t *tree) end(ctx context.Context, grace time.Duration) {
	left := t.members()
	if grace > 0 && len(left) > 0 {
		// A stopped process acts on SIGTERM only once it is continued.
		signalAll(left, syscall.SIGTERM)
		signalAll(left, syscall.SIGCONT)
		polite, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		poll(polite, func() bool { left = t.members(); return len(left) == 0 })
	}
	if len(left) > 0 {
		firm, cancel := context.WithTimeout(context.WithoutCancel(ctx), killWait)
		defer cancel()
		poll(firm, func() bool {
			left = t.members()
			signalAll(left, syscall.SIGKILL)
			return len(left) == 0
		})
	}
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal)
	}
}

func isAlive(pid int) bool {
	_, ok := lookUpProcess(pid)
	return ok
}

// exitCode follows the shell: 128 plus the signal for a process that one ended.
func exitCode(state *os.ProcessState) int {
	if state == nil {
		return UnknownExitCode
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
