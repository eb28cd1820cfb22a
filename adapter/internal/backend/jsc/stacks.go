package jsc

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"sync"

	"stepgate/adapter/internal/backend"
)

const awaitBoundary = "await"

// stackTrace is a recorded stack, whose lines and columns start at 1.
type stackTrace struct {
	CallFrames []struct {
		location
		FunctionName string `json:"functionName"`
		URL          string `json:"url"`
	} `json:"callFrames"`
	// TopCallFrameIsBoundary is set for the stack that started a timer or the like. Any other queued a microtask.
	TopCallFrameIsBoundary bool        `json:"topCallFrameIsBoundary"`
	Parent                 *stackTrace `json:"parentStackTrace"`
}

// frames leaves out the parents. The receiver may be nil.
func (s *stackTrace) frames() (frames []backend.StackFrame) {
	for _, call := range cmp.Or(s, &stackTrace{}).CallFrames {
		if call.Line < 1 || call.URL == "" || call.URL == "[native code]" {
			continue
		}
		frame := backend.StackFrame{URL: call.URL, Location: location{call.ScriptID, call.Line - 1, max(call.Column-1, 0)}.plain()}
		if !isTopLevel(call.FunctionName) {
			frame.Function = call.FunctionName
		}
		frames = append(frames, frame)
	}
	return frames
}

// asyncStack returns the calls that wait for a halt's outermost one, and then those that led to them. It runs on the reader.
func (t *Thread) asyncStack(h *halt, recorded *stackTrace) (stack []backend.StackFrame) {
	inAsync := len(h.places) > 0 && h.places[len(h.places)-1].isAsync()
	if inAsync {
		stack = t.awaiters(h.Frames[len(h.Frames)-1].ID)
	}
	for part := recorded; part != nil; part = part.Parent {
		frames := part.frames()
		switch {
		case len(frames) == 0:
			continue
		case part.TopCallFrameIsBoundary:
			frames[0].Boundary = cmp.Or(part.CallFrames[0].FunctionName, "async")
		case inAsync && len(stack) == 0 && t.isAwaitingModule(frames[len(frames)-1]):
			// An error's stack leaves out a module's top level.
			frames = frames[len(frames)-1:]
			frames[0].Boundary = awaitBoundary
		case inAsync:
			continue
		default:
			frames[0].Boundary = "microtask"
		}
		stack = append(stack, frames...)
	}
	return stack
}

func (t *Thread) isAwaitingModule(frame backend.StackFrame) bool {
	here := t.placeOf(context.Background(), frame.Location)
	return here.function == nil && here.awaits()
}

// stackText gives an error's stack, which alone tells who awaits. The program's own formatter is kept out of it.
const stackText = `((E)=>{const{prepareStackTrace:p,stackTraceLimit:l}=E;E.prepareStackTrace=void 0;E.stackTraceLimit=100;` +
	`try{return new E().stack}finally{E.prepareStackTrace=p;E.stackTraceLimit=l}})(globalThis.Error)`

var awaiterLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s+at async (?:([^(\n]*) \()?(.+):(\d+):(\d+)\)?$`)
})

// awaiters reads them from a text that has original places, where a script has a map.
func (t *Thread) awaiters(frameID string) (stack []backend.StackFrame) {
	var answer struct{ Result struct{ Value string } }
	// Without an answer, the stack only ends early.
	_ = t.conn.ask(context.Background(), "Debugger.evaluateOnCallFrame",
		params{"callFrameId": frameID, "expression": stackText + ignored, "doNotPauseOnExceptionsAndMuteConsole": true}, &answer)
	for _, match := range awaiterLine().FindAllStringSubmatch(answer.Result.Value, -1) {
		t.mu.Lock()
		c := t.newest[match[2]]
		t.mu.Unlock()
		if c == nil {
			break
		}
		line, _ := strconv.Atoi(match[3])
		column, _ := strconv.Atoi(match[4])
		at := backend.Position{Line: line - 1, Column: column - 1}
		if m := c.sourceMap(); m != nil {
			spans := m.Spans(0, at.Line)
			if len(spans) == 0 {
				break
			}
			best := spans[0]
			for _, span := range spans {
				if span.Column <= at.Column && span.Column > best.Column {
					best = span
				}
			}
			at = best.Start
		}
		frame := backend.StackFrame{URL: c.url, Location: backend.Location{ScriptID: c.id, At: at}, Boundary: awaitBoundary}
		if match[1] != "<anonymous>" {
			frame.Function = match[1]
		}
		stack = append(stack, frame)
	}
	return stack
}
