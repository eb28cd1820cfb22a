package jsc

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/jsc/inert"
)

// ignoredURL names our own scripts. The runtime never halts in a script whose name has this form.
const ignoredURL = "__InjectedScript_stepgate.js"

const ignored = "\n//# sourceURL=" + ignoredURL + "\n"

// A script that has a name is matched against every rung of a hold. So ours go without one during a halt, when
// nothing stops in them anyway, unless they may leave a function behind.
var definesFunction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`=>|\bfunction\b`) })

const ownRequire = backend.GlobalPrefix + "Require"

// Evaluate implements backend.Runtime. The runtime has no timeout, and leaves breakpoints in force outside a halt.
func (t *Thread) Evaluate(e backend.Evaluation) backend.Reply[backend.Outcome] {
	code, name := e.Code, ""
	if bare, isOwn := strings.CutSuffix(code, backend.OwnScript); isOwn {
		code, name = bare, ignored
	} else if bare, isUsers := strings.CutSuffix(code, backend.UserScript); isUsers {
		code, name = bare, backend.UserScript
	}
	switch {
	case e.NoSideEffects:
		code, name = inert.Rewrite(code, t.surroundings(e.FrameID)), ignored
	case e.REPL && e.FrameID == "" && awaitWord().MatchString(code):
		code = awaiting(code)
	}
	if e.ConsoleAPI && !e.NoSideEffects && strings.Contains(code, "require(") {
		code = "{const " + ownRequire + `=typeof require=="function"?require:process.getBuiltinModule("node:module").createRequire(process.cwd()+"/");` +
			"{const require=" + ownRequire + ";" + code + "\n}}"
	}
	if name == ignored && t.halted.Load() && !definesFunction().MatchString(code) {
		name = ""
	}
	method, arguments := "Runtime.evaluate", params{"expression": code + name, "doNotPauseOnExceptionsAndMuteConsole": !e.AsProgram, "returnByValue": e.ByValue}
	if e.Group != "" {
		arguments["objectGroup"] = e.Group
	}
	if e.FrameID != "" {
		method, arguments["callFrameId"] = "Debugger.evaluateOnCallFrame", e.FrameID
	}
	first := t.outcomeOf(method, arguments)
	if !e.Await || e.FrameID != "" {
		return first
	}
	return reply[backend.Outcome]{first.call, func(ctx context.Context) (backend.Outcome, error) {
		outcome, err := first.Result(ctx)
		if err == nil && outcome.Exception == nil && outcome.Value.Subtype == "promise" {
			return t.Await(outcome.Value.ObjectID).Result(ctx)
		}
		return outcome, err
	}}
}

// surroundings says what could run the program's code unseen in a frame, or for "" in the global scope.
func (t *Thread) surroundings(frameID string) (around inert.Surroundings) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.halt == nil {
		return around
	}
	if at := slices.IndexFunc(t.halt.Frames, func(f backend.Frame) bool { return f.ID == frameID }); at >= 0 {
		around.With = slices.ContainsFunc(t.halt.Frames[at].Scopes, func(s backend.Scope) bool { return s.Type == "with" })
		if here := t.halt.places[at]; here.outline != nil {
			around.IsField = func(name string) bool {
				return !regexp.MustCompile(`\bget\s*` + regexp.QuoteMeta(name)).MatchString(here.Text)
			}
		}
	}
	return around
}

