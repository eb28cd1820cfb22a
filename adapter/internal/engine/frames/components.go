package frames

import (
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/frameworks"
	"stepgate/adapter/internal/values"
)

// asWritten replaces what a framework's compiler put in a scope with the variables that the author declared.
// generated has each item as the runtime lists it.
func (s Scope) asWritten(ctx context.Context, listing values.Listing, generated []values.Property) values.Listing {
	component := s.Frame.Component(ctx)
	if component == nil {
		return listing
	}
	written := values.Listing{Total: listing.Total - len(listing.Items)}
	for i, item := range listing.Items {
		held, changed := s.Frame.Held(component, s.Scope, generated[i].Name, item.Name)
		if !changed {
			written.Items = append(written.Items, item)
		}
		for _, variable := range held {
			shown := generated[i]
			if shown.Name = variable.Name; !variable.Plain {
				shown = s.Frame.read(ctx, variable)
			}
			written.Items = append(written.Items, shown)
		}
	}
	written.Total += len(written.Items)
	return written
}

// withComponentLocals adds the author's locals that the compiler keeps outside the paused function, such as a loop's item in a template.
func (f *Frame) withComponentLocals(ctx context.Context, locals values.Listing) values.Listing {
	component := f.Component(ctx)
	if component == nil {
		return locals
	}
	for _, variable := range component.Locals() {
		if !slices.ContainsFunc(locals.Items, func(item values.Property) bool { return item.Name == variable.Name }) {
			locals.Items, locals.Total = append(locals.Items, f.read(ctx, variable)), locals.Total+1
		}
	}
	return locals
}

func (f *Frame) read(ctx context.Context, variable frameworks.Variable) values.Property {
	item := values.Property{Name: variable.Name, Value: values.Unavailable(), Enumerable: true, Uninitialized: true}
	if variable.Code == "" {
		return item
	}
	evaluation := values.Evaluation{Where: f.Where(), Expression: f.GuardUnset(ctx, variable.Code), Hidden: true}
	switch value, thrown, err := f.in.Realm.Evaluate(ctx, evaluation); {
	case err == nil && thrown == nil:
		item.Value, item.Writable, item.Uninitialized = value, true, false
	case thrown != nil && strings.HasSuffix(thrown.Message, frameworks.NotComputed):
		item.Preview, item.Description = frameworks.NotComputed, frameworks.NotComputed
	}
	return item
}
