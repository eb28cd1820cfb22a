package deno

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

//go:embed texts.js
var textsJS string

// ownURL names our code in a thread. Deno passes over frames of that scheme where it looks for the program's.
const ownURL = "ext:stepgate"

// textWatch is the host of a thread in which texts.js sees each text, once Deno has transpiled it. For one
// that is wanted, that asks through a binding, and stands still until it is answered by an evaluation.
type textWatch struct {
	*thread
	started atomic.Bool
	// remapped has, by the hash of each text that we have given a map, what it would have been without.
	remapped sync.Map
}

var _ engine.TextWatcher = (*textWatch)(nil)

func (w *textWatch) global() string { return w.session.Global() + "t" }

// StartWatching implements engine.TextWatcher. The runtime's own hold stays, since not every text passes Deno's hooks.
func (w *textWatch) StartWatching(ctx context.Context) bool {
	if w.options.Pass == nil && w.session.Compiles() {
		if err := w.start(ctx, nil, "undefined"); err != nil {
			w.options.Logger.Debug("a thread's texts are not watched", zap.Error(err))
		}
	}
	return false
}

// WatchTexts implements engine.TextWatcher.
func (w *textWatch) WatchTexts(wish engine.TextWish) []backend.Pending {
	if !w.started.Load() {
		return nil
	}
	return []backend.Pending{w.order("want", wish)}
}

// startPass runs before the thread does.
func (w *textWatch) startPass() {
	p, t, from := w.options.Pass, w.target, w.identity()
	sending, _ := t.NewBinding(func(batch string) { p.Received(from, batch) })
	t.Backend.AddBinding(sending, mainContext)
	err := w.start(t.Context(), cdp.Params{"skip": append([]string{}, p.Skip...), "global": p.Global, "sending": sending}, p.Runtime)
	if url, _ := t.Describe(); err != nil && t.Context().Err() == nil {
		w.refused(url, fmt.Errorf("no script of this thread can be rewritten: %w", err))
	}
}

func (w *textWatch) identity() rewrite.Thread {
	if parent := w.target.Parent; parent != nil {
		return rewrite.Thread{ID: w.target.Thread, Side: rewrite.Worker, PID: parent.Host.(*textWatch).pid}
	}
	return rewrite.Thread{ID: w.target.Thread, Side: rewrite.Server, PID: w.pid}
}

func (w *textWatch) start(ctx context.Context, pass cdp.Params, runtime string) error {
	asking, _ := w.target.NewBinding(w.asked)
	w.target.Backend.AddBinding(asking, mainContext)
	setup := encoded(cdp.Params{"name": w.global(), "helper": w.session.Global(), "asking": asking, "pass": pass})
	code := fmt.Sprintf("(function(){'use strict';%s\nwatchTexts(%s,()=>%s,%s\n)})()", textsJS, setup, disguise.MappedRuntime, runtime)
	// Deno goes by the name that a script was compiled under, and not by its sourceURL comment.
	var compiled struct{ ScriptID string }
	var ran struct {
		Result           backend.Value
		ExceptionDetails *struct{}
	}
	err := w.cdp.Call(ctx, "Runtime.compileScript", cdp.Params{"expression": code, "sourceURL": ownURL, "persistScript": true}, &compiled)
	if err == nil {
		err = w.cdp.Call(ctx, "Runtime.runScript", cdp.Params{"scriptId": compiled.ScriptID, "silent": true}, &ran)
	}
	if err == nil && ran.ExceptionDetails != nil {
		err = thrownBy(&ran.Result)
	}
	w.started.Store(err == nil)
	return err
}

// stop keeps the thread from waiting for answers that will not come. It does not wait.
func (w *textWatch) stop() {
	if w.started.Swap(false) {
		w.order("stop")
	}
}

func thrownBy(thrown *backend.Value) error {
	message, _, _ := strings.Cut(thrown.Description, "\n")
	return errors.New(message)
}

func encoded(value any) []byte {
	text, _ := json.Marshal(value) //nolint:errchkjson // Numbers and strings always encode.
	return text
}

// order calls a member of the watch's global.
func (w *textWatch) order(member string, arguments ...any) backend.Reply[backend.Outcome] {
	return w.target.Backend.Evaluate(backend.Evaluation{Code: fmt.Sprintf("%s.%s(...%s)%s", w.global(), member, encoded(append([]any{}, arguments...)), backend.OwnScript)})
}

func (w *textWatch) refused(name string, why error) {
	w.options.Logger.Debug("a script stays as it is", zap.String("url", name), zap.Error(why))
	if p := w.options.Pass; p != nil && p.Refused != nil && p.Offers(sourcemaps.Resolve("", name)) {
		p.Refused(name, why)
	}
}

