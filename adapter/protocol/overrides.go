package protocol

// Requests that change what a session's pages meet. What a client sets is undone when it leaves.
var (
	Emulate     = Command[EmulateArgs, Emulating]{Name: "emulate", Effect: Act, Needs: needsPage}
	MockRequest = Command[MockArgs, Mocks]{Name: "mock_request", Effect: Act, Needs: needsPage}
)

// Emulation describes a device. A field that is nil is left as it was, and its zero value is the browser's own.
type Emulation struct {
	// Width and Height are the viewport's, in CSS pixels.
	Width  *int `json:"width,omitempty" min:"0"`
	Height *int `json:"height,omitempty" min:"0"`
	// Mobile gives a touch screen, and heeds the page's viewport tag.
	Mobile      *bool    `json:"mobile,omitempty"`
	ColorScheme *string  `json:"color_scheme,omitempty" enum:"light,dark"`
	Locale      *string  `json:"locale,omitempty"`
	Timezone    *string  `json:"timezone,omitempty"`
	Offline     *bool    `json:"offline,omitempty"`
	LatencyMS   *int     `json:"latency_ms,omitempty" min:"0"`
	CPUSlowdown *float64 `json:"cpu_slowdown,omitempty"`
}

// EmulateArgs are the arguments of Emulate.
type EmulateArgs struct {
	Emulation
	// Clear first undoes all that the client has emulated.
	Clear bool `json:"clear,omitempty"`
	InSession
}

// Emulating is the result of Emulate.
type Emulating struct {
	// Emulating is all that is in force, whichever client asked for it.
	Emulating Emulation `json:"emulating"`
	Interruption
}

// MockArgs are the arguments of MockRequest. Without URL and Clear, it only lists the mocks.
type MockArgs struct {
	// URL is a part of an address. With a * in it, which stands for any text, it must reach to the query or the end.
	URL     string            `json:"url,omitempty"`
	Method  string            `json:"method,omitempty"`
	Status  int               `json:"status,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Body is sent as it is if it is a string, and else as JSON.
	Body any `json:"body,omitempty"`
	// Fail ends the request as if the server could not be reached.
	Fail bool `json:"fail,omitempty"`
	// Clear removes the client's mocks of URL, or without one all of them.
	Clear bool `json:"clear,omitempty"`
	InSession
}

// Effect implements Escalating: a body can be a script, and a header can lead to one.
func (a MockArgs) Effect() Effect {
	if a.Body != nil || len(a.Headers) > 0 {
		return RunCode
	}
	return Act
}

// Mocks is the result of MockRequest.
type Mocks struct {
	// Mocks holds those in force, oldest first. The newest that matches a request answers it.
	Mocks   []Mock `json:"mocks"`
	Cleared []Mock `json:"cleared,omitempty"`
	// Note names the patterns that have answered nothing.
	Note string `json:"note,omitempty"`
}

// Mock is one answer in a server's place.
type Mock struct {
	URL    string `json:"url"`
	Method string `json:"method,omitempty"`
	Status int    `json:"status,omitempty"`
	Fail   bool   `json:"fail,omitempty"`
	Hits   int    `json:"hits"`
}
