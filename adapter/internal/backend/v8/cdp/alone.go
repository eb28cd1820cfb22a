package cdp

import (
	"sync"
	"time"
)

// Alone holds the parameters of an evaluation that may halt a Node program.
//
// Node forgets a message that arrives while it is serving another. If that other
// one then halts, Node spins for ever and hears nothing more, not even the call to
// resume. So later calls are held back until the evaluation has halted or answered.
type Alone Params

// longestAlone bounds that wait, since an evaluation does not tell when it has begun to await a promise.
const longestAlone = 100 * time.Millisecond

// turnstile keeps a connection's messages in order while some are held back.
type turnstile struct {
	mu sync.Mutex
	// holders counts the evaluations that later messages wait for.
	holders int
	held    [][]byte
}

// post writes a message, or holds it back. With alone, it holds back the next ones until that call is safe.
func (s *Session) post(message []byte, reply *Reply, alone bool) {
	gate := &s.conn.turnstile
	gate.mu.Lock()
	defer gate.mu.Unlock()
	held := gate.holders > 0
	if alone {
		gate.holders++
		halted := make(chan struct{})
		once := sync.OnceFunc(func() { close(halted) })
		stop := s.Listen(func(event Event) {
			if event.Method == "Debugger.paused" {
				once()
			}
		})
		go func() {
			defer stop()
			select {
			case <-halted:
			case <-reply.done:
			case <-time.After(longestAlone):
			}
			s.conn.release()
		}()
	}
	if held {
		gate.held = append(gate.held, message)
	} else {
		s.conn.write(message)
	}
}

func (c *Conn) release() {
	gate := &c.turnstile
	gate.mu.Lock()
	defer gate.mu.Unlock()
	if gate.holders--; gate.holders > 0 {
		return
	}
	for _, message := range gate.held {
		c.write(message)
	}
	gate.held = nil
}

// Quiet reports whether every call has been answered. A call that can wait should, for the reason given at Alone.
func (c *Conn) Quiet() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.pending) == 0
}
