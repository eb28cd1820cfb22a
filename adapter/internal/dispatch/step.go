package dispatch

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

// Step is a request to a page that a handler makes for its client. The handler's own request must have
// the effect RunCode, and hold the step: whoever approves that one has then seen this one too.
type Step struct {
	outer     *Request
	route     *Route
	arguments json.RawMessage
	// Session is the one that the arguments name, if any.
	Session string
}

func isStepRoute(route *Route) bool {
	return route != nil && route.custom && route.needs&protocol.NeedsBrowser != 0 && !strings.Contains(route.shortName, "/")
}

// NewStep finds a tool that needs a page, and checks what can be before anything has run.
func (r *Request) NewStep(tool string, arguments json.RawMessage) (*Step, error) {
	route := r.dispatcher.routes[protocol.RequestPrefix+tool]
	if !isStepRoute(route) {
		var actions []string
		for _, name := range slices.Sorted(maps.Keys(r.dispatcher.routes)) {
			if known := r.dispatcher.routes[name]; isStepRoute(known) && known.Effect == protocol.Act {
				actions = append(actions, known.shortName)
			}
		}
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "no page tool has that name. Use http, evaluate, wait_for, %s", strings.Join(actions, ", "))
	}
	decoded, _, err := route.Decode(arguments)
	if err != nil {
		return nil, errcode.InvalidArguments(tool, err)
	}
	step := &Step{outer: r, route: route, arguments: arguments}
	if named, ok := decoded.(interface{ SessionName() string }); ok {
		step.Session = named.SessionName()
	}
	return step, nil
}

// Observes reports whether the step only looks.
func (s *Step) Observes() bool { return s.route.Effect == protocol.Observe }

// Do authorizes, audits and redacts the step like a request of its own, in a session that need not be listed.
func (s *Step) Do(ctx context.Context, in *session.Session) (json.RawMessage, error) {
	d := s.outer.dispatcher
	r := &Request{Caller: d.client.Calls(s.route.shortName), Seq: s.outer.Seq, Raw: s.arguments, Session: in, dispatcher: d, route: s.route, isStep: true}
	body, err := r.serve(ctx)
	if err != nil {
		return nil, err
	}
	return wire.Encode(body)
}

// guardStep asks the guard alone. A question to a person has the client repeat its request, and with that the steps before.
func (r *Request) guardStep(ctx context.Context, action policy.Action) error {
	if r.Grant.Guard == nil {
		return nil
	}
	switch verdict := r.Grant.Guard(ctx, action); {
	case verdict.Block:
		return errBlocked(action, verdict)
	case verdict.Confirm:
		return protocol.Errorf(protocol.CodeDenied, "%s needs a person's approval because %s, and a step cannot ask. Call it by itself", action.Request, verdict.Reason)
	}
	return nil
}

// IsStep reports whether another request has made this one, and looks after the pauses that it causes.
func (r *Request) IsStep() bool { return r.isStep }
