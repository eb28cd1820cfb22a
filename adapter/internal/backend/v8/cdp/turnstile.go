package cdp

import (
	"sync"
	"time"
)

// Node forgets a message that arrives while it is serving another. If that other
// one then halts, Node spins for ever and hears nothing more, not even the call to
// resume. So while a thread runs, nothing follows a call that may halt it until that
// call has halted or answered. Such calls are brief: the Node host runs users' code outside any call.

// mayHalt picks out the calls that run a script with breaks on. V8 has no way to turn
// them off for a function call, which another debugger's hold or step can then halt.
func mayHalt(method string, params Params) bool {
	return method == "Runtime.callFunctionOn" || method == "Runtime.evaluate" && params["disableBreaks"] != true
}

// longestHold ends the wait for a thread that is blocked, and will then take all the calls at once.
const longestHold = time.Second

// turnstile keeps a connection's messages in order while some are held back.
type turnstile struct {
	mu     sync.Mutex
	halted bool
	// ahead is the call that the held ones wait for, or nil.
	ahead *Reply
	timer *time.Timer
	held  []queued
}

type queued struct {
	message []byte
	reply   *Reply
	mayHalt bool
}

func (t *turnstile) post(c *Conn, call queued) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = append(t.held, call)
	t.letThrough(c, true)
}

// heard notes an event or a reply. It runs on the reader.
func (t *turnstile) heard(c *Conn, event string, reply *Reply) {
	if reply == nil && event != "Debugger.paused" && event != "Debugger.resumed" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if reply == nil {
		t.halted = event == "Debugger.paused"
	}
	if t.ahead != nil && (t.halted || reply == t.ahead) {
		t.ahead = nil
		t.timer.Stop()
		t.letThrough(c, true)
	}
}

// letThrough writes the held messages, with careful only up to one that may halt. It needs mu.
func (t *turnstile) letThrough(c *Conn, careful bool) {
	for t.ahead == nil && len(t.held) > 0 {
		call := t.held[0]
		t.held[0], t.held = queued{}, t.held[1:]
		c.write(call.message)
		if careful && call.mayHalt && !t.halted {
			t.ahead = call.reply
			t.timer = time.AfterFunc(longestHold, func() { t.giveUp(c, call.reply) })
		}
	}
}

func (t *turnstile) giveUp(c *Conn, on *Reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ahead == on {
		t.ahead = nil
		t.letThrough(c, false)
	}
}
