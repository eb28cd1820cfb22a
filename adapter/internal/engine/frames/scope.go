package frames

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// Scope is one link of a frame's scope chain.
type Scope struct {
	Frame  *Frame
	Number int
	backend.Scope
}

// Scopes returns the frame's scope chain, innermost first. Where a compiler has made several functions
// of one, as of an async function for an old target, the outermost is the local scope and the others are its blocks.
func (f *Frame) Scopes() []Scope {
	if f.Async() {
		return nil
	}
	local := 0
	if ctx := f.in.Context; f.translated(ctx) {
		local = f.Spot.LocalScopes(ctx, f.call.Scopes)
	}
	var scopes []Scope
	for i, scope := range f.call.Scopes {
		if i < local && (scope.Type == "local" || scope.Type == "closure") {
			if scope.Type = "block"; i == local-1 {
				scope.Type = "local"
			}
		}
		scopes = append(scopes, Scope{f, i, scope})
	}
	return scopes
}

// LocalScopes returns the frame's blocks and the scope of its function. At the
// top level of a module or script, that scope takes the function's place.
func (f *Frame) LocalScopes() []Scope {
	scopes := f.Scopes()
	for i, scope := range scopes {
		switch scope.Type {
		case "block", "catch", "with", "eval":
		case "local", "module", "script":
			return scopes[:i+1]
		default:
			return scopes[:i]
		}
	}
	return scopes
}

// isObject reports whether the scope is an object of the program's, whose properties keep their names.
func (s Scope) isObject() bool { return s.Type == "global" || s.Type == "with" }

// Variables lists the scope's variables under the author's names.
func (s Scope) Variables(ctx context.Context, start, count int) (values.Listing, error) {
	listing, err := s.page(ctx, start, count)
	// In compiled code, the variables that are left out would shift the pages.
	partial := count > 0 && (start > 0 || len(listing.Items) < listing.Total)
	if err == nil && partial && !s.isObject() && listing.Total <= values.MaxPage && s.Frame.Location(ctx).Source.Mapped() {
		listing, err = s.page(ctx, 0, values.MaxPage)
		listing.Items = listing.Items[min(max(start, 0), len(listing.Items)):]
		listing.Items = listing.Items[:min(count, len(listing.Items))]
	}
	return listing, err
}

// page counts start and count in the runtime's variables.
func (s Scope) page(ctx context.Context, start, count int) (values.Listing, error) {
	listing, err := s.Frame.in.Realm.Properties(ctx, s.Frame.Where(), values.RefOf(s.Object.ObjectID),
		values.Query{Start: start, Count: count, Scope: !s.isObject()})
	if err != nil {
		return listing, err
	}
	if s.Type == "module" {
		s.markUnset(ctx, listing.Items)
	}
	if !s.isObject() {
		toAuthor, _ := s.Frame.ScopeNames(ctx, s.Scope)
		generated := slices.Clone(listing.Items)
		for i := range listing.Items {
			item, current := &listing.Items[i], false
			if item.Name, current = toAuthor(item.Name); !current {
				item.Value, item.Uninitialized = values.Unavailable(), true
			}
		}
		listing = s.asWritten(ctx, listing, generated)
	}
	before := len(listing.Items)
	listing.Items = slices.DeleteFunc(listing.Items, func(item values.Property) bool {
		return strings.HasPrefix(item.Name, backend.GlobalPrefix) || item.Name == "" && !s.isObject()
	})
	listing.Total -= before - len(listing.Items)
	return listing, nil
}

// markUnset finds the imports and exports that are not set yet among a module's
// undefined variables. Node 20 lists them as undefined, and later ones as unavailable.
func (s Scope) markUnset(ctx context.Context, items []values.Property) {
	var doubtful []*values.Property
	var tests []string
	for i, item := range items {
		if item.Type != "undefined" || item.Uninitialized {
			continue
		}
		if read := s.Frame.GuardUnset(ctx, item.Name); read != item.Name {
			doubtful, tests = append(doubtful, &items[i]), append(tests, "(()=>{try{"+read+"}catch{return 1}return 0})()")
		}
	}
	if len(tests) == 0 {
		return
	}
	var unset []int
	found, _, _ := s.Frame.in.Realm.Evaluate(ctx, values.Evaluation{Where: s.Frame.Where(), Expression: "[" + strings.Join(tests, ",") + "]", ByValue: true})
	_ = json.Unmarshal(found.JSON, &unset) // After a failure they stay undefined.
	for i := range min(len(unset), len(doubtful)) {
		if unset[i] == 1 {
			doubtful[i].Value, doubtful[i].Uninitialized = values.Unavailable(), true
		}
	}
}

// maxMergedVariables bounds each scope's share in Locals.
const maxMergedVariables = 1000

// Locals merges LocalScopes, where an inner name hides an outer one.
func (f *Frame) Locals(ctx context.Context) (values.Listing, error) {
	var merged values.Listing
	seen := map[string]bool{}
	for _, scope := range f.LocalScopes() {
		listing, err := scope.Variables(ctx, 0, maxMergedVariables)
		if err != nil {
			return merged, err
		}
		merged.Total += listing.Total - len(listing.Items)
		for _, item := range listing.Items {
			if !seen[item.Name] {
				seen[item.Name] = true
				merged.Items = append(merged.Items, item)
				merged.Total++
			}
		}
	}
	return f.withReturned(ctx, f.withComponentLocals(ctx, merged)), nil
}

// SetVariable assigns the value of an expression to the variable that the author calls name.
func (s Scope) SetVariable(ctx context.Context, name, expression string) (values.Value, *values.Thrown, error) {
	component := s.Frame.Component(ctx)
	if !s.isObject() && component.Wraps(name) {
		return s.Frame.Evaluate(ctx, values.Evaluation{Expression: name + " = (" + expression + "\n), " + name})
	}
	expression, thrown := s.Frame.Rewrite(ctx, expression)
	if thrown != nil {
		return values.Value{}, thrown, nil
	}
	realm, object := s.Frame.in.Realm, values.RefOf(s.Object.ObjectID)
	if s.isObject() {
		return realm.Assign(ctx, s.Frame.Where(), object, name, expression)
	}
	_, toGenerated := s.Frame.ScopeNames(ctx, s.Scope)
	return realm.SetVariable(ctx, s.Frame.Where(), s.Number, cmp.Or(component.Holder(name), toGenerated(name)), expression, object)
}

// NoScopes is the failure of a request for an async frame's variables.
func (f *Frame) NoScopes() error {
	return protocol.Errorf(protocol.CodeBadFrame, "frame %d is from before an await, a timer or a callback, and its variables are gone; set a breakpoint there to see them", f.Index)
}
