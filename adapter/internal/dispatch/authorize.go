package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"path"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

// tool returns the request's name without the tool set that may precede it, as in "cdp/click".
func (r *Request) tool() string { return path.Base(r.Name) }

// Authorize is the one check that every request passes before its handler runs.
// Each step can only tighten the ones before it: the mode, the target rules, dry
// run, the guard, a person at the client, the gateway's owner. A handler calls
// it again when it finds that it has to do more than its route declares.
func (r *Request) Authorize(ctx context.Context, needs protocol.Needs, effect protocol.Effect, arguments any) (err error) {
	var at subject
	defer func() {
		// The rules judge a navigation by where it goes, so that is what the log names.
		if to, ok := arguments.(protocol.Navigating); ok && to.Destination() != "" {
			at.url = describe.ShortURL(to.Destination())
		}
		r.audit(effect, at, err)
	}()
	if at, err = r.applyRules(ctx, needs, effect, arguments); err != nil || effect == protocol.Observe {
		return err
	}
	g := r.Grant
	if !g.DryRun && g.Guard == nil && g.Approve == nil && g.Confirm == policy.Unconfirmed {
		return nil
	}
	action := policy.Action{Request: r.tool(), Target: at.String(), Code: codeOf(r.route.codeField, effect, arguments)}
	if g.DryRun {
		return protocol.Errorf(protocol.CodeDryRun, "[dry-run] would %s %.500s%s. Nothing was done", action.Request, policy.RedactURLs(action.Code), at.phrase())
	}
	_, navigates := arguments.(protocol.Navigating)
	if err := r.seekConsent(ctx, action, at, navigates || effect == protocol.RunCode); err != nil {
		return err
	}
	if g.Approve != nil && effect == protocol.RunCode && !r.isStep {
		encoded, _ := wire.Encode(arguments) // they came as JSON
		action.Arguments = string(encoded)
		if err := g.Approve(ctx, action); err != nil {
			return err
		}
	}

	// Rights and the program may both have changed while someone was thinking.
	r.Grant = r.Client.Grant()
	now, err := r.applyRules(ctx, needs, effect, arguments)
	if err == nil && now != at {
		return errMoved(r.tool(), now)
	}
	return err
}

// applyRules applies the rules that need nobody's answer, and finds what the request is about.
func (r *Request) applyRules(ctx context.Context, needs protocol.Needs, effect protocol.Effect, arguments any) (subject, error) {
	if err := r.Grant.Permit(r.tool(), effect); err != nil {
		return subject{}, err
	}
	if err := r.meetNeeds(ctx, needs, effect, arguments); err != nil {
		return subject{}, err
	}
	if effect == protocol.Observe && r.Grant.Audit == nil {
		return subject{}, nil
	}
	at := r.subjectOf(ctx, needs)
	if effect == protocol.Observe {
		return at, nil
	}
	return at, r.permitTargets(at, arguments)
}

// codeOf returns what an approver must see of the arguments. It starts from
// their decoded form, which is what the handler gets.
func codeOf(codeField CodeIn, effect protocol.Effect, arguments any) string {
	var fields map[string]any
	encoded, _ := wire.Encode(arguments) // they came as JSON
	if json.Unmarshal(encoded, &fields) != nil {
		return string(encoded)
	}
	if code, ok := fields[string(codeField)].(string); ok {
		return code
	}
	if effect == protocol.RunCode {
		return string(encoded)
	}
	for _, typed := range []string{"text", "value", "cookies"} {
		if _, given := fields[typed]; given {
			fields[typed] = policy.Redacted
		}
	}
	encoded, _ = wire.Encode(fields)
	return string(encoded)
}

// audit records a decision. A failure that is none, such as a missing session, is left out.
func (r *Request) audit(effect protocol.Effect, at subject, err error) {
	if r.Grant.Audit == nil || r.route.has(Unaudited) {
		return
	}
	decision := policy.Decision{Outcome: policy.Allowed, Request: r.tool(), Effect: effect, Target: at.String(), Reason: "permitted in mode " + r.Grant.Mode.String()}
	switch code := errcode.Of(err); {
	case err == nil:
	case code == protocol.CodeDenied:
		decision.Outcome, decision.Reason = policy.Denied, errcode.Message(err)
	case code == protocol.CodeDryRun:
		decision.Outcome, decision.Reason = policy.DryRun, "dry run is on"
	default:
		return
	}
	r.Grant.Audit(decision)
}

// auditLate records a refusal by a handler, which alone knows the frame or the file that a request comes to.
func (r *Request) auditLate(effect protocol.Effect, err error) {
	var at subject
	if s := cmp.Or(r.Session, r.Client.Bound()); s != nil {
		at.session = s.ID
	}
	r.audit(effect, at, err)
}
