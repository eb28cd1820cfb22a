package jsc

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"stepgate/adapter/internal/backend"
)

var throwStates = map[backend.Throws]string{backend.NoThrows: "none", backend.UncaughtThrows: "uncaught", backend.AllThrows: "all"}

// HaltOnThrows implements backend.Debugger.
func (t *Thread) HaltOnThrows(which backend.Throws) backend.Pending {
	return t.conn.send("Debugger.setPauseOnExceptions", params{"state": throwStates[which]})
}

// SetAsyncDepth implements backend.Debugger.
func (t *Thread) SetAsyncDepth(depth int) backend.Pending {
	return t.conn.send("Debugger.setAsyncStackTraceDepth", params{"depth": depth})
}

// readThrow gives a halt its Throw. It reports whether an await only throws again what was
// last thrown into a promise, for which the runtime halts too. It runs on the reader.
func (t *Thread) readThrow(h *halt, data json.RawMessage, inExecutor bool) (isEcho bool) {
	var thrown remoteObject
	_ = json.Unmarshal(data, &thrown) // A value that the runtime could not describe stays empty.
	h.Throw = &backend.Throw{Value: thrown.plain()}
	top, text := &h.places[0], thrown.Description+string(thrown.Value)
	if start, _ := top.statement(); top.startsWith("throw") {
		// The runtime names the end of the expression.
		top.offset, h.Frames[0].At = start, top.lines.At(int(start))
	} else if len(h.Frames) == 1 && top.awaits() && slices.Contains(t.rejections, text) {
		return true
	}
	path := slices.Clone(h.places)
	for _, call := range h.Async {
		if call.Boundary != "" && call.Boundary != awaitBoundary {
			break
		}
		path = append(path, t.placeOf(context.Background(), call.Location))
	}
	if h.Throw.Uncaught, h.Throw.Rejection = predict(path, inExecutor); h.Throw.Rejection {
		t.rejections = append(t.rejections[max(len(t.rejections)-maxRejections, 0):], text)
	}
	return false
}

// maxRejections is how many are remembered, to know them when an await throws them again.
const maxRejections = 32

// predict follows a throw outwards through the calls and awaits of path.
func predict(path []place, inExecutor bool) (uncaught, rejection bool) {
	inPromise := false
	rejection = inExecutor
	for _, p := range path {
		_, statement := p.statement()
		if (inPromise || inExecutor) && strings.Contains(statement, ".catch(") {
			return false, rejection
		}
		if inPromise && !p.awaits() {
			if !p.startsWith("return") && (p.function == nil || !p.function.Concise) {
				// Nothing here waits for the promise, so no try around this catches.
				break
			}
			continue
		}
		if p.guarded() {
			return false, rejection
		}
		inPromise = p.isAsync()
		rejection = rejection || inPromise
	}
	return true, rejection
}

// guarded reports whether the place is in a try block of its own function that has a catch.
func (p place) guarded() bool {
	return p.outline != nil && slices.ContainsFunc(p.Guarded, func(block [2]int32) bool {
		return block[0] <= p.offset && p.offset < block[1] && (p.function == nil || block[0] > p.function.Body)
	})
}
