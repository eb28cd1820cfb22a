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

func (r *refusal) of(method string) *backend.Refusal {
	refused := &backend.Refusal{Method: method, Message: r.Message}
	for _, known := range refusalKinds {
		if strings.Contains(r.Message, known.words) {
			refused.Kind = known.kind
			break
		}
	}
	return refused
}
