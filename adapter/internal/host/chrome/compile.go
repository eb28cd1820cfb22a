package chrome

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/intercept"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/host/chrome/loading"
	"stepgate/adapter/internal/instrument"
)

const typeServiceWorker = "service_worker"

var errRedirected = errors.New("it was redirected")

// InterceptScripts implements engine.Interceptor. A worker's scripts come by way of its page, and a service worker's not at all.
func (h *thread) InterceptScripts(prelude []string) (calls []backend.Pending) {
	t, logger := h.target, h.browser.logger
	// The program that drives a guest may hold and change its requests itself.
	if t.Type == typeServiceWorker || h.browser.guest {
		return nil
	}
	for _, script := range prelude {
		calls = append(calls, h.runEverywhere(t, script))
	}
	if t.IsWorker() {
		return calls
	}
	intercept.Add(h.session, intercept.Rule{Stage: intercept.BeforeSending, Patterns: []intercept.Pattern{{Type: "Document"}}, Handle: h.beforeLeaving})
	refused := func(url string, why error) {
		logger.Debug("a script gets breakpoints, since it was not rewritten", zap.String("url", url), zap.Error(why))
	}
	inForce, _ := h.watchScripts(loading.Editor{
		Wants: t.Session.Compiles, Refused: refused,
		Edit: func(ctx context.Context, script *loading.Script) instrument.Edits {
			if script.Redirected {
				refused(script.URL, errRedirected)
				return nil
			}
			edits, err := t.CompileInto(ctx, rewrite.Arriving{
				URL: script.URL, MapURL: script.MapURL, Document: script.Frame(), Text: script.Text, Goal: script.Goal, Compile: script.Compile,
			})
			if err != nil {
				refused(script.URL, err)
			} else if len(edits) > 0 {
				logger.Debug("points are compiled into a script", zap.String("url", script.URL))
			}
			return edits
		},
	})
	return append(calls, inForce)
}

// beforeLeaving holds a request for a document until the hits of the last one are in. Chrome drops what that sends once it is replaced.
func (h *thread) beforeLeaving(held *intercept.Request) {
	if held.ResourceType != "Document" {
		held.Next()
		return
	}
	h.target.Session.Spawn(func() {
		defer held.Next()
		h.target.AwaitRecords(held.FrameID == h.target.RuntimeID)
	})
}
