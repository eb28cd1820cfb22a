package values

import (
	"context"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/logpoints"
)

// Get runs the getter that an accessor's Ref stands for. Any other Ref gives its object.
func (r *Realm) Get(ctx context.Context, where Where, ref Ref) (Value, *Thrown, error) {
	c, err := r.beginWith(ctx, where, ref)
	if err != nil {
		return Value{}, nil, err
	}
	if ref.private != "" {
		return c.change(ctx, c.asking(question{Op: "describe", Whole: true}, c.at(ctx, ref)+"."+ref.private))
	}
	return c.change(ctx, c.asking(question{Op: "get", Handle: c.handle(ctx, ref), Whole: true}, ""))
}

// Assign sets the member that Properties called name: a property, an element,
// a private field or a Map's entry. It returns the new value.
func (r *Realm) Assign(ctx context.Context, where Where, parent Ref, name, expression string) (Value, *Thrown, error) {
	expression, err := single(expression)
	if err != nil {
		return Value{}, syntaxError(err), nil
	}
	c, err := r.beginWith(ctx, where, parent)
	if err != nil {
		return Value{}, nil, err
	}
	if isPrivateName(name) {
		// It may as well be an ordinary key, as in a table of CSS selectors.
		owns, err := c.ask(ctx, question{Op: "owns", Name: name}, parent)
		if err != nil {
			return Value{}, nil, err
		}
		if owns.Value.Preview != "true" {
			return c.change(ctx, c.asking(question{Op: "describe"}, c.at(ctx, parent)+"."+name+"="+expression))
		}
	}
	return c.change(ctx, c.asking(question{Op: "assign", Handle: c.handle(ctx, parent), Name: name}, expression))
}

func isPrivateName(name string) bool {
	return strings.HasPrefix(name, "#") && logpoints.CheckExpression("({"+name[1:]+":0})."+name) == nil
}

// change evaluates a question that holds, or runs, the program's code.
func (c call) change(ctx context.Context, asking string) (Value, *Thrown, error) {
	group, release := c.newGroup()
	defer release()
	how := backend.Evaluation{Group: group, REPL: c.during == 0 && namesPrivate(asking)}
	result, err := c.wait(ctx, c.helper, c.send(c.guarded(asking), readTimeout, how))
	var a answer
	switch {
	case err != nil:
	case result.Exception != nil:
		a, err = c.askAbout(ctx, question{Op: "thrown"}, thrownBy(result.Exception), group)
	default:
		a, err = c.complete(ctx, &result.Value)
	}
	if err != nil {
		return Value{}, nil, err
	}
	value, thrown := c.result(a)
	return value, thrown, nil
}

// syntaxError is the throw of an expression that never reached the debuggee.
func syntaxError(err error) *Thrown {
	message := err.Error()
	return &Thrown{Value: Value{Type: "error", BaseType: "object", Preview: Truncate(message, previewChars), Description: message}, Message: message, Stack: message}
}

// SetVariable sets a variable in one scope of a frame, counted from the
// innermost, to what an expression gives in that frame.
//
// A scope's object is a copy that V8 made when it paused. Pass its Ref as
// listed, and Properties will show the new value too.
func (r *Realm) SetVariable(ctx context.Context, where Where, scopeNumber int, name, expression string, listed ...Ref) (Value, *Thrown, error) {
	expression, err := single(expression)
	if err != nil {
		return Value{}, syntaxError(err), nil
	}
	c, err := r.begin(ctx, where, where.ContextID)
	if err != nil {
		return Value{}, nil, err
	}
	group, release := r.newGroup()
	defer release()
	result, err := r.wait(ctx, c.helper, c.send(expression, DefaultTimeout, backend.Evaluation{Group: group}))
	if err != nil {
		return Value{}, nil, err
	}
	if result.Exception != nil {
		thrown, err := r.DescribeThrown(ctx, where, thrownBy(result.Exception))
		if err != nil {
			return Value{}, nil, err
		}
		return Value{}, &thrown, nil
	}
	if err := r.runtime.SetVariable(where.FrameID, scopeNumber, name, &result.Value).Wait(ctx); err != nil {
		return Value{}, nil, r.refusal(c.helper, err)
	}
	for _, scope := range listed {
		r.runtime.CallOn(scope.objectID, "function(n,v){this[n]=v}", "", backend.ValueOf(name), &result.Value)
	}
	value, err := r.Describe(ctx, where, &result.Value)
	return value, nil, err
}
