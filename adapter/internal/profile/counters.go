package profile

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/engine/scripts"
)

const (
	// maxCounters bounds the breakpoints in one target, each of which V8 weighs at every hit in its function.
	maxCounters = 2000
	// maxCount is how often a line is counted before its breakpoint is removed. A hit costs about 0.1 ms.
	maxCount = 1000
)

// counters counts lines with breakpoints whose conditions report to us, and are never true.
type counters struct {
	target   *engine.Target
	binding  string
	unbind   func()
	sources  []*scripts.Source
	contexts []int
	// unplaced is the first line that got no counter, or 0.
	unplaced int

	mu    sync.Mutex
	lines []*counter
}

type counter struct {
	line int
	// hash and at are its place, and set is the call that put it there.
	hash  string
	at    scripts.Position
	set   backend.Reply[backend.BreakpointID]
	count int64
}

func newCounters(t *engine.Target) *counters {
	c := &counters{target: t}
	c.binding, c.unbind = t.NewBinding(c.hit)
	return c
}

func (c *counters) place(ctx context.Context, sources []*scripts.Source) error {
	c.sources = sources
	var placed []backend.Pending
	for _, source := range sources {
		starts, err := source.LineStarts(ctx)
		if err != nil {
			return err
		}
		hash, contextID := source.Script.Hash, source.Script.Context
		if !slices.Contains(c.contexts, contextID) {
			c.contexts = append(c.contexts, contextID)
			placed = append(placed, c.target.Backend.AddBinding(c.binding, contextID))
		}
		for _, start := range starts {
			if reply := c.placeOne(start, hash); reply != nil {
				placed = append(placed, reply)
			}
		}
	}
	return backend.WaitAll(ctx, placed...)
}

// placeOne sets a breakpoint by the script's hash, which V8 keeps apart from a client's at the same place.
func (c *counters) placeOne(start scripts.Location, hash string) backend.Pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.lines, func(other *counter) bool { return other.hash == hash && other.at == start.At }) {
		return nil
	}
	if len(c.lines) == maxCounters {
		if c.unplaced == 0 {
			c.unplaced = start.Position.Line + 1
		}
		return nil
	}
	// The binding is missing after a reload, whose scripts V8 counts itself.
	set := c.target.Backend.SetMarker(hash, start.At, fmt.Sprintf(`typeof %[1]s=="function"&&%[1]s("%d")`, c.binding, len(c.lines)))
	c.lines = append(c.lines, &counter{line: start.Position.Line + 1, hash: hash, at: start.At, set: set})
	return set
}

func (c *counters) hit(payload string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	index, err := strconv.Atoi(payload)
	if err != nil || index < 0 || index >= len(c.lines) || c.lines[index].count == maxCount {
		return
	}
	line := c.lines[index]
	if line.count++; line.count == maxCount {
		c.removeOne(line)
	}
}

func (c *counters) covers(source *scripts.Source) bool { return slices.Contains(c.sources, source) }

// report adds the counts to lines, and returns what a reader must know of them.
func (c *counters) report(lines lineCounts) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, line := range c.lines {
		lines.add(line.line, lineCount{line.count, line.count == maxCount})
	}
	notes := []string{"the file was loaded before the profile, so what ran until then, such as its top level, is not counted"}
	if c.unplaced > 0 {
		notes = append(notes, fmt.Sprintf("a running program has %d lines counted, which leaves out those from %d on; run it as command to count all", maxCounters, c.unplaced))
	}
	return notes
}

func (c *counters) remove() {
	c.unbind()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, line := range c.lines {
		c.removeOne(line)
	}
	for _, id := range c.contexts {
		c.target.Backend.Evaluate(backend.Evaluation{Context: id, Code: "delete globalThis." + c.binding + backend.OwnScript})
	}
}

// removeOne never blocks. A counter that the runtime has yet to confirm is removed when it has.
func (c *counters) removeOne(line *counter) {
	remove := func() {
		if id, err := line.set.Result(c.target.Context()); err == nil {
			c.target.Backend.RemoveBreakpoint(id)
		}
	}
	select {
	case <-line.set.Done():
		remove()
	default:
		go remove()
	}
}
