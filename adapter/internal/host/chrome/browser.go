// Package chrome is the host of Chrome and its kin: it starts or finds a browser,
// and hands the selected page, with its popups, frames and workers, to a session.
package chrome

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/protocol"
)

// Runtime says what Chrome can do.
var Runtime = ability.Runtime{
	Name:   "Chrome",
	Lacks:  map[ability.Ability]string{ability.AttachByURL: "", ability.AttachByPID: "", ability.ExplainWaiting: "Profile its Node server instead"},
	Partly: map[ability.Ability]string{ability.Children: "its frames and popups"},
}

var traits = engine.Traits{
	Runtime: Runtime,
	// An Electron page can use Node.
	Traits:           scripts.Traits{Internal: []string{"node:"}, FragileReturns: true},
	CheapAsyncStacks: true, ReportsEveryUncaught: true, ImportsInEvaluation: true,
	NoTarget: "no page is attached in this session right now; try again in a moment",
}

// PageInfo describes one of a browser's targets, attached or not.
type PageInfo struct {
	TargetID string
	Type     string
	URL      string
	Title    string
	OpenerID string
}

// Browser is the connection to a whole browser. Its session has the selected
// page, the popups of that page, and their frames and workers.
type Browser struct {
	Session *engine.Session
	// Note says how a launch differed from what was asked.
	Note string

	conn *cdp.Conn
	// process is nil for a browser that was attached to.
	process *launch.Browser
	// remote says that it runs on another machine.
	remote bool
	// guest says that a launched command has started it, and that all its pages are in that command's session.
	guest  bool
	logger *zap.Logger
	// passing is the pass in force, or nil.
	passing atomic.Pointer[passing]

	mu sync.Mutex
	// wantedRoot is the target that becomes the root when it is attached.
	wantedRoot PageInfo
	// rootArrived is closed at that moment.
	rootArrived chan struct{}
}

// Launch starts a browser, and selects its blank first page.
func Launch(ctx context.Context, options engine.Options, spec launch.ChromeSpec) (*Browser, error) {
	process, err := launch.StartChrome(ctx, spec)
	if err != nil {
		return nil, err
	}
	b := newBrowser(options, process.Conn(), process)
	b.Note = process.Note
	// The first page may not exist yet, so whichever is attached first is the root.
	return b, b.start(ctx, PageInfo{})
}

// Attach connects to a running browser, and selects the first target that choose accepts.
func Attach(ctx context.Context, options engine.Options, endpoint launch.Endpoint, choose func([]PageInfo) (PageInfo, error)) (*Browser, error) {
	conn, err := v8.Dial(ctx, endpoint.URL)
	if err != nil {
		return nil, err
	}
	b := newBrowser(options, conn, nil)
	pages, err := b.Pages(ctx)
	var chosen PageInfo
	if err == nil {
		chosen, err = choose(pages)
	}
	if err != nil {
		b.Session.Close()
		return nil, err
	}
	return b, b.start(ctx, chosen)
}

func newBrowser(options engine.Options, conn *cdp.Conn, process *launch.Browser) *Browser {
	b := &Browser{conn: conn, process: process, remote: options.Files.NoDisk, logger: options.Logger}
	if options.Pass != nil {
		b.passing.Store(newPassing(options.Pass))
	}
	b.Session = engine.NewSession(engine.Program{Kind: protocol.KindBrowser, Launched: process != nil, Traits: traits, Host: b}, options)
	return b
}

// start closes the session if it fails.
func (b *Browser) start(ctx context.Context, root PageInfo) error {
	s := b.Session
	b.listen(b.conn.Root(), nil)
	s.Spawn(func() {
		<-b.conn.Done()
		s.Finish(engine.End{Reason: "the browser was closed"})
	})
	err := b.awaitRoot(ctx, root, func() error {
		b.conn.Root().Send("Target.setDiscoverTargets", cdp.Params{"discover": true})
		if err := b.conn.Root().Call(ctx, "Target.setAutoAttach", autoAttach(nil), nil); err != nil {
			return err
		}
		if root.TargetID != "" && b.byRuntimeID(root.TargetID) == nil {
			return b.attachTo(ctx, root.TargetID)
		}
		return nil
	})
	if err != nil {
		s.Close()
	}
	return err
}

