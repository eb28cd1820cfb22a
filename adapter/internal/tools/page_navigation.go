package tools

import (
	"cmp"
	"context"
	"errors"
	"time"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/invoke"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

// commitPatience is how long a request that does not wait for a load still
// waits for the old document to go, so that the next request does not find it.
const commitPatience = 3 * time.Second

// awaitLoad is invoke.Interruptible for a load.
func awaitLoad(ctx context.Context, r *dispatch.Request, timeout time.Duration, load func(context.Context) error) (protocol.LoadInterruption, error) {
	stop, err := invoke.Interruptible(ctx, r, nil, timeout, load)
	return protocol.LoadInterruption{PausedSession: stop.PausedSession, Interruption: stop}, err
}

func navigate(ctx context.Context, r *dispatch.Request, args protocol.NavigateArgs) (protocol.Navigated, error) {
	result := protocol.Navigated{Wait: cmp.Or(args.Wait, "load")}
	page, err := onpage.Page(r)
	if err != nil {
		return result, err
	}
	timeout := dispatch.Milliseconds(args.TimeoutMS, session.DefaultWait)
	if result.Wait == "none" {
		timeout = min(timeout, commitPatience)
	}
	result.LoadInterruption, err = awaitLoad(ctx, r, timeout, func(ctx context.Context) error {
		return page.Navigate(ctx, args.URL, result.Wait, r.Grant.PermitRedirect)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		if err = nil; result.Wait != "none" {
			err = page.Unfinished(result.Wait, timeout)
		}
	}
	if err != nil {
		return result, err
	}
	result.Status = page.ErrorStatus()
	result.URL, err = onpage.With(ctx, r, func(ctx context.Context, page *browser.Page) (string, error) { return page.URL(ctx) })
	// A service worker or the history can lead on without a request.
	if err == nil && result.URL != args.URL && result.Interruption == (protocol.Interruption{}) {
		err = r.Grant.PermitRedirect(result.URL)
	}
	return result, err
}

func reload(ctx context.Context, r *dispatch.Request, args protocol.ReloadArgs) (protocol.None, error) {
	return onpage.With(ctx, r, func(ctx context.Context, page *browser.Page) (protocol.None, error) {
		if err := onpage.Permit(ctx, r, page); err != nil {
			return protocol.None{}, err
		}
		_, err := awaitLoad(ctx, r, commitPatience, func(ctx context.Context) error { return page.Reload(ctx, args.Hard) })
		if errors.Is(err, context.DeadlineExceeded) {
			err = nil // the server is slow, and the reload goes on
		}
		return protocol.None{}, err
	})
}

func getURL(ctx context.Context, r *dispatch.Request, _ protocol.InSession) (protocol.PageURL, error) {
	return onpage.With(ctx, r, func(ctx context.Context, page *browser.Page) (protocol.PageURL, error) {
		url, err := page.URL(ctx)
		return protocol.PageURL{URL: url}, err
	})
}
