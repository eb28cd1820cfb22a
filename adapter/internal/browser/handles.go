package browser

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// maxHandles bounds the refs and node ids of a session whose page renders new
// elements for ever. Past it, the older half is forgotten.
const maxHandles = 50_000

// node is a DOM node. Chrome's own ids start afresh in each process, so alone
// they could name another element after a navigation.
type node struct {
	page              *Page
	frameID, loaderID string
	backendID         int
}

// handles numbers the nodes that clients have been told of, and never reuses a
// number. It is guarded by Pages.mu.
type handles struct {
	last  int
	nodes map[int]node
	ids   map[node]int
}

func (h *handles) forget(gone func(node) bool) {
	maps.DeleteFunc(h.nodes, func(_ int, n node) bool { return gone(n) })
	maps.DeleteFunc(h.ids, func(n node, _ int) bool { return gone(n) })
}

// handle returns the number of a node in one of the page's frames.
func (p *Page) handle(f frame, backendID int) int {
	p.pages.mu.Lock()
	defer p.pages.mu.Unlock()
	h, n := &p.pages.handles, node{p, f.ID, f.LoaderID, backendID}
	if id, ok := h.ids[n]; ok {
		return id
	}
	if h.nodes == nil {
		h.nodes, h.ids = map[int]node{}, map[node]int{}
	}
	if len(h.nodes) >= maxHandles {
		h.forget(func(n node) bool { return h.ids[n] <= h.last-maxHandles/2 })
	}
	h.last++
	h.nodes[h.last], h.ids[n] = n, h.last
	return h.last
}

// refPrefix and a handle's number make a ref.
const refPrefix = "e"

func (ps *Pages) elementByRef(ctx context.Context, ref string) (element, error) {
	id, _ := strconv.Atoi(strings.TrimPrefix(ref, refPrefix))
	return ps.elementByHandle(ctx, id, protocol.Errorf(protocol.CodeNotFound,
		"ref %q names no element that is still in the page. Take a new page_snapshot", ref))
}

func (ps *Pages) elementByHandle(ctx context.Context, id int, gone error) (element, error) {
	ps.mu.Lock()
	n, ok := ps.handles.nodes[id]
	ps.mu.Unlock()
	if !ok {
		return element{}, gone
	}
	frames, err := n.page.frames(ctx)
	if err != nil {
		return element{}, err
	}
	at := slices.IndexFunc(frames, func(f frame) bool { return f.ID == n.frameID && f.LoaderID == n.loaderID })
	if at < 0 {
		return element{}, gone
	}
	d, err := n.page.open(ctx, frames[at])
	if err != nil {
		return element{}, err
	}
	var connected bool
	found, err := d.resolved(ctx, d.resolve(n.backendID))
	if err == nil {
		err = d.value(ctx, &connected, "isConnected", found)
	}
	if !connected {
		d.close()
		if err == nil || isStale(err) {
			err = gone
		}
		return element{}, err
	}
	return element{document: d, id: found, count: 1}, nil
}

// resolve asks for a node's object, which resolved waits for.
func (d *document) resolve(backendID int) *cdp.Reply {
	return d.page.Session().Send("DOM.resolveNode",
		cdp.Params{"backendNodeId": backendID, "executionContextId": d.contextID, "objectGroup": d.group})
}

func (d *document) resolved(ctx context.Context, reply *cdp.Reply) (object, error) {
	var result struct{ Object remoteObject }
	err := d.page.answer(ctx, reply, &result, false)
	return result.Object.ObjectID, err
}

// domNode is CDP's DOM.Node.
type domNode struct {
	BackendNodeID int
	// FrameID is the frame that an iframe element holds.
	FrameID string
}

func (e element) describe(ctx context.Context) (domNode, error) {
	var reply struct{ Node domNode }
	err := e.page.call(ctx, "DOM.describeNode", cdp.Params{"objectId": e.id}, &reply)
	return reply.Node, err
}

// backendIDs returns those of the nodes in an array, which may be of any world.
func (d *document) backendIDs(ctx context.Context, array object) ([]int, error) {
	nodes, err := d.items(ctx, array)
	replies := make([]*cdp.Reply, len(nodes))
	for i, id := range nodes {
		replies[i] = d.page.Session().Send("DOM.describeNode", cdp.Params{"objectId": id, "depth": 0})
	}
	ids := make([]int, len(nodes))
	for i, reply := range replies {
		var described struct{ Node domNode }
		if err := d.page.answer(ctx, reply, &described, false); err != nil {
			return nil, err
		}
		ids[i] = described.Node.BackendNodeID
	}
	return ids, err
}
