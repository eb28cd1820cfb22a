package jsc

import (
	"context"
	"fmt"
	"slices"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/jssyntax"
)

type scope struct {
	Type     string       `json:"type"`
	Name     string       `json:"name"`
	Object   remoteObject `json:"object"`
	Location *location    `json:"location"`
	Empty    bool         `json:"empty"`
}

// view is one scope as the engine knows it. The runtime spreads a function's variables over up
// to three objects, and lists of a module's only the imports, though it gives any that is named.
type view struct {
	// objects is innermost first.
	objects []string
	// names has the variables in the order of the text, and unset those that cannot be read yet.
	names, unset []string
}

// viewPrefix starts the object id of a view.
const viewPrefix = "view:"

var scopeTypes = map[string]string{
	"nestedLexical": "block", "functionName": "block", "catch": "catch", "with": "with",
	"closure": "closure", "globalLexicalEnvironment": "script", "global": "global",
}

// scopesOf converts a frame's scope chain. own is the index of the first scope of its function, or -1.
func (h *halt) scopesOf(chain []scope, own int, here place, inModule bool) (scopes []backend.Scope) {
	var latest *jssyntax.Function
	latestID := ""
	for i, s := range chain {
		plain, v := backend.Scope{Type: scopeTypes[s.Type], Object: s.Object.plain()}, view{objects: []string{s.Object.ObjectID}}
		switch {
		case plain.Type == "global", plain.Type == "with":
			scopes = append(scopes, plain)
			continue
		case plain.Type == "closure" && s.Location == nil && inModule:
			if plain.Type = "module"; here.outline != nil {
				v.names, v.unset = here.declared(0), here.unsetIn(0)
			}
		case plain.Type == "closure" && s.Location != nil:
			var f *jssyntax.Function
			if here.outline != nil {
				f = here.functionAt(int32(here.lines.Offset(s.Location.plain().At)))
			}
			if f != nil && f == latest {
				merged := h.views[latestID]
				merged.objects = append(merged.objects, s.Object.ObjectID)
				h.views[latestID] = merged
				continue
			}
			if plain.Name, latest, latestID = s.Name, f, viewPrefix+s.Object.ObjectID; i == own {
				plain.Type = "local"
			}
			if f != nil {
				plain.Start, plain.End, v.unset = here.lines.At(int(f.Start)), here.lines.At(int(f.End)), here.unsetIn(f.Scope)
				v.names = here.declared(f.Scope)
			}
		case s.Empty || plain.Type == "":
			continue
		}
		plain.Object.ObjectID = viewPrefix + s.Object.ObjectID
		h.views[plain.Object.ObjectID] = v
		scopes = append(scopes, plain)
	}
	return scopes
}

// unsetIn returns the variables of a scope that its own code has yet to declare. The runtime gives those as undefined.
func (p place) unsetIn(scope int32) (names []string) {
	if p.function == nil && scope != 0 || p.function != nil && p.function.Scope != scope {
		return nil
	}
	for _, binding := range p.Declared(scope) {
		if p.offset < p.Bindings[binding].Ready {
			names = append(names, p.Name(binding))
		}
	}
	return names
}

// viewOf returns the view that an object id stands for, if it is one of the current halt's.
func (t *Thread) viewOf(objectID string) (v view, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.halt != nil {
		v, found = t.halt.views[objectID]
	}
	return v, found
}

// copying returns code for a copy of the view's variables, given the array of its objects as parts.
// One that is unset becomes a getter, which is how the helper knows it.
func (v view) copying() string {
	return fmt.Sprintf(`(()=>{const all={__proto__:null};`+
		`for(let i=parts.length;i--;)for(const name of[...%s,...Object.getOwnPropertyNames(parts[i])])if(name!="arguments"&&name in parts[i])all[name]=parts[i][name];`+
		`for(const name of %s)Object.defineProperty(all,name,{get(){}});return all})()`, literal(append([]string{}, v.names...)), literal(append([]string{}, v.unset...)))
}

// SetVariable implements backend.Debugger. A write to one of the runtime's scope objects reaches the variable.
func (t *Thread) SetVariable(frameID string, number int, name string, value *backend.Value) backend.Pending {
	t.mu.Lock()
	var v view
	if h := t.halt; h != nil {
		if at := slices.IndexFunc(h.Frames, func(f backend.Frame) bool { return f.ID == frameID }); at >= 0 && number < len(h.Frames[at].Scopes) {
			v = h.views[h.Frames[at].Scopes[number].Object.ObjectID]
		}
	}
	t.mu.Unlock()
	if len(v.objects) == 0 {
		return settled(&backend.Refusal{Method: "setVariable", Message: "there is no such scope", Kind: backend.ErrNoObject})
	}
	set := t.callAmong(v.objects, "parts.find(part=>values[0] in part)[values[0]]=values[1]", backend.ValueOf(name), value)
	return t.conn.later(func(ctx context.Context) error {
		outcome, err := set.Result(ctx)
		if err == nil && outcome.Exception != nil {
			err = &backend.Refusal{Method: "setVariable", Message: fmt.Sprintf("%s is a constant, or is not declared yet", name)}
		}
		return err
	})
}
