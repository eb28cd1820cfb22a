package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/locator"
)

// query is a normalised locator.
type query struct {
	locator.Spec
	// badCSS is the code for a selector that does not parse.
	badCSS protocol.Code
}

func newQuery(spec locator.Spec) (query, error) {
	normal, err := spec.Normalize()
	switch {
	case errors.Is(err, locator.ErrMissing):
		err = protocol.Errorf(protocol.CodeMissingArg, "%v", err)
	case err != nil:
		err = protocol.Errorf(protocol.CodeInvalidLocator, "%v", err)
	}
	return query{normal, protocol.CodeInvalidLocator}, err
}

func cssQuery(selector string) query {
	return query{locator.Spec{By: locator.ByCSS, CSS: selector}, protocol.CodeInvalidSelector}
}

func (q query) String() string {
	if q.By == locator.ByCSS {
		return q.CSS
	}
	encoded, _ := json.Marshal(q.Spec)
	return string(encoded)
}

// matches is what a query found in one document.
type matches struct {
	*document
	all   object
	Count int
	// Index is that of the first visible match, else 0.
	Index int
	// unchecked counts the elements of a large page that a search by role judged by their markup alone.
	unchecked int
}

// caveat says what the search may have missed, or is "".
func (m matches) caveat() string {
	if m.unchecked == 0 {
		return ""
	}
	return fmt.Sprintf("the page is large, so %d elements were passed over by their markup, without asking the accessibility tree; a selector or text finds any element", m.unchecked)
}

func (d *document) search(ctx context.Context, q query) (matches, error) {
	found := matches{document: d}
	spec := cdp.Params{"by": q.By, "value": q.Value(), "name": q.Name, "exact": q.Exact}
	var err error
	if q.By == locator.ByRole {
		found.all, found.unchecked, err = d.searchByRole(ctx, q.Spec, spec)
	} else {
		found.all, err = d.object(ctx, "findElements", spec, q.badCSS)
	}
	if err != nil {
		return found, err
	}
	var choice struct{ Count, Index int }
	err = d.value(ctx, &choice, "preferredIndex", found.all)
	found.Count, found.Index = choice.Count, choice.Index
	return found, err
}

// search returns the matches in the first of the page's documents that has
// any. The caller closes them, unless there is an error.
func (p *Page) search(ctx context.Context, q query) (matches, error) {
	frames, err := p.frames(ctx)
	if err != nil {
		return matches{}, err
	}
	var found matches
	unchecked := 0
	for i, f := range frames {
		d, err := p.open(ctx, f)
		if err != nil {
			return matches{}, err
		}
		if found, err = d.search(ctx, q); err != nil {
			d.close()
			return matches{}, err
		}
		unchecked += found.unchecked
		found.unchecked = unchecked
		if found.Count > 0 || i == len(frames)-1 {
			break
		}
		d.close()
	}
	return found, nil
}

// element is one element, and the number of matches that it was chosen from.
type element struct {
	*document
	id    object
	count int
}

// take returns one of the matches, and passes on the duty to close them.
func (m matches) take(ctx context.Context, q query, index int) (element, error) {
	if m.Count == 0 {
		m.close()
		if caveat := m.caveat(); caveat != "" {
			return element{}, protocol.Errorf(protocol.CodeNotFound, "no element was found for %s, but %s", q, caveat)
		}
		return element{}, protocol.Errorf(protocol.CodeNotFound,
			"no element matches %s. page_snapshot shows what is there, in iframes too; wait_for waits for what is to come", q)
	}
	id, err := m.object(ctx, "itemAt", m.all, index)
	if err != nil {
		m.close()
	}
	return element{m.document, id, m.Count}, err
}

// elementToUse finds the element that an action names. The caller closes it.
func (p *Page) elementToUse(ctx context.Context, named protocol.Element) (element, error) {
	if named.Ref != "" {
		return p.pages.elementByRef(ctx, named.Ref)
	}
	q, err := newQuery(named.Spec)
	if err != nil {
		return element{}, err
	}
	found, err := p.search(ctx, q)
	if err != nil {
		return element{}, err
	}
	return found.take(ctx, q, found.Index)
}

// elementToRead finds an element by its node id, or as the first match of a selector. The caller closes it.
func (p *Page) elementToRead(ctx context.Context, choice protocol.NodeChoice) (element, error) {
	switch {
	case choice.NodeID != 0:
		return p.pages.elementByHandle(ctx, choice.NodeID, protocol.Errorf(protocol.CodeNotFound,
			"node_id %d names no element that is still in the page. Get a new one from query_selector", choice.NodeID))
	case choice.Selector == "":
		return element{}, protocol.Errorf(protocol.CodeMissingArg, "give selector, or a node_id from query_selector")
	}
	q := cssQuery(choice.Selector)
	found, err := p.search(ctx, q)
	if err != nil {
		return element{}, err
	}
	return found.take(ctx, q, 0)
}

// plan finds an element and lets prepare make an action on it. The element is
// released when the deed is done; if it is never done, when its document goes.
func plan[Result any](ctx context.Context, p *Page, named protocol.Element,
	prepare func(e element) (Result, func(context.Context) error, error),
) (Action[Result], error) {
	return afresh(ctx, func() (Action[Result], error) {
		e, err := p.elementToUse(ctx, named)
		if err != nil {
			return Action[Result]{}, err
		}
		result, deed, err := prepare(e)
		action := Action[Result]{Result: result, Page: e.page, URL: e.frame.URL + e.frame.URLFragment}
		if err != nil || deed == nil {
			e.close()
			return action, err
		}
		action.Do = func(ctx context.Context) error {
			defer e.close()
			return e.page.inTurn(ctx, deed)
		}
		return action, nil
	})
}

// inTurn runs a deed once every earlier one has finished, and the page runs. If
// the deed follows a link, it waits a little for the new document.
func (p *Page) inTurn(ctx context.Context, deed func(context.Context) error) error {
	select {
	case p.pages.input <- struct{}{}:
		defer func() { <-p.pages.input }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := p.running(ctx); err != nil {
		return err
	}
	p.pages.update(func() { p.leaving = false })
	if err := deed(ctx); err != nil {
		return err
	}
	// Chrome acknowledges input before it reports what the handlers logged, or that they are leaving the page.
	ctx, cancel := context.WithTimeout(ctx, aftermathTime)
	defer cancel()
	p.settle(ctx)
	_ = p.await(ctx, nil, func() (bool, error) { return !p.leaving, nil })
	return nil
}

// hasCode reports whether err is a failure with that code.
func hasCode(err error, code protocol.Code) bool {
	var failure *protocol.Error
	return errors.As(err, &failure) && failure.Code == code
}
