package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/names"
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
	returned, err := f.Returned(ctx)
	if err == nil {
		err = t.Realm.Install(ctx, f.Where().ContextID)
	}
	if err == nil {
		// The record comes before the reply.
		code := fmt.Sprintf("{let %s=%s;%s}%s", returnedName, returned, condition, backend.OwnScript)
		err = t.Backend.Evaluate(backend.Evaluation{FrameID: f.Where().FrameID, Code: code}).Wait(ctx)
	}
	if record := t.lateRecord.Swap(nil); record != nil {
		return *record
	}
	return Record{Target: t, Report: logpoints.Report{Time: time.Now(), Error: fmt.Sprint("Error: the returned value could not be read: ", err)}}
}
