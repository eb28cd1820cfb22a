package protocol

// Requests about what a page or a Node program sends. The list outlives the program; a browser's bodies do not.
var (
	GetNetworkRequests = Command[NetworkArgs, Page[NetworkEntry]]{Name: "get_network_requests", Effect: Observe, Needs: NeedsSession}
	GetRequestBody     = Command[BodyArgs, Body]{Name: "get_request_body", Effect: Observe, Needs: NeedsSession}
	GetResponseBody    = Command[BodyArgs, Body]{Name: "get_response_body", Effect: Observe, Needs: NeedsSession}
)

// NetworkArgs filters GetNetworkRequests.
type NetworkArgs struct {
	Paging
	Status   *int   `json:"status,omitempty" min:"0"`
	Type     string `json:"type,omitempty" desc:"Document, Fetch, XHR, Script…"`
	URLMatch string `json:"url_match,omitempty"`
	Finished *bool  `json:"finished,omitempty"`
	Headers  bool   `json:"headers,omitempty"`
	Bodies   bool   `json:"bodies,omitempty" desc:"Also the start of each body"`
	InSession
}

// NetworkEntry is a request. It is updated in place, and keeps its Seq. Each
// hop of a redirect is an entry, and all have one RequestID.
type NetworkEntry struct {
	Stamp
	RequestID  string   `json:"request_id"`
	SessionID  TargetID `json:"session_id"`
	Method     string   `json:"method"`
	URL        string   `json:"url"`
	Type       string   `json:"type,omitempty"`
	Status     int      `json:"status,omitempty"`
	StatusText string   `json:"status_text,omitempty"`
	MimeType   string   `json:"mime_type,omitempty"`
	FromCache  bool     `json:"from_cache,omitempty"`
	Finished   bool     `json:"finished"`
	DurationMS *float64 `json:"duration_ms,omitempty"`
	Failure    string   `json:"failure,omitempty"`
	// CORS says why the browser refused a request to another origin.
	CORS string `json:"cors,omitempty"`
	// Mocked is set where a mock answered in the server's place.
	Mocked bool `json:"mocked,omitempty"`
	// Messages counts those of a WebSocket or an EventSource, which GetResponseBody gives.
	Messages int `json:"messages,omitempty"`
	// RedirectedTo is the URL of the next hop.
	RedirectedTo string `json:"redirected_to,omitempty"`
	// Initiator is the original line that made the request.
	Initiator *Location `json:"initiator,omitempty"`
	// NetworkHeaders is set only where it was asked for.
	*NetworkHeaders
	// RequestBody and ResponseBody are the start of each that is text, where that was asked for.
	RequestBody  string `json:"request_body,omitempty"`
	ResponseBody string `json:"response_body,omitempty"`
}

// NetworkHeaders has each header under its name in lower case. One that came several times has a line for each value.
type NetworkHeaders struct {
	RequestHeaders  map[string]string `json:"request_headers,omitempty"`
	ResponseHeaders map[string]string `json:"response_headers,omitempty"`
}

// BodyArgs names a request.
type BodyArgs struct {
	RequestID string `json:"request_id"`
	MaxChars  int    `json:"max_chars,omitempty" desc:"Default 4000"`
	// Offset is a number of characters to skip.
	Offset int `json:"offset,omitempty" min:"0"`
	InTarget
	InSession
}

// Body is the body of a request or a response, or the reason that there is none.
type Body struct {
	RequestID string  `json:"request_id"`
	Body      *string `json:"body"`
	*BodyExtent
	Error string `json:"error,omitempty"`
	// Note says why Body is only the start of what passed.
	Note string `json:"note,omitempty"`
}

// BodyExtent says how much of a body was given, in characters. Base64 is never cut.
type BodyExtent struct {
	Base64Encoded *bool `json:"base64_encoded,omitempty"`
	// TruncatedAt is the Offset of the rest.
	TruncatedAt *int `json:"truncated_at"`
	TotalLength int  `json:"total_length"`
}
