package bun

import (
	"context"
	"errors"
	"sync/atomic"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

// attached is a process that was running before we came, and should be after.
type attached struct {
	*thread
	closing atomic.Bool
}

// Attach connects to the inspector of a running Bun process.
func Attach(ctx context.Context, options engine.Options, endpoint launch.Endpoint) (*engine.Session, error) {
	a := &attached{}
	s := engine.NewSession(engine.Program{Kind: protocol.KindNode, Traits: *traits(false), Host: a}, options)
	var err error
	if a.thread, err = connect(ctx, endpoint.URL, s, options.Logger); err != nil {
		s.Abandon()
		return nil, protocol.Errorf(protocol.CodeAttachFailed, "%v. Give the whole ws:// URL that this run of Bun printed", err)
	}
	a.remote = endpoint.Remote
	if err := a.introduce(ctx); err != nil {
		s.Spawn(func() {
			// A busy process takes both calls later.
			_ = a.call("leave", a.key()).Wait(context.Background())
			a.backend.Close()
		})
		s.Abandon()
		if errors.Is(err, context.Canceled) {
			return nil, err
		}
		return nil, protocol.Errorf(protocol.CodeAttachFailed, "Bun does not answer (%v). It takes a debugger only between its tasks, so try again when it is not busy", err)
	}
	t := a.adopt("process", true)
	select {
	case <-t.Ready:
	case <-ctx.Done():
		s.Close()
		return nil, ctx.Err()
	}
	t.LetRun()
	s.Spawn(func() {
		<-a.backend.Done()
		if !a.closing.Load() {
			s.Finish(a.end())
		}
	})
	return s, nil
}

func (a *attached) end() engine.End {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.exitCode != nil {
		return engine.Exited(*a.exitCode)
	}
	return engine.End{Reason: "the program crashed, was killed, or restarted", Abrupt: true}
}

// Terminate implements engine.Host.
func (a *attached) Terminate(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, engine.CloseTimeout)
	defer cancel()
	_ = a.call("terminate").Wait(ctx)
	if pause := a.target.Pause(); pause != nil {
		_ = pause.Resume(ctx)
	}
}

// Close implements engine.Host.
func (a *attached) Close(ctx context.Context) (left string) {
	a.closing.Store(true)
	defer a.backend.Close()
	a.target.Withdraw(ctx)
	a.target.Realm.Uninstall(ctx)
	if errors.Is(a.call("leave", a.key()).Wait(ctx), context.DeadlineExceeded) {
		return "Bun was too busy to confirm that our hidden globals are gone"
	}
	return ""
}
