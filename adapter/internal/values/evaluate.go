package values

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/names"
	"stepgate/logpoints"
)

const (
	// DefaultTimeout bounds an evaluation that names no timeout. Agents' clients give up on a call after about a minute.
	DefaultTimeout = 10 * time.Second
	// stopGrace is how long V8 gets to report that it stopped an evaluation.
	stopGrace = time.Second
	// loopGrace lets V8's timeout, which ends the whole script, come before a loop's own.
	loopGrace = 200 * time.Millisecond
)

// Evaluation is a user's script and how to run it.
type Evaluation struct {
	Where
	// Expression may be statements too.
	Expression string
	// Timeout is DefaultTimeout if zero.
	Timeout time.Duration
	// ByValue asks for an object's JSON.
	ByValue bool
	// NoSideEffects makes V8 throw an EvalError rather than change anything.
	NoSideEffects bool
	// REPL adds the console's own functions, such as Node's require, and while
	// running lets a declaration be repeated.
	REPL bool
	// Global evaluates in the global scope although there is a pause.
	Global bool
	// MayPause leaves the code running past Timeout, where V8 would stop it. V8
	// counts the time at a breakpoint too, and would cut the code short on resuming.
	// A loop in the script's own text is ended all the same.
	MayPause bool
	// Hidden keeps a pause or a step that is still to come from ending in this code.
	Hidden bool

	// forbidsEval says that the page's policy refused the first attempt.
	forbidsEval bool
	// steps says that Expression gives a generator in the place of a script that awaits.
	steps bool
	// declares has the names to keep for later scripts in the frame.
	declares []string
}

// Evaluate runs a script in a frame, or globally while running, and then awaits
// a promise that it gives. A throw is no error.
func (r *Realm) Evaluate(ctx context.Context, e Evaluation) (Value, *Thrown, error) {
	e.Timeout = cmp.Or(max(e.Timeout, 0), DefaultTimeout)
	value, thrown, err := r.evaluate(ctx, e)
	if errors.Is(err, ErrStale) && e.Where == (Where{}) {
		// The page was replaced before the script could start.
		value, thrown, err = r.evaluate(ctx, e)
	}
	return value, thrown, err
}

func (r *Realm) evaluate(parent context.Context, e Evaluation) (Value, *Thrown, error) {
	ctx, cancel := context.WithTimeout(parent, e.Timeout+stopGrace)
	defer cancel()
	c, err := r.begin(ctx, e.Where, e.ContextID)
	e.declares = c.declarations(e)
	if err == nil && e.paused() && !e.NoSideEffects {
		generator, awaits, obstacle := c.asSteps(e.Expression, e.declares)
		if obstacle != nil {
			return Value{}, syntaxError(obstacle), nil
		}
		if awaits {
			e.Expression, e.steps = generator, true
		}
	}
	var a answer
	if err == nil {
		a, err = c.runBounded(ctx, e)
	}
	if err == nil && e.Global && e.paused() && a.Threw && strings.HasPrefix(a.Message, "EvalError") && !e.NoSideEffects {
		e.forbidsEval = true
		a, err = c.runBounded(ctx, e)
	}
	if errors.Is(err, context.DeadlineExceeded) && parent.Err() == nil {
		err = ErrTimeout
	}
	if errors.Is(err, ErrTimeout) {
		err = fmt.Errorf("%w (%v)", err, e.Timeout)
	}
	if err != nil {
		return Value{}, nil, err
	}
	if !a.Threw {
		c.remember(e.declares)
	}
	value, thrown := c.result(a)
	return value, thrown, nil
}

// runBounded is runScript with a deadline for the script's own loops.
func (c call) runBounded(ctx context.Context, e Evaluation) (answer, error) {
	if e.NoSideEffects {
		// Such code leaves nothing to run later, and V8 stops it.
		return c.runScript(ctx, e)
	}
	var loops bool
	e.Expression, loops = c.boundLoops(e.Expression, e.Timeout)
	start := time.Now()
	a, err := c.runScript(ctx, e)
	if err == nil && loops && time.Since(start) > e.Timeout+loopGrace {
		// The result may be that of a function whose loop was cut short.
		return answer{}, ErrTimeout
	}
	return a, err
}

func (c call) boundLoops(script string, limit time.Duration) (bounded string, loops bool) {
	if bounded, loops = names.BoundScript(c.global, script, limit+loopGrace); loops {
		c.helper.clocking.Store(true)
	}
	return bounded, loops
}

