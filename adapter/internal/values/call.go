package values

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"stepgate/adapter/internal/backend"
)

const (
	// readTimeout bounds a getter, a setter or a proxy's trap. Listing a million
	// keys, the slowest honest read, takes a fraction of it.
	readTimeout = 3 * time.Second
	// maxStoppedReads is how many endless traps one read may run into, in a browser.
	maxStoppedReads = 2
)

// question is the Question of inspect.js.
type question struct {
	Op        string `json:"op"`
	Paused    bool   `json:"paused,omitempty"`
	Handle    int64  `json:"handle,omitempty"`
	Boxed     bool   `json:"boxed,omitempty"`
	Retry     bool   `json:"retry,omitempty"`
	Whole     bool   `json:"whole,omitempty"`
	ByValue   bool   `json:"byValue,omitempty"`
	Name      string `json:"name,omitempty"`
	Start     int    `json:"start,omitempty"`
	Count     int    `json:"count,omitempty"`
	Filter    string `json:"filter,omitempty"`
	Inherited bool   `json:"inherited,omitempty"`
	Getters   bool   `json:"getters,omitempty"`
	Scope     bool   `json:"scope,omitempty"`
}

func messageOf(e *backend.Exception) string {
	if e.Value == nil {
		return e.Text
	}
	return Preview(e.Value)
}

// call is one operation's way to the helper of one context.
type call struct {
	*Realm
	helper *helper
	// frameID is set if the current pause has a frame in the helper's context.
	frameID string
	// during is the pause in which the operation runs; 0 while running.
	during int
}

// begin starts an operation in a context.
func (r *Realm) begin(ctx context.Context, where Where, contextID int) (call, error) {
	c := call{Realm: r}
	if where.paused() {
		r.mu.Lock()
		c.during = r.pause
		r.mu.Unlock()
	}
	var err error
	if c.helper, err = r.helperIn(ctx, contextID); err != nil {
		return c, err
	}
	if where.paused() && where.ContextID == c.helper.context {
		c.frameID = where.FrameID
	}
	return c, nil
}

// beginWith starts an operation in the context where an object lives.
func (r *Realm) beginWith(ctx context.Context, where Where, ref Ref) (call, error) {
	if ref.helper == nil {
		if r.runtime.ContextOf(ref.objectID) == 0 {
			return call{}, ErrStale
		}
		return r.begin(ctx, where, r.runtime.ContextOf(ref.objectID))
	}
	r.mu.Lock()
	live := r.helpers[ref.helper.context] == ref.helper && (ref.pause == 0 || ref.pause == r.pause)
	r.mu.Unlock()
	if !live {
		return call{}, ErrStale
	}
	return r.begin(ctx, where, ref.helper.context)
}

func (c call) ref(handle int64) *Ref {
	c.noteHolding()
	return &Ref{helper: c.helper, handle: handle, pause: c.during}
}

func (c call) noteHolding() {
	if c.during != 0 {
		c.helper.holding.Store(true)
	}
}

// handle returns the helper's handle for an object. One of the runtime's is handed
// over first: if that fails, the next question finds the handle stale.
func (c call) handle(ctx context.Context, ref Ref) int64 {
	if ref.helper != nil {
		return ref.handle
	}
	// The helper's own handles are positive.
	handle := -c.serial.Add(1)
	c.noteHolding()
	held := c.callOn(ref.objectID, "function(h,p){'use strict';"+c.global+".hold(h,p,this)}", handle, c.during != 0)
	if c.during == 0 {
		// Just after an evaluation that V8 halted in, Node lets each call interrupt the one before it.
		_ = held.Wait(ctx)
	}
	return handle
}

func (c call) callOn(objectID, function string, arguments ...any) backend.Reply[backend.Outcome] {
	wrapped := make([]*backend.Value, len(arguments))
	for i, argument := range arguments {
		wrapped[i] = backend.ValueOf(argument)
	}
	return c.runtime.CallOn(objectID, function, "", wrapped...)
}

// send evaluates code in the frame, or else globally. V8 stops it after a
// timeout that is above zero, except globally during a pause. how has the other settings.
func (c call) send(code string, timeout time.Duration, how backend.Evaluation) backend.Reply[backend.Outcome] {
	if !strings.HasSuffix(code, backend.UserScript) && !strings.HasSuffix(code, backend.OwnScript) {
		code += backend.OwnScript
	}
	how.Code, how.FrameID, how.Context, how.Timeout = code, c.frameID, c.helper.context, timeout
	return c.runtime.Evaluate(how)
}

// wait takes the reply to an evaluation, and names the refusals that a caller can act on.
func (r *Realm) wait(ctx context.Context, h *helper, reply backend.Reply[backend.Outcome]) (backend.Outcome, error) {
	result, err := reply.Result(ctx)
	return result, r.refusal(h, err)
}

func (r *Realm) refusal(h *helper, err error) error {
	switch {
	case errors.Is(err, backend.ErrTerminated):
		return ErrTimeout
	case errors.Is(err, backend.ErrNoContext):
		r.forget(h)
		return ErrStale
	case errors.Is(err, backend.ErrNoObject):
		return ErrStale
	default:
		return err
	}
}

// namesPrivate says whether code may use a private member. V8 allows that
// outside its class in a frame and in REPL mode, but not inside a block.
func namesPrivate(code string) bool { return strings.Contains(code, ".#") }

// encode writes a question as the helper's argument.
func (c call) encode(q question) string {
	q.Paused = c.during != 0
	text, _ := json.Marshal(q)
	return string(text)
}

// asking returns the code that puts a question, about an argument unless that is empty.
func (c call) asking(q question, argument string) string {
	return c.global + ".ask(" + Literal(c.encode(q)) + "," + argument + ")"
}

// ask puts a question about an object. It may run the program's code, so it has a timeout.
func (c call) ask(ctx context.Context, q question, ref Ref) (answer, error) {
	q.Handle = c.handle(ctx, ref)
	return c.answer(ctx, c.send(c.asking(q, ""), readTimeout, backend.Evaluation{}))
}

// read puts a question that runs none of the program's code, other than the traps of a proxy that cannot be told.
func (c call) read(ctx context.Context, q question, ref Ref) (answer, error) {
	if ref.helper == nil && c.helper.seesProxies.Load() && (q.Scope || q.Op == "describe") {
		// One message where ask needs two: this is on the path of every step.
		return c.answer(ctx, c.callOn(ref.objectID, "function(q){'use strict';return "+c.global+".ask(q,this)}", c.encode(q)))
	}
	for stopped := 0; ; stopped++ {
		a, err := c.ask(ctx, q, ref)
		if !errors.Is(err, ErrTimeout) || c.helper.seesProxies.Load() || stopped == maxStoppedReads {
			return a, err
		}
		q.Retry = true
	}
}

func (c call) answer(ctx context.Context, reply backend.Reply[backend.Outcome]) (answer, error) {
	result, err := c.wait(ctx, c.helper, reply)
	if err != nil {
		return answer{}, err
	}
	if result.Exception != nil {
		return answer{}, fmt.Errorf("reading the value failed: %s", messageOf(result.Exception))
	}
	return c.complete(ctx, &result.Value)
}

func decodeAnswer(result *backend.Value) (answer, error) {
	var (
		text string
		a    answer
	)
	err := json.Unmarshal(result.Value, &text)
	if err == nil {
		err = json.Unmarshal([]byte(text), &a)
	}
	switch {
	case err != nil:
		return a, fmt.Errorf("decoding the helper's answer: %w", err)
	case a.Stale:
		return a, ErrStale
	default:
		return a, nil
	}
}
