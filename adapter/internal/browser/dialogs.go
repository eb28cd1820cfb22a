package browser

import (
	"context"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

func (p *Page) setDialog(dialog *protocol.Dialog) {
	ps := p.pages
	ps.update(func() {
		if p.dialog == dialog {
			return
		}
		p.dialog, dialog = dialog, nil
		if waiting := ps.pageWithDialog(); waiting != nil {
			dialog = waiting.dialog
		}
		ps.onDialog(dialog)
	})
}

// pageWithDialog returns the first page that shows a dialog. Tabs can share a
// process, so a dialog in any of them holds up all. mu is held.
func (ps *Pages) pageWithDialog() *Page {
	for _, page := range ps.pages {
		if page.dialog != nil {
			return page
		}
	}
	return nil
}

// dialogError is nil unless a dialog is open. mu is held.
func (ps *Pages) dialogError() error {
	page := ps.pageWithDialog()
	if page == nil {
		return nil
	}
	return protocol.Errorf(protocol.CodeDialogOpen,
		"the page waits on a dialog (%s: %q). Answer it with handle_dialog", page.dialog.Type, values.Truncate(page.dialog.Message, maxPreviewChars))
}

// Unblocked fails while a dialog is open, behind which a page answers nothing.
func (ps *Pages) Unblocked() error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.dialogError()
}

// HandleDialog plans the answer to the open dialog.
func (ps *Pages) HandleDialog(args protocol.HandleDialogArgs) (Action[protocol.DialogHandled], error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.pageWithDialog()
	if p == nil {
		return Action[protocol.DialogHandled]{}, protocol.Errorf(protocol.CodeNoDialog, `no dialog is open. The call that opens one reports it as "dialog"`)
	}
	answer := cdp.Params{"accept": args.Accept, "promptText": p.dialog.DefaultPrompt}
	if args.Text != nil {
		answer["promptText"] = *args.Text
	}
	return Action[protocol.DialogHandled]{
		Page: p, Result: protocol.DialogHandled{Handled: p.dialog.Type, Accepted: args.Accept},
		Do: func(ctx context.Context) error {
			err := p.Session().Call(ctx, "Page.handleJavaScriptDialog", answer, nil)
			if err == nil {
				p.settle(ctx)
			}
			return err
		},
	}, nil
}
