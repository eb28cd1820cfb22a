package scripts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/jssyntax"
	"stepgate/adapter/internal/names"
	"stepgate/logpoints"
)

// typeScriptFile matches the names of the files that may hold TypeScript.
var typeScriptFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.([cm]?ts|tsx)($|\?)`) })

// withoutTypes erases TypeScript's syntax. Outside a TypeScript file it spares what is JavaScript too, such as a<b>(c).
func (p Spot) withoutTypes(ctx context.Context, expression string) string {
	erased := jssyntax.EraseTypes(expression)
	if erased != expression && names.IsJavaScript(expression) && !typeScriptFile().MatchString(p.Locate(ctx).Source.File()) {
		return expression
	}
	return erased
}

// Generated turns the author's expression into one that evaluates at the spot.
// An error says why a name cannot be read there.
func (p Spot) Generated(ctx context.Context, expression string) (string, error) {
	return p.GeneratedFor(ctx, expression, false)
}

// GeneratedFor is Generated, but with peek for an evaluation that may have no side effect.
func (p Spot) GeneratedFor(ctx context.Context, expression string, peek bool) (string, error) {
	expression = p.withoutTypes(ctx, expression)
	if index := p.checked(ctx); index != nil {
		rewritten, err := p.rewrite(ctx, expression, peek, index.Rewrite)
		if why, ok := errors.AsType[*names.UnavailableError](err); ok && why.Reason == names.NotSet && why.Name == strings.TrimSpace(expression) {
			return throwing(why.Name + logpoints.UnsetSuffix), nil
		} else if err != nil {
			return "", err
		}
		expression = rewritten
	}
	return p.GuardUnset(ctx, expression), nil
}

// throwing returns an expression that throws a ReferenceError.
func throwing(message string) string {
	quoted, _ := json.Marshal(message)
	return fmt.Sprintf("(()=>{throw new ReferenceError(%s)})()", quoted)
}

// This returns the code for the author's this at the spot, or "" if it cannot be read there.
func (p Spot) This(ctx context.Context) string {
	if index := p.renames(ctx); index != nil {
		code, _ := index.This(p.Script.local(p.At))
		return code
	}
	return "this"
}

// GuardUnset keeps generated code from crashing V8 by reading an import or export too early.
// Whatever is evaluated in a frame or a condition must pass through it, or through Generated.
func (p Spot) GuardUnset(ctx context.Context, expression string) string {
	var variables *names.Index
	switch module := p.Script.module(); {
	case expression == "" || module == nil && !p.Script.seesModule.Load():
		return expression
	case module != nil:
		variables = Spot{module, module.Start}.names(ctx)
	}
	return variables.GuardUnset(expression)
}

// module returns the ES module whose variables the script's code can see, or nil if none is known.
func (c *Script) module() *Script {
	if c.Module {
		return c
	}
	return c.evaluatedIn
}

// SpotOf returns where a frame is. Only its scopes tell that code without a name was evaluated in a module.
func (t *Set) SpotOf(frame *backend.Frame) Spot {
	spot := t.Spot(frame.Location)
	if slices.ContainsFunc(frame.Scopes, func(scope backend.Scope) bool { return scope.Type == "module" }) {
		spot.Script.seesModule.Store(true)
	}
	return spot
}

// Condition is Generated for an expression that is evaluated later, as in a breakpoint's
// condition. Its loops get a deadline, and one that cannot be read at the spot throws the reason.
func (p Spot) Condition(ctx context.Context, expression string) string {
	if expression == "" {
		return ""
	}
	generated, err := p.Generated(ctx, expression)
	if err != nil {
		return throwing(err.Error())
	}
	if component := p.Component(ctx); component != nil {
		generated = component.Untracked(generated)
	}
	return names.BoundCondition(p.Script.set.project.options.Global, generated)
}

// Condition is that of the Spot, but in the generated code of a script with a map it takes the names as they are.
func (l Location) Condition(ctx context.Context, expression string) string {
	if !l.Source.Mapped() && len(l.Script.Sources(ctx)) > 0 {
		return names.BoundCondition(l.Script.set.project.options.Global, l.GuardUnset(ctx, expression))
	}
	return l.Spot.Condition(ctx, expression)
}

// GeneratedLater is Generated for a time when the whole script has run.
func (p Spot) GeneratedLater(ctx context.Context, expression string) (string, error) {
	expression = p.withoutTypes(ctx, expression)
	if index := p.renames(ctx); index != nil {
		return p.rewrite(ctx, expression, false, index.RewriteLater)
	}
	return expression, nil
}

// LocalNames returns the author's names for the variables of the function that are set at the spot.
func (p Spot) LocalNames(ctx context.Context) []string {
	if component := p.Component(ctx); component != nil {
		return component.LocalNames()
	}
	if index := p.names(ctx); index != nil {
		return index.Locals(p.Script.local(p.At))
	}
	return nil
}

// NamesInScope returns all the author's names that can be read at the spot, globals apart.
func (p Spot) NamesInScope(ctx context.Context) []string {
	if component := p.Component(ctx); component != nil {
		return component.Visible()
	}
	if index := p.names(ctx); index != nil {
		return index.Visible(p.Script.local(p.At))
	}
	return nil
}

// Declaration returns the author's name and place of a top-level variable that
// can be seen from the spot. It reports false with the spot's own place if there is no such variable.
func (p Spot) Declaration(ctx context.Context, generatedName string) (string, Location, bool) {
	if !p.Script.internal {
		if index := p.names(ctx); index != nil {
			if name, at, ok := index.Declaration(p.Script.local(p.At), generatedName); ok {
				return name, Spot{p.Script, p.Script.global(at)}.Locate(ctx), true
			}
		}
	}
	return generatedName, p.NextMapped(ctx).Locate(ctx), false
}

// MappedNames is like NamesInScope, but gives none in a script without a map, where the runtime knows the names.
func (p Spot) MappedNames(ctx context.Context) []string {
	if p.renames(ctx) == nil {
		return nil
	}
	return p.NamesInScope(ctx)
}

// DeclaredOutside reports whether a scope around the spot's function declares a generated name, and returns the author's name for it.
func (p Spot) DeclaredOutside(ctx context.Context, name string) (string, bool) {
	c := p.Script
	if c.traits().CommonJS && !c.Module && c.self.Path() != "" && slices.Contains([]string{"exports", "require", "module", "__filename", "__dirname"}, name) {
		return name, true
	}
	if index := p.checked(ctx); index != nil {
		return index.DeclaredOutside(c.local(p.At), name)
	}
	return name, false
}

// LocalScopes returns how many of a frame's scopes belong to the author's function,
// if a compiler has spread that over several. Otherwise it returns 0.
func (p Spot) LocalScopes(ctx context.Context, scopes []backend.Scope) int {
	index := p.renames(ctx)
	if index == nil {
		return 0
	}
	var ends []Position
	for _, scope := range scopes {
		if scope.Type == "global" || scope.Type == "script" {
			break
		}
		ends = append(ends, p.Script.local(scope.End))
	}
	return index.LocalScopes(p.Script.local(p.At), ends)
}

// ScopeNames translates the names of one scope's variables, as they are seen from the spot. toAuthor is as names.Index.Variable.
func (p Spot) ScopeNames(ctx context.Context, scope backend.Scope) (toAuthor func(string) (name string, current bool), toGenerated func(string) string) {
	c := p.Script
	index := p.checked(ctx)
	if index == nil {
		return func(name string) (string, bool) { return name, true }, func(name string) string { return name }
	}
	var start, end Position
	if scope.End != (Position{}) {
		start, end = c.local(scope.Start), c.local(scope.End)
	}
	return func(name string) (string, bool) { return index.Variable(start, end, c.local(p.At), name) },
		func(name string) string { return index.Generated(start, end, c.local(p.At), name) }
}
