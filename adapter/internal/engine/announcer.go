package engine

import "sync"

// announcer hands a session's events to its observer one at a time, in order, with no lock held.
// An event is added while the change that it tells of is made, and delivered afterwards.
type announcer struct {
	observe func(Event)

	mu sync.Mutex
	// moved is signalled after each delivery.
	moved sync.Cond
	queue []Event
	// added and delivered count events.
	added, delivered int
	delivering       bool
}

func newAnnouncer(observe func(Event)) *announcer {
	a := &announcer{observe: observe}
	a.moved.L = &a.mu
	return a
}

// add never blocks, so the caller may hold any lock.
func (a *announcer) add(event Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.queue = append(a.queue, event)
	a.added++
}

// flush returns when every event that was added before has been delivered. The caller must hold no lock.
func (a *announcer) flush() {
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
func (a *announcer) deliverOne() {
	event := a.queue[0]
	a.queue[0], a.delivering = nil, true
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

// unlockAndAnnounce takes the place of Session.mu.Unlock where events may have been added.
func (s *Session) unlockAndAnnounce() {
	s.mu.Unlock()
	s.events.flush()
}
