package chrome

import (
	"context"
	"sync"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine"
)

var _ interface {
	engine.Preinstaller
	engine.Interceptor
	engine.DocumentHost
} = (*thread)(nil)

// thread is the host's part of a page, a frame or a worker.
type thread struct {
	browser *Browser
	session *cdp.Session
	target  *engine.Target

	mu sync.Mutex
	// documents holds what each frame shows, by the frame's id.
	documents map[string]document
	// first is the answer that lists the frames from before the attach, until it has been read.
	first *cdp.Reply
}

func threadOf(t *engine.Target) *thread { return t.Host.(*thread) }

// owner returns the page or frame of a dedicated worker, and any other target itself.
func (h *thread) owner() *thread {
	t := h.target
	for t.Type == engine.TypeWorker && t.Parent != nil {
		t = t.Parent
	}
	return threadOf(t)
}

// Adopted asks for the frames before the debugger is enabled, so that Chrome has answered by the time it announces a script.
func (h *thread) Adopted(t *engine.Target) (settle func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.target = t
	h.session.Listen(h.documentChanged)
	if !t.IsWorker() {
		if h.browser.guest {
			// In a browser's own session the page tools do this, without which documents are not reported or prepared.
			h.session.Send("Page.enable", nil)
		}
		h.first = h.session.Send("Page.getFrameTree", nil)
	}
	return nil
}

// Preinstall puts the helper into every document, now and before the first script of
// each later one, or into a worker. While Chrome holds a script for us, it answers the
// calls that set breakpoints and runs no other, so the helper cannot be installed then.
func (h *thread) Preinstall() backend.Pending {
	realm := h.target.Realm
	h.target.Backend.AddBinding(realm.Binding(), 0)
	return h.runEverywhere(h.target, realm.InstallScript())
}

func (h *thread) runEverywhere(t *engine.Target, script string) backend.Pending {
	if t.IsWorker() {
		return t.Backend.Evaluate(backend.Evaluation{Code: script})
	}
	return v8.Pending(h.runInEachDocument(script))
}

func (h *thread) runInEachDocument(script string) *cdp.Reply {
	return h.session.Send("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": script, "runImmediately": true})
}

// leave lets go of a target, and leaves it as we found it. It dismisses dialogs: Chrome
// offers them only to debuggers that saw them open, so the next could not answer one.
func leave(ctx context.Context, t *engine.Target) {
	h := threadOf(t)
	dismiss := func() { h.session.Send("Page.handleJavaScriptDialog", cdp.Params{"accept": false}) }
	stop := h.session.Listen(func(event cdp.Event) {
		if event.Method == "Page.javascriptDialogOpening" {
			dismiss()
		}
	})
	defer stop()
	if t.Type == "page" {
		dismiss()
	}
	t.Withdraw(ctx)
	h.runEverywhere(t, t.Realm.UninstallScript())
	t.Realm.Uninstall(ctx)
	_ = h.session.Call(ctx, "Runtime.disable", nil, nil)
}