// awaiting turns a script that awaits into the call of an async function, which returns the script's result.
func awaiting(code string) string {
	const head = "(async()=>{"
	text := head + code + "\n})()"
	o := outlineOf(text)
	if o == nil {
		return code
	}
	var results []int32
	// last finds the expressions that can give the result of a block.
	var last func(open, end int32)
	last = func(open, end int32) {
		var blocks [][2]int32
		first, past := int32(-1), open
		for _, s := range o.Statements {
			from, to := o.Tokens[s.First].Start, o.Tokens[max(s.End-1, s.First)].End()
			if from > open && from >= past && to < end && text[from] != ';' {
				first, past, blocks = from, to, nil
			} else if s.Sole && first >= 0 && from > first && to <= past && (len(blocks) == 0 || from >= blocks[len(blocks)-1][1]) {
				blocks = append(blocks, [2]int32{from, to})
			}
		}
		switch {
		case first < 0 || text[first] == '{':
		case o.WordAt(first) == "try":
			for _, block := range blocks[:min(len(blocks), 2)] {
				if !strings.HasSuffix(strings.TrimSpace(text[:block[0]]), "finally") {
					last(block[0], block[1])
				}
			}
		case !slices.Contains(statementWords, o.WordAt(first)):
			results = append(results, first)
		}
	}
	last(int32(len(head)-1), int32(len(text)-len(")()")))
	for _, at := range slices.Backward(results) {
		text = text[:at] + "return " + text[at:]
	}
	return text
}

var statementWords = strings.Fields("let const var function class if for while do switch throw with debugger return")

// CallOn implements backend.Runtime. The result always joins the object's own group.
func (t *Thread) CallOn(objectID, function, _ string, arguments ...*backend.Value) backend.Reply[backend.Outcome] {
	v, isView := t.viewOf(objectID)
	if !isView {
		// Of a view whose halt is over, the runtime says that it is gone.
		return t.callAmong([]string{strings.TrimPrefix(objectID, viewPrefix)}, "return("+function+"\n).apply(parts[0],values)", arguments...)
	}
	return t.callAmong(v.objects, "return("+function+"\n).apply("+v.copying()+",values)", arguments...)
}

// callAmong runs statements that see the objects as the array parts, and the arguments as values.
func (t *Thread) callAmong(objects []string, statements string, arguments ...*backend.Value) backend.Reply[backend.Outcome] {
	sent := []params{}
	name := func(argument params) string {
		sent = append(sent, argument)
		return fmt.Sprintf("arguments[%d]", len(sent)-1)
	}
	parts, values := []string{"this"}, []string{}
	for _, id := range objects[1:] {
		parts = append(parts, name(params{"objectId": id}))
	}
	for _, value := range arguments {
		switch {
		case value.ObjectID != "":
			values = append(values, name(params{"objectId": value.ObjectID}))
		case value.UnserializableValue != "":
			values = append(values, value.UnserializableValue)
		case value.Subtype == "null" || string(value.Value) == "null":
			values = append(values, "null")
		case len(value.Value) > 0:
			values = append(values, name(params{"value": value.Value}))
		default:
			values = append(values, "void 0")
		}
	}
	function := fmt.Sprintf("function(){'use strict';const parts=[%s],values=[%s];%s}", strings.Join(parts, ","), strings.Join(values, ","), statements)
	if !t.halted.Load() {
		function += ignored
	}
	return t.outcomeOf("Runtime.callFunctionOn", params{
		"objectId": objects[0], "functionDeclaration": function, "arguments": sent, "doNotPauseOnExceptionsAndMuteConsole": true,
	})
}

// Await implements backend.Runtime.
func (t *Thread) Await(promiseID string) backend.Reply[backend.Outcome] {
	return t.outcomeOf("Runtime.awaitPromise", params{"promiseObjectId": promiseID})
}

func (t *Thread) outcomeOf(method string, arguments params) reply[backend.Outcome] {
	sent := t.conn.send(method, arguments)
	return reply[backend.Outcome]{sent, func(ctx context.Context) (backend.Outcome, error) {
		var answer struct {
			Result    remoteObject
			WasThrown bool
		}
		err := sent.decode(ctx, &answer)
		outcome := backend.Outcome{Value: *answer.Result.plain()}
		if answer.WasThrown {
			outcome.Exception = &backend.Exception{Text: "Uncaught", Value: answer.Result.plain()}
		}
		return outcome, err
	}}
}

