// Package clickable picks, from a snapshot of a page's DOM, the elements that take a click though their role may not say so.
//
// DOMDebugger.getEventListeners would tell more, but Chrome's next garbage collection after it can crash the tab.
package clickable

import (
	"slices"
	"strings"
)

// minPageNodes is the size from which an element that holds most of a document is taken for an application's root.
const minPageNodes = 30

// Styles returns the computed styles to ask a Snapshot for.
func Styles() []string { return []string{"cursor"} }

// Snapshot is the answer of DOMSnapshot.captureSnapshot. Its texts are indexes into Strings.
type Snapshot struct {
	Strings   []string
	Documents []struct {
		Nodes struct {
			ParentIndex, NodeName, BackendNodeID []int
			// Attributes has names and values in turn.
			Attributes  [][]int
			IsClickable struct{ Index []int }
		}
		Layout struct {
			NodeIndex []int
			Styles    [][]int
		}
	}
}

// Elements holds backend ids.
type Elements struct {
	// Listening have a handler of their own for a click or a mouse button, or can be dragged.
	Listening []int
	// Pointed turn the mouse into a hand, which is the only sign of a handler that sits on an ancestor.
	Pointed []int
}

// passedOver holds the names of the nodes that are controls anyway, or are the whole page.
var passedOver = []string{"a", "button", "input", "label", "select", "summary", "textarea", "html", "body"}

func (s *Snapshot) text(index int) string {
	if index < 0 || index >= len(s.Strings) {
		return ""
	}
	return s.Strings[index]
}

// Elements returns those of all the snapshot's documents.
func (s *Snapshot) Elements() (found Elements) {
	for _, document := range s.Documents {
		nodes := document.Nodes
		// A node comes after its parent.
		sizes := make([]int, len(nodes.ParentIndex))
		for i, parent := range slices.Backward(nodes.ParentIndex) {
			if sizes[i]++; parent >= 0 {
				sizes[parent] += sizes[i]
			}
		}
		counts := func(i int) bool {
			name := strings.ToLower(s.text(nodes.NodeName[i]))
			isRoot := sizes[i] > max(minPageNodes, len(sizes)/2)
			return !isRoot && !strings.HasPrefix(name, "#") && !strings.HasPrefix(name, "::") && !slices.Contains(passedOver, name)
		}
		for _, i := range nodes.IsClickable.Index {
			if counts(i) {
				found.Listening = append(found.Listening, nodes.BackendNodeID[i])
			}
		}
		for i, attributes := range nodes.Attributes {
			for pair := range slices.Chunk(attributes, 2) {
				if s.text(pair[0]) == "draggable" && s.text(pair[len(pair)-1]) == "true" {
					found.Listening = append(found.Listening, nodes.BackendNodeID[i])
				}
			}
		}
		hasHand := map[int]bool{}
		for at, i := range document.Layout.NodeIndex {
			if styles := document.Layout.Styles[at]; len(styles) > 0 && slices.Contains([]string{"pointer", "grab", "move"}, s.text(styles[0])) {
				if !hasHand[i] && !hasHand[nodes.ParentIndex[i]] && counts(i) {
					found.Pointed = append(found.Pointed, nodes.BackendNodeID[i])
				}
				hasHand[i] = true
			}
		}
	}
	return found
}
