package browser

import (
	"sync/atomic"

	"stepgate/adapter/internal/backend/v8/intercept"
)

// redirectWatch judges each document that a page asks for, before the request is sent.
type redirectWatch struct {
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
	watch = &redirectWatch{}
	if permit == nil {
		return watch, func() {}
	}
	p.watch.Store(watch)
	// An iframe may load anything, since it is judged when it is acted on.
	judge := func(held *intercept.Request) {
		if p.watch.Load() == watch && held.FrameID == p.target.ChromeID {
			if err := permit(held.Request.URL + held.Request.URLFragment); err != nil {
				watch.refusal.CompareAndSwap(nil, &err)
				held.Fail("BlockedByClient")
				return
			}
		}
		held.Next()
	}
	_, stop = intercept.Add(p.Session(), intercept.Rule{Stage: intercept.BeforeSending, Patterns: []intercept.Pattern{{Type: "Document"}}, Guard: true, Handle: judge})
	return watch, stop
}
