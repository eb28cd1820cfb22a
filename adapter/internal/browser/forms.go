package browser

import (
	"context"
	"fmt"
	"slices"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// maxControls bounds the controls listed under one name, such as a table's checkboxes.
const maxControls = 30

// Fill plans to replace the text of a field.
func (p *Page) Fill(ctx context.Context, args protocol.FillArgs) (Action[protocol.Filled], error) {
	return plan(ctx, p, args.Element, func(e element) (protocol.Filled, func(context.Context) error, error) {
		filled := protocol.Filled{Status: "filled", ValueLength: scriptLength(args.Value), Count: e.count}
		err := e.value(ctx, &filled.Tag, "planFill", e.id, args.Value)
		return filled, func(ctx context.Context) error { return e.perform(ctx, nil, "fill", e.id, args.Value) }, err
	})
}

// Check plans to turn a checkbox or radio button on.
func (p *Page) Check(ctx context.Context, args protocol.ElementArgs) (Action[protocol.Checked], error) {
	return p.setChecked(ctx, args.Element, true)
}

// Uncheck plans to turn one off.
func (p *Page) Uncheck(ctx context.Context, args protocol.ElementArgs) (Action[protocol.Checked], error) {
	return p.setChecked(ctx, args.Element, false)
}

func (p *Page) setChecked(ctx context.Context, named protocol.Element, wanted bool) (Action[protocol.Checked], error) {
	return plan(ctx, p, named, func(e element) (protocol.Checked, func(context.Context) error, error) {
		result := protocol.Checked{Status: "unchecked", Checked: wanted, Count: e.count}
		if wanted {
			result.Status = "checked"
		}
		var checked bool
		if err := e.value(ctx, &checked, "planToggle", e.id, wanted); err != nil || checked == wanted {
			result.Status = "already-" + result.Status
			return result, nil, err
		}
		return result, func(ctx context.Context) error { return e.toggle(ctx, wanted) }, nil
	})
}

func (e element) toggle(ctx context.Context, wanted bool) error {
	if err := e.perform(ctx, nil, "toggle", e.id, wanted); err != nil {
		return err
	}
	// A controlled input springs back until its framework has rendered the new state.
	for start := time.Now(); time.Since(start) < settleTime; {
		var checked, connected bool
		if e.value(ctx, &checked, "planToggle", e.id, wanted) != nil || checked == wanted ||
			e.value(ctx, &connected, "isConnected", e.id) != nil || !connected {
			return nil // it changed, or the page has moved on in answer to it
		}
		if err := rest(ctx, retryInterval); err != nil {
			return err
		}
	}
	return protocol.Errorf(protocol.CodeNotInteractable,
		"the element was clicked, but the page has not let it change. Its handler may prevent that, or still be waiting")
}

// Select plans to choose options of a select element.
func (p *Page) Select(ctx context.Context, args protocol.SelectArgs) (Action[protocol.Selected], error) {
	if len(args.OptionValue)+len(args.OptionLabel)+len(args.OptionIndex) == 0 {
		return Action[protocol.Selected]{}, protocol.Errorf(protocol.CodeMissingArg, "give option_value, option_label or option_index")
	}
	wanted := cdp.Params{"values": args.OptionValue, "labels": args.OptionLabel, "indexes": args.OptionIndex, "multiple": args.Multiple}
	return plan(ctx, p, args.Element, func(e element) (protocol.Selected, func(context.Context) error, error) {
		result := protocol.Selected{Status: "selected", Count: e.count}
		err := e.value(ctx, &result, "planSelect", e.id, wanted)
		return result, func(ctx context.Context) error { return e.perform(ctx, nil, "selectOptions", e.id, result.Selected) }, err
	})
}

type namedField struct {
	Name string `json:"name"`
	protocol.FormField
}

// FormState reads the named controls. With mayReveal, a password that is asked for by name is shown.
func (p *Page) FormState(ctx context.Context, args protocol.FormStateArgs, mayReveal bool) (protocol.FormState, error) {
	state := protocol.FormState{
		OK: true, FormSelector: protocol.Nullable(args.FormSelector), Fields: map[string]protocol.FormField{}, Missing: []string{},
	}
	wanted := cdp.Params{"selector": args.FormSelector, "names": args.Names, "reveal": mayReveal && len(args.Names) > 0}
	fields, err := afresh(ctx, func() ([]namedField, error) { return p.fields(ctx, wanted) })
	if err != nil {
		return state, err
	}
	if fields == nil && args.FormSelector != "" {
		return state, protocol.Errorf(protocol.CodeInvalidSelector, "no element matches form_selector %s. Leave it out to read every form", args.FormSelector)
	}
	for _, name := range args.Names {
		if !slices.ContainsFunc(fields, func(f namedField) bool { return f.Name == name }) {
			state.Missing = append(state.Missing, name)
		}
	}
	for i := range fields {
		if f := &fields[i]; len(f.Controls) > maxControls {
			f.Controls, f.OmittedControls = f.Controls[:maxControls], len(f.Controls)-maxControls
		}
	}
	shown := fitting(fields)
	for _, field := range shown {
		state.Fields[field.Name] = field.FormField
	}
	if len(shown) < len(fields) {
		state.Note = fmt.Sprintf("%d more fields, from %q on: ask with names or form_selector", len(fields)-len(shown), fields[len(shown)].Name)
	}
	return state, nil
}

// fields reads the first document that has any. It returns nil if the form's selector matches in none.
func (p *Page) fields(ctx context.Context, wanted cdp.Params) ([]namedField, error) {
	frames, err := p.frames(ctx)
	if err != nil {
		return nil, err
	}
	var none []namedField
	for _, f := range frames {
		d, err := p.open(ctx, f)
		if err != nil {
			return nil, err
		}
		var fields []namedField
		if err := d.value(ctx, &fields, "formState", wanted); err != nil || len(fields) > 0 {
			return fields, err
		}
		if fields != nil {
			none = fields
		}
	}
	return none, nil
}
