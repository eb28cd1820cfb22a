package editor

import (
	"fmt"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/session"
)

// rangeWidth is how many members, or smaller ranges, a range opens to.
const rangeWidth = 100

// ranges returns at most rangeWidth nodes that together lead to every member of a stretch.
func ranges(s *session.Session, parent handles.Referent, whole handles.Range) []variableBody {
	size := rangeWidth
	for size*rangeWidth < whole.End-whole.Start {
		size *= rangeWidth
	}
	nodes := []variableBody{}
	for start := whole.Start; start < whole.End; start += size {
		parent.Part = &handles.Range{Filter: whole.Filter, Start: start, End: min(start+size, whole.End)}
		nodes = append(nodes, variableBody{
			Name:      fmt.Sprintf("[%d..%d]", start, parent.Part.End-1),
			valueBody: valueBody{VariablesReference: s.Handles.Add(parent), PresentationHint: &dap.VariablePresentationHint{Kind: "virtual"}},
		})
	}
	return nodes
}