// question is what the watch says of one text. It implements rewrite.Held.
type question struct {
	watch *textWatch
	// ID is 0 where the thread does not wait. Without a URL, it only waits until we have had all that it has sent.
	ID                 int
	URL, Code, Refusal string
	CommonJS           bool
	// edited is the answer.
	edited string
}

// asked runs on the reader.
func (w *textWatch) asked(payload string) {
	q := &question{watch: w}
	if json.Unmarshal([]byte(payload), q) != nil {
		return
	}
	if q.Refusal != "" {
		w.refused(q.URL, errors.New(q.Refusal))
		return
	}
	w.session.Spawn(func() {
		// The thread goes on also after a panic.
		defer func() { w.order("answer", q.ID, q.edited) }()
		if q.URL != "" {
			q.consider()
		}
	})
}

// madeUpRequire matches what Deno makes of JSX in a file without imports, and of `import x = require()`.
var madeUpRequire = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:export )?const .* = require\(["']`)
})

func (q *question) consider() {
	w, path := q.watch, sourcemaps.Resolve("", q.URL)
	switch pass := w.options.Pass; {
	case !q.CommonJS && !strings.HasSuffix(filepath.Ext(path), "js") && madeUpRequire().MatchString(q.Code) && !strings.Contains(q.Code, "createRequire"):
		w.refused(q.URL, errors.New("Deno shows it to a hook as CommonJS, and runs it as an ES module. Add `export {}` to it, and use no `import x = require()`"))
	case pass == nil:
		w.target.Rewrite(q)
	case pass.Offers(path):
		ctx := w.target.Context()
		if err := q.apply(ctx, pass.Edits(ctx, rewrite.Loading{Thread: w.identity(), URL: q.URL, Goal: q.Goal(), Text: q.Code})); err != nil {
			w.refused(q.URL, err)
		}
	}
}

// apply makes the answer. Deno takes the map in the last comment of an ES module for its stacks, and none of a CommonJS one.
func (q *question) apply(ctx context.Context, edits instrument.Edits) error {
	if len(edits) == 0 {
		return nil
	}
	if err := rewrite.Check(q.Code, q.Goal(), edits, func(body string) error { return q.compile(ctx, body) }); err != nil {
		return err
	}
	if q.edited = edits.Apply(q.Code); q.CommonJS {
		return nil
	}
	plain := backend.Script{MapURL: sourcemaps.MapURLIn([]byte(q.Code)), Length: disguise.Units(q.edited)}
	q.edited += "\n//# sourceMappingURL=" + disguise.MapURL(q.sourceMap(plain.MapURL), q.Code, edits, 0)
	sum := sha256.Sum256([]byte(q.edited))
	q.watch.remapped.Store(hex.EncodeToString(sum[:]), plain)
	return nil
}

// sourceMap returns the map that Deno would apply to the text, or else one that changes nothing.
func (q *question) sourceMap(url string) *sourcemaps.Map {
	if url != "" {
		loaded, err := sourcemaps.Load(q.URL, url, func(path string) ([]byte, error) {
			if mayRead := q.watch.options.MayRead; mayRead != nil && !mayRead(path) {
				return nil, os.ErrPermission
			}
			return sourcemaps.ReadFile(path)
		})
		if err == nil {
			return loaded.Map
		}
	}
	return disguise.OwnMap(q.URL, q.Code)
}

// restore takes our map out of a script's announcement, and reports whether it had one. It runs on the reader.
func (w *textWatch) restore(script *backend.Script) bool {
	plain, known := w.remapped.Load(script.Hash)
	if known {
		script.MapURL, script.Length = plain.(backend.Script).MapURL, plain.(backend.Script).Length
	}
	return known
}

func (q *question) Goal() instrument.Goal {
	if q.CommonJS {
		return instrument.FunctionBody
	}
	return instrument.Module
}

func (q *question) Text(context.Context) (string, error) { return q.Code, nil }

func (q *question) Draft(ctx context.Context, splices []rewrite.Splice) error {
	return q.compile(ctx, rewrite.EditsOf(q.Code, splices).Apply(q.Code))
}

func (q *question) Replace(ctx context.Context, splices []rewrite.Splice) error {
	return q.apply(ctx, rewrite.EditsOf(q.Code, splices))
}

func (q *question) compile(ctx context.Context, body string) error {
	outcome, err := q.watch.order("draft", q.URL, body).Result(ctx)
	if err == nil && outcome.Exception != nil {
		err = thrownBy(&outcome.Value)
	}
	return err
}
