package browser

import (
	"context"
	"slices"
)

// unknownFrame stands for the URL of a frame that the session cannot see into.
const unknownFrame = "about:unknown"

// embeddedAtAim returns the URLs of the documents that a click on the element
// could land in: those of the iframe at that point, and of the frames inside it.
func (e element) embeddedAtAim(ctx context.Context, to purpose) ([]string, error) {
	iframe, err := e.object(ctx, "frameAtAim", e.id, to)
	if err != nil || iframe == "" {
		return nil, err
	}
	described, err := element{document: e.document, id: iframe}.describe(ctx)
	if err != nil || described.FrameID == "" {
		return nil, err
	}
	ps := e.page.pages
	ps.mu.Lock()
	pages := slices.Clone(ps.pages)
	ps.mu.Unlock()
	var all []frame
	for _, page := range pages {
		frames, _ := page.frames(ctx) // a page that has gone gets no click
		all = append(all, frames...)
	}
	var urls []string
	for ids := []string{described.FrameID}; len(ids) > 0; ids = ids[1:] {
		for _, f := range all {
			if f.ID == ids[0] {
				urls = append(urls, f.URL+f.URLFragment)
			} else if f.ParentID == ids[0] {
				ids = append(ids, f.ID)
			}
		}
	}
	if len(urls) == 0 {
		return []string{unknownFrame}, nil
	}
	return urls, nil
}
