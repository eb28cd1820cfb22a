package jsc

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
)

type paused struct {
	CallFrames      []callFrame     `json:"callFrames"`
	Reason          string          `json:"reason"`
	Data            json.RawMessage `json:"data"`
	AsyncStackTrace *stackTrace     `json:"asyncStackTrace"`
}

type callFrame struct {
	CallFrameID  string       `json:"callFrameId"`
	FunctionName string       `json:"functionName"`
	Location     location     `json:"location"`
	ScopeChain   []scope      `json:"scopeChain"`
	This         remoteObject `json:"this"`
	// IsTailDeleted marks a call that has ended in a tail call, and is shown only for debuggers.
	IsTailDeleted bool `json:"isTailDeleted"`
}

// halt is a stop as the engine is told of it.
type halt struct {
	backend.Halt
	// places has where each of Frames is, and views the scope objects that stand for several of the runtime's.
	places []place
	views  map[string]view
	// held is set where the runtime has passed the breakpoints of this place, before the engine could set them.
	held bool
	// hit is the runtime's own account of the breakpoint that it names.
	hit hit
}

type hit struct {
	id string
	at backend.Location
}

// resumed reports whether the halt is in an async function that nothing has called, since it has gone on after an await.
func (h *halt) resumed() bool { return len(h.Frames) == 1 && h.places[0].isAsync() }

// paused runs on the reader.
func (t *Thread) paused(e *paused) {
	if len(e.CallFrames) > 0 && e.CallFrames[0].FunctionName == HostFunction {
		t.calledHost(e.CallFrames[0].CallFrameID)
		return
	}
	h := &halt{views: map[string]view{}}
	inWrapper, inExecutor := t.readFrames(h, e.CallFrames)
	h.Async = t.asyncStack(h, e.AsyncStackTrace)
	var data struct{ BreakpointID string }
	if e.Reason == "Breakpoint" {
		_ = json.Unmarshal(e.Data, &data) // Without an id it is no breakpoint of ours.
	}
	t.mu.Lock()
	starting := t.holds.starting
	if len(h.Frames) > 0 {
		h.hit = hit{data.BreakpointID, h.Frames[0].Location}
	}
	// A step that ends after an await has the reason of the halt that it left.
	if left := t.step.left; left.id != "" && left.id == h.hit.id && left != h.hit {
		e.Reason, data.BreakpointID, h.hit = "other", "", hit{}
	}
	t.mu.Unlock()
	if starting && len(h.Frames) > 0 {
		t.started(h.Frames[0].ScriptID)
	}
	echo := false
	if e.Reason == "exception" && len(h.Frames) > 0 {
		echo = t.readThrow(h, e.Data, inExecutor)
	}

	t.mu.Lock()
	sharing := t.sites.byName[data.BreakpointID]
	has := func(why purpose) bool {
		return slices.ContainsFunc(sharing, func(b *breakpoint) bool { return b.purpose == why })
	}
	h.Breakpoints, h.held = hitAmong(sharing), starting || isRung(data.BreakpointID) || has(forHold)
	if len(h.Frames) == 0 || echo || inWrapper || len(sharing) == 0 && t.step.passes(h) {
		t.passOver(h.resumed())
		t.mu.Unlock()
		return
	}
	// A step over a tail call ends in the function that is called, which has taken the caller's frame.
	if t.step.method == stepOver && !t.step.awaits && e.Reason == "other" && len(h.Frames) > t.step.depth && len(e.CallFrames) > 1 && e.CallFrames[1].IsTailDeleted {
		t.conn.send(stepOut, nil)
		t.mu.Unlock()
		return
	}
	if len(sharing) > 0 {
		h.Frames[0].Location = sharing[0].at
	}
	stepping := t.step.method != ""
	switch {
	case h.Throw != nil:
		h.Reasons, h.Reason = backend.Threw, "exception"
	case h.held && !stepping:
		h.Reasons, h.Reason = backend.Held, "instrumentation"
	case stepping && (e.Reason != "Breakpoint" && e.Reason != "DebuggerStatement" || has(forStep) && len(h.Breakpoints) == 0):
		h.Reasons, h.Reason = backend.Stepped, "step"
	default:
		h.Reasons, h.Reason = backend.Other, "other"
		if e.Reason == "Breakpoint" && len(h.Breakpoints) == 0 {
			// A hold ends the runtime's step, which the engine takes up again after a breakpoint that it does not know.
			h.Breakpoints = []backend.BreakpointID{holdID}
		}
	}
	if has(forHold) {
		t.removeAll(forHold)
	}
	t.endStep()
	t.mu.Unlock()
	t.announce(h)
}

