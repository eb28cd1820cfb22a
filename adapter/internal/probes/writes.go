package probes

import (
	"context"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/probes/table"
	"stepgate/adapter/internal/probes/watches"
	"stepgate/adapter/protocol"
)

// writeProbe records the writes to an object.
type writeProbe struct {
	*probe
	watcher *watches.Watcher
}

func newWriteProbe(p *probe) *writeProbe {
	p.table.Columns = []string{"path", "old", "new", "stack"}
	writes := &writeProbe{probe: p}
	writes.watcher = watches.New(p.Probe, watches.Listener{
		Wrote: writes.wrote, Entered: p.run.leaveBeforeExit, Over: func() bool { return p.run.lifetime.Err() != nil },
	})
	return writes
}

func (p *writeProbe) arm(s *engine.Session, armed *engine.Point) { p.watcher.Arm(s, armed) }

func (p *writeProbe) wrote(ctx context.Context, record engine.Record) {
	frames := table.Stack{}
	if record.Halt != nil {
		frames = debuggee.StackOf(ctx, record.Halt)
	}
	p.note(func() {
		read := table.ValuesOf(record.Report)
		if added := p.newRow(record); added != nil {
			added.Cells = map[string]table.Cell{"path": table.Text(read[0].Text), "old": read[1], "new": read[2], "stack": frames}
			p.table.NoteChange(read[0].Text, added, read[1], read[2])
		}
	})
}

func (p *writeProbe) conclude(report *protocol.ProbeReport) []string {
	return p.watcher.Conclude(report, p.table.Hits)
}
