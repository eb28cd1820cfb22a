// Package jsc is the backend for JavaScriptCore, which speaks WebKit's inspector protocol.
//
// That protocol says less than the engine asks: it has no bindings, no hold before a script
// and no step across an await, and it does not predict whether a throw is caught. The
// package makes up for those, mostly from an outline of the script's text.
package jsc

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	fastjson "github.com/segmentio/encoding/json"
	"go.uber.org/zap"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/protocol"
)

// MainContext is the only execution context of a thread.
const MainContext = 1

// Options says how to connect, and what the host wants to hear of.
type Options struct {
	Logger *zap.Logger
	// Header goes with the handshake.
	Header http.Header
	// Internal has the URL prefixes of the runtime's own scripts.
	Internal []string
	// Runtime words the refusals of what JavaScriptCore cannot do.
	Runtime ability.Runtime
	// Other is given the events of the runtime's own domains, on the reader. What it returns is passed on, unless nil.
	Other func(method string, data json.RawMessage) backend.Event
	// Called is given a halt in a function named HostFunction, in a goroutine. The thread goes on when it returns.
	Called func(frameID string)
	// Diverts sees each script first, on the reader, and reports whether the host keeps it from everything else.
	// It may change the announcement. For a text that did not compile, it is given that too, and no id.
	Diverts func(script *backend.Script, failedText string) bool
}

// HostFunction names the function whose debugger statement leads to Options.Called.
const HostFunction = "stepgateHost"

// Thread implements backend.Backend.
type Thread struct {
	conn    *conn
	options Options
	// lastConsole and rejections belong to the reader.
	lastConsole *backend.ConsoleCall
	rejections  []string
	// halted is set from a halt's announcement until the call that leaves it is queued.
	halted atomic.Bool

	// mu guards the rest. Calls are queued while it is held, so that they go out in the order of its changes.
	mu        sync.Mutex
	listeners []*func(backend.Event)
	bindings  map[string]bool
	// ids is keyed by the hashes that scripts were announced with.
	ids map[string]string
	// scripts is keyed by id, and newest by URL.
	scripts, newest map[string]*script
	sites           sites
	holds           holds
	// exports has the stops that pastExport has moved, by where to.
	exports map[backend.Location]backend.Location
	// halt is nil while the thread runs, and halts counts them.
	halt  *halt
	halts int
	step  step
	// skipped has the patterns of the URLs that steps pass over.
	skipped map[string]bool
	// profiled takes the samples of the CPU profile under way.
	profiled chan json.RawMessage
}

var _ backend.Backend = (*Thread)(nil)

// Dial connects to an inspector's ws:// URL. ctx bounds the handshake only.
func Dial(ctx context.Context, url string, options Options) (*Thread, error) {
	c, err := dial(ctx, url, options.Header)
	if err != nil {
		return nil, err
	}
	t := &Thread{conn: c, options: options, bindings: map[string]bool{}, ids: map[string]string{}, scripts: map[string]*script{}, newest: map[string]*script{}, sites: newSites(), exports: map[backend.Location]backend.Location{}, skipped: map[string]bool{}}
	go c.read(t.apply)
	return t, nil
}

func (t *Thread) lacks(a ability.Ability) error {
	return protocol.Errorf(protocol.CodeUnsupportedTarget, "%s", t.options.Runtime.Explain(a))
}

// Close hangs up. The runtime then drops our breakpoints, and leaves a halt.
func (t *Thread) Close() { t.conn.close() }

// EnableDomain starts the events of one of the runtime's own domains.
func (t *Thread) EnableDomain(name string) { t.conn.send(name+".enable", nil) }

// Done implements backend.Backend.
func (t *Thread) Done() <-chan struct{} { return t.conn.done }

// Quiet implements backend.Backend.
func (t *Thread) Quiet() bool { return t.conn.quiet() }

// ForgoErrorStacks has nothing to do: this runtime takes no stack of an error for a debugger.
func (t *Thread) ForgoErrorStacks() {}

// Enable implements backend.Backend.
func (t *Thread) Enable() backend.Pending {
	t.EnableDomain("Inspector")
	t.EnableDomain("Runtime")
	return t.conn.send("Console.enable", nil)
}

// EnableDebugger implements backend.Debugger.
func (t *Thread) EnableDebugger() backend.Pending {
	t.EnableDomain("Debugger")
	t.conn.send("Debugger.setBreakpointsActive", params{"active": true})
	return t.conn.send("Debugger.setPauseOnDebuggerStatements", params{"enabled": true})
}

// DisableDebugger implements backend.Debugger.
func (t *Thread) DisableDebugger() backend.Pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endStep()
	t.holds, t.sites = holds{released: t.holds.released}, newSites()
	return t.conn.send("Debugger.disable", nil)
}

// Listen implements backend.Backend.
func (t *Thread) Listen(handle func(backend.Event)) (stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.listeners = append(slices.Clip(t.listeners), &handle)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.listeners = slices.DeleteFunc(slices.Clone(t.listeners), func(other *func(backend.Event)) bool { return other == &handle })
	}
}

// emit runs on the reader.
func (t *Thread) emit(event backend.Event) {
	t.mu.Lock()
	listeners := t.listeners
	t.mu.Unlock()
	for _, handle := range listeners {
		(*handle)(event)
	}
}

// apply runs on the reader.
func (t *Thread) apply(method string, data json.RawMessage) {
	// An event comes from outside, and one that we misread must not end every session.
	defer func() {
		if cause := recover(); cause != nil {
			t.options.Logger.Error("panic at an event", zap.String("method", method), zap.Any("cause", cause), zap.Stack("stack"))
			t.Close()
		}
	}()
	var err error
	switch method {
	case "Debugger.scriptParsed":
		err = decodeFor(data, t.scriptParsed)
	case "Debugger.scriptFailedToParse":
		err = decodeFor(data, func(e *struct{ URL, ScriptSource string }) {
			t.options.Diverts(&backend.Script{URL: e.URL}, e.ScriptSource)
		})
	case "Debugger.paused":
		err = decodeFor(data, t.paused)
	case "Debugger.resumed":
		t.resumed()
	case "Console.messageAdded":
		err = decodeFor(data, t.messageAdded)
	case "Console.messageRepeatCountUpdated":
		// The runtime sends this in place of a message that is like the last.
		if t.lastConsole != nil {
			again := *t.lastConsole
			again.Time = time.Now()
			t.emit(&again)
		}
	case "ScriptProfiler.trackingComplete":
		t.trackingComplete(data)
	default:
		if event := t.options.Other(method, data); event != nil {
			t.emit(event)
		}
	}
	if err != nil {
		t.options.Logger.Warn("undecodable event", zap.String("method", method), zap.Error(err))
	}
}

func decodeFor[Event any](data json.RawMessage, take func(*Event)) error {
	var event Event
	err := fastjson.Unmarshal(data, &event)
	if err == nil {
		take(&event)
	}
	return err
}
