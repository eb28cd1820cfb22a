package bun

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"path/filepath"
	"strconv"

	"go.uber.org/zap"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/launch/sockets"
)

// Expect is the guest.Host of Bun.
//
// Each Bun process of the tree opens its inspector on a free port, prints nothing, waits, and
// connects once to our doorbell. That tells who it is, and its sockets then tell the port. Bun can
// also speak to a debugger over a connection of its own making, but then never exits by itself.
func Expect(_ context.Context, l guest.Launch) (leave func(), err error) {
	ctx := l.Session.Context()
	bell, address, err := openDoorbell(ctx, l.Dir)
	if err != nil {
		// Most commands have no Bun in them, and must not fail for its sake.
		l.Spec.Guests[Runtime.Name] = fmt.Sprintf("the command runs Bun, whose code runs without a debugger: %v. Set TMPDIR to a folder with a short path", err)
		return nil, nil
	}
	secret := rand.Text()
	l.Spec.Env["BUN_INSPECT"], l.Spec.Env["BUN_INSPECT_NOTIFY"] = new("ws://127.0.0.1:0/"+secret+"?wait=1"), &address
	if l.Spec.Guests[Runtime.Name] = ""; l.Options.Pass == nil && (settings{args: l.Spec.Args}).isolatesTests() {
		l.Spec.Guests[Runtime.Name] = onlyFirstFile
	}
	l.Session.Spawn(func() {
		for {
			ring, err := bell.Accept()
			if err != nil {
				return
			}
			l.Session.Spawn(func() {
				pid, err := peerOf(ctx, ring)
				_ = ring.Close()
				if err == nil {
					err = admit(ctx, l, pid, secret)
				}
				if err != nil {
					l.Options.Logger.Debug("a Bun process was not attached to", zap.Int("pid", pid), zap.Error(err))
				}
			})
		}
	})
	return func() { _ = bell.Close() }, nil
}

// admit connects to a process that waits, and hands it to the launch.
func admit(ctx context.Context, l guest.Launch, pid int, secret string) error {
	open, err := sockets.Of(ctx, pid)
	if err != nil {
		return err
	}
	err = net.ErrClosed
	// The program has not started, so another port is only that of the user's own --inspect, or one that it has inherited.
	for _, socket := range open {
		if !socket.Listens() || socket.Local.Addr().String() != "127.0.0.1" {
			continue
		}
		inspector := launch.Inspector{PID: pid, Port: socket.Port(), URL: fmt.Sprintf("ws://127.0.0.1:%d/%s", socket.Port(), secret)}
		var h *thread
		if h, err = connect(ctx, inspector.URL, l.Session, l.Options.Logger); err != nil {
			continue
		}
		adopt := func(root bool) *engine.Target { return h.adopt("process_"+strconv.Itoa(pid), root) }
		if err = h.introduce(ctx); l.Options.Pass != nil || l.Options.CompileProbes {
			h.watchTexts(ctx, l)
		}
		if inspector.Script = h.about.Main; !filepath.IsAbs(inspector.Script) || filepath.Base(inspector.Script) == "[eval]" {
			inspector.Script = "[eval]"
		}
		if err != nil || !l.Join(guest.Process{Inspector: inspector, Adopt: adopt}) {
			h.HangUp(context.WithoutCancel(ctx))
		}
		break
	}
	return err
}
