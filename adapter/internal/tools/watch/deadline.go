package watch

import (
	"context"
	"time"
)

const (
	// longestBusyTrace is how long a command that keeps working may run without timeout_ms. Some clients give up at 60 s.
	longestBusyTrace = 45 * time.Second
	// A command is working if it has used busyTime of a processor, or written something, within busyWindow.
	busyWindow, busyTime = 2 * time.Second, 50 * time.Millisecond
)

// progress is a reading of how far a command has come.
type progress struct {
	processor time.Duration
	outputs   int64
}

// since reports whether the command worked between two readings. A process that ends takes its time with it.
func (p progress) since(earlier progress) bool {
	return p.outputs != earlier.outputs || (p.processor-earlier.processor).Abs() >= busyTime
}

// whileWorking returns once least has passed and a window has shown no progress, or ctx has ended.
func whileWorking(ctx context.Context, least, window time.Duration, read func() progress) {
	wait := func(span time.Duration) bool {
		select {
		case <-time.After(span):
			return true
		case <-ctx.Done():
			return false
		}
	}
	if !wait(least - window) {
		return
	}
	for earlier := read(); wait(window); {
		now := read()
		if !now.since(earlier) {
			return
		}
		earlier = now
	}
}

// deadline returns a context that ends when a trace's time is up, and the longest that this can take.
// asked is 0 where the client has named no time.
func (st *stage) deadline(ctx context.Context, asked time.Duration) (_ context.Context, _ context.CancelFunc, longest time.Duration) {
	if asked > 0 || st.program == nil {
		if st.allowed = asked; asked == 0 {
			st.allowed = defaultTraceTimeout
		}
		ctx, cancel := context.WithTimeout(ctx, st.allowed)
		return ctx, cancel, st.allowed
	}
	began, watched := time.Now(), make(chan struct{})
	ctx, cancel := context.WithTimeout(ctx, longestBusyTrace)
	go func() {
		defer close(watched)
		defer cancel()
		whileWorking(ctx, defaultTraceTimeout, busyWindow, func() progress {
			return progress{st.program.ProcessorTime(ctx), st.program.Outputs()}
		})
		st.allowed = time.Since(began).Truncate(time.Second)
	}()
	return ctx, func() { cancel(); <-watched }, longestBusyTrace
}
