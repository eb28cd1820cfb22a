package browser

import (
	"context"
	"fmt"
	"slices"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/browser/clickable"
	"stepgate/adapter/internal/browser/components"
	"stepgate/adapter/internal/values"
)

const (
	// clickableRole stands in a snapshot for the role that an element lacks.
	clickableRole = "clickable"
	// maxSearchedElements is the size of the largest page that is searched for what takes a click.
	maxSearchedElements = 10_000
	// maxClickables bounds those that a framework names, and those that are listed outside the accessibility tree.
	maxClickables = 500
)

func (d *document) componentReader() *components.Reader {
	return &components.Reader{Call: d.page.call, Target: d.page.target.Engine, Group: d.group}
}

// clickables returns those of all the documents in the page's process, or nil if these are too large.
func (p *Page) clickables(ctx context.Context) (*clickable.Elements, error) {
	frames, err := p.frames(ctx)
	total := 0
	for _, f := range frames {
		// A frame that has gone has no size.
		if d, err := p.open(ctx, f); err == nil {
			size, _ := d.size(ctx)
			total += size
		}
	}
	if err != nil || total > maxSearchedElements {
		return nil, err
	}
	var snapshot clickable.Snapshot
	err = p.call(ctx, "DOMSnapshot.captureSnapshot", cdp.Params{"computedStyles": clickable.Styles()}, &snapshot)
	return new(snapshot.Elements()), err
}

// findClickables sets o.clickable and o.inferred.
func (o *outliner) findClickables(ctx context.Context) (err error) {
	found, searched := o.extent.clickables[o.page]
	if !searched {
		found, err = o.page.clickables(ctx)
		o.extent.clickables[o.page] = found
	}
	if found == nil || err != nil {
		return err
	}
	root, err := o.object(ctx, "wholeDocument")
	if err != nil {
		return err
	}
	described, err := element{document: o.document, id: root}.describe(ctx)
	if err != nil {
		return err
	}
	if delegating := o.componentReader().Delegating(ctx, described.BackendNodeID, maxClickables); delegating != "" {
		o.inferred, err = o.backendIDs(ctx, object(delegating))
	}
	o.inferred = append(o.inferred, found.Pointed...)
	o.clickable = map[int]bool{}
	for _, id := range slices.Concat(found.Listening, o.inferred) {
		o.clickable[id] = true
	}
	return err
}

// listOtherClickables adds those that the accessibility tree leaves out, as it does a plain span or an icon.
func (o *outliner) listOtherClickables(ctx context.Context, depth int) {
	listed := map[int]bool{}
	for _, n := range o.nodes {
		listed[n.BackendDOMNodeID] = true
	}
	room := maxClickables
	for _, id := range o.inferred {
		if listed[id] || room == 0 {
			continue
		}
		listed[id], room = true, room-1
		var name string
		if found, err := o.resolved(ctx, o.resolve(id)); err == nil && found != "" && o.value(ctx, &name, "clickableName", found) == nil && name != "" {
			o.add(depth, fmt.Sprintf("%s %q [ref=%s%d]", clickableRole, values.Truncate(name, maxPreviewChars), refPrefix, o.page.handle(o.frame, id)))
		}
	}
}
