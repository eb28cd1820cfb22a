package node

import (
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
)

// defaultStackSize is the number of frames that V8 captures for a debugger unless told otherwise.
const defaultStackSize = 200

// crashesOnStacks is true in V8 14.6, which Node 26 has. Under --inspect-brk
// there is no process object yet, and a function that came with that version tells.
const crashesOnStacks = `globalThis.process?.versions?.v8?.startsWith("14.6.") ?? !!globalThis.Iterator?.concat`

// guardStacks must directly follow Runtime.enable, which makes V8 capture stacks
// for us. While it does, Node 26 crashes on every new Error if the program has
// set Error.stackTraceLimit to Infinity, as mocha does. So the capture is turned
// off at once, and settle turns it on again where that is safe. Elsewhere,
// console calls come without a stack, and no stack continues across an await.
func (h *thread) guardStacks() (settle func()) {
	h.target.Backend.ForgoErrorStacks()
	reply := h.cdp.Send("Runtime.evaluate", cdp.Params{
		"expression": crashesOnStacks + backend.OwnScript, "returnByValue": true, "silent": true, "disableBreaks": true,
	})
	return func() {
		var crashes bool
		if resultOf(h.target.Context(), reply, &crashes) != nil || !crashes {
			h.cdp.Send("Runtime.setMaxCallStackSizeToCapture", cdp.Params{"size": defaultStackSize})
		}
		h.stackless.Store(crashes)
	}
}

// LacksAsyncStacks reports whether guardStacks has left them off.
func (h *thread) LacksAsyncStacks() bool { return h.stackless.Load() }
