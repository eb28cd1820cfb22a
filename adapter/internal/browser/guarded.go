package browser

import (
	"context"
	"fmt"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// maxMarkupChars bounds the HTML of one answer. It is above the usual bound
// because the tools that ask for it have no way to page.
const maxMarkupChars = 100_000

// Markup returns the outer HTML of the first matches of a selector.
func (p *Page) Markup(ctx context.Context, args protocol.MarkupArgs) (protocol.Markup, error) {
	return afresh(ctx, func() (protocol.Markup, error) {
		found, err := p.search(ctx, cssQuery(args.Selector))
		if err != nil {
			return protocol.Markup{}, err
		}
		defer found.close()
		markup := protocol.Markup{Count: found.Count, Matches: []string{}}
		for i, room := 0, maxMarkupChars; i < min(found.Count, max(args.Limit, 1)); i++ {
			var part struct {
				HTML  string
				Total int
			}
			id, err := found.object(ctx, "itemAt", found.all, i)
			if err == nil {
				err = found.value(ctx, &part, "htmlOf", id, cdp.Params{"outer": true, "offset": 0, "limit": room})
			}
			if err != nil {
				return markup, err
			}
			markup.Matches = append(markup.Matches, part.HTML)
			if room -= part.Total; room < 0 {
				markup.Note = fmt.Sprintf("the HTML was cut at %d characters; give a narrower selector", maxMarkupChars)
				break
			}
		}
		return markup, nil
	})
}

// TypeAtFocus plans to insert text into whatever has the focus.
func (p *Page) TypeAtFocus(ctx context.Context, args protocol.AppTypeArgs) (action Action[protocol.Typed], err error) {
	action.Page, action.Result = p, protocol.Typed{Typed: scriptLength(args.Text), Into: "the focused element"}
	action.Do = func(ctx context.Context) error {
		return p.inTurn(ctx, func(ctx context.Context) error {
			return p.dispatch(ctx, "Input.insertText", cdp.Params{"text": args.Text})
		})
	}
	action.URL, err = afresh(ctx, func() (string, error) { return p.focusedURL(ctx) })
	return action, err
}
