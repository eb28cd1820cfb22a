// Package components reads what React, Vue and Svelte keep on a page's elements:
// which component rendered one and where, and which have a handler that the framework calls.
package components

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

var (
	//go:embed renderers.js
	renderersJS string
	//go:embed delegating.js
	delegatingJS string
)

const (
	// maxRenderers is how many of a library's components are passed over in search of the project's own.
	maxRenderers = 20
	// maxTextChars cuts a name or a file, which come from the page.
	maxTextChars = 200
)

// Reader reads one document for one request. It is not safe for concurrent use. What it
// cannot read counts as absent, since a page need not have a framework, or keep to its habits.
type Reader struct {
	// Call makes a call in the Target's session.
	Call   func(ctx context.Context, method string, params, result any) error
	Target *engine.Target
	// Group holds the objects that are made, and is the caller's to release.
	Group string

	// files holds what each name that a framework gave has led to.
	files map[string]string
}

type remote struct {
	ObjectID, Type, Description string
	Value                       json.RawMessage
}

// callOn calls a function on a node in the page's own world, and returns the id of the object that it gives.
func (r *Reader) callOn(ctx context.Context, backendID int, function string, limit int) string {
	var node struct{ Object remote }
	if r.Call(ctx, "DOM.resolveNode", cdp.Params{"backendNodeId": backendID, "objectGroup": r.Group}, &node) != nil {
		return ""
	}
	var reply struct {
		Result           remote
		ExceptionDetails *struct{}
	}
	err := r.Call(ctx, "Runtime.callFunctionOn", cdp.Params{
		"objectId": node.Object.ObjectID, "functionDeclaration": function + backend.OwnScript + "\n",
		"arguments": []cdp.Params{{"value": limit}}, "silent": true, "throwOnSideEffect": true,
	}, &reply)
	if err != nil || reply.ExceptionDetails != nil {
		return ""
	}
	return reply.Result.ObjectID
}

// members returns an object's own properties in order, and its internal ones, with each by its name too.
func (r *Reader) members(ctx context.Context, id string) (inOrder []remote, byName map[string]remote) {
	var reply struct {
		Result, InternalProperties []struct {
			Name       string
			Enumerable bool
			Value      remote
		}
	}
	if id == "" || r.Call(ctx, "Runtime.getProperties", cdp.Params{"objectId": id, "ownProperties": true}, &reply) != nil {
		return nil, nil
	}
	byName = map[string]remote{}
	for _, member := range append(reply.Result, reply.InternalProperties...) {
		if byName[member.Name] = member.Value; member.Enumerable {
			inOrder = append(inOrder, member.Value)
		}
	}
	return inOrder, byName
}

// Delegating returns the id of an array of the elements in a document whose handlers a framework calls, or "".
func (r *Reader) Delegating(ctx context.Context, documentID, limit int) string {
	return r.callOn(ctx, documentID, delegatingJS, limit)
}

// Renderer returns the nearest of the project's own components that led to an element, else the nearest of any, or nil.
func (r *Reader) Renderer(ctx context.Context, backendID int) (nearest *protocol.Component) {
	renderers, _ := r.members(ctx, r.callOn(ctx, backendID, renderersJS, maxRenderers))
	for _, renderer := range renderers {
		_, fields := r.members(ctx, renderer.ObjectID)
		component, own := r.describe(ctx, fields)
		if own {
			return &component
		}
		nearest = cmp.Or(nearest, &component)
	}
	return nearest
}

// describe places one of the script's Renderers by the most exact thing that it has.
func (r *Reader) describe(ctx context.Context, fields map[string]remote) (c protocol.Component, own bool) {
	var file string
	// Each of these may be missing.
	_, _, _ = json.Unmarshal(fields["name"].Value, &c.Name), json.Unmarshal(fields["file"].Value, &file), json.Unmarshal(fields["line"].Value, &c.Line)
	place := func(at scripts.Location) { c.File, c.Line, own = at.Protocol().File, at.Protocol().Line, at.Own() }
	if file != "" {
		c.Name, c.File, own = cmp.Or(c.Name, stemOf(file)), r.file(ctx, file), !scripts.InDependency(file)
	}
	if start, known := r.startOf(ctx, fields["code"]); known && c.Line == 0 {
		name, at := start.Function(ctx, c.Name)
		if at.Helper {
			at = start.NextMapped(ctx).Locate(ctx)
		}
		if file == "" {
			c.Name = name
		}
		// The framework's path is that of the machine which built the page.
		if file == "" || stemOf(at.Protocol().File) == stemOf(file) && at.Source.Mapped() {
			place(at)
		}
	}
	// The first frame is React's own, which makes the error.
	if made := r.Target.Scripts.Stack(fields["error"].Description); len(made) > 1 {
		if at := made[1].Locate(ctx); at.Own() {
			place(at)
		}
	}
	c.Name = values.Truncate(cmp.Or(c.Name, "(anonymous)"), maxTextChars)
	return c, own
}

func stemOf(file string) string {
	stem, _, _ := strings.Cut(file[strings.LastIndexAny(file, `/\`)+1:], ".")
	return stem
}

// file returns a framework's name for a file as clients are shown it.
func (r *Reader) file(ctx context.Context, name string) string {
	if r.files == nil {
		r.files = map[string]string{}
	}
	if r.files[name] == "" {
		project := r.Target.Session.Project
		found, _ := project.FindFile(ctx, name) // Without it, the name stands.
		r.files[name] = values.Truncate(project.Display(cmp.Or(found, name)), maxTextChars)
	}
	return r.files[name]
}

// startOf returns where a function starts.
func (r *Reader) startOf(ctx context.Context, function remote) (scripts.Spot, bool) {
	if function.Type != "function" {
		return scripts.Spot{}, false
	}
	_, members := r.members(ctx, function.ObjectID)
	var at struct {
		ScriptID                 string
		LineNumber, ColumnNumber int
	}
	if json.Unmarshal(members["[[FunctionLocation]]"].Value, &at) != nil {
		return scripts.Spot{}, false
	}
	script := r.Target.Scripts.Script(at.ScriptID)
	return scripts.Spot{Script: script, At: scripts.Position{Line: at.LineNumber, Column: at.ColumnNumber}}, script.URL != ""
}
