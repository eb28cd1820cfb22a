package background

import (
	"context"
	"maps"
	"os"
	"strings"
	"sync"
)

// environment lends this process a caller's variables. Those decide all of a
// launch: where the command and the browser are found, and what they inherit.
// As a call's arguments they would reach the guard, and could take no variable away.
//
// Calls with the same variables overlap, and the others take turns.
type environment struct {
	mu    sync.Mutex
	lent  map[string]string
	users int
	// free is closed when the last user has left.
	free chan struct{}
}

// enter returns once the process has those entries, which it keeps until leave. It calls onWait if that takes time.
func (e *environment) enter(ctx context.Context, entries [][]byte, onWait func()) error {
	wanted := map[string]string{}
	for _, entry := range entries {
		// Windows has entries that start with "=", for each drive's working folder.
		if name, value, _ := strings.Cut(string(entry), "="); name != "" {
			wanted[name] = value
		}
	}
	for onWait = sync.OnceFunc(onWait); ; {
		free := e.try(wanted)
		if free == nil {
			return nil
		}
		onWait()
		select {
		case <-free:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// try enters and returns nil, or returns what to wait for.
func (e *environment) try(wanted map[string]string) <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.users == 0 {
		e.lent, e.free = wanted, make(chan struct{})
		become(wanted)
	} else if !maps.Equal(essentials(e.lent), essentials(wanted)) {
		return e.free
	}
	e.users++
	return nil
}

func (e *environment) leave() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.users--; e.users == 0 {
		close(e.free)
	}
}

// essentials leaves out the variables that a shell changes from one command to the next.
func essentials(variables map[string]string) map[string]string {
	variables = maps.Clone(variables)
	for _, name := range []string{"_", "OLDPWD", "PWD", "SHLVL"} {
		delete(variables, name)
	}
	return variables
}

// become never empties the environment, which other calls read meanwhile.
// Neither change can fail, since every name comes from a real environment.
func become(wanted map[string]string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if _, kept := wanted[name]; !kept && name != "" {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range wanted {
		_ = os.Setenv(name, value)
	}
}
