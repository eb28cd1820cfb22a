package bun

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/jsc"
	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/instrument"
	"stepgate/sourcemaps"
)

// compiling is the host of a process that may have probes compiled in. Bun
// cannot promise a halt before a script, so as in a page, their code is put in ahead.
type compiling struct{ *textWatch }

var _ interface {
	engine.Preinstaller
	engine.Interceptor
} = compiling{}

// draftURL names the copy of a text in which its probes are planned.
const draftURL = "stepgate-draft"

// Preinstall implements engine.Preinstaller.
func (c compiling) Preinstall() backend.Pending {
	c.target.Realm.StartInstall(jsc.MainContext)
	return jsc.Answered()
}

// InterceptScripts implements engine.Interceptor.
func (c compiling) InterceptScripts(prelude []string) []backend.Pending {
	calls := []backend.Pending{c.backend.Evaluate(backend.Evaluation{Code: disguise.MappedRuntime + backend.OwnScript})}
	for _, script := range prelude {
		calls = append(calls, c.backend.Evaluate(backend.Evaluation{Code: script}))
	}
	return append(calls, c.start("", []string{"/node_modules/"}, nil, "undefined"))
}

// HoldNamed also tells the plugin which files are wanted.
func (c compiling) HoldNamed(words []string) backend.Pending {
	c.backend.Evaluate(backend.Evaluation{Code: fmt.Sprintf("globalThis.%s?.(%s)%s", c.global(), encoded(append([]string{}, words...)), backend.OwnScript)})
	return c.thread.HoldNamed(words)
}

// withProbes is rewritten for the points of a session. own gives the text's map.
func (w *textWatch) withProbes(ctx context.Context, l load, transpiled string, own func(name string) *sourcemaps.Map) (string, error) {
	// Edits never add a line, so the one for Bun's mark is there from the start.
	text := "\n" + transpiled
	plain := backend.Script{MapURL: disguise.MapURL(own(scripts.FileURL(l.Path)), transpiled, nil, 1)}
	edits, err := w.target.CompileInto(ctx, rewrite.Arriving{
		URL: l.Path, MapURL: plain.MapURL, Text: text, Goal: func() instrument.Goal { return instrument.Module },
		Compile: func(ctx context.Context, body string, keep bool) (string, error) {
			if !keep {
				return "", w.compile(ctx, l.frameID, body, "")
			}
			err := w.compile(ctx, l.frameID, body, draftURL)
			w.mu.Lock()
			defer w.mu.Unlock()
			if err == nil && w.latest.URL != draftURL {
				err = errNoDraft
			}
			return w.latest.ID, err
		},
	})
	if err != nil || len(edits) == 0 {
		return "", err
	}
	edited := edits.Apply(text)
	if !isASCII(edited) {
		return "", errNotASCII
	}
	loaded, err := sourcemaps.Load(l.Path, disguise.MapURL(own(l.Path), transpiled, nil, 1), nil)
	if err != nil {
		return "", err
	}
	sum, url := sha256.Sum256([]byte(edited)), disguise.MapURL(loaded.Map, text, edits, 0)
	plain.Hash = hex.EncodeToString(sum[:])
	w.mu.Lock()
	defer w.mu.Unlock()
	w.compiled[url] = plain
	w.options.Logger.Debug("points are compiled into a script", zap.String("url", l.Path))
	// All that the first line has is the disguise's announcement, which is not needed here.
	return "// @bun" + edited[strings.IndexByte(edited, '\n'):] + "\n//# sourceMappingURL=" + url + "\n", nil
}
