// Package sent makes the rows of a requests probe: what pages and Node programs send, and what comes of it.
package sent

import (
	"context"
	"encoding/json"
	"slices"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/protocol"
)

// Listener is told of each request as it starts, and returns what is told of its later states, or nil. Both run on a reader.
type Listener func(t *engine.Target, entry protocol.NetworkEntry, initiator scripts.Trace) (changed func(protocol.NetworkEntry))

// Feed tells a listener of the programs' requests until stop, which says what it has missed, if anything.
type Feed func(context.Context, Listener) (stop func() (gap string))

const (
	atColumn    = "at"
	errorColumn = "error"
)

// kinds leaves out a page's scripts, styles, images and fonts, which a development server has by the hundred.
var kinds = []string{"Fetch", "XHR", "HTTP", "Document", "WebSocket", "EventSource", "Ping"}

// Wanted reports whether a request gets a row.
func Wanted(entry protocol.NetworkEntry) bool { return slices.Contains(kinds, entry.Type) }

// Head gives a table its columns.
func Head(t *table.Table) {
	t.Columns, t.Trailing = []string{"method", "url", "status", "ms", atColumn}, []string{errorColumn}
}

// Begin fills the row of a request that has just started.
func Begin(row *table.Row, entry protocol.NetworkEntry, initiator scripts.Trace) {
	row.Cells["method"], row.Cells["url"], row.Cells[atColumn] = table.Text(entry.Method), table.Text(entry.URL), unlocated(initiator)
	Update(row, entry)
}

// Update shows a request's latest state.
func Update(row *table.Row, entry protocol.NetworkEntry) {
	pending := table.Fixed(table.Tagged("pending", true))
	row.Cells["status"], row.Cells["ms"] = pending, pending
	if entry.Finished {
		row.Cells["status"], row.Cells["ms"] = nil, table.Fixed(table.Encode(entry.DurationMS))
	}
	if entry.Status != 0 {
		row.Cells["status"] = table.Fixed(table.Encode(entry.Status))
	}
	if entry.Failure != "" {
		row.Cells[errorColumn] = table.Text(entry.Failure)
	}
}

// unlocated holds a stack until Locate, since most rows are never shown.
type unlocated scripts.Trace

func (unlocated) Within(int) json.RawMessage { return table.Encode(nil) }

// Locate names the project's line in each row of a table that no longer changes.
func Locate(ctx context.Context, t *table.Table) {
	for _, row := range t.Rows() {
		trace, _ := row.Cells[atColumn].(unlocated)
		if caller, ok := scripts.Trace(trace).Caller(ctx, true); ok {
			row.Cells[atColumn] = table.Text(caller.String())
		}
	}
}