func autoAttach(filter []cdp.Params) cdp.Params {
	params := cdp.Params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}
	if filter != nil {
		params["filter"] = filter
	}
	return params
}

func (b *Browser) attachTo(ctx context.Context, id string) error {
	return b.conn.Root().Call(ctx, "Target.attachToTarget", cdp.Params{"targetId": id, "flatten": true}, nil)
}

// awaitRoot makes root the root once attach has caused it to be attached.
func (b *Browser) awaitRoot(ctx context.Context, root PageInfo, attach func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 3*v8.ConnectTimeout)
	defer cancel()
	arrived := make(chan struct{})
	b.mu.Lock()
	b.wantedRoot, b.rootArrived = root, arrived
	b.mu.Unlock()
	err := attach()
	if err == nil {
		select {
		case <-arrived:
			// A page that is behind a dialog never gets ready, and can still be reloaded.
			ready, cancel := context.WithTimeout(ctx, scripts.Patience)
			defer cancel()
			select {
			case <-b.Session.Root().Ready:
			case <-ready.Done():
			}
			return nil
		case <-b.conn.Done():
			err = backend.ErrClosed
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return protocol.Errorf(protocol.CodeAttachFailed, "the browser did not hand over its page (%v); check that it has one open, and try again", err)
}

// Pages lists the browser's targets.
func (b *Browser) Pages(ctx context.Context) ([]PageInfo, error) {
	var reply struct{ TargetInfos []PageInfo }
	err := b.conn.Root().Call(ctx, "Target.getTargets", nil, &reply)
	return slices.DeleteFunc(reply.TargetInfos, func(page PageInfo) bool { return page.Type == "browser_ui" }), err
}

// ListPages lists a browser's targets, and attaches to none.
func ListPages(ctx context.Context, endpoint launch.Endpoint) ([]PageInfo, error) {
	conn, err := v8.Dial(ctx, endpoint.URL)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return (&Browser{conn: conn}).Pages(ctx)
}

// Select makes another target the root, and lets go of everything else.
func (b *Browser) Select(ctx context.Context, page PageInfo) error {
	s := b.Session
	leaving := s.Targets()
	// The old root's end must not end the session.
	s.Dethrone()
	withdrawing, cancel := context.WithTimeout(ctx, engine.CloseTimeout)
	defer cancel()
	s.Each(withdrawing, func(t *engine.Target) { leave(withdrawing, t) })
	for _, t := range leaving {
		session := threadOf(t).session
		b.conn.Root().Send("Target.detachFromTarget", cdp.Params{"sessionId": session.ID()})
		session.Close()
		t.Forget()
	}
	err := b.awaitRoot(ctx, page, func() error { return b.attachTo(ctx, page.TargetID) })
	if err != nil {
		s.Finish(engine.End{Reason: "the page that was selected has gone"})
	}
	return err
}

// Terminate implements engine.Host. Of a browser that was attached to, it closes only the page.
func (b *Browser) Terminate(ctx context.Context) {
	if b.process != nil {
		b.process.Stop(ctx)
	} else if root := b.Session.Root(); root != nil {
		_ = b.conn.Root().Call(ctx, "Target.closeTarget", cdp.Params{"targetId": root.RuntimeID}, nil)
	}
}

// Close implements engine.Host.
func (b *Browser) Close(ctx context.Context) (left string) {
	if b.process != nil {
		b.process.Stop(ctx)
	} else {
		b.Session.Each(ctx, func(t *engine.Target) { leave(ctx, t) })
	}
	b.conn.Close()
	return ""
}
