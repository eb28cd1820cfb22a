// Package owner is the interface through which a gateway's owner sees and
// steers it. The dashboard and the commands both speak it, so whatever one can
// do the other can.
package owner

import (
	"time"

	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// State is all that the owner sees at one moment.
type State struct {
	// Endpoint is the URL that MCP clients are given.
	Endpoint string `json:"endpoint"`
	Settings
	// MaxMode is the most that any client can be given.
	MaxMode    policy.Mode `json:"max_mode,omitzero"`
	Clients    []Client    `json:"clients"`
	Workspaces []Workspace `json:"workspaces"`
	Approvals  []Approval  `json:"approvals"`
	// Activity is newest first.
	Activity []Entry `json:"activity"`
	// Sessions is filled only for the dashboard.
	Sessions []Session `json:"sessions,omitempty"`
}

// Settings are the switches that hold for every client.
type Settings struct {
	Lockdown bool `json:"lockdown"`
	// Pairing lets clients register and ask for access.
	Pairing bool `json:"pairing"`
	// Review makes each call that runs code wait for the owner.
	Review bool `json:"review"`
}

// Status is where a client stands with the owner.
type Status string

// Only an Accepted client holds tokens. All but a Blocked one may ask again.
const (
	Pending  Status = "pending"
	Accepted Status = "accepted"
	Rejected Status = "rejected"
	Revoked  Status = "revoked"
	Blocked  Status = "blocked"
)

// Client is a registered OAuth client.
type Client struct {
	ID string `json:"id"`
	// Name is what the client calls itself, and proves nothing.
	Name         string      `json:"name"`
	Status       Status      `json:"status"`
	Mode         policy.Mode `json:"mode"`
	Limits       Limits      `json:"limits"`
	RedirectURIs []string    `json:"redirect_uris"`
	Registered   time.Time   `json:"registered"`
	// LastSeen counts from the gateway's start.
	LastSeen  time.Time `json:"last_seen,omitzero"`
	Connected bool      `json:"connected"`
	// Workspace is the name of the selected workspace.
	Workspace string `json:"workspace,omitempty"`
	// Requests are its authorization requests that wait for the owner, oldest first.
	Requests []Request `json:"requests"`
}

// Limits bound one client's tool calls.
type Limits struct {
	Concurrent int `json:"concurrent_calls"`
	PerMinute  int `json:"calls_per_minute"`
}

// Request is an authorization request.
type Request struct {
	// Code is shown on the request's own page too, so that the owner can match the two.
	Code        string    `json:"code"`
	RedirectURI string    `json:"redirect_uri"`
	Asked       time.Time `json:"asked"`
}

// Visibility says which clients may see a workspace.
type Visibility string

// The visibilities.
const (
	// Shared is for every accepted client.
	Shared Visibility = "shared"
	// Restricted is for the clients that the workspace lists.
	Restricted Visibility = "restricted"
	// Private is for no client.
	Private Visibility = "private"
)

// Workspace is a project root.
type Workspace struct {
	// ID marks its debug sessions. Unlike a name, it is never used again.
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Root       string     `json:"root"`
	Visibility Visibility `json:"visibility"`
	// Clients holds the ids of those who see it while it is Restricted.
	Clients []string  `json:"clients"`
	Added   time.Time `json:"added"`
}

// Approval is a call that waits for the owner.
type Approval struct {
	ID         string `json:"id"`
	Client     string `json:"client"`
	ClientName string `json:"client_name"`
	Workspace  string `json:"workspace"`
	policy.Action
	// Fields holds every argument of the call, its code included.
	Fields  []Field   `json:"arguments"`
	Expires time.Time `json:"expires"`
}

// Field is one value in a call's arguments.
type Field struct {
	// Name is its path, such as "probes[0].when".
	Name string `json:"name"`
	// Value is the string itself if Text is set, and otherwise JSON.
	Value string `json:"value"`
	Text  bool   `json:"text,omitempty"`
}

// The values of Entry.Kind.
const (
	KindCall     = "call"
	KindSecurity = "security"
)

// Entry is a tool call or a security event.
type Entry struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	Kind string    `json:"kind"`
	// Event is the tool's name, or what happened.
	Event string `json:"event"`
	// To is what the owner set: "on", "off", a mode or a visibility.
	To         string `json:"to,omitempty"`
	Client     string `json:"client,omitempty"`
	ClientName string `json:"client_name,omitempty"`
	// Outcome is "ok" or an error's code.
	Outcome    string `json:"outcome"`
	DurationMS int64  `json:"duration_ms,omitempty"`
	// Detail is redacted and cut short.
	Detail string `json:"detail,omitempty"`
	// Repeats counts later refusals of the same kind that were folded into this one.
	Repeats int `json:"repeats,omitempty"`
}

// Session is a debug session, with its pause and its newest logpoint hits.
type Session struct {
	protocol.Session
	Pause *protocol.Pause `json:"pause,omitempty"`
	Hits  []protocol.Hit  `json:"hits"`
}
