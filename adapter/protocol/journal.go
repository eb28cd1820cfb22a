package protocol

import "encoding/json"

// Requests that read a session's journal, which outlives its program.
var (
	GetConsoleLogs  = Command[ConsoleArgs, Page[ConsoleEntry]]{Name: "get_console_logs", Effect: Observe, Needs: NeedsSession}
	ClearConsole    = Command[InSession, None]{Name: "clear_console", Effect: Observe, Needs: NeedsSession}
	GetNodeOutput   = Command[OutputArgs, Page[OutputEntry]]{Name: "get_node_output", Effect: Observe, Needs: NeedsNode}
	GetLogpointHits = Command[HitsArgs, Hits]{Name: "get_logpoint_hits", Effect: Observe, Needs: NeedsSession}
	GetTimeline     = Command[TimelineArgs, Page[TimelineEntry]]{Name: "get_timeline", Effect: Observe}
)

// Paging selects entries. With Since, a reader gets the oldest entries after
// it and skips nothing. Without, it gets the newest and a count of the rest.
type Paging struct {
	Since *int64 `json:"since,omitempty" min:"0" desc:"A cursor, or 0: page oldest first. Omit for the newest"`
	Limit int    `json:"limit,omitempty"`
}

// Page is a run of entries, oldest first.
type Page[T any] struct {
	// Cursor is the Since of the next page.
	Cursor int64 `json:"cursor"`
	Items  []T   `json:"items"`
	// Omitted counts the matches that are kept but not in this page.
	Omitted int `json:"omitted,omitempty"`
	// Dropped counts the entries that the journal's cap has pushed out.
	Dropped int    `json:"dropped,omitempty"`
	Note    string `json:"note,omitempty"`
}

// Stamp orders an entry among those of every session.
type Stamp struct {
	Seq int64 `json:"seq"`
	// TS is in milliseconds since the epoch.
	TS int64 `json:"ts"`
	// Count is set where identical entries in a row were folded; Seq is the last one's.
	Count int `json:"count,omitempty"`
	// Session is set in an answer that covers several.
	Session string `json:"session,omitempty"`
}

// ConsoleArgs filters GetConsoleLogs.
type ConsoleArgs struct {
	Paging
	Level    string `json:"level,omitempty" enum:"log,info,warn,error,debug,trace,verbose"`
	Search   string `json:"search,omitempty"`
	Seq      int64  `json:"seq,omitempty" desc:"Only this entry, whole"`
	MaxChars int    `json:"max_chars,omitempty"`
	InSession
}

// AsksForSize implements Sizing.
func (a ConsoleArgs) AsksForSize() bool { return a.Seq != 0 && a.MaxChars != 0 }

// The values of ConsoleEntry.Source.
const (
	SourceConsole   = "console-api"
	SourceException = "runtime-exception"
	SourceLogpoint  = "logpoint"
)

// ConsoleEntry is a console call, an uncaught error or a logpoint's message.
type ConsoleEntry struct {
	Stamp
	Level  string `json:"level"`
	Source string `json:"source"`
	Text   string `json:"text"`
	// Location is set when the place is in a mapped source or a file on disk.
	*Location
	JSURL     string   `json:"js_url,omitempty"`
	JSLine    int      `json:"js_line,omitempty"`
	SessionID TargetID `json:"session_id,omitempty"`
}

// OutputArgs filters GetNodeOutput.
type OutputArgs struct {
	Paging
	Stream string `json:"stream,omitempty" enum:"stdout,stderr"`
	Search string `json:"search,omitempty"`
	InSession
}

// OutputEntry is a line that a launched program wrote.
type OutputEntry struct {
	Stamp
	Stream string `json:"stream"`
	Text   string `json:"text"`
}

// HitsArgs filters GetLogpointHits.
type HitsArgs struct {
	Paging
	BreakpointID string `json:"breakpoint_id,omitempty"`
	InSession
}

// Hits is a page of logpoint hits.
type Hits struct {
	Cursor int64 `json:"cursor"`
	Items  []Hit `json:"items"`
	// Total counts every hit, kept or not.
	Total   int    `json:"total"`
	Dropped int    `json:"dropped"`
	Omitted int    `json:"omitted,omitempty"`
	Note    string `json:"note,omitempty"`
}

// Hit is one pass through a logpoint.
type Hit struct {
	Stamp
	BreakpointID string `json:"breakpoint_id"`
	File         string `json:"file"`
	Line         int    `json:"line"`
	Message      string `json:"message"`
	// Vars maps each expression to its value. One that is undefined is absent.
	Vars map[string]json.RawMessage `json:"vars"`
	// Errors maps each expression that threw to its error.
	Errors    map[string]string `json:"errors,omitempty"`
	SessionID TargetID          `json:"session_id,omitempty"`
}

// AllSessions is the session of a timeline that spans every session.
const AllSessions = "all"

// TimelineArgs filters GetTimeline.
type TimelineArgs struct {
	Paging
	// EventTypes is nil for all; an empty list is an error.
	EventTypes []string `json:"event_types,omitzero" enum:"console,network,node_output"`
	Session    string   `json:"session,omitempty" desc:"A session, or \"all\""`
}

// TimelineEntry is a console entry, a line of output or the start of a request.
type TimelineEntry struct {
	Stamp
	Session   string   `json:"session"`
	Label     Nullable `json:"label"`
	EventType string   `json:"event_type"`

	Level  string  `json:"level,omitempty"`
	Source string  `json:"source,omitempty"`
	Stream string  `json:"stream,omitempty"`
	Text   *string `json:"text,omitempty"`
	*Location
	JSURL  string `json:"js_url,omitempty"`
	JSLine int    `json:"js_line,omitempty"`

	RequestID    string    `json:"request_id,omitempty"`
	SessionID    *TargetID `json:"session_id,omitempty"`
	Method       string    `json:"method,omitempty"`
	URL          string    `json:"url,omitempty"`
	ResourceType string    `json:"resource_type,omitempty"`
}
