package trace

import (
	"strconv"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/table"
)

// PrintWaiting prints what keeps a program alive, and its suspended functions.
func PrintWaiting(out *table.Printer, waiting protocol.Waiting) {
	times := func(count int) string { return strconv.Itoa(max(count, 1)) }
	var handles, awaits [][]string
	for _, h := range waiting.Handles {
		place := h.At
		if place == "" && h.Callback != "" {
			place = "calls " + h.Callback
		}
		handles = append(handles, []string{times(h.Count), h.Type, h.Detail, place, h.Library, h.Thread})
	}
	for _, a := range waiting.Awaits {
		awaits = append(awaits, []string{times(a.Count), a.Function, a.At, a.Source, a.Thread})
	}
	if len(handles) == 0 {
		out.Title("nothing keeps it alive")
	} else {
		out.Title("kept alive by")
		out.Table([]string{"COUNT", "HANDLE", "DETAIL", "MADE AT", "LIBRARY", "THREAD"}, handles)
	}
	if len(awaits) > 0 {
		out.Title("suspended")
		out.Table([]string{"COUNT", "FUNCTION", "PLACE", "SOURCE", "THREAD"}, awaits)
	}
	if waiting.Note != "" {
		out.Note("%s", waiting.Note)
	}
}
