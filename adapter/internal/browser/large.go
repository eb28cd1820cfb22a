package browser

import (
	"context"
	"slices"
	"strconv"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol/locator"
)

// A page stands still while Chrome works on its accessibility tree: about 20 µs an element
// to build it, once, and 200 µs for each node that is sent. So a large document is read in parts.
const (
	// maxWholeElements is the size of the largest document whose tree is read in one call.
	maxWholeElements = 3000
	// maxAccessibleElements is that of the largest for which Chrome is asked to build a tree at all.
	maxAccessibleElements = 100_000
	// nodesPerPart keeps the page answering between two parts.
	nodesPerPart = 100
	// A snapshot reads firstNodes, and nodesPerLine for each line that it skips, up to maxSnapshotNodes.
	firstNodes       = 2000
	nodesPerLine     = 5
	maxSnapshotNodes = 20_000
	// maxRoleChecks bounds the kinds of element, and then the elements, about which one search by role asks Chrome.
	maxRoleChecks = 300
)

// size returns the number of the document's elements.
func (d *document) size(ctx context.Context) (elements int, err error) {
	err = d.value(ctx, &elements, "countElements")
	return elements, err
}

// firstNodesUnder returns the start of the tree under a DOM node, or with 0 of the whole
// tree, in document order. cut says that the tree goes on past the limit.
func (d *document) firstNodesUnder(ctx context.Context, backendID, limit int) (nodes []axNode, cut bool, err error) {
	root := cdp.Params{"backendNodeId": backendID}
	if backendID == 0 {
		id, err := d.object(ctx, "wholeDocument")
		if err != nil {
			return nil, false, err
		}
		root = cdp.Params{"objectId": id}
	}
	top, err := d.page.nodesOf(ctx, []cdp.Params{root})
	if err != nil || top[0].NodeID == "" {
		return nil, false, err
	}
	read := map[string]*axNode{top[0].NodeID: &top[0]}
	// ahead holds the ids still to be listed, the next one last.
	for ahead := []string{top[0].NodeID}; len(ahead) > 0; {
		if len(nodes) == limit {
			return nodes, true, nil
		}
		next := ahead[len(ahead)-1]
		if read[next] == nil {
			if err := d.readAhead(ctx, ahead, read); err != nil {
				return nil, false, err
			}
		}
		nodes = append(nodes, *read[next])
		ahead = ahead[:len(ahead)-1]
		for _, id := range slices.Backward(read[next].ChildIDs) {
			if domID(id) > 0 {
				ahead = append(ahead, id)
			}
		}
	}
	return nodes, false, nil
}

// domID returns the backend id of a node's DOM node, which Chrome uses as the node's own.
// What has no DOM node, such as text that CSS generates, has an id below 0.
func domID(nodeID string) int {
	id, _ := strconv.Atoi(nodeID)
	return id
}

// readAhead reads one part: the first nodes in document order that are known of but unread.
func (d *document) readAhead(ctx context.Context, ahead []string, read map[string]*axNode) error {
	var ids []string
	var wanted []cdp.Params
	var gather func(id string)
	gather = func(id string) {
		if n := read[id]; n != nil {
			for i := 0; i < len(n.ChildIDs) && len(ids) < nodesPerPart; i++ {
				gather(n.ChildIDs[i])
			}
		} else if domID(id) > 0 {
			ids, wanted = append(ids, id), append(wanted, cdp.Params{"backendNodeId": domID(id)})
		}
	}
	for i := len(ahead) - 1; i >= 0 && len(ids) < nodesPerPart; i-- {
		gather(ahead[i])
	}
	nodes, err := d.page.nodesOf(ctx, wanted)
	for i := range nodes {
		if nodes[i].NodeID != ids[i] {
			// It has left the page since its parent was read.
			nodes[i] = axNode{NodeID: ids[i], Ignored: true}
		}
		read[ids[i]] = &nodes[i]
	}
	return err
}

// searchLargeByRole finds by role without the whole tree. Chrome gives the role of one element of each
// kind, and then checks the likeliest of those kinds. unchecked counts those that may match and were passed over.
func (d *document) searchLargeByRole(ctx context.Context, spec locator.Spec, asScript cdp.Params, size int) (all object, unchecked int, err error) {
	if size > maxAccessibleElements {
		all, err = d.object(ctx, "findByMarkupRole", asScript)
		return all, size, err
	}
	search, err := d.object(ctx, "startRoleSearch", asScript, maxRoleChecks)
	if err != nil {
		return "", 0, err
	}
	ofRole, err := d.judge(ctx, func(n *axNode) bool { return n.hidesItsRole() || n.matches(locator.Spec{Role: spec.Role}) }, "kindSamples", search)
	if err != nil {
		return "", 0, err
	}
	matching, err := d.judge(ctx, func(n *axNode) bool { return n.matches(spec) }, "roleCandidates", search, ofRole)
	if err != nil {
		return "", 0, err
	}
	if err := d.value(ctx, &unchecked, "countUnchecked", search); err != nil {
		return "", 0, err
	}
	all, err = d.object(ctx, "endRoleSearch", search, matching)
	return all, unchecked, err
}

// hidesItsRole reports whether a node is ignored for where it is, as behind a dialog, and not for being of no interest.
func (n *axNode) hidesItsRole() bool {
	return slices.ContainsFunc(n.IgnoredReasons, func(reason axReason) bool { return reason.Name != "uninteresting" })
}

// judge returns a verdict on each element that a function of pageScript lists.
func (d *document) judge(ctx context.Context, holds func(*axNode) bool, function string, args ...any) ([]bool, error) {
	list, err := d.object(ctx, function, args...)
	if err != nil {
		return nil, err
	}
	elements, err := d.items(ctx, list)
	if err != nil {
		return nil, err
	}
	nodes, err := d.accessibleNodes(ctx, elements...)
	verdicts := make([]bool, len(nodes))
	for i := range nodes {
		verdicts[i] = holds(&nodes[i])
	}
	return verdicts, err
}
