package browser

import (
	"cmp"
	"context"
	"slices"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// point is a place in a viewport, in CSS pixels.
type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// purpose says what the mouse is to do at an element.
type purpose string

const (
	toPress purpose = "press"
	// toHover also takes a disabled element, which may have a tooltip.
	toHover purpose = "hover"
	// toDrop also takes a covered one, since what is dragged lies on top.
	toDrop purpose = "drop"
)

// reach returns a point at which the element gets the mouse, scrolling only if there is none yet.
func (e element) reach(ctx context.Context, to purpose) (point, error) {
	at, err := e.aim(ctx, to)
	for start := time.Now(); hasCode(err, protocol.CodeNotInteractable) && time.Since(start) < settleTime; {
		var connected bool
		if err := cmp.Or(e.value(ctx, nil, "centreInView", e.id), rest(ctx, retryInterval), e.value(ctx, &connected, "isConnected", e.id)); err != nil {
			return at, err
		}
		if !connected {
			return at, errStale
		}
		at, err = e.aim(ctx, to)
	}
	return at, err
}

// aim checks that nothing covers the element, in its own document or in those
// around it, and returns a point in the viewport of the element's target.
func (e element) aim(ctx context.Context, to purpose) (point, error) {
	var at point
	if err := e.value(ctx, &at, "aimAt", e.id, to); err != nil {
		return at, err
	}
	inTarget := at
	err := e.outward(ctx, func(outer *document, iframe object) error {
		err := outer.value(ctx, &at, "aimThroughFrame", iframe, at)
		if outer.page == e.page {
			inTarget = at
		}
		return err
	})
	return inTarget, err
}

// outward visits the iframes around a document, innermost first, each in the document that holds it.
func (d *document) outward(ctx context.Context, visit func(outer *document, iframe object) error) error {
	if d.frame.ParentID == "" {
		return nil
	}
	outer, err := d.parent(ctx)
	if err != nil || outer == nil {
		return err
	}
	defer outer.close()
	var owner domNode
	if err := outer.page.call(ctx, "DOM.getFrameOwner", cdp.Params{"frameId": d.frame.ID}, &owner); err != nil {
		return err
	}
	iframe, err := outer.resolved(ctx, outer.resolve(owner.BackendNodeID))
	if err != nil {
		return err
	}
	if err := visit(outer, iframe); err != nil {
		return err
	}
	return outer.outward(ctx, visit)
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
