package editor

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/handles"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/wire"
)

// maxVariables bounds one variables response. A client that pages asks for fewer.
const maxVariables = 1000

type scopeBody struct {
	dap.Scope
	// ScopeType and ScopeName are V8's.
	ScopeType string `json:"scopeType"`
	ScopeName string `json:"scopeName,omitempty"`
}

func scopes(_ context.Context, r *dispatch.Request, args dap.ScopesArguments) (map[string][]scopeBody, error) {
	frame, err := frameOf(r.Session, args.FrameId)
	if err != nil {
		return nil, err
	}
	described := []scopeBody{}
	for _, scope := range frame.Scopes() {
		kind := scope.Type
		body := scopeBody{ScopeType: kind, ScopeName: scope.Name, Scope: dap.Scope{
			Name: strings.ToUpper(kind[:1]) + kind[1:], Expensive: kind == "global",
			VariablesReference: r.Session.Handles.Add(handles.Referent{Target: frame.Pause.Target, Pause: frame.Pause, Frame: frame, Scope: &scope}),
		}}
		if kind == "local" {
			body.PresentationHint = "locals"
		} else if kind == "closure" && scope.Name != "" {
			body.Name += " (" + scope.Name + ")"
		}
		described = append(described, body)
	}
	return map[string][]scopeBody{"scopes": described}, nil
}

// valueBody holds the fields that every standard response has for a value, and two of ours.
type valueBody struct {
	Type               string                        `json:"type,omitempty"`
	VariablesReference int                           `json:"variablesReference"`
	IndexedVariables   int                           `json:"indexedVariables,omitempty"`
	NamedVariables     int                           `json:"namedVariables,omitempty"`
	PresentationHint   *dap.VariablePresentationHint `json:"presentationHint,omitempty"`
	// Description is V8's text for the value, with a string unquoted, and BaseType its typeof.
	Description string `json:"description"`
	BaseType    string `json:"baseType,omitempty"`
}

type variableBody struct {
	Name         string `json:"name"`
	Value        string `json:"value"`
	EvaluateName string `json:"evaluateName,omitempty"`
	valueBody
}

// describeValue gives an object a handle that shares parent's frame and pause.
func (e *editor) describeValue(s *session.Session, parent handles.Referent, value values.Value, path string) valueBody {
	body := valueBody{Type: e.typeName(value.Type), Description: value.Description, BaseType: value.BaseType, IndexedVariables: value.Indexed}
	if value.Ref != nil {
		body.VariablesReference = s.Handles.Add(handles.Referent{
			Target: parent.Target, Pause: parent.Pause, Frame: parent.Frame,
			Object: value.Ref, Elements: value.Indexed, Keyed: value.Type == "map" || value.Type == "set", Path: path,
		})
	}
	// Beside elements, VS Code asks for named members only if it hears of some. To count them would take a round trip.
	body.NamedVariables = min(value.Indexed, 1)
	return body
}

// typeName returns "" for a client that takes no types.
func (e *editor) typeName(name string) string {
	if !e.speaks().types {
		return ""
	}
	return name
}

func (e *editor) describeProperty(s *session.Session, parent handles.Referent, property values.Property) variableBody {
	path := childPath(parent, property)
	body := variableBody{Name: property.Name, Value: property.Preview, EvaluateName: path, valueBody: e.describeValue(s, parent, property.Value, path)}
	switch {
	case property.Accessor && property.Ref != nil:
		body.Value, body.Type, body.PresentationHint = "(...)", e.typeName("getter"), &dap.VariablePresentationHint{Lazy: true}
	case property.Private:
		body.PresentationHint = &dap.VariablePresentationHint{Visibility: "private"}
	case property.Internal || !property.Enumerable && parent.Scope == nil:
		body.PresentationHint = &dap.VariablePresentationHint{Visibility: "internal"}
	}
	return body
}

// childPath returns an expression for a property, or "" if there is none.
func childPath(parent handles.Referent, property values.Property) string {
	switch {
	case parent.Scope != nil && identifier.MatchString(property.Name):
		return property.Name
	case parent.Path == "" || property.Internal || property.Entry || property.Indexed && parent.Keyed || strings.HasPrefix(property.Name, "Symbol("):
		return ""
	case parent.Object.Accessor():
		return parent.Path
	case identifier.MatchString(property.Name) && property.Private == strings.HasPrefix(property.Name, "#"):
		return parent.Path + "." + property.Name
	case property.Indexed:
		return parent.Path + "[" + property.Name + "]"
	}
	quoted, _ := wire.Encode(property.Name) // A string always has JSON.
	return parent.Path + "[" + string(quoted) + "]"
}

