// Package invoke runs the program's code for a request, and answers early when
// that code pauses or opens a dialog.
package invoke

import (
	"context"
	"fmt"
	"time"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/protocol"
)

// Interruptible runs an action that runs the program's code, and returns at the
// first of: it is done, the program pauses, a dialog opens, the timeout. A page's
// server that pauses in another session counts too.
//
// With only set, pauses of other targets do not count. After an interruption the
// action goes on in the background, for as long as the session does, so it may
// touch its caller's variables only until it has returned without one.
func Interruptible(ctx context.Context, r *dispatch.Request, only *engine.Target, timeout time.Duration, action func(context.Context) error) (protocol.Interruption, error) {
	s := r.Session
	s.CatchUp(ctx)
	before, dialogBefore, servers := s.NewestPause(nil), s.OpenDialog(), watchServers(r)
	acting, abandon := context.WithCancel(s.Registry.Context())
	done := make(chan error, 1)
	go func() {
		defer abandon()
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("panic: %v", cause)
			}
		}()
		done <- action(acting)
	}()

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// settled is set once the action is done.
	var settled <-chan struct{}
	for {
		changed := r.Registry.Changed()
		if pause := s.NewestPause(only); pause != nil && (before == nil || pause.ID > before.ID) {
			return protocol.Interruption{Pause: describe.Pause(context.WithoutCancel(ctx), r.Session, r.Client, pause)}, nil
		}
		if dialog := s.OpenDialog(); dialog != nil && dialog != dialogBefore {
			return protocol.Interruption{Dialog: dialog}, nil
		}
		if server, pause := servers.paused(); pause != nil {
			return protocol.Interruption{PausedSession: server.ID, Pause: describe.Pause(context.WithoutCancel(ctx), server, r.Client, pause)}, nil
		}
		select {
		case err := <-done:
			// An evaluation has a value to give, which a later pause must not replace.
			if err != nil || only != nil || !servers.mayPause() {
				return protocol.Interruption{}, err
			}
			settled = servers.settled(ctx)
		case <-settled:
			return protocol.Interruption{}, nil
		case <-changed:
		case <-ctx.Done():
			if settled != nil {
				return protocol.Interruption{}, nil
			}
			abandon()
			return protocol.Interruption{}, ctx.Err()
		}
	}
}
