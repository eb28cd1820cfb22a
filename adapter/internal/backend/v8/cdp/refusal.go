package cdp

import (
	"strings"

	"stepgate/adapter/internal/backend"
)

// refusal is the error of a reply, as it is sent.
type refusal struct {
	Message string `json:"message"`
}

// refusalKinds goes by V8's words, since it gives nearly every refusal the same code.
var refusalKinds = []struct {
	words string
	kind  error
}{
	{"Execution was terminated", backend.ErrTerminated},
	{"Cannot find context", backend.ErrNoContext},
	{"Cannot find execution context", backend.ErrNoContext},
	{"Could not find object", backend.ErrNoObject},
	{"Could not find call frame", backend.ErrNoObject},
	{"only perform operation while paused", backend.ErrNoObject},
	{"collected", backend.ErrCollected},
}

// RefusalOf returns the error for a call that V8 refused in those words.
func RefusalOf(method, message string) *backend.Refusal {
	refused := &backend.Refusal{Method: method, Message: message}
	for _, known := range refusalKinds {
		if strings.Contains(message, known.words) {
			refused.Kind = known.kind
			break
		}
	}
	return refused
}
