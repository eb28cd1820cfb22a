package profile

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
)

// samplingInterval is half of V8's default, since one request is often all that is measured.
const samplingInterval = 500 * time.Microsecond

// cpu samples a target's stack.
type cpu struct {
	target *engine.Target
	// load, if set, limits the findings to a page's long tasks.
	load *Load
}

func (c *cpu) send() backend.Pending { return c.target.Backend.StartCPUProfile(samplingInterval) }

func (c *cpu) start() { c.send() }

func (c *cpu) join(ctx context.Context) error { return c.send().Wait(ctx) }

func (c *cpu) remove(ctx context.Context) { _ = c.target.Backend.StopProfiler().Wait(ctx) }

func (c *cpu) read(ctx context.Context, raw io.Writer) (*findings, error) {
	profile, err := c.target.Backend.StopCPUProfile(ctx)
	if err != nil {
		return nil, err
	}
	_, _ = raw.Write(profile)
	if c.load != nil {
		return c.load.read(ctx, profile)
	}
	root, err := parseCPUProfile(profile)
	if err != nil {
		return nil, err
	}
	return &findings{costs: charge(ctx, c.target, root)}, nil
}

// cpuProfile is V8's. Its times are in microseconds, on the machine's monotonic clock.
type cpuProfile struct {
	Nodes []struct {
		ID            int
		CallFrame     callFrame
		Children      []int
		PositionTicks []struct{ Line, Ticks int }
	}
	StartTime  float64
	Samples    []int
	TimeDeltas []float64
}

func decodeCPUProfile(data []byte) (profile cpuProfile, err error) {
	if err = json.Unmarshal(data, &profile); err == nil && (len(profile.Nodes) == 0 || len(profile.Samples) != len(profile.TimeDeltas)) {
		err = errors.New("the runtime's profile is incomplete")
	}
	return profile, err
}

func parseCPUProfile(data []byte) (*call, error) {
	profile, err := decodeCPUProfile(data)
	if err != nil {
		return nil, err
	}
	return profile.tree(func(float64) bool { return true }), nil
}

// tree adds up the samples that were taken at the wanted times.
func (profile cpuProfile) tree(wanted func(at float64) bool) *call {
	calls := map[int]*call{}
	for _, node := range profile.Nodes {
		calls[node.ID] = &call{CallFrame: node.CallFrame}
	}
	// A sample lasts until the next one.
	for i, at := 1, profile.StartTime; i < len(profile.Samples); i++ {
		at += profile.TimeDeltas[i-1]
		if sampled := calls[profile.Samples[i-1]]; sampled != nil && wanted(at) {
			sampled.Self += max(profile.TimeDeltas[i], 0)
		}
	}
	root := calls[profile.Nodes[0].ID]
	// Each node gets one parent at most, so that whatever was sent, this is a tree.
	placed := map[*call]bool{root: true, nil: true}
	for _, node := range profile.Nodes {
		parent := calls[node.ID]
		for _, id := range node.Children {
			if child := calls[id]; !placed[child] {
				placed[child], parent.Children = true, append(parent.Children, child)
			}
		}
		ticks := 0
		for _, position := range node.PositionTicks {
			ticks += position.Ticks
		}
		parent.lines = map[int]float64{}
		for _, position := range node.PositionTicks {
			parent.lines[position.Line-1] += parent.Self * float64(position.Ticks) / float64(max(ticks, 1))
		}
	}
	return root
}
