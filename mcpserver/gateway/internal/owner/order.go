package owner

import "stepgate/adapter/policy"

// Action names what an Order does.
type Action string

// Actions on the client that Order.ID names.
const (
	// AcceptClient approves one waiting request, and takes Request and Mode.
	AcceptClient Action = "accept-client"
	// RejectClient refuses the waiting requests, or only Request.
	RejectClient Action = "reject-client"
	// RevokeClient ends its tokens. It may ask again.
	RevokeClient Action = "revoke-client"
	// BlockClient ends its tokens and refuses its further requests.
	BlockClient Action = "block-client"
	// RemoveClient forgets it, and so also lifts a block.
	RemoveClient Action = "remove-client"
	// DisconnectClient closes its MCP sessions and leaves its tokens.
	DisconnectClient Action = "disconnect-client"
	// SetMode takes Mode.
	SetMode Action = "set-mode"
	// SetLimits takes Limits, in which zero keeps a value.
	SetLimits Action = "set-limits"
)

// Actions on the workspace that Order.ID names.
const (
	// AddWorkspace takes Root, Visibility and Clients. ID defaults to the folder's name.
	AddWorkspace Action = "add-workspace"
	// ShareWorkspace takes Visibility and Clients.
	ShareWorkspace  Action = "share-workspace"
	RemoveWorkspace Action = "remove-workspace"
	// SetMembers adds Clients to a restricted workspace if On is set, and otherwise takes them out.
	SetMembers Action = "set-members"
)

// CloseSession ends the debug session that Order.ID names, whoever uses it.
const CloseSession Action = "close-session"

// Actions on the approval that Order.ID names.
const (
	AllowCall  Action = "allow-call"
	RejectCall Action = "reject-call"
)

// Actions that take On.
const (
	SetLockdown Action = "set-lockdown"
	SetPairing  Action = "set-pairing"
	SetReview   Action = "set-review"
)

// ShowLink answers with the dashboard's link.
const ShowLink Action = "show-link"

// Order is one decision of the owner's. It is on disk before it is answered.
type Order struct {
	Action     Action      `json:"action"`
	ID         string      `json:"id,omitempty"`
	Request    string      `json:"request,omitempty"`
	Mode       policy.Mode `json:"mode,omitzero"`
	Limits     Limits      `json:"limits,omitzero"`
	Root       string      `json:"root,omitempty"`
	Visibility Visibility  `json:"visibility,omitempty"`
	Clients    []string    `json:"clients,omitempty"`
	On         bool        `json:"on,omitempty"`
}

// Answer says what an Order did, or why it was refused.
type Answer struct {
	Message string `json:"message"`
	// OnPage replaces a Message that speaks of commands or flags.
	OnPage string `json:"on_page,omitempty"`
}

// Refusal is an error whose next step differs between a terminal and the dashboard.
type Refusal struct{ InTerminal, OnPage string }

func (r Refusal) Error() string { return r.InTerminal }
