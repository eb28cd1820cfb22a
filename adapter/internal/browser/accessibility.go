package browser

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol/locator"
)

// axNode is a node of Chrome's accessibility tree.
type axNode struct {
	NodeID            string
	Ignored           bool
	IgnoredReasons    []axReason
	Role, Name, Value axValue
	Properties        []struct {
		Name  string
		Value axValue
	}
	ChildIDs         []string
	BackendDOMNodeID int
}

type axReason struct{ Name string }

type axValue struct{ Value any }

func (v axValue) String() string {
	switch value := v.Value.(type) {
	case nil:
		return ""
	case float64:
		// Chrome keeps a range's value in 32 bits, and sends 0.3 as 0.30000001192092896.
		return strconv.FormatFloat(value, 'f', -1, 32)
	default:
		return fmt.Sprint(value)
	}
}

func (n *axNode) property(name string) string {
	for _, property := range n.Properties {
		if property.Name == name {
			return property.Value.String()
		}
	}
	return ""
}

// isShown also holds for a node that is ignored only because it means nothing to a screen reader.
func (n *axNode) isShown() bool {
	return !slices.ContainsFunc(n.IgnoredReasons, func(reason axReason) bool {
		return reason.Name != "uninteresting" && reason.Name != "presentationalRole"
	})
}

func (n *axNode) name() string { return collapse(n.Name.String()) }

// role returns the node's role in lower case, and "" for one that means nothing.
func (n *axNode) role() string {
	switch role := strings.ToLower(n.Role.String()); {
	case n.Ignored:
		return ""
	case role == "image":
		return "img"
	case role == "generic" && n.property("editable") != "" && n.property("focusable") == "true":
		return "textbox" // contenteditable
	case role == "generic", role == "none", role == "labeltext":
		return ""
	default:
		return role
	}
}

func (n *axNode) matches(spec locator.Spec) bool {
	role := n.role()
	if role != spec.Role && role+" "+spec.Role != "searchbox textbox" && role+" "+spec.Role != "img image" {
		return false
	}
	name, wanted := strings.ToLower(n.name()), strings.ToLower(spec.Name)
	return name == wanted || !spec.Exact && strings.Contains(name, wanted)
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// accessibilityTree lists a frame's nodes, the root first. Accessibility.queryAXTree
// would send less, but it waits for a rendering step, which a paused page never takes.
func (p *Page) accessibilityTree(ctx context.Context, frameID string) ([]axNode, error) {
	var reply struct{ Nodes []axNode }
	err := p.call(ctx, "Accessibility.getFullAXTree", cdp.Params{"frameId": frameID}, &reply)
	return reply.Nodes, err
}

// searchByRole returns the list of a role locator's matches, and how many elements it had to pass over.
func (d *document) searchByRole(ctx context.Context, spec locator.Spec, asScript cdp.Params) (all object, unchecked int, err error) {
	size, err := d.size(ctx)
	if err != nil {
		return "", 0, err
	}
	if size > maxWholeElements {
		return d.searchLargeByRole(ctx, spec, asScript, size)
	}
	accessible, err := d.withRole(ctx, spec)
	if err != nil {
		return "", 0, err
	}
	all, err = d.object(ctx, "findByRole", append([]any{asScript}, accessible...)...)
	return all, 0, err
}

// withRole returns the objects of the nodes that have a role locator's role and name.
func (d *document) withRole(ctx context.Context, spec locator.Spec) ([]any, error) {
	nodes, err := d.page.accessibilityTree(ctx, d.frame.ID)
	if err != nil {
		return nil, err
	}
	var replies []*cdp.Reply
	for i := range nodes {
		if nodes[i].BackendDOMNodeID != 0 && nodes[i].matches(spec) {
			replies = append(replies, d.resolve(nodes[i].BackendDOMNodeID))
		}
	}
	var found []any
	for _, reply := range replies {
		switch id, err := d.resolved(ctx, reply); {
		case err == nil && id != "":
			found = append(found, id)
		case err != nil && !isStale(err):
			return nil, err
		}
	}
	return found, nil
}

// accessibleNodes returns each element's node, which is Ignored if it is not in the tree, or the document is too large for one.
func (d *document) accessibleNodes(ctx context.Context, elements ...object) ([]axNode, error) {
	size, err := d.size(ctx)
	if err != nil {
		return nil, err
	}
	if size > maxAccessibleElements {
		return slices.Repeat([]axNode{{Ignored: true}}, len(elements)), nil
	}
	wanted := make([]cdp.Params, len(elements))
	for i, id := range elements {
		wanted[i] = cdp.Params{"objectId": id}
	}
	return d.page.nodesOf(ctx, wanted)
}

// nodesOf returns the node of each DOM node that is named. One that is not in the tree, or has gone, is Ignored.
func (p *Page) nodesOf(ctx context.Context, wanted []cdp.Params) ([]axNode, error) {
	replies := make([]*cdp.Reply, len(wanted))
	for i, params := range wanted {
		params["fetchRelatives"] = false
		replies[i] = p.Session().Send("Accessibility.getPartialAXTree", params)
	}
	nodes := make([]axNode, len(wanted))
	for i, reply := range replies {
		var tree struct{ Nodes []axNode }
		if err := p.answer(ctx, reply, &tree, false); err != nil && (!isStale(err) || wanted[i]["objectId"] != nil) {
			return nil, err
		}
		nodes[i].Ignored = true
		if len(tree.Nodes) > 0 {
			nodes[i] = tree.Nodes[0]
		}
	}
	return nodes, nil
}
