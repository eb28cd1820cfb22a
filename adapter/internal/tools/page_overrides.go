package tools

import (
	"cmp"
	"context"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/invoke"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/protocol"
)

// emulate does without onpage.Act, which would refuse the blank tab that is being prepared for a page.
func emulate(ctx context.Context, r *dispatch.Request, args protocol.EmulateArgs) (protocol.Emulating, error) {
	page, err := onpage.Page(r)
	if err = cmp.Or(err, r.Session.Pages.Unblocked(), onpage.Running(r)); err != nil {
		return protocol.Emulating{}, err
	}
	action, err := page.Emulate(r.Client, args)
	if err == nil {
		action.Result.Interruption, err = invoke.Interruptible(ctx, r, nil, onpage.Timeout, action.Do)
	}
	return action.Result, err
}

func mockRequest(ctx context.Context, r *dispatch.Request, args protocol.MockArgs) (protocol.Mocks, error) {
	return onpage.With(ctx, r, func(ctx context.Context, page *browser.Page) (protocol.Mocks, error) {
		return page.Mock(ctx, r.Client, args)
	})
}
