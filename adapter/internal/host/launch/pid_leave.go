package launch

import (
	"context"
	"errors"
	"net"
	"time"
)

const (
	// lateOpeningLimit is how long after our signal an inspector that opens is taken
	// for ours, on a system that does not show whether the signal is still pending.
	lateOpeningLimit = 10 * time.Minute
	// slowestWatch is the longest time between two looks at a process that has yet to open its inspector.
	slowestWatch = time.Second
	// passerbyWait lets a connection go that only asks the inspector for its list.
	passerbyWait = 30 * time.Millisecond
)

// AwaitOpened calls connect if a process has an inspector that a stepgate opened.
// It waits for one that was asked for and may still open. It fails when ctx ends.
func AwaitOpened(ctx context.Context, pid int, connect func(Endpoint)) error {
	settled := func() bool {
		l, err := lockLedger(ctx, pid)
		if err != nil {
			return false // ctx has ended, and so does the polling.
		}
		defer l.unlock()
		return l.connectIfOpened(context.WithoutCancel(ctx), connect)
	}
	if !pollSlowing(ctx, slowestWatch, settled) {
		return ctx.Err()
	}
	return nil
}

// connectIfOpened returns false if it is too early to tell.
func (l *ledger) connectIfOpened(ctx context.Context, connect func(Endpoint)) bool {
	if l.Asked.IsZero() {
		return true
	}
	// This is read first, since the signal stops being pending just before the inspector opens.
	over := !l.awaited() || !isAlive(l.pid) || l.signalIsSpent()
	var search inspectorSearch
	endpoint, open := search.among(ctx, l.pid, l.newSockets)
	if search.failure != nil && isAlive(l.pid) {
		return false
	}
	if open && l.recognize(endpoint) {
		connect(endpoint)
	} else if over {
		l.clear()
	}
	return open || over
}

// signalIsSpent reports whether the signal can no longer open the inspector.
func (l *ledger) signalIsSpent() bool {
	if time.Since(l.Asked) < blockedWait {
		return false
	}
	pending, known := wakeUpIsPending(l.pid)
	if !known {
		return time.Since(l.Asked) > lateOpeningLimit
	}
	// A busy thread needs a moment to get from its wake-up to listening. Later wake-ups are the program's own.
	if !pending {
		time.Sleep(200 * time.Millisecond)
	}
	return !pending
}

// AwaitClosed waits until nothing listens at an endpoint. It reports false if ctx ends first.
func AwaitClosed(ctx context.Context, endpoint Endpoint) bool {
	for pause := 100 * time.Millisecond; ; pause = min(pause*3/2, slowestWatch) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
		knock, err := new(net.Dialer).DialContext(ctx, "tcp", hostPort(endpoint.Host, endpoint.Port))
		if errors.Is(err, errRefused) {
			return true
		} else if err == nil {
			_ = knock.Close()
		}
	}
}

// Standing is what a debugger that is connected to an inspector needs to know in order to leave it.
type Standing struct {
	// Opened says that a stepgate opened the inspector, and Alone that no other debugger is seen to use it.
	Opened, Alone bool
}

// Leave calls leave while no other stepgate connects to the process or leaves it. leave
// must hang up, or close the inspector. Leave reports whether the inspector was then seen to be closed.
func Leave(ctx context.Context, pid int, endpoint Endpoint, leave func(Standing) error) (closed bool, err error) {
	l, err := lockLedger(ctx, pid)
	if err != nil {
		return false, err
	}
	defer l.unlock()
	brief, cancel := context.WithTimeout(ctx, passerbyWait)
	defer cancel()
	isAlone := func() bool {
		count, known := Connections(context.WithoutCancel(ctx), pid, endpoint.Port)
		return known && count == 1
	}
	standing := Standing{Opened: l.recognize(endpoint), Alone: isAlone() || poll(brief, isAlone)}
	if err := leave(standing); err != nil || !standing.Opened || !standing.Alone {
		return false, err
	}
	ending, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	isClosed := func() bool {
		listens, _, err := portUse(context.WithoutCancel(ctx), pid, endpoint.Port)
		return !listens && err == nil
	}
	if closed = poll(ending, isClosed); closed {
		l.clear()
	}
	return closed, nil
}

// HasEnded reports whether a process has ended, or does so within a moment. Its sockets close first.
func HasEnded(pid int) bool {
	ctx, cancel := context.WithTimeout(context.Background(), blockedWait)
	defer cancel()
	return poll(ctx, func() bool { return !isAlive(pid) })
}
