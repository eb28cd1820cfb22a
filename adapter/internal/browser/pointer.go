package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// point is a place in a viewport, in CSS pixels.
type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Click plans a click with the left button, at a point where the element gets it.
func (p *Page) Click(ctx context.Context, args protocol.ElementArgs) (Action[protocol.Clicked], error) {
	var embedded []string
	action, err := plan(ctx, p, args.Element, func(e element) (clicked protocol.Clicked, deed func(context.Context) error, err error) {
		if clicked.Clicked, err = e.selector(ctx, args.Element); err != nil {
			return clicked, nil, err
		}
		if e.count > 1 {
			clicked.Count = e.count
		}
		at, err := e.reach(ctx)
		clicked.X, clicked.Y = at.X, at.Y
		if err == nil {
			embedded, err = e.embeddedAtAim(ctx)
		}
		return clicked, e.click, err
	})
	action.Embedded = embedded
	return action, err
}

// selector returns the selector that named the element, or else makes one.
func (e element) selector(ctx context.Context, named protocol.Element) (string, error) {
	selector := cmp.Or(named.Selector, named.CSS)
	if selector != "" && named.Ref == "" {
		return selector, nil
	}
	return selector, e.value(ctx, &selector, "selectorOf", e.id)
}

func (e element) click(ctx context.Context) error {
	if _, err := e.page.show(ctx); err != nil {
		return err
	}
	// An earlier deed, or a long pause, may have moved the element since the plan.
	at, err := e.reach(ctx)
	if err != nil {
		return err
	}
	for _, event := range []cdp.Params{
		{"type": "mouseMoved"},
		{"type": "mousePressed", "button": "left", "buttons": 1, "clickCount": 1},
		{"type": "mouseReleased", "button": "left", "clickCount": 1},
	} {
		event["x"], event["y"] = at.X, at.Y
		if err := e.page.dispatch(ctx, "Input.dispatchMouseEvent", event); err != nil {
			if event["type"] == "mousePressed" && ctx.Err() != nil {
				event["type"], event["buttons"] = "mouseReleased", 0
				e.page.Session().Send("Input.dispatchMouseEvent", event)
			}
			return unlessClosedBy(event["type"] != "mouseMoved", err)
		}
	}
	return nil
}

// unlessClosedBy forgives the end of a page that has had the input: a button may close its own popup.
func unlessClosedBy(delivered bool, err error) error {
	if delivered && (errors.Is(err, backend.ErrClosed) || isStale(err)) {
		return nil
	}
	return err
}

// reach returns a point at which the element gets a click, scrolling only if there is none yet.
func (e element) reach(ctx context.Context) (point, error) {
	at, err := e.aim(ctx)
	for start := time.Now(); hasCode(err, protocol.CodeNotInteractable) && time.Since(start) < settleTime; {
		var connected bool
		if err := cmp.Or(e.value(ctx, nil, "centreInView", e.id), rest(ctx, retryInterval), e.value(ctx, &connected, "isConnected", e.id)); err != nil {
			return at, err
		}
		if !connected {
			return at, errStale
		}
		at, err = e.aim(ctx)
	}
	return at, err
}

// aim checks that nothing covers the element, in its own document or in those
// around it, and returns a point in the viewport of the element's target.
func (e element) aim(ctx context.Context) (point, error) {
	var at point
	if err := e.value(ctx, &at, "aimAt", e.id); err != nil {
		return at, err
	}
	inTarget := at
	for inner := e.document; inner.frame.ParentID != ""; {
		outer, err := inner.parent(ctx)
		if err != nil || outer == nil {
			return inTarget, err
		}
		at, err = outer.throughFrame(ctx, inner.frame.ID, at)
		outer.close()
		if err != nil {
			return at, err
		}
		if inner = outer; inner.page == e.page {
			inTarget = at
		}
	}
	return inTarget, nil
}

// parent opens the document around an iframe's. It is nil if the session does not include it.
func (d *document) parent(ctx context.Context) (*document, error) {
	ps := d.page.pages
	ps.mu.Lock()
	candidates := append([]*Page{d.page}, ps.pages...)
	ps.mu.Unlock()
	for _, page := range candidates {
		frames, err := page.frames(ctx)
		if err != nil && page == d.page {
			return nil, err
		}
		if i := slices.IndexFunc(frames, func(f frame) bool { return f.ID == d.frame.ParentID }); i >= 0 {
			return page.open(ctx, frames[i])
		}
	}
	return nil, nil
}

func (d *document) throughFrame(ctx context.Context, frameID string, at point) (point, error) {
	var owner domNode
	if err := d.page.call(ctx, "DOM.getFrameOwner", cdp.Params{"frameId": frameID}, &owner); err != nil {
		return at, err
	}
	iframe, err := d.resolved(ctx, d.resolve(owner.BackendNodeID))
	if err != nil {
		return at, err
	}
	err = d.value(ctx, &at, "aimThroughFrame", iframe, at)
	return at, err
}
