package watch

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestACommandRunsOnWhileItWorks(t *testing.T) {
	for name, c := range map[string]struct {
		at   func(elapsed time.Duration) progress
		want time.Duration
	}{
		"idle":             {func(d time.Duration) progress { return progress{processor: time.Second + d/1000} }, 10 * time.Second},
		"busy for a while": {func(d time.Duration) progress { return progress{processor: min(d, 21*time.Second)} }, 24 * time.Second},
		"printing":         {func(d time.Duration) progress { return progress{outputs: int64(min(d.Seconds(), 12))} }, 14 * time.Second},
		"never done":       {func(d time.Duration) progress { return progress{processor: d} }, 45 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), longestBusyTrace)
			defer cancel()
			began := time.Now()
			whileWorking(ctx, defaultTraceTimeout, busyWindow, func() progress { return c.at(time.Since(began)) })
			if got := time.Since(began); got != c.want {
				t.Errorf("%s: it ran for %v, want %v", name, got, c.want)
			}
		})
	}
}