// announce runs on the reader.
func (t *Thread) announce(h *halt) {
	t.resumed()
	t.mu.Lock()
	t.halt = h
	t.halted.Store(true)
	t.halts++
	t.mu.Unlock()
	// The engine may change what it is given.
	t.emit(new(h.Halt))
}

// resumed ends the halt, if there is one. It runs on the reader.
func (t *Thread) resumed() {
	t.mu.Lock()
	was := t.halt
	t.halt = nil
	t.halted.Store(false)
	t.mu.Unlock()
	if was != nil {
		t.emit(&backend.Resumed{})
	}
}

func (t *Thread) calledHost(frameID string) {
	t.resumed()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endStep()
	go func() {
		t.options.Called(frameID)
		t.conn.send("Debugger.resume", nil)
	}()
}

// readFrames leaves out native and built-in frames, and the wrappers of functions that suspend.
// It reports whether the halt is in such a wrapper, and whether a promise's executor is on the stack.
func (t *Thread) readFrames(h *halt, calls []callFrame) (inWrapper, inExecutor bool) {
	for i := range calls {
		call := &calls[i]
		c := t.script(call.Location.ScriptID)
		if c == nil && len(call.ScopeChain) <= 1 {
			inExecutor = inExecutor || call.FunctionName == "Promise"
			continue
		}
		frame := backend.Frame{ID: call.CallFrameID, Context: MainContext, Function: call.FunctionName, Location: call.Location.plain(), This: call.This.plain()}
		frame.Definition.ScriptID = frame.ScriptID
		here := t.placeOf(context.Background(), frame.Location)
		own := slices.IndexFunc(call.ScopeChain, func(s scope) bool { return s.Type == "closure" && s.Location != nil })
		if isTopLevel(call.FunctionName) {
			frame.Function, here.function, own = "", nil, -1
		} else if own >= 0 {
			frame.Definition = call.ScopeChain[own].Location.plain()
		}
		if own >= 0 && here.outline != nil {
			if here.settleIn(&frame) {
				if inWrapper = inWrapper || len(h.Frames) == 0; len(h.Frames) > 0 {
					continue
				}
			}
		}
		frame.At = t.pastExport(frame.Location, here)
		frame.Scopes = h.scopesOf(call.ScopeChain, own, here, c != nil && c.module)
		h.Frames, h.places = append(h.Frames, frame), append(h.places, here)
	}
	return inWrapper, inExecutor
}

func isTopLevel(functionName string) bool {
	return functionName == "module code" || functionName == "global code" || functionName == "eval code"
}

// commonJSWrapper starts the text of a CommonJS module.
const commonJSWrapper = "(function(exports, require, module,"

// settleIn finds the function of a frame by its definition, and corrects the frame's places.
// It reports whether the frame is only the wrapper that starts a function which suspends.
func (p *place) settleIn(frame *backend.Frame) (isWrapper bool) {
	defined := int32(p.lines.Offset(frame.Definition.At))
	f := p.functionAt(defined)
	if f == nil {
		return false
	}
	p.function, frame.Definition.At = f, p.lines.At(int(f.Start))
	if f == &p.Functions[0] && strings.HasPrefix(p.Text, commonJSWrapper) {
		frame.Definition.At = backend.Position{}
	}
	// The runtime lists the last stop at the closing brace, and reports it just past that.
	if p.offset == f.End && !f.Concise {
		p.offset--
		frame.At = p.lines.At(int(p.offset))
	}
	return p.atEnd() && defined == f.Start && (f.Generator || p.awaitsIn(f, f.Body, f.End))
}

func (p place) atEnd() bool {
	return p.atClosingBrace() || p.function != nil && p.offset >= p.function.End
}

func (p place) isAsync() bool { return p.function != nil && p.function.Async }
