package node

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
)

// guests is a launch's side of the hosts of other runtimes.
type guests struct {
	arrivals chan guest.Process
	// refuse makes every later process run undebugged, and leave frees what the hosts hold. Both may be called twice.
	refuse, leave func()
	// These are complete before the command starts.
	greeters []func(*engine.Target, launch.Inspector)
	tools    []string
}

func (g *guests) isTool(script string) bool {
	return slices.ContainsFunc(g.tools, func(end string) bool { return strings.HasSuffix(filepath.ToSlash(script), end) })
}

// CompileScript implements guest.Drafter.
func (h *thread) CompileScript(ctx context.Context, text string, keep bool) (id string, err error) {
	return v8.CompileScript(ctx, h.cdp, 1, text, keep)
}

// expect returns the launch's Prepare. refuse and leave must follow, also if that fails.
func (g *guests) expect(ctx context.Context, hosts []guest.Host, starting guest.Launch) func(*launch.NodeSpec, string) error {
	var leaves []func()
	refused := make(chan struct{})
	g.arrivals, g.refuse = make(chan guest.Process), sync.OnceFunc(func() { close(refused) })
	g.leave = sync.OnceFunc(func() {
		for _, leave := range leaves {
			leave()
		}
	})
	starting.Join = func(process guest.Process) bool {
		select {
		case g.arrivals <- process:
			return true
		case <-refused:
			return false
		}
	}
	starting.Meet = func(greet func(*engine.Target, launch.Inspector)) { g.greeters = append(g.greeters, greet) }
	starting.Tools = func(scripts ...string) { g.tools = append(g.tools, scripts...) }
	return func(spec *launch.NodeSpec, dir string) error {
		if spec.NoDebug {
			return nil
		}
		given := spec.Env
		spec.Env, spec.Guests = map[string]*string{}, map[string]string{}
		spec.Sighted = map[string]func(func() []int){}
		maps.Copy(spec.Env, given)
		starting.Spec, starting.Dir = spec, dir
		for _, prepare := range hosts {
			leave, err := prepare(ctx, starting)
			if err != nil {
				return err
			}
			if leave != nil {
				leaves = append(leaves, leave)
			}
		}
		return nil
	}
}
