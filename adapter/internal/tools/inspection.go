package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/describe"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/frames"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	defaultMaxProps = 50
	// maxListedProps is more than fit in one answer.
	maxListedProps = 500
)

func getCallStack(ctx context.Context, r *dispatch.Request, args protocol.CallStackArgs) (protocol.List[protocol.Frame], error) {
	all := r.Pause.Frames
	offset := min(max(args.Offset, 0), len(all))
	var frames []protocol.Frame
	for _, frame := range all[offset:min(offset+maxListedProps, len(all))] {
		frames = append(frames, describe.Frame(ctx, frame))
	}
	list := cutList(frames, 0, 0, "")
	list.Note = noteOfRest(len(all), offset+len(list.Items), "")
	return list, nil
}

func frameAt(pause *engine.Pause, index int) (*engine.Frame, error) {
	if index < 0 || index >= len(pause.Frames) {
		return nil, protocol.Errorf(protocol.CodeBadFrame, "there is no frame %d; the stack has frames 0 to %d (see get_call_stack)", index, len(pause.Frames)-1)
	}
	frame := pause.Frames[index]
	if frame.Async() {
		return nil, frame.NoScopes()
	}
	return frame, nil
}

func getScope(ctx context.Context, r *dispatch.Request, args protocol.GetScopeArgs) (protocol.Scope, error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	frame, err := frameAt(r.Pause, args.FrameIndex)
	if err != nil {
		return protocol.Scope{}, err
	}
	result := protocol.Scope{FrameIndex: args.FrameIndex, ScopeType: cmp.Or(args.ScopeType, "local")}
	offset, count := max(args.Offset, 0), propCount(args.MaxProps)
	var listing values.Listing
	if args.ScopeType == "" {
		for _, scope := range frame.LocalScopes() {
			result.MergedScopeTypes = append(result.MergedScopeTypes, scope.Type)
		}
		listing, err = frame.Locals(ctx)
		listing.Items = listing.Items[min(offset, len(listing.Items)):min(offset+count, len(listing.Items))]
	} else {
		scopes := frame.Scopes()
		at := slices.IndexFunc(scopes, func(scope frames.Scope) bool { return scope.Type == args.ScopeType })
		if at < 0 {
			return result, protocol.Errorf(protocol.CodeNoScope, "frame %d has no %s scope; it has %s", args.FrameIndex, args.ScopeType, strings.Join(describe.Frame(ctx, frame).ScopeTypes, ", "))
		}
		listing, err = scopes[at].Variables(ctx, offset, count)
	}
	result.Properties = properties(r.Session, r.Pause.Target, r.Pause, listing, offset)
	return result, err
}

func propCount(maxProps int) int {
	return min(cmp.Or(max(maxProps, 0), defaultMaxProps), maxListedProps)
}

// properties turns a listing that starts at offset into one answer.
func properties(s *session.Session, t *engine.Target, pause *engine.Pause, listing values.Listing, offset int) protocol.Properties {
	items := []protocol.Item{}
	for _, property := range listing.Items {
		item := protocol.Item{Name: property.Name, Brief: protocol.Brief{Type: property.Type, Preview: property.Preview}, SessionID: t.ID(), Enumerable: property.Enumerable}
		if !property.Accessor {
			item.Writable, item.ObjectID = &property.Writable, describe.ObjectID(s, t, pause, property.Ref)
		}
		items = append(items, item)
	}
	items = items[:journal.Fit(items, journal.AnswerBytes)]
	note := noteOfRest(listing.Total, offset+len(items), "")
	return protocol.Properties{SessionID: t.ID(), Items: items, Truncated: note != "", Note: note}
}

func getObjectProperties(ctx context.Context, r *dispatch.Request, args protocol.PropertiesArgs) (protocol.Properties, error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	to, err := describe.Object(r.Session, args.ObjectID)
	if err != nil {
		return protocol.Properties{}, err
	}
	offset := max(args.Offset, 0)
	query := values.Query{Start: offset, Count: propCount(args.MaxProps), Inherited: args.OwnOnly != nil && !*args.OwnOnly}
	listing, err := to.Target.Realm.Properties(ctx, to.Where(), *to.Object, query)
	return properties(r.Session, to.Target, to.Target.Pause(), listing, offset), err
}
