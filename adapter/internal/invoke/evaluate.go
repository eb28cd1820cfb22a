package invoke

import (
	"context"
	"regexp"
	"slices"
	"sync"
	"time"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/frames"
	"stepgate/adapter/internal/probes/modules"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

// DefaultTimeout ends an expression that loops, or a promise that never settles.
const DefaultTimeout = 10 * time.Second

// Outcome is how an evaluation ended: with a value, a throw or an interruption.
type Outcome struct {
	Value  values.Value
	Thrown *values.Thrown
	protocol.Interruption
}

// Grace lets V8's own timeout, which also stops the code, come before ours.
const Grace = 2 * time.Second

// Evaluate evaluates in a frame, or with nil in a target's global scope.
func Evaluate(ctx context.Context, r *dispatch.Request, t *engine.Target, frame *engine.Frame, evaluation values.Evaluation) (Outcome, error) {
	if dialog := r.Session.OpenDialog(); dialog != nil && t.Type != engine.TypeWorker {
		return Outcome{}, protocol.Errorf(protocol.CodeDialogOpen, "the page waits on a dialog (%s: %.200q). Answer it with handle_dialog", dialog.Type, dialog.Message)
	}
	var result Outcome
	interruption, err := Interruptible(ctx, r, t, evaluation.Timeout+Grace, func(ctx context.Context) (err error) {
		if frame != nil {
			result.Value, result.Thrown, err = frame.Evaluate(ctx, evaluation)
		} else {
			evaluation.MayPause, evaluation.Hidden = t.MayPause(), t.AboutToPause()
			result.Value, result.Thrown, err = t.Realm.Evaluate(ctx, evaluation)
		}
		return err
	})
	if err != nil || interruption != (protocol.Interruption{}) {
		return Outcome{Interruption: interruption}, err
	}
	if !evaluation.NoSideEffects {
		refreshScopes(ctx, frame, evaluation.Expression)
	}
	return result, nil
}

// LoadedModule returns the newest copy of a file, in the target that the request names or else the first that has one.
func LoadedModule(ctx context.Context, r *dispatch.Request, name string) (modules.Module, error) {
	s := r.Session
	file, err := s.Project.FindFile(ctx, name)
	if err != nil {
		return modules.Module{}, err
	}
	t, err := r.Target()
	if err != nil {
		return modules.Module{}, err
	}
	for _, module := range modules.Loaded(ctx, s.Session, file) {
		if r.TargetID == "" || module.Target == t {
			return module, module.Permit(ctx, r.Client)
		}
	}
	return modules.Module{}, protocol.Errorf(protocol.CodeNoSource, "the program has not loaded %s, so it has no variables yet; list_scripts shows what is loaded", s.Project.Display(file))
}

// ScopeHolding returns the innermost scope that declares a name, or nil.
func ScopeHolding(ctx context.Context, frame *engine.Frame, name string) *frames.Scope {
	if frame == nil {
		return nil
	}
	for _, scope := range frame.Scopes() {
		if scope.Type == "global" || scope.Type == "with" {
			break
		}
		listing, _ := scope.Variables(ctx, 0, values.MaxPage)
		if slices.ContainsFunc(listing.Items, func(item values.Property) bool { return item.Name == name }) {
			return &scope
		}
	}
	return nil
}

// NamePattern is a regular expression for a JavaScript identifier, private ones included.
const NamePattern = `#?[A-Za-z$_[:^ascii:]][\w$[:^ascii:]]*`

// maxRefreshed bounds the variables that are read again after one expression.
const maxRefreshed = 8

// assignee may match too much, as in a string, which only costs time.
var assignee = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\+\+|--)\s*(` + NamePattern + `)|(` + NamePattern + `)\s*(?:\+\+|--|[-+*/%&|^?]{0,2}=[^=>])`)
})

// refreshScopes brings the variables that an expression assigned to up to date.
// The scopes that V8 lists are copies, which it made when it paused.
func refreshScopes(ctx context.Context, frame *engine.Frame, expression string) {
	ctx, cancel := context.WithTimeout(ctx, session.InspectTimeout)
	defer cancel()
	for _, match := range assignee().FindAllStringSubmatch(expression, maxRefreshed) {
		name := match[1] + match[2]
		if scope := ScopeHolding(ctx, frame, name); scope != nil && !frame.Component(ctx).Wraps(name) {
			_, _, _ = scope.SetVariable(ctx, name, name) // One that cannot be set has not changed.
		}
	}
}
