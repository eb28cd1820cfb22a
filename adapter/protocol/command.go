// Package protocol declares what stepgate adds to the Debug Adapter Protocol:
// its custom requests and events, and its error codes. It holds plain types only.
//
// Each request is one Command value. The adapter's handler, dapclient's call,
// the MCP tool and its schema all derive from that value.
//
// In these requests lines count from 1 and columns from 0, whatever the client
// asked for in initialize. A field of a request without omitempty is required.
// The tags desc, enum, min and max describe it further; an integer is at least
// 1 unless min says otherwise.
package protocol

import "encoding/json"

// RequestPrefix starts the DAP name of every custom request and event.
const RequestPrefix = "stepgate/"

// Command declares a custom request that takes In and answers with Out.
type Command[In, Out any] struct {
	// Name is the request's name without RequestPrefix, and the MCP tool's name.
	Name   string
	Effect Effect
	Needs  Needs
}

// Request returns the command's name on the wire.
func (c Command[In, Out]) Request() string { return RequestPrefix + c.Name }

// Effect is the most that a request can do. Policy is decided on it.
type Effect int

// Effects, from least to most. A request whose effect is Undeclared is denied.
const (
	Undeclared Effect = iota
	// Observe reads, and attaches to a port that is already open.
	Observe
	// Act gives input, navigates, stops and steps.
	Act
	// RunCode runs code of the caller's choosing, or moves secrets.
	RunCode
)

// Escalating is implemented by arguments that can raise a request's effect
// above the declared one, as a condition does for a breakpoint.
type Escalating interface{ Effect() Effect }

// Sizing is implemented by arguments that can ask for a larger answer than the default.
type Sizing interface{ AsksForSize() bool }

// FileNaming is implemented by arguments that name a file, which then chooses among the open sessions.
type FileNaming interface{ FileName() string }

// Needs is a set of conditions that the dispatcher checks before a handler runs.
type Needs uint

// Each condition implies NeedsSession.
const (
	// NeedsSession picks a session, whose program may have ended.
	NeedsSession Needs = 1 << iota
	// NeedsRunning refuses a session whose program has ended.
	NeedsRunning
	// NeedsPause refuses a session in which nothing is paused.
	NeedsPause
	// NeedsBrowser refuses a Node session.
	NeedsBrowser
	// NeedsNode refuses a browser session.
	NeedsNode
)

// InSession is embedded in the arguments of a request that addresses a session.
type InSession struct {
	// Session may be left out where the connection has launched or attached
	// with a standard request, or where only one session could serve.
	Session string `json:"session,omitempty"`
}

// SessionName returns the session that the request names, if any.
func (s InSession) SessionName() string { return s.Session }

// InTarget is embedded in the arguments of a request that may address a
// worker, an iframe or a child process inside a session.
type InTarget struct {
	SessionID TargetID `json:"session_id,omitempty" desc:"From list_targets"`
}

// TargetName returns the target that the request names, if any.
func (t InTarget) TargetName() TargetID { return t.SessionID }

// TargetID names a target inside a session. The root's is empty, and null in JSON.
type TargetID = Nullable

// Nullable is a string that is null in JSON when it is empty.
type Nullable string

// None is the result of a request that has nothing to report.
type None struct{}

// MarshalJSON implements json.Marshaler.
func (n Nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}

// List is the result of a request that answers with a list, which MCP shows bare.
type List[T any] struct {
	Items []T `json:"items"`
	// Note says how many items were left out, and how to get them.
	Note string `json:"note,omitempty"`
}
