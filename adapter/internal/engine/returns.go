package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/values"
	"stepgate/logpoints"
)

// returnedName stands for the returned value in an expression that is evaluated at a return.
const returnedName = GlobalPrefix + "Returned"

// AtReturn adapts a capture of a point to a stop at which V8 hides variables. No
// condition can see the returned value, so a capture that needs it halts, and is evaluated then.
func (s *Session) AtReturn(p *Point, at names.Return, c Capture) Capture {
	if len(at.Left) == 0 {
		return c
	}
	c.When, c.Values = at.Rewrite(c.When, returnedName), slices.Clone(c.Values)
	for i, value := range c.Values {
		c.Values[i] = at.Rewrite(value, returnedName)
	}
	if !strings.Contains(c.When+strings.Join(c.Values, ""), returnedName) {
		return c
	}
	id := s.addCapture(&capture{point: p, Capture: Capture{Sink: func(_ context.Context, record Record) { record.Target.lateRecord.Store(&record) }}})
	condition := logpoints.Condition(s.global, []logpoints.Part{{ID: id, When: c.When, Values: c.Values}})
	return Capture{At: c.At, Stop: true, Sink: func(ctx context.Context, halted Record) {
		if halted.Halt == nil {
			return
		}
		record := halted.Halt.Frames[0].report(ctx, condition)
		if record.Passed && c.Stop {
			record.Halt = halted.Halt
		}
		c.Sink(ctx, record)
	}}
}

// report evaluates a condition that reads returnedName, and returns its one record.
func (f *Frame) report(ctx context.Context, condition string) Record {
	t := f.Pause.Target
	t.lateRecord.Store(nil)
	returned, err := f.returned(ctx)
	if err == nil {
		err = t.Realm.Install(ctx, f.call.Context)
	}
	if err == nil {
		// The record comes before the reply.
		code := fmt.Sprintf("{let %s=%s;%s}%s", returnedName, returned, condition, backend.OwnScript)
		err = t.Backend.Evaluate(backend.Evaluation{FrameID: f.call.ID, Code: code}).Wait(ctx)
	}
	if record := t.lateRecord.Swap(nil); record != nil {
		return *record
	}
	return Record{Target: t, Report: logpoints.Report{Time: time.Now(), Error: fmt.Sprint("Error: the returned value could not be read: ", err)}}
}

// returned gives code for the value that the frame is returning.
func (f *Frame) returned(ctx context.Context) (code string, err error) {
	switch value := f.call.Returned; {
	case value == nil:
		return "void 0", nil
	case value.ObjectID == "":
		return cmp.Or(string(value.Value), value.UnserializableValue, "void 0"), nil
	default:
		code, _, err = f.Pause.Target.Realm.Reach(ctx, f.Where(), values.RefOf(value.ObjectID))
		return code, err
	}
}

// returning is the zero value unless the frame is about to return.
func (f *Frame) returning(ctx context.Context) names.Return {
	if f.Async() || f.call.Returned == nil {
		return names.Return{}
	}
	return f.AsReturn(ctx)
}

// pastBlocks adapts a generated expression to a frame that is about to return.
func (f *Frame) pastBlocks(ctx context.Context, expression string) string {
	at := f.returning(ctx)
	returned := ""
	if at.Variable != "" && strings.Contains(expression, at.Variable) {
		var err error
		if returned, err = f.returned(ctx); err != nil {
			at.Variable = ""
		}
	}
	return at.Rewrite(expression, returned)
}

// withReturned adds to a returning frame's locals the variable that it returns,
// and takes out the outer ones that the blocks' variables would hide.
func (f *Frame) withReturned(ctx context.Context, locals values.Listing) values.Listing {
	at, before := f.returning(ctx), len(locals.Items)
	for _, name := range at.Left {
		locals.Items = slices.DeleteFunc(locals.Items, func(item values.Property) bool { return item.Name == name })
	}
	if at.Variable != "" {
		if value, err := f.Pause.Target.Realm.Describe(ctx, f.Where(), f.call.Returned); err == nil {
			locals.Items = slices.Insert(locals.Items, 0, values.Property{Name: at.Left[at.Variable], Value: value})
		}
	}
	locals.Total += len(locals.Items) - before
	return locals
}
