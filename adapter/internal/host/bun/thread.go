package bun

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"sync"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/jsc"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/host/guest"
	"stepgate/adapter/internal/loopback"
	"stepgate/sourcemaps"
)

//go:embed process.js
var processJS string

// thread is the host's part of a process's main thread.
type thread struct {
	session *engine.Session
	backend *jsc.Thread
	target  *engine.Target
	about   about
	// remote says that the process runs on another machine.
	remote bool
	// texts is nil unless its texts are watched. It is set before the thread is adopted.
	texts *textWatch

	mu sync.Mutex
	// watches has a channel for each, which is closed when it is undone.
	watches  map[*engine.ExitWatch]chan struct{}
	exitCode *int
}

var _ interface {
	guest.Thread
	engine.NameHolder
	engine.ProcessHost
} = (*thread)(nil)

// about is what a process says of itself.
type about struct {
	PID  int
	Main string
}

// call runs one of the functions of process.js.
func (h *thread) call(function string, arguments ...any) backend.Reply[backend.Outcome] {
	encoded, _ := json.Marshal(append([]any{}, arguments...)) // They are plain data.
	return h.backend.Evaluate(backend.Evaluation{Code: fmt.Sprintf("(()=>{%s\nreturn %s(...%s)})()%s", processJS, function, encoded, backend.OwnScript), ByValue: true})
}

func resultOf(ctx context.Context, reply backend.Reply[backend.Outcome], result any) error {
	outcome, err := reply.Result(ctx)
	if err != nil {
		return err
	}
	if outcome.Exception != nil {
		return errors.New(outcome.Value.Description)
	}
	return json.Unmarshal(outcome.Value.Value, result)
}

// key names the global that holds our listeners.
func (h *thread) key() string { return h.session.Global() + "x" }

// introduce has the process say what it is, and halt for us as it exits.
func (h *thread) introduce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return resultOf(ctx, h.call("enter", h.key(), jsc.HostFunction), &h.about)
}

// adopt returns nil once the session is closing, and has then let the process run.
func (h *thread) adopt(name string, root bool) *engine.Target {
	title := fmt.Sprintf("%s [%d]", filepath.Base(h.about.Main), h.about.PID)
	spec := engine.TargetSpec{Backend: h.backend, Host: h, Name: name, Type: "bun", Process: true, Traits: traits(h.session.Launched)}
	if h.hasPass() {
		spec.Backend = unstopped{h.backend}
	} else if h.texts != nil {
		spec.Host = compiling{h.texts}
	}
	t := h.session.Adopt(spec, scripts.FileURL(h.about.Main), title, root)
	if t == nil {
		h.HangUp(context.Background())
	}
	return t
}

func (h *thread) Adopted(t *engine.Target) (settle func()) {
	h.target = t
	h.backend.EnableDomain("LifecycleReporter")
	if h.hasPass() {
		return h.texts.startPass
	}
	return nil
}

// releaseTimeout bounds the wait for a process to take its release, which one that is busy has long had.
const releaseTimeout = 500 * time.Millisecond

// HangUp implements guest.Thread. A process that waits for its debugger does not go on when that leaves.
func (h *thread) HangUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	_ = h.backend.Release().Wait(ctx)
	h.backend.Close()
	if h.texts != nil {
		h.texts.sent.close()
	}
}

// Fetch reads a map through the program if it is a file, and else over HTTP.
func (h *thread) Fetch(ctx context.Context, location string) ([]byte, error) {
	if !filepath.IsAbs(location) {
		if h.remote {
			return nil, errors.New("a program on another host may not name a URL for us to fetch")
		}
		return loopback.GetMap(ctx, location, sourcemaps.MaxSize)
	}
	var text string
	err := resultOf(ctx, h.call("readText", location, sourcemaps.MaxSize), &text)
	return []byte(text), err
}

func (h *thread) HoldNamed(words []string) backend.Pending {
	return h.backend.HoldNamed(words, h.about.Main)
}

func (h *thread) IsProcess(pid int) bool { return !h.remote && h.about.PID == pid }

func (h *thread) WatchExit(watch engine.ExitWatch) engine.Undo {
	undone := make(chan struct{})
	h.mu.Lock()
	h.watches[&watch] = undone
	h.mu.Unlock()
	h.call("watchSignal", h.key(), watch.Signal, 1)
	return sync.OnceValue(func() backend.Pending {
		h.mu.Lock()
		delete(h.watches, &watch)
		h.mu.Unlock()
		defer close(undone)
		return h.call("watchSignal", h.key(), watch.Signal, -1)
	})
}

// called takes a halt that our code in the process has made. Each function that makes one has the parameter "note".
func (h *thread) called(frameID string) {
	var note struct {
		exit
		Load *load
		// Answer is set if the pause at the start has come just before this halt.
		Answer *answer
	}
	ctx := h.session.Context()
	switch {
	case resultOf(ctx, h.backend.Evaluate(backend.Evaluation{Code: "note" + backend.OwnScript, FrameID: frameID, ByValue: true}), &note) != nil:
	case note.Load == nil:
		h.exiting(note.exit)
	case h.texts != nil && note.Answer == nil:
		note.Load.frameID = frameID
		given := h.texts.consider(ctx, *note.Load)
		given.Starting = h.backend.Starting()
		_ = h.backend.Evaluate(backend.Evaluation{Code: fmt.Sprintf("void(note.answer=%s)%s", encoded(given), backend.OwnScript), FrameID: frameID}).Wait(ctx)
	}
}

type exit struct {
	engine.Exit
	Signal string
}

// exiting takes the halt of a process that exits, or that a signal is about to end.
func (h *thread) exiting(exit exit) {
	h.mu.Lock()
	if exit.BySignal = exit.Signal != ""; !exit.BySignal {
		h.exitCode = &exit.Code
	}
	watches := maps.Clone(h.watches)
	h.mu.Unlock()
	maps.DeleteFunc(watches, func(watch *engine.ExitWatch, _ chan struct{}) bool {
		return exit.BySignal && watch.Signal != exit.Signal
	})
	for watch := range watches {
		watch.Exiting(exit.Exit)
	}
	for watch, undone := range watches {
		select {
		case <-undone:
		case <-time.After(watch.Hold):
		case <-h.backend.Done():
		}
	}
	h.target.Finishing()
}

// HoldStill does nothing: Bun takes no call while its event loop is stopped, so it could not be let go again.
func (h *thread) HoldStill(time.Duration) engine.Undo { return h.nothingToUndo }

// Linger is for workers, which Bun does not let us reach.
func (h *thread) Linger() engine.Undo { return h.nothingToUndo }

func (h *thread) nothingToUndo() backend.Pending { return jsc.Answered() }
