package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/browser/clickable"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

const (
	// iframePatience is how long a snapshot waits for an iframe, whose process may be busy.
	iframePatience = 3 * time.Second
	// maxListedOptions keeps a list of countries from filling a snapshot.
	maxListedOptions = 20
	// maxIndent keeps deep nesting from costing more than the text does.
	maxIndent = 12
)

// controlRoles get a ref even where they cannot take the focus.
var controlRoles = []string{
	"button", "link", "textbox", "searchbox", "checkbox", "radio", "switch", "combobox", "listbox", "option",
	"slider", "spinbutton", "tab", "treeitem", "menuitem", "menuitemcheckbox", "menuitemradio",
}

// layoutRoles say nothing that their children do not.
var layoutRoles = []string{
	"rootwebarea", "paragraph", "rowgroup", "strong", "emphasis", "code", "legend", "sectionheader", "sectionfooter",
	"layouttable", "layouttablerow", "layouttablecell",
}

// reading is how much of each large document a snapshot reads, and what it left out.
type reading struct {
	maxNodes int
	// cutElements is the size of the largest document that was read only in part.
	cutElements int
	// clickables holds those of each page that has been searched.
	clickables map[*Page]*clickable.Elements
}

// note says how to get what follows the line before next, of total that were read.
func (r *reading) note(next, total int) string {
	if r.cutElements == 0 {
		return moreNote("lines", next, total)
	}
	note := fmt.Sprintf("the page has %d elements, and only its first %d lines were read, so that it does not freeze. Give selector to see another part", r.cutElements, total)
	if next < total || r.maxNodes < maxSnapshotNodes {
		note += fmt.Sprintf(", or for more call again with offset %d", next)
	}
	return note
}

// Snapshot renders the accessibility tree of the page and its iframes.
func (p *Page) Snapshot(ctx context.Context, args protocol.SnapshotArgs) (protocol.Snapshot, error) {
	extent := &reading{maxNodes: min(firstNodes+nodesPerLine*min(args.Offset, maxSnapshotNodes), maxSnapshotNodes)}
	lines, err := afresh(ctx, func() ([]string, error) {
		extent.clickables = map[*Page]*clickable.Elements{}
		if args.Selector == "" {
			return p.outlineOfFrame(ctx, extent, "", 0)
		}
		return read(ctx, p, protocol.NodeChoice{Selector: args.Selector}, func(e element) ([]string, error) {
			described, err := e.describe(ctx)
			if err != nil {
				return nil, err
			}
			return e.outline(ctx, extent, described.BackendNodeID, 0)
		})
	})
	if err != nil {
		return protocol.Snapshot{}, err
	}
	facts, err := p.facts(ctx)
	if err != nil {
		return protocol.Snapshot{}, err
	}
	url, err := p.URL(ctx)
	shown := fitting(lines[min(args.Offset, len(lines)):])
	return protocol.Snapshot{
		URL: values.Truncate(policy.RedactURL(url), maxTextChars), Title: facts.Title, Snapshot: strings.Join(shown, "\n"),
		Note: extent.note(args.Offset+len(shown), len(lines)),
	}, err
}

// outlineOfFrame renders a frame of the page, or one that is a target of its own. "" is the main frame.
func (p *Page) outlineOfFrame(ctx context.Context, extent *reading, frameID string, depth int) ([]string, error) {
	if own := p.pages.find(func(p *Page) bool { return frameID != "" && p.target.ChromeID == frameID }); own != nil {
		p = own
	}
	frames, err := p.frames(ctx)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(frames, func(f frame) bool { return frameID == "" || f.ID == frameID })
	if at < 0 {
		return nil, errStale
	}
	d, err := p.open(ctx, frames[at])
	if err != nil {
		return nil, err
	}
	defer d.close()
	return d.outline(ctx, extent, 0, depth)
}

