package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/runtime"
	"go.uber.org/zap"

	"stepgate/adapter/internal/cdp"
)

// V8's instrumentation breakpoint never fires for CommonJS modules or
// vm.compileFunction. Those are held by hooks: breakpoints in Node's own
// loaders, between compiling a module and running it. The script is then known,
// so it is bound like any other. node.js finds these places, and passes over the
// modules that cannot hold a breakpoint, since a halt costs thirty times its check.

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
	set *cdp.Reply
	// early is set for one at the start of Function, from where the halt is taken to the place by steps.
	early bool
}

// moduleHooks is guarded by the binder's turn.
type moduleHooks struct {
	filtering bool
	// tooEarly is set while Node has not started up far enough to be hooked, as under --inspect-brk.
	tooEarly bool
	set      []hook
}

func (s *Session) moduleFilter() string { return s.global + "m" }

// holdModules holds each module that has one of words in its name, text or map.
// It needs the binder's turn.
func (t *Target) holdModules(words []string) (replies []*cdp.Reply) {
	hooks := &t.binder.settings.hooks
	if len(words) == 0 {
		for _, old := range hooks.set {
			replies = append(replies, t.removeBreakpointOf(old.set))
		}
		hooks.set, hooks.tooEarly = nil, false
		t.removeModuleFilter()
		return replies
	}
	hooks.filtering = true
	replies = append(replies, nodeJS.call(t.CDP, "installFilter", cdp.Params{"name": t.Session.moduleFilter(), "words": words, "holdsFirst": t.binder.settings.asyncPutOff}))
	if hooks.set == nil {
		places := t.hookPlaces()
		hooks.tooEarly = places == nil
		for _, place := range places {
			hooks.set = append(hooks.set, t.setHook(place))
			replies = append(replies, hooks.set[len(hooks.set)-1].set)
		}
	}
	return replies
}

func (t *Target) setHook(place hookPlace) hook {
	condition := func(arguments string) string {
		return fmt.Sprintf("!globalThis.%s||%[1]s(%s)%s", t.Session.moduleFilter(), arguments, cdp.OwnScript)
	}
	// Node 20 has its loaders from a snapshot, in no context, and V8 sets no breakpoint by line in those.
	if place.Function != "" && t.isContextless(place.URL) {
		var function struct{ Result runtime.RemoteObject }
		_ = t.CDP.Call(t.ctx, "Runtime.evaluate", cdp.Params{
			"expression": place.Function + cdp.OwnScript, "includeCommandLineAPI": true, "silent": true, "disableBreaks": true,
		}, &function)
		return hook{place, t.CDP.Send("Debugger.setBreakpointOnFunctionCall", cdp.Params{
			"objectId": function.Result.ObjectID, "condition": condition(place.Arguments),
		}), true}
	}
	return hook{place, t.CDP.Send("Debugger.setBreakpointByUrl", cdp.Params{"url": place.URL, "lineNumber": place.Line, "condition": condition(place.Arguments)}), false}
}

func (t *Target) isContextless(url string) bool {
	t.Session.mu.Lock()
	defer t.Session.mu.Unlock()
	for _, script := range t.scripts.byID {
		if script.URL == url {
			return script.contextID == 0
		}
	}
	return false
}

// hookPlaces also waits until the target has announced its loaders.
func (t *Target) hookPlaces() (places []hookPlace) {
	err := nodeResult(t.ctx, nodeJS.call(t.CDP, "findHooks"), &places)
	if err != nil {
		// The permission model keeps the program from reading Node's sources, but not a debugger.
		err = nodeResult(t.ctx, nodeJS.call(t.CDP, "findHooks", t.loaderSources()), &places)
	}
	if (err != nil || places != nil) && len(places) == 0 && t.ctx.Err() == nil {
		t.Session.options.Logger.Warn("this Node's CommonJS loader was not recognised, so breakpoints on lines that run at load may be missed", zap.Error(err))
		return []hookPlace{}
	}
	return places
}

// loaderSources returns the text of each of Node's loaders that has been announced, by its module's name.
func (t *Target) loaderSources() map[string]string {
	replies := map[string]*cdp.Reply{}
	t.Session.mu.Lock()
	for id, script := range t.scripts.byID {
		if strings.HasPrefix(script.URL, "node:internal/modules/") || script.URL == "node:internal/vm" {
			replies[strings.TrimPrefix(script.URL, "node:")] = t.CDP.Send("Debugger.getScriptSource", cdp.Params{"scriptId": id})
		}
	}
	t.Session.mu.Unlock()
	sources := map[string]string{}
	for name, reply := range replies {
		var result struct{ ScriptSource string }
		if reply.Wait(t.ctx, &result) == nil {
			sources[name] = result.ScriptSource
		}
	}
	return sources
}

// hookAt returns the hook that a halt is at, or nil. It needs the binder's turn.
func (t *Target) hookAt(h *halt) *hook {
	for _, candidate := range t.binder.settings.hooks.set {
		if slices.Contains(h.HitBreakpoints, t.breakpointID(candidate.set)) {
			return &candidate
		}
	}
	return nil
}

// approach is the way from an early hook to its place.
type approach struct {
	hookPlace
	// depth is that of the function that the early hook is in.
	depth int
}

// approachHook takes the next step from an early hook to its place. It returns false once the halt is there, or past it.
func (t *Target) approachHook(h *halt, way *approach) bool {
	spot := t.spot(h, 0)
	if len(h.CallFrames) < way.depth || spot.Script.URL == way.URL && spot.At.Line >= way.Line {
		return false
	}
	t.Session.mu.Lock()
	t.approach = way
	t.Session.mu.Unlock()
	if spot.Script.URL == way.URL && len(h.CallFrames) == way.depth {
		t.CDP.Send(string(StepOver), nil)
	} else {
		t.CDP.Send(string(StepOut), nil)
	}
	return true
}

// removeModuleFilter needs the binder's turn.
func (t *Target) removeModuleFilter() {
	if hooks := &t.binder.settings.hooks; hooks.filtering {
		hooks.filtering = false
		nodeJS.call(t.CDP, "removeFilter", t.Session.moduleFilter())
	}
}
