package policy

import (
	"errors"

	"stepgate/adapter/protocol"
)

// Action is a request as it is shown to whoever must approve it.
type Action struct {
	Request string `json:"request"`
	// Target is the URL or program that the request acts on, redacted.
	Target string `json:"target"`
	// Code is exactly what would run: an expression, a URL to load, or the
	// request's arguments. It never holds typed text or a cookie's value.
	Code string `json:"code"`
	// Arguments holds all of the request's arguments as JSON. Only Grant.Approve is given them.
	Arguments string `json:"-"`
}

// Confirmation says when a person is asked.
type Confirmation int

// The kinds of Confirmation.
const (
	// Unconfirmed asks only where the guard says so.
	Unconfirmed Confirmation = iota
	// ConfirmIfPossible goes ahead where the client cannot ask a person.
	ConfirmIfPossible
	// ConfirmAlways refuses where the client cannot ask a person.
	ConfirmAlways
)

// Verdict is a guard's answer. The zero Verdict has no objection.
type Verdict struct {
	// Block refuses the request. Confirm needs a person's yes for it.
	Block, Confirm bool
	Reason         string
}

// Outcome is what was decided about a request.
type Outcome string

// The outcomes.
const (
	Allowed Outcome = "ALLOW"
	Denied  Outcome = "DENY"
	DryRun  Outcome = "DRY_RUN"
)

// AuditHidden records the refusal of a call that never reached the adapter, because its tool is not listed.
func (g Grant) AuditHidden(request string, effect protocol.Effect) {
	if refusal, ok := errors.AsType[*protocol.Error](g.Permit(request, effect)); ok && g.Audit != nil {
		g.Audit(Decision{Outcome: Denied, Request: request, Effect: effect, Reason: refusal.Message})
	}
}

// Decision is an entry of the audit log. It holds no arguments.
type Decision struct {
	Outcome Outcome
	Request string
	Effect  protocol.Effect
	// Target is redacted, and empty where the request was refused before it had one.
	Target string
	Reason string
}
