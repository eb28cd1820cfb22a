package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"go.uber.org/zap"

	"stepgate/adapter/internal/backend"
	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/engine/runcontrol"
	"stepgate/adapter/internal/engine/scripts"
)

// V8's instrumentation breakpoint never fires for CommonJS modules or vm.compileFunction.
// Where texts are not watched (see texts.go), and for the pause at a program's entry, those
// are held by hooks: breakpoints in Node's own loaders, between compiling a module and
// running it. The script is then known, so it is bound like any other. node.js finds these
// places, and passes over the modules that cannot hold a breakpoint, since a halt costs
// thirty times its check.

// hookPlace is a line in one of Node's loaders.
type hookPlace struct {
	URL  string
	Line int
	// Arguments names the variables that hold a module's text and file name there.
	Arguments string
	// Function is an expression for the public function that leads there, if there is one.
	Function string
}

// hook is a breakpoint that is in force.
type hook struct {
	hookPlace
	set backend.Reply[backend.BreakpointID]
	// early is set for one at the start of Function, from where the halt is taken to the place by steps.
	early bool
}

// moduleHooks is one thread's. Only HoldModules changes it.
type moduleHooks struct {
	filtering bool
	set       atomic.Pointer[[]hook]
}

func (h *thread) moduleFilter() string { return h.Session.Global() + "m" }

func (m *moduleHooks) inForce() []hook {
	if set := m.set.Load(); set != nil {
		return *set
	}
	return nil
}

// HoldModules is too early while Node has not started up far enough to be hooked, as under --inspect-brk.
func (h *thread) HoldModules(ctx context.Context, words []string, first bool) (calls []backend.Pending, tooEarly bool) {
	if len(words) == 0 {
		return h.releaseModules(ctx), false
	}
	h.hooks.filtering = true
	calls = append(calls, v8.Pending(nodeJS.call(h.cdp, "installFilter", cdp.Params{"name": h.moduleFilter(), "words": words, "holdsFirst": first})))
	if len(h.hooks.inForce()) > 0 {
		return calls, false
	}
	places := h.hookPlaces(ctx)
	var set []hook
	for _, place := range places {
		set = append(set, h.setHook(ctx, place))
		calls = append(calls, set[len(set)-1].set)
	}
	h.hooks.set.Store(&set)
	return calls, places == nil
}

func (h *thread) releaseModules(ctx context.Context) (calls []backend.Pending) {
	for _, old := range h.hooks.inForce() {
		if id, err := old.set.Result(ctx); err == nil {
			calls = append(calls, h.target.Backend.RemoveBreakpoint(id))
		}
	}
	h.hooks.set.Store(nil)
	if h.hooks.filtering {
		h.hooks.filtering = false
		nodeJS.call(h.cdp, "removeFilter", h.moduleFilter())
	}
	return calls
}

func (h *thread) setHook(ctx context.Context, place hookPlace) hook {
	condition := fmt.Sprintf("!globalThis.%s||%[1]s(%s)", h.moduleFilter(), place.Arguments)
	// Node 20 has its loaders from a snapshot, in no context, and V8 sets no breakpoint by line in those.
	contextless := func(script *scripts.Script) bool { return script.URL == place.URL && script.Context == 0 }
	if place.Function != "" && slices.ContainsFunc(h.target.Scripts.Internals(), contextless) {
		return hook{place, h.breakOnCall(ctx, backend.Evaluation{Code: place.Function, ConsoleAPI: true}, condition), true}
	}
	return hook{place, v8.SetBreakpoint(h.cdp, "Debugger.setBreakpointByUrl", cdp.Params{"url": place.URL, "lineNumber": place.Line}, condition), false}
}

// breakOnCall sets a breakpoint at the start of the function that some code gives.
func (h *thread) breakOnCall(ctx context.Context, function backend.Evaluation, condition string) backend.Reply[backend.BreakpointID] {
	function.Code += backend.OwnScript
	found, _ := h.target.Backend.Evaluate(function).Result(ctx) // Without it, the next call fails too.
	return h.target.Backend.BreakOnCall(found.Value.ObjectID, condition)
}

// BreakInModule relies on both of Node's CommonJS loaders having the module's function under one name.
func (h *thread) BreakInModule(ctx context.Context, frameID string) backend.Reply[backend.BreakpointID] {
	return h.breakOnCall(ctx, backend.Evaluation{Code: "compiledWrapper", FrameID: frameID, Group: "backtrace"}, "")
}

// hookPlaces also waits until the thread has announced its loaders.
func (h *thread) hookPlaces(ctx context.Context) (places []hookPlace) {
	err := resultOf(ctx, nodeJS.call(h.cdp, "findHooks"), &places)
	if err != nil {
		// The permission model keeps the program from reading Node's sources, but not a debugger.
		err = resultOf(ctx, nodeJS.call(h.cdp, "findHooks", h.loaderSources(ctx)), &places)
	}
	if (err != nil || places != nil) && len(places) == 0 && ctx.Err() == nil {
		h.logger.Warn("this Node's CommonJS loader was not recognised, so breakpoints on lines that run at load may be missed", zap.Error(err))
		return []hookPlace{}
	}
	return places
}

// loaderSources returns the text of each of Node's loaders that has been announced, by its module's name.
func (h *thread) loaderSources(ctx context.Context) map[string]string {
	sources := map[string]string{}
	for _, script := range h.target.Scripts.Internals() {
		if !strings.HasPrefix(script.URL, "node:internal/modules/") && script.URL != "node:internal/vm" {
			continue
		}
		if text, err := h.target.Backend.ScriptText(ctx, script.ID); err == nil {
			sources[strings.TrimPrefix(script.URL, "node:")] = text
		}
	}
	return sources
}

func (h *thread) HookAmong(ctx context.Context, hit []backend.BreakpointID) *runcontrol.Hook {
	for _, candidate := range h.hooks.inForce() {
		if id, err := candidate.set.Result(ctx); err == nil && slices.Contains(hit, id) {
			return &runcontrol.Hook{Early: candidate.early, URL: candidate.URL, Line: candidate.Line}
		}
	}
	return nil
}
