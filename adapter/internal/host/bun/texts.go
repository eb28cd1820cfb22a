package bun

import (
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/jsc"
	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

// A plugin sees a file before Bun's transpiler, and Bun.Transpiler gives other code than the runtime's, and no map.
// So texts.js has the runtime transpile and compile a draft of the file, which cannot run, and the debugger is
// told its text. That is rewritten, and goes back marked as a bundle, which Bun runs as it is.

//go:embed texts.js
var textsJS string

// textWatch rewrites one process's texts.
type textWatch struct {
	*thread
	options engine.Options
	// dir is the launch's temporary folder.
	dir  string
	sent spool
	// idle is set under a pass that must leave this process as it is.
	idle bool

	mu sync.Mutex
	// latest is the last script that was announced, or that failed. In the second case it has no id, and failedText is its text.
	latest     backend.Script
	failedText string
	// compiled has, by the URL of each map that we have given a text with probes, how to announce that text.
	compiled map[string]backend.Script
}

// load is what texts.js says of a file, while it is halted.
type load struct {
	Path, Refusal string
	// CommonJS says that a draft was made to fail, which Bun reports only for CommonJS. Otherwise one was compiled as an ES module.
	CommonJS bool
	// frameID is that of the halt.
	frameID string
}

// answer is that of a load.
type answer struct {
	// Text is "" for a file that Bun is to load itself. Next asks for the other kind of draft.
	Text string `json:"text"`
	Next bool   `json:"next"`
	// Starting is jsc.Thread.Starting.
	Starting bool `json:"starting"`
}

// watchTexts decides, before a launched process is adopted, whether its texts are watched. A pass is told why not.
func (h *thread) watchTexts(ctx context.Context, l guest.Launch) {
	w := &textWatch{thread: h, options: l.Options, dir: l.Dir, compiled: map[string]backend.Script{}}
	started := settingsOf(ctx, h.about.PID)
	if why := started.obstacle(); why != "" {
		if w.refused(h.about.Main, errors.New(why)); l.Options.Pass == nil {
			return
		}
		w.idle = true
	} else if started.isolatesTests() {
		w.refused("the later test files", errors.New(onlyFirstFile))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.texts = w
}

func (h *thread) hasPass() bool { return h.texts != nil && h.texts.options.Pass != nil }

// startPass runs before the process does.
func (w *textWatch) startPass() {
	p, ctx := w.options.Pass, w.target.Context()
	if w.idle {
		return
	}
	from := w.identity()
	name := filepath.Join(w.dir, fmt.Sprintf("sent-%d-", w.target.Thread))
	w.sent.open(name, func(batch string) { p.Received(from, batch) })
	w.session.Spawn(func() { w.sent.follow(ctx) })
	w.backend.EnableDebugger()
	root := strings.TrimSuffix(filepath.ToSlash(p.Root), "/") + "/"
	outcome, err := w.start(root, p.Skip, map[string]string{"global": p.Global, "spool": name}, p.Runtime).Result(ctx)
	if err == nil && outcome.Exception != nil {
		w.refused(w.about.Main, fmt.Errorf("no script of this process can be rewritten: %s", outcome.Value.Description))
	}
}

// start adds the plugin. Without a pass, that takes only the files that its global is told of.
func (w *textWatch) start(root string, skip []string, pass map[string]string, runtime string) backend.Reply[backend.Outcome] {
	setup := encoded(map[string]any{"name": w.global(), "root": root, "skip": append([]string{}, skip...), "pass": pass, "hostFunction": jsc.HostFunction, "fault": fault})
	code := fmt.Sprintf("(function(){'use strict';%s\nwatchTexts(%s,()=>%s,%s\n)})()%s", textsJS, setup, disguise.MappedRuntime, runtime, backend.OwnScript)
	return w.backend.Evaluate(backend.Evaluation{Code: code})
}

func (w *textWatch) global() string { return w.session.Global() + "t" }

func (w *textWatch) identity() rewrite.Thread {
	return rewrite.Thread{ID: w.target.Thread, Side: rewrite.Server, PID: w.about.PID}
}

func (w *textWatch) refused(path string, why error) {
	w.options.Logger.Debug("a script stays as it is", zap.String("url", path), zap.Error(why))
	if p := w.options.Pass; p != nil && p.Refused != nil {
		p.Refused(path, why)
	}
}

// diverts is jsc.Options.Diverts. Under a pass, the debugger is on only to tell us of drafts.
func (h *thread) diverts(script *backend.Script, failedText string) bool {
	h.mu.Lock()
	w := h.texts
	h.mu.Unlock()
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if plain, known := w.compiled[script.MapURL]; known {
		script.Hash, script.MapURL = plain.Hash, plain.MapURL
		return false
	}
	isDraft := failedText != "" || script.URL == draftURL || isDraftMap(script.MapURL)
	if isDraft {
		w.latest, w.failedText = *script, failedText
	}
	return isDraft || w.options.Pass != nil
}

// draftSource matches the start of a draft's map. An ES module's URL does not show that it is one.
var draftSource = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"sources":\s*\[\s*"[^"]*\?stepgate\d+"`) })

func isDraftMap(url string) bool {
	const enough = 8 << 10
	encoded, _ := strings.CutPrefix(url, inlineMap)
	start, _ := base64.StdEncoding.DecodeString(encoded[:min(len(encoded), enough)])
	return draftSource().Match(start)
}

// unstopped passes over the program's own debugger statements, under a pass.
type unstopped struct{ *jsc.Thread }

func (u unstopped) Listen(handle func(backend.Event)) (stop func()) {
	return u.Thread.Listen(func(event backend.Event) {
		switch event.(type) {
		case *backend.Halt:
			u.Resume()
		case *backend.Resumed:
		default:
			handle(event)
		}
	})
}

// fault is added to the source of a draft that is to fail. Bun's transpiler does not look into the pattern, and drops no function.
const fault = "function __stepgateFault(){/(/.test(0)}"

var (
	trailer = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\n//# sourceMappingURL=(data:\S+)\s*(?://# sourceURL=.*\s*)?$`)
	})
	// wrapped matches a CommonJS draft, and gives the wrapper's first line and the module's code.
	wrapped = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^(\(function\([^)\n]*\) \{)(.*)function __stepgateFault\(\) \{[^}]*\}(.*)\}\);\s*$`)
	})
	errNotASCII = errors.New("Bun would misread a character in it that is not ASCII")
	errNoDraft  = errors.New("Bun did not show its text")
)

// consider returns what the process is to do about a file.
func (w *textWatch) consider(ctx context.Context, l load) answer {
	if l.Refusal != "" {
		w.refused(l.Path, errors.New(l.Refusal))
		return answer{}
	}
	w.mu.Lock()
	script, text := w.latest, w.failedText
	w.latest, w.failedText = backend.Script{}, ""
	w.mu.Unlock()
	var err error
	switch isDraft := script.URL == l.Path || strings.HasPrefix(script.URL, l.Path+"?"); {
	case l.CommonJS && (!isDraft || !strings.HasPrefix(text, "(function(")):
		return answer{Next: true}
	case l.CommonJS && w.options.Pass == nil:
		err = errors.New("it is CommonJS")
	case l.CommonJS:
	case !isDraft || script.ID == "":
		err = errNoDraft
	default:
		text, err = w.backend.ScriptText(ctx, script.ID)
	}
	if err == nil {
		text, err = w.rewritten(ctx, l, text)
	}
	if err != nil {
		w.refused(l.Path, err)
		return answer{}
	}
	return answer{Text: text}
}

// rewritten returns what Bun is to run in place of a draft, or "".
func (w *textWatch) rewritten(ctx context.Context, l load, draft string) (string, error) {
	found := trailer().FindStringSubmatchIndex(draft)
	if found == nil {
		return "", errNoDraft
	}
	text, goal, head, tail := draft[:found[0]], instrument.Module, "// @bun\n", ""
	if l.CommonJS {
		parts := wrapped().FindStringSubmatch(text)
		if parts == nil || strings.TrimSpace(parts[3]) != "" {
			return "", errNoDraft
		}
		text, goal, head, tail = strings.Repeat(" ", len(parts[1]))+parts[2], instrument.FunctionBody, "// @bun @bun-cjs\n"+parts[1]+"\n", "\n})"
	}
	own, err := w.sourceMap(l.Path, draft[found[2]:found[3]])
	if err != nil {
		return "", err
	}
	if w.options.Pass == nil {
		return w.withProbes(ctx, l, text, own)
	}
	edits := w.options.Pass.Edits(ctx, rewrite.Loading{Thread: w.identity(), URL: l.Path, Goal: goal, Text: text, MapURL: disguise.MapURL(own(scripts.FileURL(l.Path)), text, nil, 0)})
	if len(edits) == 0 {
		return "", nil
	}
	if err := rewrite.Check(text, goal, edits, func(body string) error { return w.compile(ctx, l.frameID, body, "") }); err != nil {
		return "", err
	}
	edited := edits.Apply(text)
	if !isASCII(edited) {
		return "", errNotASCII
	}
	return head + edited + tail + "\n//# sourceMappingURL=" + disguise.MapURL(own(l.Path), text, edits, strings.Count(head, "\n")) + "\n", nil
}

// compile makes a function that is never called, on the same lines as its body. A name has it announced. The process must be halted.
func (w *textWatch) compile(ctx context.Context, frameID, body, name string) error {
	code := "void async function(){" + body + "\n}"
	if name != "" {
		code += "\n//# sourceURL=" + name
	}
	outcome, err := w.backend.Evaluate(backend.Evaluation{Code: "(0,eval)(" + string(encoded(code)) + ")", FrameID: frameID}).Result(ctx)
	if err == nil && outcome.Exception != nil {
		err = errors.New(outcome.Value.Description)
	}
	return err
}

func encoded(value any) []byte {
	text, _ := json.Marshal(value) //nolint:errchkjson // Plain data always encodes.
	return text
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf })
}

// sourceMap reads a draft's map, whose source has the draft's name and what was added to it. The result gives it under another name.
func (w *textWatch) sourceMap(path, url string) (func(name string) *sourcemaps.Map, error) {
	loaded, err := sourcemaps.Load(path, url, func(string) ([]byte, error) { return nil, os.ErrNotExist })
	if err != nil {
		return nil, err
	}
	content, _ := loaded.Content(0)
	content, _, _ = strings.Cut(content, "\n;/*stepgate*/")
	var mappings []sourcemaps.Mapping
	for m := range loaded.Mappings(sourcemaps.Position{}, sourcemaps.Position{Line: pastAnyText}) {
		if m.Source == 0 {
			mappings = append(mappings, m)
		}
	}
	return func(name string) *sourcemaps.Map { return sourcemaps.New(name, content, mappings) }, nil
}

const pastAnyText = 1 << 30