// BoundLoops gives the loops of a script a deadline, for a caller that evaluates it in that context by itself.
func (r *Realm) BoundLoops(ctx context.Context, contextID int, script string, limit time.Duration) (string, error) {
	if !mentions(script, "for", "while") {
		return script, nil
	}
	c, err := r.begin(ctx, Where{}, contextID)
	if err != nil {
		return "", err
	}
	script, _ = c.boundLoops(script, limit)
	return script, nil
}

func (c call) runScript(ctx context.Context, e Evaluation) (answer, error) {
	deadline := time.Now().Add(e.Timeout)
	group, release := c.newGroup()
	defer release()
	q := question{Op: "describe", Whole: true, ByValue: e.ByValue}
	if !e.paused() && !e.NoSideEffects {
		q.Op = "settle"
	}
	if e.steps {
		q.Op = "steps"
	}
	statements, expression, split := logpoints.SplitResult(e.Expression)
	declares := mentions(e.Expression, "let", "const", "class") && (statements != "" || !split)
	runner := c
	if e.Global && e.paused() {
		// Only a frame honours the timeout, and indirect eval reaches the global
		// scope from there. But it would keep declarations to itself.
		if declares || e.forbidsEval {
			runner.frameID = ""
		} else {
			source := e.Expression
			if split {
				source = statements + expression
			}
			statements, expression, split = "", "(0,eval)("+Literal(source+e.name())+")", true
		}
	}

	// The result is described inside the debuggee, or a huge string would be sent whole.
	code := e.Expression
	switch {
	case split && e.NoSideEffects:
		// Giving it a handle is a side effect, and so a call of its own.
		code, q.Boxed = statements+"["+expression+"]", true
	case split:
		code = statements + c.guarded(c.asking(q, expression))
	}
	if !e.steps {
		code += c.keeping(e.declares)
	}
	if !e.Global {
		code = c.amongDeclared(code, e.Expression)
	}
	how := backend.Evaluation{Group: group, NoSideEffects: e.NoSideEffects, ConsoleAPI: e.REPL}
	if !e.paused() {
		how.MayHalt = !e.NoSideEffects
		// The reply in REPL mode waits for a turn of the event loop, which a busy program never gives.
		how.REPL = e.REPL && declares || mentions(e.Expression, "await") && names.AwaitsAtTopLevel(e.Expression) || namesPrivate(e.Expression)
	}
	timeout := e.Timeout
	if e.MayPause && !e.paused() && !e.NoSideEffects {
		timeout = 0
	}
	result, err := c.wait(ctx, c.helper, runner.send(code+e.name(), timeout, how))
	switch {
	case err != nil:
		return answer{}, err
	case result.Exception != nil:
		return c.askAbout(ctx, question{Op: "thrown"}, thrownBy(result.Exception), group)
	case !split || q.Boxed:
		return c.askAbout(ctx, q, &result.Value, group)
	}
	if result.Value.ObjectID != "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	return c.settled(ctx, &result.Value)
}

// name returns the comment that names the script.
func (e Evaluation) name() string {
	if e.Hidden {
		return backend.OwnScript
	}
	return backend.UserScript
}

// mentions says whether source may hold one of the keywords. It errs toward yes.
func mentions(source string, keywords ...string) bool {
	words := strings.FieldsFunc(source, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(keywords, word) })
}

// guarded has the helper describe what code throws, too.
func (c call) guarded(code string) string {
	if namesPrivate(code) {
		return code
	}
	return "try{" + code + "}catch(e){" + c.asking(question{Op: "thrown"}, "e") + "}"
}

// settled decodes the helper's answer, after waiting for it if it is a promise.
func (c call) settled(ctx context.Context, result *backend.Value) (answer, error) {
	if result.ObjectID == "" {
		return c.complete(ctx, result)
	}
	a, err := c.answer(ctx, c.runtime.Await(result.ObjectID))
	if errors.Is(err, backend.ErrCollected) {
		return a, fmt.Errorf("%w: nothing is left that could settle the promise", ErrTimeout)
	}
	return a, err
}

// askAbout puts a question about a value that the runtime gave.
func (c call) askAbout(ctx context.Context, q question, object *backend.Value, group string) (answer, error) {
	if object.ObjectID == "" {
		return primitiveAnswer(object, q), nil
	}
	ref := RefOf(object.ObjectID)
	if q.Op != "settle" {
		return c.read(ctx, q, ref)
	}
	q.Handle = c.handle(ctx, ref)
	result, err := c.wait(ctx, c.helper, c.send(c.asking(q, ""), readTimeout, backend.Evaluation{Group: group}))
	if err != nil {
		return answer{}, err
	}
	return c.settled(ctx, &result.Value)
}

func thrownBy(e *backend.Exception) *backend.Value {
	if e.Value != nil {
		return e.Value
	}
	return &backend.Value{Type: "string", Value: []byte(Literal(e.Text))}
}

