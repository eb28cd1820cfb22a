package session

import (
	"slices"
	"sync"
	"testing"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/policy"
)

func logged(seq int64) engine.Logged {
	return engine.Logged{Entry: journal.Entry[engine.Console]{Seq: seq}}
}

func unstarted(t *testing.T) (*Session, *Client) {
	c := NewRegistry(t.Context(), Options{}).NewClient(policy.Full(), nil)
	s, err := c.Calls("test").NewSession("")
	if err != nil {
		t.Fatal(err)
	}
	return s, c
}

func TestAnEventDuringTheCatchUpComesAfterIt(t *testing.T) {
	s, c := unstarted(t)
	s.observe(logged(1))
	var seen []int64
	s.Subscribe(c, func(event Event) {
		s.AllPaused() // This would hang if the session were locked.
		seen = append(seen, event.(engine.Logged).Seq)
	}, func(now State) {
		s.observe(logged(2))
		seen = append(seen, now.Logged)
	})
	s.observe(logged(3))
	s.Unsubscribe(c)
	s.observe(logged(4))
	if want := []int64{1, 2, 3}; !slices.Equal(seen, want) {
		t.Errorf("got %v, want %v", seen, want)
	}
}

func TestStatesAndEventsLeaveNothingOutAndRepeatNothing(t *testing.T) {
	s, c := unstarted(t)
	done := make(chan struct{})
	var publishing sync.WaitGroup
	publishing.Go(func() {
		defer close(done)
		for seq := range int64(50_000) {
			s.observe(logged(seq + 1))
		}
	})
	defer publishing.Wait()
	for running := true; running && !t.Failed(); {
		select {
		case <-done:
			running = false
		default:
		}
		// The race detector also checks that no two of these calls overlap.
		var last int64
		check := func(now State) {
			if now.Logged != last {
				t.Errorf("the state is at %d, and the events at %d", now.Logged, last)
			}
		}
		s.Subscribe(c, func(event Event) {
			last++
			check(State{Logged: event.(engine.Logged).Seq})
		}, func(now State) { last = now.Logged })
		s.BetweenEvents(c, check)
		check(s.Unsubscribe(c))
	}
}
