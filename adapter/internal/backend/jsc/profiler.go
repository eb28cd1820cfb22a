package jsc

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"stepgate/adapter/internal/ability"
	"stepgate/adapter/internal/backend"
)

// StartCPUProfile implements backend.Profiler. The runtime chooses the interval.
func (t *Thread) StartCPUProfile(time.Duration) backend.Pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.profiled = make(chan json.RawMessage, 1)
	return t.conn.send("ScriptProfiler.startTracking", params{"includeSamples": true})
}

// trackingComplete runs on the reader.
func (t *Thread) trackingComplete(data json.RawMessage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.profiled <- data:
	default:
	}
}

// StopCPUProfile implements backend.Profiler.
func (t *Thread) StopCPUProfile(ctx context.Context) (json.RawMessage, error) {
	// The samples come as an event, before the reply.
	if err := t.StopProfiler().Wait(ctx); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case data := <-t.profiled:
		return cpuProfile(data)
	default:
		return nil, errors.New("the runtime sent no samples")
	}
}

// StopProfiler implements backend.Profiler.
func (t *Thread) StopProfiler() backend.Pending {
	return t.conn.send("ScriptProfiler.stopTracking", nil)
}

type sample struct {
	// Timestamp is in seconds, and StackFrames is innermost first. Lines and columns start at 1.
	Timestamp   float64
	StackFrames []struct {
		SourceID, Name, URL string
		Line, Column        int
		ExpressionLocation  struct{ Line int }
	}
}

type profileFrame struct {
	FunctionName string `json:"functionName"`
	ScriptID     string `json:"scriptId"`
	URL          string `json:"url"`
	Line         int    `json:"lineNumber"`
	Column       int    `json:"columnNumber"`
}

type profileNode struct {
	ID            int              `json:"id"`
	CallFrame     profileFrame     `json:"callFrame"`
	Children      []int            `json:"children,omitempty"`
	PositionTicks []map[string]int `json:"positionTicks,omitempty"`

	callees map[profileFrame]*profileNode
	ticks   map[int]int
}

// idleGap is how many usual intervals without a sample mean that no JavaScript ran. The runtime takes none then.
const idleGap = 4

// cpuProfile converts the runtime's samples to the format of Chrome DevTools.
func cpuProfile(data json.RawMessage) (json.RawMessage, error) {
	var tracked struct {
		Samples struct{ StackTraces []sample }
	}
	if err := json.Unmarshal(data, &tracked); err != nil {
		return nil, err
	}
	samples := tracked.Samples.StackTraces
	var nodes []*profileNode
	add := func(frame profileFrame) *profileNode {
		nodes = append(nodes, &profileNode{ID: len(nodes) + 1, CallFrame: frame, callees: map[profileFrame]*profileNode{}, ticks: map[int]int{}})
		return nodes[len(nodes)-1]
	}
	below := func(caller *profileNode, frame profileFrame) *profileNode {
		if caller.callees[frame] == nil {
			caller.callees[frame] = add(frame)
			caller.Children = append(caller.Children, len(nodes))
		}
		return caller.callees[frame]
	}
	root := add(profileFrame{"(root)", "0", "", -1, -1})
	idle := below(root, profileFrame{"(idle)", "0", "", -1, -1})

	interval, ids, deltas, now := usualInterval(samples), []int{}, []int64{}, int64(0)
	take := func(node *profileNode, at int64) { ids, deltas, now = append(ids, node.ID), append(deltas, at-now), at }
	for i, s := range samples {
		node := root
		for _, call := range slices.Backward(s.StackFrames) {
			frame := profileFrame{call.Name, call.SourceID, call.URL, call.Line - 1, call.Column - 1}
			switch {
			case call.URL == ignoredURL:
				frame.URL = backend.OwnScriptURL
			case call.URL == "":
				frame.ScriptID, frame.Line, frame.Column = "0", -1, -1
			case call.Name == "(module)" || call.Name == "(program)":
				frame.FunctionName = ""
			}
			node = below(node, frame)
		}
		if len(s.StackFrames) > 0 && s.StackFrames[0].ExpressionLocation.Line > 0 {
			node.ticks[s.StackFrames[0].ExpressionLocation.Line]++
		}
		take(node, microseconds(s.Timestamp-samples[0].Timestamp))
		if i+1 == len(samples) || microseconds(samples[i+1].Timestamp-s.Timestamp) > idleGap*interval {
			take(idle, now+interval)
		}
	}
	for _, node := range nodes {
		for _, line := range slices.Sorted(maps.Keys(node.ticks)) {
			node.PositionTicks = append(node.PositionTicks, map[string]int{"line": line, "ticks": node.ticks[line]})
		}
	}
	return json.Marshal(params{"nodes": nodes, "startTime": 0, "endTime": now, "samples": ids, "timeDeltas": deltas})
}

func microseconds(seconds float64) int64 { return int64(seconds * 1e6) }

// usualInterval returns the median time between samples, in microseconds.
func usualInterval(samples []sample) int64 {
	// This is the runtime's own setting, which a few samples do not outweigh.
	const nominal = 1000
	gaps := []int64{nominal, nominal, nominal}
	for i := 1; i < len(samples); i++ {
		gaps = append(gaps, microseconds(samples[i].Timestamp-samples[i-1].Timestamp))
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// The runtime counts blocks and describes its heap in other forms than V8's, which are not converted.

func (t *Thread) noCoverage() error { return t.lacks(ability.Coverage) }

func (t *Thread) noMemoryProfile() error { return t.lacks(ability.ProfileMemory) }

// StartCoverage is refused.
func (t *Thread) StartCoverage() backend.Pending { return settled(t.noCoverage()) }

// TakeCoverage is refused.
func (t *Thread) TakeCoverage(context.Context) (json.RawMessage, error) { return nil, t.noCoverage() }

// HeapUsage is refused.
func (t *Thread) HeapUsage(context.Context) (int64, error) { return 0, t.noMemoryProfile() }

// ListenToHeap has nothing to report.
func (t *Thread) ListenToHeap(backend.HeapListener) (stop func()) { return func() {} }

// StartAllocationSamples is refused.
func (t *Thread) StartAllocationSamples(int) backend.Pending { return settled(t.noMemoryProfile()) }

// StopAllocationSamples is refused.
func (t *Thread) StopAllocationSamples(context.Context) (json.RawMessage, error) {
	return nil, t.noMemoryProfile()
}

// NumberObjects does nothing, and HasNumber then says why.
func (t *Thread) NumberObjects() {}

// HasNumber is refused.
func (t *Thread) HasNumber(context.Context, string) (bool, error) { return false, t.noMemoryProfile() }

// TakeSnapshot is refused.
func (t *Thread) TakeSnapshot() backend.Pending { return settled(t.noMemoryProfile()) }

// StopHeapProfiler has nothing to stop.
func (t *Thread) StopHeapProfiler() backend.Pending { return settled(nil) }
