package node

import (
	"context"
	"maps"
	"sync"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
)

// guests is a launch's side of the hosts of other runtimes.
type guests struct {
	arrivals chan guest.Process
	// refuse makes every later process run undebugged, and leave frees what the hosts hold. Both may be called twice.
	refuse, leave func()
	// greeters is complete before the command starts.
	greeters []func(*engine.Target, launch.Inspector)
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