// nodesToOutline returns the whole tree of a small document, and of a large one the start of what lies under a DOM node.
func (d *document) nodesToOutline(ctx context.Context, extent *reading, backendID int) ([]axNode, error) {
	size, err := d.size(ctx)
	switch {
	case err != nil:
		return nil, err
	case size <= maxWholeElements:
		return d.page.accessibilityTree(ctx, d.frame.ID)
	case size > maxAccessibleElements:
		return nil, protocol.Errorf(protocol.CodeLimitExceeded,
			"the page has %d elements, and with over %d it would freeze while Chrome built its accessibility tree. Use locate or get_element_html", size, maxAccessibleElements)
	}
	nodes, cut, err := d.firstNodesUnder(ctx, backendID, extent.maxNodes)
	if cut {
		extent.cutElements = max(extent.cutElements, size)
	}
	return nodes, err
}

// outline renders the part of the document under a DOM node, or with 0 all of it.
func (d *document) outline(ctx context.Context, extent *reading, backendID, depth int) ([]string, error) {
	nodes, err := d.nodesToOutline(ctx, extent, backendID)
	if err != nil {
		return nil, err
	}
	o := outliner{document: d, extent: extent, nodes: make(map[string]*axNode, len(nodes))}
	for i := range nodes {
		o.nodes[nodes[i].NodeID] = &nodes[i]
	}
	if o.passwords, err = d.passwordFields(ctx); err != nil {
		return nil, err
	}
	if err := o.findClickables(ctx); err != nil {
		return nil, err
	}
	root := slices.IndexFunc(nodes, func(n axNode) bool { return backendID == 0 || n.BackendDOMNodeID == backendID })
	if root >= 0 {
		o.visit(ctx, &nodes[root], depth, "")
		o.endText(depth)
		if backendID == 0 && extent.cutElements == 0 {
			o.listOtherClickables(ctx, depth)
		}
	} else if backendID != 0 {
		return nil, protocol.Errorf(protocol.CodeNotFound,
			"that element is not in the accessibility tree: it is hidden, or only lays out others. Choose another, or leave out selector")
	}
	return o.lines, nil
}

// passwordFields returns the backend ids of the document's password fields.
func (d *document) passwordFields(ctx context.Context) ([]int, error) {
	all, err := d.object(ctx, "passwordFields")
	if err != nil {
		return nil, err
	}
	return d.backendIDs(ctx, all)
}

// outliner renders one document.
type outliner struct {
	*document
	extent    *reading
	nodes     map[string]*axNode
	passwords []int
	// clickable holds the backend ids of the elements that take a click, whatever their role.
	clickable map[int]bool
	// inferred lists those of them that have no handler of their own, and so may be missing from nodes.
	inferred []int
	lines    []string
	// text gathers neighbouring runs of text into one line.
	text string
}

func (o *outliner) add(depth int, line string) {
	o.lines = append(o.lines, strings.Repeat(" ", min(depth, maxIndent))+line)
}

func (o *outliner) endText(depth int) {
	if text := collapse(o.text); text != "" {
		o.add(depth, "text: "+values.Truncate(text, maxTextChars))
	}
	o.text = ""
}

// visit renders a node. said is the name of the node above, whose text need not be repeated.
func (o *outliner) visit(ctx context.Context, n *axNode, depth int, said string) {
	role := n.role()
	switch role {
	case "statictext", "linebreak":
		if said == "" || !strings.Contains(said, n.name()) {
			o.text += n.Name.String()
		}
		return
	case "listmarker", "inlinetextbox":
		return
	case "menulistpopup":
		o.options(n, depth)
		return
	}
	control := slices.Contains(controlRoles, role) || role != "rootwebarea" && !n.Ignored && n.property("focusable") == "true"
	if !control && n.isShown() && o.clickable[n.BackendDOMNodeID] {
		control, role = true, cmp.Or(role, clickableRole)
	}
	if !control && (role == "" && (n.Ignored || n.name() == "") || slices.Contains(layoutRoles, role)) {
		inline := n.Ignored || n.Role.String() == "LabelText" || role == "strong" || role == "emphasis" || role == "code"
		o.visitChildren(ctx, n, depth, said, !inline)
		return
	}
	if control && collapse(o.text) == n.name() {
		o.text = "" // its label
	}
	o.endText(depth)
	if role == "iframe" || role == "iframepresentational" {
		o.iframe(ctx, n, depth)
		return
	}
	o.add(depth, o.line(n, role, control))
	if n.property("editable") != "plaintext" && role != "textbox" && (!control || !strings.HasPrefix(role, "date") && role != "inputtime") {
		o.visitChildren(ctx, n, depth+1, n.name(), true)
	}
}