func (e *editor) variables(ctx context.Context, r *dispatch.Request, args dap.VariablesArguments) (map[string][]variableBody, error) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	s := r.Session
	parent, err := s.Handles.Get(args.VariablesReference)
	if err != nil {
		return nil, err
	}
	wanted := handles.Range{Filter: args.Filter, Start: max(args.Start, 0), End: math.MaxInt}
	if args.Count > 0 {
		wanted.End = wanted.Start + min(args.Count, math.MaxInt-wanted.Start)
	}
	described := []variableBody{}
	switch whole := wanted.Start == 0 && args.Count <= 0; {
	case parent.Bundled:
		parent.Bundled = false
		bundle := variableBody{Name: "arguments", Value: fmt.Sprintf("%d objects", len(parent.Arguments)), valueBody: valueBody{VariablesReference: s.Handles.Add(parent)}}
		return map[string][]variableBody{"variables": {bundle}}, nil
	case parent.Part != nil && args.Filter == "indexed":
		return map[string][]variableBody{"variables": described}, nil
	case parent.Part != nil && parent.Part.End-parent.Part.Start > rangeWidth:
		return map[string][]variableBody{"variables": ranges(s, parent, *parent.Part)}, nil
	case parent.Part != nil:
		wanted = *parent.Part
	case whole && parent.Scope != nil && args.Filter != "indexed":
		described = e.frameExtras(ctx, r.Session, parent)
	case whole && args.Filter == "" && parent.Elements > maxVariables && !e.speaks().paging:
		described, wanted.Filter = ranges(s, parent, handles.Range{Filter: "indexed", Start: 0, End: parent.Elements}), "named"
	}
	listing, err := members(ctx, r, parent, wanted)
	if err != nil {
		return nil, err
	}
	for _, property := range listing.Items {
		described = append(described, e.describeProperty(r.Session, parent, property))
	}
	if end := min(wanted.End, listing.Total); end-wanted.Start > maxVariables {
		described = append(described, ranges(s, parent, handles.Range{Filter: wanted.Filter, Start: wanted.Start + maxVariables, End: end})...)
	}
	return map[string][]variableBody{"variables": described}, nil
}

// members lists as much of a range as one response holds.
func members(ctx context.Context, r *dispatch.Request, parent handles.Referent, wanted handles.Range) (values.Listing, error) {
	query := values.Query{Start: wanted.Start, Count: min(wanted.End-wanted.Start, maxVariables), Filter: wanted.Filter, Getters: true}
	switch {
	case parent.Object != nil:
		if parent.Object.Accessor() {
			if err := r.Grant.Permit(r.Name, protocol.RunCode); err != nil {
				return values.Listing{}, err
			}
		}
		return parent.Target.Realm.Properties(ctx, parent.Where(), *parent.Object, query)
	case parent.Scope == nil && parent.Arguments == nil:
		return values.Listing{}, handles.ErrUnknown
	case wanted.Filter == "indexed":
		return values.Listing{}, nil
	case parent.Scope != nil:
		return parent.Scope.Variables(ctx, query.Start, query.Count)
	}
	return consoleArguments(ctx, parent)
}

// frameExtras returns what V8 lists in no scope: the exception, the return value and this.
func (e *editor) frameExtras(ctx context.Context, s *session.Session, parent handles.Referent) []variableBody {
	extras := []variableBody{}
	frame := parent.Frame
	if local := frame.LocalScopes(); parent.Scope.Number != max(len(local)-1, 0) {
		return extras
	}
	add := func(name, path string, object *backend.Value) {
		if object == nil {
			return
		}
		if value, err := parent.Target.Realm.Describe(ctx, frame.Where(), object); err == nil {
			extras = append(extras, variableBody{Name: name, Value: value.Preview, EvaluateName: path, valueBody: e.describeValue(s, parent, value, path)})
		}
	}
	if frame.Index == 0 {
		add("Exception", "", frame.Pause.Exception)
		add("Return value", "", frame.Pause.Returned)
	}
	add("this", "this", frame.This(ctx))
	return extras
}

func consoleArguments(ctx context.Context, parent handles.Referent) (values.Listing, error) {
	listing := values.Listing{Total: len(parent.Arguments)}
	for i, argument := range parent.Arguments {
		value, err := parent.Target.Realm.Describe(ctx, parent.Where(), argument)
		if err != nil {
			return listing, err
		}
		listing.Items = append(listing.Items, values.Property{Name: fmt.Sprintf("arg%d", i), Value: value, Enumerable: true})
	}
	return listing, nil
}

// frameReferent returns the parent of values that are read in a frame, or with nil in a target's global scope.
func frameReferent(t *engine.Target, frame *engine.Frame) handles.Referent {
	return handles.Referent{Target: t, Pause: t.Pause(), Frame: frame}
}
