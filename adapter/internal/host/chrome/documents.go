package chrome

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine/scripts"
)

// document is what one frame of a page shows, as Chrome describes it.
type document struct{ ID, ParentID, URL, URLFragment string }

// documentChanged runs on the reader.
func (h *thread) documentChanged(event cdp.Event) {
	var change struct {
		Frame        document
		FrameID, URL string
	}
	if !slices.Contains([]string{"Page.frameNavigated", "Page.frameDetached", "Page.navigatedWithinDocument"}, event.Method) || json.Unmarshal(event.Params, &change) != nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	frames := h.documents
	switch event.Method {
	case "Page.frameNavigated":
		frames[change.Frame.ID] = change.Frame
	case "Page.frameDetached":
		delete(frames, change.FrameID)
	case "Page.navigatedWithinDocument":
		frames[change.FrameID] = document{ID: change.FrameID, ParentID: frames[change.FrameID].ParentID, URL: change.URL}
		// The scripts stay, and their breakpoints are judged again.
		h.target.PermitsChanged()
	}
}

type frameTree struct {
	Frame       document
	ChildFrames []frameTree
}

func (tree frameTree) addTo(byFrame map[string]document) {
	byFrame[tree.Frame.ID] = tree.Frame
	for _, child := range tree.ChildFrames {
		child.addTo(byFrame)
	}
}

// documentURLs returns the addresses of one of the target's frames, of those around it, and of the target's own.
func (h *thread) documentURLs(ctx context.Context, frameID string) (urls []string) {
	h.mu.Lock()
	first := h.first
	h.mu.Unlock()
	var reply struct{ FrameTree frameTree }
	if first != nil {
		ctx, cancel := context.WithTimeout(ctx, scripts.Patience)
		defer cancel()
		_ = first.Wait(ctx, &reply) // without it, the target's URL decides
	}
	own, _ := h.target.Describe()

	h.mu.Lock()
	defer h.mu.Unlock()
	if reply.FrameTree.Frame.ID != "" && h.first != nil {
		all := map[string]document{}
		reply.FrameTree.addTo(all)
		maps.Copy(all, h.documents)
		h.documents, h.first = all, nil
	}
	frames := h.documents
	for frame := frames[frameID]; frame.ID != "" && frame.ID != h.target.RuntimeID; frame = frames[frame.ParentID] {
		urls = append(urls, frame.URL+frame.URLFragment)
	}
	if top, known := frames[h.target.RuntimeID]; known {
		return append(urls, top.URL+top.URLFragment)
	}
	return append(urls, own)
}

// Documents implements engine.DocumentHost. A dedicated worker's documents are its page's.
func (h *thread) Documents(ctx context.Context, script *scripts.Script) []string {
	return h.owner().documentURLs(ctx, script.Document)
}
