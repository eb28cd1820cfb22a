package profile

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"stepgate/adapter/internal/cdp"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/profile/heap"
	"stepgate/adapter/internal/values"
	"stepgate/adapter/protocol"
)

const (
	// samplingBytes is the mean distance between two allocations whose stacks are taken.
	samplingBytes = 4096
	// maxLiveHeapBytes is the largest heap of a running program that gets snapshots without one being asked for. Each
	// stops the program for seconds, and needs over ten times the heap's size inside it. The heap may then grow to heap.MaxBytes.
	maxLiveHeapBytes = 128 << 20
	// snapshotOverhead is how many times the size of a heap of small objects V8 needs for its snapshot.
	snapshotOverhead = 13
	// takeSnapshot takes one at once. HeapProfiler.takeHeapSnapshot waits for an
	// idle event loop, which a program that is held or exiting never has.
	takeSnapshot = "HeapProfiler.stopTrackingHeapObjects"
)

// memory finds who allocated from samples, and who holds from a snapshot. V8
// numbers objects as it first sees them, so an earlier snapshot tells old from new.
type memory struct {
	target      *engine.Target
	oneSnapshot *sync.Mutex
	saveSamples bool
	// saveSnapshot says that the user asked for the snapshot itself.
	saveSnapshot bool

	stopListening func()
	// lastOldID is the highest id of an object from before the profile.
	lastOldID atomic.Uint64
	// chunks is set during the snapshot that is read.
	chunks atomic.Pointer[io.PipeWriter]
	// tooLarge is the size of a heap that gets no snapshot.
	tooLarge atomic.Int64
}

func newMemory(t *engine.Target, oneSnapshot *sync.Mutex, options Options) *memory {
	m := &memory{target: t, oneSnapshot: oneSnapshot, saveSamples: options.Samples, saveSnapshot: options.NewDraft != nil && !options.Samples}
	m.stopListening = t.CDP.Listen(m.apply)
	return m
}

// apply runs on the reader. Waiting there for the parser is what keeps a snapshot from piling up in our memory.
func (m *memory) apply(event cdp.Event) {
	var params struct {
		Chunk            string
		LastSeenObjectID uint64
	}
	switch chunks := m.chunks.Load(); {
	case event.Method == "HeapProfiler.addHeapSnapshotChunk" && chunks != nil:
		if json.Unmarshal(event.Params, &params) == nil {
			_, _ = io.WriteString(chunks, params.Chunk)
		}
	case event.Method == "HeapProfiler.lastSeenObjectId" && chunks == nil:
		if json.Unmarshal(event.Params, &params) == nil {
			m.lastOldID.Store(params.LastSeenObjectID)
		}
	case event.Method == "Runtime.executionContextsCleared":
		// The new page may be in another process, which numbers its objects anew.
		m.lastOldID.Store(0)
	}
}

func (m *memory) sample() *cdp.Reply {
	return m.target.CDP.Send("HeapProfiler.startSampling", cdp.Params{"samplingInterval": samplingBytes})
}

// start takes no first snapshot: all of a new target is new.
func (m *memory) start() {
	m.target.CDP.Send("HeapProfiler.enable", nil)
	m.sample()
}

func (m *memory) join(ctx context.Context) error {
	limit := int64(maxLiveHeapBytes)
	if m.saveSnapshot {
		limit = heap.MaxBytes
	}
	if err := m.checkSize(ctx, limit); err != nil {
		return err
	}
	m.target.CDP.Send("HeapProfiler.enable", nil)
	if m.tooLarge.Load() == 0 {
		// Without tracking, an object that the snapshot's own collection moves would get a second, new id.
		m.target.CDP.Send("HeapProfiler.startTrackingHeapObjects", nil)
		m.target.CDP.Send(takeSnapshot, nil)
	}
	return m.sample().Wait(ctx, nil)
}

// idsLost reports whether V8 has forgotten the first snapshot's ids, as it does
// whenever any debugger disconnects. An object as old as the realm then has none.
func (m *memory) idsLost(ctx context.Context) bool {
	var old struct{ Result struct{ ObjectID string } }
	params := values.Quietly(0, "Object.prototype"+cdp.OwnScript)
	if m.lastOldID.Load() == 0 || m.target.CDP.Call(ctx, "Runtime.evaluate", params, &old) != nil {
		return false
	}
	handle := cdp.Params{"objectId": old.Result.ObjectID}
	defer m.target.CDP.Send("Runtime.releaseObject", handle)
	var id struct{ HeapSnapshotObjectID string }
	return m.target.CDP.Call(ctx, "HeapProfiler.getHeapObjectId", handle, &id) == nil && id.HeapSnapshotObjectID == "0"
}

func (m *memory) checkSize(ctx context.Context, limit int64) error {
	var usage struct{ UsedSize float64 }
	err := m.target.CDP.Call(ctx, "Runtime.getHeapUsage", nil, &usage)
	if int64(usage.UsedSize) > limit {
		m.tooLarge.Store(int64(usage.UsedSize))
	}
	return err
}

