package browser

import (
	"context"
	"slices"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/browser/keys"
	"stepgate/adapter/protocol"
)

// hold presses keys, runs meanwhile with the modifiers among them if it is not nil, and releases them.
func (p *Page) hold(ctx context.Context, held []keys.Key, meanwhile func(modifiers int) error) error {
	downs, ups, modifiers := keys.Events(held)
	defer func() {
		for _, up := range ups {
			p.Session().Send("Input.dispatchKeyEvent", up)
		}
	}()
	for i, down := range downs {
		if err := p.dispatch(ctx, "Input.dispatchKeyEvent", down); err != nil {
			return unlessClosedBy(i == len(downs)-1 && meanwhile == nil, err)
		}
	}
	if meanwhile != nil {
		if err := meanwhile(modifiers); err != nil {
			return err
		}
	}
	for len(ups) > 0 {
		err := p.dispatch(ctx, "Input.dispatchKeyEvent", ups[0])
		if ups = ups[1:]; err != nil {
			return unlessClosedBy(true, err)
		}
	}
	return nil
}

// PressKey plans a key press in whatever has the focus.
func (p *Page) PressKey(ctx context.Context, args protocol.PressKeyArgs) (Action[protocol.Pressed], error) {
	action := Action[protocol.Pressed]{Page: p, Result: protocol.Pressed{Pressed: args.Key}}
	chord, err := keys.ParseChord(args.Key)
	if err != nil {
		return action, err
	}
	action.Do = func(ctx context.Context) error {
		return p.inTurn(ctx, func(ctx context.Context) error { return p.hold(ctx, chord, nil) })
	}
	action.URL, err = afresh(ctx, func() (string, error) { return p.focusedURL(ctx) })
	return action, err
}

// focusedURL returns the address of the document that keys go to, which may be an iframe's.
func (p *Page) focusedURL(ctx context.Context) (string, error) {
	frames, err := p.frames(ctx)
	if err != nil {
		return "", err
	}
	for current := frames[0]; ; {
		inner, err := p.focusedFrame(ctx, current)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(frames, func(f frame) bool { return f.ID == inner }); i >= 0 {
			current = frames[i]
		} else if child := p.pages.find(func(p *Page) bool { return inner != "" && p.target.ChromeID == inner }); child != nil {
			return child.focusedURL(ctx)
		} else {
			return current.URL + current.URLFragment, nil
		}
	}
}

// focusedFrame returns the id of the iframe that has the focus in a frame, if one has.
func (p *Page) focusedFrame(ctx context.Context, f frame) (string, error) {
	d, err := p.open(ctx, f)
	if err != nil {
		return "", err
	}
	defer d.close()
	iframe, err := d.object(ctx, "focusedFrame")
	if err != nil || iframe == "" {
		return "", err
	}
	described, err := element{document: d, id: iframe}.describe(ctx)
	return described.FrameID, err
}

// TypeText plans to focus an element and insert text at its caret.
func (p *Page) TypeText(ctx context.Context, args protocol.TypeTextArgs) (Action[protocol.Typed], error) {
	return plan(ctx, p, args.Element, func(e element) (typed protocol.Typed, deed func(context.Context) error, err error) {
		typed.Typed = scriptLength(args.Text)
		if typed.Into, err = e.selector(ctx, args.Element); err != nil {
			return typed, nil, err
		}
		return typed, func(ctx context.Context) error {
			var focused bool
			switch err := e.perform(ctx, &focused, "focusForTyping", e.id, args.ClearFirst); {
			case err != nil:
				return err
			case !focused:
				return protocol.Errorf(protocol.CodeNotInteractable,
					"%s did not keep the focus, so nothing was typed. A modal dialog may be in the way", typed.Into)
			case args.Text != "":
				return e.page.dispatch(ctx, "Input.insertText", cdp.Params{"text": args.Text})
			case args.ClearFirst:
				return e.page.hold(ctx, []keys.Key{keys.Delete()}, nil)
			}
			return nil
		}, e.value(ctx, nil, "planTyping", e.id)
	})
}
