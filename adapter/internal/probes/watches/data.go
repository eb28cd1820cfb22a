package watches

import (
	"context"
	"fmt"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// Data is an object, or one property of it, that an editor may ask to stop at.
type Data struct {
	realm debuggee.Realm
	watched
	// held is code that gives the object.
	held string
}

// PropertyOf returns one property of an object that was listed. path names the object.
func PropertyOf(ctx context.Context, t *engine.Target, where values.Where, object values.Ref, path, key string) (*Data, error) {
	code, contextID, err := t.Realm.Reach(ctx, where, object)
	if err != nil {
		return nil, err
	}
	r := debuggee.Realm{Target: t, ID: contextID}
	return holdData(ctx, r, watched{path, key}, code, func(code string) debuggee.Reply { return r.Send(code, "") })
}

// DataIn returns what an expression names in a frame, or with nil in a target's global scope.
func DataIn(ctx context.Context, t *engine.Target, frame *engine.Frame, expression string) (*Data, error) {
	w := splitMember(expression)
	if frame == nil {
		r := debuggee.Realm{Target: t}
		return holdData(ctx, r, w, w.object, func(code string) debuggee.Reply { return r.Send(code, "") })
	}
	object := debuggee.Generated(ctx, frame.Spot, w.object)[0]
	return holdData(ctx, debuggee.RealmOfFrame(frame), w, object, func(code string) debuggee.Reply { return debuggee.SendIn(frame, code) })
}

func holdData(ctx context.Context, r debuggee.Realm, w watched, object string, send func(code string) debuggee.Reply) (*Data, error) {
	if err := r.Install(ctx); err != nil {
		return nil, err
	}
	id, err := debuggee.Outcome(ctx, send(fmt.Sprintf("%s.hold(%[1]s.watchable(%s,(%s\n),%s))", r.Kit(), values.Literal(w.object), object, w.keyCode())))
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeThrew, "%v", err)
	}
	return &Data{realm: r, watched: w, held: fmt.Sprintf("%s.held[%s]", r.Kit(), id.Value)}, nil
}

// String names the data as the user would.
func (d *Data) String() string {
	switch {
	case d.key == "":
		return "properties of " + d.object
	case d.object == "":
		return d.key
	}
	return d.object + "." + d.key
}

// Watch pauses the program after each write that changes the data, and that wanted agrees to.
// Removing the probe puts the object back as it was.
func (d *Data) Watch(ctx context.Context, owner engine.Owner, wanted func(context.Context, *engine.Frame) bool) (*engine.Point, error) {
	s := d.realm.Target.Session
	var id int
	ready := make(chan struct{})
	wired, unwire := setTripwires(d.realm)
	armed := &engine.Point{Owner: owner, Stops: true, Leaving: func(ctx context.Context, t *engine.Target) {
		if <-ready; t == d.realm.Target {
			unwatch(ctx, d.realm, id)
			unwire()
		}
	}}
	s.AddPoint(armed)
	id = s.AddSignal(armed, func(ctx context.Context, record engine.Record) {
		read := table.ValuesOf(record.Report)
		samePrimitive := read[1].Equals(read[2]) && read[1].Preview == string(read[1].JSON) && read[1].Type != "object" && read[1].Type != "array"
		if record.Halt != nil && !samePrimitive && wanted(ctx, record.Halt.Frames[0]) {
			text := fmt.Sprintf("%s changed from %s to %s", read[0].Text, read[1].Preview, read[2].Preview)
			record.Halt.Watched = append(record.Halt.Watched, engine.Watched{Point: armed, Text: text})
		}
	})
	close(ready)
	awaitTripwires(ctx, d.realm, wired)
	sendSignal(d.realm)
	if _, err := d.realm.Evaluate(ctx, d.start(s, id, 0, d.held, false), ""); err != nil {
		s.RemovePoint(ctx, armed)
		return nil, protocol.Errorf(protocol.CodeStaleHandle, "%s cannot be watched any more (%v); pick it again in the variables", d, err)
	}
	return armed, nil
}
