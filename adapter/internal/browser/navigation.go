package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// idleTime without requests makes a page's network idle.
const idleTime = 500 * time.Millisecond

// URL returns the page's address. The browser's own process answers, so this
// works behind a dialog and while a script spins.
func (p *Page) URL(ctx context.Context) (string, error) {
	var reply struct{ TargetInfo struct{ URL string } }
	err := p.Session().Call(ctx, "Target.getTargetInfo", nil, &reply)
	p.pages.mu.Lock()
	defer p.pages.mu.Unlock()
	// The browser has none for a moment, between the commit of a document and hearing of it.
	return cmp.Or(reply.TargetInfo.URL, p.load.url), err
}

// Navigate loads url, and waits for load, domcontentloaded, networkidle or
// none. If the page goes on to another document meanwhile, the wait follows it.
// permit, if set, judges each document on the way before it is requested, and must not block.
func (p *Page) Navigate(ctx context.Context, url, wait string, permit func(url string) error) error {
	p.pages.mu.Lock()
	wasPaused := p.paused
	p.pages.mu.Unlock()

	watch, stop := p.watchRedirects(permit)
	reply := p.Session().Send("Page.navigate", cdp.Params{"url": url})
	err := p.followNavigation(ctx, reply, url, wait, wasPaused)
	// A caller that gives up leaves the redirects going on.
	go func() {
		_ = reply.Wait(context.WithoutCancel(ctx), nil)
		stop()
	}()
	return cmp.Or(watch.refused(), err)
}

func (p *Page) followNavigation(ctx context.Context, reply *cdp.Reply, url, wait string, wasPaused bool) error {
	var started struct {
		LoaderID, ErrorText string
		IsDownload          bool
	}
	err := reply.Wait(ctx, &started)
	var refused *backend.Refusal
	switch shown := values.Truncate(policy.RedactURL(url), maxPreviewChars); {
	case errors.As(err, &refused):
		return protocol.Errorf(protocol.CodeInvalidArg, "cannot go to %q: %s. Give a whole URL, such as http://localhost:3000/", shown, refused.Message)
	case err != nil:
		return err
	case started.IsDownload:
		return protocol.Errorf(protocol.CodeNavigationFailed, "%s is a download, so the page stays where it was", shown)
	case started.LoaderID == "" && started.ErrorText == "", strings.HasPrefix(strings.ToLower(url), "javascript:"):
		// The document stays, and nothing will load.
		if !wasPaused {
			p.settle(ctx)
		}
		return nil
	case started.ErrorText != "":
		if !strings.Contains(started.ErrorText, "ERR_ABORTED") {
			p.awaitErrorPage(ctx, started.LoaderID)
		}
		return protocol.Errorf(protocol.CodeNavigationFailed, "%s did not load: %s. %s", shown, started.ErrorText, advice(url, started.ErrorText))
	}

	milestone := "load"
	if wait == "domcontentloaded" {
		milestone = "DOMContentLoaded"
	}
	err = p.await(ctx, nil, func() (bool, error) {
		committed := p.load.loaderID == started.LoaderID || slices.Contains(p.load.earlier, started.LoaderID)
		return committed && (wait == "none" || slices.Contains(p.load.reached, milestone)), nil
	})
	if err == nil && wait == "networkidle" {
		return p.awaitIdle(ctx)
	}
	return err
}

// awaitIdle waits until the page has asked for nothing for a while.
func (p *Page) awaitIdle(ctx context.Context) (err error) {
	for start := time.Now(); err == nil; err = rest(ctx, retryInterval) {
		if pending, last := p.pages.network.Activity(p.Session()); len(pending) == 0 && min(time.Since(last), time.Since(start)) >= idleTime {
			break
		}
	}
	return err
}

// AwaitLoad returns once the page's present document has loaded.
func (p *Page) AwaitLoad(ctx context.Context) error {
	return p.await(ctx, nil, func() (bool, error) { return slices.Contains(p.load.reached, "load"), nil })
}

// Document returns a word that changes when the page gets another document.
func (p *Page) Document() string {
	p.pages.mu.Lock()
	defer p.pages.mu.Unlock()
	return p.load.loaderID
}

// errorPagePatience bounds the wait for the page that Chrome shows after it has reported a failure.
const errorPagePatience = 5 * time.Second

// awaitErrorPage keeps the next request from meeting the old document as it goes.
func (p *Page) awaitErrorPage(ctx context.Context, loaderID string) {
	ctx, cancel := context.WithTimeout(ctx, errorPagePatience)
	defer cancel()
	_ = p.await(ctx, nil, func() (bool, error) { return p.load.loaderID == loaderID, nil })
}

func advice(url, failure string) string {
	switch {
	case !strings.Contains(url, "://"):
		return "Give a whole URL, such as http://localhost:3000/"
	case strings.Contains(failure, "CONNECTION_REFUSED"):
		return "Check that the server is running on that port"
	default:
		return "get_network_requests shows the request"
	}
}

// Unfinished explains a navigation that ran out of time.
func (p *Page) Unfinished(wait string, timeout time.Duration) error {
	pending, _ := p.pages.network.Activity(p.Session())
	slices.Sort(pending)
	return protocol.Errorf(protocol.CodeTimeout,
		"the page did not reach %s within %d ms, and goes on loading. Still waiting for: %s. Raise timeout_ms, or wait for less",
		wait, timeout.Milliseconds(), cmp.Or(strings.Join(pending[:min(len(pending), 3)], ", "), "no request"))
}

// ErrorStatus returns the HTTP status of the page's document if that is an error, else 0.
func (p *Page) ErrorStatus() int {
	p.pages.mu.Lock()
	loaderID := p.load.loaderID
	p.pages.mu.Unlock()
	// A document's request has the id of its loader.
	if status := p.pages.network.Status(loaderID); status >= 400 {
		return status
	}
	return 0
}

// Reload starts to load the page again. It waits only until the old document
// has gone, so that the next request finds neither it nor its pause.
func (p *Page) Reload(ctx context.Context, hard bool) error {
	p.pages.mu.Lock()
	before := p.load.loaderID
	p.pages.mu.Unlock()
	if err := p.Session().Call(ctx, "Page.reload", cdp.Params{"ignoreCache": hard}, nil); err != nil {
		return err
	}
	return p.await(ctx, nil, func() (bool, error) { return p.load.loaderID != before, nil })
}
