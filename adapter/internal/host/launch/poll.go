package launch

import (
	"context"
	"time"
)

// poll calls done, often at first and then less so, until it holds or ctx
// ends. It is for changes in other processes, which the system does not announce.
func poll(ctx context.Context, done func() bool) bool {
	return pollSlowing(ctx, 50*time.Millisecond, done)
}

// pollSlowing is poll with pauses that grow up to longest.
func pollSlowing(ctx context.Context, longest time.Duration, done func() bool) bool {
	for pause := 2 * time.Millisecond; !done(); pause = min(pause*3/2, longest) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
	return true
}
