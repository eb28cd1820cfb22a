package v8

import (
	"context"
	"encoding/json"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/backend/v8/cdp"
)

func (t *thread) StartCPUProfile(interval time.Duration) backend.Pending {
	t.send("Profiler.enable", nil)
	t.send("Profiler.setSamplingInterval", cdp.Params{"interval": interval.Microseconds()})
	return t.send("Profiler.start", nil)
}

func (t *thread) StopCPUProfile(ctx context.Context) (json.RawMessage, error) {
	return t.profileFrom(ctx, "Profiler.stop")
}

func (t *thread) profileFrom(ctx context.Context, method string) (json.RawMessage, error) {
	var result struct{ Profile json.RawMessage }
	err := t.session.Call(ctx, method, nil, &result)
	return result.Profile, err
}

func (t *thread) StartCoverage() backend.Pending {
	t.send("Profiler.enable", nil)
	return t.send("Profiler.startPreciseCoverage", cdp.Params{"callCount": true, "detailed": true})
}

func (t *thread) TakeCoverage(ctx context.Context) (whole json.RawMessage, err error) {
	err = t.session.Call(ctx, "Profiler.takePreciseCoverage", nil, &whole)
	return whole, err
}

// StopProfiler relies on V8, which ends a profile and coverage when the domain is disabled.
func (t *thread) StopProfiler() backend.Pending { return t.send("Profiler.disable", nil) }

func (t *thread) HeapUsage(ctx context.Context) (int64, error) {
	var usage struct{ UsedSize float64 }
	err := t.session.Call(ctx, "Runtime.getHeapUsage", nil, &usage)
	return int64(usage.UsedSize), err
}

func (t *thread) ListenToHeap(listener backend.HeapListener) (stop func()) {
	return t.session.Listen(func(event cdp.Event) {
		var params struct {
			Chunk            string
			LastSeenObjectID uint64
		}
		switch event.Method {
		case "HeapProfiler.addHeapSnapshotChunk":
			if listener.WantsChunks() && json.Unmarshal(event.Params, &params) == nil {
				listener.Chunk(params.Chunk)
			}
		case "HeapProfiler.lastSeenObjectId":
			if json.Unmarshal(event.Params, &params) == nil {
				listener.Numbered(params.LastSeenObjectID)
			}
		case "Runtime.executionContextsCleared":
			// The new page may be in another process, which numbers its objects anew.
			listener.Numbered(0)
		}
	})
}

func (t *thread) StartAllocationSamples(intervalBytes int) backend.Pending {
	t.send("HeapProfiler.enable", nil)
	return t.send("HeapProfiler.startSampling", cdp.Params{"samplingInterval": intervalBytes})
}

// StopAllocationSamples relies on V8, which collects garbage first, and forgets the samples that died.
func (t *thread) StopAllocationSamples(ctx context.Context) (json.RawMessage, error) {
	return t.profileFrom(ctx, "HeapProfiler.stopSampling")
}

// NumberObjects takes a snapshot, since V8 numbers objects as it first sees them.
func (t *thread) NumberObjects() {
	t.send("HeapProfiler.enable", nil)
	// Without tracking, an object that the snapshot's own collection moves would get a second, new id.
	t.send("HeapProfiler.startTrackingHeapObjects", nil)
	t.TakeSnapshot()
}

func (t *thread) HasNumber(ctx context.Context, code string) (bool, error) {
	object, err := t.Evaluate(backend.Evaluation{Code: code + backend.OwnScript}).Result(ctx)
	if err != nil {
		return false, err
	}
	handle := cdp.Params{"objectId": object.Value.ObjectID}
	defer t.send("Runtime.releaseObject", handle)
	var id struct{ HeapSnapshotObjectID string }
	err = t.session.Call(ctx, "HeapProfiler.getHeapObjectId", handle, &id)
	return id.HeapSnapshotObjectID != "0", err
}

// TakeSnapshot avoids HeapProfiler.takeHeapSnapshot, which waits for an idle event loop.
func (t *thread) TakeSnapshot() backend.Pending {
	return t.send("HeapProfiler.stopTrackingHeapObjects", nil)
}

func (t *thread) StopHeapProfiler() backend.Pending {
	t.send("HeapProfiler.stopSampling", nil)
	return t.send("HeapProfiler.disable", nil)
}
