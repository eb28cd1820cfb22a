package probes

import (
	"context"
	"fmt"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// Data is an object, or one property of it, that an editor may ask to stop at.
type Data struct {
	realm realm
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
	r := realm{t, contextID}
	return r.holdData(ctx, watched{path, key}, code, func(code string) reply { return r.send(code, "") })
}

// DataIn returns what an expression names in a frame, or with nil in a target's global scope.
func DataIn(ctx context.Context, t *engine.Target, frame *engine.Frame, expression string) (*Data, error) {
	w := splitMember(expression)
	if frame == nil {
		r := realm{t, 0}
		return r.holdData(ctx, w, w.object, func(code string) reply { return r.send(code, "") })
	}
	object := generated(ctx, frame.Spot, w.object)[0]
	return realmOfFrame(frame).holdData(ctx, w, object, func(code string) reply { return sendIn(frame, code) })
}

func (r realm) holdData(ctx context.Context, w watched, object string, send func(code string) reply) (*Data, error) {
	if err := r.install(ctx); err != nil {
		return nil, err
	}
	id, err := outcome(ctx, send(fmt.Sprintf("%s.hold(%[1]s.watchable(%s,(%s\n),%s))", r.kit(), values.Literal(w.object), object, w.keyCode())))
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeThrew, "%v", err)
	}
	return &Data{realm: r, watched: w, held: fmt.Sprintf("%s.held[%s]", r.kit(), id.Value)}, nil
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
	s := d.realm.target.Session
	var id int
	ready := make(chan struct{})
	wired, unwire := d.realm.setTripwires()
	armed := &engine.Point{Owner: owner, Stops: true, Leaving: func(ctx context.Context, t *engine.Target) {
		if <-ready; t == d.realm.target {
			d.realm.unwatch(ctx, id)
			unwire()
		}
	}}
	s.AddPoint(armed)
	id = s.AddSignal(armed, func(ctx context.Context, record engine.Record) {
		read := valuesOf(record.Report)
		samePrimitive := read[1].equals(read[2]) && read[1].Preview == string(read[1].JSON) && read[1].Type != "object" && read[1].Type != "array"
		if record.Halt != nil && !samePrimitive && wanted(ctx, record.Halt.Frames[0]) {
			text := fmt.Sprintf("%s changed from %s to %s", read[0].Text, read[1].Preview, read[2].Preview)
			record.Halt.Watched = append(record.Halt.Watched, engine.Watched{Point: armed, Text: text})
		}
	})
	close(ready)
	d.realm.awaitTripwires(ctx, wired)
	d.realm.sendSignal()
	if _, err := d.realm.evaluate(ctx, d.start(s, id, d.held, false), ""); err != nil {
		s.RemovePoint(ctx, armed)
		return nil, protocol.Errorf(protocol.CodeStaleHandle, "%s cannot be watched any more (%v); pick it again in the variables", d, err)
	}
	return armed, nil
}
