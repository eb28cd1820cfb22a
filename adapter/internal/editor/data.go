package editor

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync/atomic"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/binding"
	"stepgate/adapter/internal/errcode"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/probes/watches"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// maxDataOffers bounds the data ids that a client can hold. The oldest go first.
const maxDataOffers = 1000

// maxWriteChars bounds the description of a write.
const maxWriteChars = 200

// dataBreakpoints holds a client's data breakpoints. It is guarded by editor.mu.
type dataBreakpoints struct {
	lastOffer int
	offers    map[string]dataOffer
	set       map[dataBreakpoint]dataWatch
}

// dataOffer is what a data id stands for. It ends with its session, since its object does.
type dataOffer struct {
	session *session.Session
	data    *watches.Data
}

type dataBreakpoint struct {
	DataID                              string `json:"dataId"`
	AccessType, Condition, HitCondition string
}

type dataWatch struct {
	id      int
	session *session.Session
	probe   *engine.Point
}

type dataInfoArguments struct {
	VariablesReference, FrameID int
	Name                        string
}

type dataInfoBody struct {
	// DataID is null for what cannot be watched, and Description then says why.
	DataID      protocol.Nullable `json:"dataId"`
	Description string            `json:"description"`
	AccessTypes []string          `json:"accessTypes,omitempty"`
}

func (e *editor) dataBreakpointInfo(ctx context.Context, r *dispatch.Request, args dataInfoArguments) (dataInfoBody, error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	data, err := findData(ctx, r, args)
	if err != nil {
		return dataInfoBody{Description: errcode.Message(r.Explain(ctx, err))}, nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.data.offers == nil {
		e.data.offers = map[string]dataOffer{}
	}
	e.data.lastOffer++
	id := strconv.Itoa(e.data.lastOffer)
	e.data.offers[id] = dataOffer{r.Session, data}
	delete(e.data.offers, strconv.Itoa(e.data.lastOffer-maxDataOffers))
	return dataInfoBody{DataID: protocol.Nullable(id), Description: data.String(), AccessTypes: []string{"write"}}, nil
}

func findData(ctx context.Context, r *dispatch.Request, args dataInfoArguments) (*watches.Data, error) {
	if args.VariablesReference == 0 {
		t, frame, err := placeOf(r, args.FrameID)
		if err != nil {
			return nil, err
		}
		if frame != nil && frame.Async() {
			return nil, frame.NoScopes()
		}
		return watches.DataIn(ctx, t, frame, args.Name)
	}
	parent, err := r.Session.Handles.Get(args.VariablesReference)
	switch {
	case err != nil:
		return nil, err
	case parent.Scope != nil:
		return watches.DataIn(ctx, parent.Target, parent.Frame, args.Name)
	case parent.Object != nil:
		return watches.PropertyOf(ctx, parent.Target, parent.Where(), *parent.Object, parent.Path, args.Name)
	}
	return nil, handles.ErrUnknown
}

type setDataArguments struct{ Breakpoints []dataBreakpoint }

// Effect implements protocol.Escalating. Any client may send the empty list that editors start with.
func (a setDataArguments) Effect() protocol.Effect {
	if len(a.Breakpoints) > 0 {
		return protocol.RunCode
	}
	return protocol.Observe
}

// setDataBreakpoints keeps the id and the count of a breakpoint that is asked for again.
func (e *editor) setDataBreakpoints(ctx context.Context, r *dispatch.Request, args setDataArguments) (breakpointsBody, error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	e.mu.Lock()
	old := e.data.set
	e.mu.Unlock()
	body, current := breakpointsBody{Breakpoints: []breakpointBody{}}, map[dataBreakpoint]dataWatch{}
	for _, wanted := range args.Breakpoints {
		watch := cmp.Or(current[wanted], old[wanted])
		var err error
		if watch.probe == nil {
			watch, err = e.watchData(ctx, wanted)
		}
		state := breakpointState{ID: watch.id, Verified: err == nil}
		if err != nil {
			state.Reason, state.Message = "failed", errcode.Message(err)
		} else {
			current[wanted] = watch
		}
		body.Breakpoints = append(body.Breakpoints, breakpointBody{breakpointState: state})
	}
	e.mu.Lock()
	e.data.set = current
	e.mu.Unlock()
	for wanted, watch := range old {
		if current[wanted] != watch {
			watch.session.RemovePoint(ctx, watch.probe)
		}
	}
	return body, nil
}

// endWatches tells the client that its data breakpoints end with its part in the session.
func (e *editor) endWatches() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, watch := range e.data.set {
		ended := breakpointState{ID: watch.id, Reason: "failed", Message: errcode.Message(errEarlierRun)}
		e.conn.Event("breakpoint", breakpointChange{"changed", breakpointBody{breakpointState: ended}})
	}
	e.data.set = nil
}

var errEarlierRun = protocol.Errorf(protocol.CodeStaleHandle, "the object belongs to an earlier run; pick it again in the variables")

func (e *editor) watchData(ctx context.Context, wanted dataBreakpoint) (dataWatch, error) {
	e.mu.Lock()
	e.requested.lastID++
	offer, watch := e.data.offers[wanted.DataID], dataWatch{id: e.requested.lastID}
	e.mu.Unlock()
	condition := strings.TrimSpace(wanted.Condition)
	rule, err := binding.BreakpointSpec{Condition: condition, HitCondition: wanted.HitCondition}.Rule()
	switch {
	case err != nil:
		return watch, err
	case offer.data == nil || offer.session.Ended() != nil:
		return watch, errEarlierRun
	case cmp.Or(wanted.AccessType, "write") != "write":
		return watch, protocol.Errorf(protocol.CodeUnsupported, "only writes can be watched")
	}
	var passes atomic.Int64
	condition = names.BoundCondition(offer.session.Global(), condition)
	watch.session = offer.session
	watch.probe, err = offer.data.Watch(ctx, e.client, func(ctx context.Context, writer *engine.Frame) bool {
		return holdsIn(ctx, writer, condition) && rule.Hits.Selects(int(passes.Add(1)))
	})
	offer.session.Sync(ctx)
	return watch, err
}

// holdsIn evaluates a condition in a frame that no client sees yet. One that throws is false.
func holdsIn(ctx context.Context, frame *engine.Frame, condition string) bool {
	if condition == "" {
		return true
	}
	realm := frame.Pause.Target.Realm
	defer realm.ReleasePause()
	rewritten, thrown := frame.Rewrite(ctx, condition)
	if thrown != nil {
		return false
	}
	holds, _ := realm.Test(ctx, frame.Where(), rewritten, engine.GlobalPrefix, nil)
	return holds
}

// describeWrite returns the ids of the client's data breakpoints that a pause is for, and what was written. It needs editor.mu.
func (w *dataBreakpoints) describeWrite(pause *engine.Pause) (ids []int, text string) {
	for _, watched := range pause.Watched {
		text = values.Truncate(watched.Text, maxWriteChars)
		for _, watch := range w.set {
			if watch.probe == watched.Point {
				ids = append(ids, watch.id)
			}
		}
	}
	return ids, text
}
