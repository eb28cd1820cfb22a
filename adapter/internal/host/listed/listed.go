// Package listed attaches to the program that an inspector's port lists, and to each one that
// takes its place there: after a reload, a restart by a watcher, or for the next file of tests.
package listed

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/loopback"
	"stepgate/adapter/protocol"
	"stepgate/sourcemaps"
)

// Runtime is a host's part of that.
type Runtime struct {
	Kind   protocol.Kind
	Traits engine.Traits
	// Adopt makes the session's root of a connection, with a ThreadHost that is a Thread. It returns nil once the session is closing.
	Adopt func(*engine.Session, *cdp.Conn, launch.Endpoint) *engine.Target
	// KeepsID says that a program is listed under the same id as the one before it.
	KeepsID bool
}

// Thread is a host's part of the root.
type Thread interface {
	// Leave takes out what the host has put in, once the engine's part is gone, and hangs up.
	Leave(context.Context)
	// Terminate ends the program, if it can be.
	Terminate(context.Context)
	// BreaksOnStart reports whether releasing the program leads to a pause.
	BreaksOnStart(context.Context) bool
	// End says how the program ended, if the port then closes.
	End() engine.End
}

// Attached is a program that was running before we came, and should be after.
type Attached struct {
	Session *engine.Session
	// Left is what Close reports as not put back. It is set before the session is used.
	Left string

	runtime  Runtime
	endpoint launch.Endpoint
	root     atomic.Pointer[engine.Target]
}

// Attach connects to an endpoint, and holds a program that waits until the session is released.
func Attach(ctx context.Context, options engine.Options, endpoint launch.Endpoint, runtime Runtime) (*Attached, error) {
	a := &Attached{runtime: runtime, endpoint: endpoint}
	a.Session = engine.NewSession(engine.Program{Kind: runtime.Kind, Traits: runtime.Traits, Host: a}, options)
	if err := a.connect(ctx, endpoint); err != nil {
		a.Session.Abandon()
		return nil, err
	}
	a.Session.Spawn(a.follow)
	return a, nil
}

// connect returns once the loaded scripts are known.
func (a *Attached) connect(ctx context.Context, endpoint launch.Endpoint) error {
	conn, err := v8.Dial(ctx, endpoint.URL)
	if err != nil {
		return err
	}
	t := a.runtime.Adopt(a.Session, conn, endpoint)
	if t == nil {
		conn.Close()
		return context.Canceled
	}
	ctx, cancel := context.WithTimeout(ctx, v8.ConnectTimeout)
	defer cancel()
	// The reply follows the announcement of every loaded script.
	if err := conn.Root().Call(ctx, "Runtime.getIsolateId", nil, nil); err != nil {
		conn.Close()
		t.Forget()
		if errors.Is(err, context.Canceled) {
			return err
		}
		return protocol.Errorf(protocol.CodeAttachFailed,
			"%s did not answer (%v). It may be blocked or stopped, or have room for only one debugger: close any other, and try again", a.runtime.Traits.Runtime.Name, err)
	}
	a.root.Store(t)
	t.LetRun()
	return nil
}

const (
	// The pause between two looks at a port that lists nothing new grows from firstLook to slowestLook.
	firstLook   = 5 * time.Millisecond
	slowestLook = 250 * time.Millisecond
)

// follow runs until the port closes, or the session does.
func (a *Attached) follow() {
	ctx, seen := a.Session.Context(), map[string]bool{}
	for pause := firstLook; ; pause = min(pause*3/2, slowestLook) {
		last := a.root.Load()
		seen[last.RuntimeID] = !a.runtime.KeepsID
		<-last.Context().Done()
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		programs, err := launch.Programs(ctx, a.endpoint)
		if ctx.Err() != nil {
			return
		} else if err != nil {
			a.Session.Finish(last.Host.(Thread).End())
			return
		}
		at := slices.IndexFunc(programs, func(next launch.Endpoint) bool {
			return !seen[next.ID] && (!a.runtime.KeepsID || path(next) == path(a.endpoint))
		})
		if at >= 0 && a.connect(ctx, programs[at]) == nil {
			pause = firstLook
		}
	}
}

func path(endpoint launch.Endpoint) string {
	return endpoint.URL[strings.LastIndexByte(endpoint.URL, '/'):]
}

func (a *Attached) thread() Thread { return a.root.Load().Host.(Thread) }

// Endpoint returns the inspector that was first connected to.
func (a *Attached) Endpoint() launch.Endpoint { return a.endpoint }

// BreaksOnStart reports whether releasing the program leads to a pause.
func (a *Attached) BreaksOnStart(ctx context.Context) bool { return a.thread().BreaksOnStart(ctx) }

// Terminate implements engine.Host.
func (a *Attached) Terminate(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, engine.CloseTimeout)
	defer cancel()
	a.thread().Terminate(ctx)
}

// Close implements engine.Host.
func (a *Attached) Close(ctx context.Context) (left string) {
	a.Session.Each(ctx, func(t *engine.Target) {
		t.Withdraw(ctx)
		t.Realm.Uninstall(ctx)
	})
	late := ctx.Err() != nil
	a.thread().Leave(ctx)
	switch {
	case a.Session.Ended() != nil:
		return ""
	case late:
		return strings.TrimSuffix("the program did not answer in time, so it may keep a hidden global of stepgate's; "+a.Left, "; ")
	}
	return a.Left
}

// Maps is the Fetch of a program that cannot be made to read a file for us.
type Maps struct {
	// Remote says that the program runs on another machine.
	Remote bool
}

// Fetch implements engine.ThreadHost.
func (m Maps) Fetch(ctx context.Context, location string) ([]byte, error) {
	if m.Remote || filepath.IsAbs(location) {
		return nil, errors.New("it is not on this machine")
	}
	return loopback.GetMap(ctx, location, sourcemaps.MaxSize)
}

// AwaitScripts returns the settle of a thread whose code is parsed before a debugger can come, and so
// is held by nothing but the wait for it. The thread gets its points only once that code is known.
func AwaitScripts(t *engine.Target) (settle func()) {
	return func() {
		select {
		case <-t.Ready:
		case <-t.Context().Done():
		}
	}
}