func (o *outliner) visitChildren(ctx context.Context, n *axNode, depth int, said string, block bool) {
	if block {
		o.endText(depth)
	}
	for _, id := range n.ChildIDs {
		if child := o.nodes[id]; child != nil {
			o.visit(ctx, child, depth, said)
		}
	}
	if block {
		o.endText(depth)
	}
}

func (o *outliner) line(n *axNode, role string, control bool) string {
	if role == "" {
		role = "generic"
	}
	parts := []string{role}
	if name := n.name(); name != "" {
		parts = append(parts, fmt.Sprintf("%q", values.Truncate(name, maxPreviewChars)))
	}
	if control && n.BackendDOMNodeID != 0 {
		parts = append(parts, fmt.Sprintf("[ref=%s%d]", refPrefix, o.page.handle(o.frame, n.BackendDOMNodeID)))
	}
	if value := cmp.Or(n.property("valuetext"), n.Value.String()); value != "" {
		if slices.Contains(o.passwords, n.BackendDOMNodeID) || strings.Trim(value, "•") == "" {
			value = policy.Redacted
		}
		parts = append(parts, fmt.Sprintf("value=%q", values.Truncate(value, maxPreviewChars)))
	}
	for _, state := range []string{"checked", "pressed", "selected", "expanded", "disabled", "readonly", "required", "invalid", "focused"} {
		switch value := n.property(state); value {
		case "", "false":
		case "true":
			parts = append(parts, state)
		default:
			parts = append(parts, state+"="+value)
		}
	}
	if role == "heading" {
		parts = append(parts, "level="+n.property("level"))
	}
	return strings.Join(parts, " ")
}

// options lists the choices of a closed select element, which select_option takes by label.
func (o *outliner) options(list *axNode, depth int) {
	var labels []string
	unread := 0
	for queue := slices.Clone(list.ChildIDs); len(queue) > 0; {
		n := o.nodes[queue[0]]
		if n == nil && domID(queue[0]) > 0 {
			unread++
		}
		if queue = queue[1:]; n == nil {
			continue
		}
		if n.role() == "option" {
			labels = append(labels, fmt.Sprintf("%q", values.Truncate(n.name(), maxPreviewChars)))
		} else {
			queue = slices.Concat(n.ChildIDs, queue)
		}
	}
	if more := max(len(labels)-maxListedOptions, 0) + unread; more > 0 {
		labels = append(labels[:min(len(labels), maxListedOptions)], fmt.Sprintf("and %d more", more))
	}
	o.add(depth, "options: "+strings.Join(labels, ", "))
}

func (o *outliner) iframe(ctx context.Context, n *axNode, depth int) {
	ctx, cancel := context.WithTimeout(ctx, iframePatience)
	defer cancel()
	var (
		reply struct{ Node domNode }
		inner []string
	)
	err := o.page.call(ctx, "DOM.describeNode", cdp.Params{"backendNodeId": n.BackendDOMNodeID}, &reply)
	frameID, line := reply.Node.FrameID, o.line(n, "iframe", false)
	if own := o.page.pages.find(func(p *Page) bool { return p.target.ChromeID == frameID }); own != nil {
		line += fmt.Sprintf(" [session_id=%s]", own.target.ID)
	}
	if err == nil && frameID != "" {
		inner, err = o.page.outlineOfFrame(ctx, o.extent, frameID, depth+1)
	}
	if err != nil {
		line += " (could not be read)"
	}
	o.add(depth, line)
	o.lines = append(o.lines, inner...)
}
