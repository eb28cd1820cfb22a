package tools

import (
	"context"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/protocol"
)

func handleDialog(ctx context.Context, r *dispatch.Request, args protocol.HandleDialogArgs) (protocol.DialogHandled, error) {
	action, err := r.Session.Pages.HandleDialog(args)
	if err != nil {
		return action.Result, err
	}
	return onpage.Act(ctx, r, action)
}

func uploadFile(ctx context.Context, r *dispatch.Request, args protocol.UploadArgs) (protocol.Uploaded, error) {
	if r.Session.Browser.Remote() {
		return protocol.Uploaded{}, protocol.Errorf(protocol.CodeUnsupportedTarget, "the browser is on another machine, and cannot read this one's files. Use launch_chrome")
	}
	files := make([]string, len(args.Paths))
	for i, path := range args.Paths {
		var err error
		if files[i], err = r.Grant.ExistingFile(r.Session.Project, path); err != nil {
			return protocol.Uploaded{}, err
		}
	}
	return onpage.Input(func(page *browser.Page, ctx context.Context, args protocol.UploadArgs) (browser.Action[protocol.Uploaded], error) {
		return page.Upload(ctx, args.Element, files)
	})(ctx, r, args)
}

func waitFor(ctx context.Context, r *dispatch.Request, args protocol.WaitForArgs) (protocol.Waited, error) {
	page, err := onpage.Page(r)
	if err != nil {
		return protocol.Waited{}, err
	}
	waited, err := page.WaitFor(ctx, args, func() error { return onpage.Running(r) })
	return waited, browser.Explain(err)
}

func getFormState(ctx context.Context, r *dispatch.Request, args protocol.FormStateArgs) (protocol.FormState, error) {
	// Whoever may evaluate can read a password anyway.
	mayReveal := r.Grant.MayRunCode()
	return onpage.With(ctx, r, func(ctx context.Context, page *browser.Page) (protocol.FormState, error) {
		return page.FormState(ctx, args, mayReveal)
	})
}
