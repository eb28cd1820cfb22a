// Package approvals holds calls until the owner allows or rejects them. Nothing
// here is saved: a call does not outlive the gateway, and no answer means no.
package approvals

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"stepgate/adapter/protocol"
	"stepgate/mcpserver/gateway/internal/owner"
)

// Queue is safe for concurrent use.
type Queue struct {
	// Timeout is how long a call waits.
	Timeout time.Duration
	// Changed is called when a call joins or leaves the queue.
	Changed func()

	mu      sync.Mutex
	waiting []*call
}

type call struct {
	owner.Approval
	allowed chan bool
}

// Ask returns nil once the owner allows the call, and otherwise a protocol.CodeDenied error.
func (q *Queue) Ask(ctx context.Context, approval owner.Approval) error {
	approval.Expires = time.Now().Add(q.Timeout)
	c := &call{approval, make(chan bool, 1)}
	q.mu.Lock()
	q.waiting = append(q.waiting, c)
	q.mu.Unlock()
	q.Changed()

	ctx, cancel := context.WithTimeout(ctx, q.Timeout)
	defer cancel()
	var allowed bool
	select {
	case allowed = <-c.allowed:
	case <-ctx.Done():
		if q.take(c.ID) != nil {
			return protocol.Errorf(protocol.CodeDenied,
				"%s needs the owner's approval, and none came in time, so nothing ran. Ask the user to watch the gateway's dashboard, then call again", c.Request)
		}
		// The owner answered in the same moment, and was told that it counted.
		allowed = <-c.allowed
	}
	if !allowed {
		return protocol.Errorf(protocol.CodeDenied, "the gateway's owner rejected this %s call, so nothing ran. Ask the user how to go on", c.Request)
	}
	return nil
}

// Answer decides the waiting call with that id.
func (q *Queue) Answer(id string, allow bool) (owner.Approval, error) {
	c := q.take(id)
	if c == nil {
		return owner.Approval{}, owner.Refusal{
			InTerminal: fmt.Sprintf("no call with the id %q is waiting: it was answered, withdrawn or timed out. `stepgate approvals` lists the others", id),
			OnPage:     "That call is no longer waiting: it was answered, withdrawn or timed out.",
		}
	}
	c.allowed <- allow
	return c.Approval, nil
}

// RejectAll rejects the waiting calls of one client.
func (q *Queue) RejectAll(client string) {
	for _, approval := range q.List() {
		if approval.Client == client {
			_, _ = q.Answer(approval.ID, false) // it may just have left by itself
		}
	}
}

// List returns the waiting calls, oldest first.
func (q *Queue) List() []owner.Approval {
	q.mu.Lock()
	defer q.mu.Unlock()
	list := []owner.Approval{}
	for _, c := range q.waiting {
		list = append(list, c.Approval)
	}
	return list
}

func (q *Queue) take(id string) *call {
	defer q.Changed()
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.IndexFunc(q.waiting, func(c *call) bool { return c.ID == id })
	if i < 0 {
		return nil
	}
	c := q.waiting[i]
	q.waiting = slices.Delete(q.waiting, i, i+1)
	return c
}
