package frames

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"stepgate/adapter/internal/names"
	"stepgate/adapter/internal/values"
)

// Returned gives code for the value that the frame is returning.
func (f *Frame) Returned(ctx context.Context) (code string, err error) {
	switch value := f.call.Returned; {
	case value == nil:
		return "void 0", nil
	case value.ObjectID == "":
		return cmp.Or(string(value.Value), value.UnserializableValue, "void 0"), nil
	default:
		code, _, err = f.in.Realm.Reach(ctx, f.Where(), values.RefOf(value.ObjectID))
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
		if returned, err = f.Returned(ctx); err != nil {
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
		if value, err := f.in.Realm.Describe(ctx, f.Where(), f.call.Returned); err == nil {
			locals.Items = slices.Insert(locals.Items, 0, values.Property{Name: at.Left[at.Variable], Value: value})
		}
	}
	locals.Total += len(locals.Items) - before
	return locals
}
