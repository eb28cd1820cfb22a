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
// first of: it is done, the program pauses, a dialog opens, the timeout.
//
// With only set, pauses of other targets do not count. After an interruption the
// action goes on in the background, for as long as the session does, so it may
// touch its caller's variables only until it has returned without one.
func Interruptible(ctx context.Context, r *dispatch.Request, only *engine.Target, timeout time.Duration, action func(context.Context) error) (protocol.Interruption, error) {
	s := r.Session
	s.CatchUp(ctx)
	before, dialogBefore := s.NewestPause(nil), s.OpenDialog()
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
	for {
		changed := r.Registry.Changed()
		if pause := s.NewestPause(only); pause != nil && (before == nil || pause.ID > before.ID) {
			return protocol.Interruption{Pause: describe.Pause(context.WithoutCancel(ctx), r.Session, r.Client, pause)}, nil
		}
		if dialog := s.OpenDialog(); dialog != nil && dialog != dialogBefore {
			return protocol.Interruption{Dialog: dialog}, nil
		}
		select {
		case err := <-done:
			return protocol.Interruption{}, err
		case <-changed:
		case <-ctx.Done():
			abandon()
			return protocol.Interruption{}, ctx.Err()
		}
	}
}