func (m *memory) remove(ctx context.Context) {
	m.stopListening()
	m.target.CDP.Send("HeapProfiler.stopSampling", nil)
	_ = m.target.CDP.Call(ctx, "HeapProfiler.disable", nil, nil)
}

func (m *memory) read(ctx context.Context, raw io.Writer) (*findings, error) {
	var reply struct{ Profile json.RawMessage }
	// V8 collects garbage first, and forgets the samples that died.
	if err := m.target.CDP.Call(ctx, "HeapProfiler.stopSampling", nil, &reply); err != nil {
		return nil, err
	}
	var samples struct{ Head call }
	if err := json.Unmarshal(reply.Profile, &samples); err != nil {
		return nil, err
	}
	if m.saveSamples {
		_, _ = raw.Write(reply.Profile)
		raw = io.Discard
	}
	found := &findings{costs: charge(ctx, m.target, &samples.Head)}
	if err := m.findHolders(ctx, raw, found); err != nil {
		found.notes = append(found.notes, "what holds the memory is unknown: "+lossOf(err))
		found.unsaved = !m.saveSamples
		found.aliveBytes = int64(found.sum(func(function) bool { return true }))
	}
	return found, nil
}

func (m *memory) findHolders(ctx context.Context, raw io.Writer, found *findings) error {
	if err := m.checkSize(ctx, heap.MaxBytes); err != nil {
		return err
	}
	switch size := m.tooLarge.Load(); {
	case size > heap.MaxBytes:
		return fmt.Errorf("the heap has %d MB, and one over %d MB gets no snapshot. Profile a freshly started program", size>>20, heap.MaxBytes>>20)
	case size > 0:
		return fmt.Errorf("the heap has %d MB, so no snapshot was taken: it could stop the program for a minute, and take %.1f GB more inside it. "+
			"Profile a freshly started program, or give a path that ends in .heapsnapshot to take one all the same", size>>20, float64(size*snapshotOverhead)/(1<<30))
	}
	if m.idsLost(ctx) {
		m.lastOldID.Store(0)
		found.notes = append(found.notes, "another debugger's leaving made V8 forget which objects are old, so held and alive_bytes count the whole heap")
	}
	m.oneSnapshot.Lock()
	defer m.oneSnapshot.Unlock()
	// An idle server would keep the graph's memory for minutes.
	defer debug.FreeOSMemory()
	graph, err := m.snapshot(ctx, raw)
	if err != nil {
		return err
	}
	var holders []heap.Holder
	holders, found.aliveBytes = graph.Holders(func(generated string, constructor heap.Place) string {
		if spot := m.spot(constructor); spot.Script.MapURL != "" {
			name, _ := spot.Function(ctx, generated)
			if class, ok := strings.CutSuffix(name, ".constructor"); ok {
				return class
			}
		}
		return generated
	})
	for _, h := range holders {
		held := holder{Holder: protocol.Holder{Path: h.Path, Type: h.Type, Bytes: h.Bytes, Objects: h.Objects, Of: h.Of}, own: h.Global}
		if user := h.User; user != nil {
			if spot := m.spot(*user); spot.Script.URL != "" {
				name, location, declared := spot.Declaration(ctx, h.Variable)
				held.Path = name + strings.TrimPrefix(h.Path, h.Variable)
				held.File, held.own = location.Protocol().File, location.Own()
				if declared {
					held.Line = location.Protocol().Line
				}
			}
		}
		found.holders = append(found.holders, held)
	}
	return nil
}

func (m *memory) spot(at heap.Place) engine.Spot {
	return engine.Spot{Script: m.target.Script(strconv.Itoa(at.Script)), At: engine.Position{Line: at.Line, Column: at.Column}}
}

// snapshot parses a snapshot as it arrives, and copies it to raw.
func (m *memory) snapshot(ctx context.Context, raw io.Writer) (*heap.Graph, error) {
	from, to := io.Pipe()
	defer from.Close()
	lastOldID := m.lastOldID.Load()
	m.chunks.Store(to)
	taken := m.target.CDP.Send(takeSnapshot, nil)
	go func() { to.CloseWithError(taken.Wait(ctx, nil)) }()
	stream := io.TeeReader(from, io.MultiWriter(raw, new(sweeper)))
	graph, err := heap.Parse(stream, lastOldID)
	if err == nil {
		_, err = io.Copy(io.Discard, stream)
	}
	return graph, err
}

// sweepBytes is how much of a snapshot is decoded between two collections.
const sweepBytes = 8 << 20

// sweeper collects the garbage that a snapshot's chunks leave. Go would let that
// grow as large as the graph, which has no pointers and so costs a collection nothing.
type sweeper struct{ unswept int }

func (s *sweeper) Write(chunk []byte) (int, error) {
	if s.unswept += len(chunk); s.unswept >= sweepBytes {
		s.unswept = 0
		runtime.GC()
	}
	return len(chunk), nil
}
