package browser

import (
	"context"
	"encoding/json"
	"math"
	"sync/atomic"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

const (
	// dragStartPixels is further than Chrome and the usual libraries let a mouse slip during a click.
	dragStartPixels = 12
	// dragSteps is how many moves lead to the end, for code that follows the mouse on its way.
	dragSteps = 5
)

// Drag plans to press the mouse on one element, and to release it on another.
func (p *Page) Drag(ctx context.Context, args protocol.DragArgs) (Action[protocol.Dragged], error) {
	var documents []string
	action, err := plan(ctx, p, args.From, func(from element) (dragged protocol.Dragged, deed func(context.Context) error, err error) {
		to, err := p.elementToUse(ctx, args.To)
		if err != nil {
			return dragged, nil, err
		}
		defer func() {
			if err != nil {
				to.close()
			}
		}()
		if to.page != from.page {
			return dragged, nil, protocol.Errorf(protocol.CodeUnsupportedTarget, "from and to must be in one target; a drag cannot lead into a popup, or an iframe of another site")
		}
		end, err := to.aimed(ctx, args.To, toDrop)
		if err != nil {
			return dragged, nil, err
		}
		start, err := from.aimed(ctx, args.From, toPress)
		documents = append(append(start.embedded, end.embedded...), to.frame.URL+to.frame.URLFragment)
		return protocol.Dragged{Dragged: start.selector, To: end.selector}, func(ctx context.Context) error {
			defer to.close()
			return drag(ctx, from, to)
		}, err
	})
	action.Embedded = documents
	return action, err
}

// dragging is the mouse during a drag. Once the page starts HTML drag and drop, the
// operating system would take over. Chrome hands that part to us, and takes no more mouse events.
type dragging struct {
	mouse
	// data is what the page gave to be dragged.
	data    atomic.Pointer[json.RawMessage]
	entered bool
}

func drag(ctx context.Context, from, to element) error {
	d := &dragging{mouse: mouse{page: from.page}}
	session := d.page.Session()
	defer session.Listen(func(event cdp.Event) {
		var started struct{ Data json.RawMessage }
		if event.Method == "Input.dragIntercepted" && decode(event, &started) {
			d.data.Store(&started.Data)
		}
	})()
	session.Send("Input.setInterceptDrags", cdp.Params{"enabled": true})
	defer session.Send("Input.setInterceptDrags", cdp.Params{"enabled": false})
	defer d.cancel()

	if err := from.approach(ctx, &d.mouse, toPress); err != nil {
		return err
	}
	if err := d.press(ctx, "left", 1); err != nil {
		return err
	}
	// The drag must be under way before the page is scrolled to its end.
	if err := d.glide(ctx, point{math.Abs(d.at.X - dragStartPixels), d.at.Y}, 2); err != nil {
		return err
	}
	end, err := to.reach(ctx, toDrop)
	if err != nil {
		return err
	}
	if err := d.glide(ctx, end, dragSteps); err != nil {
		return err
	}
	// The move that enters an element is not yet one over it.
	if err := d.glide(ctx, end, 1); err != nil {
		return err
	}
	if d.data.Load() == nil {
		return unlessClosedBy(true, d.release(ctx, 1))
	}
	d.held = ""
	return unlessClosedBy(true, d.page.dispatch(ctx, "Input.dispatchDragEvent", d.dragEvent("drop")))
}

func (d *dragging) dragEvent(kind string) cdp.Params {
	return cdp.Params{"type": kind, "x": d.at.X, "y": d.at.Y, "data": d.data.Load()}
}

// glide moves in a straight line.
func (d *dragging) glide(ctx context.Context, to point, steps int) (err error) {
	for left := float64(steps); left > 0 && err == nil; left-- {
		d.at = point{d.at.X + (to.X-d.at.X)/left, d.at.Y + (to.Y-d.at.Y)/left}
		switch {
		case d.data.Load() == nil:
			err = d.move(ctx, d.at)
		case d.entered:
			err = d.page.dispatch(ctx, "Input.dispatchDragEvent", d.dragEvent("dragOver"))
		default:
			d.entered = true
			err = d.page.dispatch(ctx, "Input.dispatchDragEvent", d.dragEvent("dragEnter"))
		}
	}
	return err
}

// cancel ends a drag that has failed. It does not wait.
func (d *dragging) cancel() {
	if d.held != "" && d.data.Load() != nil {
		d.page.Session().Send("Input.dispatchDragEvent", d.dragEvent("dragCancel"))
	} else {
		d.letGo()
	}
}
