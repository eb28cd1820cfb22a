package probes

import (
	"encoding/json"
	"maps"
	"slices"

	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/table"
)

// maxSteps bounds the lines that are kept of one call: the first half and the last.
const maxSteps = 200

// step is one run of a line, and the locals that it changed.
type step struct {
	line    int
	changed table.Variables
}

// path is a cell that lists the lines that one call ran.
type path struct {
	steps []step
	// dropped counts the steps that are left out of the middle, and seen holds every line.
	dropped int
	seen    map[int]bool

	// line, at and suspends describe the latest stop, and locals the values there.
	line     int
	at       scripts.Position
	suspends bool
	locals   map[string]table.Value
}

// pass takes a stop. What has changed since the last one is the doing of that one's line.
func (p *path) pass(at station, read []table.Value) {
	locals := map[string]table.Value{}
	for i, now := range read[:min(len(read), len(at.locals))] {
		name := at.locals[i]
		before, known := p.locals[name]
		if now.Error != "" {
			continue
		}
		if locals[name] = now; len(p.steps) > 0 && (known && !before.Equals(now) || !known && now.JSON != nil) {
			p.steps[len(p.steps)-1].changed.Add(name, now)
		}
	}
	p.locals = locals
	if at.line == 0 {
		return
	}
	// The stops of one line are one step, unless the same stop comes twice, as in a loop with a single statement.
	if at.line != p.line || at.At == p.at {
		if len(p.steps) == maxSteps {
			p.steps, p.dropped = slices.Delete(p.steps, maxSteps/2, maxSteps/2+1), p.dropped+1
		}
		p.steps = append(p.steps, step{line: at.line})
	}
	if p.seen == nil {
		p.seen = map[int]bool{}
	}
	p.seen[at.line], p.line, p.at, p.suspends = true, at.line, at.At, at.suspends
}

// Within writes a step as its line, or as [line, {name: value}]. A long path loses its middle.
func (p *path) Within(limit int) json.RawMessage {
	half := min(max(limit/20, 3), maxSteps/2)
	cut := max(len(p.steps)-2*half, 0)
	written := []any{}
	for i, s := range p.steps {
		if i == half && cut+p.dropped > 0 {
			written = append(written, map[string]any{"$more": cut + p.dropped, "all_lines": slices.Sorted(maps.Keys(p.seen))})
		}
		switch {
		case i >= half && i < half+cut:
		case s.changed.Len() == 0:
			written = append(written, s.line)
		default:
			written = append(written, []any{s.line, s.changed.Within(limit)})
		}
	}
	return table.Encode(written)
}
