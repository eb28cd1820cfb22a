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

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/profile/heap"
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
	m.stopListening = t.Backend.ListenToHeap(backend.HeapListener{
		WantsChunks: func() bool { return m.chunks.Load() != nil },
		// Waiting on the reader for the parser is what keeps a snapshot from piling up in our memory.
		Chunk: func(text string) { _, _ = io.WriteString(m.chunks.Load(), text) },
		Numbered: func(lastID uint64) {
			if lastID == 0 || m.chunks.Load() == nil {
				m.lastOldID.Store(lastID)
			}
		},
	})
	return m
}

func (m *memory) sample() backend.Pending {
	return m.target.Backend.StartAllocationSamples(samplingBytes)
}

// start takes no first snapshot: all of a new target is new.
func (m *memory) start() {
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
	if m.tooLarge.Load() == 0 {
		m.target.Backend.NumberObjects()
	}
	return m.sample().Wait(ctx)
}

// idsLost reports whether V8 has forgotten the first snapshot's ids, as it does
// whenever any debugger disconnects. An object as old as the realm then has none.
func (m *memory) idsLost(ctx context.Context) bool {
	if m.lastOldID.Load() == 0 {
		return false
	}
	numbered, err := m.target.Backend.HasNumber(ctx, "Object.prototype")
	return err == nil && !numbered
}

func (m *memory) checkSize(ctx context.Context, limit int64) error {
	used, err := m.target.Backend.HeapUsage(ctx)
	if used > limit {
		m.tooLarge.Store(used)
	}
	return err
}

func (m *memory) remove(ctx context.Context) {
	m.stopListening()
	_ = m.target.Backend.StopHeapProfiler().Wait(ctx)
}

func (m *memory) read(ctx context.Context, raw io.Writer) (*findings, error) {
	profile, err := m.target.Backend.StopAllocationSamples(ctx)
	if err != nil {
		return nil, err
	}
	var samples struct{ Head call }
	if err := json.Unmarshal(profile, &samples); err != nil {
		return nil, err
	}
	if m.saveSamples {
		_, _ = raw.Write(profile)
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

func (m *memory) spot(at heap.Place) scripts.Spot {
	return scripts.Spot{Script: m.target.Scripts.Script(strconv.Itoa(at.Script)), At: scripts.Position{Line: at.Line, Column: at.Column}}
}

// snapshot parses a snapshot as it arrives, and copies it to raw.
func (m *memory) snapshot(ctx context.Context, raw io.Writer) (*heap.Graph, error) {
	from, to := io.Pipe()
	defer from.Close()
	lastOldID := m.lastOldID.Load()
	m.chunks.Store(to)
	taken := m.target.Backend.TakeSnapshot()
	go func() { to.CloseWithError(taken.Wait(ctx)) }()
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