// slotNames has V8's names for the runtime's internal properties.
var slotNames = map[string]string{
	"status": "[[PromiseState]]", "result": "[[PromiseResult]]", "target": "[[Target]]", "handler": "[[Handler]]",
	"targetFunction": "[[TargetFunction]]", "boundThis": "[[BoundThis]]", "boundArgs": "[[BoundArgs]]",
}

// Members implements backend.Runtime.
func (t *Thread) Members(ctx context.Context, objectID string, namedOnly bool) (members backend.Members, err error) {
	type member struct {
		Name                            string
		Value, Get, Set                 *remoteObject
		Writable, Enumerable, IsPrivate bool
	}
	var all struct{ Properties, InternalProperties []member }
	err = t.conn.send("Runtime.getProperties", params{"objectId": objectID, "ownProperties": true}).decode(ctx, &all)
	plain := func(m member) backend.Member {
		return backend.Member{Name: m.Name, Value: m.Value.plain(), Get: m.Get.plain(), Set: m.Set.plain(), Writable: m.Writable, Enumerable: m.Enumerable}
	}
	for _, m := range all.Properties {
		switch {
		case m.IsPrivate:
			members.Private = append(members.Private, plain(m))
		case m.Name == "__proto__":
			m.Name = "[[Prototype]]"
			members.Slots = append(members.Slots, plain(m))
		case !namedOnly || m.Name == "" || strings.Trim(m.Name, "0123456789") != "":
			members.Properties = append(members.Properties, plain(m))
		}
	}
	for _, m := range all.InternalProperties {
		if name, known := slotNames[m.Name]; known {
			m.Name = name
		} else {
			m.Name = "[[" + m.Name + "]]"
		}
		members.Slots = append(members.Slots, plain(m))
	}
	return members, err
}

// Instances is refused.
func (t *Thread) Instances(context.Context, string, string) (*backend.Value, error) {
	return nil, t.lacks(ability.SearchHeap)
}

// LexicalNames finds none: the runtime does not list them, and only evaluated code declares any.
func (t *Thread) LexicalNames(context.Context, int) ([]string, error) { return nil, nil }

// ReleaseGroup implements backend.Runtime.
func (t *Thread) ReleaseGroup(group string) {
	t.conn.send("Runtime.releaseObjectGroup", params{"objectGroup": group})
}

// ContextOf implements backend.Runtime.
func (t *Thread) ContextOf(objectID string) int {
	if objectID == "" {
		return 0
	}
	return MainContext
}

// bindingSource defines a binding. The runtime announces every text that it compiles, also from within a
// condition and in order with its halts, so the payload travels as the name of an empty script's map.
// A console call would be printed, and the program may have replaced it.
const bindingSource = `((name,compile,encode)=>void Object.defineProperty(globalThis,name,{configurable:true,writable:true,` +
	`value:payload=>void compile("//# sourceMappingURL="+name+":"+encode(payload).replaceAll("'","%%27"))}))(%s,eval,encodeURIComponent)`

// AddBinding implements backend.Runtime, for a name that starts with backend.GlobalPrefix.
func (t *Thread) AddBinding(name string, _ int) backend.Pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bindings[name] = true
	return t.Evaluate(backend.Evaluation{Code: fmt.Sprintf(bindingSource, literal(name)) + backend.OwnScript})
}

// RemoveBinding implements backend.Runtime.
func (t *Thread) RemoveBinding(name string) backend.Pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.bindings, name)
	return settled(nil)
}

// bindingCalled runs on the reader.
func (t *Thread) bindingCalled(message string) {
	name, encoded, _ := strings.Cut(message, ":")
	t.mu.Lock()
	ours := t.bindings[name]
	t.mu.Unlock()
	if payload, err := url.PathUnescape(encoded); ours && err == nil {
		t.emit(&backend.BindingCalled{Name: name, Payload: payload, Context: MainContext})
	}
}

// literal writes text, or a list of texts, as JavaScript.
func literal[T string | []string](value T) string {
	encoded, _ := json.Marshal(value) //nolint:errchkjson // Strings always encode.
	return string(encoded)
}
