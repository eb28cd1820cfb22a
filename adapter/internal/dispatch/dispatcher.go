// Package dispatch is the one way from a request to its handler, for every client:
// it finds the route, authorizes the request, and redacts and cuts the answer.
package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"go.uber.org/zap"

	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

// Request is what a handler knows besides its arguments.
type Request struct {
	session.Caller
	// Seq is the request's sequence number, and Raw its arguments as they came.
	Seq int
	Raw json.RawMessage
	// Session is set if the route needs one, and Pause if it needs that.
	// A handler that opens or chooses a session sets it.
	Session *session.Session
	Pause   *engine.Pause
	// TargetID is the target that the arguments name, if any.
	TargetID protocol.TargetID

	dispatcher *dispatcher
	route      *Route
	// isStep is set where another request makes this one, and has chosen its session.
	isStep bool
	// chosen says that several sessions could have served. If the request covers several, they are spanned, and Session is nil.
	chosen  bool
	spanned []*session.Session
}

// Target returns the target that the request names, else the session's root.
func (r *Request) Target() (*engine.Target, error) { return r.Session.Target(r.TargetID) }

// Event sends the request's client an event, ahead of the response.
func (r *Request) Event(name string, body any) { r.dispatcher.conn.Event(name, body) }

// Output is Event for about that many bytes of what a program says, which a client that is too far behind does not get.
func (r *Request) Output(name string, bytes int, body any) {
	r.dispatcher.conn.Output(name, bytes, func(context.Context) any { return body })
}

// StartProgress returns the request's progress, which the handler must end before it returns.
func (r *Request) StartProgress(title string) *dapconn.Progress {
	return r.dispatcher.conn.StartProgress(r.Seq, title)
}

// Milliseconds returns a timeout argument, or its default.
func Milliseconds(ms int, otherwise time.Duration) time.Duration {
	if ms <= 0 {
		return otherwise
	}
	return time.Duration(min(ms, 1<<31)) * time.Millisecond
}

// dispatcher serves one client.
type dispatcher struct {
	conn      *dapconn.Conn
	client    *session.Client
	routes    map[string]*Route
	questions questions
}

// New returns the handler of one client's requests. Two routes of one name are
// a mistake in the tables, and so is one that does not say how to treat its answer.
func New(conn *dapconn.Conn, client *session.Client, routes []Route) (dapconn.Handler, error) {
	d := &dispatcher{conn: conn, client: client, routes: make(map[string]*Route, len(routes))}
	for i := range routes {
		route := &routes[i]
		switch {
		case d.routes[route.Name] != nil:
			return nil, fmt.Errorf("%s has two routes", route.Name)
		case !route.redaction.declared || route.cut == 0:
			return nil, fmt.Errorf("the route of %s does not say what to redact in its answer, or how to cut it", route.Name)
		}
		d.routes[route.Name] = route
	}
	return d, nil
}

// Routes lists the request by which a client answers the dispatcher's own questions.
func Routes() []Route {
	return []Route{Tool(protocol.Confirm, confirm, MaskURLs, Shorten, Unaudited)}
}

func (d *dispatcher) Order(command string) dapconn.Order {
	if route := d.routes[command]; route != nil {
		return route.order
	}
	return 0
}

func (d *dispatcher) Bound() bool          { return d.client.Bound() != nil }
func (d *dispatcher) Has(name string) bool { return d.client.Registry().Has(name) }
func (d *dispatcher) Leave()               { d.client.LeaveAll() }

func (d *dispatcher) Handle(ctx context.Context, received dapconn.Message) (body any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			d.client.Registry().Options.Logger.Error("panic in a request", zap.String("request", received.Command), zap.Any("cause", cause), zap.Stack("stack"))
			body, err = nil, protocol.Errorf(protocol.CodeInternal, "%s hit a bug in stepgate (%v); the session goes on. Please report it", received.Command, cause)
		}
	}()
	route := d.routes[received.Command]
	if route == nil {
		return nil, protocol.Errorf(protocol.CodeUnsupported, "stepgate has no request %.100q; the response to initialize lists what it supports", received.Command)
	}
	r := &Request{Caller: d.client.Calls(route.shortName), Seq: received.Seq, Raw: received.Arguments, dispatcher: d, route: route.current()}
	return r.serve(ctx)
}

func (r *Request) serve(ctx context.Context) (body any, err error) {
	route := r.route
	arguments, run, err := route.Decode(r.Raw)
	if err != nil {
		return nil, errcode.InvalidArguments(r.Name, err)
	}
	effect := route.Effect
	if escalating, ok := arguments.(protocol.Escalating); ok && effect != protocol.Undeclared {
		effect = max(effect, escalating.Effect())
	}
	if err := r.Authorize(ctx, route.needs, effect, arguments); err != nil {
		return nil, err
	}
	if body, err = run(ctx, r); err != nil {
		r.auditLate(effect, err)
		return nil, route.redaction.applyToFailure(r.Explain(ctx, err))
	}
	if body, err = route.redaction.apply(body, r.Grant); err != nil {
		return nil, err
	}
	if sizing, ok := arguments.(protocol.Sizing); ok && sizing.AsksForSize() {
		return body, nil
	}
	return route.cut.apply(body)
}
