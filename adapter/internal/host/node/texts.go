package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/instrument"
)

// In a thread that we launched, texts.js sees each text just before V8 compiles it, when every
// other tool has had its turn. It passes over most in plain JavaScript. For the others it asks
// through a binding, and waits for the answer, which is an evaluation. None of that needs V8's debugger.

// textWatch is one thread's.
type textWatch struct {
	// evaluates is set for a thread whose main script the watch does not see.
	evaluates bool
	started   atomic.Bool
}

func (h *thread) textGlobal() string { return h.Session.Global() + "t" }

// StartWatching implements engine.TextWatcher.
func (h *thread) StartWatching(ctx context.Context) bool {
	if h.pass != nil {
		return false
	}
	complete, err := h.startTextWatch(ctx, nil)
	if err != nil {
		h.logger.Debug("a thread's texts are not watched", zap.Error(err))
	}
	return complete && !h.texts.evaluates
}

// startPass runs before the thread does.
func (h *thread) startPass() {
	p, t := h.pass, h.target
	from := h.identity()
	sending, _ := t.NewBinding(func(payload string) {
		text, inline := strings.CutPrefix(payload, "=")
		var err error
		if !inline {
			text, err = h.takeScratch(strings.TrimPrefix(payload, "@"))
		}
		if err != nil {
			h.refused("a part of the run", err)
			return
		}
		p.Received(from, text)
	})
	root := strings.TrimSuffix(filepath.ToSlash(p.Root), "/") + "/"
	_, err := h.startTextWatch(t.Context(), cdp.Params{"root": root, "skip": append([]string{}, p.Skip...), "global": p.Global, "sending": sending}, sending)
	if err == nil {
		err = h.order(t.Context(), "provide(%s\n,%s)", p.Runtime, encoded(disguise.Runtime+backend.OwnScript))
	}
	if url, _ := t.Describe(); err != nil && t.Context().Err() == nil {
		h.refused(url, fmt.Errorf("no script of this thread can be rewritten: %w", err))
	}
}

func (h *thread) identity() rewrite.Thread {
	if parent := h.target.Parent; parent != nil {
		return rewrite.Thread{ID: h.target.Thread, Side: rewrite.Worker, PID: parent.Host.(*thread).pid}
	}
	return rewrite.Thread{ID: h.target.Thread, Side: rewrite.Server, PID: h.pid}
}

func (h *thread) startTextWatch(ctx context.Context, pass cdp.Params, bindings ...string) (complete bool, err error) {
	in := h.target.Backend
	// Without a context, a binding would appear in every later one, in the program's sight.
	some, err := in.Evaluate(backend.Evaluation{Code: "[]" + backend.OwnScript, Group: h.textGlobal()}).Result(ctx)
	if in.ReleaseGroup(h.textGlobal()); err != nil {
		return false, err
	}
	asking, _ := h.target.NewBinding(h.asked)
	for _, name := range append(bindings, asking) {
		in.AddBinding(name, in.ContextOf(some.Value.ObjectID))
	}
	setup := cdp.Params{"name": h.textGlobal(), "asking": asking, "scratch": h.scratch, "pass": pass, "ownScript": backend.OwnScriptURL, "turnFunction": backend.TurnFunction}
	var reply struct {
		Result           backend.Value
		ExceptionDetails *struct{}
	}
	// Breaks stay on, since this works through the conditions of breakpoints.
	err = h.cdp.Call(ctx, "Runtime.evaluate", cdp.Params{"expression": textsJS.code("watchTexts", setup), "silent": true}, &reply)
	if err == nil && reply.ExceptionDetails != nil {
		err = thrownBy(&reply.Result)
	}
	h.texts.started.Store(err == nil)
	return err == nil && string(reply.Result.Value) == "true", err
}

func thrownBy(thrown *backend.Value) error {
	message, _, _ := strings.Cut(thrown.Description, "\n")
	return errors.New(message)
}

// WatchTexts implements engine.TextWatcher.
func (h *thread) WatchTexts(wish engine.TextWish) []backend.Pending {
	if !h.texts.started.Load() {
		return nil
	}
	return []backend.Pending{h.send("want(%s)", encoded(wish))}
}

// send calls a member of the watch's global.
func (h *thread) send(format string, arguments ...any) backend.Reply[backend.Outcome] {
	return h.target.Backend.Evaluate(backend.Evaluation{Code: h.textGlobal() + "." + fmt.Sprintf(format, arguments...) + backend.OwnScript})
}

// order is send that waits.
func (h *thread) order(ctx context.Context, format string, arguments ...any) error {
	outcome, err := h.send(format, arguments...).Result(ctx)
	if err == nil && outcome.Exception != nil {
		err = thrownBy(&outcome.Value)
	}
	return err
}

func encoded(value any) []byte {
	text, _ := json.Marshal(value) //nolint:errchkjson // Numbers and strings always encode.
	return text
}

// question is what the watch says of one text.
type question struct {
	thread *thread
	// id is 0 where the thread does not wait.
	id         int
	kind, name string
	goal       instrument.Goal
	// body is the text, the name of a scratch file that has it, or the reason of a refusal.
	body string
	// splices is the answer.
	splices []rewrite.Splice
}

// asked runs on the reader.
func (h *thread) asked(payload string) {
	head, body, _ := strings.Cut(payload, "\n")
	q := &question{thread: h, body: body}
	_, _ = fmt.Sscan(head, &q.id, &q.kind, &q.goal)
	_ = json.Unmarshal([]byte(head[max(strings.IndexByte(head, '"'), 0):]), &q.name)
	if q.kind == "refused" {
		h.refused(q.name, errors.New(body))
		return
	}
	h.Session.Spawn(func() {
		// The thread goes on also after a panic.
		defer func() { h.send("answer(%d,%s)", q.id, encoded(q.splices)) }()
		q.consider(h.target)
	})
}

func (h *thread) refused(name string, why error) {
	h.logger.Debug("a script stays as it is", zap.String("url", name), zap.Error(why))
	if h.pass != nil && h.pass.Refused != nil {
		h.pass.Refused(name, why)
	}
}

func (q *question) consider(t *engine.Target) {
	switch h := q.thread; {
	case q.kind == "announced":
		t.Announced(q.goal == instrument.Module)
	case q.kind == "running":
		t.Running()
	case q.kind == "evaluates":
		t.Evaluates()
	case h.pass == nil:
		t.Rewrite(q)
	default:
		text, err := q.Text(t.Context())
		if err != nil {
			h.refused(q.name, err)
			return
		}
		q.splices = h.pass.Splices(t.Context(), rewrite.Loading{Thread: h.identity(), URL: q.name, Goal: q.goal, Text: text})
	}
}

func (q *question) Goal() instrument.Goal { return q.goal }

func (q *question) Text(context.Context) (string, error) {
	if q.kind != "file" {
		return q.body, nil
	}
	return q.thread.takeScratch(q.body)
}

// takeScratch reads and removes a file that the thread has written for us.
func (h *thread) takeScratch(name string) (string, error) {
	path := filepath.Join(h.scratch.Dir, filepath.Base(name))
	text, err := os.ReadFile(path)
	_ = os.Remove(path) // The folder goes when the launch ends.
	return string(text), err
}

func (q *question) Draft(ctx context.Context, splices []rewrite.Splice) error {
	return q.thread.order(ctx, "draft(%s)", encoded(append([]rewrite.Splice{}, splices...)))
}

// Replace leaves the check to the thread, which compiles the original if the new text fails.
func (q *question) Replace(_ context.Context, splices []rewrite.Splice) error {
	q.splices = splices
	return nil
}
