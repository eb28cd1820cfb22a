package engine_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
)

// fakeThread is a runtime without JavaScript. It runs a script's lines from top to bottom, in one
// frame, and can stop at the start of each. Every condition holds, and every value is the line's number.
// A call that it does not expect panics.
type fakeThread struct {
	backend.Backend
	done chan struct{}
	// started is closed by Run, and goOn takes what ends a halt.
	started chan struct{}
	goOn    chan backend.StepKind

	mu          sync.Mutex
	listener    func(backend.Event)
	binding     string
	texts       map[string]string
	breakpoints map[backend.BreakpointID]fakeBreakpoint
	holds       bool
	throws      backend.Throws
	// refuses makes every SetBreakpoint fail.
	refuses bool
}

type fakeBreakpoint struct {
	backend.Location
	condition string
}

func newFakeThread() *fakeThread {
	return &fakeThread{
		done: make(chan struct{}), started: make(chan struct{}), goOn: make(chan backend.StepKind, 1),
		texts: map[string]string{}, breakpoints: map[backend.BreakpointID]fakeBreakpoint{},
	}
}

func locked[T any](f *fakeThread, read func() T) T {
	f.mu.Lock()
	defer f.mu.Unlock()
	return read()
}

func (f *fakeThread) change(write func()) backend.Pending {
	f.mu.Lock()
	defer f.mu.Unlock()
	write()
	return answer[any]{}
}

func (f *fakeThread) emit(event backend.Event) {
	locked(f, func() func(backend.Event) { return f.listener })(event)
}

var reportsPart = regexp.MustCompile(`\.r\((\d+)[,)]`)

// run loads a script and runs it, on the caller's goroutine, which stands for the connection's reader too.
func (f *fakeThread) run(url, text string) {
	<-f.started
	lines := strings.Split(text, "\n")
	id := locked(f, func() string {
		id := fmt.Sprint("script", len(f.texts))
		f.texts[id] = text
		return id
	})
	f.emit(&backend.Script{ID: id, URL: url, Context: 1, Length: len(text), End: backend.Position{Line: len(lines)}})
	stepping := false
	halt := func(at backend.Location, halt backend.Halt) {
		halt.Frames = []backend.Frame{{ID: "frame", Context: 1, Location: at, Definition: backend.Location{ScriptID: id}}}
		f.emit(&halt)
		select {
		case kind := <-f.goOn:
			stepping = kind != 0
			f.emit(&backend.Resumed{})
		case <-f.done:
		}
	}
	if locked(f, func() bool { return f.holds }) {
		halt(backend.Location{ScriptID: id}, backend.Halt{Reasons: backend.Held})
	}
	for line, code := range lines {
		here := backend.Location{ScriptID: id, At: backend.Position{Line: line}}
		switch hit := f.pass(here); {
		case code == "":
		case len(hit) > 0:
			halt(here, backend.Halt{Reasons: backend.Other, Breakpoints: hit})
		case stepping:
			halt(here, backend.Halt{Reasons: backend.Stepped})
		}
		if strings.HasPrefix(code, "throw") && locked(f, func() backend.Throws { return f.throws }) == backend.AllThrows {
			halt(here, backend.Halt{Reasons: backend.Threw, Throw: &backend.Throw{Value: &backend.Value{Type: "object", Subtype: "error", Description: code}}})
		}
	}
}

// pass evaluates the conditions at a place, and returns the breakpoints that stop there.
func (f *fakeThread) pass(here backend.Location) (hit []backend.BreakpointID) {
	for id, b := range locked(f, func() map[backend.BreakpointID]fakeBreakpoint { return maps.Clone(f.breakpoints) }) {
		if b.Location != here {
			continue
		}
		for _, part := range reportsPart.FindAllStringSubmatch(b.condition, -1) {
			payload := fmt.Sprintf(`[%s,0,true,"",["number","%d",%[2]d]]`, part[1], here.At.Line+1)
			f.emit(&backend.BindingCalled{Name: locked(f, func() string { return f.binding }), Payload: payload})
		}
		if b.condition == "" || strings.Contains(b.condition, "=true;") {
			hit = append(hit, id)
		}
	}
	return hit
}

