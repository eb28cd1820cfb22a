// Package browser drives web pages over CDP: navigation, locators, input,
// forms, screenshots, storage and network traffic.
//
// It knows nothing of breakpoints. Whatever runs the page's own code is split
// into a plan and a deed (see Action), so that the caller can answer as soon as
// that code pauses or opens a dialog, and let the deed finish afterwards.
package browser

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/browser/emulation"
	"stepgate/adapter/internal/browser/mocks"
	"stepgate/adapter/internal/browser/requests"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/protocol"
)

// Pages is the state of one browser session. It is safe for concurrent use.
type Pages struct {
	network   *requests.Follower
	emulation emulation.Emulator
	mocks     *mocks.Set
	onDialog  func(*protocol.Dialog)
	// input holds a token while a deed gives input, so that two never interleave.
	input chan struct{}

	// mu guards the rest, and the changing fields of each Page. It is never held across I/O.
	mu sync.Mutex
	// changed is closed and replaced whenever something that can be waited for happens.
	changed chan struct{}
	pages   []*Page
	handles handles
}

// New returns the state of a session that has no targets yet. onDialog is told
// of the dialog that is open, or with nil that none is. It must not block.
func New(onDialog func(*protocol.Dialog)) *Pages {
	network := requests.NewFollower()
	return &Pages{network: network, mocks: mocks.NewSet(network.Mocked), onDialog: onDialog, input: make(chan struct{}, 1), changed: make(chan struct{})}
}

// Target is a page, an iframe in a process of its own, or a worker.
type Target struct {
	Session *cdp.Session
	// ID is the name that clients use, and ChromeID the browser's.
	ID       protocol.TargetID
	ChromeID string
	// Type is Chrome's: page, iframe, worker, service_worker and so on.
	Type   string
	Record requests.Recorder
	// Engine has the target's scripts.
	Engine *engine.Target
}

// Add starts to follow a target, and forgets it when its session ends. It does
// not block, so it can run before a target that is held at its start is released.
func (ps *Pages) Add(target Target) {
	var page *Page
	if slices.Contains([]string{"page", "iframe", "webview", "app", "background_page"}, target.Type) {
		page = &Page{pages: ps, target: target, worlds: map[string]world{}}
		ps.update(func() { ps.pages = append(ps.pages, page) })
	}
	ps.network.Follow(&requests.Source{Session: target.Session, ID: target.ID, Record: target.Record})
	if page != nil {
		target.Session.Listen(page.apply)
		target.Session.Send("Page.enable", nil)
		target.Session.Send("Page.setLifecycleEventsEnabled", cdp.Params{"enabled": true})
	}
	ps.emulation.Add(target.Session, target.Type)
	ps.mocks.Add(target.Engine)
	go func() {
		<-target.Session.Done()
		ps.network.SourceGone(target.Session)
		if page != nil {
			page.setDialog(nil)
		}
		ps.update(func() {
			ps.pages = slices.DeleteFunc(ps.pages, func(p *Page) bool { return p == page })
			ps.handles.forget(func(n node) bool { return n.page == page })
		})
	}()
}

// Page returns the page that a CDP session addresses. A worker has none.
func (ps *Pages) Page(session *cdp.Session) (*Page, error) {
	if page := ps.find(func(p *Page) bool { return p.target.Session == session }); page != nil {
		return page, nil
	}
	if session.Ended() {
		return nil, backend.ErrClosed
	}
	return nil, protocol.Errorf(protocol.CodeUnsupportedTarget,
		"that target has no document. Leave out session_id, or give that of an iframe or popup from list_targets")
}

func (ps *Pages) find(matches func(*Page) bool) *Page {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if i := slices.IndexFunc(ps.pages, matches); i >= 0 {
		return ps.pages[i]
	}
	return nil
}

// update changes the state under the lock, and wakes whoever waits on it.
func (ps *Pages) update(change func()) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	change()
	close(ps.changed)
	ps.changed = make(chan struct{})
}

// Action is an operation that has been checked and is ready to run the page's code.
type Action[Result any] struct {
	// Result describes the action as if it were done.
	Result Result
	// Page is where it acts, and URL the address of the document that it acts on, if that may be an iframe's.
	Page *Page
	URL  string
	// Embedded holds the URLs of the iframes that a click may go through to.
	Embedded []string
	// Do performs it, and is nil if there is nothing to do. It lasts for as long
	// as the page is paused or shows a dialog. Its context should outlive the
	// request. If it is cancelled, keys and buttons are let go.
	Do func(ctx context.Context) error
}

// Explain gives a failure that only this package can recognise its code, and returns any other as it is.
func Explain(err error) error {
	if isStale(err) {
		return protocol.Errorf(protocol.CodeNotFound, "the element or its page was replaced during the call. Try again")
	}
	return err
}

// decode reads an event's parameters, and reports whether they have the expected shape.
func decode(event cdp.Event, into any) bool { return json.Unmarshal(event.Params, into) == nil }
