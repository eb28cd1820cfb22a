package node

import (
	"context"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/values"
)

// IsEcho picks out one of the two reports of a call such as count or group, which Node's
// console builds on log, warn and error. Only Node's own report has a table's text or a trace's stack,
// and V8 forgets its counters and timers along with its stored messages.
func (h *thread) IsEcho(call *backend.ConsoleCall) bool {
	byNode := len(call.Stack) > 0 && call.Stack[0].URL == "node:internal/console/constructor"
	if len(call.Stack) == 0 {
		byNode, h.nodeRepeatsAs = call.Method == h.nodeRepeatsAs, repeatType(call)
	}
	awaited := h.awaitsNodesText
	h.awaitsNodesText = call.Method == "table" || call.Method == "trace" || call.Method == "count" || missesLabel(call)
	return byNode && !awaited || h.awaitsNodesText
}

// repeatType returns the type of Node's own report that follows a call, or "". It
// stands in for the stack where none is captured.
func repeatType(call *backend.ConsoleCall) string {
	switch call.Method {
	case "assert":
		return "warning"
	case "count", "timeEnd":
		return "log"
	case "startGroup", "startGroupCollapsed":
		// V8 makes up a label where there is none, and Node then prints nothing.
		if !strings.HasPrefix(values.ConsoleText(call.Arguments), "console.group") {
			return "log"
		}
	}
	return ""
}

// missesLabel picks out V8's warning that it has no timer or counter of some name.
func missesLabel(call *backend.ConsoleCall) bool {
	if call.Method != "warning" || len(call.Arguments) != 1 {
		return false
	}
	text := string(call.Arguments[0].Value)
	return (strings.HasPrefix(text, `"Timer '`) || strings.HasPrefix(text, `"Count for '`)) && strings.HasSuffix(text, `' does not exist"`)
}

func (h *thread) DiscardConsole() { discardConsole(h.cdp) }

// discardConsole empties a thread's stored messages, and frees the ids of every debugger.
func discardConsole(thread cdp.Sender) { thread.Send("Runtime.discardConsoleEntries", nil) }

func (h *thread) OwnsConsole(ctx context.Context) bool {
	return h.attachment != nil && h.attachment.ownsConsole(ctx)
}

// ownsConsole reports whether the stored messages are there only because of us, and no other debugger shows them.
func (a *attachment) ownsConsole(ctx context.Context) bool {
	if a.PID == 0 || launch.OpenedIn(a.Endpoint) != a.PID {
		return false
	}
	count, known := launch.Connections(ctx, a.PID, a.Endpoint.Port)
	return known && count == 1
}
