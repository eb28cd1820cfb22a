package playback

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/expression"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/protocol"
)

const (
	// previewRoom is the room for an object on one line, in bytes.
	previewRoom = 120
	// maxExpressionBytes bounds what is parsed.
	maxExpressionBytes = 8 << 10
)

// handle is a frame, a scope or an object. That of a stack's label is empty.
type handle struct {
	frame  recording.Moment
	thrown *exception
	// members lists the children of a scope or an object.
	members func() []dap.Variable
}

func (p *Player) add(h handle) int {
	p.handles = append(p.handles, h)
	return p.usedHandles + len(p.handles)
}

func (p *Player) handle(id int) (handle, error) {
	if index := id - p.usedHandles - 1; index >= 0 && index < len(p.handles) {
		return p.handles[index], nil
	}
	return handle{}, protocol.Errorf(protocol.CodeNotFound, "%d is no frame or object of this stop; ask for the stack again", id)
}

// Scopes lists a frame's scopes, innermost first.
func (p *Player) Scopes(frameID int) ([]dap.Scope, error) {
	h, err := p.handle(frameID)
	scopes, m := []dap.Scope{}, h.frame
	if m.Site == nil {
		return scopes, err
	}
	levels, function := m.Site.Scopes(), m.Site.Function
	for i, variables := range levels {
		for function.Part {
			function = function.Outer
		}
		scope := dap.Scope{Name: "Closure (" + function.Label() + ")"}
		switch {
		case i == 0:
			scope = dap.Scope{Name: "Local", PresentationHint: "locals"}
		case function.Outer == nil:
			scope.Name = "Module"
		}
		scope.VariablesReference = p.add(handle{members: func() (members []dap.Variable) {
			if i == 0 {
				members = p.frameExtras(h)
			}
			for _, v := range variables {
				value, _ := p.Recording.Variable(v, m)
				members = append(members, p.describe(v.Name, value, v.Name))
			}
			return members
		}})
		if function = function.Outer; i == 0 || len(variables) > 0 {
			scopes = append(scopes, scope)
		}
	}
	return scopes, nil
}

func (p *Player) frameExtras(h handle) (extras []dap.Variable) {
	if h.thrown != nil {
		extras = append(extras, p.describe("Exception", h.thrown.value, ""))
	}
	if this, _ := p.Recording.This(h.frame); this.Known() && this.Kind != format.Undefined {
		extras = append(extras, p.describe("this", this, "this"))
	}
	return extras
}

// Variables lists what a scope or an object holds.
func (p *Player) Variables(reference int) ([]dap.Variable, error) {
	h, err := p.handle(reference)
	if h.members == nil {
		return []dap.Variable{}, err
	}
	return append([]dap.Variable{}, h.members()...), nil
}

// preview shows all that was kept of a text.
func (p *Player) preview(v recording.Value) string {
	return p.Recording.Preview(v, max(len(v.Text), previewRoom))
}

// describe takes the expression that leads to the value, or "" if there is none.
func (p *Player) describe(name string, v recording.Value, path string) dap.Variable {
	variable := dap.Variable{Name: name, Value: p.preview(v), EvaluateName: path, PresentationHint: &dap.VariablePresentationHint{Attributes: []string{"readOnly"}}}
	if v.Kind == format.Accessor {
		variable.Value = "<a getter, which was not run>"
	}
	if v.IsObject() {
		variable.VariablesReference = p.add(handle{members: func() []dap.Variable { return p.members(v, path) }})
	}
	return variable
}

func (p *Player) members(v recording.Value, path string) (members []dap.Variable) {
	object := p.Recording.Object(v)
	for _, member := range object.Members {
		name, inner := member.Name(), ""
		switch {
		case object.Shape == format.Map:
			name = p.preview(member.Key)
		case path == "" || object.Shape == format.Set || member.Key.Kind == format.Symbol:
		case jssyntax.IsIdentifier(strings.TrimPrefix(name, "#")):
			inner = path + "." + name
		case object.Shape == format.Array:
			inner = path + "[" + name + "]"
		default:
			inner = path + "[" + strconv.Quote(name) + "]"
		}
		member.Value.Stale = member.Value.Stale || object.Stale
		members = append(members, p.describe(name, member.Value, inner))
	}
	if object.Shape == format.Error && !slices.ContainsFunc(object.Members, func(m recording.Member) bool { return m.Name() == "message" }) {
		members = append(members, p.describe("message", recording.StringValue(object.Text), ""))
	}
	remark := func(text string) {
		members = append(members, dap.Variable{Name: "…", Value: text, PresentationHint: &dap.VariablePresentationHint{Kind: "virtual", Attributes: []string{"readOnly"}}})
	}
	if left := object.Size - len(object.Members); left > 0 {
		remark(fmt.Sprintf("<%d more not kept>", left))
	}
	switch {
	case object.Shape == format.Unread || object.Shape == format.Opaque || object.Shape == format.Callable:
		remark("<members not kept>")
	case object.Stale:
		remark("<as last read; it may have changed since>")
	}
	return members
}

func parse(text string) (*expression.Expression, error) {
	if len(text) > maxExpressionBytes {
		return nil, protocol.Errorf(protocol.CodeLimitExceeded, "an expression over a recording may have %d KB; shorten it", maxExpressionBytes>>10)
	}
	x, err := expression.Parse(strings.TrimRight(jssyntax.EraseTypes(text), "; \t\r\n"))
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeInvalidArg, "%v", err)
	}
	return x, nil
}

func checkNames(site *recording.Site, names []string) error {
	for _, name := range names {
		if name != "this" && site.Lookup(name) == nil {
			return protocol.Errorf(protocol.CodeNotFound, "%.60s is not a recorded variable before %s runs. Globals, imports and functions are not kept", name, site.Place())
		}
	}
	return nil
}

// evaluate gives an unknown value where one that it needs was not kept.
func (p *Player) evaluate(x *expression.Expression, m recording.Moment) (recording.Value, error) {
	value, err := x.Evaluate(p.Recording, p.Recording.Reader(m))
	if errors.Is(err, expression.ErrUnknown) {
		return recording.Value{}, nil
	}
	return value, err
}

func (p *Player) valueOf(text string, frameID int) (recording.Value, error) {
	m, err := p.frame(frameID)
	if err != nil {
		return recording.Value{}, err
	}
	x, err := parse(text)
	if err == nil {
		err = checkNames(m.Site, x.Names)
	}
	if err != nil {
		return recording.Value{}, err
	}
	value, err := p.evaluate(x, m)
	if err != nil {
		return value, protocol.Errorf(protocol.CodeThrew, "%v", err)
	}
	return value, nil
}

// Evaluate works an expression out from the recorded values of a frame, or with 0 of the stop.
func (p *Player) Evaluate(text string, frameID int) (dap.Variable, error) {
	value, err := p.valueOf(text, frameID)
	if err != nil {
		return dap.Variable{}, err
	}
	return p.describe("", value, "("+text+")"), nil
}

// Names lists the members of an expression's value in a frame, or for "" the frame's variables.
func (p *Player) Names(object string, frameID int) (names []string) {
	if m, err := p.frame(frameID); err == nil && object == "" {
		for _, v := range slices.Concat(m.Site.Scopes()...) {
			names = append(names, v.Name)
		}
		return names
	}
	value, _ := p.valueOf(object, frameID)
	if found := p.Recording.Object(value); found.Shape != format.Map {
		for _, member := range found.Members {
			names = append(names, member.Name())
		}
	}
	return names
}
