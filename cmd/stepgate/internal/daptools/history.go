package daptools

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"time"

	"stepgate/adapter/protocol"
	"stepgate/logpoints"
	"stepgate/mcpserver"
)

// mainContext is the id that Node gives a program's own execution context. DAP does not name contexts.
const mainContext = 1

func (d *debugger) historyTools() []mcpserver.Tool {
	return []mcpserver.Tool{
		enveloped(d, spec{"getLogpointHits", "get logpoint hits", protocol.Observe, anyState, "Logpoint hits, oldest first."},
			func(_ *attachment, _ context.Context, in pageArgs) (any, error) {
				data := d.hits.page("hits", in)
				data["interpolationSupport"] = true
				return data, nil
			}),
		enveloped(d, spec{"clearLogpointHits", "clear logpoint hits", protocol.Observe, anyState, "Forget the logpoint hits so far."},
			func(*attachment, context.Context, protocol.None) (any, error) {
				d.hits.clear()
				return object{"message": "Logpoint hits cleared"}, nil
			}).Changing(),
		enveloped(d, spec{"getDebuggerEvents", "get debugger events", protocol.Observe, anyState, "Pauses and resumes, oldest first."},
			func(_ *attachment, _ context.Context, in pageArgs) (any, error) {
				return d.events.page("events", in), nil
			}),
		enveloped(d, spec{"clearDebuggerEvents", "clear debugger events", protocol.Observe, anyState, "Forget the events so far."},
			func(*attachment, context.Context, protocol.None) (any, error) {
				d.events.clear()
				return object{"message": "Debugger events cleared"}, nil
			}).Changing(),
	}
}

// history keeps the last entries, oldest first. It is safe for concurrent use.
type history[T any] struct {
	capacity int
	mu       sync.Mutex
	entries  []T
}

func (h *history[T]) add(entry T) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries = append(h.entries, entry)
	h.entries = h.entries[max(0, len(h.entries)-h.capacity):]
}

func (h *history[T]) clear() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries = nil
}

type pageArgs struct {
	Offset int `json:"offset,omitempty" min:"0"`
	Limit  int `json:"limit,omitempty"`
}

func (h *history[T]) page(field string, in pageArgs) object {
	h.mu.Lock()
	defer h.mu.Unlock()
	entries := h.entries[min(in.Offset, len(h.entries)):]
	data := object{"totalCount": len(h.entries), "offset": in.Offset}
	if in.Limit > 0 {
		entries, data["limit"] = entries[:min(in.Limit, len(entries))], in.Limit
	}
	data[field], data["returnedCount"] = append([]T{}, entries...), len(entries)
	return data
}

type event struct {
	Timestamp string `json:"timestamp"`
	Type      string `json:"type"`
	Data      object `json:"data"`
}

func (a *attachment) recordEvent(kind string, data object) {
	a.events.add(event{timestamp(time.Now()), kind, data})
	a.notify("debugger-events", "notice", "debugger_"+kind, object{"data": data})
}

type hit struct {
	Timestamp          string          `json:"timestamp"`
	ExecutionContextID int             `json:"executionContextId"`
	Message            string          `json:"message"`
	PayloadRaw         string          `json:"payloadRaw"`
	Payload            json.RawMessage `json:"payload"`
	Level              string          `json:"level"`
}

func (a *attachment) recordHit(logged protocol.Hit) {
	if logged.Vars == nil {
		logged.Vars = map[string]json.RawMessage{}
	}
	message := a.messageOf(logged)
	payload, err := json.Marshal(object{"message": message, "vars": logged.Vars, "time": logged.TS})
	if err != nil {
		return
	}
	a.hits.add(hit{timestamp(time.UnixMilli(logged.TS)), mainContext, message, string(payload), payload, "info"})
	a.notify("debugger-logpoint", "info", "logpoint_hit", object{
		"message": message, "executionContextId": mainContext, "payloadRaw": string(payload), "payload": json.RawMessage(payload),
	})
}

// messageOf writes a hit's message with objects as JSON, where the adapter's own has previews.
func (a *attachment) messageOf(logged protocol.Hit) string {
	// A hit can come before the answer that names its breakpoint.
	a.editing.Lock()
	all := a.snapshot()
	a.editing.Unlock()
	for _, b := range all {
		if logged.BreakpointID != "bp_"+strconv.Itoa(b.bound.Id) {
			continue
		}
		template, err := logpoints.Parse(b.asked.LogMessage)
		if err != nil {
			break
		}
		var values []logpoints.Value
		for _, expression := range template.Expressions() {
			values = append(values, logpoints.Value{Text: valueText(logged.Vars[expression])})
		}
		return template.Render(values)
	}
	return logged.Message
}

func valueText(value json.RawMessage) string {
	var text string
	var tagged map[string]string
	switch {
	case len(value) == 0:
		return "undefined"
	case value[0] == '"' && json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &tagged) == nil && len(tagged) == 1:
		// What JSON cannot say, such as NaN, comes as {"$number":"NaN"}.
		for tag, written := range tagged {
			if strings.HasPrefix(tag, "$") {
				return written
			}
		}
	}
	return string(value)
}
