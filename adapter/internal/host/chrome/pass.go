package chrome

import (
	"context"
	"fmt"
	"sync"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/disguise"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/rewrite"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/chrome/loading"
	"stepgate/adapter/internal/instrument"
)

// passing is a pass that is in force in a browser.
type passing struct {
	*rewrite.Pass

	mu      sync.Mutex
	stopped bool
	// undo takes the pass out of each target that has it.
	undo map[*engine.Target]func()
	// threads counts the documents and workers that have sent something.
	threads int
}

// Apply puts a pass in force for the scripts that load from now on, in the session's pages and
// in later ones. It replaces any other. The global stays in the documents that have it, since their code needs it,
// and is not defined anew there: so each pass needs a name of its own. After stop, nothing more is received.
func (b *Browser) Apply(ctx context.Context, pass *rewrite.Pass) (stop func()) {
	p := newPassing(pass)
	if earlier := b.passing.Swap(p); earlier != nil {
		earlier.stop()
	}
	var calls []backend.Pending
	for _, t := range b.Session.Targets() {
		calls = append(calls, p.enter(t)...)
	}
	// A page that is busy or behind a dialog takes the calls in their order, when it can.
	ctx, cancel := context.WithTimeout(ctx, scripts.Patience)
	defer cancel()
	_ = backend.WaitAll(ctx, calls...)
	return func() {
		b.passing.CompareAndSwap(p, nil)
		p.stop()
	}
}

func newPassing(pass *rewrite.Pass) *passing {
	return &passing{Pass: pass, undo: map[*engine.Target]func(){}}
}

func (p *passing) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	for _, undo := range p.undo {
		undo()
	}
	clear(p.undo)
}

// installRuntime takes the binding out of the page's sight.
const installRuntime = `((send) => {
	delete this.%[1]s;
	if (send && !(%[2]q in this)) Object.defineProperty(this, %[2]q, { configurable: true, value: (%[3]s
	)(undefined, send) });
})(this.%[1]s)` + backend.OwnScript

// enter does not wait. It may run on the reader.
func (p *passing) enter(t *engine.Target) []backend.Pending {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped || p.undo[t] != nil || t.Type == typeServiceWorker {
		return nil
	}
	context.AfterFunc(t.Context(), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.undo, t)
	})
	h, name := threadOf(t), p.Global+"Send"
	stopListening := t.Backend.Listen(p.receiver(t, name))
	t.Backend.AddBinding(name, 0)
	leave := func() {
		stopListening()
		t.Backend.RemoveBinding(name)
	}
	install := disguise.Runtime + ";" + fmt.Sprintf(installRuntime, name, p.Global, p.Runtime)
	if t.IsWorker() {
		p.undo[t] = leave
		return []backend.Pending{t.Backend.Evaluate(backend.Evaluation{Code: install})}
	}
	installed := h.runInEachDocument(install)
	inForce, stopWatching := h.watchScripts(loading.Editor{Inline: true, Uncached: true, Wants: func() bool { return true }, Edit: p.edit, Refused: p.refused})
	p.undo[t] = func() {
		stopWatching()
		leave()
		t.Session.Spawn(func() {
			var script struct{ Identifier string }
			if installed.Wait(t.Context(), &script) == nil {
				h.session.Send("Page.removeScriptToEvaluateOnNewDocument", cdp.Params{"identifier": script.Identifier})
			}
		})
	}
	return []backend.Pending{inForce}
}

// receiver returns a listener that gives each of a target's documents a thread's number, since each has a runtime of its own.
func (p *passing) receiver(t *engine.Target, binding string) func(backend.Event) {
	side, numbers := rewrite.Page, map[int]int{}
	if t.IsWorker() {
		side = rewrite.Worker
	}
	return func(event backend.Event) {
		switch event := event.(type) {
		case *backend.ContextsCleared:
			// Another process counts its contexts anew.
			clear(numbers)
		case *backend.BindingCalled:
			if event.Name != binding {
				return
			}
			if numbers[event.Context] == 0 {
				p.mu.Lock()
				p.threads++
				numbers[event.Context] = p.threads
				p.mu.Unlock()
			}
			p.Received(rewrite.Thread{ID: numbers[event.Context], Side: side}, event.Payload)
		}
	}
}

func (p *passing) edit(ctx context.Context, script *loading.Script) instrument.Edits {
	if !p.Offers(script.URL) {
		return nil
	}
	edits := p.Edits(ctx, rewrite.Loading{
		Thread: rewrite.Thread{Side: rewrite.Page}, URL: script.URL, Goal: script.Goal(), Text: script.Text, MapURL: script.MapURL, Start: script.Start,
	})
	if len(edits) == 0 {
		return nil
	}
	// The page itself compiles nothing while its next document is held.
	if _, err := js.Parse(parse.NewInputString(edits.Apply(script.Text)), js.Options{}); err != nil {
		p.refused(script.URL, err)
		return nil
	}
	return edits
}

func (p *passing) refused(url string, why error) {
	if p.Refused != nil && p.Offers(url) {
		p.Refused(url, why)
	}
}
