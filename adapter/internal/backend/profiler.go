package backend

import (
	"context"
	"encoding/json"
	"time"
)

// Profiler measures a thread. Its results are in the formats that Chrome DevTools
// opens, since users save them. A backend converts them if its runtime has others.
type Profiler interface {
	StartCPUProfile(interval time.Duration) Pending
	StopCPUProfile(context.Context) (json.RawMessage, error)
	// StartCoverage counts calls and blocks, in the code that is compiled from then on.
	StartCoverage() Pending
	TakeCoverage(context.Context) (json.RawMessage, error)
	// StopProfiler ends both, from whatever state.
	StopProfiler() Pending

	// HeapUsage returns the bytes that the thread's objects take.
	HeapUsage(context.Context) (int64, error)
	// ListenToHeap calls the listener, on the reader, until stop is called.
	ListenToHeap(HeapListener) (stop func())
	// StartAllocationSamples takes the stack of about one allocation in every so many bytes.
	StartAllocationSamples(intervalBytes int) Pending
	// StopAllocationSamples returns those that are still alive.
	StopAllocationSamples(context.Context) (json.RawMessage, error)
	// NumberObjects gives an id to every object that is there now. Later ones get higher ids.
	NumberObjects()
	// HasNumber reports whether the object that code gives has such an id.
	HasNumber(ctx context.Context, code string) (bool, error)
	// TakeSnapshot works also in a thread that is held or exiting. It is answered after the last chunk.
	TakeSnapshot() Pending
	// StopHeapProfiler ends all of this, from whatever state.
	StopHeapProfiler() Pending
}

// HeapListener takes what a heap's profiler reports.
type HeapListener struct {
	// WantsChunks is asked before each piece of a snapshot is decoded for Chunk.
	WantsChunks func() bool
	Chunk       func(text string)
	// Numbered is given the highest id so far, or 0 when the ids no longer hold.
	Numbered func(lastID uint64)
}
