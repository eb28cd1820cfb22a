package browser

import (
	"context"
	"slices"
	"sync/atomic"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// Page is a target that has a document.
type Page struct {
	pages  *Pages
	target Target
	watch  atomic.Pointer[redirectWatch]

	// The rest is guarded by pages.mu.
	paused bool
	dialog *protocol.Dialog
	load   load
	// leaving is set from the page's own request for another document until that one is parsed, or the request comes to nothing.
	leaving bool
	// worlds holds our isolated world in each frame, by the frame's id.
	worlds map[string]world
}

// load is how far the main frame's document has come.
type load struct {
	loaderID string
	url      string
	// earlier holds the loaders of the last few documents, which may have forwarded to this one.
	earlier []string
	// reached holds the names of Chrome's lifecycle events so far.
	reached []string
}

// maxEarlierLoads is more documents than a page goes through between two looks at it.
const maxEarlierLoads = 8

// begin moves on to a document, unless it is the current one.
func (l *load) begin(loaderID string) {
	if loaderID != l.loaderID {
		*l = load{loaderID: loaderID, earlier: append(l.earlier[max(len(l.earlier)-maxEarlierLoads, 0):], l.loaderID)}
	}
}

// Session returns the CDP session that addresses the page.
func (p *Page) Session() *cdp.Session { return p.target.Session }

// apply records one event. It runs on the connection's reader.
func (p *Page) apply(event cdp.Event) {
	switch event.Method {
	case "Debugger.paused", "Debugger.resumed":
		p.pages.update(func() { p.paused = event.Method == "Debugger.paused" })
	case "Page.javascriptDialogOpening":
		var opened struct{ Type, Message, DefaultPrompt string }
		if decode(event, &opened) {
			p.setDialog(&protocol.Dialog{Type: opened.Type, Message: values.Truncate(opened.Message, maxTextChars), DefaultPrompt: opened.DefaultPrompt})
		}
	case "Page.javascriptDialogClosed":
		p.setDialog(nil)
	case "Page.frameNavigated":
		var navigated struct {
			Frame frame
			Type  string
		}
		if decode(event, &navigated) {
			p.committed(navigated.Frame, navigated.Type == "BackForwardCacheRestore")
		}
	case "Page.frameRequestedNavigation", "Page.frameStoppedLoading", "Page.navigatedWithinDocument":
		var change struct{ FrameID, Disposition string }
		if decode(event, &change) && change.FrameID == p.target.ChromeID {
			p.pages.update(func() { p.leaving = change.Disposition == "currentTab" })
		}
	case "Page.domContentEventFired":
		p.pages.update(func() { p.leaving = false })
	case "Page.frameDetached":
		var detached struct{ FrameID string }
		if decode(event, &detached) {
			p.pages.update(func() { p.forgetFrames(func(id string) bool { return id == detached.FrameID }) })
		}
	case "Page.lifecycleEvent":
		var step struct{ FrameID, LoaderID, Name string }
		if decode(event, &step) {
			p.pages.update(func() {
				// No frameNavigated comes for a document that commits while the domain is being enabled.
				if step.FrameID == p.target.ChromeID {
					p.load.begin(step.LoaderID)
				}
				if step.LoaderID == p.load.loaderID && !slices.Contains(p.load.reached, step.Name) {
					p.load.reached = append(p.load.reached, step.Name)
				}
			})
		}
	}
}

func (p *Page) committed(f frame, restored bool) {
	main := f.ID == p.target.ChromeID || f.ParentID == ""
	p.pages.update(func() {
		p.forgetFrames(func(id string) bool { return main || id == f.ID })
		if main {
			// A paused document that is replaced does not always say that it resumed.
			p.paused = false
			p.load.begin(f.LoaderID)
			p.load.url = f.URL + f.URLFragment
			if restored {
				p.load.reached = []string{"DOMContentLoaded", "load"}
			}
		}
	})
	p.pages.network.DocumentReplaced(p.Session(), f.LoaderID, func(frameID string) bool { return main || frameID == f.ID })
}

// forgetFrames drops what belongs to the documents of some frames. pages.mu is held.
func (p *Page) forgetFrames(gone func(frameID string) bool) {
	for id := range p.worlds {
		if gone(id) {
			delete(p.worlds, id)
		}
	}
	p.pages.handles.forget(func(n node) bool { return n.page == p && gone(n.frameID) })
}

// await blocks until done is closed, or until check, which runs under pages.mu
// after each change, returns true or an error.
func (p *Page) await(ctx context.Context, done <-chan struct{}, check func() (bool, error)) error {
	for {
		p.pages.mu.Lock()
		ok, err := check()
		changed := p.pages.changed
		p.pages.mu.Unlock()
		if ok || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-done:
			return nil
		case <-p.Session().Done():
			return backend.ErrClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// answer waits for a reply from the page's process. Nothing there is answered
// behind a dialog, so unless patient it fails as soon as one is open.
func (p *Page) answer(ctx context.Context, reply *cdp.Reply, result any, patient bool) error {
	err := p.await(ctx, reply.Done(), func() (bool, error) {
		if patient {
			return false, nil
		}
		return false, p.pages.dialogError()
	})
	if err != nil {
		select {
		case <-reply.Done():
		default:
			return err
		}
	}
	return reply.Wait(ctx, result)
}

// call makes a call that the page's process answers, also during a pause.
func (p *Page) call(ctx context.Context, method string, params, result any) error {
	return p.answer(ctx, p.Session().Send(method, params), result, false)
}

// held reports whether the page is paused or behind a dialog. pages.mu is held.
func (p *Page) held() bool { return p.paused || p.pages.pageWithDialog() != nil }

// running waits until the page is neither paused nor behind a dialog.
func (p *Page) running(ctx context.Context) error {
	return p.await(ctx, nil, func() (bool, error) { return !p.held(), nil })
}

// dispatch sends one input event and waits until the page has handled it.
// Chrome drops input that arrives during a pause, so it waits that out first.
func (p *Page) dispatch(ctx context.Context, method string, params cdp.Params) error {
	if err := p.running(ctx); err != nil {
		return err
	}
	return p.answer(ctx, p.Session().Send(method, params), nil, true)
}

// settle waits for the end of the page's current task, so that a pause or a
// dialog in it is seen before the caller answers. If the page goes away
// instead, that is as good.
func (p *Page) settle(ctx context.Context) {
	_ = p.answer(ctx, p.Session().Send("Page.getFrameTree", nil), nil, true)
	// That is also answered during a pause, which the caller may not have been told of yet.
	_ = p.running(ctx)
}