func (f *fakeThread) conditions() (conditions []string) {
	for _, b := range locked(f, func() []fakeBreakpoint { return slices.Collect(maps.Values(f.breakpoints)) }) {
		conditions = append(conditions, b.condition)
	}
	return conditions
}

func (f *fakeThread) Listen(handle func(backend.Event)) func() {
	f.change(func() { f.listener = handle })
	return func() {}
}

func (f *fakeThread) Enable() backend.Pending           { return answer[any]{} }
func (f *fakeThread) EnableDebugger() backend.Pending   { return answer[any]{} }
func (f *fakeThread) Run()                              { close(f.started) }
func (f *fakeThread) Done() <-chan struct{}             { return f.done }
func (f *fakeThread) SkipScripts([]string)              {}
func (f *fakeThread) SetAsyncDepth(int) backend.Pending { return answer[any]{} }
func (f *fakeThread) Resume() backend.Pending           { return f.Step(0, nil) }

func (f *fakeThread) Step(kind backend.StepKind, _ []backend.Range) backend.Pending {
	f.goOn <- kind
	return answer[any]{}
}

func (f *fakeThread) HaltOnThrows(which backend.Throws) backend.Pending {
	return f.change(func() { f.throws = which })
}

func (f *fakeThread) HoldScripts() backend.Reply[backend.BreakpointID] {
	f.change(func() { f.holds = true })
	return answer[backend.BreakpointID]{value: "hold"}
}

func (f *fakeThread) SetBreakpoint(at backend.Location, condition string) backend.Reply[backend.BreakpointID] {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := backend.BreakpointID(fmt.Sprint(at))
	if _, taken := f.breakpoints[id]; taken || f.refuses {
		return answer[backend.BreakpointID]{err: &backend.Refusal{Method: "set", Message: "not here"}}
	}
	f.breakpoints[id] = fakeBreakpoint{at, condition}
	return answer[backend.BreakpointID]{value: id}
}

func (f *fakeThread) RemoveBreakpoint(id backend.BreakpointID) backend.Pending {
	return f.change(func() {
		delete(f.breakpoints, id)
		f.holds = f.holds && id != "hold"
	})
}

func (f *fakeThread) ScriptText(_ context.Context, id string) (string, error) {
	return locked(f, func() string { return f.texts[id] }), nil
}

func (f *fakeThread) Stops(ctx context.Context, query backend.StopQuery) (stops []backend.Stop, _ error) {
	text, _ := f.ScriptText(ctx, query.From.ScriptID)
	for line, code := range strings.Split(text, "\n") {
		at := backend.Position{Line: line}
		if code != "" && query.From.At.Compare(at) <= 0 && (query.To == nil || at.Compare(*query.To) < 0) {
			stops = append(stops, backend.Stop{At: at})
		}
	}
	return stops, nil
}

func (f *fakeThread) AddBinding(name string, _ int) backend.Pending {
	return f.change(func() { f.binding = name })
}

// Evaluate is only asked to install the helper.
func (f *fakeThread) Evaluate(backend.Evaluation) backend.Reply[backend.Outcome] {
	return answer[backend.Outcome]{}
}

func (f *fakeThread) Adopted(*engine.Target) func() { return nil }

func (f *fakeThread) Fetch(context.Context, string) ([]byte, error) {
	return nil, errors.New("there are no maps")
}

// answer is a call that has been answered.
type answer[T any] struct {
	value T
	err   error
}

func (a answer[T]) Done() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}

func (a answer[T]) Wait(context.Context) error        { return a.err }
func (a answer[T]) Result(context.Context) (T, error) { return a.value, a.err }
