package browser

import (
	"cmp"
	"context"
	"errors"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/browser/keys"
	"stepgate/adapter/protocol"
)

// maxClicks is a triple click, which selects a paragraph.
const maxClicks = 3

// buttonBits has each button's bit in a MouseEvent's buttons.
var buttonBits = map[string]int{"left": 1, "right": 2, "middle": 4}

// Click plans a click at a point where the element gets it.
func (p *Page) Click(ctx context.Context, args protocol.ClickArgs) (Action[protocol.Clicked], error) {
	button, clicks := cmp.Or(args.Button, "left"), cmp.Or(args.Count, 1)
	held, err := keys.ParseModifiers(args.Modifiers)
	if buttonBits[button] == 0 || clicks < 1 || clicks > maxClicks {
		err = protocol.Errorf(protocol.CodeInvalidArg, "button must be left, right or middle, and count from 1 to %d", maxClicks)
	}
	if err != nil {
		return Action[protocol.Clicked]{}, err
	}
	return planPointer(ctx, p, args.Element, toPress, func(e element, at aimed) (protocol.Clicked, func(context.Context) error) {
		return protocol.Clicked{Clicked: at.selector, X: at.X, Y: at.Y, Count: at.several}, func(ctx context.Context) error {
			return e.page.hold(ctx, held, func(modifiers int) error {
				return e.click(ctx, &mouse{page: e.page, modifiers: modifiers}, button, clicks)
			})
		}
	})
}

// Hover plans to move the mouse onto an element, where it stays.
func (p *Page) Hover(ctx context.Context, args protocol.ElementArgs) (Action[protocol.Hovered], error) {
	return planPointer(ctx, p, args.Element, toHover, func(e element, at aimed) (protocol.Hovered, func(context.Context) error) {
		return protocol.Hovered{Hovered: at.selector, X: at.X, Y: at.Y, Count: at.several}, func(ctx context.Context) error {
			return e.approach(ctx, &mouse{page: e.page}, toHover)
		}
	})
}

// aimed is where the mouse will meet an element.
type aimed struct {
	point
	selector string
	// several is the number of matches, or 0 if there was just one.
	several int
	// embedded holds the URLs of the iframes at that point.
	embedded []string
}

func (e element) aimed(ctx context.Context, named protocol.Element, to purpose) (at aimed, err error) {
	if at.selector, err = e.selector(ctx, named); err != nil {
		return at, err
	}
	if e.count > 1 {
		at.several = e.count
	}
	if at.point, err = e.reach(ctx, to); err == nil {
		at.embedded, err = e.embeddedAtAim(ctx, to)
	}
	return at, err
}

// planPointer is plan for an action that needs the mouse on the element.
func planPointer[Result any](ctx context.Context, p *Page, named protocol.Element, to purpose,
	prepare func(element, aimed) (Result, func(context.Context) error),
) (Action[Result], error) {
	var at aimed
	action, err := plan(ctx, p, named, func(e element) (result Result, deed func(context.Context) error, err error) {
		if at, err = e.aimed(ctx, named, to); err == nil {
			result, deed = prepare(e, at)
		}
		return result, deed, err
	})
	action.Embedded = at.embedded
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

// mouse is the mouse in the course of one deed.
type mouse struct {
	page      *Page
	modifiers int
	at        point
	// held is the button that is down, if one is.
	held string
}

func (m *mouse) event(kind, button string, clicks int) cdp.Params {
	return cdp.Params{
		"type": kind, "x": m.at.X, "y": m.at.Y, "modifiers": m.modifiers,
		"button": cmp.Or(button, "none"), "buttons": buttonBits[m.held], "clickCount": clicks,
	}
}

func (m *mouse) move(ctx context.Context, to point) error {
	m.at = to
	return m.page.dispatch(ctx, "Input.dispatchMouseEvent", m.event("mouseMoved", m.held, 0))
}

// press and release take the number of the click in a double or triple one.
func (m *mouse) press(ctx context.Context, button string, click int) error {
	m.held = button
	return m.page.dispatch(ctx, "Input.dispatchMouseEvent", m.event("mousePressed", button, click))
}

func (m *mouse) release(ctx context.Context, click int) error {
	button := m.held
	m.held = ""
	return m.page.dispatch(ctx, "Input.dispatchMouseEvent", m.event("mouseReleased", button, click))
}

// letGo releases the button of a deed that has failed. It does not wait.
func (m *mouse) letGo() {
	if button := m.held; button != "" {
		m.held = ""
		m.page.Session().Send("Input.dispatchMouseEvent", m.event("mouseReleased", button, 1))
	}
}

// approach moves the mouse onto the element.
func (e element) approach(ctx context.Context, m *mouse, to purpose) error {
	if _, err := e.page.show(ctx); err != nil {
		return err
	}
	// An earlier deed, or a long pause, may have moved the element since the plan.
	at, err := e.reach(ctx, to)
	if err != nil {
		return err
	}
	return m.move(ctx, at)
}

func (e element) click(ctx context.Context, m *mouse, button string, clicks int) error {
	err := e.approach(ctx, m, toPress)
	if err != nil {
		return err
	}
	defer m.letGo()
	for click := 1; click <= clicks && err == nil; click++ {
		if err = m.press(ctx, button, click); err == nil {
			err = m.release(ctx, click)
		}
	}
	return unlessClosedBy(true, err)
}

// unlessClosedBy forgives the end of a page that has had the input: a button may close its own popup.
func unlessClosedBy(delivered bool, err error) error {
	if delivered && (errors.Is(err, backend.ErrClosed) || isStale(err)) {
		return nil
	}
	return err
}
