package dispatch

import (
	"context"
	"encoding/json"

	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/protocol"
)

// Handler answers a request that the dispatcher has authorized.
type Handler[In, Out any] = func(context.Context, *Request, In) (Out, error)

// Run is a handler that is bound to its arguments.
type Run = func(context.Context, *Request) (any, error)

// Route is a request and all that the dispatcher must know of it. Tool and Standard make one.
type Route struct {
	// Name is the request's name on the wire.
	Name   string
	Effect protocol.Effect
	// Decode returns the arguments, and the handler bound to them.
	Decode func(json.RawMessage) (arguments any, run Run, err error)

	// shortName lacks protocol.RequestPrefix, and custom is set where Name has it.
	shortName string
	custom    bool
	needs     protocol.Needs
	redaction Redaction
	cut       Cut
	order     dapconn.Order
	traits    Trait
	codeField CodeIn
	addressee Addressee
	diversion *diversion
}

// Tool returns the route of a custom request. The command declares its effect and what it needs.
func Tool[In, Out any](command protocol.Command[In, Out], handler Handler[In, Out], redaction Redaction, cut Cut, options ...Option) Route {
	route := Route{Name: command.Request(), shortName: command.Name, custom: true, Effect: command.Effect, needs: command.Needs, redaction: redaction, cut: cut}
	return complete(route, handler, options)
}

// Standard returns the route of a request of the standard protocol. Its answer
// goes out as it is: the reader is the user, and a URL there must still name its script.
func Standard[In, Out any](name string, effect protocol.Effect, needs protocol.Needs, handler Handler[In, Out], options ...Option) Route {
	route := Route{Name: name, shortName: name, Effect: effect, needs: needs, redaction: Redaction{declared: true}, cut: Whole}
	return complete(route, handler, options)
}

func complete[In, Out any](route Route, handler Handler[In, Out], options []Option) Route {
	for _, option := range options {
		option.applyTo(&route)
	}
	route.Decode = func(raw json.RawMessage) (any, Run, error) {
		var in In
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &in); err != nil {
				return nil, nil, err
			}
		}
		return in, func(ctx context.Context, r *Request) (any, error) { return handler(ctx, r, in) }, nil
	}
	return route
}

// Option is an Order, a Trait, a CodeIn or an Addressee.
type Option interface{ applyTo(*Route) }

// Order says when a request runs beside the client's others.
type Order dapconn.Order

func (o Order) applyTo(route *Route) { route.order |= dapconn.Order(o) }

// Trait exempts a request from one of the dispatcher's rules. A route without any is held to them all.
type Trait uint

const (
	// LetsGo passes the target rules, since to refuse the request would only leave
	// a protected page stopped, or the client stuck on it.
	LetsGo Trait = 1 << iota
	// Prepares passes them on a blank tab, where the request is made for the page to come.
	Prepares
	// EndsProgram passes them in a browser that stepgate launched.
	EndsProgram
	// Unaudited keeps a request that says nothing about what a client did out of the audit log.
	Unaudited
	// Spans covers every open session when none is named. The handler goes through Request.Each, and
	// applies the target rules to each session in which it acts.
	Spans
)

func (t Trait) applyTo(route *Route) { route.traits |= t }

func (r *Route) has(trait Trait) bool { return r.traits&trait != 0 }

// CodeIn names the one argument that an approver is shown. By default they see all.
type CodeIn string

func (c CodeIn) applyTo(route *Route) { route.codeField = c }

// Addressee returns the target that a standard request's handler will choose, so that the
// target rules judge that one. With nil, or without an Addressee, they judge the session's root.
type Addressee func(s *session.Session, arguments json.RawMessage) *engine.Target

func (a Addressee) applyTo(route *Route) { route.addressee = a }
