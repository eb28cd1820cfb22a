package node

import (
	"sync"

	"stepgate/adapter/internal/backend"
)

// waker is a backend whose Wake does without a halt inside a call, which can abort or hang Node (see turn.go).
// V8 passes over a range only if every debugger asks for that. So a second debugger, which
// asks for nothing, lets an ordinary interrupt work. It stays until the thread next moves on.
type waker struct {
	backend.Backend
	global string

	mu sync.Mutex
	// passesOver says that the latest step has ranges to pass over, and joined that the second debugger is on.
	passesOver, joined bool
}

func (w *waker) Wake() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.passesOver {
		w.setJoined(true)
		// That call has breaks off, and so has used up any interrupt that was still to come.
		w.Interrupt()
	}
}

func (w *waker) Step(kind backend.StepKind, over []backend.Range) backend.Pending {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.passesOver = len(over) > 0
	w.leave()
	return w.Backend.Step(kind, over)
}

func (w *waker) Resume() backend.Pending {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leave()
	return w.Backend.Resume()
}

func (w *waker) leave() {
	if w.joined {
		w.setJoined(false)
	}
}

func (w *waker) setJoined(joined bool) {
	w.joined = joined
	w.Evaluate(backend.Evaluation{Code: turnJS.code("setSecondDebugger", w.global, joined), ConsoleAPI: true})
}
