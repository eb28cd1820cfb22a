package browser

import (
	"sync/atomic"

	"stepgate/adapter/internal/backend/v8/cdp"
)

// redirectWatch judges each document that a page asks for, before the request is sent.
type redirectWatch struct {
	permit  func(url string) error
	refusal atomic.Pointer[error]
}

// refused returns the first refusal, or nil.
func (w *redirectWatch) refused() error {
	if refusal := w.refusal.Load(); refusal != nil {
		return *refusal
	}
	return nil
}

// watchRedirects holds the page's documents to permit until stop is called. A newer watch replaces it.
func (p *Page) watchRedirects(permit func(url string) error) (watch *redirectWatch, stop func()) {
	watch = &redirectWatch{permit: permit}
	if permit == nil {
		return watch, func() {}
	}
	p.watching.Lock()
	defer p.watching.Unlock()
	p.watch.Store(watch)
	// This is in force at once, but a paused or busy page would hold up the reply.
	p.Session().Send("Fetch.enable", cdp.Params{"patterns": []cdp.Params{{"resourceType": "Document"}}})
	return watch, func() {
		p.watching.Lock()
		defer p.watching.Unlock()
		if p.watch.CompareAndSwap(watch, nil) {
			p.Session().Send("Fetch.disable", nil)
		}
	}
}

// judgeRequest runs on the reader. An iframe may load anything, since it is judged when it is acted on.
func (p *Page) judgeRequest(event cdp.Event) {
	var held struct {
		RequestID, FrameID string
		Request            struct{ URL, URLFragment string }
	}
	if !decode(event, &held) {
		return
	}
	if watch := p.watch.Load(); watch != nil && held.FrameID == p.target.ChromeID {
		if err := watch.permit(held.Request.URL + held.Request.URLFragment); err != nil {
			watch.refusal.CompareAndSwap(nil, &err)
			p.Session().Send("Fetch.failRequest", cdp.Params{"requestId": held.RequestID, "errorReason": "BlockedByClient"})
			return
		}
	}
	p.Session().Send("Fetch.continueRequest", cdp.Params{"requestId": held.RequestID})
}
