// Package onpage runs an operation of package browser for a request: on the page
// that it names, within its time and within the client's target rules.
package onpage

import (
	"cmp"
	"context"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/invoke"
	"stepgate/adapter/protocol"
)

// Timeout bounds a request to a page that has no timeout of its own.
const Timeout = 20 * time.Second

// Page returns the page that the request names, else the session's root.
func Page(r *dispatch.Request) (*browser.Page, error) {
	t, err := r.Target()
	if err != nil {
		return nil, err
	}
	return r.Session.Pages.Of(t)
}

// With runs an operation that runs none of the page's code, and so works during a pause.
func With[Out any](ctx context.Context, r *dispatch.Request, operation func(context.Context, *browser.Page) (Out, error)) (result Out, err error) {
	page, err := Page(r)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	result, err = operation(ctx, page)
	return result, browser.Explain(err)
}

// Read makes a handler of an operation for With.
func Read[In, Out any](operation func(*browser.Page, context.Context, In) (Out, error)) func(context.Context, *dispatch.Request, In) (Out, error) {
	return func(ctx context.Context, r *dispatch.Request, args In) (Out, error) {
		return With(ctx, r, func(ctx context.Context, page *browser.Page) (Out, error) { return operation(page, ctx, args) })
	}
}

// interrupted is a pointer to a result that embeds protocol.Interruption.
type interrupted[Out any] interface {
	*Out
	SetInterruption(protocol.Interruption)
}

// Input makes a handler of an action that gives the page input.
func Input[In, Out any, Pointer interrupted[Out]](
	plan func(*browser.Page, context.Context, In) (browser.Action[Out], error),
) func(context.Context, *dispatch.Request, In) (Out, error) {
	return func(ctx context.Context, r *dispatch.Request, args In) (result Out, err error) {
		if err := cmp.Or(r.Session.Pages.Unblocked(), Running(r)); err != nil {
			return result, err
		}
		before := r.Session.NewestPause(nil)
		action, err := Read(plan)(ctx, r, args)
		if err != nil {
			return result, err
		}
		// A timer may have paused the page meanwhile, and the deed would wait for that unseen.
		if r.Session.NewestPause(nil) != before {
			if err := Running(r); err != nil {
				return result, err
			}
		}
		return Act[Out, Pointer](ctx, r, action)
	}
}

// Act performs an action, and answers when it is done or the page pauses or opens a dialog.
func Act[Out any, Pointer interrupted[Out]](ctx context.Context, r *dispatch.Request, action browser.Action[Out]) (Out, error) {
	result := action.Result
	if err := Permit(ctx, r, action.Page, append(action.Embedded, action.URL)...); err != nil || action.Do == nil {
		return result, err
	}
	interruption, err := invoke.Interruptible(ctx, r, nil, Timeout, func(acting context.Context) error {
		err := browser.Explain(action.Do(acting))
		if err != nil && ctx.Err() != nil {
			r.Registry.Options.Logger.Debug("an action failed after its request was answered", zap.String("request", r.Name), zap.Error(err))
		}
		return err
	})
	Pointer(&result).SetInterruption(interruption)
	return result, err
}

// Permit checks that the client may act on a page, and on the documents at urls inside it.
func Permit(ctx context.Context, r *dispatch.Request, page *browser.Page, urls ...string) error {
	top, err := page.URL(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(r.Grant.PermitTarget(top), r.Grant.PermitFrames(urls))
}

// Running fails while a page is paused. Pages can share a thread, so any of them counts; a worker does not.
func Running(r *dispatch.Request) error {
	for _, t := range r.Session.Targets() {
		if t.Pause() != nil && !t.IsWorker() {
			return protocol.Errorf(protocol.CodePaused, "the page is paused, so %s cannot go on; wait_for_pause shows where. Call resume first", r.Name)
		}
	}
	return nil
}