// Describe reads a value that the runtime gave.
func (r *Realm) Describe(ctx context.Context, where Where, object *backend.Value) (Value, error) {
	c, a, err := r.describe(ctx, where, question{Op: "describe"}, object)
	if err != nil {
		return Value{}, err
	}
	value := c.value(a.Value)
	if object != nil && object.Subtype == "proxy" {
		// In a browser only the runtime can tell.
		value.Type = "proxy"
	}
	return value, nil
}

// DescribeThrown reads an exception that the runtime gave.
func (r *Realm) DescribeThrown(ctx context.Context, where Where, object *backend.Value) (Thrown, error) {
	c, a, err := r.describe(ctx, where, question{Op: "thrown"}, object)
	if err != nil {
		return Thrown{}, err
	}
	_, thrown := c.result(a)
	return *thrown, nil
}

func (r *Realm) describe(ctx context.Context, where Where, q question, object *backend.Value) (call, answer, error) {
	if object == nil || object.ObjectID == "" {
		return call{}, primitiveAnswer(object, q), nil
	}
	ref := RefOf(object.ObjectID)
	c, err := r.beginWith(ctx, where, ref)
	if err != nil {
		return c, answer{}, err
	}
	a, err := c.read(ctx, q, ref)
	return c, a, err
}

// Test says whether a condition holds, with name bound to object. One that
// throws or does not parse is false, and its error says why.
func (r *Realm) Test(ctx context.Context, where Where, condition, name string, object *backend.Value) (bool, error) {
	expression, err := single(condition)
	if err != nil {
		return false, err
	}
	var c call
	subject := "void 0"
	if object != nil && object.ObjectID != "" {
		ref := RefOf(object.ObjectID)
		if c, err = r.beginWith(ctx, where, ref); err == nil {
			subject = c.at(ctx, ref)
		}
	} else if c, err = r.begin(ctx, where, where.ContextID); object != nil {
		subject = cmp.Or(string(object.Value), object.UnserializableValue, subject)
	}
	if err != nil {
		return false, err
	}
	code := c.asking(question{Op: "describe"}, "("+name+"=>!!"+expression+")("+subject+")")
	value, thrown, err := c.change(ctx, code)
	if thrown != nil {
		err = fmt.Errorf("the condition threw %s", thrown.Message)
	}
	return err == nil && value.Preview == "true", err
}

// single returns source in parentheses, if it is one expression.
func single(source string) (string, error) {
	if err := logpoints.CheckExpression(source); err != nil {
		return "", fmt.Errorf("SyntaxError: %w", err)
	}
	if _, expression, ok := logpoints.SplitResult(source); ok {
		return expression, nil
	}
	// A function or class, which a script would take for a declaration.
	return "(" + strings.TrimRight(source, "; \t\r\n") + "\n)", nil
}

// at returns the code that gives an object.
func (c call) at(ctx context.Context, ref Ref) string {
	return fmt.Sprintf("%s.at(%d)", c.global, c.handle(ctx, ref))
}

// Reach returns code that gives an object, and the execution context in which it does.
func (r *Realm) Reach(ctx context.Context, where Where, ref Ref) (code string, contextID int, err error) {
	c, err := r.beginWith(ctx, where, ref)
	if err != nil {
		return "", 0, err
	}
	return c.at(ctx, ref), c.helper.context, nil
}

// Names lists the property names of what an expression gives, with those of its
// prototypes, for completions. An empty expression gives the global names. One
// that throws or would have a side effect gives none.
func (r *Realm) Names(ctx context.Context, where Where, expression string) ([]string, error) {
	c, err := r.begin(ctx, where, where.ContextID)
	if err != nil {
		return nil, err
	}
	var lexical []string
	if strings.TrimSpace(expression) == "" {
		expression = "globalThis"
		if lexical, err = r.runtime.LexicalNames(ctx, c.helper.context); err != nil {
			return nil, err
		}
	}
	if logpoints.CheckExpression(expression) != nil {
		return nil, nil
	}
	expression, _ = single(expression)
	group, release := r.newGroup()
	defer release()
	result, err := r.wait(ctx, c.helper, c.send("["+expression+"]", readTimeout, backend.Evaluation{Group: group, NoSideEffects: true}))
	if err != nil || result.Exception != nil {
		return nil, err
	}
	a, err := c.askAbout(ctx, question{Op: "names", Boxed: true}, &result.Value, group)
	return slices.DeleteFunc(append(lexical, a.Names...), r.isOurs), err
}

func (r *Realm) isOurs(name string) bool { return name == r.global }
