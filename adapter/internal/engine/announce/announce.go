// Package announce delivers events that were queued under a lock.
package announce

import "sync"

// Queue hands a session's events to its observer one at a time, in order, with no lock held.
// An event is added while the change that it tells of is made, and delivered afterwards.
type Queue[Event any] struct {
	observe func(Event)

	mu sync.Mutex
	// moved is signalled after each delivery.
	moved sync.Cond
	queue []Event
	// added and delivered count events.
	added, delivered int
	delivering       bool
}

// NewQueue returns an empty queue.
func NewQueue[Event any](observe func(Event)) *Queue[Event] {
	a := &Queue[Event]{observe: observe}
	a.moved.L = &a.mu
	return a
}

// Add never blocks, so the caller may hold any lock.
func (a *Queue[Event]) Add(event Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.queue = append(a.queue, event)
	a.added++
}

// Flush returns when every event that was added before has been delivered. The caller must hold no lock.
func (a *Queue[Event]) Flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for goal := a.added; a.delivered < goal; {
		if a.delivering {
			a.moved.Wait()
		} else {
			a.deliverOne()
		}
	}
}

// deliverOne needs mu, and lets go of it meanwhile.
func (a *Queue[Event]) deliverOne() {
	event := a.queue[0]
	clear(a.queue[:1])
	a.delivering = true
	a.queue = a.queue[1:]
	a.mu.Unlock()
	defer func() {
		a.mu.Lock()
		a.delivered++
		a.delivering = false
		a.moved.Broadcast()
	}()
	a.observe(event)
}
